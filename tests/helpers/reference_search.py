"""A naive reference implementation of the predictive search for a class, from doc/method.md.

Columns and classes are as in `reference`. It is valid for tables too small to be sampled.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from math import gcd, log2, prod
from statistics import fmean

from .reference import compute_similarity_classes, remove_attribute

LOSS_TOLERANCE = 1e-10

_get_similarity_classes = cache(compute_similarity_classes)


@dataclass
class ReferenceSearchResult:
    """The expected fields of a `Reduct`, with attributes as column indices."""

    selected_attributes: list
    trace: list
    reduct: list
    significance: list
    scores: list
    entropy_of_all: float
    by_width: list
    duplicate_count: int
    has_selected_pair: bool


def _select_rows(columns, classes, rows):
    selected_columns = [(kind, tuple(values[i] for i in rows)) for kind, values in columns]
    return selected_columns, [classes[i] for i in rows]


def _drop_unusable_rows(columns, classes):
    """Keep the rows that have a class and a value."""
    rows = [
        i
        for i, label in enumerate(classes)
        if label is not None and any(values[i] is not None for _, values in columns)
    ]
    return _select_rows(columns, classes, rows)


def _drop_duplicates(columns, classes):
    """Return the independent rows. Outside a contingency table, duplicates must agree in class."""
    rows = list(zip(*(values for _, values in columns), classes))
    row_counts, distinct_features = Counter(rows), {row[:-1] for row in rows}
    common_factor = gcd(*row_counts.values())
    if len(rows) < 10 * common_factor:
        common_factor = 1
    value_counts = [len(set(values) - {None}) or 1 for _, values in columns]
    is_discrete = all(
        kind in ("category", "set") or count <= 12
        for (kind, _), count in zip(columns, value_counts)
    )
    has_few_combinations = is_discrete and prod(value_counts) < len(rows) // common_factor
    if len(distinct_features) < 10 or has_few_combinations:
        kept_counts = {row: count // common_factor for row, count in row_counts.items()}
    else:
        assert len(distinct_features) == len(row_counts)
        kept_counts = dict.fromkeys(row_counts, 1)
    kept_rows = [i for i, row in enumerate(rows) if rows[:i].count(row) < kept_counts[row]]
    return _select_rows(columns, classes, kept_rows)


def _convert_to_widths(column):
    return "number", tuple(None if x is None else x[1] - x[0] for x in column[1])


def _make_loss_function(columns, classes, measure, alphas, equal_priors):
    """Return the leave-one-out log loss as a function of a subset."""
    row_count, class_sizes = len(classes), Counter(classes)
    class_count = len(class_sizes)
    if equal_priors:
        weights = {label: row_count / size / class_count for label, size in class_sizes.items()}
        prior = dict.fromkeys(class_sizes, 1 / class_count)
    else:
        weights = dict.fromkeys(class_sizes, 1)
        prior = {label: size / row_count for label, size in class_sizes.items()}
    pseudocount = max(weights.values())

    def compute_row_loss(row, neighborhoods):
        neighbors = set(range(row_count)).intersection(*neighborhoods)
        neighbor_labels, label = [classes[j] for j in neighbors if j != row], classes[row]
        class_votes = weights[label] * neighbor_labels.count(label) + pseudocount * prior[label]
        total_votes = sum(weights[other] for other in neighbor_labels) + pseudocount
        return -weights[label] * log2(class_votes / total_votes)

    def compute_loss(subset):
        losses = []
        for alpha in alphas:
            relations = [
                _get_similarity_classes(columns[index], measure, alpha) for index in subset
            ]
            losses += [
                compute_row_loss(row, [relation[row] for relation in relations])
                for row in range(row_count)
            ]
        return fmean(losses)

    return compute_loss


def _find_first_minimum(losses):
    """Return the first key whose value ties with the minimum."""
    max_tied_loss = min(losses.values()) + LOSS_TOLERANCE
    return next(key for key, loss in losses.items() if loss <= max_tied_loss)


def run_default_search(
    columns, classes, measure="rank", alphas=(0.7,), tolerance=0, equal_priors=False
):
    """Return the `ReferenceSearchResult`, up to but excluding stepwise discriminant analysis."""

    def make_loss_function(columns, classes):
        return _make_loss_function(columns, classes, measure, alphas, equal_priors)

    usable_columns, usable_classes = _drop_unusable_rows(columns, classes)
    columns, classes = _drop_duplicates(usable_columns, usable_classes)
    row_count, all_attributes = len(classes), range(len(columns))
    compute_loss = make_loss_function(columns, classes)
    description_length = log2(len(columns) + 1) / row_count
    penalty_factor = min(1, max(0.5, row_count / 300))
    penalty = max(penalty_factor * description_length, 0.005 * compute_loss([]))

    intervals = [index for index in all_attributes if columns[index][0] == "interval"]
    width_columns, width_classes = _drop_unusable_rows(
        [_convert_to_widths(columns[index]) for index in intervals], classes
    )
    by_width = []
    for position, attribute in enumerate(intervals if width_classes else []):
        compute_width_loss = make_loss_function(width_columns, width_classes)
        width_gain = compute_width_loss([]) - compute_width_loss([position])
        bound_gain = max(0, compute_loss([]) - compute_loss([attribute]))
        if width_gain > 2 * bound_gain + 4 * description_length:
            by_width.append(attribute)
    columns = [
        _convert_to_widths(column) if index in by_width else column
        for index, column in enumerate(columns)
    ]
    compute_loss = make_loss_function(columns, classes)

    def compute_penalized_loss(subset):
        return compute_loss(subset) + penalty * len(subset)

    def find_best_prefix(selected):
        lengths = range(len(selected) + 1)
        losses = {length: compute_penalized_loss(selected[:length]) for length in lengths}
        # The first attribute's penalty is twice the description length.
        losses[0] -= (2 - penalty_factor) * description_length
        return selected[: _find_first_minimum(losses)]

    def list_candidates(selected):
        return [attribute for attribute in all_attributes if attribute not in selected]

    def run_forward_selection(selected):
        while len(selected) < len(columns) and len(selected) - len(find_best_prefix(selected)) < 3:
            losses = {
                attribute: compute_loss([*selected, attribute])
                for attribute in list_candidates(selected)
            }
            selected = [*selected, _find_first_minimum(losses)]
        return selected

    selected = run_forward_selection([])
    prefix, has_selected_pair = find_best_prefix(selected), False
    candidates = list_candidates(prefix)
    if len(prefix) <= 2 and len(candidates) >= 2:
        candidates.sort(key=lambda attribute: round(compute_loss([*prefix, attribute]), 10))
        pairs = sorted(
            combinations(candidates, 2), key=lambda pair: (candidates.index(pair[0]), pair[1])
        )
        pair_losses = {pair: compute_penalized_loss([*prefix, *pair]) for pair in pairs}
        best_pair = _find_first_minimum(pair_losses)
        max_pair_loss = compute_penalized_loss(prefix) - 4 * description_length - LOSS_TOLERANCE
        has_selected_pair = pair_losses[best_pair] < max_pair_loss
        if has_selected_pair:
            selected = run_forward_selection([*prefix, *best_pair])

    trace = [compute_loss(selected[:length]) for length in range(len(selected) + 1)]
    target_loss = compute_loss(find_best_prefix(selected))
    max_loss = target_loss + tolerance * max(0, trace[0] - target_loss) + LOSS_TOLERANCE
    kept = selected[: next(length for length, loss in enumerate(trace) if loss <= max_loss)]
    for attribute in kept[::-1]:
        remaining = remove_attribute(kept, attribute)
        if remaining and compute_loss(remaining) <= max(compute_loss(kept) + penalty, max_loss):
            kept = remaining
    compute_loss_with_duplicates = make_loss_function(usable_columns, usable_classes)
    return ReferenceSearchResult(
        selected_attributes=selected,
        trace=trace,
        reduct=kept,
        significance=[
            compute_loss(remove_attribute(kept, attribute)) - compute_loss(kept)
            for attribute in kept
        ],
        scores=[compute_loss_with_duplicates([attribute]) for attribute in all_attributes],
        entropy_of_all=compute_loss(all_attributes),
        by_width=by_width,
        duplicate_count=len(usable_classes) - row_count,
        has_selected_pair=has_selected_pair,
    )
