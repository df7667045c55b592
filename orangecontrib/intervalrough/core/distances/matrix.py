"""Pairwise distance matrices, within one dataset or between two."""

import math

import numpy as np

from ..dataset import IntervalDataset
from ..limits import check_matrix_size
from ..parallel import map_in_threads, split_into_slices
from ..progress import progress_scope
from .fitted_distance import FittedDistance, ScaledRows

# A squared distance below this multiple of its error bound is recomputed exactly.
_MIN_VALUE_TO_ERROR_RATIO = 1e8
_MIRROR_BATCH_ROW_COUNT = 128


def _compute_tile(distance: FittedDistance, queries: ScaledRows, start: int = 0) -> np.ndarray:
    """Return the distances from `queries` to the reference rows from index `start` on."""
    squared, error_bound = distance.compute_squared(queries, start=start)
    imprecise_indices = (
        np.nonzero(squared < _MIN_VALUE_TO_ERROR_RATIO * error_bound) if error_bound else None
    )
    tile = np.sqrt(squared.clip(0, np.inf, out=squared), out=squared)
    if imprecise_indices is not None:
        query_indices, column_indices = imprecise_indices
        tile[imprecise_indices] = distance.compute_exact(
            queries, query_indices, column_indices + start
        )
    return tile


def compute_cross_distances(
    distance: FittedDistance, first: IntervalDataset, second: IntervalDataset
) -> tuple[np.ndarray, int]:
    """Return the (len(first), len(second)) distances, and the number of undefined ones.

    Undefined distances are imputed as in `compute_distance_matrix`.
    """
    check_matrix_size(math.isqrt(len(first) * len(second)))
    distance = distance.replace_reference(second)
    queries = distance.transform(first)
    batches = distance.split_queries(len(first))
    matrix = np.vstack(
        map_in_threads(lambda batch: _compute_tile(distance, queries[batch]), batches)
    )
    is_undefined = np.isinf(matrix)
    matrix[is_undefined] = matrix.sum(where=~is_undefined) / max(1, np.count_nonzero(~is_undefined))
    return matrix, int(np.count_nonzero(is_undefined))


def compute_distance_matrix(
    dataset: IntervalDataset, distance: str | FittedDistance
) -> tuple[np.ndarray, int]:
    """Return the symmetric (row_count, row_count) distances, and the number of undefined pairs.

    The distance of two rows with no observed attribute in common is undefined. It is imputed with
    the mean of the other distances, because there is no evidence that it is small or large.
    `distance` is a name, or a distance that was fitted to other rows.
    """
    row_count = len(dataset)
    check_matrix_size(row_count)
    with progress_scope(0.05):
        if isinstance(distance, str):
            fitted_distance = FittedDistance(dataset, distance, row_order="input")
        else:
            fitted_distance = distance.replace_reference(dataset)
    matrix = np.zeros((row_count, row_count))

    def fill_upper_triangle(batch: slice) -> tuple[float, int]:
        """Return the sum of the batch's defined distances, and the number of undefined ones."""
        tile = _compute_tile(fitted_distance, fitted_distance.reference[batch], batch.start)
        diagonal_block = tile[:, : len(tile)]
        diagonal_block[:] = np.triu(diagonal_block, 1)
        is_undefined = np.isinf(tile)
        matrix[batch, batch.start :] = tile
        return float(tile.sum(where=~is_undefined)), int(np.count_nonzero(is_undefined))

    with progress_scope(0.85):
        batch_totals = map_in_threads(fill_upper_triangle, fitted_distance.split_queries(row_count))
    undefined_count = sum(count for _, count in batch_totals)
    defined_count = row_count * (row_count - 1) // 2 - undefined_count
    mean_distance = sum(total for total, _ in batch_totals) / max(1, defined_count)

    def mirror_upper_triangle(batch: slice) -> None:
        upper = matrix[: batch.stop, batch]
        if undefined_count:
            upper[np.isinf(upper)] = mean_distance
        matrix[batch, : batch.start] = upper[: batch.start].T
        diagonal_block = np.triu(upper[batch.start :])
        matrix[batch, batch] = diagonal_block + diagonal_block.T

    map_in_threads(mirror_upper_triangle, split_into_slices(row_count, _MIRROR_BATCH_ROW_COUNT))
    return matrix, undefined_count
