"""Scores of single additions and removals by partition refinement, for the exact criteria."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..neighborhoods.partitions import (
    BATCH_KEY_COUNT,
    MAX_KEY_RANGE,
    EquivalenceRelation,
    PartitionCellCounts,
    count_keys,
    renumber_keys,
)
from ..parallel import split_into_slices
from ..progress import iter_with_progress
from .criteria import ExactCriterion


class PartitionScores(NamedTuple):
    """The (subset_count,) guiding entropies of some subsets, and whether each is sufficient."""

    entropy: np.ndarray
    is_sufficient: np.ndarray


class _Partition(NamedTuple):
    """The blocks of a subset, without those whose terms no further attribute can change."""

    rows: np.ndarray
    blocks: np.ndarray
    """Each row's block, numbered from 0."""
    resolved_term_sum: float
    """The sum of the entropy terms of the rows that were dropped."""
    full_ambiguity: int
    """The sum over `rows` of the criterion's ambiguity under all attributes."""


class _RowCounts(NamedTuple):
    """The `NeighborhoodSizes` of `rows` under one subset."""

    rows: np.ndarray
    size: np.ndarray
    same_class_count: np.ndarray


class PartitionScorer:
    """Replaces `AdditionScorer` and `RemovalScorer` if every attribute is an equivalence."""

    def __init__(self, relation: EquivalenceRelation, criterion: ExactCriterion) -> None:
        self._relation, self._criterion = relation, criterion
        self._is_evaluated = np.zeros(relation.row_count, dtype=bool)
        self._is_evaluated[criterion.rows] = True
        full_counts = criterion.full_counts
        self._full_terms = criterion.compute_entropy_terms(full_counts)[0] * self._is_evaluated
        self._full_ambiguities = criterion.compute_ambiguity(full_counts)[0] * self._is_evaluated
        rows = np.arange(relation.row_count, dtype=np.int64)
        full_ambiguity = int(self._full_ambiguities.sum(dtype=np.int64))
        single_block = _Partition(rows, np.zeros_like(rows), 0.0, full_ambiguity)
        self._root = self._partition = self._refine_partition(single_block, ())
        self._selected: list[int] = []

    def score_additions(
        self, selected: Sequence[int], candidates: Sequence[int]
    ) -> PartitionScores:
        """Score `selected` with each of `candidates` added; incrementally while it grows."""
        if list(selected[: len(self._selected)]) != self._selected:
            self._partition, self._selected = self._root, []
        partition = self._refine_partition(self._partition, selected[len(self._selected) :])
        self._partition, self._selected = partition, list(selected)
        relation, rows, attributes = self._relation, partition.rows, np.array(candidates)
        cell_keys = relation.compute_cell_keys(rows, partition.blocks)
        stride = (int(partition.blocks.max(initial=0)) + 1) << relation.class_bit_count
        scores = []
        batches = split_into_slices(len(attributes), BATCH_KEY_COUNT // max(1, len(rows)))
        for batch in iter_with_progress(batches):
            keys = relation.get_codes(attributes[batch], rows).astype(np.int64)
            keys *= stride
            keys += cell_keys
            code_count = max(relation.code_counts[index] for index in candidates[batch])
            scores.append(self._score_keys(partition, keys, code_count * stride))
        return _concatenate_scores(scores)

    def score_removals(self, subset: Sequence[int], attributes: Sequence[int]) -> PartitionScores:
        """Score `subset` with each of its `attributes` removed."""
        retained = sorted(set(subset) - set(attributes))
        partition = self._refine_partition(self._root, retained) if retained else self._root
        return self._score_all_but_one(partition, attributes)

    def _score_all_but_one(
        self, partition: _Partition, attributes: Sequence[int]
    ) -> PartitionScores:
        """Score `partition` refined by all `attributes` except one, for each in turn.

        A large problem is halved: each half is scored on the refinement by the other half.
        """
        relation, rows, count = self._relation, partition.rows, len(attributes)
        if not len(rows):
            return self._score_keys(partition, np.zeros((count, 0), dtype=np.int64), 0)
        stride = (int(partition.blocks.max()) + 1) << relation.class_bit_count
        code_counts = [relation.code_counts[index] for index in attributes]
        key_range = stride * math.prod(code_counts)
        if count > 1 and (count * len(rows) > BATCH_KEY_COUNT or count * key_range > MAX_KEY_RANGE):
            halves = attributes[: count // 2], attributes[count // 2 :]
            return _concatenate_scores(
                [
                    self._score_all_but_one(self._refine_partition(partition, other_half), half)
                    for half, other_half in iter_with_progress([halves, halves[::-1]])
                ]
            )
        # A key is a mixed-radix number, with one digit for each attribute.
        digits = relation.get_codes(np.array(attributes), rows).astype(np.int64)
        digits *= np.cumprod([stride, *code_counts[:-1]], dtype=np.int64)[:, None]
        keys = relation.compute_cell_keys(rows, partition.blocks) + digits.sum(axis=0)
        return self._score_keys(partition, keys - digits, key_range)

    def _refine_partition(self, partition: _Partition, attributes: Sequence[int]) -> _Partition:
        """Split the blocks by `attributes`, and drop those that have no unresolved row."""
        relation, rows = self._relation, partition.rows
        blocks = relation.refine_blocks(rows, partition.blocks, attributes)
        cells = renumber_keys(relation.compute_cell_keys(rows, blocks))
        block_sizes = np.bincount(blocks)
        is_unresolved = self._is_evaluated.take(rows) & self._criterion.is_unresolved(
            _RowCounts(rows, block_sizes.take(blocks), np.bincount(cells).take(cells))
        )
        if is_unresolved.all():
            return partition._replace(blocks=blocks)
        is_block_kept = np.zeros(len(block_sizes), dtype=bool)
        is_block_kept[blocks[is_unresolved]] = True
        is_kept = is_block_kept.take(blocks)
        dropped_rows = rows[~is_kept]
        return _Partition(
            rows[is_kept],
            is_block_kept.cumsum(dtype=np.int64).take(blocks[is_kept]) - 1,
            partition.resolved_term_sum + self._full_terms.take(dropped_rows).sum(),
            partition.full_ambiguity
            - int(self._full_ambiguities[dropped_rows].sum(dtype=np.int64)),
        )

    def _score_keys(
        self, partition: _Partition, keys: np.ndarray, key_range: int
    ) -> PartitionScores:
        """Score the subsets whose cells have the (subset_count, row_count) `keys`, in place."""
        criterion, subset_count = self._criterion, len(keys)
        term_sums = np.full(subset_count, partition.resolved_term_sum)
        is_sufficient = np.ones(subset_count, dtype=bool)
        if len(partition.rows):
            offsets = np.arange(subset_count, dtype=np.int64) * key_range
            if subset_count > 1:
                keys += offsets[:, None]
            cell_keys, cell_sizes = count_keys(keys, subset_count * key_range)
            weights = cell_sizes
            if len(criterion.rows) < self._relation.row_count:
                evaluated_keys, evaluated_counts = count_keys(
                    keys[:, self._is_evaluated[partition.rows]], subset_count * key_range
                )
                weights = np.zeros_like(cell_sizes)
                weights[cell_keys.searchsorted(evaluated_keys)] = evaluated_counts
            counts = PartitionCellCounts(self._relation, cell_keys, cell_sizes)
            starts = cell_keys.searchsorted(offsets.astype(cell_keys.dtype))
            term_sums += np.add.reduceat(criterion.compute_entropy_terms(counts) * weights, starts)
            ambiguities = np.add.reduceat(criterion.compute_ambiguity(counts) * weights, starts)
            is_sufficient = ambiguities == partition.full_ambiguity
        return PartitionScores(term_sums / max(1, len(criterion.rows)), is_sufficient)


def _concatenate_scores(parts: list[PartitionScores]) -> PartitionScores:
    return PartitionScores(*map(np.concatenate, zip(*parts, strict=True)))
