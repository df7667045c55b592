"""The sparse counting backend, on lists of row pairs. It is faster once few pairs remain."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from ..parallel import map_in_threads, split_into_slices
from ..progress import report_progress
from .counts import NeighborhoodCounts, SummaryT
from .relation import NeighborhoodRelation

# Large enough to amortize Python's overhead, and small enough for the CPU cache.
_CHUNK_PAIR_COUNT = 1 << 16
# Pairs times attributes that are compared at once. It bounds a thread's memory.
_MAX_CHUNK_CELL_COUNT = 1 << 21
# Up to this many chunks, starting threads costs more than it saves.
_MAX_SERIAL_CHUNK_COUNT = 4


@dataclass(frozen=True, eq=False)
class PairChunk:
    """All pairs of some rows, in a CSR-like layout sorted by row and then by column.

    Every row is paired with itself, so no length is 0.
    """

    rows: np.ndarray
    """(row_count,) row indices."""
    lengths: np.ndarray
    """(row_count,) each row's number of pairs."""
    columns: np.ndarray
    """(pair_count,) each pair's column."""

    def expand_rows(self) -> np.ndarray:
        """Return the (pair_count,) row of each pair."""
        return np.repeat(self.rows, self.lengths)

    def select_pairs(self, pair_mask: np.ndarray) -> "PairChunk":
        """Return the pairs in the (pair_count,) mask, dropping the rows that have none."""
        lengths = np.add.reduceat(pair_mask, self.lengths.cumsum() - self.lengths, dtype=np.intp)
        has_pairs = lengths > 0
        return PairChunk(self.rows[has_pairs], lengths[has_pairs], self.columns.compress(pair_mask))


def rebalance_chunks(chunks: Iterable[PairChunk]) -> list[PairChunk]:
    """Split long chunks between rows and merge short ones, preserving the order."""
    balanced: list[PairChunk] = []
    for chunk in chunks:
        if balanced and len(balanced[-1].columns) < _CHUNK_PAIR_COUNT // 2:
            previous = balanced.pop()
            chunk = PairChunk(
                np.concatenate([previous.rows, chunk.rows]),
                np.concatenate([previous.lengths, chunk.lengths]),
                np.concatenate([previous.columns, chunk.columns]),
            )
        row_offsets = np.concatenate([[0], chunk.lengths.cumsum()])
        target_offsets = [
            batch.start for batch in split_into_slices(len(chunk.columns), _CHUNK_PAIR_COUNT)
        ]
        row_boundaries = np.unique([*np.searchsorted(row_offsets, target_offsets), len(chunk.rows)])
        balanced += [
            PairChunk(
                chunk.rows[start:stop],
                chunk.lengths[start:stop],
                chunk.columns[row_offsets[start] : row_offsets[stop]],
            )
            for start, stop in pairwise(row_boundaries.astype(int))
        ]
    return balanced


class PairComparator:
    """Compares pairs of rows on many attributes at once, using row-major copies of the edges."""

    def __init__(self, relation: NeighborhoodRelation, attributes: np.ndarray) -> None:
        edge_arrays = (relation.lower, relation.upper, relation.query_lower, relation.query_upper)
        self._attribute_count = len(attributes)
        # NumPy gathers rows of up to 32 bytes fastest if their size is a power of two.
        dtype = np.min_scalar_type(relation.max_rank)
        power_of_two = 1 << (len(attributes) - 1).bit_length()
        is_padded = power_of_two * dtype.itemsize <= 32
        self._padded_count = power_of_two if is_padded else len(attributes)
        padded_attributes = np.resize(attributes, self._padded_count)
        self._edges_by_dimension = [
            [
                np.ascontiguousarray(edges[dimension, padded_attributes].T, dtype)
                for edges in edge_arrays
            ]
            for dimension in np.flatnonzero(relation.is_discerning[:, attributes].any(axis=1))
        ]
        self._set_relations = relation.get_set_relations(attributes)

    def are_related(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return a (pair_count, attribute_count) mask: is the column a neighbor of the row."""
        is_related = np.ones((len(rows), self._padded_count), dtype=bool)
        columns = columns.astype(np.intp, copy=False)
        for lower, upper, query_lower, query_upper in self._edges_by_dimension:
            is_related &= lower.take(columns, axis=0) <= query_upper.take(rows, axis=0)
            is_related &= upper.take(columns, axis=0) >= query_lower.take(rows, axis=0)
        for position, set_relation in self._set_relations:
            codes = set_relation.codes
            is_related[:, position] = set_relation.is_related[codes[rows], codes[columns]]
        return is_related[:, : self._attribute_count]


def _build_segment_sum_matrix(starts: np.ndarray, length: int) -> sp.csr_array:
    """Return the matrix form of ``np.add.reduceat(array, starts)``, which is faster."""
    index_pointers = np.append(starts, length).astype(np.int32)
    return sp.csr_array(
        (np.ones(length, np.int32), np.arange(length, dtype=np.int32), index_pointers),
        shape=(len(starts), length),
    )


class _PairSegments:
    """A chunk's pairs, split into segments with the same row and the same class of the column."""

    def __init__(
        self, relation: NeighborhoodRelation, chunk: PairChunk, pair_rows: np.ndarray
    ) -> None:
        column_classes = relation.classes.take(chunk.columns)
        row_starts = chunk.lengths.cumsum() - chunk.lengths
        is_start = np.empty(len(column_classes), dtype=bool)
        np.not_equal(column_classes[1:], column_classes[:-1], out=is_start[1:])
        is_start[row_starts] = True
        starts = np.flatnonzero(is_start)
        self.pairs_to_segments = _build_segment_sum_matrix(starts, len(column_classes))
        self.segments_to_rows = _build_segment_sum_matrix(
            np.searchsorted(starts, row_starts), len(starts)
        )
        self.classes = column_classes[starts]
        self.same_class_indices = np.flatnonzero(
            self.classes == relation.classes[pair_rows[starts]]
        )


@dataclass(frozen=True, eq=False)
class _SparseNeighborhoodCounts:
    """`NeighborhoodCounts` derived from (segment_count, subset_count) `counts`."""

    relation: NeighborhoodRelation
    rows: np.ndarray
    segments: _PairSegments
    counts: np.ndarray

    @cached_property
    def size(self) -> np.ndarray:
        return (self.segments.segments_to_rows @ self.counts).T

    @cached_property
    def same_class_count(self) -> np.ndarray:
        return self.counts.take(self.segments.same_class_indices, axis=0).T

    @cached_property
    def distinct_class_count(self) -> np.ndarray:
        return (self.segments.segments_to_rows @ np.minimum(self.counts, 1)).T

    @cached_property
    def conditional_entropy(self) -> np.ndarray:
        x_log_x = self.relation.x_log_x_table
        class_terms = self.segments.segments_to_rows @ x_log_x.take(self.counts, mode="wrap")
        return (x_log_x.take(self.size.T, mode="wrap") - class_terms).T

    def compute_weighted_size(self, weights: np.ndarray) -> np.ndarray:
        weighted_counts = self.counts * weights[self.segments.classes, None]
        return (self.segments.segments_to_rows @ weighted_counts).T


@dataclass(frozen=True, eq=False)
class SparseRowPairs:
    """`RowPairs` as an explicit list, in chunks."""

    relation: NeighborhoodRelation
    chunks: list[PairChunk]
    indiscernible_masks: list[np.ndarray] | None = None
    """Set in leave-one-out mode, where `chunks` has the pairs that at most one attribute
    discerns: for each chunk, the mask of the pairs that none discerns."""

    @property
    def _should_use_threads(self) -> bool:
        return len(self.chunks) > _MAX_SERIAL_CHUNK_COUNT

    def scan_attributes(
        self, attributes: np.ndarray, summarize: Callable[[NeighborhoodCounts], SummaryT]
    ) -> list[tuple[slice, SummaryT]]:
        """See `RowPairs.scan_attributes`."""
        max_pair_count = max((len(chunk.columns) for chunk in self.chunks), default=1)
        comparators = [
            (batch, PairComparator(self.relation, attributes[batch]))
            for batch in split_into_slices(len(attributes), _MAX_CHUNK_CELL_COUNT // max_pair_count)
        ]

        def scan_chunk(index: int) -> list[tuple[slice, SummaryT]]:
            chunk = self.chunks[index]
            pair_rows = chunk.expand_rows()
            segments = _PairSegments(self.relation, chunk, pair_rows)
            summaries = []
            for attribute_batch, comparator in comparators:
                report_progress()
                is_neighbor = comparator.are_related(pair_rows, chunk.columns)
                if self.indiscernible_masks is not None:
                    # Removing an attribute admits the pairs that it alone discerns.
                    is_neighbor = ~is_neighbor | self.indiscernible_masks[index][:, None]
                by_segment = segments.pairs_to_segments @ is_neighbor.astype(np.int32)
                counts = _SparseNeighborhoodCounts(self.relation, chunk.rows, segments, by_segment)
                summaries.append((attribute_batch, summarize(counts)))
            return summaries

        by_chunk = map_in_threads(scan_chunk, range(len(self.chunks)), self._should_use_threads)
        return [summary for summaries in by_chunk for summary in summaries]

    def filter_pairs(
        self, attribute: int, row_mask: np.ndarray, pair_count: int
    ) -> "SparseRowPairs":
        """See `RowPairs.filter_pairs`."""
        comparator = PairComparator(self.relation, np.array([attribute]))

        def filter_chunk(chunk: PairChunk) -> PairChunk:
            pair_rows = chunk.expand_rows()
            is_related = comparator.are_related(pair_rows, chunk.columns)[:, 0]
            return chunk.select_pairs(is_related & row_mask.take(pair_rows))

        chunks = map_in_threads(filter_chunk, self.chunks, self._should_use_threads)
        return replace(self, chunks=rebalance_chunks(chunks))

    def to_leave_one_out(self, subset: np.ndarray) -> "SparseRowPairs":
        """Return the pairs that at most one attribute of `subset` discerns, to scan removals."""
        comparator = PairComparator(self.relation, subset)

        def filter_chunk(chunk: PairChunk) -> tuple[PairChunk, np.ndarray]:
            rows, columns = chunk.expand_rows(), chunk.columns
            related_counts = [
                comparator.are_related(rows[batch], columns[batch]).sum(axis=1, dtype=np.int16)
                for batch in split_into_slices(len(rows), _MAX_CHUNK_CELL_COUNT // len(subset))
            ]
            discerning_counts = len(subset) - np.concatenate(related_counts)
            is_kept = discerning_counts <= 1
            return chunk.select_pairs(is_kept), discerning_counts[is_kept] == 0

        filtered = map_in_threads(filter_chunk, self.chunks, self._should_use_threads)
        return SparseRowPairs(
            self.relation, [chunk for chunk, _ in filtered], [mask for _, mask in filtered]
        )
