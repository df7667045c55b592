"""Stacking for regression, by greedy ensemble selection with replacement.

There are seven candidates: a linear ridge regression, and each of the two kernels and the trees
fitted once to the target and once to the ridge's residuals.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...model_selection.cross_validation import OutOfFoldBounds
from ...model_selection.groups import make_singleton_groups
from ...progress import iter_with_progress, progress_scope
from ...stats.linear_ridge import fit_center_radius_ridge
from ..base import TrainingSet
from ..feature_views import FeatureMatrices, FeatureViewName
from ..target_transform_selection import compute_power_mean_error
from .base import FitData, FitResult, FittedBaseEstimator, LinearExtrapolator, LinearModel
from .extra_trees import fit_extra_trees
from .mahalanobis_kernel import fit_mahalanobis_kernel_ridge
from .out_of_fold import OutOfFoldFitter
from .rank_kernel import fit_rank_kernel_ridge

# The selected weights are multiples of the reciprocal of this.
_SELECTION_STEP_COUNT = 24
# The strength, in rows, of the shrinkage toward equal weights.
_EQUAL_WEIGHT_PSEUDOCOUNT = 150


@dataclass(frozen=True, eq=False)
class StackedRegressor:
    """Fitted base estimators, and the linear combination of their outputs."""

    base_estimators: list[FittedBaseEstimator]
    mixing_matrices: list[np.ndarray]
    """For each base estimator, the matrix that maps its outputs to its term of the prediction."""
    oof_predictions: OutOfFoldBounds | None = None
    """The ensemble's out-of-fold predictions, which calibrate the prediction intervals."""

    def combine_predictions(self, base_predictions: list[np.ndarray]) -> np.ndarray:
        """Return (..., output_count) raw predictions from one array per base estimator."""
        pairs = zip(base_predictions, self.mixing_matrices, strict=True)
        return np.sum([predictions @ matrix for predictions, matrix in pairs], axis=0)


def fit_stacked_regressor(
    training: TrainingSet,
    views: FeatureMatrices,
    linear_view: FeatureViewName,
    is_radius: np.ndarray,
) -> StackedRegressor:
    """Fit the base estimators to `views`, and their weights to the out-of-fold predictions.

    The ridge regression uses `linear_view`, whose radius features `is_radius` masks.
    """
    y = training.encode_targets()
    fitter = OutOfFoldFitter(
        training, views, y, lambda data: _fit_base_estimators(data, linear_view, is_radius)
    )
    result = fitter.cross_validate()
    estimators, candidates = result.base_estimators, _build_candidate_matrices(y.shape[1])
    candidate_predictions = np.array(
        [
            StackedRegressor(estimators, matrices).combine_predictions(result.oof_predictions)
            for matrices in candidates
        ]
    )
    row_indices = training.distance.order[result.validation_indices]
    y_true = training.dataset.require_target().values[row_indices][:, [0, -1]]
    row_weights = fitter.compute_validation_weights(result.validation_indices)

    def compute_error(raw_predictions: np.ndarray) -> float:
        residuals = training.decode_regression(raw_predictions).bounds - y_true
        return compute_power_mean_error(residuals, row_weights)

    weights = _fit_candidate_weights(candidate_predictions, compute_error)
    mixing_matrices = [
        np.tensordot(weights, np.array(matrices), 1) for matrices in zip(*candidates, strict=True)
    ]
    y_pred = training.decode_regression(np.tensordot(weights, candidate_predictions, 1)).bounds
    return StackedRegressor(estimators, mixing_matrices, OutOfFoldBounds(y_pred, y_true))


def _fit_base_estimators(
    data: FitData, linear_view: FeatureViewName, is_radius: np.ndarray
) -> list[FitResult]:
    """Fit the six estimators, in the column order of `_build_candidate_matrices`."""
    x, y, validation_indices = data.views[linear_view], data.y, data.validation_indices
    with progress_scope(0.05):
        groups = make_singleton_groups(len(x))
        ridge = fit_center_radius_ridge(x, is_radius, y, data.weights, groups)
    linear_model = LinearModel(linear_view, ridge.coefficients, ridge.intercept)
    residuals = y - ridge(x)
    # One kernel fit serves both the target and the residuals, as separate output columns.
    kernel_data = replace(data, y=np.hstack([y, residuals]))
    fits: list[FitResult] = [(linear_model, (y - ridge.oof_residuals)[validation_indices])]
    with progress_scope(0.45):
        fits.append(fit_rank_kernel_ridge(kernel_data))
    jobs: list[tuple[Callable[[FitData], FitResult], FitData]] = [
        (fit_mahalanobis_kernel_ridge, kernel_data),
        (fit_extra_trees, data),
        (fit_extra_trees, replace(data, y=residuals)),
    ]
    fits += [fit_estimator(job_data) for fit_estimator, job_data in iter_with_progress(jobs)]
    extrapolator = LinearExtrapolator(linear_view, ridge.coefficients, x.min(axis=0), x.max(axis=0))
    return [*fits, (extrapolator, np.zeros_like(y[validation_indices]))]


def _build_candidate_matrices(output_count: int) -> list[list[np.ndarray]]:
    """Return the mixing matrices of each candidate.

    The columns are: ridge, rank kernel, Mahalanobis kernel, trees on the target, trees on the
    residuals, and linear extrapolator.
    """
    one, zero = np.eye(output_count), np.zeros((output_count, output_count))
    # These select one half, or none, of a kernel's output columns.
    target, residual = np.vstack([one, zero]), np.vstack([zero, one])
    unused = np.vstack([zero, zero])
    return [
        [one, residual, unused, zero, zero, zero],
        [zero, target, unused, zero, zero, one],
        [one, unused, residual, zero, zero, zero],
        [zero, unused, target, zero, zero, one],
        [one, unused, unused, zero, one, zero],
        [zero, unused, unused, one, zero, one],
        [one, unused, unused, zero, zero, zero],
    ]


def _fit_candidate_weights(
    predictions: np.ndarray, compute_error: Callable[[np.ndarray], float]
) -> np.ndarray:
    """Return the greedily selected weights, shrunk toward equal weights.

    `predictions` has shape (candidate_count, row_count, output_count).
    """
    candidate_count, row_count, _ = predictions.shape
    equal_weights = np.full(candidate_count, 1 / candidate_count)
    if not row_count:
        return equal_weights
    selected_weights = _select_weights_greedily(predictions, compute_error)
    equal_error = compute_error(np.tensordot(equal_weights, predictions, 1))
    selected_error = compute_error(np.tensordot(selected_weights, predictions, 1))
    # The selection is reliable if there are many rows, or if it lowers the error by a large factor.
    error_ratio = selected_error / equal_error if selected_error < equal_error else 1
    prior_fraction = _EQUAL_WEIGHT_PSEUDOCOUNT / (_EQUAL_WEIGHT_PSEUDOCOUNT + row_count)
    shrinkage = 1 - prior_fraction * error_ratio**4
    return shrinkage * selected_weights + (1 - shrinkage) * equal_weights


def _select_weights_greedily(
    predictions: np.ndarray, compute_error: Callable[[np.ndarray], float]
) -> np.ndarray:
    """Repeatedly add the candidate that gives the best mean; return the selection frequencies."""
    counts, total = np.zeros(len(predictions)), np.zeros(predictions.shape[1:])
    for selected_count in range(1, _SELECTION_STEP_COUNT + 1):
        errors = [compute_error((total + candidate) / selected_count) for candidate in predictions]
        best_index = int(np.argmin(errors))
        counts[best_index] += 1
        total += predictions[best_index]
    return counts / _SELECTION_STEP_COUNT
