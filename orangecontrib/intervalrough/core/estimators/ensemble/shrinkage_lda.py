"""Linear discriminant analysis (LDA) with Ledoit-Wolf shrinkage, for few rows and many features."""

import numpy as np

from ...progress import iter_with_progress
from ...stats.pca import compute_principal_axes
from .base import FitData, FitResult, LinearModel

# Added to each within-class standard deviation, so that a feature that is constant within every
# class cannot dominate.
_STANDARD_DEVIATION_OFFSET = 0.05
_MIN_SHRINKAGE = 1e-3
_FOLD_COUNT = 4
# The log likelihood of a class that has no training rows.
_ABSENT_CLASS_SCORE = -100.0


def fit_shrinkage_lda(data: FitData, prior: np.ndarray) -> FitResult:
    """Fit LDA to the class frequencies ``data.y + prior``, with out-of-fold validation scores.

    Precondition: each row of `data.validation_indices` is a cross-validation group by itself. The
    folds are strided over those rows and ignore groups, so grouped data must pass no such rows.
    """
    x, frequencies = data.views["scores"], (data.y + prior).round(12)
    oof_scores = np.empty((len(data.validation_indices), len(prior)))
    for fold_index in iter_with_progress(range(_FOLD_COUNT if len(oof_scores) else 0)):
        test_indices = data.validation_indices[fold_index::_FOLD_COUNT]
        train_indices = np.delete(np.arange(len(x)), test_indices)
        model = _fit_lda(x[train_indices], frequencies[train_indices], data.weights[train_indices])
        oof_scores[fold_index::_FOLD_COUNT] = model(x[test_indices])
    return _fit_lda(x, frequencies, data.weights), oof_scores


def _fit_lda(x: np.ndarray, frequencies: np.ndarray, weights: np.ndarray) -> LinearModel:
    """Return the model of the class log likelihoods, up to a term common to all classes."""
    row_indices, classes = np.nonzero(frequencies > 0)
    x, weights = x[row_indices], weights[row_indices] * frequencies[row_indices, classes]
    y_onehot = np.eye(frequencies.shape[1])[classes]
    class_weights = weights @ y_onehot
    is_present = class_weights > 0
    means = (y_onehot.T * weights) @ x / np.where(is_present, class_weights, 1)[:, None]
    residuals = (x - y_onehot @ means) * np.sqrt(weights / weights.mean())[:, None]
    scales = np.sqrt((residuals**2).mean(axis=0)) + _STANDARD_DEVIATION_OFFSET
    residuals, means = residuals / scales, (means / scales).T
    eigenvalues, eigenvectors = compute_principal_axes(residuals / np.sqrt(len(x)))
    shrinkage = _compute_ledoit_wolf_shrinkage(residuals, eigenvalues)
    # The precision matrix is I / shrinkage, plus a low-rank correction along the eigenvectors.
    corrections = 1 / ((1 - shrinkage) * eigenvalues + shrinkage) - 1 / shrinkage
    low_rank_term = eigenvectors @ (corrections[:, None] * (eigenvectors.T @ means))
    coefficients = means / shrinkage + low_rank_term
    intercept = np.where(is_present, -(means * coefficients).sum(axis=0) / 2, _ABSENT_CLASS_SCORE)
    return LinearModel("scores", coefficients / scales[:, None], intercept)


def _compute_ledoit_wolf_shrinkage(residuals: np.ndarray, eigenvalues: np.ndarray) -> float:
    """Return the shrinkage intensity from the `eigenvalues` of the covariance of `residuals`.

    scikit-learn's `ledoit_wolf_shrinkage` takes time quadratic in the feature count.
    """
    row_count, feature_count = residuals.shape
    squared_norm = (eigenvalues**2).sum()
    estimation_error = (((residuals**2).sum(axis=1) ** 2).mean() - squared_norm) / row_count
    distance_to_target = squared_norm - eigenvalues.sum() ** 2 / feature_count
    if distance_to_target > 1e-12:
        return float(np.clip(estimation_error / distance_to_target, _MIN_SHRINKAGE, 1))
    return 1.0
