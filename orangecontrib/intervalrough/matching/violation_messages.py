"""Messages for the violations of one constraint, such as ``needs 200 mm more``."""

from functools import partial

import numpy as np

from ..core.dataset import AttributeKind
from ..core.multicriteria import (
    ViolationFunction,
    compute_cover_violations,
    compute_overlap_violations,
    compute_within_violations,
)
from ..data.table.formatting import SECONDS_PER_UNIT, format_array
from .columns import NumericColumn
from .evaluators import CriterionEvaluator, IntervalEvaluator, MembershipEvaluator

_SIGNIFICANT_DIGITS = 3
# A size that rounding changes by less than this fraction is exact, up to floating-point error.
_RELATIVE_TOLERANCE = 1e-8

# Each pair has the template for a row that is too low, and for one that is too high.
_NUMERIC_TEMPLATES: dict[ViolationFunction, tuple[str, str]] = {
    compute_cover_violations: ("needs {} less", "needs {} more"),
    compute_within_violations: ("goes {} under", "goes {} over"),
    compute_overlap_violations: ("lies {} below", "lies {} above"),
}
_TIME_INTERVAL_TEMPLATES: dict[ViolationFunction, tuple[str, str]] = {
    compute_cover_violations: ("ends {} too early", "starts {} too late"),
    compute_within_violations: ("starts {} too early", "ends {} too late"),
    compute_overlap_violations: ("ends {} too early", "starts {} too late"),
}
_TIMESTAMP_TEMPLATES = ("is {} too early", "is {} too late")

_MEMBERSHIP_VERBS = {
    "is one of": "is",
    "is none of": "is",
    "includes all of": "lacks",
    "includes any of": "lacks",
    "includes only": "also has",
}


def format_violations(evaluator: CriterionEvaluator, row_indices: np.ndarray) -> np.ndarray:
    """Return an object array of texts for `row_indices`, which must violate the constraint."""
    if isinstance(evaluator, IntervalEvaluator):
        return _format_interval_violations(evaluator, row_indices)
    assert isinstance(evaluator, MembershipEvaluator)  # no row violates the other kinds
    verb, elements = _MEMBERSHIP_VERBS[evaluator.criterion.relation], evaluator.violating_elements
    codes = evaluator.column.codes[row_indices]
    return format_array(codes, lambda code: f"{verb} {', '.join(sorted(elements[code]))}")


def format_min_relaxation(evaluator: IntervalEvaluator, row_indices: np.ndarray) -> str:
    """Format the smallest relaxation of the constraint that admits one of `row_indices`."""
    violations = evaluator.compute_violations(row_indices)
    if not (size := float(_round_sizes_up(violations, evaluator.column).min())):
        return "the least amount"
    is_strict = evaluator.is_relaxation_strict(row_indices[violations.argmin()])
    return ("just over " if is_strict else "") + evaluator.column.formatter.format_difference(size)


def _format_interval_violations(
    evaluator: IntervalEvaluator, row_indices: np.ndarray
) -> np.ndarray:
    column, violation_function = evaluator.column, evaluator.violation_function
    if not column.variable.is_time:
        templates = _NUMERIC_TEMPLATES[violation_function]
    elif column.kind is AttributeKind.NUMBER:
        templates = _TIMESTAMP_TEMPLATES
    else:
        templates = _TIME_INTERVAL_TEMPLATES[violation_function]
    if violation_function is compute_within_violations:
        infinite_texts = "has no lower limit", "has no upper limit"
    else:
        infinite_texts = "has an upper limit", "has a lower limit"

    shortfalls, excesses = evaluator.shortfalls[row_indices], evaluator.excesses[row_indices]
    is_two_sided = (shortfalls > 0) & (excesses > 0)
    texts = _format_sizes(shortfalls.clip(0), column, templates[0], infinite_texts[0])
    texts[is_two_sided] += " and "
    texts += _format_sizes(excesses.clip(0), column, templates[1], infinite_texts[1])
    if violation_function is compute_cover_violations and is_two_sided.any():
        defect = "too short" if column.variable.is_time else "too narrow"
        total_sizes = shortfalls[is_two_sided] + excesses[is_two_sided]
        texts[is_two_sided] = _format_sizes(
            total_sizes, column, f"is {{}} {defect}", f"is {defect}"
        )
    texts[(shortfalls <= 0) & (excesses <= 0)] = "touches the limit"
    return texts


def _format_sizes(
    sizes: np.ndarray, column: NumericColumn, template: str, infinite_text: str
) -> np.ndarray:
    """Insert each size in `template`. A size of 0 gives "", and infinity `infinite_text`."""

    def format_size(prefix: str, size: float) -> str:
        if size == np.inf:
            return infinite_text
        return template.format(prefix + column.formatter.format_difference(size)) if size else ""

    rounded_sizes, texts = _round_sizes_up(sizes, column), np.empty(len(sizes), dtype=object)
    is_exact = np.isclose(rounded_sizes, sizes, rtol=_RELATIVE_TOLERANCE, atol=0)
    texts[is_exact] = format_array(rounded_sizes[is_exact], partial(format_size, ""))
    texts[~is_exact] = format_array(rounded_sizes[~is_exact], partial(format_size, "about "))
    return texts


def _round_sizes_up(sizes: np.ndarray, column: NumericColumn) -> np.ndarray:
    """Round `sizes` up, so that a relaxation by the displayed amount is sufficient.

    A duration is rounded in the unit that it is displayed in.
    """
    unit_lengths = np.ones(len(sizes))
    if column.variable.is_time:
        for unit_length in sorted(SECONDS_PER_UNIT.values()):
            unit_lengths[sizes >= unit_length] = unit_length
    return _ceil_to_significant_digits(sizes / unit_lengths) * unit_lengths


def _ceil_to_significant_digits(values: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        steps = 10.0 ** (np.floor(np.log10(values)) - _SIGNIFICANT_DIGITS + 1)
        rounded_values = np.ceil((values / steps).round(6)) * steps
    return np.where(np.isfinite(rounded_values), rounded_values, values)
