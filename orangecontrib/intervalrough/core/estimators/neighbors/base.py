"""The base class of KNN and PNN, which predict from the distances to the training rows."""

from abc import abstractmethod

import numpy as np

from ...dataset import IntervalDataset
from ...distances.fitted_distance import ScaledRows
from ...parallel import map_in_threads
from ...progress import progress_scope
from ..base import Predictor, RawPredictions
from .search import find_nearest_rows


class DistancePredictor(Predictor):
    """A predictor that depends on a query only through its distances to the training rows."""

    @abstractmethod
    def _predict_tile(self, queries: ScaledRows) -> RawPredictions:
        """Return the raw predictions for queries whose distances fit in memory together."""

    @abstractmethod
    def _predict_from_distances(self, squared_distances: np.ndarray) -> np.ndarray:
        """Return raw predictions from exact (query_count, row_count) `squared_distances`.

        The argument may be overwritten.
        """

    def predict_raw(self, queries: IntervalDataset) -> RawPredictions:
        """Predict `queries` tile by tile, in parallel threads."""
        distance = self.training.distance
        with progress_scope(0.02):
            scaled_queries = distance.transform(queries)
        tile_predictions = map_in_threads(
            lambda tile: self._predict_tile(scaled_queries[tile]),
            distance.split_queries(len(scaled_queries)),
        )
        return RawPredictions(
            np.concatenate([predictions.values for predictions in tile_predictions]),
            np.concatenate([predictions.class_indices for predictions in tile_predictions]),
        )

    def predict_perturbed_raw(
        self, row: IntervalDataset, background_rows: IntervalDataset
    ) -> np.ndarray:
        """Predict each perturbation of `row` from its distances, updated for one attribute."""
        distance = self.training.distance
        scaled_rows = distance.transform(row.concatenate_rows(background_rows))
        batches = distance.iter_perturbed_squared(scaled_rows)
        values = np.vstack([self._predict_from_distances(batch) for batch in batches])
        return values.reshape(len(row.attributes), len(background_rows), -1).transpose(1, 0, 2)

    def find_neighbors(self, queries: IntervalDataset, count: int) -> np.ndarray:
        """Return the (query_count, count) nearest rows by `training.distance`, padded with -1."""
        return find_nearest_rows(self.training, queries, count)
