"""Multiple nearest-neighbor hot-deck imputation at prediction time.

An estimator that rarely saw an attribute missing treats a missing value as an average one, and is
overconfident. Averaging its predictions over the values of similar training rows, the *donors*,
accounts for the uncertainty.
"""

from dataclasses import replace

import numpy as np

from ..dataset import IntervalDataset
from ..parallel import split_into_slices
from ..progress import iter_with_progress, progress_scope
from .base import Predictor, RawPredictions
from .neighbors.search import find_nearest_rows

# The mean over this many donors is within about a tenth of the mean over all plausible values.
_DONOR_COUNT = 24
# If a smaller fraction of the training values is missing, the estimator has not learned that case.
_RARE_MISSING_FRACTION = 0.1
# Imputation is slow, and changes little unless the attribute's distance weight reaches this
# multiple of the mean weight, or this fraction of the total.
_MIN_RELATIVE_WEIGHT = 1.5
_MIN_WEIGHT_FRACTION = 0.06
# Limits the working memory, in imputed rows times attributes.
_MAX_BATCH_CELL_COUNT = 1 << 21


def find_rarely_missing_attributes(dataset: IntervalDataset) -> np.ndarray:
    """Return the (attribute_count,) mask of the attributes that are rarely missing in `dataset`."""
    return np.isnan(dataset.lo).sum(axis=1) < _RARE_MISSING_FRACTION * len(dataset)


def select_imputed_attributes(predictor: Predictor) -> np.ndarray:
    """Return the mask of the heavily weighted attributes that were rarely missing in training."""
    weights = predictor.get_attribute_weights().attributes
    is_heavy = (weights >= _MIN_RELATIVE_WEIGHT) | (weights >= _MIN_WEIGHT_FRACTION * len(weights))
    return find_rarely_missing_attributes(predictor.training.dataset) & is_heavy


class HotDeckPredictor(Predictor):
    """Wraps `predictor`, and averages its predictions over donor values for missing attributes.

    `is_imputed` is the (attribute_count,) mask of the attributes to impute.
    """

    def __init__(self, predictor: Predictor, is_imputed: np.ndarray) -> None:
        self.training, self.equal_priors = predictor.training, predictor.equal_priors
        self._predictor = predictor
        self._is_imputed = is_imputed

    def predict_raw(self, queries: IntervalDataset) -> RawPredictions:
        """Predict the complete rows directly, and the others as the mean over their donors."""
        output_count = len(self.training.prior)
        values = np.empty((len(queries), output_count))
        class_indices = np.empty(len(queries), dtype=int)
        is_incomplete = self._find_imputable_cells(queries).any(axis=0)
        incomplete_indices = np.flatnonzero(is_incomplete)
        complete_indices = np.flatnonzero(~is_incomplete)
        if len(complete_indices):
            prediction_count = len(complete_indices) + _DONOR_COUNT * len(incomplete_indices)
            with progress_scope(len(complete_indices) / prediction_count):
                predictions = self._predictor.predict_raw(queries.select_rows(complete_indices))
            values[complete_indices], class_indices[complete_indices] = predictions
        batch_size = _MAX_BATCH_CELL_COUNT // _DONOR_COUNT // len(queries.attributes)
        for batch in iter_with_progress(split_into_slices(len(incomplete_indices), batch_size)):
            indices = incomplete_indices[batch]
            imputed_rows = self._impute_from_donors(queries.select_rows(indices))
            donor_values = self._predictor.predict_raw(imputed_rows).values
            values[indices] = donor_values.reshape(len(indices), -1, output_count).mean(axis=1)
            class_indices[indices] = self.training.select_classes(values[indices])
        return RawPredictions(values, class_indices)

    def predict_perturbed_raw(
        self, row: IntervalDataset, background_rows: IntervalDataset
    ) -> np.ndarray:
        """Average the wrapped predictor's perturbed predictions over the donors of `row`."""
        if not self._find_imputable_cells(row).any():
            return self._predictor.predict_perturbed_raw(row, background_rows)
        imputed_rows = self._impute_from_donors(row)
        predictions = [
            self._predictor.predict_perturbed_raw(
                imputed_rows.select_rows(np.array([index])), background_rows
            )
            for index in iter_with_progress(range(len(imputed_rows)))
        ]
        return np.mean(predictions, axis=0)

    def find_neighbors(self, queries: IntervalDataset, count: int) -> np.ndarray:
        """Return the wrapped predictor's neighbors, without imputation."""
        return self._predictor.find_neighbors(queries, count)

    def _find_imputable_cells(self, queries: IntervalDataset) -> np.ndarray:
        """Return the (attribute_count, query_count) mask of the missing values to impute."""
        return np.isnan(queries.lo) & self._is_imputed[:, None]

    def _impute_from_donors(self, queries: IntervalDataset) -> IntervalDataset:
        """Repeat each query once per donor, with that donor's values in its missing cells."""
        donors, donor_count = self.training.input_dataset, min(_DONOR_COUNT, len(self.training))
        donor_indices = find_nearest_rows(self.training, queries, donor_count).ravel()
        rows = queries.select_rows(np.arange(len(queries)).repeat(donor_count))
        is_replaced = self._find_imputable_cells(rows) & (donor_indices >= 0)
        lo = np.where(is_replaced, donors.lo[:, donor_indices], rows.lo)
        hi = np.where(is_replaced, donors.hi[:, donor_indices], rows.hi)
        return replace(rows, lo=lo, hi=hi)
