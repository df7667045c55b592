"""The paired comparison of two scores, against SciPy's paired t-test."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from orangecontrib.intervalrough.core.model_selection.groups import make_singleton_groups
from orangecontrib.intervalrough.core.model_selection.metrics import compute_mean_absolute_error
from orangecontrib.intervalrough.core.model_selection.paired_comparison import (
    ComparisonOutcome,
    compare_scores,
)

ROW_COUNT = 100
GROUPS = make_singleton_groups(ROW_COUNT)


@pytest.fixture
def errors():
    """The errors of a better and a worse model. They differ far more by row than by model."""
    rng = np.random.default_rng(0)
    lower_errors = rng.exponential(10, size=ROW_COUNT)
    return lower_errors, lower_errors + 0.3 + 0.1 * rng.normal(size=ROW_COUNT)


@pytest.fixture
def scores(errors):
    y_true = np.zeros((ROW_COUNT, 1))
    return [compute_mean_absolute_error(y_true, np.c_[values]) for values in errors]


def test_compare_scores_margin_matches_paired_t_test_with_inflated_variance(errors, scores):
    expected_interval = stats.ttest_rel(errors[1], errors[0]).confidence_interval()

    comparison = compare_scores(*scores, GROUPS, is_loss=True)

    difference, margin = comparison.score_difference, comparison.margin / 1.5**0.5
    assert (difference - margin, difference + margin) == approx(tuple(expected_interval))


def test_compare_scores_detects_difference_below_the_unpaired_margin(scores):
    comparison = compare_scores(*scores, GROUPS, is_loss=True)

    assert comparison.score_difference < scores[0].compute_margin(GROUPS)
    assert comparison.outcome is ComparisonOutcome.SMALL_EFFECT


def test_compare_scores_returns_not_better_for_higher_loss(scores):
    better, worse = scores

    comparison = compare_scores(worse, better, GROUPS, is_loss=True)

    assert comparison.outcome is ComparisonOutcome.NOT_BETTER


def test_compare_scores_applies_bonferroni_correction(scores):
    uncorrected = compare_scores(*scores, GROUPS, is_loss=True)

    corrected = compare_scores(*scores, GROUPS, is_loss=True, comparison_count=5)

    expected_ratio = np.divide(*stats.t.ppf([0.995, 0.975], GROUPS.group_count - 1))
    assert corrected.margin / uncorrected.margin == approx(expected_ratio)
