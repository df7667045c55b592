"""Stacking for classification: a logarithmic opinion pool of the base estimators.

The logits are the log priors plus a weighted sum of the estimators' log likelihood ratios. The
weights maximize the out-of-fold likelihood, which also calibrates the probabilities.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

from ...progress import iter_with_progress, progress_scope
from ..base import TrainingSet
from ..feature_views import FeatureMatrices
from .base import FitData, FitResult, FittedBaseEstimator, LinearModel
from .extra_trees import ExtraTreesModel, fit_extra_trees
from .mahalanobis_kernel import fit_mahalanobis_kernel_ridge
from .out_of_fold import OutOfFoldFitter
from .rank_kernel import fit_rank_kernel_ridge
from .shrinkage_lda import fit_shrinkage_lda

# Added to the predicted probabilities, so that a prediction <= 0 does not exclude a class.
_KERNEL_PROBABILITY_FLOOR = 0.1
_FOREST_PROBABILITY_FLOOR = 0.02
# LDA's log likelihood ratios are damped beyond this scale, as real tails are heavier than Gaussian.
_LDA_DAMPING_SCALE = 4
# The strength, in rows, of the L2 penalty toward equal ensemble weights.
_EQUAL_WEIGHT_PENALTY = 5
# While a tree grows, each of its nodes stores one number per class.
_MAX_FOREST_CLASS_COUNT = 50


@dataclass(frozen=True, eq=False)
class StackedClassifier:
    """Fitted base estimators with their ensemble weights.

    Their outputs, `prior` and `probability_floors` follow `TrainingSet.class_order`, so that class
    names cannot affect the fit.
    """

    base_estimators: list[FittedBaseEstimator]
    prior: np.ndarray
    probability_floors: np.ndarray
    """Shape (estimator_count, class_count)."""
    ensemble_weights: np.ndarray
    output_indices: np.ndarray
    """For each class index, its column in the base estimators' outputs."""

    def combine_predictions(self, base_predictions: list[np.ndarray]) -> np.ndarray:
        """Return class probabilities from one (..., class_count) array per base estimator."""
        logits = np.log(self.prior)
        for estimator, predictions, floors, weight in zip(
            self.base_estimators,
            base_predictions,
            self.probability_floors,
            self.ensemble_weights,
            strict=True,
        ):
            log_ratios = _compute_log_ratios(estimator, predictions, self.prior, floors)
            logits = logits + weight * log_ratios
        return softmax(logits, axis=-1)[..., self.output_indices]


def fit_stacked_classifier(training: TrainingSet, views: FeatureMatrices) -> StackedClassifier:
    """Fit the base estimators to `views`, and their weights to the out-of-fold predictions."""
    class_order = training.class_order
    y_onehot, prior = training.encode_targets()[:, class_order], training.prior[class_order]
    fitter = OutOfFoldFitter(
        training, views, y_onehot - prior, partial(_fit_base_estimators, prior=prior)
    )
    result = fitter.cross_validate()
    estimators, validation_indices = result.base_estimators, result.validation_indices
    floors = np.array([_compute_probability_floors(estimator, prior) for estimator in estimators])
    log_ratios = [
        _compute_log_ratios(estimator, result.oof_predictions[index], prior, floors[index])
        for index, estimator in enumerate(estimators)
    ]
    ensemble_weights = _fit_ensemble_weights(
        np.stack(log_ratios, axis=2),
        prior,
        y_onehot[validation_indices],
        fitter.compute_validation_weights(validation_indices),
    )
    return StackedClassifier(estimators, prior, floors, ensemble_weights, class_order.argsort())


def _fit_base_estimators(data: FitData, prior: np.ndarray) -> list[FitResult]:
    fit_functions: list[Callable[[FitData], FitResult]] = [
        fit_mahalanobis_kernel_ridge,
        partial(fit_shrinkage_lda, prior=prior),
    ]
    if data.y.shape[1] <= _MAX_FOREST_CLASS_COUNT:
        fit_functions.append(fit_extra_trees)
    with progress_scope(0.5):
        fits = [fit_rank_kernel_ridge(data)]
    return fits + [fit_estimator(data) for fit_estimator in iter_with_progress(fit_functions)]


def _compute_probability_floors(estimator: FittedBaseEstimator, prior: np.ndarray) -> np.ndarray:
    # A rare class gets a lower floor; otherwise it could never outscore the frequent classes.
    if isinstance(estimator, ExtraTreesModel):
        return np.minimum(_FOREST_PROBABILITY_FLOOR, prior / 4)
    return np.minimum(_KERNEL_PROBABILITY_FLOOR, prior)


def _compute_log_ratios(
    estimator: FittedBaseEstimator, predictions: np.ndarray, prior: np.ndarray, floors: np.ndarray
) -> np.ndarray:
    """Convert (..., class_count) `predictions` to log(posterior / prior), up to a row constant."""
    if isinstance(estimator, LinearModel):  # LDA predicts log likelihoods
        differences = predictions.max(axis=-1, keepdims=True) - predictions
        return -_LDA_DAMPING_SCALE * np.log1p(differences / _LDA_DAMPING_SCALE)
    return np.log(((prior + predictions).clip(0) + floors) / (prior + floors))


def _fit_inverse_temperature(
    log_ratios: np.ndarray, prior: np.ndarray, y_onehot: np.ndarray, row_weights: np.ndarray
) -> float:
    """Calibrate one estimator's (row_count, class_count) `log_ratios` by temperature scaling."""

    def compute_loss(log_factor: float) -> float:
        probabilities = softmax(np.log(prior) + np.exp(log_factor) * log_ratios, axis=1)
        likelihoods = (probabilities * y_onehot).sum(axis=1)
        return log_factor**2 - float(row_weights @ np.log(likelihoods + 1e-3))

    return float(np.exp(minimize_scalar(compute_loss, bounds=(-5, 3), options={"xatol": 1e-7}).x))


def _fit_ensemble_weights(
    log_ratios: np.ndarray, prior: np.ndarray, y_onehot: np.ndarray, row_weights: np.ndarray
) -> np.ndarray:
    """Return the nonnegative weights that maximize the penalized likelihood of `y_onehot`.

    `log_ratios` has shape (row_count, class_count, estimator_count).
    """
    estimator_count = log_ratios.shape[2]
    inverse_temperatures = np.array(
        [
            _fit_inverse_temperature(log_ratios[:, :, index], prior, y_onehot, row_weights)
            for index in range(estimator_count)
        ]
    )
    calibrated_ratios = log_ratios * inverse_temperatures
    equal_weights = np.full(estimator_count, 1 / estimator_count)
    y_weighted = y_onehot * row_weights[:, None]

    def compute_loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_probabilities = log_softmax(np.log(prior) + calibrated_ratios @ weights, axis=1)
        deviations = weights - equal_weights
        penalty = _EQUAL_WEIGHT_PENALTY * (deviations**2).sum()
        logit_gradients = np.exp(log_probabilities) * row_weights[:, None] - y_weighted
        gradient = np.tensordot(logit_gradients, calibrated_ratios, 2)
        return (
            penalty - (y_weighted * log_probabilities).sum(),
            gradient + 2 * _EQUAL_WEIGHT_PENALTY * deviations,
        )

    solution = minimize(
        compute_loss_and_gradient,
        equal_weights,
        jac=True,
        bounds=[(0, None)] * estimator_count,
        options={"ftol": 1e-14, "gtol": 1e-8},
    )
    return inverse_temperatures * solution.x
