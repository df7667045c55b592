"""k nearest neighbors. Tied neighbors split their votes, so that row order has no effect."""

import numpy as np

from ...distances.fitted_distance import ScaledRows
from ...parameter_checks import check_positive_integer
from ..base import RawPredictions, TrainingSet
from .base import DistancePredictor
from .search import Neighbors, search_neighbors, select_neighbors
from .tuning import TuningSample, find_first_minimum

# Vote totals within this relative difference of the largest are tied.
_VOTE_TIE_TOLERANCE = 1e-9
# About 25% apart; a finer grid would only fit noise.
_K_CANDIDATES = (1, 2, 3, 4, 5, 6, 7, 9, 11, 13, 15, 19, 25, 31, 41, 51)
# Added for grouped rows, where the nearest rows may all belong to one or two subjects.
_GROUPED_K_CANDIDATES = (71, 101, 151, 201, 301)


def check_k(k: float | None) -> None:
    """Raise `IntervalDataError` unless `k` is a positive integer or None."""
    if k is not None:
        check_positive_integer("k", k, "None for automatic")


class KNN(DistancePredictor):
    """k-nearest-neighbor classifier and regressor.

    Parameters
    ----------
    training : TrainingSet
    k : int or None
        The number of neighbors, capped at the row count. None selects it by cross-validation.
    equal_priors : bool, default=False
        Whether to divide each class's votes by its prior. Ignored for regression.
    """

    def __init__(self, training: TrainingSet, k: int | None, *, equal_priors: bool = False) -> None:
        check_k(k)
        self.training = training
        self.equal_priors = equal_priors and training.has_classes
        self.k = self._tune_k() if k is None else int(min(k, max(1, len(training))))

    def refit(self, training: TrainingSet) -> "KNN":
        """Return a KNN with the same hyperparameters, fitted to `training`."""
        return KNN(training, self.k, equal_priors=self.equal_priors)

    def _tune_k(self) -> int:
        training = self.training
        grid = _K_CANDIDATES + (() if training.groups.kind == "rows" else _GROUPED_K_CANDIDATES)
        candidates = [k for k in grid if k < len(training)]
        if len(candidates) < 2:
            return 1
        sample = TuningSample(training, equal_priors=self.equal_priors)

        def compute_vote_sums(batch_index: int) -> list[np.ndarray]:
            row_indices = sample.batches[batch_index]
            queries = training.distance.reference[row_indices]
            neighbors = search_neighbors(training, queries, candidates[-1], row_indices)
            return [self._sum_votes(neighbors, neighbors.compute_votes(k)) for k in candidates]

        return candidates[find_first_minimum(sample.compute_errors(compute_vote_sums))]

    def _sum_votes(self, neighbors: Neighbors, votes: np.ndarray) -> np.ndarray:
        return neighbors.sum_votes(votes) / (self.training.prior if self.equal_priors else 1)

    def _predict_from_distances(self, squared_distances: np.ndarray) -> np.ndarray:
        neighbors = select_neighbors(self.training, squared_distances, self.k)
        votes = neighbors.compute_votes(self.k)
        return self.training.normalize_votes(self._sum_votes(neighbors, votes))

    def _predict_tile(self, queries: ScaledRows) -> RawPredictions:
        neighbors = search_neighbors(self.training, queries, self.k)
        votes = neighbors.compute_votes(self.k)
        values = self.training.normalize_votes(self._sum_votes(neighbors, votes))
        if not self.training.has_classes:
            return RawPredictions.from_values(values)
        # Among tied classes, predict the one whose neighbors are nearest.
        is_maximal = values >= values.max(axis=1, keepdims=True) * (1 - _VOTE_TIE_TOLERANCE)
        distance_sums = self._sum_votes(neighbors, votes * neighbors.distances)
        return RawPredictions(values, np.where(is_maximal, distance_sums, np.inf).argmin(axis=1))
