"""Dense ranks, mid-ranks and normal scores along the last axis of a 2-D array.

`scipy.stats.rankdata` is not used because it takes about 4 times as long: it sorts stably, which
these ranks do not require.
"""

import numpy as np
from scipy.special import ndtri

from ..dataset import IntervalDataset
from ..parallel import map_in_threads, split_into_slices
from ..progress import report_progress

# A batch of attributes should fit in the CPU cache. Threads are faster from two batches on.
_BATCH_CELL_COUNT = 1 << 16
_MIN_THREADED_CELL_COUNT = 1 << 17


def _sort_rows(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the flat sort indices, the sorted values, and where each run of ties starts."""
    order = values.argsort(axis=1)
    order += np.arange(len(values), dtype=np.intp)[:, None] * values.shape[1]
    sorted_values = values.take(order, mode="wrap")
    is_run_start = np.ones(values.shape, dtype=bool)
    np.not_equal(sorted_values[:, 1:], sorted_values[:, :-1], out=is_run_start[:, 1:])
    return order, sorted_values, is_run_start


def _restore_input_order(order: np.ndarray, sorted_ranks: np.ndarray) -> np.ndarray:
    ranks = np.empty(order.size, dtype=sorted_ranks.dtype)
    ranks[order.ravel()] = sorted_ranks.ravel()
    return ranks.reshape(order.shape)


def compute_dense_ranks(values: np.ndarray, dtype: type) -> np.ndarray:
    """Return integers from 1 that compare within each row exactly as the 2-D `values` do."""
    order, _, is_run_start = _sort_rows(values)
    return _restore_input_order(order, is_run_start.cumsum(axis=1, dtype=dtype))


def compute_rank_windows(
    values: np.ndarray, half_width: np.ndarray, dtype: type
) -> list[np.ndarray]:
    """Return the minimum and maximum rank within `half_width` of each value, and its own rank.

    `values` and the three results have shape (attribute_count, row_count), and `half_width`
    broadcasts to (attribute_count, 1). Ranks are ordinal and start at 1. The window of a missing
    value contains all ranks.
    """
    order, sorted_values, _ = _sort_rows(np.fmin(values, np.inf))
    min_ranks, max_ranks = np.empty((2, *values.shape), dtype)
    half_widths = np.broadcast_to(half_width, (len(values), 1))
    for index, (row, row_half_width) in enumerate(zip(sorted_values, half_widths, strict=True)):
        min_ranks[index] = row.searchsorted(row - row_half_width) + 1
        max_ranks[index] = row.searchsorted(row + row_half_width, side="right")
    min_ranks[np.isinf(sorted_values)] = 1
    ordinal_ranks = np.tile(np.arange(1, values.shape[1] + 1, dtype=dtype), (len(values), 1))
    return [_restore_input_order(order, ranks) for ranks in (min_ranks, max_ranks, ordinal_ranks)]


def compute_mid_ranks(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the mid-ranks from 0 within each row, the sorted values and the sorted mid-ranks.

    All have the shape of the 2-D `values`. Missing values have a mid-rank of NaN, and come last
    in the sorted values, as infinity.
    """
    is_missing = np.isnan(values)
    has_missing_values = is_missing.any()
    order, sorted_values, is_run_start = _sort_rows(
        np.fmin(values, np.inf) if has_missing_values else values
    )
    sorted_ranks = np.tile(np.arange(values.shape[1], dtype=float), (len(values), 1))
    if not is_run_start.all():
        run_starts = np.flatnonzero(is_run_start)
        run_lengths = np.diff(run_starts, append=values.size)
        run_ranks = sorted_ranks.take(run_starts) + (run_lengths - 1) / 2
        sorted_ranks = np.repeat(run_ranks, run_lengths).reshape(values.shape)
    ranks = _restore_input_order(order, sorted_ranks)
    if has_missing_values:
        ranks[is_missing] = np.nan
    return ranks, sorted_values, sorted_ranks


def compute_bound_ranks(dataset: IntervalDataset, include_sorted: bool = True) -> np.ndarray:
    """Apply `compute_mid_ranks` to the concatenated lower and upper bounds of each attribute.

    The result has shape (3, attribute_count, 2 * row_count); without `include_sorted`, the first
    axis has only the ranks.
    """
    attribute_count, row_count = len(dataset.attributes), len(dataset)
    outputs = np.empty((3 if include_sorted else 1, attribute_count, 2 * row_count))

    def rank_batch(batch: slice) -> None:
        bounds = np.hstack([dataset.lo[batch], dataset.hi[batch]])
        for output, batch_output in zip(outputs, compute_mid_ranks(bounds), strict=False):
            output[batch] = batch_output

    batches = split_into_slices(attribute_count, _BATCH_CELL_COUNT // max(1, row_count))
    map_in_threads(rank_batch, batches, use_threads=dataset.lo.size > _MIN_THREADED_CELL_COUNT)
    return outputs


def compute_normal_scores(values: np.ndarray) -> np.ndarray:
    """Return the standard normal quantile at each value's mid-rank within its row."""
    observed_counts = (~np.isnan(values)).sum(axis=1, keepdims=True)
    return ndtri((compute_mid_ranks(values)[0] + 0.5) / np.maximum(observed_counts, 1))


class RankTransformer:
    """Linear interpolation of new values' mid-ranks among the training bounds.

    Parameters
    ----------
    sorted_bounds, sorted_ranks : ndarray of shape (attribute_count, bound_count)
        The sorted outputs of `compute_mid_ranks`.
    """

    def __init__(self, sorted_bounds: np.ndarray, sorted_ranks: np.ndarray) -> None:
        counts = np.isfinite(sorted_bounds).sum(axis=1)
        self._knots = [
            (bounds[:count], ranks[:count])
            for bounds, ranks, count in zip(sorted_bounds, sorted_ranks, counts, strict=True)
        ]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the mid-ranks of the (attribute_count, value_count) `values`; NaN stays NaN."""
        ranks = np.full(values.shape, np.nan)
        for attribute_ranks, attribute_values, knots in zip(
            ranks, values, self._knots, strict=True
        ):
            report_progress()
            if len(knots[0]):
                # With sorted queries, np.interp scans the knots instead of bisecting each time.
                order = attribute_values.argsort()
                attribute_ranks[order] = np.interp(attribute_values[order], *knots)
        ranks[np.isnan(values)] = np.nan
        return ranks
