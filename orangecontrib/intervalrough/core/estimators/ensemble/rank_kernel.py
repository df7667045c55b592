"""Laplacian (L1) kernel ridge regression on ranks, with one learned scale per feature.

The scales are a form of automatic relevance determination: each follows the root mean square (RMS)
gradient of a previous fit along its feature.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from ...parallel import map_in_threads, split_into_slices
from ...preprocessing.sampling import sample_systematically
from ...progress import iter_with_progress, progress_scope, report_progress
from .base import FitData, FitResult, FittedBaseEstimator, Perturbations
from .kernel_ridge import (
    KernelRidgeFit,
    predict_kernel_ridge,
    solve_kernel_ridge,
    solve_nystrom_ridge,
    tune_kernel_ridge,
)

# Inverse bandwidths, relative to the median distance: from a smooth fit to a local one.
_GAMMAS = (0.5, 1.5, 4.0)
# More updates fit the feature weights to noise.
_WEIGHT_UPDATE_COUNT = 3
# The maximum suffices for an RMS gradient. With very many features the sample shrinks, so that
# its size times the size of the feature matrix stays within the budget.
_MAX_GRADIENT_SAMPLE_SIZE = 300
_MIN_GRADIENT_SAMPLE_SIZE = 60
_GRADIENT_OPERATION_BUDGET = 1e8
# Up to this many rows, the exact fit is as fast as a Nyström fit.
_MAX_EXACT_ROW_COUNT = 3600
# A tile of this size stays in the CPU cache.
_TILE_CELL_COUNT = 1 << 18


@dataclass(frozen=True, eq=False)
class RankKernelRidge(FittedBaseEstimator):
    """Predicts ``sum_i coefficients[i] * exp(-sum(abs(x * feature_scales - landmarks[i])))``."""

    feature_scales: np.ndarray
    landmarks: np.ndarray
    coefficients: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        points = x * self.feature_scales
        return predict_kernel_ridge(_compute_kernel, points, self.landmarks, self.coefficients)

    def predict_perturbed(self, perturbations: Perturbations) -> np.ndarray:
        """Predict each perturbation by replacing one attribute's term of the L1 distances."""
        indicators = perturbations.attribute_indicator_matrix
        landmarks = np.ascontiguousarray(self.landmarks.T)

        def compute_distance_terms(row: np.ndarray) -> np.ndarray:
            """Return the (attribute_count, landmark_count) terms of the distances from `row`."""
            report_progress()
            differences = landmarks - (row * self.feature_scales)[:, None]
            return indicators @ np.abs(differences, out=differences)

        row_terms = compute_distance_terms(perturbations.row)
        unchanged_sums = row_terms.sum(axis=0) - row_terms
        return np.array(
            [
                np.exp(-unchanged_sums - compute_distance_terms(background_row)) @ self.coefficients
                for background_row in perturbations.background_rows
            ]
        )


@dataclass(frozen=True, eq=False)
class _KernelCandidate:
    """One setting of the kernel's hyperparameters, with its fit to the tuning rows."""

    feature_scales: np.ndarray
    gamma: float
    gram: np.ndarray
    fit: KernelRidgeFit


def fit_rank_kernel_ridge(data: FitData) -> FitResult:
    """Tune the kernel on the tuning rows; return the fit and its leave-one-out predictions."""
    x, indices = data.views["ranks"], data.tuning_indices
    with progress_scope(0.3 if len(x) > 2 * len(indices) else 0.9):
        candidate = _tune_kernel(x[indices], data.y[indices], data.tuning_weights[indices])
    scales, penalty = candidate.feature_scales, candidate.fit.penalty
    points = x * scales
    if len(x) <= _MAX_EXACT_ROW_COUNT:
        solution = solve_kernel_ridge(_compute_kernel, points, data, penalty)
    else:
        landmarks = points[data.landmark_indices]
        solution = solve_nystrom_ridge(_compute_kernel, points, landmarks, data, penalty)
    model = RankKernelRidge("ranks", scales, solution.landmarks, solution.coefficients)
    return model, solution.loo_predictions


def _tune_kernel(x: np.ndarray, y: np.ndarray, row_weights: np.ndarray) -> _KernelCandidate:
    """Update the feature weights from the gradients repeatedly, and tune gamma for their mean."""
    weight_history = [np.ones(x.shape[1])]
    with progress_scope(0.3):
        candidate = _tune_gamma(x, y, row_weights, weight_history[0], _GAMMAS)
    with progress_scope(0.6):
        for step in iter_with_progress(range(_WEIGHT_UPDATE_COUNT if x.shape[1] > 1 else 0)):
            if step:
                candidate = _tune_gamma(x, y, row_weights, weight_history[-1], (candidate.gamma,))
            weight_history.append(_compute_rms_gradients(x, candidate))
    return _tune_gamma(x, y, row_weights, np.mean(weight_history, axis=0), _GAMMAS)


def _tune_gamma(
    x: np.ndarray,
    y: np.ndarray,
    row_weights: np.ndarray,
    feature_weights: np.ndarray,
    gammas: tuple[float, ...],
) -> _KernelCandidate:
    """Return the candidate of lowest leave-one-out error for fixed `feature_weights`."""
    distances = pdist(x * feature_weights, "cityblock")
    median = float(np.median(distances[distances > 0])) if distances.any() else 1.0
    distance_matrix = squareform(distances / median)

    def fit_candidate(gamma: float) -> _KernelCandidate:
        gram = np.exp(-gamma * distance_matrix)
        fit = tune_kernel_ridge(gram, y, row_weights)
        return _KernelCandidate(feature_weights * gamma / median, gamma, gram, fit)

    candidates = map(fit_candidate, iter_with_progress(gammas))
    return min(candidates, key=lambda candidate: candidate.fit.loo_error)


def _compute_rms_gradients(x: np.ndarray, candidate: _KernelCandidate) -> np.ndarray:
    """Return the (feature_count,) RMS partial derivatives of the fit, normalized to mean 1."""
    sample_size = np.clip(
        _GRADIENT_OPERATION_BUDGET / x.size, _MIN_GRADIENT_SAMPLE_SIZE, _MAX_GRADIENT_SAMPLE_SIZE
    )
    sample = sample_systematically(len(x), int(sample_size))
    kernel = candidate.gram[sample].astype(np.float32)
    coefficients = candidate.fit.coefficients.astype(np.float32)
    features = np.ascontiguousarray((1e6 * x.T).round(), dtype=np.float32)
    rms_gradients = np.empty(len(features))
    for batch in split_into_slices(len(features), _TILE_CELL_COUNT // kernel.size):
        report_progress()
        signs = features[batch, sample, None] - features[batch, None, :]
        signs.clip(-1, 1, out=signs)  # equals np.sign for whole numbers, and is faster
        signs *= kernel
        gradients = (signs @ coefficients).astype(float)
        rms_gradients[batch] = np.sqrt((gradients**2).sum(axis=2).mean(axis=1))
    rms_gradients *= candidate.feature_scales
    return rms_gradients / rms_gradients.mean() if rms_gradients.any() else np.ones(len(features))


def _compute_kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return exp(-L1 distance) between rows that are already multiplied by the feature scales."""
    kernel = np.empty((len(first), len(second)))

    def fill_tile(rows: slice) -> None:
        tile = cdist(first[rows], second, "cityblock", out=kernel[rows])
        np.exp(np.negative(tile, out=tile), out=tile)

    map_in_threads(fill_tile, split_into_slices(len(first), _TILE_CELL_COUNT // len(second)))
    return kernel
