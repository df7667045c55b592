"""The F test, the correlation t-test, and the Benjamini-Hochberg and Bonferroni corrections."""

from dataclasses import replace

import numpy as np
from scipy.special import betainc, stdtr
from scipy.stats import false_discovery_control

from ..dataset import IntervalDataset
from ..model_selection.groups import assign_groups
from ..preprocessing.scalers import RangeScaler
from ..progress import iter_with_progress
from .descriptive import compute_correlations

# Family-wise error rate of the correlation tests.
_FAMILY_WISE_ALPHA = 0.01
# A correlation must remain significant after winsorizing this fraction of each tail.
_WINSORIZED_FRACTION = 0.05


def compute_r_squared(X: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Return the fraction of each column's sum of squares that lies in the span of `basis`.

    Parameters
    ----------
    X : ndarray of shape (row_count, column_count)
        Centered response columns. A column of zeros has an R² of 0.
    basis : ndarray of shape (row_count, rank)
        Orthonormal basis of the centered regressors.
    """
    explained, total = ((basis.T @ X) ** 2).sum(axis=0), (X**2).sum(axis=0)
    return (explained / np.where(total > 0, total, 1)).clip(0, 1)


def compute_f_test_p_values(
    X: np.ndarray, basis: np.ndarray, residual_degrees_of_freedom: float
) -> np.ndarray:
    """Return the p-value of the F test of each column's regression on `basis`.

    With class indicators as the regressors, this is a one-way ANOVA.

    Parameters
    ----------
    X : ndarray of shape (row_count, column_count)
        Centered response columns.
    basis : ndarray of shape (row_count, rank)
        Orthonormal basis of the centered regressors.
    residual_degrees_of_freedom : float
        Effective sample size minus the number of fitted parameters; may be fractional.

    Returns
    -------
    ndarray of shape (column_count,)
        All ones if `rank` is 0 or `residual_degrees_of_freedom` <= 0.
    """
    rank = basis.shape[1]
    if rank == 0 or residual_degrees_of_freedom <= 0:
        return np.ones(X.shape[1])
    # Under the null hypothesis 1 - R² is beta distributed. Unlike F, it is finite at R² = 1.
    return betainc(residual_degrees_of_freedom / 2, rank / 2, 1 - compute_r_squared(X, basis))


def apply_benjamini_hochberg(p_values: np.ndarray, max_fdr: float) -> np.ndarray:
    """Return the mask of the hypotheses that the Benjamini-Hochberg procedure rejects.

    Parameters
    ----------
    p_values : ndarray of shape (hypothesis_count,)
        Uncorrected p-values.
    max_fdr : float
        Upper bound on the false discovery rate.
    """
    return false_discovery_control(p_values, method="bh") <= max_fdr


def find_significant_correlations(dataset: IntervalDataset, correlations: np.ndarray) -> np.ndarray:
    """Return the mask of the `correlations` that pass a Bonferroni-corrected t-test.

    Both matrices have shape (attribute_count, attribute_count). The degrees of freedom come from
    the effective sample size, which discounts duplicates, repeated subjects and adjacent periods.
    """
    centers = RangeScaler(dataset.lo, dataset.hi).transform(dataset.lo, dataset.hi)[0]
    is_observed, groups, attribute_count = ~np.isnan(centers), assign_groups(dataset), len(centers)
    effective_fractions = np.ones(attribute_count)
    for index in iter_with_progress(np.flatnonzero(is_observed.any(axis=1)).tolist()):
        observed = centers[index, is_observed[index]]
        limits = np.quantile(observed, [_WINSORIZED_FRACTION, 1 - _WINSORIZED_FRACTION])
        centers[index] = centers[index].clip(*limits)
        residuals = np.nan_to_num(centers[index] - np.nanmean(centers[index]))
        effective_fractions[index] = groups.estimate_effective_sample_size(residuals) / len(dataset)
    # A single row that is an outlier in both columns can produce a strong spurious correlation.
    winsorized_correlations = compute_correlations(replace(dataset, lo=centers, hi=centers))
    magnitudes = np.fmin(np.abs(correlations), np.abs(winsorized_correlations))
    pair_row_counts = is_observed.astype(np.float32) @ is_observed.T.astype(np.float32)
    # Dependence between rows inflates the variance only if both columns have it.
    pair_fractions = np.maximum(effective_fractions[:, None], effective_fractions)
    degrees_of_freedom = pair_row_counts * pair_fractions - 2
    with np.errstate(all="ignore"):
        t_statistics = magnitudes * np.sqrt(degrees_of_freedom / (1 - magnitudes**2))
        p_values = 2 * stdtr(degrees_of_freedom, -t_statistics)
    test_count = attribute_count * (attribute_count - 1) / 2
    return p_values * test_count < _FAMILY_WISE_ALPHA
