"""Dai's entropies of an attribute subset, and its positive region, boundary and approximations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..model_selection.groups import SampleGroups
from ..neighborhoods.counts import NeighborhoodCounts, RowPairs
from ..neighborhoods.dense_pairs import DenseRowPairs
from ..neighborhoods.sparse_pairs import PairComparator
from ..parallel import split_into_slices
from ..progress import iter_with_progress
from .subset_evaluation import SubsetEvaluator

# Pairs times attributes that are compared at once. It bounds the memory.
_BATCH_CELL_COUNT = 1 << 22


@dataclass(frozen=True, eq=False)
class DaiEntropies:
    """The result of `EntropyReduct.dai_entropies`: the three entropies of Dai et al., in bits.

    Entry 0 of each array is for the empty set, and entry k for the first k selected attributes.

    Attributes
    ----------
    information : ndarray of shape (step_count + 1,)
        The information entropy of the neighborhoods.
    conditional : ndarray of shape (step_count + 1,) or None
        The conditional entropy of the class. None if the search uses no class.
    joint : ndarray of shape (step_count + 1,) or None
        The sum of the two. None if the search uses no class.
    """

    information: np.ndarray
    conditional: np.ndarray | None

    @property
    def joint(self) -> np.ndarray | None:
        """The sum of `information` and `conditional`; None without a class."""
        return None if self.conditional is None else self.information + self.conditional


def compute_dai_entropies(evaluator: SubsetEvaluator, attributes: Sequence[int]) -> DaiEntropies:
    """Return the entropies of each prefix of `attributes`, starting with the empty one."""
    row_count = evaluator.row_count

    def sum_terms(counts: NeighborhoodCounts) -> np.ndarray:
        fractions = counts.size / row_count
        information = (fractions * np.log2(1 / fractions)).sum()
        pair_count = counts.size.sum(dtype=np.int64)  # can exceed int32 from 46,341 rows
        return np.array([information, counts.conditional_entropy.sum(), pair_count])

    totals = [sum_terms(evaluator.count_neighbors(()))]
    pairs: RowPairs | None = None
    for step, attribute in enumerate(iter_with_progress(attributes)):
        if evaluator.equivalence_relation:
            totals.append(sum_terms(evaluator.count_neighbors(attributes[: step + 1])))
            continue
        if pairs is None:
            pairs = DenseRowPairs(evaluator.bitsets, np.arange(row_count))
        else:
            row_mask, pair_count = np.ones(row_count, dtype=bool), int(totals[-1][2])
            pairs = pairs.filter_pairs(attributes[step - 1], row_mask, pair_count)
        summaries = pairs.scan_attributes(np.array([attribute]), sum_terms)
        totals.append(np.sum([sums for _, sums in summaries], axis=0))
    information, conditional, _ = np.transpose(totals)
    return DaiEntropies(information, conditional / row_count if evaluator.uses_class else None)


@dataclass(frozen=True, eq=False)
class Regions:
    """The result of `EntropyReduct.regions`: each row's neighborhood under an attribute subset.

    Rows are in the order of the input table. A neighborhood includes the row itself. The fields
    that may be None are None if the search uses no class.

    Attributes
    ----------
    neighborhood_sizes : ndarray of shape (row_count,)
        The size of each neighborhood; 0 for a row that has no value or no class.
    class_codes : ndarray of shape (class_count,)
        The ascending codes of the classes that occur. They label the class axis of other arrays.
    possible_classes : ndarray of bool of shape (row_count, class_count) or None
        Whether the class occurs in the row's neighborhood: the generalized decision (Dai et al.,
        Definition 4).
    consistent : bool or None
        Whether the boundary region of all attributes is empty.
    same_class_counts : ndarray of shape (row_count,) or None
        The number of rows in the neighborhood that have the row's class.
    max_other_class_counts : ndarray of shape (row_count,) or None
        The largest count of any other class in the neighborhood.
    top_other_class_codes : ndarray of shape (row_count,) or None
        The code of the class with that count.
    group_kind : {"rows", "subjects", "time"}
        Unless it is "rows", a neighborhood excludes the other rows of the row's subject or time
        block.
    positive_mask : ndarray of bool of shape (row_count,)
        Whether the row is in the positive region, that is, its neighborhood has one class.
    boundary_rows : ndarray of int
        The indices of the rows whose neighborhood has several classes.
    minority_rows : ndarray of int
        The `boundary_rows` whose class is outnumbered by another among their neighbors.
    lower_approximation_sizes : ndarray of shape (class_count,)
        For each class, the number of rows whose neighborhood has only that class.
    upper_approximation_sizes : ndarray of shape (class_count,)
        For each class, the number of rows whose neighborhood contains that class.
    """

    neighborhood_sizes: np.ndarray
    class_codes: np.ndarray
    possible_classes: np.ndarray | None = None
    consistent: bool | None = None
    same_class_counts: np.ndarray | None = None
    max_other_class_counts: np.ndarray | None = None
    top_other_class_codes: np.ndarray | None = None
    group_kind: str = "rows"

    @property
    def positive_mask(self) -> np.ndarray:
        """The (row_count,) mask of the positive region."""
        return self._possible_class_mask.sum(axis=1) == 1

    @property
    def boundary_rows(self) -> np.ndarray:
        """The rows of the boundary region, by ascending fraction of neighbors of their class."""
        if self.same_class_counts is None:
            return np.arange(0)
        rows = np.flatnonzero(self.same_class_counts < self.neighborhood_sizes)
        agreement = (self.same_class_counts[rows] - 1) / (self.neighborhood_sizes[rows] - 1)
        return rows[np.lexsort((-self.neighborhood_sizes[rows], agreement))]

    @property
    def minority_rows(self) -> np.ndarray:
        """The `boundary_rows` whose class another outnumbers, not counting the row itself."""
        rows = self.boundary_rows
        if self.same_class_counts is None or self.max_other_class_counts is None:
            return rows
        return rows[self.max_other_class_counts[rows] > self.same_class_counts[rows] - 1]

    @property
    def lower_approximation_sizes(self) -> np.ndarray:
        """The (class_count,) size of each class's lower approximation."""
        return self._possible_class_mask[self.positive_mask].sum(axis=0)

    @property
    def upper_approximation_sizes(self) -> np.ndarray:
        """The (class_count,) size of each class's upper approximation."""
        return self._possible_class_mask.sum(axis=0)

    @property
    def _possible_class_mask(self) -> np.ndarray:
        if self.possible_classes is None:
            return np.zeros((len(self.neighborhood_sizes), 0), bool)
        return self.possible_classes


def _count_same_group_neighbors(
    evaluator: SubsetEvaluator, subset: Sequence[int], groups: SampleGroups
) -> np.ndarray:
    """Return (class_count, row_count) counts of the neighbors among the rest of a row's group."""
    relation = evaluator.relation
    comparator = PairComparator(relation, np.array(subset))
    counts = np.zeros((len(evaluator.class_codes), relation.row_count), dtype=np.int32)
    for rows_by_group in iter_with_progress(groups.row_indices_by_size):
        group_size, rows = rows_by_group.shape[1], rows_by_group.ravel()
        batches = split_into_slices(len(rows), _BATCH_CELL_COUNT // (group_size * len(subset)))
        for batch in iter_with_progress(batches):
            i = rows[batch].repeat(group_size)
            j = rows_by_group[np.arange(batch.start, batch.stop) // group_size].ravel()
            is_neighbor = comparator.are_related(i, j).all(axis=1) & (i != j)
            np.add.at(counts, (relation.classes[j[is_neighbor]], i[is_neighbor]), 1)
    return counts


def compute_regions(
    evaluator: SubsetEvaluator, subset: Sequence[int], groups: SampleGroups | None = None
) -> Regions:
    """Return the regions of `subset`.

    With `groups` of the input rows, a neighborhood excludes the other rows of the row's group.
    """
    row_indices, row_count = evaluator.row_indices, evaluator.input_row_count
    counts = evaluator.count_neighbors(subset)
    if groups is not None:
        same_group_counts = _count_same_group_neighbors(evaluator, subset, groups[row_indices])
        counts = replace(counts, by_class=counts.by_class - same_group_counts)
    class_order = evaluator.class_codes.argsort()
    class_codes = evaluator.class_codes[class_order]
    neighborhood_sizes = np.zeros(row_count, dtype=int)
    neighborhood_sizes[row_indices] = counts.size[0]
    if not evaluator.uses_class:
        return Regions(neighborhood_sizes, class_codes)

    class_counts = counts.by_class[0, class_order]
    possible_classes = np.zeros((row_count, len(class_codes)), dtype=bool)
    possible_classes[row_indices] = class_counts.T > 0
    same_class_counts, max_other_counts, top_other_codes = np.zeros((3, row_count), dtype=int)
    same_class_counts[row_indices] = counts.same_class_count[0]
    other_class_counts = class_counts * (class_order[:, None] != counts.relation.classes)
    max_other_counts[row_indices] = other_class_counts.max(axis=0)
    top_other_codes[row_indices] = class_codes[other_class_counts.argmax(axis=0)]
    return Regions(
        neighborhood_sizes,
        class_codes,
        possible_classes=possible_classes,
        consistent=bool(evaluator.criterion.positive_mask.all()),
        same_class_counts=same_class_counts,
        max_other_class_counts=max_other_counts,
        top_other_class_codes=top_other_codes,
        group_kind=groups.kind if groups else "rows",
    )
