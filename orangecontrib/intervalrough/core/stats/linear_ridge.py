"""Linear ridge regression with closed-form leave-one-group-out cross-validation.

scikit-learn's `RidgeCV` has a closed form for leave-one-out only; leave-one-group-out would refit
once per group and penalty.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model_selection.groups import SampleGroups
from .pca import compute_principal_axes

_DEFAULT_PENALTIES = tuple(10.0 ** np.arange(-5, 2.1, 0.5))
# The restricted model of `fit_center_radius_ridge` has the weight min(0.5, this / row_count).
_RESTRICTED_MODEL_PSEUDOCOUNT = 15
# Lower bound on 1 - leverage, which is 0 for a row that determines its own fit.
_MIN_LEVERAGE_COMPLEMENT = 1e-9


def compute_leave_group_out_residuals(
    residuals: np.ndarray, hat_factor: np.ndarray, groups: SampleGroups
) -> np.ndarray:
    """Return the leave-one-group-out residuals (I - H_gg)⁻¹ residuals_g of each group g.

    Parameters
    ----------
    residuals : ndarray of shape (row_count, output_count)
        Training residuals of a linear smoother.
    hat_factor : ndarray of shape (row_count, rank)
        Factor of its hat matrix: ``H = hat_factor @ hat_factor.T``.
    groups : SampleGroups
    """
    if groups.are_singletons:
        leverage = np.einsum("ij,ij->i", hat_factor, hat_factor)
        return residuals / np.maximum(1 - leverage, _MIN_LEVERAGE_COMPLEMENT)[:, None]
    oof_residuals = np.empty_like(residuals)
    for row_indices in groups.row_indices_by_size:
        blocks, block_residuals = hat_factor[row_indices], residuals[row_indices]
        transposed = blocks.transpose(0, 2, 1)
        identity = (1 + _MIN_LEVERAGE_COMPLEMENT) * np.eye(min(blocks.shape[1:]))
        if row_indices.shape[1] <= hat_factor.shape[1]:
            oof_residuals[row_indices] = np.linalg.solve(
                identity - blocks @ transposed, block_residuals
            )
        else:  # the Woodbury identity reduces the linear system to rank × rank
            solution = np.linalg.solve(identity - transposed @ blocks, transposed @ block_residuals)
            oof_residuals[row_indices] = block_residuals + blocks @ solution
    return oof_residuals


@dataclass(frozen=True, eq=False)
class LinearRidgeFit:
    """A fitted multi-output linear model."""

    coefficients: np.ndarray
    """(feature_count, output_count)"""
    intercept: np.ndarray
    """(output_count,)"""
    oof_residuals: np.ndarray
    """(row_count, output_count) leave-one-group-out residuals."""

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Return the predictions for `X` of shape (row_count, feature_count)."""
        return X @ self.coefficients + self.intercept


def fit_linear_ridge(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    groups: SampleGroups,
    penalties: Sequence[float] = _DEFAULT_PENALTIES,
) -> LinearRidgeFit:
    """Return the weighted ridge fit with the lowest leave-one-group-out squared error.

    Parameters
    ----------
    X : ndarray of shape (row_count, feature_count)
    y : ndarray of shape (row_count, output_count)
    weights : ndarray of shape (row_count,)
    groups : SampleGroups
    penalties : sequence of float
        Candidate L2 penalties, in increasing order. A tie selects the largest.
    """
    normalized_weights = weights / weights.sum()
    x_mean, y_mean = normalized_weights @ X, normalized_weights @ y
    sqrt_weights = np.sqrt(normalized_weights)[:, None]
    x_centered, y_centered = (X - x_mean) * sqrt_weights, (y - y_mean) * sqrt_weights
    eigenvalues, axes = compute_principal_axes(x_centered)
    scores = x_centered @ axes
    covariances = scores.T @ y_centered

    def fit_with_penalty(penalty: float) -> LinearRidgeFit:
        axis_coefficients = covariances / (eigenvalues + penalty)[:, None]
        hat_factor = np.hstack([sqrt_weights, scores / np.sqrt(eigenvalues + penalty)])
        residuals = y_centered - scores @ axis_coefficients
        return LinearRidgeFit(
            axes @ axis_coefficients,
            y_mean - x_mean @ axes @ axis_coefficients,
            compute_leave_group_out_residuals(residuals, hat_factor, groups) / sqrt_weights,
        )

    def compute_oof_error(fit: LinearRidgeFit) -> float:
        return round(float((normalized_weights @ fit.oof_residuals**2).sum()), 9)

    return min(map(fit_with_penalty, penalties[::-1]), key=compute_oof_error)


def _average_fits(
    first: LinearRidgeFit, second: LinearRidgeFit, first_weight: float
) -> LinearRidgeFit:
    return LinearRidgeFit(
        first_weight * first.coefficients + (1 - first_weight) * second.coefficients,
        first_weight * first.intercept + (1 - first_weight) * second.intercept,
        first_weight * first.oof_residuals + (1 - first_weight) * second.oof_residuals,
    )


def fit_center_radius_ridge(
    X: np.ndarray, is_radius: np.ndarray, y: np.ndarray, weights: np.ndarray, groups: SampleGroups
) -> LinearRidgeFit:
    """Fit the target's center and radius separately, and return the model of its bounds.

    Each is the weighted mean of a full model on all features and a restricted one: centers on
    centers, or radii on radii, by the (feature_count,) mask `is_radius`. The restricted model has
    less variance in small samples, so its weight falls from 0.5 as the row count grows. The other
    parameters are those of `fit_linear_ridge`; `y` has 1 or 2 columns.
    """
    to_center_radius = np.array([[0.5, -0.5], [0.5, 0.5]]) if y.shape[1] == 2 else np.eye(1)
    restricted_weight = min(0.5, _RESTRICTED_MODEL_PSEUDOCOUNT / len(X))
    fits = []
    for output, mask in zip((y @ to_center_radius).T, (~is_radius, is_radius), strict=False):
        restricted_fit = fit_linear_ridge(X * mask, output[:, None], weights, groups)
        full_fit = fit_linear_ridge(X, output[:, None], weights, groups)
        fits.append(_average_fits(restricted_fit, full_fit, restricted_weight))
    to_bounds = np.linalg.inv(to_center_radius)
    return LinearRidgeFit(
        np.hstack([fit.coefficients for fit in fits]) @ to_bounds,
        np.hstack([fit.intercept for fit in fits]) @ to_bounds,
        np.hstack([fit.oof_residuals for fit in fits]) @ to_bounds,
    )
