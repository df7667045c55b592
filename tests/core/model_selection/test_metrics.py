"""Scores against scikit-learn, and their margins against SciPy and simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn import metrics as sklearn_metrics

from orangecontrib.intervalrough.core.model_selection import metrics
from orangecontrib.intervalrough.core.model_selection.groups import (
    SampleGroups,
    make_singleton_groups,
)

SEEDS = st.integers(0, 10_000)


@st.composite
def draw_class_predictions(draw):
    """Return true classes, among which every class occurs, and probabilities with many ties."""
    rng = np.random.default_rng(draw(SEEDS))
    class_count, row_count = draw(st.integers(2, 4)), draw(st.integers(8, 40))
    y_true = np.r_[0:class_count, rng.integers(class_count, size=row_count - class_count)]
    votes = rng.integers(1, 4, size=(row_count, class_count))
    return y_true, votes / votes.sum(axis=1, keepdims=True)


@given(draw_class_predictions())
def test_compute_accuracy_equals_fraction_of_correct_rows(predictions):
    y_true, probabilities = predictions
    y_pred = probabilities.argmax(axis=1)

    score = metrics.compute_accuracy(y_true, y_pred, make_singleton_groups(len(y_true)))

    assert score.value == approx((y_true == y_pred).mean())


@given(draw_class_predictions())
def test_compute_balanced_accuracy_matches_scikit_learn(predictions):
    y_true, probabilities = predictions
    y_pred = probabilities.argmax(axis=1)

    score = metrics.compute_balanced_accuracy(y_true, y_pred, make_singleton_groups(len(y_true)))

    assert score.value == approx(sklearn_metrics.balanced_accuracy_score(y_true, y_pred))


@given(draw_class_predictions())
def test_compute_log_loss_matches_scikit_learn(predictions):
    expected = sklearn_metrics.log_loss(*predictions)

    assert metrics.compute_log_loss(*predictions).value == approx(expected)


@pytest.mark.slow
@given(draw_class_predictions())
def test_compute_auc_equals_pair_weighted_mean_of_one_vs_rest_aucs(predictions):
    y_true, probabilities = predictions
    codes = range(probabilities.shape[1])
    aucs = [sklearn_metrics.roc_auc_score(y_true == code, probabilities[:, code]) for code in codes]
    pair_counts = [(y_true == code).sum() * (y_true != code).sum() for code in codes]

    score = metrics.compute_auc(y_true, probabilities, make_singleton_groups(len(y_true)))

    assert score.value == approx(np.average(aucs, weights=pair_counts))


@pytest.mark.parametrize(
    "name",
    [
        "mean_absolute_error",
        "median_absolute_error",
        "root_mean_squared_error",
        "mean_absolute_percentage_error",
    ],
)
@given(SEEDS, st.integers(2, 30), st.sampled_from([1, 1e300, 1e-300]))
def test_regression_metric_matches_scikit_learn_at_any_scale(name, seed, row_count, input_scale):
    compute_metric, groups = getattr(metrics, f"compute_{name}"), make_singleton_groups(row_count)
    y_true, y_pred = np.random.default_rng(seed).lognormal(size=(2, row_count, 1))
    output_scale = 1 if "percentage" in name else input_scale
    expected_margin = compute_metric(y_true, y_pred).compute_margin(groups)

    score = compute_metric(y_true * input_scale, y_pred * input_scale)

    assert score.value / output_scale == approx(getattr(sklearn_metrics, name)(y_true, y_pred))
    assert score.compute_margin(groups) / output_scale == approx(expected_margin, nan_ok=True)


@pytest.mark.parametrize("y_true", [[0, 1], [-1, 1]])
def test_compute_mean_absolute_percentage_error_is_nan_for_zeros_or_mixed_signs(y_true):
    score = metrics.compute_mean_absolute_percentage_error(np.c_[y_true], np.c_[[2.0, 2.0]])

    assert np.isnan(score.value)


def test_compute_intersection_over_union_of_overlapping_disjoint_and_equal_intervals():
    y_true = np.array([[0, 4], [0, 1], [2, 2], [0, 4]], dtype=float)
    y_pred = np.array([[2, 6], [3, 4], [2, 2], [0, 4]], dtype=float)

    score = metrics.compute_intersection_over_union(y_true, y_pred)

    assert score.influence == approx([1 / 3, 0, 1, 1])


def test_compute_accuracy_is_exactly_one_for_perfect_predictions():
    for row_count in range(2, 100):
        classes, groups = np.arange(row_count) % 2, make_singleton_groups(row_count)
        assert metrics.compute_accuracy(classes, classes, groups).value == 1


def test_compute_intersection_over_union_is_exactly_one_for_perfect_predictions():
    for row_count in range(2, 100):
        bounds = np.tile([0.0, 1.0], (row_count, 1))
        assert metrics.compute_intersection_over_union(bounds, bounds).value == 1


def test_compute_margin_equals_inflated_student_t_interval_of_the_group_means():
    errors = np.random.default_rng(0).exponential(size=(12, 5))
    groups = SampleGroups("subjects", np.arange(12).repeat(5))
    score = metrics.ScoreEstimate(errors.mean(), errors.ravel())

    margin = score.compute_margin(groups)

    assert margin == approx(1.5**0.5 * stats.t.ppf(0.975, 11) * stats.sem(errors.mean(axis=1)))


def test_compute_margin_is_positive_for_perfect_accuracy_on_few_rows():
    classes, groups = np.arange(8) % 2, make_singleton_groups(8)

    assert metrics.compute_accuracy(classes, classes, groups).compute_margin(groups) == approx(
        1.96 / 8, rel=1e-4
    )


def evaluate_decision_values(metric, y_true, decision_values, groups):
    """Convert real-valued outputs for the classes 0 and 1 to the input of `metric`."""
    if metric is metrics.compute_root_mean_squared_error:
        return metric(np.c_[y_true], np.c_[decision_values])
    if metric is metrics.compute_auc:
        return metric(y_true, np.c_[-decision_values, decision_values], groups)
    return metric(y_true, (decision_values > 0.5).astype(int), groups)


@pytest.mark.slow
@pytest.mark.parametrize(
    "metric",
    [
        metrics.compute_accuracy,
        metrics.compute_balanced_accuracy,
        metrics.compute_auc,
        metrics.compute_root_mean_squared_error,
    ],
)
def test_compute_margin_has_nominal_coverage_with_within_subject_correlation(metric):
    rng, groups = np.random.default_rng(0), SampleGroups("subjects", np.arange(60).repeat(6))
    scores = []
    for _ in range(300):
        y_true = np.repeat(rng.random(60) < 0.3, 6).astype(int)
        decision_values = y_true + np.repeat(rng.normal(size=60), 6) + 0.3 * rng.normal(size=360)
        scores.append(evaluate_decision_values(metric, y_true, decision_values, groups))

    margins = [score.compute_margin(groups) for score in scores]

    values = np.array([score.value for score in scores])
    coverage = np.mean(np.abs(values - values.mean()) <= margins)
    assert 0.91 < coverage < 0.995


@pytest.mark.parametrize("scale", [1, 1e300])
def test_compute_standard_error_equals_that_of_the_group_means(scale):
    errors = np.random.default_rng(0).exponential(size=(12, 5))
    groups = SampleGroups("subjects", np.arange(12).repeat(5))
    score = metrics.compute_mean_absolute_error(np.zeros((60, 1)), scale * errors.reshape(60, 1))

    standard_error = score.compute_standard_error(groups)

    assert standard_error / scale == approx(stats.sem(errors.mean(axis=1), ddof=0))
