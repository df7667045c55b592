"""Messages for a ranking: the reason for each row's rank, and the overall summary."""

import numpy as np

from ..core.messages import conjugate_verb, format_count
from ..core.preprocessing.sampling import hash_rows
from ..core.progress import iter_with_progress
from ..data.table.formatting import format_array
from ..data.table.row_labels import create_row_labeler
from .criteria import MAXIMIZE
from .evaluators import CriterionEvaluator, IntervalEvaluator, PreferenceEvaluator
from .ranking import CriteriaRanking
from .violation_messages import format_min_relaxation, format_violations

# The reason of a row with more violations lists the criteria without the violation sizes.
_MAX_DETAILED_VIOLATION_COUNT = 3
_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def format_reasons(ranking: CriteriaRanking, row_indices: np.ndarray) -> np.ndarray:
    """Return an object array with the text of the Reason column for each of `row_indices`."""
    reasons = np.empty(len(row_indices), dtype=object)
    is_detailed = ranking.violation_counts[row_indices] <= _MAX_DETAILED_VIOLATION_COUNT
    if is_detailed.any():
        reasons[is_detailed] = _format_detailed_reasons(ranking, row_indices[is_detailed])
    if len(brief_indices := row_indices[~is_detailed]):
        # Format each distinct pattern of violated and unknown criteria once.
        results = (evaluator.result for evaluator in ranking.evaluators)
        states = (
            result.is_violated[brief_indices] + 2.0 * result.is_missing[brief_indices]
            for result in results
        )
        _, first_indices, inverse_indices = np.unique(
            hash_rows(*states), return_index=True, return_inverse=True
        )
        texts = [
            _format_brief_reason(ranking, row_index)
            for row_index in iter_with_progress(brief_indices[first_indices].tolist())
        ]
        reasons[~is_detailed] = np.array(texts, dtype=object)[inverse_indices]
    return reasons


def _format_brief_reason(ranking: CriteriaRanking, row_index: int) -> str:
    violated_labels = (
        _format_criterion_label(evaluator)
        for evaluator in ranking.constraints
        if evaluator.result.is_violated[row_index]
    )
    missing_texts = (
        f"; {evaluator.name} is unknown"
        for evaluator in ranking.evaluators
        if evaluator.result.is_missing[row_index]
    )
    return f"misses {', '.join(violated_labels)}{''.join(missing_texts)}"


def _format_detailed_reasons(ranking: CriteriaRanking, row_indices: np.ndarray) -> np.ndarray:
    constraint_count = len(ranking.constraints)
    satisfied_counts = ranking.satisfied_counts[row_indices]
    violation_counts = ranking.violation_counts[row_indices]

    def format_prefix(satisfied_count: int) -> str:
        if satisfied_count < constraint_count:
            return f"fits {satisfied_count} of {constraint_count}"
        return f"fits {_format_quantifier(constraint_count)}".strip() if constraint_count else ""

    reasons = format_array(satisfied_counts, format_prefix)
    reasons[violation_counts > 0] = "misses "
    if constraint_count > 1:
        reasons[(violation_counts == 1) & (satisfied_counts == constraint_count - 1)] += "only "
    separators = np.full(len(row_indices), "", dtype=object)
    for evaluator in iter_with_progress(ranking.constraints):
        if len(indices := np.flatnonzero(evaluator.result.is_violated[row_indices])):
            label = _format_criterion_label(evaluator)
            details = format_violations(evaluator, row_indices[indices])
            reasons[indices] += separators[indices] + f"{label}: " + details
            separators[indices] = "; "
    for index, evaluator in enumerate(ranking.evaluators):
        separator = "; " if constraint_count or index else ""
        is_missing = evaluator.result.is_missing[row_indices]
        reasons[is_missing] += f"{separator}{evaluator.name} is unknown"
        if isinstance(evaluator, PreferenceEvaluator):
            details = _format_preference(evaluator, row_indices[~is_missing])
            reasons[~is_missing] += separator + details
    return reasons


def _format_criterion_label(evaluator: CriterionEvaluator) -> str:
    return f"{evaluator.name} (a must)" if evaluator.criterion.is_required else evaluator.name


def _format_preference(evaluator: PreferenceEvaluator, row_indices: np.ndarray) -> np.ndarray:
    """Return the percentile text for each of `row_indices`, which must have observed values."""
    side = "above" if evaluator.criterion.relation == MAXIMIZE else "below"
    percents = np.floor((100 * evaluator.preference_degrees[row_indices]).round(6))
    return format_array(
        percents, lambda percent: f"{evaluator.name} is {side} {percent:.0f}% of rows"
    )


def _format_quantifier(count: int) -> str:
    """Return ``both``, ``all three`` and so on; an empty string if `count` is 1."""
    if count <= 2:
        return "both" if count == 2 else ""
    return f"all {_NUMBER_WORDS[count - 2] if count - 2 < len(_NUMBER_WORDS) else count}"


def summarize_ranking(ranking: CriteriaRanking) -> list[str]:
    """Return messages on how many rows satisfy all constraints, and on the best row."""
    get_label, row_count, order = create_row_labeler(ranking.data), len(ranking.data), ranking.order
    top_row_text = f"{get_label(int(order[0]))}: {format_reasons(ranking, order[:1])[0]}"
    best_message = f"The best is {top_row_text}."
    if not (constraint_count := len(ranking.constraints)):
        return [best_message]
    criteria_text = "the criterion"
    if constraint_count > 1:
        criteria_text = f"{_format_quantifier(constraint_count)} criteria"
    if match_count := int(ranking.is_feasible.sum()):
        if not ranking.is_feasible[order[0]]:
            label = get_label(int(order[ranking.is_feasible[order].argmax()]))
            best_message = (
                f"The best that does is {label}. A near miss ranks higher, {top_row_text}."
            )
        verb = conjugate_verb("meet", match_count)
        count_message = (
            f"{match_count:,} of {format_count(row_count, 'row')} {verb} {criteria_text}."
        )
        return [count_message, best_message]
    strictest = ranking.strictest_constraint
    message = f"No row meets {criteria_text}."
    if constraint_count > 1:
        excluded_count = row_count - int(strictest.result.is_satisfied.sum())
        message += f" '{strictest.name}' excludes the most: {excluded_count:,} of {row_count:,}."
    return [message, _suggest_relaxation(ranking, strictest)]


def _suggest_relaxation(ranking: CriteriaRanking, strictest: CriterionEvaluator) -> str:
    """Return a message on which constraint to relax, if no row satisfies all of them."""
    if len(row_indices := ranking.find_rows_violating_only(strictest)):
        return f"{_format_relaxation(ranking, strictest, row_indices)} would fit."
    if not len(violating_indices := np.flatnonzero(strictest.result.is_violated)):
        return f"The rows that do not meet it have no value for '{strictest.name}'."
    alternative = max(
        ranking.constraints, key=lambda evaluator: len(ranking.find_rows_violating_only(evaluator))
    )
    if len(row_indices := ranking.find_rows_violating_only(alternative)):
        relaxation = _format_relaxation(ranking, alternative, row_indices)
        return f"Easing it alone is not enough. {relaxation} would fit."
    relaxation = _format_relaxation(ranking, strictest, violating_indices)
    return f"{relaxation} would meet it, but no one criterion is enough."


def _format_relaxation(
    ranking: CriteriaRanking, evaluator: CriterionEvaluator, row_indices: np.ndarray
) -> str:
    """Format the smallest relaxation that admits one of `row_indices`, and that row's label."""
    get_label, name = create_row_labeler(ranking.data), evaluator.name
    row_indices = ranking.order[np.isin(ranking.order, row_indices)]
    if isinstance(evaluator, IntervalEvaluator):
        violations = evaluator.compute_violations(row_indices)
        if violations.min() < np.inf:
            label = get_label(int(row_indices[violations.argmin()]))
            relaxation = format_min_relaxation(evaluator, row_indices)
            return f"If you eased the criterion on '{name}' by {relaxation}, {label}"
    return f"Without the criterion on '{name}', {get_label(int(row_indices[0]))}"


def summarize_cases(matched_count: int, case_count: int) -> str:
    """Return a message on how many cases have a row that satisfies all constraints."""
    verb = conjugate_verb("have", matched_count)
    return (
        f"{matched_count:,} of {format_count(case_count, 'case')} {verb} a row that meets all the "
        "criteria."
    )
