"""Stepwise discriminant analysis, which adds attributes that the neighborhood search overlooks.

Each selected attribute shrinks the neighborhoods, until they are too small to show the effect of
another. With few rows per class, that happens after three or four. A linear model has no such
limit. Candidates enter by a partial F test with the Bonferroni correction or, in a small sample,
by a marginal F test with the Benjamini-Hochberg procedure.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ...dataset import IntervalDataset, encode_classes
from ...estimators.encoders import IndicatorEncoder
from ...model_selection.groups import assign_groups
from ...preprocessing.ranks import compute_normal_scores
from ...preprocessing.sampling import sample_rows, sample_systematically
from ...preprocessing.scalers import Standardizer, compute_origin_and_range, compute_scaled_widths
from ...progress import report_progress
from ...stats.hypothesis_tests import (
    apply_benjamini_hochberg,
    compute_f_test_p_values,
    compute_r_squared,
)
from ...stats.pca import compute_principal_axes
from ..settings import MIN_COST_DIVISOR

_MAX_ROW_COUNT = 2000
_MAX_ADDED_COUNT = 40

# Radial basis functions (RBF) model nonlinear effects of the selected attributes. Without them,
# any attribute that is a nonlinear function of a selected one would appear to add information.
_MAX_RBF_COUNT = 40
_ROWS_PER_RBF = 25

# The probability that any attribute of pure noise is added.
_FAMILY_WISE_ALPHA = 0.05
# Minimum effect sizes at any sample size: the fraction of a feature's residual variance that the
# class explains, and the fraction of the class variance that the feature explains per unit of cost.
_MIN_PARTIAL_R_SQUARED = 0.03
_MIN_GAIN = 0.003
# With fewer rows per class, the partial F test has little power. A feature then also qualifies by
# its marginal test, at this false discovery rate.
_SMALL_CLASS_SIZE = 30
_MAX_FALSE_DISCOVERY_RATE = 0.1

# A feature with less of its variance left is collinear with those in the model.
_MIN_FEATURE_RESIDUAL_VARIANCE = 0.03
# With less of the class variance left, the classes are already separated.
_MIN_CLASS_RESIDUAL_FRACTION = 0.15
# A direction with less variance counts as zero in the rank of a matrix.
_RANK_TOLERANCE = 1e-6
# A nearly saturated fit has R² = 1 by construction, so its p-values are not used.
_MIN_RESIDUAL_DEGREES_OF_FREEDOM = 2


def _build_features(dataset: IntervalDataset) -> tuple[np.ndarray, np.ndarray]:
    """Return the standardized normal scores of the centers and widths that are not constant.

    Returns the (row_count, feature_count) features, and the (feature_count,) attribute of each.
    """
    numeric_indices = np.flatnonzero([attribute.is_numeric for attribute in dataset.attributes])
    lo, hi = np.hsplit(compute_normal_scores(np.hstack([dataset.lo, dataset.hi])), 2)
    widths = compute_normal_scores(
        compute_scaled_widths(dataset, compute_origin_and_range(dataset.lo, dataset.hi)[1])
    )
    features = np.vstack([(lo + hi)[numeric_indices], widths[numeric_indices]])
    standardizer = Standardizer(features)
    return standardizer(features), np.tile(numeric_indices, 2)[standardizer.is_varying]


def _build_covariates(
    dataset: IntervalDataset, selected: Sequence[int], numeric_features: np.ndarray
) -> np.ndarray:
    """Return the numeric and indicator features of `selected`, with Gaussian RBF features."""
    indicators = [
        IndicatorEncoder.fit(dataset, attribute)(dataset).T
        for attribute in selected
        if not dataset.attributes[attribute].is_numeric
    ]
    features = np.hstack([numeric_features, *indicators])
    rbf_count = min(_MAX_RBF_COUNT, len(features) // _ROWS_PER_RBF)
    if not rbf_count or not features.shape[1]:
        return features
    rbf_centers = features[sample_systematically(len(features), rbf_count)]
    distances = cdist(features, rbf_centers, "sqeuclidean")
    return np.hstack([features, np.exp(-distances / (np.median(distances) / 2 or 1))])


def _compute_orthonormal_basis(x: np.ndarray) -> np.ndarray:
    """Return (row_count, rank) orthonormal columns that span the columns of `x`."""
    if not x.any():
        return x[:, :0]
    eigenvalues, axes = compute_principal_axes(x)
    is_nonzero = eigenvalues > _RANK_TOLERANCE * len(x)
    return x @ axes[:, is_nonzero] / np.sqrt(eigenvalues[is_nonzero])


def _compute_anova_p_values(x: np.ndarray, y: np.ndarray, degrees_of_freedom: float) -> np.ndarray:
    """Return the p-value of a one-way ANOVA of each centered column of `x`.

    `y` has the centered class indicators, and `degrees_of_freedom` is the total before they are
    fitted.
    """
    class_basis = _compute_orthonormal_basis(y)
    residual_degrees_of_freedom = degrees_of_freedom - class_basis.shape[1]
    if residual_degrees_of_freedom < _MIN_RESIDUAL_DEGREES_OF_FREEDOM:
        return np.ones(x.shape[1])
    return compute_f_test_p_values(x, class_basis, residual_degrees_of_freedom)


@dataclass(eq=False)
class _Residuals:
    """The least-squares residuals of the features `x` and of the class indicators `y`."""

    x: np.ndarray
    y: np.ndarray

    def regress_out(self, covariates: np.ndarray) -> int:
        """Remove the span of `covariates` from both, and return its rank."""
        basis = _compute_orthonormal_basis(covariates)
        self.x, self.y = (values - basis @ (basis.T @ values) for values in (self.x, self.y))
        return int(basis.shape[1])


def select_additional_attributes(
    dataset: IntervalDataset,
    selected: Sequence[int],
    costs: np.ndarray,
    max_count: int,
    equal_priors: bool = False,
) -> list[int]:
    """Return up to `max_count` attributes that significantly add to `selected`, in order of entry.

    The rows of `dataset` must be in canonical order. `costs` has shape (attribute_count,).
    """
    dataset = dataset.select_rows(sample_rows(dataset, _MAX_ROW_COUNT))
    row_count, classes = len(dataset), encode_classes(dataset.require_target().values)[1]
    groups = assign_groups(dataset, order=np.arange(row_count))
    x, feature_attributes = _build_features(dataset)
    y = np.eye(classes.max() + 1)[classes]
    y -= y.mean(axis=0)
    class_count = y.shape[1]
    max_p_value = _FAMILY_WISE_ALPHA / max(len(feature_attributes), 1)  # Bonferroni
    is_marginally_significant = np.zeros(len(feature_attributes), dtype=bool)
    if row_count < _SMALL_CLASS_SIZE * class_count and len(feature_attributes):
        p_values = _compute_anova_p_values(x, y, groups.estimate_effective_sample_size(y) - 1)
        is_marginally_significant = apply_benjamini_hochberg(p_values, _MAX_FALSE_DISCOVERY_RATE)
    selected_features = x[:, np.isin(feature_attributes, selected)]
    covariates = np.c_[np.ones(row_count), _build_covariates(dataset, selected, selected_features)]

    # Class weights change effect sizes but add no evidence, so the F test is unweighted.
    unweighted = weighted = _Residuals(x, y)
    total_sum_of_squares = (y**2).sum()
    if equal_priors:
        row_scales = np.sqrt(row_count / class_count / np.bincount(classes))[classes, None]
        weighted = _Residuals(row_scales * x, row_scales * y)
        total_sum_of_squares = row_count * (1 - 1 / class_count)
        weighted.regress_out(row_scales * covariates)
    model_rank, added = unweighted.regress_out(covariates), list[int]()
    all_residuals = [unweighted, weighted] if equal_priors else [unweighted]
    while len(added) < min(max_count, _MAX_ADDED_COUNT):
        report_progress()
        is_candidate = (unweighted.x**2).mean(axis=0) > _MIN_FEATURE_RESIDUAL_VARIANCE
        is_candidate &= ~np.isin(feature_attributes, [*selected, *added])
        feature_attributes = feature_attributes[is_candidate]
        is_marginally_significant = is_marginally_significant[is_candidate]
        for residuals in all_residuals:
            residuals.x = residuals.x[:, is_candidate]
        x, y = weighted.x, weighted.y
        is_separated = (y**2).sum() < _MIN_CLASS_RESIDUAL_FRACTION * total_sum_of_squares
        if not len(feature_attributes) or is_separated:
            break
        sample_size = groups.estimate_effective_sample_size(unweighted.y)
        degrees_of_freedom = (row_count - model_rank) * sample_size / row_count
        p_values = _compute_anova_p_values(unweighted.x, unweighted.y, degrees_of_freedom)
        gains = ((y.T @ x) ** 2).sum(axis=0) / (x**2).sum(axis=0) / total_sum_of_squares
        gains /= np.maximum(costs[feature_attributes], MIN_COST_DIVISOR)
        partial_r_squared = compute_r_squared(x, _compute_orthonormal_basis(y))
        is_significant = (p_values < max_p_value) & (partial_r_squared > _MIN_PARTIAL_R_SQUARED)
        is_eligible = (is_significant | is_marginally_significant) & (gains > _MIN_GAIN)
        if not is_eligible.any():
            break
        best_index = np.where(is_eligible, gains, 0).round(10).argmax()
        added.append(int(feature_attributes[best_index]))
        for residuals in all_residuals:
            residuals.regress_out(residuals.x[:, [best_index]])
        model_rank += 1
    return added
