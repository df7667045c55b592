"""Weighted kernel ridge regression: exact and Nyström solvers, and closed-form leave-one-out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from ...parallel import split_into_slices
from ...progress import iter_with_progress, progress_scope, report_progress
from .base import FitData

KernelFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Maps two feature matrices to their (len(first), len(second)) kernel matrix."""

# From nearly interpolating to nearly constant. Half a decade apart, as the error changes slowly.
_PENALTIES = 10.0 ** np.arange(-3, 1.6, 0.5)
# Limits the working memory, to 45 MB with 1,400 landmarks.
_BATCH_SIZE = 4000


class KernelRidgeFit(NamedTuple):
    """The selected ridge penalty, with its leave-one-out error and dual coefficients."""

    loo_error: float
    penalty: float
    coefficients: np.ndarray


class KernelRidgeSolution(NamedTuple):
    """A fitted kernel expansion, with its leave-one-out predictions for the validation rows."""

    landmarks: np.ndarray
    """Shape (landmark_count, feature_count): the points of the expansion."""
    coefficients: np.ndarray
    """Shape (landmark_count, output_count)."""
    loo_predictions: np.ndarray


def compute_regularization_path(
    gram: np.ndarray, y: np.ndarray, weights: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the dual coefficients and the leave-one-out residuals for each of `penalties`.

    Both have shape (penalty_count, row_count, output_count), and use one eigendecomposition.
    """
    sqrt_weights = np.sqrt(weights)[:, None]
    eigenvalues, eigenvectors = np.linalg.eigh(gram * sqrt_weights * sqrt_weights.T)
    reciprocals = 1 / (eigenvalues.clip(0) + penalties[:, None])
    coefficients = eigenvectors @ (reciprocals[:, :, None] * (eigenvectors.T @ (y * sqrt_weights)))
    inverse_diagonals = reciprocals @ (eigenvectors**2).T
    return coefficients * sqrt_weights, coefficients / inverse_diagonals[:, :, None] / sqrt_weights


def tune_kernel_ridge(gram: np.ndarray, y: np.ndarray, weights: np.ndarray) -> KernelRidgeFit:
    """Select the penalty of lowest leave-one-out squared error; in a tie, the larger one."""
    coefficients, loo_residuals = compute_regularization_path(gram, y, weights, _PENALTIES)
    errors = ((loo_residuals**2).sum(axis=2) @ weights / weights.sum()).round(9)
    best_index = len(errors) - 1 - int(errors[::-1].argmin())
    return KernelRidgeFit(errors[best_index], _PENALTIES[best_index], coefficients[best_index])


def solve_dual(
    gram: np.ndarray, y: np.ndarray, weights: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """Solve ``(gram + diag(penalty / weights)) @ coefficients = y``, overwriting `gram`.

    Returns
    -------
    coefficients : ndarray of shape (row_count, output_count)
    cholesky_factor : ndarray of shape (row_count, row_count)
        Only its lower triangle is defined.
    """
    gram[np.diag_indices(len(gram))] += penalty / weights
    factorization = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    report_progress()
    return cho_solve(factorization, y, check_finite=False), factorization[0]


def solve_kernel_ridge(
    compute_kernel: KernelFunction, x: np.ndarray, data: FitData, penalty: float
) -> KernelRidgeSolution:
    """Fit `data.y` exactly, with one coefficient per row of (row_count, feature_count) `x`."""
    indices = data.validation_indices
    coefficients, cholesky_factor = solve_dual(compute_kernel(x, x), data.y, data.weights, penalty)
    # A leave-one-out residual is the coefficient over the diagonal element of the inverse matrix.
    unit_vectors = np.equal.outer(np.arange(len(x)), indices).astype(float)
    columns = solve_triangular(cholesky_factor, unit_vectors, lower=True, check_finite=False)
    loo_residuals = coefficients[indices] / (columns**2).sum(axis=0)[:, None]
    return KernelRidgeSolution(x, coefficients, data.y[indices] - loo_residuals)


def solve_nystrom_ridge(
    compute_kernel: KernelFunction,
    x: np.ndarray,
    landmarks: np.ndarray,
    data: FitData,
    penalty: float,
) -> KernelRidgeSolution:
    """Fit `data.y` on all rows of `x`, with coefficients only for `landmarks` (Nyström method)."""
    with progress_scope(0.05):
        normal_matrix = penalty * compute_kernel(landmarks, landmarks)
    moments = np.zeros((len(landmarks), data.y.shape[1]))
    for batch in iter_with_progress(split_into_slices(len(x), _BATCH_SIZE)):
        sqrt_weights = np.sqrt(data.weights[batch])[:, None]
        design = compute_kernel(x[batch], landmarks)
        design *= sqrt_weights
        normal_matrix += design.T @ design
        moments += design.T @ (data.y[batch] * sqrt_weights)
    # Jitter: two equal landmarks would make the matrix singular.
    normal_matrix[np.diag_indices(len(normal_matrix))] *= 1 + 1e-11
    factorization = cho_factor(normal_matrix, lower=True, overwrite_a=True, check_finite=False)
    coefficients = cho_solve(factorization, moments)

    indices = data.validation_indices
    design, y_true = compute_kernel(x[indices], landmarks), data.y[indices]
    whitened = solve_triangular(factorization[0], design.T, lower=True, check_finite=False)
    leverages = data.weights[indices] * (whitened**2).sum(axis=0)
    loo_residuals = (y_true - design @ coefficients) / np.maximum(1 - leverages, 1e-6)[:, None]
    return KernelRidgeSolution(landmarks, coefficients, y_true - loo_residuals)


def predict_kernel_ridge(
    compute_kernel: KernelFunction, x: np.ndarray, landmarks: np.ndarray, coefficients: np.ndarray
) -> np.ndarray:
    """Evaluate the kernel expansion at `x` in batches; the shape is (len(x), output_count)."""
    predictions = np.empty((len(x), coefficients.shape[1]))
    for batch in iter_with_progress(split_into_slices(len(x), _BATCH_SIZE)):
        predictions[batch] = compute_kernel(x[batch], landmarks) @ coefficients
    return predictions
