"""Multi-criteria ranking of rows by the weighted geometric mean of their fit scores.

A criterion is a constraint, which a row can violate, or a preference, which only orders the rows.
Each gives every row a fit in (0, 1]. All arrays have shape (row_count,).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .parallel import split_into_slices
from .preprocessing.ranks import compute_mid_ranks
from .preprocessing.sampling import sample_systematically
from .progress import iter_with_progress

Array = np.ndarray

# Below 1, so that even the smallest violation scores visibly lower than a satisfied constraint.
_MAX_VIOLATED_FIT = 0.8
# A missing value ranks like an average one.
_MISSING_FIT = 0.5
# The fit of the last row under a preference. A fit of 0 would cancel all other criteria.
_MIN_PREFERENCE_FIT = 0.05
# In multiples of the spread. It keeps sums finite when a censored bound violates a constraint.
_MAX_SCALED_VIOLATION = 1e4
# Lower bound on the spread, as a fraction of the range, for columns that are mostly constant.
_MIN_SPREAD_FRACTION = 0.01
# Dominance scores compare all pairs up to this row count, and use a reference sample above it.
_MAX_ALL_PAIRS_ROW_COUNT = 2000
_REFERENCE_ROW_COUNT = 100
_BATCH_CELL_COUNT = 1 << 16
# Scores are compared at this precision, so that rounding errors (from a change of units, for
# example) do not break ties.
_SCORE_DECIMALS = 9


def _subtract_bounds(first: Array | float, second: Array | float) -> Array:
    """Return ``first - second``; -inf (no violation) if both are infinite with the same sign."""
    with np.errstate(invalid="ignore"):
        return np.where(np.isinf(first) & (first == second), -np.inf, first - second)


ViolationFunction = Callable[[Array, Array, float, float], tuple[Array, Array]]
"""(lo, hi, operand_lo, operand_hi) -> (shortfall, excess): by how much each row is too low, and
too high. A negative value is a margin."""


def compute_cover_violations(
    lo: Array, hi: Array, operand_lo: float, operand_hi: float
) -> tuple[Array, Array]:
    """Return the shortfall and excess for the constraint that a row contains the operand."""
    return _subtract_bounds(operand_hi, hi), _subtract_bounds(lo, operand_lo)


def compute_within_violations(
    lo: Array, hi: Array, operand_lo: float, operand_hi: float
) -> tuple[Array, Array]:
    """Return the shortfall and excess for the constraint that the operand contains a row."""
    return _subtract_bounds(operand_lo, lo), _subtract_bounds(hi, operand_hi)


def compute_overlap_violations(
    lo: Array, hi: Array, operand_lo: float, operand_hi: float
) -> tuple[Array, Array]:
    """Return the shortfall and excess for the constraint that a row intersects the operand."""
    return _subtract_bounds(operand_lo, hi), _subtract_bounds(lo, operand_hi)


def exclude_strict_bounds(lo: Array, hi: Array, is_strict: Array | bool) -> tuple[Array, Array]:
    """Move strict finite bounds inward by one float, so that ``<18`` does not contain 18."""
    return (
        np.where(is_strict & np.isfinite(lo), np.nextafter(lo, np.inf), lo),
        np.where(is_strict & np.isfinite(hi), np.nextafter(hi, -np.inf), hi),
    )


def shift_to_nearest_day(
    compute_violations: ViolationFunction,
    lo: Array,
    hi: Array,
    operand_lo: float,
    operand_hi: float,
    day_length: float,
) -> tuple[Array, Array]:
    """Shift each row's times of day by 0 or ±`day_length`, whichever minimizes its violation.

    Among shifts without a violation, the one with the largest margin is used.
    """
    shifts = np.array([0, -day_length, day_length])[:, None]
    shortfall, excess = compute_violations(lo + shifts, hi + shifts, operand_lo, operand_hi)
    violations = shortfall.clip(0) + excess.clip(0)
    costs = np.where(violations > 0, violations, np.maximum(shortfall, excess))
    best_shifts = shifts[costs.argmin(axis=0), 0]
    lo, hi = lo + best_shifts, hi + best_shifts
    # An interval of a full day contains every time of day, wherever it starts.
    if compute_violations is compute_cover_violations:
        is_full_day = hi - lo >= day_length
        return (
            np.where(is_full_day, np.minimum(lo, operand_lo), lo),
            np.where(is_full_day, np.maximum(hi, operand_hi), hi),
        )
    if compute_violations is compute_within_violations and operand_hi - operand_lo >= day_length:
        return lo.clip(operand_lo, operand_hi), hi.clip(operand_lo, operand_hi)
    return lo, hi


def compute_spread(lo: Array, hi: Array) -> float:
    """Return the scale of a column's violations: an interquartile range of its bounds.

    It uses the lower quartile of `lo` and the upper quartile of `hi`, so that widening an interval
    never decreases it.
    """
    lo, hi = lo[~np.isnan(lo)], hi[~np.isnan(hi)]
    if not len(lo):
        return 0.0
    interquartile_range = np.quantile(hi, 0.75) - np.quantile(lo, 0.25)
    return float(max(interquartile_range, _MIN_SPREAD_FRACTION * (hi.max() - lo.min())))


@dataclass(frozen=True, eq=False, kw_only=True)
class CriterionResult:
    """One criterion, evaluated on all rows. A missing value neither satisfies nor violates it."""

    log_fit: Array
    is_missing: Array
    is_violated: Array
    margin: Array | float = 0.0
    """The distance inside the constraint's limits, divided by the spread and clipped to [0, 1]."""

    @property
    def is_satisfied(self) -> Array:
        """The mask of the rows that are observed and do not violate the criterion."""
        return ~(self.is_missing | self.is_violated)


def score_constraint(
    shortfall: Array, excess: Array, spread: float = 1, *, is_strict: bool = False
) -> CriterionResult:
    """Score a constraint from the output of a `ViolationFunction`, which is NaN where missing."""
    max_violation = np.maximum(shortfall, excess)
    is_missing = np.isnan(max_violation)
    is_violated = max_violation >= 0 if is_strict else max_violation > 0
    with np.errstate(all="ignore"):  # if spread is 0, every violation is _MAX_SCALED_VIOLATION
        violations = np.maximum(shortfall, 0) + np.maximum(excess, 0)
        violations = np.fmin(violations / spread, _MAX_SCALED_VIOLATION)
        margin = np.fmin(np.fmax(-max_violation / spread, 0), 1)
    violated_log_fit = np.log(_MAX_VIOLATED_FIT) - violations
    log_fit = violated_log_fit * is_violated + np.log(_MISSING_FIT) * is_missing
    return CriterionResult(
        log_fit=log_fit, is_missing=is_missing, is_violated=is_violated, margin=margin
    )


def score_preference(dominance_scores: Array) -> CriterionResult:
    """Score a preference from the fraction of the other rows that each row outranks."""
    is_missing = np.isnan(dominance_scores)
    fit = np.where(
        is_missing, _MISSING_FIT, _MIN_PREFERENCE_FIT + (1 - _MIN_PREFERENCE_FIT) * dominance_scores
    )
    return CriterionResult(
        log_fit=np.log(fit), is_missing=is_missing, is_violated=np.zeros_like(is_missing)
    )


def compute_dominance_scores(lo: Array, hi: Array) -> Array:
    """Return each row's mean possible degree of exceeding another row (Dai et al., Eq. 10)."""
    scores, observed_indices = np.full(len(lo), np.nan), np.flatnonzero(~np.isnan(lo))
    lo, hi, row_count = lo[observed_indices], hi[observed_indices], len(observed_indices)
    if row_count <= _MAX_ALL_PAIRS_ROW_COUNT:
        # A row's degree against itself is 0.5.
        scores[observed_indices] = (
            (_sum_possible_degrees(lo, hi, lo, hi) - 0.5) / (row_count - 1)
            if row_count > 1
            else 0.5
        )
        return scores
    centers = lo / 2 + hi / 2
    order = np.lexsort((lo, centers))
    reference_indices = order[sample_systematically(row_count, _REFERENCE_ROW_COUNT)]
    sums = _sum_possible_degrees(lo, hi, lo[reference_indices], hi[reference_indices])
    # The rank of the center breaks ties among rows between the same two reference rows.
    ranks = compute_mid_ranks(centers[None])[0][0]
    sums += (ranks - ranks.min()) / row_count
    scores[observed_indices] = sums / (_REFERENCE_ROW_COUNT + 1)
    return scores


def _sum_possible_degrees(lo: Array, hi: Array, reference_lo: Array, reference_hi: Array) -> Array:
    sums, reference_widths = np.empty(len(lo)), reference_hi - reference_lo
    batches = split_into_slices(len(lo), _BATCH_CELL_COUNT // max(len(reference_lo), 1))
    for batch in iter_with_progress(batches):
        with np.errstate(all="ignore"):
            degrees = (hi[batch, None] - reference_lo) / ((hi - lo)[batch, None] + reference_widths)
        degrees[np.isnan(degrees)] = 0.5  # 0 / 0: two equal points
        sums[batch] = degrees.clip(0, 1, out=degrees).sum(axis=1)
    return sums


class WeightedRanking:
    """The ranking of the rows under all criteria.

    Parameters
    ----------
    results : sequence of CriterionResult
    weights : sequence of float
        Relative weight of each criterion.
    is_required : sequence of bool
        Whether each criterion is a hard constraint.
    tie_break_ranks : ndarray of shape (row_count,)
        Order of the rows whose fits and margins are equal.
    """

    def __init__(
        self,
        results: Sequence[CriterionResult],
        weights: Sequence[float],
        is_required: Sequence[bool],
        tie_break_ranks: Array,
    ) -> None:
        self._tie_break_ranks, row_count = tie_break_ranks, len(tie_break_ranks)
        self._log_fit, self._margin = np.zeros(row_count), np.zeros(row_count)
        self._tier = np.zeros(row_count, dtype=np.int8)
        """2 if a hard constraint is violated, 1 if its value is missing, and otherwise 0."""
        scaled_weights = np.divide(weights, max(weights))
        normalized_weights = scaled_weights / scaled_weights.sum()
        for result, weight, is_hard in zip(results, normalized_weights, is_required, strict=True):
            self._log_fit += weight * result.log_fit
            self._margin += weight * result.margin
            if is_hard:
                self._tier = np.maximum(self._tier, result.is_missing + 2 * result.is_violated)

    @cached_property
    def fit_scores(self) -> Array:
        """The weighted geometric mean of each row's fits; 0 if it violates a hard constraint."""
        return np.exp(self._log_fit) * (self._tier < 2)

    def rank_rows(self, count: int | None = None) -> Array:
        """Return the indices of the best `count` rows (default: all), by tier, fit and margin."""
        indices, losses = np.arange(len(self._tier)), -self._log_fit.round(_SCORE_DECIMALS)
        if count is not None and count < len(indices):
            # Preselect the top rows and their ties, to avoid a full sort.
            tiered_losses = losses + 2 * _MAX_SCALED_VIOLATION * self._tier
            threshold = np.partition(tiered_losses, count - 1)[count - 1]
            indices = np.flatnonzero(tiered_losses <= threshold)
        sort_keys = self._tie_break_ranks, -self._margin.round(_SCORE_DECIMALS), losses, self._tier
        return indices[np.lexsort([key[indices] for key in sort_keys])][:count]
