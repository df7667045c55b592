"""Cluster-robust confidence intervals for cross-validated scores.

The plain cluster-robust variance is too small with few or unequal groups, so this uses the
bias-reduced (CR2) variance with Satterthwaite's degrees of freedom.
"""

import numpy as np
from scipy.special import ndtri, stdtrit

from .groups import SampleGroups

SIGNIFICANCE_LEVEL = 0.05
# Test rows are also each other's training rows, which correlates their errors. The variance of a
# cross-validated score is up to twice that of independent rows, as for one nearest neighbor.
_CROSS_VALIDATION_VARIANCE_FACTOR = 1.5


def compute_satterthwaite_degrees_of_freedom(group_fractions: np.ndarray) -> float:
    """Return the degrees of freedom of the CR2 variance of a mean.

    `group_fractions` has each group's fraction of the rows. The working model is perfect
    correlation within groups, which is conservative. Equal groups give their count less 1.
    """
    # The variance is the quadratic form diag(d) - d w' - w d' + sum(d) w w' in the group effects.
    w = group_fractions
    d = w**2 / (1 - w)
    v = d - d.sum() * w / 2
    trace = d.sum() - 2 * (v @ w)
    squared_norm = d @ d - 4 * ((d * v) @ w) + 2 * (v @ v) * (w @ w) + 2 * (v @ w) ** 2
    return float(max(trace**2 / squared_norm, 1))


def compute_half_width(
    influence: np.ndarray,
    groups: SampleGroups,
    significance_level: float = SIGNIFICANCE_LEVEL,
    *,
    corrects_skewness: bool = False,
) -> float:
    """Return the half-width of a confidence interval for the mean of `influence`.

    `influence` has shape (row_count,), and `groups` has at least two groups. With
    `corrects_skewness`, the result is the longer side of Johnson's modified t interval.
    """
    scale = np.abs(influence).max() or 1.0  # prevents overflow in the powers
    group_fractions = groups.sizes / len(influence)
    terms = (influence / scale - (influence / scale).mean()) / len(influence)
    terms /= np.sqrt(1 - group_fractions)[groups.codes]
    variance = _CROSS_VALIDATION_VARIANCE_FACTOR * groups.compute_cluster_robust_variance(terms)
    degrees_of_freedom = compute_satterthwaite_degrees_of_freedom(group_fractions)
    quantile = stdtrit(degrees_of_freedom, 1 - significance_level / 2)
    sums = groups.sum_by_group(terms)
    if corrects_skewness and (sum_of_squares := (sums**2).sum()) > 1e-200:
        skewness = abs((sums**3).sum()) / sum_of_squares**1.5
        quantile += skewness * (2 * ndtri(significance_level / 2) ** 2 + 1) / 6
    return float(scale * quantile * np.sqrt(variance))
