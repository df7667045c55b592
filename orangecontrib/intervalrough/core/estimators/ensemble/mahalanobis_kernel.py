"""Laplacian kernel ridge regression under a learned Mahalanobis metric, for feature interactions.

The metric stretches the directions in which a previous fit changes most: the average gradient outer
product (AGOP) of Radhakrishnan et al., Science 383 (2024).
"""

from dataclasses import dataclass

import numpy as np

from ...preprocessing.sampling import sample_systematically
from ...progress import iter_with_progress, progress_scope
from ...stats.pca import compute_principal_axes
from .base import FitData, FitResult, FittedBaseEstimator, Perturbations
from .kernel_ridge import (
    predict_kernel_ridge,
    solve_dual,
    solve_kernel_ridge,
    solve_nystrom_ridge,
    tune_kernel_ridge,
)

# A third update gains nothing.
_METRIC_UPDATE_COUNT = 2
# The ridge penalty of the metric updates, and of the final fit if no rows remain to tune it on.
_DEFAULT_PENALTY = 0.03
# These limits keep the cost of many features or many classes near that of any other table.
_MAX_FEATURE_COMPONENT_COUNT = 100
_MAX_OUTPUT_COMPONENT_COUNT = 12
_GRADIENT_SAMPLE_SIZE = 300
# Each eigenvector is scaled by its AGOP eigenvalue to this power. At 0.5, noise directions kept too
# much weight.
_EIGENVALUE_EXPONENT = 0.75
# Added to each eigenvalue, as a fraction of their mean, so that no direction vanishes.
_EIGENVALUE_OFFSET = 1e-3
# Up to this many rows, the exact fit is as fast as a Nyström fit on half of the landmarks.
_MAX_EXACT_ROW_COUNT = 2800
# Points closer than this multiple of the median distance are treated as equal.
_MIN_DISTANCE = 1e-5


@dataclass(frozen=True, eq=False)
class MahalanobisKernelRidge(FittedBaseEstimator):
    """Predicts ``sum_i coefficients[i] * exp(-norm(x @ projection - landmarks[i]))``."""

    projection: np.ndarray
    landmarks: np.ndarray
    coefficients: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self._predict_projected(x @ self.projection)

    def predict_perturbed(self, perturbations: Perturbations) -> np.ndarray:
        """Predict each perturbation from the change that it makes to the projected row."""
        changes = perturbations.project_changes(self.projection)
        points = perturbations.row @ self.projection + changes
        predictions = self._predict_projected(points.reshape(-1, points.shape[2]))
        return predictions.reshape(*points.shape[:2], -1)

    def _predict_projected(self, points: np.ndarray) -> np.ndarray:
        return predict_kernel_ridge(_compute_kernel, points, self.landmarks, self.coefficients)


def fit_mahalanobis_kernel_ridge(data: FitData) -> FitResult:
    """Learn the metric on the tuning rows; return the fit and its leave-one-out predictions."""
    x, indices = data.views["scores"], data.tuning_indices
    projection = _learn_projection(x[indices], data.y[indices], data.tuning_weights[indices])
    points = x @ projection
    # Tuning on the rows that the metric was fitted to would select too small a penalty.
    indices = np.setdiff1d(data.validation_indices, data.tuning_indices)[::2]
    penalty = _DEFAULT_PENALTY
    if len(indices):
        gram = _compute_kernel(points[indices], points[indices])
        penalty = tune_kernel_ridge(gram, data.y[indices], data.tuning_weights[indices]).penalty
    if len(x) <= _MAX_EXACT_ROW_COUNT:
        solution = solve_kernel_ridge(_compute_kernel, points, data, penalty)
    else:
        landmarks = points[data.landmark_indices[::2]]
        solution = solve_nystrom_ridge(_compute_kernel, points, landmarks, data, penalty)
    model = MahalanobisKernelRidge("scores", projection, solution.landmarks, solution.coefficients)
    return model, solution.loo_predictions


def _learn_projection(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the (feature_count, component_count) linear map that defines the metric."""
    basis = _compute_reduced_basis(x, _MAX_FEATURE_COMPONENT_COUNT)
    x, y = x @ basis, y @ _compute_reduced_basis(y, _MAX_OUTPUT_COMPONENT_COUNT)
    projection = _normalize_projection(x, np.eye(x.shape[1]))
    with progress_scope(0.3):
        for _ in iter_with_progress(range(_METRIC_UPDATE_COUNT)):
            projection = _update_projection(x, y, weights, projection)
    return basis @ projection


def _update_projection(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray, projection: np.ndarray
) -> np.ndarray:
    """Fit `y` under `projection`, and return the projection given by that fit's AGOP."""
    points, sample = x @ projection, sample_systematically(len(x), _GRADIENT_SAMPLE_SIZE)
    distances = _compute_distances(points, points)
    gram = np.exp(-distances)
    # The gradient of exp(-|p - q|) by p is this factor times q - p.
    factors = np.where(distances[sample] > 2 * _MIN_DISTANCE, gram[sample] / distances[sample], 0)
    coefficients, _ = solve_dual(gram, y, weights, _DEFAULT_PENALTY)
    agop = np.zeros((len(projection), len(projection)))
    for output_coefficients in coefficients.T:
        terms = factors * output_coefficients
        gradients = (terms @ points - terms.sum(axis=1)[:, None] * points[sample]) @ projection.T
        agop += gradients.T @ gradients
    if np.trace(agop) < 1e-20:
        return projection
    eigenvalues, eigenvectors = np.linalg.eigh(agop / np.trace(agop))
    scales = (eigenvalues.clip(0) + _EIGENVALUE_OFFSET / len(eigenvalues)) ** _EIGENVALUE_EXPONENT
    return _normalize_projection(x, eigenvectors * scales)


def _normalize_projection(x: np.ndarray, projection: np.ndarray) -> np.ndarray:
    """Scale `projection` so that the median distance between distinct rows of `x` is 1."""
    points = x[sample_systematically(len(x), _GRADIENT_SAMPLE_SIZE)] @ projection
    distances = _compute_distances(points, points)
    distances = distances[distances > 2 * _MIN_DISTANCE]
    return projection / np.median(distances) if len(distances) else projection


def _compute_reduced_basis(x: np.ndarray, max_dimension: int) -> np.ndarray:
    """Return the identity, or the top `max_dimension` principal axes if `x` has more columns."""
    if x.shape[1] <= max_dimension:
        return np.eye(x.shape[1])
    axes = compute_principal_axes(x)[1][:, -max_dimension:]
    return axes if axes.size else np.eye(x.shape[1], 1)


def _compute_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the Euclidean distances between the rows, with a lower bound of `_MIN_DISTANCE`."""
    squares = first @ (-2 * second.T)
    squares += (first**2).sum(axis=1)[:, None]
    squares += (second**2).sum(axis=1)
    # The square root would magnify the rounding error in a point's distance to itself.
    return np.sqrt(squares.clip(_MIN_DISTANCE**2, out=squares), out=squares)


def _compute_kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = _compute_distances(first, second)
    return np.exp(np.negative(distances, out=distances), out=distances)
