"""The F test and the Benjamini-Hochberg procedure against reference values."""

import numpy as np
import pytest
from pytest import approx
from scipy.linalg import orth
from scipy.stats import f_oneway, pearsonr

from orangecontrib.intervalrough.core.stats.hypothesis_tests import (
    apply_benjamini_hochberg,
    compute_f_test_p_values,
    compute_r_squared,
)


def center_columns(values):
    return values - values.mean(axis=0)


def test_compute_f_test_p_values_on_class_indicators_equals_one_way_anova():
    classes = np.arange(40) % 4
    X = np.random.default_rng(0).normal(size=(40, 5)) + 0.3 * classes[:, None]
    basis = orth(center_columns(np.eye(4)[classes]))
    expected = f_oneway(*(X[classes == code] for code in range(4))).pvalue

    assert compute_f_test_p_values(center_columns(X), basis, 36) == approx(expected)


def test_compute_f_test_p_values_on_one_regressor_equals_pearson_correlation_test():
    X, y = np.hsplit(center_columns(np.random.default_rng(0).normal(size=(25, 2))), 2)
    expected = pearsonr(X[:, 0], y[:, 0])

    assert compute_r_squared(X, orth(y)) == approx([expected.statistic**2])
    assert compute_f_test_p_values(X, orth(y), 23) == approx([expected.pvalue])


def test_compute_f_test_p_values_is_zero_for_exact_fit_and_one_for_constant_column():
    y = center_columns(np.arange(10.0)[:, None])

    assert compute_f_test_p_values(y * [3, 0], orth(y), 8) == approx([0, 1])


@pytest.mark.parametrize(("rank", "degrees_of_freedom"), [(0, 9), (1, 0), (1, -0.5)])
def test_compute_f_test_p_values_is_one_without_regressors_or_degrees_of_freedom(
    rank, degrees_of_freedom
):
    y = center_columns(np.arange(10.0)[:, None])

    assert compute_f_test_p_values(y, orth(y)[:, :rank], degrees_of_freedom).tolist() == [1]


@pytest.mark.parametrize(
    ("p_values", "expected"),
    [
        # The critical values are 0.0125, 0.025, 0.0375 and 0.05. The step-up procedure also
        # rejects 0.02, which exceeds its own, because 0.03 does not.
        ([0.03, 0.9, 0.02, 0.028], [True, False, True, True]),
        ([0.04, 0.9, 0.02, 0.028], [False, False, False, False]),
        ([0.05], [True]),
        ([], []),
    ],
)
def test_apply_benjamini_hochberg_rejects_up_to_last_p_value_within_critical_value(
    p_values, expected
):
    assert apply_benjamini_hochberg(np.array(p_values), max_fdr=0.05).tolist() == expected
