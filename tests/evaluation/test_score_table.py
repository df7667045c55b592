"""The scores of `validate_intervals`, and its paired tests against the baselines."""

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner, MajorityLearner
from Orange.data import Table
from Orange.evaluation import AUC, CA, CrossValidationFeature, LogLoss
from Orange.modelling import KNNLearner, TreeLearner
from Orange.regression import LinearRegressionLearner
from pytest import approx
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from orangecontrib.intervalrough import (
    IntervalKernelLearner,
    IntervalKNNLearner,
    validate_intervals,
)
from orangecontrib.intervalrough.core.model_selection.groups import SampleGroups
from orangecontrib.intervalrough.core.model_selection.metrics import ScoreEstimate
from orangecontrib.intervalrough.core.model_selection.paired_comparison import (
    ComparisonOutcome,
    compare_scores,
)
from orangecontrib.intervalrough.evaluation.score_table import (
    BALANCED_ACCURACY,
    DUMMY_BASELINE_NAME,
    PERSISTENCE_BASELINE_NAME,
)

from ..helpers.panel_tables import make_random_label_panel, make_random_walk_panel
from ..helpers.tables import make_classification_table, make_regression_table
from ..helpers.validation_results import get_baseline_outcomes, get_score

SKLEARN_ERROR_FUNCTIONS = {
    "Mean error": metrics.mean_absolute_error,
    "Median error": metrics.median_absolute_error,
    "Percentage error": metrics.mean_absolute_percentage_error,
    "RMSE": metrics.root_mean_squared_error,
}


def list_strongest_baseline_outcomes(make_table, learners, seed_count=20):
    """Return the strongest baseline's (name, outcome) on the table of each seed."""
    validations = (validate_intervals(make_table(seed), learners) for seed in range(seed_count))
    return [get_baseline_outcomes(validation)[0] for validation in validations]


def test_validate_intervals_equals_sklearn_and_orange_on_the_same_folds():
    data, learner = Table("iris"), KNNLearner(n_neighbors=7)

    validation = validate_intervals(data, [learner, LogisticRegressionLearner()])

    table, results, name = validation.predictions, validation.results, learner.name
    split = PredefinedSplit(table.get_column("Fold"))
    expected_probabilities = cross_val_predict(
        KNeighborsClassifier(7), data.X, data.Y, cv=split, method="predict_proba"
    )
    expected_log_loss = metrics.log_loss(data.Y, expected_probabilities)
    orange_results = CrossValidationFeature(feature=table.domain["Fold"])(table, [learner])
    probabilities = [
        table.get_column(f"{name} ({label})") for label in data.domain.class_var.values
    ]
    assert table.ids.tolist() == data.ids.tolist()
    assert np.transpose(probabilities) == approx(expected_probabilities)
    assert get_score(validation, name, "Log loss") == approx(expected_log_loss)
    assert (
        get_score(validation, name, "Accuracy") == approx(CA(orange_results)[0]) == CA(results)[0]
    )
    assert get_score(validation, name, "AUC") == approx(AUC(orange_results)[0]) == AUC(results)[0]
    assert LogLoss(results)[1] == approx(validation.scores.get_column("Log loss")[1])
    assert get_score(validation, DUMMY_BASELINE_NAME, "Accuracy") == approx(1 / 3)


def test_validate_intervals_fits_an_orange_learner_to_each_bound():
    data, learner = make_regression_table(80), LinearRegressionLearner()

    validation = validate_intervals(data, learner)

    table, results, y_true = validation.predictions, validation.results, data.metas.astype(float)
    split = PredefinedSplit(table.get_column("Fold"))
    y_pred = np.sort(cross_val_predict(LinearRegression(), data.X, y_true, cv=split), axis=1)
    for column, (side, suffix) in enumerate([("lower", "lo"), ("upper", "hi")]):
        assert table.get_column(f"{learner.name}_{suffix}") == approx(y_pred[:, column])
        for metric_name, compute_error in SKLEARN_ERROR_FUNCTIONS.items():
            actual_error = get_score(validation, learner.name, f"{metric_name}, {side} bound")
            assert actual_error == approx(compute_error(y_true[:, column], y_pred[:, column]))
    assert results.predicted[0] == approx(y_pred.mean(axis=1)[results.row_indices])
    expected_dummy_error = np.abs(y_true - np.median(y_true, axis=0)).mean()
    assert get_score(validation, DUMMY_BASELINE_NAME, "Mean error") == approx(expected_dummy_error)
    assert validation.score_table.best_learner.is_fitted_per_bound


@pytest.mark.slow
def test_score_table_ranks_the_kernel_model_above_linear_regression_on_nonlinear_widths():
    learners = [LinearRegressionLearner(), IntervalKernelLearner()]

    validation = validate_intervals(make_regression_table(80), learners)

    score_table = validation.score_table
    assert score_table.best_learner.name == "Interval Kernel Model"
    assert [model.is_fitted_per_bound for model in score_table.learner_scores] == [True, False]
    expected_outcomes = [(DUMMY_BASELINE_NAME, ComparisonOutcome.LARGE_EFFECT)]
    assert get_baseline_outcomes(validation) == expected_outcomes


@pytest.mark.slow
@pytest.mark.parametrize(
    "make_table",
    [
        lambda seed: make_classification_table(100, 4, informative_count=0, seed=seed),
        lambda seed: make_random_label_panel(seed, period_count=5),
    ],
    ids=["independent rows", "subjects"],
)
def test_compare_with_baselines_is_rarely_significant_on_noise(make_table):
    learners = [IntervalKNNLearner(3), TreeLearner(), LogisticRegressionLearner()]

    outcomes = list_strongest_baseline_outcomes(make_table, learners)

    assert {name for name, _ in outcomes} == {DUMMY_BASELINE_NAME}
    assert sum(outcome <= ComparisonOutcome.NOT_SIGNIFICANT for _, outcome in outcomes) >= 19


def test_compare_with_baselines_finds_a_small_effect_for_a_weak_signal():
    outcomes = list_strongest_baseline_outcomes(
        lambda seed: make_classification_table(3000, 2, 1, seed, class_separation=0.3),
        LogisticRegressionLearner(),
        seed_count=3,
    )

    assert set(outcomes) == {(DUMMY_BASELINE_NAME, ComparisonOutcome.SMALL_EFFECT)}


@pytest.mark.slow
def test_compare_with_baselines_finds_no_gain_over_persistence_on_random_walks():
    learners = [LinearRegressionLearner(), IntervalKNNLearner(3)]

    outcomes = list_strongest_baseline_outcomes(make_random_walk_panel, learners)

    assert outcomes.count((PERSISTENCE_BASELINE_NAME, ComparisonOutcome.NOT_BETTER)) >= 19


def test_score_table_uses_balanced_accuracy_so_that_the_majority_class_does_not_win():
    data = make_classification_table(400, 2)
    data = data[(data.Y == 0) | (np.arange(400) < 40)]

    validation = validate_intervals(data, [MajorityLearner(), MajorityLearner()])

    score_table = validation.score_table
    first, second = score_table.learner_scores
    assert score_table.primary_metric is BALANCED_ACCURACY
    assert first.estimates[BALANCED_ACCURACY].value == 0.5
    assert get_baseline_outcomes(validation) == [
        (DUMMY_BASELINE_NAME, ComparisonOutcome.NOT_BETTER)
    ]
    assert score_table.compare_best_learner(second).outcome is ComparisonOutcome.NOT_BETTER
    assert len(set(validation.results.learner_names)) == 2


def test_compare_scores_finds_a_far_smaller_error_significant_despite_a_skewed_baseline():
    blocks = np.arange(200) // 10
    model_errors, baseline_errors = np.ones(200), np.where(blocks < 16, 4.0, 90.0)
    scores = (ScoreEstimate(errors.mean(), errors) for errors in (model_errors, baseline_errors))

    comparison = compare_scores(*scores, SampleGroups("time", blocks), is_loss=True)

    assert comparison.outcome is ComparisonOutcome.LARGE_EFFECT
    assert comparison.margin < comparison.score_difference
