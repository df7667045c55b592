"""The interface of the ensemble's base estimators, their inputs, and the linear estimators."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from ..feature_views import FeatureMatrices, FeatureViewName


@dataclass(frozen=True, eq=False)
class FitData:
    """The training data of one base estimator. All indices refer to the rows of `y`.

    A row stands for all training rows that have its features and its group: it has their mean
    target and their total weight.
    """

    views: FeatureMatrices
    y: np.ndarray
    """Shape (row_count, output_count), centered."""
    weights: np.ndarray
    tuning_indices: np.ndarray
    """The rows on which hyperparameters may be tuned."""
    landmark_indices: np.ndarray
    """The Nyström landmarks, used if there are too many rows for an exact kernel fit."""
    validation_indices: np.ndarray
    """The rows for which the fit must also return held-out predictions."""
    is_fold_fit: bool = False
    """Whether the fit is only used for cross-validation, so that a cheaper one suffices."""
    tuning_factors: np.ndarray | None = None
    """Shape (row_count,): the inverse design effect of the training rows that each row merges."""

    @property
    def tuning_weights(self) -> np.ndarray:
        """The weights for tuning, in which one frequent row cannot decide the hyperparameters."""
        return self.weights if self.tuning_factors is None else self.weights * self.tuning_factors


@dataclass(frozen=True, eq=False)
class Perturbations:
    """The variants of `row` that take one attribute's features from one of `background_rows`."""

    row: np.ndarray
    """Shape (feature_count,)."""
    background_rows: np.ndarray
    """Shape (background_count, feature_count)."""
    attribute_indices: np.ndarray
    """Shape (feature_count,): the attribute that each feature derives from."""
    attribute_count: int

    @property
    def attribute_indicator_matrix(self) -> csr_array:
        """The (attribute_count, feature_count) matrix that sums features by attribute."""
        feature_count = len(self.attribute_indices)
        return csr_array(
            (np.ones(feature_count), (self.attribute_indices, np.arange(feature_count))),
            (self.attribute_count, feature_count),
        )

    def project_changes(self, matrix: np.ndarray) -> np.ndarray:
        """Return the change in ``row @ matrix`` under each perturbation.

        The shape is (background_count, attribute_count, matrix.shape[1]).
        """
        indicators, changes = self.attribute_indicator_matrix, self.background_rows - self.row
        return np.array([indicators @ (change[:, None] * matrix) for change in changes])


@dataclass(frozen=True, eq=False)
class FittedBaseEstimator(ABC):
    """A fitted base estimator. Its fields are plain values, which saved models store."""

    view: FeatureViewName
    """The feature view that it takes as input."""

    @abstractmethod
    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Return (row_count, output_count) predictions for (row_count, feature_count) `x`."""

    @abstractmethod
    def predict_perturbed(self, perturbations: Perturbations) -> np.ndarray:
        """Return (background_count, attribute_count, output_count) predictions.

        The time must be linear in attribute_count.
        """


FitResult = tuple[FittedBaseEstimator, np.ndarray]
"""An estimator, and its held-out predictions for the rows `FitData.validation_indices`."""


@dataclass(frozen=True, eq=False)
class LinearModel(FittedBaseEstimator):
    """A fitted ridge regression or linear discriminant."""

    coefficients: np.ndarray
    intercept: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return x @ self.coefficients + self.intercept

    def predict_perturbed(self, perturbations: Perturbations) -> np.ndarray:
        """Add the effect of each perturbation to the row's prediction."""
        return self(perturbations.row) + perturbations.project_changes(self.coefficients)


@dataclass(frozen=True, eq=False)
class LinearExtrapolator(FittedBaseEstimator):
    """A linear trend that starts at the edge of the training range, and is 0 inside it.

    It is added to the kernels and trees, which do not extrapolate.
    """

    coefficients: np.ndarray
    min_values: np.ndarray
    max_values: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self._compute_excess(x) @ self.coefficients

    def predict_perturbed(self, perturbations: Perturbations) -> np.ndarray:
        """Add the effect of each perturbation's excess over the range to the row's prediction."""
        excesses = replace(
            perturbations,
            row=self._compute_excess(perturbations.row),
            background_rows=self._compute_excess(perturbations.background_rows),
        )
        return self(perturbations.row) + excesses.project_changes(self.coefficients)

    def _compute_excess(self, x: np.ndarray) -> np.ndarray:
        return x - x.clip(self.min_values, self.max_values)
