"""Brute-force k-nearest-neighbor search that keeps all neighbors tied with the k-th."""

from dataclasses import dataclass

import numpy as np

from ...dataset import IntervalDataset
from ...distances.fitted_distance import ScaledRows
from ...parallel import map_in_threads
from ..base import TrainingSet

# A distance is tied with the k-th if it is within the sum of these tolerances.
_RELATIVE_TOLERANCE = 1e-9
_ABSOLUTE_TOLERANCE = 1e-13


@dataclass(frozen=True, eq=False)
class Neighbors:
    """Pairs of a query and a training row that include each query's k nearest rows and all ties.

    The arrays have shape (pair_count,), and are sorted by query and then by distance.
    """

    training: TrainingSet
    query_count: int
    query_indices: np.ndarray
    row_indices: np.ndarray
    distances: np.ndarray

    def compute_votes(self, k: int) -> np.ndarray:
        """Return each pair's weighted vote. Ties at the k-th distance split the remaining votes."""
        pair_counts = np.bincount(self.query_indices, minlength=self.query_count)
        vote_counts = np.minimum(pair_counts, k)
        kth_indices = (pair_counts.cumsum() - pair_counts + vote_counts - 1)[self.query_indices]
        kth_distances = self.distances[kth_indices]
        differences = self.distances - kth_distances
        tolerances = _RELATIVE_TOLERANCE * kth_distances + _ABSOLUTE_TOLERANCE
        is_nearer, is_tied = differences < -tolerances, np.abs(differences) <= tolerances
        remaining_votes = vote_counts - self._sum_by_query(is_nearer)
        tied_votes = remaining_votes / np.maximum(self._sum_by_query(is_tied), 1)
        votes = is_nearer + is_tied * tied_votes[self.query_indices]
        return votes * self.training.weights[self.row_indices]

    def sum_votes(self, votes: np.ndarray) -> np.ndarray:
        """Sum the (pair_count,) `votes` by query, as `TrainingSet.normalize_votes` takes them."""
        training = self.training
        if not training.has_classes:
            weighted_targets = training.y_standardized[self.row_indices].T * votes
            return np.column_stack([*map(self._sum_by_query, (*weighted_targets, votes))])
        class_count = len(training.class_codes)
        flat_indices = self.query_indices * class_count + training.classes[self.row_indices]
        vote_sums = np.bincount(flat_indices, votes, self.query_count * class_count)
        return vote_sums.reshape(-1, class_count)

    def _sum_by_query(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.query_indices, values, self.query_count)


def search_neighbors(
    training: TrainingSet, queries: ScaledRows, k: int, held_out_indices: np.ndarray | None = None
) -> Neighbors:
    """Screen the distances in single precision, then compute those of the candidates exactly.

    If `queries` are the training rows `held_out_indices`, each one's group is excluded.
    """
    squared_distances, error_bound = training.distance.compute_squared(queries, np.float32)
    if held_out_indices is not None:
        training.groups.mask_dependent_rows(squared_distances, held_out_indices)
    i, j = _find_candidates(squared_distances, k, error_bound)
    if error_bound:
        distances = training.distance.compute_exact(queries, i, j)
    else:
        distances = np.sqrt(squared_distances[i, j])
    order = np.lexsort((distances, i))
    return Neighbors(training, len(queries), i[order], j[order], distances[order])


def select_neighbors(training: TrainingSet, squared_distances: np.ndarray, k: int) -> Neighbors:
    """Return the neighbors by exact (query_count, row_count) `squared_distances`."""
    i, j = _find_candidates(squared_distances, k, 0)
    order = np.lexsort((squared_distances[i, j], i))
    i, j = i[order], j[order]
    return Neighbors(training, len(squared_distances), i, j, np.sqrt(squared_distances[i, j]))


def find_nearest_rows(training: TrainingSet, queries: IntervalDataset, k: int) -> np.ndarray:
    """Return (query_count, k) indices into `training.input_dataset`, nearest first; pad with -1."""
    nearest_indices = np.full((len(queries), k), -1)
    if not (len(queries) and len(training)):
        return nearest_indices
    scaled_queries = training.distance.transform(queries)

    def fill_tile(tile: slice) -> None:
        neighbors = search_neighbors(training, scaled_queries[tile], k)
        query_indices = neighbors.query_indices
        ranks = np.arange(len(query_indices)) - np.searchsorted(query_indices, query_indices)
        is_top_k = ranks < k
        input_indices: np.ndarray = training.row_indices.take(neighbors.row_indices[is_top_k])
        i, j = query_indices[is_top_k], ranks[is_top_k]
        nearest_indices[tile][i, j] = input_indices

    map_in_threads(fill_tile, training.distance.split_queries(len(queries)))
    return nearest_indices


def _find_candidates(
    squared_distances: np.ndarray, k: int, error_bound: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (i, j) indices of a small superset of the k smallest cells of each row.

    Column j is in bucket ``j % bucket_count``. The k-th smallest bucket minimum is an upper bound
    on the k-th smallest cell, so only the buckets whose minimum is within it are scanned.
    """
    query_count, column_count = squared_distances.shape
    bucket_count = min(column_count, max(512, 16 * k))
    bucket_size = column_count // bucket_count
    buckets = squared_distances[:, : bucket_size * bucket_count]
    minima = buckets.reshape(query_count, bucket_size, bucket_count).min(axis=1)
    remainder = squared_distances[:, bucket_size * bucket_count :]
    first_minima: np.ndarray = minima[:, : remainder.shape[1]]
    np.minimum(first_minima, remainder, out=first_minima)

    kth_index = min(k, column_count) - 1
    limits = np.partition(minima, kth_index, axis=1)[:, kth_index].astype(float)
    limits = limits * (1 + 1e-6) + (2 * error_bound + _ABSOLUTE_TOLERANCE)
    limits = np.minimum(limits, np.finfo(squared_distances.dtype).max)  # excludes infinite cells
    i, bucket_indices = np.divmod(np.flatnonzero(minima <= limits[:, None]), bucket_count)
    j = bucket_indices[:, None] + bucket_count * np.arange(bucket_size + 1)
    cells = squared_distances.take(i[:, None] * column_count + j, mode="clip")
    is_candidate = (j < column_count) & (cells <= limits[i, None])
    return np.repeat(i, is_candidate.sum(axis=1)), j[is_candidate]
