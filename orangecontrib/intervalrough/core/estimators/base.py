"""`TrainingSet` and `Predictor`, the common base of KNN, PNN and the kernel ensemble.

Estimators compute *raw predictions* with `output_count` columns. For classification, these are
the probabilities of the classes that occur in training. For regression, they are the standardized
target: one column for a number, and two for the bounds of an interval.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..dataset import AttributeKind, IntervalDataset, encode_classes
from ..distances.fitted_distance import DistanceWeights, FittedDistance, RowOrder
from ..errors import IntervalDataError
from ..model_selection.groups import SampleGroups, assign_groups
from ..parallel import split_into_slices
from ..prediction import ClassPrediction, Prediction, RegressionPrediction
from ..preprocessing.sampling import sample_by_class
from ..preprocessing.target_transform import TargetTransform
from ..progress import iter_with_progress, progress_scope

# Limits the working memory of prediction, in query rows times attributes.
_MAX_BATCH_CELL_COUNT = 1 << 21


def find_labeled_rows(dataset: IntervalDataset) -> tuple[np.ndarray, np.ndarray]:
    """Return the (row_count,) row weights, and the mask of the rows with a target and a weight > 0.

    Raise `IntervalDataError` if a weight is invalid or the mask is empty.
    """
    weights = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
    invalid_indices = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if invalid_indices.size:
        index = invalid_indices[0]
        raise IntervalDataError(
            f"Row weights must be finite and >= 0; row {index + 1} has weight {weights[index]}. "
            "Correct the weights."
        )
    is_labeled = dataset.require_target().is_observed & (weights > 0)
    if not is_labeled.any():
        target_noun = "target" if dataset.classes is None else "class"
        raise IntervalDataError(f"The data has no rows with a {target_noun} to learn from.")
    return weights, is_labeled


class TrainingSet:
    """The labeled rows that have at least one value, with their fitted distance and encoded target.

    These are the *training rows*. Per-row attributes follow `row_order`; the canonical order keeps
    the rows of each class consecutive.

    Parameters
    ----------
    dataset : IntervalDataset
        All input rows, including the unusable ones.
    distance : str, default="bounds"
        A key of `DISTANCES`.
    row_order : {"canonical", "input"} or ndarray, default="canonical"
        The order of the training rows. An array is a permutation of the usable rows.
    target_transform : TargetTransform, optional
        Applied to a regression target before it is standardized.
    attribute_weights : DistanceWeights, optional
        The weights of the distance; uniform by default.

    Attributes
    ----------
    input_dataset : IntervalDataset
        The `dataset` argument.
    dataset : IntervalDataset
        The usable rows in input order. `distance.order` permutes them into `row_order`.
    row_indices : ndarray of shape (row_count,)
        The index of each training row in `input_dataset`.
    weights : ndarray of shape (row_count,)
    prior : ndarray of shape (output_count,)
        The raw prediction for a row without values.
    class_codes : ndarray of shape (output_count,)
        Classification only: the dataset's code of each class that occurs.
    classes : ndarray of shape (row_count,)
        Classification only: indices into `class_codes`.
    y_standardized : ndarray of shape (row_count, output_count)
        Regression only: the transformed target minus `y_mean`, divided by the scalar `y_scale`.
    """

    def __init__(
        self,
        dataset: IntervalDataset,
        distance: str = "bounds",
        *,
        row_order: RowOrder = "canonical",
        target_transform: TargetTransform | None = None,
        attribute_weights: DistanceWeights | None = None,
    ) -> None:
        self.input_dataset = dataset
        self.target_transform = target_transform
        self.distance_name = distance
        target = dataset.require_target()
        self.has_classes = target.kind is AttributeKind.CATEGORY

        weights, is_labeled = find_labeled_rows(dataset)
        is_usable = is_labeled & dataset.has_values()
        usable_indices = np.flatnonzero(is_usable)
        self.dataset = dataset if is_usable.all() else dataset.select_rows(usable_indices)
        with progress_scope(0.1):
            self.distance = FittedDistance(self.dataset, distance, row_order=row_order)
        if attribute_weights is not None:
            self.distance.set_weights(attribute_weights)
        self.row_indices = usable_indices[self.distance.order]
        self.weights = weights[self.row_indices]

        # The prior and the moments include the labeled rows that have no attribute values.
        y_labeled, y_training = target.values[is_labeled], target.values[self.row_indices]
        normalized_weights = weights[is_labeled] / weights[is_labeled].sum()
        if self.has_classes:
            self.class_codes, class_indices = encode_classes(y_labeled)
            self.prior = np.bincount(class_indices, normalized_weights)
            self.classes = np.searchsorted(self.class_codes, y_training)
        else:
            if target_transform is not None:
                y_labeled = target_transform.log_transform(y_labeled)
                y_training = target_transform.log_transform(y_training)
            self.y_mean = normalized_weights @ y_labeled
            deviations = y_labeled - self.y_mean
            magnitude = np.abs(deviations).max() or 1.0  # keeps the squares from overflowing
            variances = normalized_weights @ (deviations / magnitude) ** 2
            self.y_scale = magnitude * np.sqrt(variances).mean() or 1.0
            self.prior = np.zeros(y_labeled.shape[1])
            self.y_standardized = (y_training - self.y_mean) / self.y_scale

    def __len__(self) -> int:
        return len(self.row_indices)

    @cached_property
    def groups(self) -> SampleGroups:
        """The cross-validation groups of the training rows."""
        return assign_groups(self.dataset, self.distance.order)[self.distance.order]

    @cached_property
    def class_order(self) -> np.ndarray:
        """The class indices by first occurrence, an order that is independent of class names."""
        first_row_indices = np.full(len(self.class_codes), len(self))
        np.minimum.at(first_row_indices, self.classes, np.arange(len(self)))
        return first_row_indices.argsort(kind="stable")

    def select_classes(self, raw_predictions: np.ndarray) -> np.ndarray:
        """Return each row's most probable class index, breaking ties by `class_order`.

        For regression, return zeros.
        """
        if not self.has_classes:
            return np.zeros(len(raw_predictions), dtype=int)
        return self.class_order[raw_predictions[:, self.class_order].round(12).argmax(axis=1)]

    def sample_rows(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices and weights of a stratified sample that oversamples rare classes."""
        indices = sample_by_class(self.classes if self.has_classes else None, len(self), size)
        return indices, self.compute_sample_weights(indices)

    def compute_sample_weights(self, indices: np.ndarray) -> np.ndarray:
        """Return weights with mean 1 that restore the class proportions in a sample of the rows."""
        weights = self.weights[indices]
        if self.has_classes and len(indices) < len(self):
            classes = self.classes[indices]
            weights = weights * (np.bincount(self.classes)[classes] / np.bincount(classes)[classes])
        return weights / weights.mean() if len(indices) else weights

    def encode_targets(self, indices: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the one-hot or standardized targets, of shape (len(indices), output_count)."""
        if self.has_classes:
            return (self.classes[indices, None] == np.arange(len(self.class_codes))).astype(float)
        return self.y_standardized[indices]

    def decode_regression(self, raw_predictions: np.ndarray) -> RegressionPrediction:
        """Convert (row_count, output_count) raw predictions to bounds in the target's unit."""
        values = raw_predictions * self.y_scale + self.y_mean
        if self.target_transform is not None:
            lo, hi = self.target_transform.log_transform.inverse_transform(values).T[[0, -1]]
            return self.target_transform.clip_bounds(lo, hi)
        lo, hi = values.T[[0, -1]]
        center = lo / 2 + hi / 2
        return RegressionPrediction(np.minimum(lo, center), np.maximum(hi, center))

    def normalize_votes(self, vote_sums: np.ndarray) -> np.ndarray:
        """Convert vote sums to raw predictions. A row without votes gets the prior.

        The last axis of `vote_sums` has one sum per class or, for regression, the vote-weighted
        sum of each target column followed by the sum of the votes.
        """
        totals = vote_sums.sum(axis=-1, keepdims=True) if self.has_classes else vote_sums[..., -1:]
        raw_predictions = vote_sums[..., : len(self.prior)] / np.where(totals > 0, totals, 1)
        return np.where(totals > 0, raw_predictions, self.prior)


class RawPredictions(NamedTuple):
    """Class probabilities or standardized targets, with the predicted classes."""

    values: np.ndarray
    """Shape (query_count, output_count)."""
    class_indices: np.ndarray
    """Shape (query_count,). Differs from the argmax of `values` only where classes tie."""

    @classmethod
    def from_values(cls, values: np.ndarray) -> "RawPredictions":
        """Return `values` with their argmax as the predicted class."""
        return cls(values, values.argmax(axis=1))


class Predictor(ABC):
    """An estimator fitted to a `TrainingSet`. Subclasses supply the raw predictions."""

    training: TrainingSet
    equal_priors: bool
    """Whether the class probabilities are divided by the priors."""

    @abstractmethod
    def predict_raw(self, queries: IntervalDataset) -> RawPredictions:
        """Return the raw predictions for `queries`, each of which has at least one value."""

    @abstractmethod
    def predict_perturbed_raw(
        self, row: IntervalDataset, background_rows: IntervalDataset
    ) -> np.ndarray:
        """Predict `row` with one attribute at a time replaced from each of `background_rows`.

        The raw predictions have shape (background_count, attribute_count, output_count).
        """

    @abstractmethod
    def find_neighbors(self, queries: IntervalDataset, count: int) -> np.ndarray:
        """Return the (query_count, count) nearest rows by the estimator's distance.

        The values are indices into `training.input_dataset`, padded with -1.
        """

    def get_attribute_weights(self) -> DistanceWeights:
        """Return the weights of the attributes in the estimator's distance."""
        attribute_count = len(self.training.dataset.attributes)
        return self.training.distance.learned_weights or DistanceWeights.make_uniform(
            attribute_count
        )

    def predict(self, queries: IntervalDataset, class_count: int = 0) -> Prediction:
        """Predict `queries` in batches. A row without values gets the prior.

        `class_count` is the number of probability columns, including classes absent in training.
        """
        prior = self.training.prior
        values = np.tile(prior, (len(queries), 1))
        class_indices = np.full(len(queries), prior.argmax())
        row_indices = np.flatnonzero(queries.has_values() & bool(len(self.training)))
        batch_size = _MAX_BATCH_CELL_COUNT // len(queries.attributes)
        for batch in iter_with_progress(split_into_slices(len(row_indices), batch_size)):
            indices = row_indices[batch]
            values[indices], class_indices[indices] = self.predict_raw(queries.select_rows(indices))
        return self._decode_predictions(RawPredictions(values, class_indices), class_count)

    def predict_perturbed(
        self, row: IntervalDataset, background_rows: IntervalDataset, class_count: int = 0
    ) -> Prediction:
        """Decode `predict_perturbed_raw`, flattened to background_count * attribute_count rows."""
        values = np.tile(self.training.prior, (len(background_rows) * len(row.attributes), 1))
        if len(self.training):
            values = self.predict_perturbed_raw(row, background_rows).reshape(values.shape)
        return self._decode_predictions(RawPredictions.from_values(values), class_count)

    def _decode_predictions(self, raw_predictions: RawPredictions, class_count: int) -> Prediction:
        training = self.training
        if not training.has_classes:
            return training.decode_regression(raw_predictions.values)
        probabilities = np.zeros((len(raw_predictions.values), class_count))
        probabilities[:, training.class_codes] = raw_predictions.values
        classes = training.class_codes[raw_predictions.class_indices].astype(float)
        return ClassPrediction(classes, probabilities)
