"""Fitting of the base estimators, with the out-of-fold predictions that stacking learns from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...model_selection.cross_validation import cross_val_predict
from ...preprocessing.sampling import sample_by_class
from ...progress import progress_scope
from ..base import TrainingSet
from ..feature_views import FeatureMatrices, select_view_rows
from .base import FitData, FitResult, FittedBaseEstimator
from .merged_rows import MergedRows, merge_duplicate_rows

# Tuning time is cubic in these, and more rows gain little.
_TUNING_SAMPLE_SIZE = 650
_FOLD_TUNING_SAMPLE_SIZE = 300
_MAX_LANDMARK_COUNT = 1400
# Enough to weight a few base estimators, and to calibrate the prediction intervals.
_VALIDATION_SAMPLE_SIZE = 1500
# With fewer rows, half cannot be reserved for tuning, so k-fold cross-validation is used.
_MIN_CLOSED_FORM_ROW_COUNT = 401
# Rows grouped by subject or time always use k-fold cross-validation, on a sample of this size.
_K_FOLD_SAMPLE_SIZE = 2000
# The limit after the merged validation rows are expanded to their training rows.
_MAX_EXPANDED_ROW_COUNT = 5000


@dataclass(frozen=True, eq=False)
class OutOfFoldResult:
    """The base estimators fitted to all rows, and their held-out predictions for some."""

    base_estimators: list[FittedBaseEstimator]
    validation_indices: np.ndarray
    oof_predictions: list[np.ndarray]
    """One (len(validation_indices), output_count) array per estimator. Each row was held out from
    hyperparameter tuning as well."""


@dataclass(frozen=True, eq=False)
class OutOfFoldFitter:
    """Runs `fit_estimators` on the rows of `training`, given as `views` and centered `y`.

    The estimators get the `MergedRows`, so leaving out one of their rows leaves out its duplicates.
    The private methods index those; the public ones index the training rows.
    """

    training: TrainingSet
    views: FeatureMatrices
    y: np.ndarray
    fit_estimators: Callable[[FitData], list[FitResult]]

    def cross_validate(self) -> OutOfFoldResult:
        """Fit the base estimators, and compute their out-of-fold predictions."""
        rows = self._rows
        if (
            rows.groups.are_singletons
            and rows.groups.kind == "rows"
            and len(rows.y) >= _MIN_CLOSED_FORM_ROW_COUNT
        ):
            result = self._validate_in_closed_form()
        else:
            result = self._validate_k_fold()
        return result if len(rows.y) == len(self.y) else self._expand_result(result)

    def compute_validation_weights(self, indices: np.ndarray) -> np.ndarray:
        """Return the weights of the rows `indices`, corrected for sampling and design effect."""
        weights = self.training.compute_sample_weights(indices)
        if len(indices):
            weights *= self.training.groups[indices].compute_design_effect_weights(self.y[indices])
        return weights

    @cached_property
    def _rows(self) -> MergedRows:
        return merge_duplicate_rows(self.training, self.views, self.y)

    def _expand_result(self, result: OutOfFoldResult) -> OutOfFoldResult:
        """Give each training row the out-of-fold predictions of its merged row."""
        prediction_indices = np.full(len(self._rows.y), -1)
        prediction_indices[result.validation_indices] = np.arange(len(result.validation_indices))
        prediction_indices = prediction_indices[self._rows.codes]
        indices = np.flatnonzero(prediction_indices >= 0)
        classes = self.training.classes[indices] if self.training.has_classes else None
        indices = indices[sample_by_class(classes, len(indices), _MAX_EXPANDED_ROW_COUNT)]
        prediction_indices = prediction_indices[indices]
        predictions = [values[prediction_indices] for values in result.oof_predictions]
        return OutOfFoldResult(result.base_estimators, indices, predictions)

    def _validate_in_closed_form(self) -> OutOfFoldResult:
        """Use the held-out predictions, such as leave-one-out, that each fit computes itself."""
        all_indices = np.arange(len(self._rows.y))
        data = self._build_fit_data(all_indices)
        even_indices = all_indices[::2]  # leaves half of a rare class for validation
        tuning_indices = even_indices[self._draw_sample(even_indices, _TUNING_SAMPLE_SIZE)]
        other_indices = np.delete(all_indices, tuning_indices)
        sample = self._draw_sample(other_indices, _VALIDATION_SAMPLE_SIZE)
        validation_indices = other_indices[sample]
        # If half of the rows is less than a full tuning sample, the final fit is tuned again.
        needs_refit = len(all_indices) < 2 * _TUNING_SAMPLE_SIZE
        with progress_scope(0.4 if needs_refit else 1):
            validation_fits = self.fit_estimators(
                replace(data, tuning_indices=tuning_indices, validation_indices=validation_indices)
            )
        final_fits = self.fit_estimators(data) if needs_refit else validation_fits
        return OutOfFoldResult(
            [estimator for estimator, _ in final_fits],
            validation_indices,
            [predictions for _, predictions in validation_fits],
        )

    def _validate_k_fold(self) -> OutOfFoldResult:
        all_indices = np.arange(len(self._rows.y))
        sample = self._draw_sample(all_indices, _K_FOLD_SAMPLE_SIZE)
        folds = [fold for fold in self._rows.groups[sample].split_folds() if len(fold[0])]

        def fit_predict(train_indices: np.ndarray, test_indices: np.ndarray) -> list[np.ndarray]:
            fits = self.fit_estimators(self._build_fit_data(train_indices, is_fold_fit=True))
            views = self._rows.views
            return [estimator(views[estimator.view][test_indices]) for estimator, _ in fits]

        with progress_scope(0.7):
            sample_indices, oof_predictions = cross_val_predict(fit_predict, sample, folds)
        final_fits = self.fit_estimators(self._build_fit_data(all_indices))
        estimators, empty_predictions = zip(*final_fits, strict=True)
        return OutOfFoldResult(
            list(estimators), sample[sample_indices], oof_predictions or list(empty_predictions)
        )

    def _build_fit_data(self, indices: np.ndarray, *, is_fold_fit: bool = False) -> FitData:
        """Return the data of the rows `indices`, with no validation rows."""
        rows = self._rows
        is_subset = len(indices) != len(rows.y)
        weights, tuning_factors = rows.weights[indices], rows.tuning_factors[indices]
        tuning_sample_size = _FOLD_TUNING_SAMPLE_SIZE if is_fold_fit else _TUNING_SAMPLE_SIZE
        return FitData(
            views=select_view_rows(rows.views, indices) if is_subset else rows.views,
            y=rows.y[indices],
            weights=weights / (weights * tuning_factors).mean(),
            tuning_indices=self._draw_sample(indices, tuning_sample_size),
            landmark_indices=self._draw_sample(indices, _MAX_LANDMARK_COUNT),
            validation_indices=np.empty(0, dtype=int),
            is_fold_fit=is_fold_fit,
            tuning_factors=tuning_factors,
        )

    def _draw_sample(self, indices: np.ndarray, size: int) -> np.ndarray:
        """Return a stratified sample of the rows `indices`, as indices into that array."""
        first_indices = self._rows.first_indices[indices]
        classes = self.training.classes[first_indices] if self.training.has_classes else None
        return sample_by_class(classes, len(indices), size)
