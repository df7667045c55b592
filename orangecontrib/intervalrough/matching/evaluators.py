"""Evaluation of one criterion on all rows: which rows violate it, and by how much."""

from collections.abc import Callable

import numpy as np

from ..core.multicriteria import (
    CriterionResult,
    ViolationFunction,
    compute_cover_violations,
    compute_overlap_violations,
    compute_within_violations,
    exclude_strict_bounds,
    score_constraint,
    score_preference,
    shift_to_nearest_day,
)
from ..data.parsing.dates import SECONDS_PER_DAY
from ..data.table.formatting import is_time_of_day
from .columns import CategoricalColumn, NumericColumn
from .criteria import MAXIMIZE, IntervalOperand, ParsedCriterion

# Every other numeric constraint is "stays within" for the bounds from `_get_operand_bounds`.
_VIOLATION_FUNCTIONS: dict[str, ViolationFunction] = {
    "covers": compute_cover_violations,
    "overlaps": compute_overlap_violations,
}
# Each maps a row's elements and the operand to the elements that violate the relation.
_ELEMENT_VIOLATION_FUNCTIONS: dict[
    str, Callable[[frozenset[str], frozenset[str]], frozenset[str]]
] = {
    "is one of": lambda elements, operand: elements - operand,
    "is none of": lambda elements, operand: elements & operand,
    "includes all of": lambda elements, operand: operand - elements,
    "includes any of": lambda elements, operand: frozenset() if elements & operand else operand,
    "includes only": lambda elements, operand: elements - operand,
}


class CriterionEvaluator:
    """Base class for a `criterion` and its `result` on all rows; `name` is for messages."""

    result: CriterionResult

    def __init__(self, criterion: ParsedCriterion) -> None:
        self.criterion, self.name = criterion, criterion.column.name


class IntervalEvaluator(CriterionEvaluator):
    """Evaluator of a constraint on an interval or numeric column.

    Attributes
    ----------
    column : NumericColumn
        The criterion's column.
    violation_function : ViolationFunction
        Compares `bounds` with `operand_bounds`.
    operand_bounds : tuple of two floats
        One is infinite for a one-sided relation, such as "is at most".
    bounds : tuple of two ndarrays of shape (row_count,)
        The rows' raw bounds. Times of day are shifted to the day that best fits the operand.
    shortfalls, excesses : ndarray of shape (row_count,)
        By how much each row is too low, and too high; <= 0 if it is not, and NaN if missing.
    """

    def __init__(
        self, criterion: ParsedCriterion, column: NumericColumn, operand: IntervalOperand
    ) -> None:
        super().__init__(criterion)
        relation = criterion.relation
        self.column = column
        self.violation_function = _VIOLATION_FUNCTIONS.get(relation, compute_within_violations)
        self.operand_bounds = _get_operand_bounds(relation, operand.lo, operand.hi)
        self.bounds = column.raw_bounds
        if is_time_of_day(column.variable) and np.isfinite(self.operand_bounds).all():
            self.bounds = shift_to_nearest_day(
                self.violation_function, *column.raw_bounds, *self.operand_bounds, SECONDS_PER_DAY
            )
        violations = self.violation_function(*self.bounds, *self.operand_bounds)
        self.shortfalls, self.excesses = violations

        is_strict_relation = relation.startswith("is entirely")
        self._excludes_operand_bound = is_strict_relation or operand.is_strict
        if operand.is_strict or column.is_strict.any():
            # Strict bounds affect only `result`. The reported sizes use the bounds as written.
            operand_lo, operand_hi = np.array(self.operand_bounds)[:, None]
            operand_lo, operand_hi = exclude_strict_bounds(
                operand_lo, operand_hi, operand.is_strict and not is_strict_relation
            )
            lo, hi = exclude_strict_bounds(*self.bounds, column.is_strict)
            violations = self.violation_function(lo, hi, float(operand_lo[0]), float(operand_hi[0]))
        self.result = score_constraint(*violations, column.scale, is_strict=is_strict_relation)

    def compute_violations(self, row_indices: np.ndarray) -> np.ndarray:
        """Return by how much the constraint must be relaxed to admit each of `row_indices`."""
        return self.shortfalls[row_indices].clip(0) + self.excesses[row_indices].clip(0)

    def is_relaxation_strict(self, row_index: int) -> bool:
        """Return whether a relaxation must exceed the row's violation, and not only equal it."""
        if self._excludes_operand_bound and self.violation_function is not compute_cover_violations:
            return True
        is_strict_cell = bool(self.column.is_strict[row_index])
        return is_strict_cell and self.violation_function is not compute_within_violations


def _get_operand_bounds(relation: str, lo: float, hi: float) -> tuple[float, float]:
    """Return the operand [lo, hi], or for a one-sided `relation` the half-line that it admits."""
    upper_limit = hi if hi < np.inf else lo
    lower_limit = lo if lo > -np.inf else hi
    return {
        "is at most": (-np.inf, upper_limit),
        "is at least": (lower_limit, np.inf),
        "is entirely above": (upper_limit, np.inf),
        "is entirely below": (-np.inf, lower_limit),
    }.get(relation, (lo, hi))


class MembershipEvaluator(CriterionEvaluator):
    """Evaluator of a constraint on a categorical or set-valued column.

    Attributes
    ----------
    column : CategoricalColumn
        The criterion's column.
    violating_elements : list of frozenset of str
        For each code of `column`, the elements whose presence or absence violates the constraint.
    """

    def __init__(
        self, criterion: ParsedCriterion, column: CategoricalColumn, operand: frozenset[str]
    ) -> None:
        super().__init__(criterion)
        self.column = column
        find_violations = _ELEMENT_VIOLATION_FUNCTIONS[criterion.relation]
        self.violating_elements = [find_violations(elements, operand) for elements in column.sets]
        # Each element is a violation of size 1, but lacking all of several alternatives is one.
        max_size = 1 if criterion.relation == "includes any of" else np.inf
        sizes = [min(len(elements), max_size) for elements in self.violating_elements]
        # The code of a missing value, -1, selects the appended NaN.
        violations = np.array([*sizes, np.nan])[column.codes]
        self.result = score_constraint(violations, np.zeros(len(column.codes)))


class PreferenceEvaluator(CriterionEvaluator):
    """Evaluator of a preference for high or low values.

    Attributes
    ----------
    preference_degrees : ndarray of shape (row_count,)
        The mean possible degree that a row is preferred to another row; NaN if missing.
    """

    def __init__(self, criterion: ParsedCriterion, column: NumericColumn) -> None:
        super().__init__(criterion)
        degrees = column.dominance_degrees
        self.preference_degrees = degrees if criterion.relation == MAXIMIZE else 1 - degrees
        self.result = score_preference(self.preference_degrees)


class MissingOperandEvaluator(CriterionEvaluator):
    """Evaluator of a constraint for a case with no value: the result is missing in all rows."""

    def __init__(self, criterion: ParsedCriterion, row_count: int) -> None:
        super().__init__(criterion)
        self.name = f"the case's {self.name}"
        self.result = score_constraint(np.full(row_count, np.nan), np.full(row_count, np.nan))


def evaluate_criterion(criterion: ParsedCriterion) -> CriterionEvaluator:
    """Evaluate `criterion` on all rows, with the evaluator for its column and its operand."""
    column, operand = criterion.column, criterion.operand
    if isinstance(column, CategoricalColumn):
        if isinstance(operand, frozenset):
            return MembershipEvaluator(criterion, column, operand)
        return MissingOperandEvaluator(criterion, len(column.codes))
    if criterion.is_preference:
        return PreferenceEvaluator(criterion, column)
    if isinstance(operand, IntervalOperand):
        return IntervalEvaluator(criterion, column, operand)
    return MissingOperandEvaluator(criterion, len(column.lo))
