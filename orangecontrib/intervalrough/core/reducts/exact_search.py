"""The search for an exact reduct: greedy forward selection, then backward elimination."""

from typing import NamedTuple

import numpy as np

from ..dataset import IntervalDataset
from ..progress import progress_scope
from .criteria import ExactCriterion
from .empty_reasons import EmptyReason
from .partition_scoring import PartitionScorer
from .result import ENTROPY_TIE_TOLERANCE, Reduct, count_dropped_rows, expand_candidate_entropies
from .settings import MIN_COST_DIVISOR, ReductSettings
from .subset_evaluation import AdditionScorer, RemovalScorer, SubsetEvaluator

# The step count is unknown in advance, so each step takes this fraction of the progress left.
_STEP_PROGRESS_FRACTION = 0.15


class _SubsetScore(NamedTuple):
    entropy: float
    is_sufficient: bool


class ExactSearch:
    """A resumable search under any exact criterion.

    Steps are cached, so a call with another tolerance repeats none, and a cancellation loses at
    most one.
    """

    def __init__(self, dataset: IntervalDataset, settings: ReductSettings) -> None:
        self.evaluator = SubsetEvaluator(dataset, settings)
        self._dropped_row_counts = count_dropped_rows(dataset, self.evaluator.uses_class)
        self._forced = settings.find_forced_attributes(dataset.names)
        self._costs = settings.get_costs(dataset.names)
        self._selected: list[int] = []
        # Entry k of both lists describes the first k selected attributes.
        entropy, is_sufficient = self.evaluator.score_empty_subset()
        self._trace, self._is_prefix_sufficient = [entropy], [is_sufficient]
        self._candidate_trace: list[np.ndarray] = []
        self._single_attribute_entropies: np.ndarray | None = None
        relation, criterion = self.evaluator.equivalence_relation, self.evaluator.criterion
        self._addition_scorer: AdditionScorer | PartitionScorer
        self._removal_scorer: RemovalScorer | PartitionScorer
        if relation and isinstance(criterion, ExactCriterion):
            self._addition_scorer = self._removal_scorer = PartitionScorer(relation, criterion)
        else:
            self._addition_scorer = AdditionScorer(self.evaluator)
            self._removal_scorer = RemovalScorer(self.evaluator)
        self._removal_cache: dict[frozenset[int], dict[int, _SubsetScore]] = {}

    def find_reduct(self, tolerance: float = 0.0) -> Reduct:
        """Return a minimal subset that is sufficient, or within `tolerance` of that."""
        evaluator = self.evaluator
        criterion, names = evaluator.criterion, evaluator.attribute_names
        with progress_scope(0.8):
            self._select_until_acceptable(tolerance)
        prefix_length = self._find_acceptable_prefix_length(tolerance)
        assert prefix_length is not None and self._single_attribute_entropies is not None
        with progress_scope(0.65):
            kept, entropy, is_sufficient = self._prune_prefix(prefix_length, tolerance)
        max_size = evaluator.settings.max_attributes or len(names)
        if len(kept) > max_size:
            prefix_length = int(max_size)
            kept, entropy = self._selected[:prefix_length], self._trace[prefix_length]
            is_sufficient = False
        removal_scores = self._score_removals(kept, kept)
        # The core is a subset of every sufficient subset.
        core = self._find_core(kept if is_sufficient else list(evaluator.all_attributes))
        if isinstance(self._removal_scorer, RemovalScorer):
            self._removal_scorer = RemovalScorer(evaluator)  # frees its cached pairs
        gains = criterion.sign * (self._trace[0] - self._single_attribute_entropies)
        return Reduct(
            settings=evaluator.settings,
            tolerance=tolerance,
            attributes=tuple(names[index] for index in kept),
            picks=tuple(names[index] for index in self._selected[:prefix_length]),
            prefix_length=prefix_length,
            trace=tuple(map(float, self._trace[: prefix_length + 1])),
            candidate_trace=tuple(self._candidate_trace[:prefix_length]),
            scores=dict(zip(names, self._single_attribute_entropies.tolist(), strict=True)),
            gains=dict(zip(names, gains.tolist(), strict=True)),
            core=tuple(names[index] for index in core),
            significance={
                names[index]: criterion.sign * (removal_scores[index].entropy - entropy)
                for index in kept
            },
            entropy=float(entropy),
            entropy_of_all=float(evaluator.entropy_of_all),
            target_entropy=float(evaluator.entropy_of_all),
            entropy_name=criterion.entropy_name,
            exact=is_sufficient,
            positive_region=float(criterion.positive_mask.mean()) if evaluator.uses_class else None,
            empty_reason=None if kept else self._find_empty_reason(),
            **self._dropped_row_counts,
        )

    def _is_acceptable(self, entropy: float, is_sufficient: bool, tolerance: float) -> bool:
        """Return whether a subset with this score may end the search."""
        if is_sufficient or not tolerance:
            return is_sufficient
        target_entropy = self.evaluator.entropy_of_all
        threshold = target_entropy + tolerance * (self._trace[0] - target_entropy)
        return self.evaluator.criterion.sign * (entropy - threshold) <= ENTROPY_TIE_TOLERANCE

    def _find_acceptable_prefix_length(self, tolerance: float) -> int | None:
        """Return the length of the shortest acceptable prefix of the selection, if any."""
        for length in range(len(self._forced), len(self._trace)):
            if self._is_acceptable(
                self._trace[length], self._is_prefix_sufficient[length], tolerance
            ):
                return length
        return None

    def _select_until_acceptable(self, tolerance: float) -> None:
        if (
            self._single_attribute_entropies is None
            and self._find_acceptable_prefix_length(tolerance) is not None
        ):
            # The empty set is acceptable, so no first step will compute these.
            scores = self._addition_scorer.score_additions((), self.evaluator.all_attributes)
            self._single_attribute_entropies = scores.entropy
        while self._find_acceptable_prefix_length(tolerance) is None:
            with progress_scope(_STEP_PROGRESS_FRACTION):
                self._select_next_attribute()
        if self._is_prefix_sufficient[-1] and isinstance(self._addition_scorer, AdditionScorer):
            self._addition_scorer.reset_pairs()  # frees its cached pairs

    def _select_next_attribute(self) -> None:
        attribute_count, sign = len(self.evaluator.attribute_names), self.evaluator.criterion.sign
        candidates = np.delete(np.arange(attribute_count), self._selected).tolist()
        scores = self._addition_scorer.score_additions(self._selected, candidates)
        losses = sign * scores.entropy
        if np.ptp(self._costs):  # rank by gain per unit of cost
            costs = self._costs[candidates].clip(MIN_COST_DIVISOR)
            losses = (losses - sign * self._trace[-1]) / costs
        is_best = losses <= losses.min() + ENTROPY_TIE_TOLERANCE * abs(losses.min())
        best_index = int(is_best.argmax())  # a tie goes to the first column
        if len(self._selected) < len(self._forced):
            best_index = candidates.index(self._forced[len(self._selected)])
        if self._single_attribute_entropies is None:
            self._single_attribute_entropies = scores.entropy
        self._selected.append(candidates[best_index])
        self._trace.append(float(scores.entropy[best_index]))
        self._candidate_trace.append(
            expand_candidate_entropies(attribute_count, candidates, scores.entropy)
        )
        self._is_prefix_sufficient.append(bool(scores.is_sufficient[best_index]))

    def _prune_prefix(self, length: int, tolerance: float) -> tuple[list[int], float, bool]:
        """Drop the redundant attributes of a prefix, by descending cost and then last to first.

        Returns the kept attributes, their entropy, and whether they are sufficient.
        """
        kept = self._selected[:length]
        entropy, is_sufficient = self._trace[length], self._is_prefix_sufficient[length]
        removable = reversed(kept[len(self._forced) :])
        for attribute in sorted(removable, key=lambda index: -self._costs[index]):
            scores = self._score_removals(kept, kept)
            if self._is_acceptable(*scores[attribute], tolerance):
                required = [
                    other for other in kept if not self._is_acceptable(*scores[other], tolerance)
                ]
                kept = [other for other in kept if other != attribute]
                entropy, is_sufficient = scores[attribute]
                # Every later subset contains the required attributes, so their pairs serve all.
                if (
                    isinstance(self._removal_scorer, RemovalScorer)
                    and frozenset(kept) not in self._removal_cache
                    and 2 * len(required) > len(kept)
                ):
                    self._removal_scorer.cache_pairs(required)
        return kept, entropy, is_sufficient

    def _find_core(self, candidates: list[int]) -> list[int]:
        """Return the `candidates` without which the set of all attributes is insufficient."""
        scores = self._score_removals(list(self.evaluator.all_attributes), candidates)
        return [index for index in sorted(candidates) if not scores[index].is_sufficient]

    def _score_removals(self, subset: list[int], attributes: list[int]) -> dict[int, _SubsetScore]:
        """Return the cached score of `subset` without each of (at least) `attributes`."""
        cache = self._removal_cache.setdefault(frozenset(subset), {})
        if uncached := sorted(set(attributes) - cache.keys()):
            scores = self._removal_scorer.score_removals(subset, uncached)
            entries = map(_SubsetScore, scores.entropy.tolist(), scores.is_sufficient.tolist())
            cache.update(zip(uncached, entries, strict=True))
        return cache

    def _find_empty_reason(self) -> EmptyReason:
        if reason := detect_degenerate_dataset(self.evaluator):
            return reason
        if not len(self.evaluator.criterion.rows):
            return EmptyReason.EMPTY_POSITIVE_REGION
        return EmptyReason.NO_CLASS_EXCLUDED


def detect_degenerate_dataset(evaluator: SubsetEvaluator) -> EmptyReason | None:
    """Return the reason why no attribute can help under any criterion, if there is one."""
    if evaluator.uses_class and len(evaluator.class_codes) == 1:
        return EmptyReason.SINGLE_CLASS
    if (evaluator.criterion.full_counts.size == evaluator.row_count).all():
        return EmptyReason.ALL_ROWS_INDISCERNIBLE
    return None
