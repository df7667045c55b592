"""The dense counting backend, on tiles of bitsets. It stores no matrix of all row pairs."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..parallel import THREAD_COUNT, map_in_threads, split_into_slices
from ..progress import iter_with_progress, report_progress
from .bitsets import (
    BITS_PER_WORD,
    MIN_THREADED_WORD_COUNT,
    TILE_WORD_COUNT,
    BitsetRelation,
    ColumnBlock,
)
from .counts import DenseNeighborhoodCounts, RowPairs, SummaryT
from .sparse_pairs import PairChunk, SparseRowPairs, rebalance_chunks

# A row's position within its batch must fit 16 bits.
_MAX_BATCH_ROW_COUNT = 1 << 16
# With smaller batches, building a block's sweep tables would cost more than reading them.
_MIN_BATCH_ROW_COUNT = 2048
# The target size of a batch that is converted to sparse form, as its sort needs several copies.
_BATCH_PAIR_COUNT = 10_000_000
# Attributes times classes times rows in one array of counts. It bounds a thread's memory.
_MAX_COUNT_ARRAY_SIZE = 1 << 25
# The sparse backend is faster once at most one bit in this many is set.
_MIN_SPARSITY = 48
_MIN_SPARSITY_IF_CACHED = 128
# 256 MB, at four bytes per pair.
_MAX_SPARSE_PAIR_COUNT = 1 << 26
# Below this many words, counting the bitsets costs less than converting them.
_MIN_WORD_COUNT_FOR_SPARSE = 1 << 16
# One cell of a cumulative histogram takes about as long as counting this many words.
_HISTOGRAM_CELL_COST = 8
# Gathering rows from a tile costs more than counting a few unneeded ones. So resolved rows are
# dropped only once less than this fraction of the rows remains.
_ROW_COMPACTION_THRESHOLD = 0.75


class _PairLimitError(Exception):
    """A conversion to sparse form exceeded its limit on the number of pairs."""


@dataclass(frozen=True, eq=False)
class DenseRowPairs:
    """`RowPairs` as bitsets: the pairs of `rows` that no selected attribute discerns."""

    bitsets: BitsetRelation
    rows: np.ndarray
    selected_attributes: tuple[int, ...] = ()
    is_leave_one_out: bool = False
    """If True, hold the pairs that at most one attribute discerns, and scan removals."""

    def scan_attributes(
        self, attributes: np.ndarray, summarize: Callable[[DenseNeighborhoodCounts], SummaryT]
    ) -> list[tuple[slice, SummaryT]]:
        """See `RowPairs.scan_attributes`."""
        relation, blocks = self.bitsets.relation, self.bitsets.blocks
        class_count = len(relation.class_sizes)
        use_threads = self._should_use_threads(len(attributes))
        # Without the cache, threads partition the blocks, so that no sweep table is built twice.
        is_threaded_by_block = use_threads and not self.bitsets.cached_blocks
        is_threaded_by_row = use_threads and not is_threaded_by_block
        blocks_per_thread = (
            math.ceil(len(blocks) / THREAD_COUNT) if is_threaded_by_block else len(blocks)
        )
        block_partitions = split_into_slices(len(blocks), blocks_per_thread)
        max_row_count = max(
            _MIN_BATCH_ROW_COUNT, _MAX_COUNT_ARRAY_SIZE // (len(attributes) * class_count)
        )
        tasks = [
            (rows, attribute_batch)
            for rows in self._split_rows(max_row_count, use_threads=is_threaded_by_row)
            for attribute_batch in split_into_slices(
                len(attributes), _MAX_COUNT_ARRAY_SIZE // (len(rows) * class_count)
            )
        ]

        def scan_batch(task: tuple[np.ndarray, slice]) -> tuple[slice, SummaryT]:
            rows, attribute_batch = task
            batch_attributes = attributes[attribute_batch]
            if self._should_count_by_histogram(batch_attributes, len(rows)):
                counts = relation.allocate_counts(len(batch_attributes), len(rows))
                for index, attribute in enumerate(iter_with_progress(batch_attributes.tolist())):
                    counts[index] = relation.count_by_histogram(attribute, rows)
            else:
                counts, *other_counts = map_in_threads(
                    lambda partition: self._count_blocks(blocks[partition], rows, batch_attributes),
                    block_partitions,
                )
                for partition_counts in other_counts:
                    counts += partition_counts
            return attribute_batch, summarize(DenseNeighborhoodCounts(relation, rows, counts))

        return map_in_threads(scan_batch, tasks, use_threads=is_threaded_by_row)

    def compute_class_counts(self, attributes: np.ndarray) -> np.ndarray:
        """Return the (attribute_count, class_count, row_count) counts of a whole scan."""
        counts = self.bitsets.relation.allocate_counts(len(attributes), len(self.rows))
        for attribute_batch, batch_counts in self.scan_attributes(attributes, lambda each: each):
            start = self.rows.searchsorted(batch_counts.rows[0])
            row_batch = slice(start, start + len(batch_counts.rows))
            counts[attribute_batch, :, row_batch] = batch_counts.by_class
        return counts

    def filter_pairs(
        self,
        attribute: int,
        row_mask: np.ndarray,
        pair_count: int,
        *,
        has_cached_counts: bool = False,
    ) -> RowPairs:
        """See `RowPairs.filter_pairs`.

        `has_cached_counts` means that the caller updates counts incrementally, which makes the
        dense form cheaper and so defers the conversion to sparse form.
        """
        filtered = replace(
            self,
            rows=self.rows[row_mask[self.rows]],
            selected_attributes=(*self.selected_attributes, attribute),
        )
        if pair_count <= filtered._compute_max_sparse_pair_count(has_cached_counts):
            return filtered._convert_to_sparse(pair_count)
        if len(filtered.rows) < _ROW_COMPACTION_THRESHOLD * len(self.rows):
            return filtered
        return replace(filtered, rows=self.rows)

    def try_to_sparse(self) -> SparseRowPairs | None:
        """Return these pairs in sparse form, or None if there are too many to benefit."""
        # The result is scanned only once or twice, so it must be sparser to repay its conversion.
        max_pair_count = self._compute_max_sparse_pair_count() // 4
        if not max_pair_count:
            return None
        try:
            return self._convert_to_sparse(max_pair_count, is_limit=True)
        except _PairLimitError:
            return None

    def iter_pairs(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the pairs of `rows` block by block, as positions in `rows` and their columns."""
        for block in iter_with_progress(self.bitsets.blocks):
            _, pair_mask = self.intersect_relations(block, rows)
            for row_batch in split_into_slices(len(rows), TILE_WORD_COUNT // block.word_count):
                positions, columns = block.unpack_bits(pair_mask[:, row_batch])
                yield positions + row_batch.start, columns

    def intersect_relations(
        self, block: ColumnBlock, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return two (word_count, row_count) bitsets of the pairs of `rows` within `block`.

        The first has the pairs that no selected attribute discerns. The second has those that at
        most one discerns in leave-one-out mode, and otherwise is the first.
        """
        indiscernible = np.repeat(block.all_columns_mask, len(rows), axis=1)
        pair_mask = indiscernible.copy() if self.is_leave_one_out else indiscernible
        attributes = np.array(sorted(self.selected_attributes), dtype=np.intp)
        for _, row_batch, tile in self.bitsets.iter_tiles(block, attributes, rows):
            indiscernible_view, pair_mask_view = (
                indiscernible[:, row_batch],
                pair_mask[:, row_batch],
            )
            for bitsets in tile:
                if self.is_leave_one_out:
                    pair_mask_view &= bitsets
                    pair_mask_view |= indiscernible_view
                indiscernible_view &= bitsets
        return indiscernible, pair_mask

    def _should_count_by_histogram(self, attributes: np.ndarray, row_count: int) -> bool:
        """Return whether cumulative histograms apply, and are faster than bitsets.

        They apply if nothing is selected and the attributes discern in one dimension only, as a
        neighborhood is then a contiguous run of the sorted values.
        """
        # Histograms are linear in the rows, and bitsets quadratic. Without them, an exact reduct
        # of 8,000 x 20 under the measure "pd" takes 1.4 times as long.
        relation = self.bitsets.relation
        is_discerning = relation.is_discerning[:, attributes]
        if (
            self.selected_attributes
            or not len(is_discerning)
            or is_discerning[1:].any()
            or relation.get_set_relations(attributes)
        ):
            return False
        cell_count = len(relation.class_sizes) * (relation.max_rank + row_count)
        return _HISTOGRAM_CELL_COST * cell_count < row_count * self.bitsets.word_count

    def _should_use_threads(self, attribute_count: int) -> bool:
        # A selected attribute is only intersected, which costs about a quarter of counting one.
        word_count = (
            len(self.rows)
            * self.bitsets.word_count
            * (attribute_count + len(self.selected_attributes) // 4)
        )
        return word_count > MIN_THREADED_WORD_COUNT

    def _split_rows(self, max_row_count: int, use_threads: bool) -> list[np.ndarray]:
        """Split `rows` into batches of near-equal size, equally many for each thread."""
        thread_count = THREAD_COUNT if use_threads else 1
        batches_per_thread = math.ceil(
            len(self.rows) / (thread_count * min(max_row_count, _MAX_BATCH_ROW_COUNT))
        )
        batches = np.array_split(self.rows, max(1, batches_per_thread) * thread_count)
        return [rows for rows in batches if len(rows)]

    def _count_blocks(
        self, blocks: list[ColumnBlock], rows: np.ndarray, attributes: np.ndarray
    ) -> np.ndarray:
        """Return (attribute_count, class_count, row_count) counts over the columns of `blocks`."""
        counts = self.bitsets.relation.allocate_counts(len(attributes), len(rows))
        total_counts = np.zeros_like(counts[:1])
        for block in iter_with_progress(blocks):
            indiscernible, pair_mask = self.intersect_relations(block, rows)
            # Removing an attribute admits the pairs that it alone discerns. So the pairs that one
            # other attribute discerns are counted, and subtracted from the total.
            counted_mask = pair_mask & ~indiscernible if self.is_leave_one_out else indiscernible
            self.bitsets.add_class_counts(block, attributes, rows, counted_mask, counts)
            if self.is_leave_one_out:
                block.add_class_counts(pair_mask[None], total_counts)
        return total_counts - counts if self.is_leave_one_out else counts

    def _compute_max_sparse_pair_count(self, has_cached_counts: bool = False) -> int:
        """Return the number of pairs up to which the sparse backend is faster."""
        word_count = len(self.rows) * self.bitsets.word_count
        if word_count * self.bitsets.relation.attribute_count < _MIN_WORD_COUNT_FOR_SPARSE:
            return 0
        is_cached = has_cached_counts or bool(self.bitsets.cached_blocks)
        min_sparsity = _MIN_SPARSITY_IF_CACHED if is_cached else _MIN_SPARSITY
        return min(word_count * BITS_PER_WORD // min_sparsity, _MAX_SPARSE_PAIR_COUNT)

    def _convert_to_sparse(self, pair_count: int, *, is_limit: bool = False) -> SparseRowPairs:
        """Convert the pairs, whose number is `pair_count`.

        If `is_limit`, their number is unknown, and a batch of rows that exceeds its proportion of
        `pair_count` raises `_PairLimitError`.
        """

        def convert_batch(rows: np.ndarray) -> PairChunk:
            position_parts, column_parts = [], []
            remaining_count = pair_count * len(rows) / len(self.rows) if is_limit else np.inf
            for block_positions, block_columns in self.iter_pairs(rows):
                remaining_count -= len(block_columns)
                if remaining_count < 0:
                    raise _PairLimitError
                # With 16 bits, the stable sort below is a radix sort.
                position_parts.append(block_positions.astype(np.uint16))
                column_parts.append(block_columns.astype(np.int32))
            positions, columns = np.concatenate(position_parts), np.concatenate(column_parts)
            del position_parts, column_parts
            report_progress()
            lengths = np.bincount(positions, minlength=len(rows))
            if len(self.bitsets.blocks) > 1:
                order = positions.argsort(kind="stable")
                report_progress()
                columns = columns.take(order, mode="wrap")
            return PairChunk(rows, lengths, columns)

        use_threads = self._should_use_threads(len(self.selected_attributes))
        # Smaller batches detect an exceeded limit sooner.
        batch_pair_count = _BATCH_PAIR_COUNT // 4 if is_limit else _BATCH_PAIR_COUNT
        max_row_count = max(
            _MIN_BATCH_ROW_COUNT, len(self.rows) * batch_pair_count // max(pair_count, 1)
        )
        row_batches = self._split_rows(max_row_count, use_threads)
        chunks = map_in_threads(convert_batch, row_batches, use_threads)
        return SparseRowPairs(self.bitsets.relation, rebalance_chunks(chunks))


def count_neighbors_by_class(
    bitsets: BitsetRelation, subset: Sequence[int], rows: np.ndarray
) -> DenseNeighborhoodCounts:
    """Return the neighborhood counts of the ascending `rows` under one attribute subset."""
    relation = bitsets.relation
    if len(subset):
        pairs = DenseRowPairs(bitsets, rows, tuple(subset[1:]))
        counts = pairs.compute_class_counts(np.array(subset[:1]))
    else:
        class_sizes = relation.class_sizes
        counts = np.broadcast_to(class_sizes[None, :, None], (1, len(class_sizes), len(rows)))
    return DenseNeighborhoodCounts(relation, rows, counts)
