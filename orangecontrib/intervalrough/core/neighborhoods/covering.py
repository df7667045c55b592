"""Li and Yin's covering neighborhoods, for coverings whose blocks are Dai's similarity classes."""

import numpy as np

from ..parallel import split_into_slices
from ..progress import report_progress

# Boxes times window size in one batch. It bounds the memory and the cancellation latency.
_MAX_BATCH_CELL_COUNT = 1 << 20
# Most scans end within a few steps and a few are long, so the window grows geometrically.
_WINDOW_GROWTH_FACTOR = 4


def compute_covering_query_bounds(
    lower: np.ndarray, upper: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the maximum lower and the minimum upper edge among the boxes overlapping each box.

    Row j is in every block that contains row i if its box overlaps all those boxes, that is, if
    it extends to both of these edges. All arrays hold ranks, and have shape
    (dimension_count, attribute_count, row_count).
    """
    max_rank = int(upper.max(initial=0))
    query_lower, query_upper = np.empty_like(lower), np.empty_like(upper)
    for dimension in range(len(lower)):
        other_edges = (lower[-1 - dimension], upper[-1 - dimension])
        starts, ends = lower[dimension], upper[dimension]
        query_upper[dimension] = _find_min_overlapping_ends(starts, ends, other_edges)
        # Mirroring the ranks turns the maximum start into a minimum end.
        query_lower[dimension] = max_rank - _find_min_overlapping_ends(
            max_rank - ends, max_rank - starts, other_edges
        )
    return query_lower, query_upper


def _find_min_overlapping_ends(
    starts: np.ndarray, ends: np.ndarray, other_edges: tuple[np.ndarray, np.ndarray]
) -> np.ndarray:
    """Scan the sorted ends upward from each box's start, to the first box that overlaps it.

    Only the other dimension's (lower, upper) edges need a test, as the scan stops at the box
    itself at the latest. That also keeps it within its attribute, so all attributes are scanned
    as one array. All arrays have shape (attribute_count, row_count).
    """
    attribute_offsets = np.arange(len(ends))[:, None] * (int(ends.max(initial=0)) + 1)
    end_keys = (ends + attribute_offsets).ravel()
    order = end_keys.argsort()
    smaller_key_counts = np.concatenate([[0], np.bincount(end_keys).cumsum()])
    cursors = smaller_key_counts[(starts + attribute_offsets).ravel()]

    other_lower, other_upper = (edges.ravel() for edges in other_edges)
    sorted_lower, sorted_upper = other_lower[order], other_upper[order]
    active_boxes = np.flatnonzero(
        (sorted_lower[cursors] > other_upper) | (sorted_upper[cursors] < other_lower)
    )
    cursors[active_boxes] += 1
    window_size = _WINDOW_GROWTH_FACTOR
    while len(active_boxes):
        lower_windows, upper_windows = (
            np.lib.stride_tricks.sliding_window_view(np.pad(edges, (0, window_size)), window_size)
            for edges in (sorted_lower, sorted_upper)
        )
        unfinished_boxes = []
        for batch in split_into_slices(len(active_boxes), _MAX_BATCH_CELL_COUNT // window_size):
            report_progress()
            boxes = active_boxes[batch]
            window_starts = cursors[boxes]
            is_overlapping = lower_windows[window_starts] <= other_upper[boxes, None]
            is_overlapping &= upper_windows[window_starts] >= other_lower[boxes, None]
            first_overlaps = is_overlapping.argmax(axis=1)
            is_unfinished = (first_overlaps == 0) & ~is_overlapping[:, 0]
            cursors[boxes] = window_starts + np.where(is_unfinished, window_size, first_overlaps)
            unfinished_boxes.append(boxes[is_unfinished])
        active_boxes = np.concatenate(unfinished_boxes)
        window_size *= _WINDOW_GROWTH_FACTOR
    return ends.take(order[cursors]).reshape(ends.shape)
