"""The counting backend for equivalence relations, whose neighborhoods are blocks of a partition.

It stores one block index for each row, and no pairs. A cell is the part of a block that has one
decision class. Keys are counted by histogram if their range is small, and otherwise by sorting.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..dataset import AttributeKind, IntervalDataset
from ..distances.similarity import SimilarityMeasure, compute_max_dissimilarity
from ..parallel import split_into_slices
from ..progress import report_progress
from .counts import DenseNeighborhoodCounts
from .relation import LabeledRows, build_set_relation, compute_discerning_boxes

BATCH_KEY_COUNT = 1 << 16
"""Attributes times rows that are counted at once, so that their keys stay in the CPU cache."""
MAX_KEY_RANGE = 1 << 62
# Up to this many bins per key, a lookup table renumbers keys faster than a sort.
_MAX_BINS_PER_KEY = 4


@dataclass(frozen=True, eq=False)
class EquivalenceRelation(LabeledRows):
    """The equivalence classes of all attributes, for rows that are sorted by class."""

    codes: np.ndarray
    """(attribute_count, row_count) each row's equivalence class."""
    code_counts: list[int]
    """For each attribute, its maximum code plus 1."""
    classes: np.ndarray

    @cached_property
    def class_bit_count(self) -> int:
        """The number of low bits of a cell's key that hold its decision class."""
        return (len(self.class_sizes) - 1).bit_length()

    def compute_cell_keys(self, rows: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        """Return a key for the block and the decision class of each of `rows`."""
        return (blocks << self.class_bit_count) + self.classes.take(rows)

    def refine_blocks(
        self, rows: np.ndarray, blocks: np.ndarray, attributes: Sequence[int]
    ) -> np.ndarray:
        """Split the `blocks` of the ascending `rows` by `attributes`, and number them from 0."""
        keys, key_range = blocks.astype(np.int64), int(blocks.max(initial=0)) + 1
        for attribute in attributes:
            if key_range * self.code_counts[attribute] > MAX_KEY_RANGE:
                report_progress()
                keys = renumber_keys(keys)
                key_range = int(keys.max(initial=0)) + 1
            keys *= self.code_counts[attribute]
            keys += self.get_codes(attribute, rows)
            key_range *= self.code_counts[attribute]
        return renumber_keys(keys)

    def get_codes(self, attributes: int | np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return the codes of one or several `attributes` in the ascending `rows`."""
        codes = self.codes[attributes]
        return codes if len(rows) == self.row_count else codes.take(rows, axis=-1, mode="wrap")

    def count_neighbors(self, subset: Sequence[int], rows: np.ndarray) -> DenseNeighborhoodCounts:
        """Return the neighborhood counts of `rows` under one attribute subset."""
        all_rows = np.arange(self.row_count)
        blocks = self.refine_blocks(all_rows, np.zeros_like(all_rows), subset)
        counts, counted_blocks = self.allocate_counts(1, len(rows)), blocks[rows]
        for index, class_blocks in enumerate(np.split(blocks, self.class_sizes.cumsum()[:-1])):
            counts[0, index] = np.bincount(class_blocks, minlength=len(blocks)).take(counted_blocks)
        return DenseNeighborhoodCounts(self, rows, counts)


def renumber_keys(keys: np.ndarray) -> np.ndarray:
    """Return the index of each of the non-negative 1-D `keys` among the sorted distinct keys."""
    key_range = int(keys.max(initial=0)) + 1
    if key_range > _MAX_BINS_PER_KEY * len(keys):
        return np.unique(keys, return_inverse=True)[1].astype(np.int64, copy=False)
    is_present = np.zeros(key_range, dtype=bool)
    is_present[keys] = True
    return is_present.cumsum(dtype=np.int64).take(keys, mode="wrap") - 1


def count_keys(keys: np.ndarray, key_range: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct `keys`, which are below `key_range`, and the count of each.

    `keys` is 2-D, and each row's keys must exceed those of the previous row.
    """
    if key_range <= keys.size:
        histogram = np.bincount(keys.ravel())
        distinct_keys = np.flatnonzero(histogram > 0)
        return distinct_keys, histogram.take(distinct_keys)
    dtype = np.int32 if key_range <= np.iinfo(np.int32).max else np.int64
    sorted_keys = keys.astype(dtype, order="C")
    sorted_keys.sort(axis=1)
    flat_keys = sorted_keys.ravel()
    is_boundary = np.ones(keys.size + 1, dtype=bool)
    np.not_equal(flat_keys[1:], flat_keys[:-1], out=is_boundary[1:-1])
    boundaries = np.flatnonzero(is_boundary)
    return flat_keys.take(boundaries[:-1]), boundaries[1:] - boundaries[:-1]


class PartitionCellCounts:
    """`NeighborhoodStatistics` with one entry for each cell, which holds for all of its rows.

    `cell_keys` and `cell_sizes` are the results of `count_keys`.
    """

    def __init__(
        self, relation: EquivalenceRelation, cell_keys: np.ndarray, cell_sizes: np.ndarray
    ) -> None:
        self._relation = relation
        self.same_class_count = cell_sizes
        block_keys = cell_keys >> relation.class_bit_count
        self._blocks = np.zeros(len(cell_keys), dtype=np.intp)
        np.not_equal(block_keys[1:], block_keys[:-1], out=self._blocks[1:])
        self._blocks.cumsum(out=self._blocks)
        self._block_sizes = np.bincount(self._blocks, cell_sizes).astype(np.int64)
        self.size = self._block_sizes.take(self._blocks, mode="wrap")

    @property
    def distinct_class_count(self) -> np.ndarray:
        return np.bincount(self._blocks).take(self._blocks, mode="wrap")

    @property
    def conditional_entropy(self) -> np.ndarray:
        x_log_x = self._relation.x_log_x_table
        class_terms = np.bincount(self._blocks, x_log_x.take(self.same_class_count, mode="wrap"))
        block_terms = x_log_x.take(self._block_sizes, mode="wrap") - class_terms
        return block_terms.take(self._blocks, mode="wrap")


def build_equivalence_relation(
    dataset: IntervalDataset,
    rows: np.ndarray,
    classes: np.ndarray,
    alpha: float,
    measure: SimilarityMeasure,
    use_covering: bool,
) -> EquivalenceRelation | None:
    """Return the relation of `rows` if it is an equivalence on every attribute, or else None.

    `classes` has the ascending class codes of `rows`. A missing value is similar to all others,
    which breaks transitivity.
    """
    if np.isnan(dataset.lo.max(axis=0).take(rows)).any():
        return None
    max_dissimilarity = compute_max_dissimilarity(alpha)
    codes = np.empty((len(dataset.attributes), len(rows)), dtype=np.int32)
    for kind in AttributeKind.INTERVAL, AttributeKind.NUMBER:
        # Most relations are not transitive, which the first attribute alone shows.
        first, others = np.split(dataset.find_attributes(kind), [1])
        slices = split_into_slices(len(others), BATCH_KEY_COUNT // len(rows))
        for batch in filter(len, [first, *(others[each] for each in slices)]):
            report_progress()
            lo, hi = (bounds[batch].take(rows, axis=1) for bounds in (dataset.lo, dataset.hi))
            keys = np.zeros(lo.shape, dtype=np.int64)
            for box in compute_discerning_boxes(kind, lo, hi, measure, max_dissimilarity):
                if (cliques := _find_cliques(*box)) is None:
                    return None
                keys = keys * len(rows) + cliques
            codes[batch] = [renumber_keys(attribute_keys) for attribute_keys in keys]
    for index in dataset.find_attributes(AttributeKind.SET):
        set_relation = build_set_relation(
            dataset.attributes[index], dataset.lo[index].take(rows), max_dissimilarity, use_covering
        )
        is_related = set_relation.is_related[:-1, :-1]
        representatives = is_related.argmax(axis=1)
        if (is_related != (representatives[:, None] == representatives)).any():
            return None
        codes[index] = representatives[set_relation.codes]
    for index in dataset.find_attributes(AttributeKind.CATEGORY):
        codes[index] = dataset.lo[index].take(rows)
    code_counts = (codes.max(axis=1) + 1).tolist()
    compact_codes = codes.astype(np.min_scalar_type(max(code_counts)))
    return EquivalenceRelation(compact_codes, code_counts, classes)


def _find_cliques(centers: np.ndarray, half_widths: np.ndarray) -> np.ndarray | None:
    """Number each attribute's groups of overlapping boxes; None unless overlap is transitive.

    `centers` and the result have shape (attribute_count, row_count).
    """
    starts, ends = centers - half_widths, centers + half_widths
    order = starts.argsort(axis=1)
    starts, ends = np.take_along_axis(starts, order, 1), np.take_along_axis(ends, order, 1)
    is_group_start = np.ones(starts.shape, dtype=bool)
    is_group_start[:, 1:] = starts[:, 1:] > np.maximum.accumulate(ends, axis=1)[:, :-1]
    offsets = np.flatnonzero(is_group_start)
    max_starts = np.maximum.reduceat(starts.ravel(), offsets)
    if (max_starts > np.minimum.reduceat(ends.ravel(), offsets)).any():
        return None
    cliques = np.empty(starts.shape, dtype=np.int64)
    np.put_along_axis(cliques, order, is_group_start.cumsum(axis=1) - 1, 1)
    return cliques
