"""The predictions of classifiers and regressors. A row without a prediction is NaN."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .dataset import AttributeKind


@dataclass(frozen=True, eq=False)
class ClassPrediction:
    """Predicted classes with their probabilities."""

    classes: np.ndarray
    """(row_count,) class codes, as floats so that they can be NaN."""
    probabilities: np.ndarray
    """(row_count, class_count)"""

    @property
    def has_prediction(self) -> np.ndarray:
        """The (row_count,) mask of the rows that are not NaN."""
        return ~np.isnan(self.classes)

    @property
    def confidence(self) -> np.ndarray:
        """The (row_count,) probabilities of the predicted classes."""
        return self.get_probabilities(self.classes)

    def get_probabilities(self, classes: np.ndarray) -> np.ndarray:
        """Return each row's probability of its code in `classes`. A NaN code is read as 0."""
        return self.probabilities[np.arange(len(classes)), np.nan_to_num(classes).astype(int)]

    def select_rows(self, indices: np.ndarray) -> "ClassPrediction":
        """Return the predictions at `indices`."""
        return ClassPrediction(self.classes[indices], self.probabilities[indices])

    def mask_rows(self, mask: np.ndarray) -> "ClassPrediction":
        """Return a copy with NaN in the rows where `mask` is True."""
        return ClassPrediction(
            np.where(mask, np.nan, self.classes),
            np.where(mask[:, None], np.nan, self.probabilities),
        )


@dataclass(frozen=True, eq=False)
class RegressionPrediction:
    """Predicted bounds, of shape (row_count,). For a numeric target, `lo` equals `hi`."""

    lo: np.ndarray
    hi: np.ndarray

    @property
    def has_prediction(self) -> np.ndarray:
        """The (row_count,) mask of the rows that are not NaN."""
        return ~np.isnan(self.lo)

    @property
    def center(self) -> np.ndarray:
        """The (row_count,) midpoints."""
        return self.lo / 2 + self.hi / 2

    @property
    def bounds(self) -> np.ndarray:
        """The (row_count, 2) lower and upper bounds."""
        return np.column_stack([self.lo, self.hi])

    def select_rows(self, indices: np.ndarray) -> "RegressionPrediction":
        """Return the predictions at `indices`."""
        return RegressionPrediction(self.lo[indices], self.hi[indices])

    def mask_rows(self, mask: np.ndarray) -> "RegressionPrediction":
        """Return a copy with NaN in the rows where `mask` is True."""
        return RegressionPrediction(
            np.where(mask, np.nan, self.lo), np.where(mask, np.nan, self.hi)
        )


Prediction = ClassPrediction | RegressionPrediction


def to_target_values(prediction: Prediction, kind: AttributeKind) -> np.ndarray:
    """Return `prediction` in the layout of `Target.values`, which the metrics take.

    That is (row_count,) class codes, (row_count, 1) numbers or (row_count, 2) bounds, according
    to `kind`. Every row must have a prediction.
    """
    if isinstance(prediction, ClassPrediction):
        return prediction.classes.astype(np.intp)
    return prediction.bounds if kind is AttributeKind.INTERVAL else prediction.lo[:, None]


def concatenate_predictions(predictions: Sequence[Prediction]) -> Prediction:
    """Join a non-empty sequence of predictions of one type along their rows."""
    if class_predictions := [part for part in predictions if isinstance(part, ClassPrediction)]:
        return ClassPrediction(
            np.concatenate([part.classes for part in class_predictions]),
            np.vstack([part.probabilities for part in class_predictions]),
        )
    bounds = np.vstack(
        [part.bounds for part in predictions if isinstance(part, RegressionPrediction)]
    )
    return RegressionPrediction(bounds[:, 0], bounds[:, 1])
