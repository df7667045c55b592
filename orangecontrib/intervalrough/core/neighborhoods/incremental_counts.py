"""Incremental update of the counts: subtract only the pairs that a new attribute discerns.

A selected attribute often discerns only a fifth of the pairs. With the rows sorted by its values,
those pairs lie in two corners of each class's submatrix, and the rest can be skipped.

A full recount with `DenseRowPairs` gives the same counts, but is no replacement for this module:
it rescans every remaining pair at each step, and takes 1.4 times as long on 16,000 x 20.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..parallel import THREAD_COUNT, map_in_threads
from ..progress import iter_with_progress, progress_scope
from .bitsets import BitsetRelation, ColumnBlock, find_consecutive_runs
from .counts import DenseNeighborhoodCounts, NeighborhoodCounts, RowPairs, SummaryT
from .dense_pairs import DenseRowPairs

# Attributes times classes times rows of the cached counts: 64 MB, unless a class is very large.
_MAX_CACHED_CELL_COUNT = 1 << 25
# A full recount is faster if an attribute affects more than this fraction of the pairs.
_MAX_AFFECTED_FRACTION = 0.6


def enable_incremental_counts(pairs: DenseRowPairs) -> RowPairs:
    """Wrap `pairs` in `IncrementalRowPairs` if that can save time.

    It cannot if the relation is cached, as sorting the rows would invalidate the cache, or if
    `pairs` covers only a sample of the rows, which is counted faster than all rows are sorted.
    """
    relation = pairs.bitsets.relation
    cell_count = relation.attribute_count * len(relation.class_sizes) * relation.row_count
    is_sample = 2 * len(pairs.rows) <= relation.row_count
    if pairs.bitsets.cached_blocks or cell_count > _MAX_CACHED_CELL_COUNT or is_sample:
        return pairs
    return IncrementalRowPairs(pairs)


@dataclass(eq=False)
class IncrementalRowPairs:
    """`RowPairs` that cache the counts of their last scan, and update them when filtered."""

    pairs: DenseRowPairs
    attributes: np.ndarray | None = None
    """The ascending attributes of the cached scan."""
    counts: np.ndarray | None = None
    """(attribute_count, class_count, row_count) counts of the cached scan."""

    def scan_attributes(
        self, attributes: np.ndarray, summarize: Callable[[NeighborhoodCounts], SummaryT]
    ) -> list[tuple[slice, SummaryT]]:
        """See `RowPairs.scan_attributes`."""
        relation, rows = self.pairs.bitsets.relation, self.pairs.rows
        if self.attributes is None or not np.isin(attributes, self.attributes).all():
            self.counts, self.attributes = self.pairs.compute_class_counts(attributes), attributes
        assert self.counts is not None
        counts = self.counts[self.attributes.searchsorted(attributes)]
        summary = summarize(DenseNeighborhoodCounts(relation, rows, counts))
        return [(slice(0, len(attributes)), summary)]

    def filter_pairs(self, attribute: int, row_mask: np.ndarray, pair_count: int) -> RowPairs:
        """See `RowPairs.filter_pairs`."""
        with progress_scope(0.03):
            removed_pairs = _RemovedPairs(self.pairs, attribute)
        should_update = (
            self.counts is not None and removed_pairs.affected_fraction < _MAX_AFFECTED_FRACTION
        )
        filtered = self.pairs.filter_pairs(
            attribute, row_mask, pair_count, has_cached_counts=should_update
        )
        if not isinstance(filtered, DenseRowPairs):
            return filtered
        if not should_update:
            return IncrementalRowPairs(filtered)
        assert self.attributes is not None and self.counts is not None
        is_candidate = self.attributes != attribute
        candidates = self.attributes[is_candidate]
        counts = self.counts[is_candidate].take(self.pairs.rows.searchsorted(filtered.rows), axis=2)
        counts -= removed_pairs.compute_class_counts(candidates).take(filtered.rows, axis=2)
        return IncrementalRowPairs(filtered, candidates, counts)


class _RemovedPairs:
    """The subset of `pairs` that `attribute` discerns, in a relation sorted by that attribute."""

    def __init__(self, pairs: DenseRowPairs, attribute: int) -> None:
        relation = pairs.bitsets.relation
        sort_keys = (
            [relation.set_relations[attribute].codes]
            if attribute in relation.set_relations
            else relation.lower[::-1, attribute]
        )
        self._order = np.lexsort((*sort_keys, relation.classes))
        rows = np.flatnonzero(np.isin(self._order, pairs.rows))
        bitsets = BitsetRelation(relation.reorder_rows(self._order))
        self._pairs = DenseRowPairs(bitsets, rows, pairs.selected_attributes)
        self._attribute = attribute
        self._affected_rows_by_block = [
            rows[~bitsets.relation.is_related_to_all(attribute, block.columns)[rows]]
            for block in bitsets.blocks
        ]

    @property
    def affected_fraction(self) -> float:
        """The fraction of the rows that must be recounted, averaged over the blocks."""
        row_counts = [len(rows) for rows in self._affected_rows_by_block]
        return float(np.mean(row_counts)) / len(self._pairs.rows)

    def _compute_pair_mask(self, block: ColumnBlock, rows: np.ndarray) -> np.ndarray:
        """Return the (word_count, row_count) bitsets of the removed pairs within `block`."""
        pair_mask = self._pairs.intersect_relations(block, rows)[0]
        attributes = np.array([self._attribute])
        for _, row_batch, tile in self._pairs.bitsets.iter_tiles(block, attributes, rows):
            pair_mask[:, row_batch] &= ~tile[0]
        return pair_mask

    def compute_class_counts(self, attributes: np.ndarray) -> np.ndarray:
        """Count the removed pairs that each of `attributes` does not discern.

        The result has shape (attribute_count, class_count, row_count), with all rows of the
        unsorted relation.
        """
        bitsets = self._pairs.bitsets
        relation, blocks = bitsets.relation, bitsets.blocks

        def count_partition(thread_index: int) -> np.ndarray:
            totals = relation.allocate_counts(len(attributes), relation.row_count)
            for block in iter_with_progress(blocks[thread_index::THREAD_COUNT]):
                rows = self._affected_rows_by_block[block.index]
                if not len(rows):
                    continue
                pair_mask = self._compute_pair_mask(block, rows)
                counts = relation.allocate_counts(len(attributes), len(rows))
                bitsets.add_class_counts(block, attributes, rows, pair_mask, counts)
                for run in find_consecutive_runs(rows):  # slices are much faster than index arrays
                    row_slice = slice(rows[run.start], rows[run.stop - 1] + 1)
                    totals[:, block.class_slice, row_slice] += counts[:, block.class_slice, run]
            return totals

        totals, *other_totals = map_in_threads(count_partition, range(THREAD_COUNT))
        for partition_totals in other_totals:
            totals += partition_totals
        return totals.take(self._order.argsort(), axis=2)
