"""Neighborhoods as bitsets, computed tile by tile with no pairwise arithmetic.

Each comparison of box edges selects a contiguous run of a sorted order. A row's neighborhood
within a block of columns is therefore the AND of at most four entries of sweep tables, which
hold the bitsets of such runs. A *column* is a row in its role as a candidate neighbor.

A tile has shape (attribute_count, word_count, row_count), so that a sum over words is a
vectorized addition.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ..parallel import map_in_threads, split_into_slices
from ..progress import report_progress
from .popcount import count_bits
from .relation import NeighborhoodRelation

BITS_PER_WORD = 64
_LOG2_BITS_PER_WORD = 6
# A sort key holds a column's bit index in this many low bits, so a block has at most 64 words.
_BIT_INDEX_WIDTH = 12
# The sweep table of a larger block would not fit the CPU cache. That matters less if the relation
# is cached, as each table is then built only once.
_MAX_BLOCK_WORD_COUNT = 16
_MAX_CACHED_BLOCK_WORD_COUNT = 48
# Large enough to amortize Python's overhead, and small enough for the CPU cache.
TILE_WORD_COUNT = 1 << 17
# Building sweep tables takes many small operations, so this many times more attributes are batched.
_UNCACHED_TILE_FACTOR = 4
# Below this amount of work, starting threads costs more than it saves.
MIN_THREADED_WORD_COUNT = 1 << 23
# A relation of up to 128 MB is cached whole. The tiles of a larger one are recomputed on each use.
_MAX_CACHE_BYTES = 1 << 27

TileReader = Callable[[slice], np.ndarray]
"""Maps a slice of the rows that the reader was built for to the tile of their neighborhoods."""


@dataclass(frozen=True, eq=False)
class ColumnBlock:
    """Consecutive columns and their bit layout.

    Each decision class starts on a new word, so that class counts are sums over whole words.
    """

    index: int
    columns: slice
    bit_indices: np.ndarray
    """(column_count,) each column's bit within the block."""
    word_classes: np.ndarray
    """(word_count,) each word's decision class."""

    @property
    def class_slice(self) -> slice:
        return slice(int(self.word_classes[0]), int(self.word_classes[-1]) + 1)

    @property
    def word_count(self) -> int:
        return len(self.word_classes)

    @cached_property
    def all_columns_mask(self) -> np.ndarray:
        """The (word_count, 1) bitset of all the block's columns."""
        return self.pack_bits(np.ones((1, len(self.bit_indices)), dtype=bool))

    def pack_bits(self, mask: np.ndarray) -> np.ndarray:
        """Pack a (row_count, column_count) boolean mask into (word_count, row_count) bitsets."""
        padded = np.zeros((len(mask), self.word_count * BITS_PER_WORD), dtype=bool)
        padded[:, self.bit_indices] = mask
        return np.packbits(padded, axis=1, bitorder="little").view(np.uint64).T.copy()

    def unpack_bits(self, bitsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the row and column of each set bit in (word_count, row_count) `bitsets`.

        The result is sorted by row, and then by column.
        """
        bitsets = np.ascontiguousarray(bitsets.T)
        nonzero_words = np.flatnonzero(bitsets != 0)
        bits = np.unpackbits(bitsets.take(nonzero_words).view(np.uint8), bitorder="little")
        set_bits = np.flatnonzero(bits.view(bool))
        rows, word_offsets = np.divmod(nonzero_words, self.word_count)
        first_columns = self.columns.start + self.bit_indices.searchsorted(
            np.arange(self.word_count) * BITS_PER_WORD
        )
        word_indices, bit_offsets = set_bits >> _LOG2_BITS_PER_WORD, set_bits & (BITS_PER_WORD - 1)
        return rows[word_indices], first_columns[word_offsets][word_indices] + bit_offsets

    @cached_property
    def _class_runs(self) -> list[tuple[slice, slice, int]]:
        """(words, classes, words per class) of each run of classes with equal word counts."""
        unique = np.unique(self.word_classes, return_index=True, return_counts=True)
        classes, first_words, word_counts = (array.tolist() for array in unique)
        boundaries = np.flatnonzero(np.diff(word_counts, prepend=0, append=0)).tolist()
        runs = []
        for start, stop in pairwise(boundaries):
            last, words_per_class = stop - 1, word_counts[start]
            words = slice(first_words[start], first_words[last] + words_per_class)
            runs.append((words, slice(classes[start], classes[last] + 1), words_per_class))
        return runs

    def add_class_counts(self, tile: np.ndarray, counts: np.ndarray) -> None:
        """Add the set bits of `tile` to (attribute_count, class_count, row_count) `counts`."""
        bit_counts = count_bits(tile)
        for words, classes, words_per_class in self._class_runs:
            run_counts = bit_counts[:, words]
            if words_per_class > 1:
                shape = len(run_counts), -1, words_per_class, run_counts.shape[2]
                run_counts = np.add.reduce(run_counts.reshape(shape), axis=2, dtype=np.uint16)
            counts[:, classes] += run_counts


def count_words(bit_count: Any) -> Any:
    """Return the number of words that hold `bit_count` bits, for an integer or an array."""
    return (bit_count + BITS_PER_WORD - 1) // BITS_PER_WORD


def _split_into_blocks(relation: NeighborhoodRelation, max_word_count: int) -> list[ColumnBlock]:
    class_sizes = relation.class_sizes
    word_counts = count_words(class_sizes)
    padding = word_counts * BITS_PER_WORD - class_sizes
    preceding_padding = np.cumsum(padding) - padding
    bit_indices = np.arange(relation.row_count) + preceding_padding[relation.classes]
    word_classes = np.repeat(np.arange(len(class_sizes)), word_counts)
    blocks = []
    for index, words in enumerate(split_into_slices(len(word_classes), max_word_count)):
        start_bit, stop_bit = words.start * BITS_PER_WORD, words.stop * BITS_PER_WORD
        columns = slice(*np.searchsorted(bit_indices, [start_bit, stop_bit]))
        blocks.append(
            ColumnBlock(index, columns, bit_indices[columns] - start_bit, word_classes[words])
        )
    return blocks


def _build_sweep_table(
    block: ColumnBlock,
    toggle_ranks: list[np.ndarray],
    query_ranks: np.ndarray,
    max_rank: int,
    *,
    is_initially_full: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Sweep a rank from 1 to `max_rank`, and record the bitset after each toggle.

    Parameters
    ----------
    block : ColumnBlock
    toggle_ranks : list of ndarray of shape (attribute_count, column_count)
        The ranks at which each column's bit is flipped.
    query_ranks : ndarray of shape (attribute_count, row_count)
        The ranks to look up. Rank 0 selects all columns.
    max_rank : int
    is_initially_full : bool
        Whether the sweep starts with all columns set, or with none.

    Returns
    -------
    table : ndarray of shape (word_count, attribute_count * entry_count)
    entry_indices : ndarray of shape (attribute_count, row_count)
        The entry of `table` for each of `query_ranks`.
    """
    # An event packs a rank and a bit index into one integer, so that one sort orders both.
    events = np.hstack(
        [(ranks.astype(np.int64) << _BIT_INDEX_WIDTH) | block.bit_indices for ranks in toggle_ranks]
    )
    events.sort(axis=1)
    attribute_count, entry_count = len(events), events.shape[1] + 2
    entries = np.arange(attribute_count * entry_count).reshape(attribute_count, entry_count)
    table = np.zeros((block.word_count, attribute_count, entry_count), dtype=np.uint64)
    # The table first holds XOR deltas. Entry 0 sets all columns, and entry 1 clears them again
    # unless the sweep starts full.
    table[:, :, 0] = block.all_columns_mask
    if not is_initially_full:
        table[:, :, 1] = block.all_columns_mask
    bit_masks = 1 << (events & (BITS_PER_WORD - 1)).astype(np.uint64)
    word_indices = (events >> _LOG2_BITS_PER_WORD) & (BITS_PER_WORD - 1)
    table.put(word_indices * entries.size + entries[:, 2:], bit_masks)
    np.bitwise_xor.accumulate(table, axis=2, out=table)

    # Each entry is valid from its start rank up to that of the next.
    start_ranks = np.empty((attribute_count, entry_count + 1), dtype=np.intp)
    start_ranks[:, :2] = (0, 1)
    start_ranks[:, 2:-1] = np.maximum(events >> _BIT_INDEX_WIDTH, 1)
    start_ranks[:, -1] = max_rank + 1
    entry_by_rank = np.repeat(entries, np.diff(start_ranks).ravel())
    if attribute_count > 1:
        query_ranks = query_ranks + np.arange(attribute_count)[:, None] * (max_rank + 1)
    return table.reshape(block.word_count, -1), _take_unchecked(entry_by_rank, query_ranks, 0)


def find_consecutive_runs(values: np.ndarray) -> list[slice]:
    """Return the maximal slices of ascending integers `values` that have no gap."""
    run_starts = np.flatnonzero(np.diff(values) != 1) + 1
    return [slice(start, stop) for start, stop in pairwise([0, *run_starts.tolist(), len(values)])]


def _take_or_view(array: np.ndarray, indices: np.ndarray, axis: int) -> np.ndarray:
    """Select ascending `indices` along `axis`; as a view if they are consecutive."""
    first, last = int(indices[0]), int(indices[-1])
    if last - first >= len(indices):
        return _take_unchecked(array, indices, axis)
    return array[(slice(None),) * axis + (slice(first, last + 1),)]


def _take_unchecked(array: np.ndarray, indices: np.ndarray, axis: int) -> np.ndarray:
    return array.take(indices, axis, mode="wrap")  # no index wraps; this mode is the fastest


class BitsetRelation:
    """Tiles of each attribute's relation, cached if they fit `_MAX_CACHE_BYTES`."""

    def __init__(self, relation: NeighborhoodRelation) -> None:
        self.relation = relation
        self.word_count = int(count_words(relation.class_sizes).sum())
        total_word_count = relation.attribute_count * relation.row_count * self.word_count
        is_cacheable = 8 * total_word_count <= _MAX_CACHE_BYTES
        self.blocks = _split_into_blocks(
            relation, _MAX_CACHED_BLOCK_WORD_COUNT if is_cacheable else _MAX_BLOCK_WORD_COUNT
        )
        self.cached_blocks: list[np.ndarray] = []
        """Each block's tile of all attributes and rows; empty if the relation is too large."""
        if is_cacheable:
            self._fill_cache(use_threads=total_word_count > MIN_THREADED_WORD_COUNT)

    def _fill_cache(self, use_threads: bool) -> None:
        attributes = np.arange(self.relation.attribute_count)
        rows = np.arange(self.relation.row_count)
        tiles = [
            np.empty((len(attributes), block.word_count, len(rows)), np.uint64)
            for block in self.blocks
        ]

        def fill_tile(task: tuple[ColumnBlock, slice]) -> None:
            block, attribute_batch = task
            read_tile = self._build_sweep_reader(block, attributes[attribute_batch], rows)
            tiles[block.index][attribute_batch] = read_tile(slice(None))

        tasks = [
            (block, attribute_batch)
            for block in self.blocks
            for attribute_batch in split_into_slices(
                len(attributes), TILE_WORD_COUNT // (len(rows) * block.word_count)
            )
        ]
        map_in_threads(fill_tile, tasks, use_threads)
        self.cached_blocks = tiles

    def iter_tiles(
        self, block: ColumnBlock, attributes: np.ndarray, rows: np.ndarray
    ) -> Iterator[tuple[slice, slice, np.ndarray]]:
        """Yield a slice of `attributes`, a slice of `rows`, and their tile within `block`.

        Both arrays must be ascending. A cached tile may be a view: do not modify it.
        """
        is_cached = bool(self.cached_blocks)
        # Without the cache, each attribute needs a sweep table, however few rows are requested.
        entry_count = len(rows) if is_cached else max(len(rows), 2 * len(block.bit_indices))
        max_word_count = TILE_WORD_COUNT if is_cached else _UNCACHED_TILE_FACTOR * TILE_WORD_COUNT
        attribute_batches = split_into_slices(
            len(attributes), max_word_count // (entry_count * block.word_count)
        )
        if is_cached and len(attribute_batches) < len(attributes):
            # The cache reader slices a view, so a batch must hold consecutive attributes.
            runs = find_consecutive_runs(attributes)
            starts = sorted({batch.start for batch in attribute_batches + runs})
            attribute_batches = [
                slice(start, stop) for start, stop in pairwise([*starts, len(attributes)])
            ]
        build_reader = self._build_cache_reader if is_cached else self._build_sweep_reader
        row_batches = split_into_slices(len(rows), 3 * TILE_WORD_COUNT // block.word_count)
        for attribute_batch in attribute_batches:
            report_progress()
            read_tile = build_reader(block, attributes[attribute_batch], rows)
            for row_batch in row_batches:
                yield attribute_batch, row_batch, read_tile(row_batch)

    def add_class_counts(
        self,
        block: ColumnBlock,
        attributes: np.ndarray,
        rows: np.ndarray,
        pair_mask: np.ndarray,
        counts: np.ndarray,
    ) -> None:
        """Add to `counts` the pairs in `pair_mask` that each attribute does not discern.

        `pair_mask` has shape (word_count, row_count), and `counts` has shape
        (attribute_count, class_count, row_count).
        """
        for attribute_batch, row_batch, tile in self.iter_tiles(block, attributes, rows):
            output = None if self.cached_blocks else tile  # a cached tile is read-only
            masked_tile = np.bitwise_and(tile, pair_mask[:, row_batch], out=output)
            block.add_class_counts(masked_tile, counts[attribute_batch, :, row_batch])

    def _build_cache_reader(
        self, block: ColumnBlock, attributes: np.ndarray, rows: np.ndarray
    ) -> TileReader:
        tile = self.cached_blocks[block.index][attributes[0] : attributes[-1] + 1]
        return lambda row_batch: _take_or_view(tile, rows[row_batch], 2)

    def _build_sweep_reader(
        self, block: ColumnBlock, attributes: np.ndarray, rows: np.ndarray
    ) -> TileReader:
        relation = self.relation

        def build_table(
            toggle_ranks: list[np.ndarray], query_edges: np.ndarray, is_initially_full: bool = False
        ) -> tuple[np.ndarray, np.ndarray]:
            query_ranks = _take_or_view(_take_or_view(query_edges, attributes, 0), rows, 1)
            max_rank = relation.max_rank + 1
            return _build_sweep_table(
                block, toggle_ranks, query_ranks, max_rank, is_initially_full=is_initially_full
            )

        sweep_tables = []
        for dimension in np.flatnonzero(relation.is_discerning[:, attributes].any(axis=1)).tolist():
            starts = relation.lower[dimension, attributes, block.columns]
            stops = relation.upper[dimension, attributes, block.columns] + 1
            if relation.has_point_queries(dimension, attributes):
                sweep_tables.append(build_table([starts, stops], relation.query_points[dimension]))
            else:
                sweep_tables += [
                    build_table([starts], relation.query_upper[dimension]),
                    build_table([stops], relation.query_lower[dimension], is_initially_full=True),
                ]
        set_tables = [
            (
                position,
                block.pack_bits(set_relation.is_related[:, set_relation.codes[block.columns]]),
                set_relation.codes,
            )
            for position, set_relation in relation.get_set_relations(attributes)
        ]

        def read_tile(row_batch: slice) -> np.ndarray:
            tile = None
            for table, entry_indices in sweep_tables:
                bitsets = _take_unchecked(table, entry_indices[:, row_batch], 1)
                tile = bitsets if tile is None else np.bitwise_and(tile, bitsets, out=tile)
            if tile is None:
                tile = np.tile(
                    block.all_columns_mask[:, None], (1, len(attributes), len(rows[row_batch]))
                )
            for position, table, codes in set_tables:
                tile[:, position] = _take_unchecked(table, codes[rows[row_batch]], 1)
            return tile.swapaxes(0, 1)

        return read_tile
