"""The wording of the verdict, the method messages and the test-score summary."""

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner, MajorityLearner
from Orange.data import Domain
from Orange.modelling import KNNLearner
from Orange.regression import LinearRegressionLearner

from orangecontrib.intervalrough import IntervalKNNLearner, IntervalRulesLearner, validate_intervals
from orangecontrib.intervalrough.core.model_selection.paired_comparison import ComparisonOutcome
from orangecontrib.intervalrough.data.table.panel_roles import SUBJECT, assign_panel_role
from orangecontrib.intervalrough.evaluation.holdout_summary import summarize_test_scores

from ..helpers.panel_tables import make_random_label_panel, make_random_walk_panel
from ..helpers.tables import (
    load_cancer_table,
    make_classification_table,
    make_interval_table,
    make_regression_table,
)
from ..helpers.validation_results import get_score
from .test_persistence_baseline import MODEL_ERRORS, WEEK_COUNT, build_forecasts
from .test_score_consistency import make_binary_table


def test_summarize_validation_states_the_values_of_the_scores_table():
    learners = [IntervalRulesLearner(max_rules=1), IntervalKNNLearner()]

    validation = validate_intervals(load_cancer_table(), learners)

    second_score, best_score, dummy_score = 100 * validation.scores.get_column("Accuracy")
    margin, text = 100 * get_score(validation, "Interval KNN", "Accuracy (margin)"), str(validation)
    assert text.startswith("Interval KNN clearly beats guessing.\n")
    assert f"right for {best_score:.1f}% (± {margin:.1f}) of the rows" in text
    assert f"'benign' is right for {dummy_score:.1f}%" in text
    assert f"Interval Rules, is {best_score - second_score:.1f} points" in text


@pytest.mark.parametrize(
    ("row_count", "correct_count", "expected_headline"),
    [
        (100, 58, "No learner is shown to beat guessing: the lead could be luck."),
        (2000, 1162, "logistic regression is hardly better than guessing."),
    ],
)
def test_summarize_validation_qualifies_a_small_difference(
    row_count, correct_count, expected_headline
):
    data = make_binary_table(row_count, correct_count)

    validation = validate_intervals(data, LogisticRegressionLearner())

    assert validation.verdict.headline == expected_headline


def test_summarize_validation_reports_balanced_accuracy_and_a_tie():
    data = make_classification_table(400, 2)
    data = data[(data.Y == 0) | (np.arange(400) < 40)]

    validation = validate_intervals(data, [MajorityLearner(), MajorityLearner()])

    assert validation.verdict.headline == "Nothing beats guessing."
    assert "balanced accuracy of 50.0%" in str(validation)
    assert "scores the same" in str(validation)


def test_summarize_validation_names_an_unbeaten_persistence_baseline():
    validation = validate_intervals(make_random_walk_panel(), IntervalKNNLearner(3))

    assert validation.verdict.headline.startswith('Nothing beats "the same as last period"')


@pytest.mark.parametrize(
    ("make_table", "expected_phrase"),
    [
        (make_random_label_panel, "too good for new subjects"),
        (lambda: make_random_walk_panel(subject_count=1), "too good for the future"),
    ],
)
def test_summarize_validation_warns_if_a_row_split_leaks(make_table, expected_phrase):
    assert expected_phrase in str(validate_intervals(make_table(), KNNLearner(), split="rows"))


def test_validation_messages_describe_a_subject_split():
    validation = validate_intervals(make_random_label_panel(), KNNLearner())

    assert "on subjects ('patient')" in str(validation)
    assert "counts 30 subjects" in " ".join(validation.method)


def test_format_method_messages_counts_distinct_rows():
    data = make_classification_table(40, 3)[np.tile(np.arange(40), 3)]

    assert "counts 40 different rows" in " ".join(validate_intervals(data, KNNLearner()).method)


def test_format_method_messages_names_the_learners_fitted_per_bound():
    learner = LinearRegressionLearner()

    validation = validate_intervals(make_regression_table(30), [learner, IntervalKNNLearner()])

    assert f"on its own: '{learner.name}'." in " ".join(validation.method)


def test_format_method_messages_lists_withheld_features_and_dropped_rows():
    values = np.arange(40.0)
    data = make_interval_table({"n": values // 4, "x": values % 7}, [None] * 3 + [*"AB" * 18, "A"])
    features = [assign_panel_role(data.domain["n"], SUBJECT), data.domain["x"]]
    data = data.transform(Domain(features, data.domain.class_var))

    messages = validate_intervals(data, KNNLearner()).method

    assert "did not get 'n'" in " ".join(messages)
    assert "Left out: 3 rows with no target." in messages


@pytest.mark.parametrize(
    ("outcome", "expected_suffix"),
    [
        (ComparisonOutcome.NOT_BETTER, " The model does not beat that."),
        (ComparisonOutcome.NOT_SIGNIFICANT, " The model's lead over that could be luck."),
        (ComparisonOutcome.SMALL_EFFECT, " The model is hardly better than that."),
        (ComparisonOutcome.LARGE_EFFECT, "and the model by 0.5."),
    ],
)
def test_summarize_test_scores_states_the_persistence_outcome(outcome, expected_suffix):
    explanation, y_true, persistence = build_forecasts(MODEL_ERRORS[outcome])
    is_training_row = np.zeros(WEEK_COUNT, dtype=bool)

    messages = summarize_test_scores(explanation, y_true, None, is_training_row, persistence)

    assert messages[1].startswith("On the 59 with an earlier period")
    assert messages[1].endswith(expected_suffix)
