"""Tests of the prediction tables, and of the test scores that are computed from their values."""

import numpy as np
import pytest
from pytest import approx

from orangecontrib.intervalrough import IntervalKNNLearner, interval_bounds
from orangecontrib.intervalrough.evaluation.holdout_summary import summarize_test_scores
from orangecontrib.intervalrough.explanation.tables import (
    build_converted_table,
    build_predictions_table,
    extract_y_true,
)

from ..helpers.tables import get_bounds, make_interval_table, make_raw_table, make_regression_table
from .helpers import INSTANCE_BASED_LEARNERS


@pytest.fixture(scope="module", params=INSTANCE_BASED_LEARNERS)
def regressor(request):
    return request.param()(make_regression_table(150))


@pytest.fixture
def regression_queries():
    return make_regression_table(30, seed=1)


@pytest.fixture
def classifier():
    return IntervalKNNLearner(1)(make_interval_table({"a": [(0, 1), (8, 9)]}, "AB"))


@pytest.fixture
def unseen_class_queries():
    return make_raw_table({"a": ["0-1", "8-9", "4-5", "0-2"], "class": ["a", "B", "C", ""]})


@pytest.mark.slow
def test_extract_y_true_returns_bounds_of_interval_target(regressor, regression_queries):
    y_true = extract_y_true(regressor.explain(regression_queries), regression_queries)
    assert y_true == approx(regression_queries.metas.astype(float))


@pytest.mark.slow
def test_build_predictions_table_appends_prediction_and_its_interval(regressor, regression_queries):
    queries, explanation = regression_queries, regressor.explain(regression_queries)
    converted = build_converted_table(explanation, queries, extract_y_true(explanation, queries))
    prediction_interval = explanation.compute_prediction_interval()

    table = build_predictions_table(explanation, converted, prediction_interval)

    assert table.get_column("price (predicted)_lo") == approx(
        regressor.predict_interval(queries)[0]
    )
    assert table.get_column("price (likely)_hi") == approx(regressor.predict_band(queries)[1])
    assert get_bounds(table) == get_bounds(queries)
    assert interval_bounds(table)[0] == ["size", "age"]


@pytest.mark.slow
def test_summarize_test_scores_reports_error_overlap_and_coverage(regressor, regression_queries):
    explanation = regressor.explain(regression_queries)
    y_true = extract_y_true(explanation, regression_queries)
    y_pred = np.transpose(regressor.predict_interval(regression_queries))
    overlaps = [
        max(0, min(hi, true_hi) - max(lo, true_lo)) / (max(hi, true_hi) - min(lo, true_lo))
        for (lo, hi), (true_lo, true_hi) in zip(y_pred, y_true)
    ]
    lower_limits, upper_limits = regressor.predict_band(regression_queries)
    coverage = ((lower_limits <= y_true[:, 0]) & (y_true[:, 1] <= upper_limits)).mean()

    prediction_interval = explanation.compute_prediction_interval()
    messages = summarize_test_scores(explanation, y_true, prediction_interval, np.zeros(30, bool))

    text = " ".join(messages)
    assert f"off by {np.abs(y_pred - y_true).mean():.3g} on average" in text
    assert f"overlap by {np.mean(overlaps):.0%}" in text
    assert f"held for {coverage:.0%}" in text
    assert "learned from" not in text


def test_extract_y_true_encodes_unseen_class_as_minus_one(classifier, unseen_class_queries):
    y_true = extract_y_true(classifier.explain(unseen_class_queries), unseen_class_queries)
    assert y_true[:, 0] == approx([0, 1, -1, np.nan], nan_ok=True)


def test_summarize_test_scores_counts_unseen_class_as_error(classifier, unseen_class_queries):
    explanation = classifier.explain(unseen_class_queries)
    y_true = extract_y_true(explanation, unseen_class_queries)
    messages = summarize_test_scores(explanation, y_true, None, np.zeros(4, bool))
    assert "67% are correct" in messages[0]


def test_build_converted_table_preserves_unseen_class(classifier, unseen_class_queries):
    explanation = classifier.explain(unseen_class_queries)
    y_true = extract_y_true(explanation, unseen_class_queries)
    table = build_converted_table(explanation, unseen_class_queries, y_true)
    assert table.get_column("class")[2] == "C"
