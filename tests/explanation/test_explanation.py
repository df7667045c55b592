"""Tests of `Explanation`: contributions, neighbors, flags and rules."""

import numpy as np
import pytest

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDataError,
    IntervalKNNLearner,
    IntervalRulesLearner,
)
from orangecontrib.intervalrough.explanation.messages import FlagCause

from ..helpers.tables import copy_and_modify, make_classification_table, make_raw_table
from .helpers import ALL_LEARNERS, explain_novel_lengths


@pytest.mark.parametrize("learner_class", ALL_LEARNERS)
def test_contributions_are_largest_for_informative_attribute_and_zero_for_constant(learner_class):
    data = make_classification_table(200, 5, informative_count=1, class_separation=4)
    data = copy_and_modify(data, lambda x: x[:, -2:].fill(3))

    contributions = learner_class()(data[:150]).explain(data[150:]).contributions

    assert contributions.shape == (50, 5)
    assert not contributions[:, -1].any()
    assert (contributions.argmax(axis=1) == 0).mean() >= 0.8
    assert contributions[:, 0].mean() > 3 * np.abs(contributions[:, 1:]).mean(axis=0).max()


@pytest.mark.parametrize("learner_class", ALL_LEARNERS)
def test_neighbors_index_training_table_with_duplicate_and_unlabeled_rows(learner_class):
    data = make_classification_table(60, 2, class_separation=3)
    training = data[[*range(60), *range(20)]]
    with training.unlocked():
        training.Y[:5] = np.nan

    neighbors = learner_class()(training).explain(data[30:]).neighbors

    assert neighbors.shape == (30, 5)
    assert (training.X[neighbors[:, 0]] == data.X[30:]).all()


@pytest.mark.parametrize("learner_class", ALL_LEARNERS)
def test_explain_flags_novel_missing_and_unreadable_rows(learner_class):
    explanation = explain_novel_lengths(learner_class)

    assert explanation.unfamiliar.tolist() == [False, True, True, True, True, False, True]
    assert [explanation.list_flag_causes(row_index) for row_index in range(7)] == [
        [],
        [("length", FlagCause.ABOVE_RANGE)],
        [("length", FlagCause.BELOW_RANGE)],
        [],
        [("length", FlagCause.UNREADABLE)],
        [],
        [("length", FlagCause.TOO_WIDE)],
    ]
    assert np.flatnonzero(np.isnan(explanation.predicted.classes)).tolist() == [4]


def test_explain_flags_outlier_only_in_used_attribute():
    data = make_classification_table(300, 4, informative_count=1, class_separation=4)
    outliers = copy_and_modify(data[:5], lambda x: x[:, -2:].fill(1e6))
    assert IntervalKNNLearner()(data).explain(outliers).unfamiliar.all()
    for learner in (
        IntervalKNNLearner(preprocessors=EntropyReduct()),
        IntervalRulesLearner(max_rules=1),
    ):
        model = learner(data)
        assert model.used_attributes == ["a0"]
        assert not model.explain(outliers).unfamiliar.any()


def test_explain_ignores_unreadable_cell_in_unused_attribute():
    data = make_classification_table(300, 2, informative_count=1, class_separation=4)
    model = IntervalRulesLearner(max_rules=1)(data)
    queries = make_raw_table({"a0": ["4-4.2", "4-4.2", "heavy"], "a1": ["0-1", "long", "0-1"]})

    explanation = model.explain(queries)

    assert model.used_attributes == ["a0"]
    assert explanation.predicted.has_prediction.tolist() == [True, True, False]
    assert "'heavy'" in explanation.converted.error_message
    assert not explanation.unfamiliar[1]


def test_rules_of_starts_with_rule_for_predicted_class():
    data = make_classification_table(200, 3)
    model = IntervalRulesLearner()(data)
    expected = [data.domain.class_var.values[int(code)] for code in model(data[:40])]

    explanation = model.explain(data)

    assert [explanation.rules_of(row_index)[0].prediction for row_index in range(40)] == expected


def test_compute_prediction_interval_rejects_classifier():
    with pytest.raises(IntervalDataError, match="predicts classes of 'class'"):
        explain_novel_lengths(IntervalKNNLearner).compute_prediction_interval()
