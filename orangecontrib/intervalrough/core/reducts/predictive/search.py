"""Forward selection with a minimum description length (MDL) penalty for each attribute.

The greedy steps are followed by a search for interacting pairs, by backward elimination and, for
classes, by stepwise discriminant analysis. doc/method.md has the formulas.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...dataset import Attribute, AttributeKind, IntervalDataset
from ...preprocessing.duplicates import reduce_duplicates
from ...preprocessing.sampling import sample_rows, sort_canonically
from ...preprocessing.scalers import compute_origin_and_range, compute_scaled_widths
from ...progress import iter_with_progress, progress_scope
from ..result import ENTROPY_TIE_TOLERANCE, Reduct, count_dropped_rows, expand_candidate_entropies
from ..settings import ReductSettings
from ..subset_evaluation import EVALUATION_SAMPLE_SIZE, find_usable_rows
from .classification_losses import (
    LeaveOneGroupOutLogLoss,
    LeaveOneOutLogLoss,
    has_independent_rows,
    select_independent_rows,
)
from .loss import AveragedLoss, SubsetLoss
from .regression_loss import RegressionLoss
from .stepwise_discriminant import select_additional_attributes

# More candidate neighbors would hardly change a neighborhood's class frequencies.
_MAX_ROW_COUNT = 20_000

# Forward selection stops after this many steps without a lower penalized loss.
# A value above 1 lets it reach attributes that are useful only in combination.
_MAX_STEPS_WITHOUT_IMPROVEMENT = 3

# Penalties per attribute, in multiples of log2(attribute_count + 1) / effective_sample_size.
# The first attribute has a higher penalty, which limits false positives on pure noise.
_CLASSIFICATION_PENALTY = 1.0
_FIRST_CLASSIFICATION_PENALTY = 2.0
# Higher for regression, where an interval adds two coefficients (center and radius).
_REGRESSION_PENALTY = 1.25
_FIRST_REGRESSION_PENALTY = 2.5

# A small sample has little power. So below this effective sample size, _CLASSIFICATION_PENALTY
# falls linearly, to at least half.
_FULL_PENALTY_SAMPLE_SIZE = 300
# The floor of the penalty at any sample size, as a fraction of the loss of the empty set.
_MIN_RELATIVE_GAIN = 0.005

# The budget of the pair search, in comparisons of row pairs: about a tenth of a second. It is ten
# times as large if no attribute has been selected.
_PAIR_SEARCH_BUDGET = 3e9
# With more selected attributes, the neighborhoods are too small to show a pair's effect.
_MAX_SIZE_FOR_PAIR_SEARCH = 2


def _create_loss(dataset: IntervalDataset, settings: ReductSettings) -> SubsetLoss:
    if settings.use_alpha_averaging:
        alphas = (settings.alpha + offset for offset in (0, -0.1, 0.1))
        losses = [
            _create_loss(dataset, replace(settings, alpha=alpha, use_alpha_averaging=False))
            for alpha in alphas
        ]
        return AveragedLoss(losses)
    if dataset.classes is None:
        return RegressionLoss(dataset, settings)
    if has_independent_rows(dataset):
        return LeaveOneOutLogLoss(dataset, settings)
    return LeaveOneGroupOutLogLoss(dataset, settings)


def replace_with_widths(dataset: IntervalDataset, intervals: Sequence[int]) -> IntervalDataset:
    """Return `dataset` with each attribute in `intervals` replaced by its width, as a number."""
    replace_mask = np.isin(np.arange(len(dataset.attributes)), intervals)
    widths = compute_scaled_widths(dataset, compute_origin_and_range(dataset.lo, dataset.hi)[1])
    return replace(
        dataset,
        attributes=tuple(
            Attribute(attribute.name, AttributeKind.NUMBER) if is_replaced else attribute
            for attribute, is_replaced in zip(dataset.attributes, replace_mask, strict=True)
        ),
        lo=np.where(replace_mask[:, None], widths, dataset.lo),
        hi=np.where(replace_mask[:, None], widths, dataset.hi),
    )


class PredictiveSearch:
    """A resumable search for the subset with the lowest penalized out-of-sample loss."""

    def __init__(self, dataset: IntervalDataset, settings: ReductSettings) -> None:
        self._settings, self._names = settings, dataset.names
        self._max_size = int(min(settings.max_attributes or len(self._names), len(self._names)))
        self._dropped_row_counts = count_dropped_rows(dataset, uses_target=True)
        usable = dataset.select_rows(find_usable_rows(dataset, uses_target=True))
        dataset = select_independent_rows(reduce_duplicates(usable)[0])
        self._duplicate_count, self._distinct_row_count = len(usable) - len(dataset), len(dataset)
        self._is_classification = dataset.classes is not None
        is_leave_one_out = self._is_classification and has_independent_rows(dataset)
        # Samples and groups depend on the row order. The leave-one-out loss of all rows does not.
        self._is_sorted = len(dataset) > EVALUATION_SAMPLE_SIZE or not is_leave_one_out
        if self._is_sorted:
            with progress_scope(0.3):
                dataset = sort_canonically(dataset)
                dataset = dataset.select_rows(sample_rows(dataset, _MAX_ROW_COUNT))
        self._dataset = dataset
        self._forced = settings.find_forced_attributes(self._names)
        self._costs = settings.get_costs(self._names)
        self._costs[self._forced] = 0
        self._objective = _create_loss(dataset, settings)
        all_attributes = range(len(self._names))
        self._single_attribute_losses = self._objective.score_additions((), all_attributes)
        # `Reduct.scores` is for the original intervals and, in a small table, includes duplicates.
        self._reported_scores = self._single_attribute_losses
        has_duplicates = self._duplicate_count or not is_leave_one_out
        is_ungrouped = self._is_classification and dataset.group_labels is None
        if has_duplicates and is_ungrouped and len(usable) <= EVALUATION_SAMPLE_SIZE:
            all_rows = replace(usable, duplicate_ids=np.arange(len(usable)))
            loss_with_duplicates = _create_loss(all_rows, settings)
            self._reported_scores = loss_with_duplicates.score_additions((), all_attributes)
        self._sample_size_cache: dict[tuple[int, ...], float] = {}
        self._width_attributes: list[int] = []
        if self._is_classification:
            self._substitute_informative_widths()
        self._selected: list[int] = []
        self._trace = [self._objective.empty_subset_loss]
        self._candidate_trace: list[np.ndarray] = []
        self._is_selection_finished = False
        self._removal_cache: dict[tuple[int, ...], np.ndarray] = {}
        self._additional_attributes: list[int] | None = None

    def _estimate_sample_size(self, selected: Sequence[int]) -> float:
        """Return the cached effective sample size of the residuals of `selected`."""
        key = tuple(selected)
        if key not in self._sample_size_cache:
            self._sample_size_cache[key] = self._objective.estimate_effective_sample_size(key)
        return self._sample_size_cache[key]

    def _compute_description_length(self, selected: Sequence[int] = ()) -> float:
        """Return the bits that identify one attribute, per effective row.

        The sample size is the geometric mean of those before and after the last of `selected`.
        A true predictor of an autocorrelated series leaves independent residuals, and so gets a
        larger sample size than a spurious one.
        """
        sample_size = math.sqrt(
            self._estimate_sample_size(selected[:-1]) * self._estimate_sample_size(selected)
        )
        return math.log2(len(self._names) + 1) / sample_size

    def _compute_penalty_factor(self, selected: Sequence[int] = ()) -> float:
        """Return the penalty in multiples of the description length."""
        if not self._is_classification:
            return _REGRESSION_PENALTY
        relative_size = self._estimate_sample_size(selected) / _FULL_PENALTY_SAMPLE_SIZE
        return _CLASSIFICATION_PENALTY * min(1, max(0.5, relative_size))

    def _compute_penalties(self, selected: Sequence[int]) -> np.ndarray:
        """Return the (attribute_count,) bits that each attribute must gain after `selected`."""
        min_penalty = _MIN_RELATIVE_GAIN  # a difference of log errors is relative already
        if self._is_classification:
            min_penalty *= self._objective.empty_subset_loss
        factor = self._compute_penalty_factor(selected)
        return self._costs * max(factor * self._compute_description_length(selected), min_penalty)

    def _substitute_informative_widths(self) -> None:
        """Replace each interval whose width gains far more than its bounds by that width.

        If the centers vary much more than the widths, no similarity measure resolves the widths.
        """
        dataset = self._dataset
        sample = dataset.select_rows(sample_rows(dataset, EVALUATION_SAMPLE_SIZE))
        intervals = [
            attribute
            for attribute in dataset.find_attributes(AttributeKind.INTERVAL).tolist()
            if (sample.lo[attribute] <= sample.hi[attribute]).any()  # not all missing
        ]
        if not intervals:
            return
        widths = replace_with_widths(sample, intervals).select_attributes(intervals)
        width_objective = _create_loss(widths, self._settings)
        width_losses = width_objective.score_additions((), range(len(intervals)))
        width_gains = width_objective.empty_subset_loss - width_losses
        bound_losses = self._single_attribute_losses[intervals]
        bound_gains = (self._objective.empty_subset_loss - bound_losses).clip(0)
        penalty = 2 * _FIRST_CLASSIFICATION_PENALTY * self._compute_description_length()
        is_width_better = width_gains > 2 * bound_gains + penalty
        if is_width_better.any():
            self._width_attributes = np.array(intervals)[is_width_better].tolist()
            self._objective = _create_loss(
                replace_with_widths(dataset, self._width_attributes), self._settings
            )
            all_attributes = range(len(self._names))
            self._single_attribute_losses = self._objective.score_additions((), all_attributes)

    def _compute_penalized_trace(self) -> np.ndarray:
        """Return the loss of each prefix of the selection, plus its attributes' penalties."""
        penalties = [
            self._compute_penalties(self._selected[:length])[attribute]
            for length, attribute in enumerate(self._selected, 1)
        ]
        return np.array(self._trace) + np.cumsum([0, *penalties])

    def _find_best_prefix_length(self) -> int:
        """Return the length of the shortest prefix with the lowest penalized loss."""
        losses = self._compute_penalized_trace()[: self._max_size + 1]
        # The best of many attributes has a selection bias, so the empty set gets a bonus that
        # raises the first attribute's penalty to `first_penalty`.
        first_penalty = (
            _FIRST_CLASSIFICATION_PENALTY if self._is_classification else _FIRST_REGRESSION_PENALTY
        )
        first = self._selected[:1]
        extra_factor = first_penalty - self._compute_penalty_factor(first)
        losses[0] -= extra_factor * self._compute_description_length(first)
        losses[: len(self._forced)] = np.inf
        return int(np.argmax(losses <= losses.min() + ENTROPY_TIE_TOLERANCE))

    def _append_attribute(self, attribute: int, candidates: list[int], losses: np.ndarray) -> None:
        self._selected = [*self._selected, attribute]
        self._trace = [*self._trace, float(losses[candidates.index(attribute)])]
        self._candidate_trace.append(
            expand_candidate_entropies(len(self._names), candidates, losses)
        )

    def _list_candidates(self, selected: list[int]) -> list[int]:
        return np.delete(np.arange(len(self._names)), selected).tolist()

    def _run_forward_selection(self) -> None:
        while (size := len(self._selected)) < self._max_size:
            if size < len(self._forced):
                candidates = [self._forced[size]]
            elif size - self._find_best_prefix_length() < _MAX_STEPS_WITHOUT_IMPROVEMENT:
                candidates = self._list_candidates(self._selected)
            else:
                return
            losses = self._single_attribute_losses[candidates]
            if self._selected:
                with progress_scope(0.2):
                    losses = self._objective.score_additions(self._selected, candidates)
            penalized = losses + self._compute_penalties(self._selected)[candidates]
            is_best = penalized <= penalized.min() + ENTROPY_TIE_TOLERANCE * abs(penalized.min())
            best_index = int(np.argmax(is_best))  # a tie goes to the first column
            self._append_attribute(candidates[best_index], candidates, losses)

    def _select_interacting_pair(self) -> bool:
        """Extend the best prefix by two attributes that help only together, as in an XOR.

        Returns whether a pair was selected.
        """
        length = self._find_best_prefix_length()
        if length + 2 > self._max_size or length - len(self._forced) > _MAX_SIZE_FOR_PAIR_SEARCH:
            return False
        prefix = self._selected[:length]
        candidates = self._list_candidates(prefix)
        single_losses = self._objective.score_additions(prefix, candidates)
        ranked = [candidates[index] for index in single_losses.round(10).argsort(kind="stable")]
        max_score_count = _PAIR_SEARCH_BUDGET * (1 if length else 10) / self._objective.step_cost
        max_first_count = min(len(candidates) - 1, int(max_score_count / len(candidates)))
        # The best of all pairs has a larger selection bias than the best of all attributes.
        pair_penalty = 2 * _FIRST_CLASSIFICATION_PENALTY * self._compute_description_length(prefix)
        best_penalized_loss, best_pair = self._trace[length] - pair_penalty, None
        penalties = self._compute_penalties(prefix)
        for rank, first in enumerate(iter_with_progress(ranked[:max_first_count])):
            partners = sorted(ranked[rank + 1 :])
            losses = self._objective.score_additions([*prefix, first], partners)
            penalized = losses + penalties[partners] + penalties[first]
            if penalized.min() < best_penalized_loss - ENTROPY_TIE_TOLERANCE:
                best_penalized_loss, best_index = penalized.min(), int(penalized.round(10).argmin())
                best_pair = first, partners[best_index]
        if best_pair is None:
            return False
        first, second = best_pair
        partners = self._list_candidates([*prefix, first])
        pair_losses = self._objective.score_additions([*prefix, first], partners)
        del self._candidate_trace[length:]
        self._selected, self._trace = prefix, self._trace[: length + 1]
        self._append_attribute(first, candidates, single_losses)
        self._append_attribute(second, partners, pair_losses)
        return True

    def _score_removals(self, subset: list[int]) -> np.ndarray:
        """Return the cached loss of `subset` without each of its attributes."""
        key = tuple(subset)
        if key not in self._removal_cache:
            losses = self._objective.score_removals(subset) if subset else np.empty(0)
            self._removal_cache[key] = losses
        return self._removal_cache[key]

    def _prune_prefix(self, length: int, max_loss: float) -> tuple[list[int], float]:
        """Return the attributes of a prefix that survive backward elimination, and their loss.

        An attribute is dropped if it gains no more than its penalty, or if the loss without it is
        within `max_loss`. They are tried by descending cost, and then from last to first.
        """
        kept, loss = self._selected[:length], self._trace[length]
        for attribute in sorted(kept[len(self._forced) :], key=self._costs.__getitem__)[::-1]:
            remaining = [other for other in kept if other != attribute]
            remaining_loss = self._score_removals(kept)[kept.index(attribute)]
            if remaining and remaining_loss <= max(
                loss + self._compute_penalties(kept)[attribute], max_loss
            ):
                kept, loss = remaining, float(remaining_loss)
        return kept, loss

    def _select_additional_attributes(self, kept: list[int]) -> list[int]:
        """Run stepwise discriminant analysis. The regression loss has a linear model already."""
        max_count = self._max_size - len(kept)
        if not (kept and self._is_classification and max_count > 0):
            return []
        if self._additional_attributes is None:
            dataset = self._dataset if self._is_sorted else sort_canonically(self._dataset)
            self._additional_attributes = select_additional_attributes(
                dataset, kept, self._costs, max_count, self._settings.equal_priors
            )
        return self._additional_attributes

    def find_reduct(self, tolerance: float = 0.0) -> Reduct:
        """Return the best subset, or a smaller one that forgoes `tolerance` of its gain."""
        if not self._is_selection_finished:
            self._run_forward_selection()
            with progress_scope(0.5):
                has_pair = self._select_interacting_pair()
            if has_pair:
                self._run_forward_selection()
            self._is_selection_finished = True
        best_length = self._find_best_prefix_length()
        target_loss = self._trace[best_length]
        gain = max(self._trace[0] - target_loss, 0)
        max_loss = target_loss + tolerance * gain + ENTROPY_TIE_TOLERANCE
        lengths = range(len(self._forced), best_length + 1)
        prefix_length = next(length for length in lengths if self._trace[length] <= max_loss)
        kept, loss = self._prune_prefix(prefix_length, max_loss)
        added = [] if tolerance else self._select_additional_attributes(kept)

        names, objective = self._names, self._objective
        loss_increases = (self._score_removals(kept) - loss).tolist()
        gains = objective.empty_subset_loss - self._single_attribute_losses
        is_sampled = objective.row_count < self._distinct_row_count - 100
        return Reduct(
            settings=self._settings,
            tolerance=tolerance,
            attributes=tuple(names[index] for index in kept + added),
            added=tuple(names[index] for index in added),
            picks=tuple(names[index] for index in self._selected),
            prefix_length=prefix_length,
            trace=tuple(map(float, self._trace)),
            candidate_trace=tuple(self._candidate_trace),
            scores=dict(zip(names, self._reported_scores.tolist(), strict=True)),
            gains=dict(zip(names, gains.tolist(), strict=True)),
            by_width=tuple(names[index] for index in self._width_attributes),
            significance=dict(zip((names[index] for index in kept), loss_increases, strict=True)),
            entropy=float(loss),
            entropy_of_all=float(objective.all_attributes_loss),
            target_entropy=float(target_loss),
            entropy_name=objective.entropy_name,
            positive_region=objective.positive_region,
            copies=self._duplicate_count,
            sampled_rows=objective.row_count if is_sampled else None,
            empty_reason=None if kept else objective.empty_reason,
            **self._dropped_row_counts,
        )
