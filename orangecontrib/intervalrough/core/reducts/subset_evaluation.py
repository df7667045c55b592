"""Evaluation of attribute subsets under a criterion, and of single additions and removals."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..dataset import IntervalDataset, encode_classes
from ..distances.similarity import SIMILARITY_MEASURES
from ..errors import IntervalDataError
from ..neighborhoods.bitsets import BitsetRelation
from ..neighborhoods.counts import DenseNeighborhoodCounts, NeighborhoodCounts, RowPairs
from ..neighborhoods.dense_pairs import DenseRowPairs, count_neighbors_by_class
from ..neighborhoods.incremental_counts import enable_incremental_counts
from ..neighborhoods.partitions import build_equivalence_relation
from ..neighborhoods.relation import NeighborhoodRelation, build_relation
from ..neighborhoods.sparse_pairs import SparseRowPairs
from ..preprocessing.sampling import sample_strata
from ..progress import progress_scope
from .criteria import LeaveOneOutCriterion
from .empty_reasons import EmptyReason
from .settings import ReductSettings

# The predictive search evaluates this many rows, each against all rows. A mean over more would
# hardly change the selection, and its time would be quadratic in the rows.
EVALUATION_SAMPLE_SIZE = 3000


class EmptyDatasetError(IntervalDataError):
    """The data has no usable row, or no attribute."""

    @property
    def reason(self) -> EmptyReason:
        """The code of this error's message."""
        return EmptyReason(self.args[0])


def find_usable_rows(dataset: IntervalDataset, uses_target: bool) -> np.ndarray:
    """Return the indices of the rows that have a value and, if `uses_target`, a target.

    Raises `EmptyDatasetError` if there is none.
    """
    has_values = dataset.has_values()
    is_usable = has_values & dataset.require_target().is_observed if uses_target else has_values
    rows = np.flatnonzero(is_usable)
    if len(rows):
        return rows
    dataset.check_not_empty(EmptyDatasetError)
    if dataset.classes is None:
        raise EmptyDatasetError(EmptyReason.NO_ROW_WITH_TARGET.value, "target")
    raise EmptyDatasetError(EmptyReason.NO_ROW_WITH_CLASS.value, "target")


class SubsetScores(NamedTuple):
    """The scores of the subsets of one scan."""

    entropy: np.ndarray
    """(subset_count,) the guiding entropy."""
    is_sufficient: np.ndarray
    """(subset_count,) whether the subset meets the criterion."""
    is_unresolved: np.ndarray
    """(subset_count, row_count) whether more attributes can change the row's term."""
    pair_counts: np.ndarray
    """(subset_count,) the number of pairs of the unresolved rows."""


class SubsetEvaluator:
    """The usable rows of a dataset, with their neighborhood relation and criterion.

    With `use_sample`, at most about `EVALUATION_SAMPLE_SIZE` rows are evaluated, each against
    all rows.
    """

    def __init__(
        self, dataset: IntervalDataset, settings: ReductSettings, use_sample: bool = False
    ) -> None:
        self.settings = settings
        self.attribute_names = dataset.names
        self.all_attributes = tuple(range(len(self.attribute_names)))
        self.uses_class = settings.uses_class(dataset)
        self.input_row_count = len(dataset)
        input_classes = (
            dataset.require_target().values if self.uses_class else np.zeros(len(dataset), int)
        )
        rows = find_usable_rows(dataset, self.uses_class)

        class_codes, classes = encode_classes(input_classes[rows])
        # Adjacent classes of similar size are counted together, so they are numbered by size.
        class_order = np.bincount(classes).argsort(kind="stable")
        self.class_codes = class_codes[class_order]
        """The code in `dataset` of each class of the relation."""
        classes = class_order.argsort()[classes]
        row_order = classes.argsort(kind="stable")
        self.row_indices = rows[row_order]
        """The index in `dataset` of each row of the relation."""
        self._dataset, self._classes = dataset, classes[row_order]
        self._relation_options = (
            settings.alpha,
            SIMILARITY_MEASURES[settings.measure],
            settings.mode == "covering",
        )
        with progress_scope(0.3):
            self.equivalence_relation = build_equivalence_relation(
                dataset, self.row_indices, self._classes, *self._relation_options
            )
            """The relation as partitions; None unless it is an equivalence on every attribute."""
            labeled_rows = self.equivalence_relation or self.bitsets.relation
        self._evaluated_rows = np.arange(len(rows))
        if use_sample:
            self._evaluated_rows = sample_strata(
                labeled_rows.class_sizes, EVALUATION_SAMPLE_SIZE, EVALUATION_SAMPLE_SIZE
            )
        full_counts = self._count_subset_neighbors(self.all_attributes)
        criterion_type = settings.get_criterion_type(dataset)
        self.criterion = (
            LeaveOneOutCriterion(full_counts, settings.equal_priors)
            if criterion_type is LeaveOneOutCriterion
            else criterion_type(full_counts)
        )
        self._full_terms = np.zeros(len(rows))
        """Each row's entropy term under all attributes."""
        self._full_terms[self._evaluated_rows] = self.criterion.compute_entropy_terms(full_counts)[
            0
        ]
        self.entropy_of_all = self._full_terms[self.criterion.rows].sum() / self._term_count

    @cached_property
    def relation(self) -> NeighborhoodRelation:
        """The relation for counting pairs, which partition refinement does not need."""
        dataset = self._dataset.select_rows(self.row_indices)
        return build_relation(dataset, self._classes, *self._relation_options)

    @cached_property
    def bitsets(self) -> BitsetRelation:
        return BitsetRelation(self.relation)

    @property
    def row_count(self) -> int:
        return len(self.row_indices)

    @property
    def _term_count(self) -> int:
        return max(1, len(self.criterion.rows))

    def count_neighbors(self, subset: Sequence[int]) -> DenseNeighborhoodCounts:
        """Return the neighborhood counts of the evaluated rows under `subset`."""
        if len(subset) == len(self.all_attributes):
            return self.criterion.full_counts
        return self._count_subset_neighbors(subset)

    def _count_subset_neighbors(self, subset: Sequence[int]) -> DenseNeighborhoodCounts:
        if self.equivalence_relation:
            return self.equivalence_relation.count_neighbors(subset, self._evaluated_rows)
        return count_neighbors_by_class(self.bitsets, subset, self._evaluated_rows)

    def build_row_pairs(self, selected_attributes: Sequence[int] = ()) -> DenseRowPairs:
        """Return the pairs of the criterion's rows that `selected_attributes` do not discern."""
        return DenseRowPairs(self.bitsets, self.criterion.rows, tuple(selected_attributes))

    def score_empty_subset(self) -> tuple[float, bool]:
        """Return the entropy of the empty set, and whether it is sufficient."""
        criterion, counts = self.criterion, self.count_neighbors(())
        row_mask = np.isin(counts.rows, criterion.rows)
        is_insufficient = criterion.is_insufficient(counts, criterion.is_unresolved(counts))
        entropy = criterion.compute_entropy_terms(counts)[0, row_mask].sum() / self._term_count
        return entropy, not is_insufficient[0, row_mask].any()

    def score_subsets(self, pairs: RowPairs, attributes: Sequence[int]) -> SubsetScores:
        """Score the subset that `pairs` scans for each of the ascending `attributes`.

        A row that `pairs` has dropped is resolved, and keeps its term under all attributes.
        """
        criterion, subset_count, row_count = (
            self.criterion,
            len(attributes),
            self.row_count,
        )

        def summarize_counts(counts: NeighborhoodCounts) -> tuple[np.ndarray, SubsetScores]:
            is_unresolved = criterion.is_unresolved(counts)
            return counts.rows, SubsetScores(
                criterion.compute_entropy_terms(counts).sum(axis=1),  # not yet averaged
                ~criterion.is_insufficient(counts, is_unresolved).any(axis=1),
                is_unresolved,
                (counts.size * is_unresolved).sum(axis=1, dtype=np.int64),
            )

        term_sums = np.zeros(subset_count)
        is_sufficient = np.ones(subset_count, dtype=bool)
        is_unresolved = np.zeros((subset_count, row_count), dtype=bool)
        pair_counts = np.zeros(subset_count, dtype=np.int64)
        is_unscanned = np.zeros(row_count, dtype=bool)
        is_unscanned[criterion.rows] = True
        for batch, (rows, scores) in pairs.scan_attributes(np.array(attributes), summarize_counts):
            term_sums[batch] += scores.entropy
            is_sufficient[batch] &= scores.is_sufficient
            is_unresolved[batch, rows] = scores.is_unresolved
            pair_counts[batch] += scores.pair_counts
            is_unscanned[rows] = False
        term_sums += self._full_terms[is_unscanned].sum()
        return SubsetScores(term_sums / self._term_count, is_sufficient, is_unresolved, pair_counts)


class AdditionScorer:
    """Scores the addition of each candidate to a selection; incrementally while that grows."""

    def __init__(self, evaluator: SubsetEvaluator) -> None:
        self._evaluator = evaluator
        self.reset_pairs()

    def reset_pairs(self, selected: Sequence[int] = ()) -> None:
        """Discard the cached pairs, and start again from those of `selected`."""
        self._pairs: RowPairs = enable_incremental_counts(self._evaluator.build_row_pairs(selected))
        self._selected = list(selected)
        self._last_scan: tuple[Sequence[int], SubsetScores] | None = None

    def score_additions(self, selected: Sequence[int], candidates: Sequence[int]) -> SubsetScores:
        """Score `selected` with each of the ascending `candidates` added."""
        if list(selected) != self._selected:
            self._update_pairs(list(selected))
        scores = self._evaluator.score_subsets(self._pairs, candidates)
        self._last_scan = candidates, scores
        return scores

    def _update_pairs(self, selected: list[int]) -> None:
        """Filter the cached pairs if `selected` appends a candidate of the last scan, or reset."""
        candidates, scores = self._last_scan or ((), None)
        is_extension = bool(selected) and selected[:-1] == self._selected
        if scores is None or not is_extension or selected[-1] not in candidates:
            self.reset_pairs(selected)
            return
        index = list(candidates).index(selected[-1])
        row_mask, pair_count = scores.is_unresolved[index], int(scores.pair_counts[index])
        with progress_scope(0.5):
            self._pairs = self._pairs.filter_pairs(selected[-1], row_mask, pair_count)
        self._selected = selected
        self._last_scan = None


class RemovalScorer:
    """Scores a subset with each attribute removed in turn.

    That depends only on the pairs that at most one attribute discerns. Once those are cached for
    a subset, they serve all its supersets.
    """

    def __init__(self, evaluator: SubsetEvaluator) -> None:
        self._evaluator = evaluator
        self._cached_subset: frozenset[int] = frozenset()
        self._cached_pairs: SparseRowPairs | None = None

    def cache_pairs(self, subset: Sequence[int]) -> None:
        """Cache the pairs of `subset`, unless the cache serves it or there are too many."""
        if subset and (self._cached_pairs is None or not self._cached_subset <= set(subset)):
            self._cached_pairs = None  # frees the old pairs first
            self._cached_pairs = self._build_dense_pairs(subset).try_to_sparse()
            self._cached_subset = frozenset(subset)

    def score_removals(self, subset: Sequence[int], attributes: Sequence[int]) -> SubsetScores:
        """Score `subset` with each of its ascending `attributes` removed."""
        self.cache_pairs(subset)
        pairs: RowPairs = self._build_dense_pairs(subset)
        if self._cached_pairs is not None:
            pairs = self._cached_pairs.to_leave_one_out(np.array(subset))
        return self._evaluator.score_subsets(pairs, attributes)

    def _build_dense_pairs(self, subset: Sequence[int]) -> DenseRowPairs:
        return replace(self._evaluator.build_row_pairs(subset), is_leave_one_out=True)
