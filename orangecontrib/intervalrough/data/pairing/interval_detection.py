"""Detection of intervals and sets from a table's tags, column names, cells and column order."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from string import digits

import numpy as np

from ...core.progress import iter_with_progress
from ..cells import CellStyle
from ..parsing.categories import clean_labels
from ..parsing.column_name_patterns import (
    NamePairMatch,
    is_generic_name,
    match_column_names,
    match_opening_time_names,
    parse_column_number,
    split_words,
)
from ..parsing.columns import SourceColumn
from ..parsing.interval_forms import Pair, is_mostly_ordered
from ..parsing.sets import is_set_literal
from ..parsing.vocabulary import CODE_WORDS
from ..table.interval_names import find_renamed_intervals
from ..table.tags import NUMBER, SCALAR_TARGET_ROLES, SET, find_bound_variables, get_tag
from .messages import (
    AMBIGUOUS_EXTRA_COLUMN_REASON,
    AMBIGUOUS_POSITIONS_REASON,
    format_inversion_reason,
)
from .plain_columns import is_row_number
from .raw_table import RawTable

# The fraction of rows that may contradict a pairing for which the values are the only evidence.
# It is half of what `is_mostly_ordered` allows a pair with matching names.
_MAX_MISMATCH_FRACTION = 0.05
# A pairing by position is certain if the pairs of any other are this many times wider.
_MIN_WIDTH_RATIO = 2
# The relative width of a pair whose upper bound is four times its lower bound.
_MIN_WIDE_PAIR_WIDTH = 0.6

_ColumnsByName = dict[str, SourceColumn]


@dataclass(frozen=True)
class DetectedPairs:
    """The result of `detect_pairs`."""

    pairs: tuple[Pair, ...]
    redundant_columns: frozenset[str] = frozenset()
    """Names of the columns that repeat one of `pairs` in another form."""


def detect_pairs(raw_table: RawTable, excluded_names: Collection[str] = ()) -> DetectedPairs:
    """Detect the intervals and sets among the columns that are not in `excluded_names`."""
    candidates = {
        name: column for name, column in raw_table.columns.items() if name not in excluded_names
    }
    # In order of precedence: each detector gets the columns that the earlier ones did not pair.
    detectors = [
        _detect_by_tags,
        _detect_by_names,
        _detect_opening_times,
        _detect_in_cells,
        _detect_by_position,
    ]
    pairs: list[Pair] = []
    for detect in iter_with_progress(detectors):
        for pair in list(detect(raw_table, candidates)):
            is_parsed = pair.form != "set" and not get_tag(candidates[pair.columns[0]].variable)[0]
            cell_reason = raw_table.parse_pair(pair).confirmation_reason if is_parsed else ""
            pairs.append(replace(pair, confirmation_reason=cell_reason or pair.confirmation_reason))
            for name in pair.columns:
                del candidates[name]
    redundant_pairs = _find_redundant_pairs(raw_table, pairs)
    return DetectedPairs(
        tuple(pair for pair in pairs if pair not in redundant_pairs),
        frozenset(name for pair in redundant_pairs for name in pair.columns),
    )


def _detect_by_tags(raw_table: RawTable, candidates: _ColumnsByName) -> Iterator[Pair]:
    variables = [column.variable for column in candidates.values()]
    for variable in variables:
        if get_tag(variable)[0] == SET:
            yield Pair(variable.name, (variable.name,), "set")
    new_names = find_renamed_intervals(variables)
    for role, name in map(get_tag, raw_table.table.domain.class_vars):
        if role in SCALAR_TARGET_ROLES:  # an interval target is found by its class variable's tag
            new_names.pop(name, None)
    for name, bound_variables in find_bound_variables(variables).items():
        if name.strip():
            for lower, upper in zip(*bound_variables, strict=False):
                yield Pair(new_names.get(name, name), (lower.name, upper.name))


def _detect_by_names(raw_table: RawTable, candidates: _ColumnsByName) -> Iterator[Pair]:
    """Yield the pairs named as two bounds, or as a center and a non-negative spread."""
    names = [
        name
        for name, column in candidates.items()
        if _has_scalar_values(column) and get_tag(column.variable)[0] != NUMBER
    ]
    names_with_bounds: set[str] = set()
    for match in iter_with_progress(match_column_names(tuple(names))):
        pair = Pair(match.name, (names[match.first_index], names[match.second_index]), match.form)
        if match.form == "bounds":
            names_with_bounds.add(match.name)
            if ordered_pair := _resolve_bound_order(raw_table, pair, match):
                yield ordered_pair
        elif match.name not in names_with_bounds:
            spreads = raw_table.parse_numbers(candidates[pair.columns[1]])
            offsets = 0 if spreads.unit_offsets is None else spreads.unit_offsets
            if not (spreads.lo < offsets).any():
                yield replace(pair, confirmation_reason=match.confirmation_reason)


def _detect_opening_times(_raw_table: RawTable, candidates: _ColumnsByName) -> Iterator[Pair]:
    """Yield the pairs named as an opening and a closing time, if both are times of day."""
    names = [
        name
        for name, column in candidates.items()
        if _has_times_of_day(column) and _has_scalar_values(column)
    ]
    for match in match_opening_time_names(names):
        yield Pair(match.name, (names[match.first_index], names[match.second_index]))


def _has_times_of_day(column: SourceColumn) -> bool:
    if column.is_text:
        return column.sample_cells.notation.times and not column.sample_cells.notation.dates
    return bool(column.variable.is_time and not column.variable.have_date)


def _has_scalar_values(column: SourceColumn) -> bool:
    """Return whether most cells are numbers or censored values, not ranges or other text."""
    if not column.is_text:
        return True
    cells = column.sample_cells
    style_counts = cells.style_counts
    bounded_count = (
        cells.range_count - style_counts[CellStyle.BELOW] - style_counts[CellStyle.ABOVE]
    )
    if 2 * bounded_count > style_counts.total():
        return False
    return cells.readable_fraction >= 0.5 or not cells.is_unreadable.any()


def _resolve_bound_order(raw_table: RawTable, pair: Pair, match: NamePairMatch) -> Pair | None:
    """Return `pair` with its lower bound first, or None if the values do not support `match`."""
    inverted_count, observed_count = raw_table.count_inverted_and_observed(pair)
    if match.is_unordered:
        if not observed_count:
            return None
        swapped_pair = replace(pair, columns=pair.columns[::-1])
        swapped_inverted_count = raw_table.count_inverted_and_observed(swapped_pair)[0]
        if swapped_inverted_count < inverted_count:
            pair, inverted_count = swapped_pair, swapped_inverted_count
    if is_mostly_ordered(inverted_count, observed_count):
        return replace(pair, confirmation_reason=match.confirmation_reason)
    if match.is_weak:
        return None
    return replace(
        pair, confirmation_reason=format_inversion_reason(inverted_count, observed_count)
    )


def _detect_in_cells(raw_table: RawTable, candidates: _ColumnsByName) -> Iterator[Pair]:
    """Yield a pair for each text column of ranges or of set literals."""
    for column in iter_with_progress(candidates.values()):
        if not column.is_text:
            continue
        texts = [text for text in clean_labels(column.sample_texts) if text]
        if not texts:
            continue
        if _has_ranges(column) and not _is_code_column(column, texts):
            if pair := _build_cell_pair(raw_table, column.name, texts):
                yield pair
        elif 2 * sum(map(is_set_literal, texts)) >= len(texts):
            yield Pair(column.name, (column.name,), "set")


def _has_ranges(column: SourceColumn) -> bool:
    cells = column.sample_cells
    range_count = cells.range_count + cells.style_counts[CellStyle.BRACKETED_NUMBER]
    if cells.readable_fraction >= 0.9:
        return range_count > 0
    # A single range among words, such as "2-3 weeks" among "daily" and "never", is a category.
    has_width = np.abs(cells.hi - cells.lo) > 0
    unique_range_count = len(np.unique(np.c_[cells.lo, cells.hi][has_width], axis=0))
    unreadable_texts = column.sample_texts[cells.is_unreadable]
    long_set_count = sum(is_set_literal(text) and text.count(",") > 1 for text in unreadable_texts)
    range_fraction = range_count / max(1, cells.style_counts.total() + len(unreadable_texts))
    return (
        unique_range_count > 1
        and range_fraction >= 0.2
        and 2 * long_set_count <= len(unreadable_texts)
    )


def _is_code_column(column: SourceColumn, texts: list[str]) -> bool:
    """Return whether the column is named as a code, such as "season" or "part".

    Dates with four-digit years are dates under any name.
    """
    if column.sample_cells.notation.dates and re.search(r"(19|20)\d\d", texts[0]):
        return False
    return CODE_WORDS.issuperset(split_words(column.name) or [""])


def _build_cell_pair(raw_table: RawTable, name: str, texts: list[str]) -> Pair | None:
    """Return the pair for a column of ranges, or None if they are dates, codes or game scores."""
    style_counts = raw_table.columns[name].sample_cells.style_counts
    integer_ranges = [text for text in texts if re.fullmatch(r"\d+-\d+", text)]
    has_integer_ranges = (
        len(integer_ranges) == style_counts[CellStyle.DASH] > style_counts.total() / 2
    )
    if has_integer_ranges:
        is_zero_padded = any(
            re.match(r"0\d|(?!\d{4}-\d\d$)\d+-0\d", text) for text in integer_ranges
        )
        if is_zero_padded or CODE_WORDS & set(split_words(name)):
            return None
        if all(map(_is_season_or_month, integer_ranges)):
            return None
    pair = Pair(name, (name,), "cell")
    inverted_count, observed_count = raw_table.count_inverted_and_observed(pair)
    if is_mostly_ordered(inverted_count, observed_count):
        return pair
    if has_integer_ranges and 3 * inverted_count > observed_count:
        return None
    return replace(
        pair, confirmation_reason=format_inversion_reason(inverted_count, observed_count)
    )


def _is_season_or_month(text: str) -> bool:
    """Return whether `text` is a label such as 2019-20 or 2020-01, not a range such as 1914-18."""
    year, _, suffix = text.partition("-")
    return (
        len(year) == 4
        and len(suffix) == 2
        and (int(suffix) <= 12 or (int(suffix) - int(year)) % 100 == 1)
    )


def _detect_by_position(raw_table: RawTable, candidates: _ColumnsByName) -> Iterator[Pair]:
    """Yield the pairs among columns with generic names, such as V1, V2, ..."""
    names = [
        name
        for name, column in candidates.items()
        if is_generic_name(name) and _has_scalar_values(column)
    ]
    if len(names) < 2:
        return
    # Keeping one prefix excludes an unnamed index column beside V1, V2, ...
    prefix = Counter(name.rstrip(digits) for name in names).most_common(1)[0][0]
    names = [name for name in names if name.rstrip(digits) == prefix]
    names.sort(key=parse_column_number)
    has_row_number = is_row_number(raw_table.parse_numbers(candidates[names[0]]).lo)
    if len(names) % 2 and not has_row_number:
        yield from _pair_around_extra_column(raw_table, names)
        return
    if len(names) % 2:
        name_subsets = [names[1:]]
    else:
        name_subsets = [names[1:-1], names] if has_row_number else [names]
    for bound_names in name_subsets:
        if pairings := find_valid_pairings(raw_table, bound_names):
            reason = AMBIGUOUS_POSITIONS_REASON if len(pairings) > 1 else ""
            if not reason and _has_split_narrow_pair(raw_table, pairings[0], bound_names):
                reason = AMBIGUOUS_EXTRA_COLUMN_REASON
            yield from (replace(pair, confirmation_reason=reason) for pair in pairings[0])
            return


def _compute_relative_width(raw_table: RawTable, columns: tuple[str, ...]) -> float:
    """Return the total width over the total magnitude, from 0 to 1; infinity if not ordered."""
    if not _is_ordered_by_values(raw_table, pair := Pair("candidate", columns)):
        return np.inf
    cells = raw_table.parse_pair(pair)
    lo, hi = cells.lo[cells.is_observed], cells.hi[cells.is_observed]
    return float(np.abs(hi - lo).sum() / (np.abs(lo).sum() + np.abs(hi).sum() or 1))


def _has_split_narrow_pair(raw_table: RawTable, pairs: list[Pair], names: list[str]) -> bool:
    """Return whether adjacent columns of different wide `pairs` would be a much narrower one."""
    widths = {
        name: _compute_relative_width(raw_table, pair.columns)
        for pair in pairs
        for name in pair.columns
    }
    return any(
        (width := min(widths[name] for name in columns)) > _MIN_WIDE_PAIR_WIDTH
        and _MIN_WIDTH_RATIO * _compute_relative_width(raw_table, columns) < width
        for columns in pairwise(names)
    )


def _pair_around_extra_column(raw_table: RawTable, names: list[str]) -> list[Pair]:
    """Pair an odd number of columns, of which any one may be a plain number or a class.

    The pairing with the narrowest intervals is selected. It needs confirmation unless the pairs
    that another one has instead are much wider.
    """

    compute_relative_width = cache(partial(_compute_relative_width, raw_table))

    def compute_total_width(column_pairs: Iterable[tuple[str, ...]]) -> float:
        return sum(map(compute_relative_width, column_pairs))

    # Each candidate is (index of the extra column, pairs of column names).
    candidates: list[tuple[int, set[tuple[str, ...]]]] = []
    for index in reversed(range(0, len(names), 2)):
        splits = _split_by_position(names[:index] + names[index + 1 :])
        # All lower bounds before all upper bounds is tried only beside a first or last column.
        for split in splits if index in (0, len(names) - 1) else splits[:1]:
            if all(compute_relative_width(columns) < np.inf for columns in split):
                candidates.append((index, set(split)))
    if not candidates:
        return []
    best_index, best = min(
        candidates, key=lambda candidate: compute_total_width(sorted(candidate[1]))
    )
    pairings = find_valid_pairings(raw_table, names[:best_index] + names[best_index + 1 :])
    has_close_alternative = any(
        index != best_index
        and compute_total_width(other - best)
        <= _MIN_WIDTH_RATIO * compute_total_width(best - other)
        for index, other in candidates
    )
    reason = AMBIGUOUS_EXTRA_COLUMN_REASON if has_close_alternative else ""
    if len(pairings) > 1:
        reason = AMBIGUOUS_POSITIONS_REASON
    return [replace(pair, confirmation_reason=reason) for pair in pairings[0]]


def _split_by_position(names: list[str]) -> list[list[tuple[str, str]]]:
    half_count = len(names) // 2
    splits = (names[::2], names[1::2]), (names[:half_count], names[half_count:])
    return [list(zip(*split, strict=False)) for split in splits]


def _is_ordered_by_values(raw_table: RawTable, pair: Pair) -> bool:
    inverted_count, observed_count = raw_table.count_inverted_and_observed(pair)
    return observed_count > 0 and inverted_count <= _MAX_MISMATCH_FRACTION * observed_count


def build_positional_pairings(names: list[str]) -> list[list[Pair]]:
    """Return two pairings of `names`: adjacent columns, and the first half with the second."""
    return [
        [Pair(f"{lower}–{upper}", (lower, upper)) for lower, upper in split]
        for split in _split_by_position(names)
    ]


def find_valid_pairings(raw_table: RawTable, names: list[str]) -> list[list[Pair]]:
    """Return the distinct positional pairings of `names` in which few rows are inverted."""
    pairings = []
    for pairs in build_positional_pairings(names):
        is_ordered = all(_is_ordered_by_values(raw_table, pair) for pair in pairs)
        if is_ordered and pairs and pairs not in pairings:
            pairings.append(pairs)
    return pairings


def _find_redundant_pairs(raw_table: RawTable, pairs: list[Pair]) -> list[Pair]:
    """Return the less complete form of each interval that is both one column and two."""
    confirmed_pairs = [pair for pair in pairs if not pair.confirmation_reason]
    cell_pairs = [pair for pair in confirmed_pairs if pair.form == "cell"]
    column_pairs = [pair for pair in confirmed_pairs if pair.form not in ("cell", "set")]

    def count_observed(pair: Pair) -> int:
        return raw_table.count_inverted_and_observed(pair)[1]

    redundant_pairs = []
    for cell_pair in cell_pairs:
        for column_pair in column_pairs:
            if _has_equal_bounds(raw_table, cell_pair, column_pair):
                # Of two equally complete forms, `min` selects the first.
                redundant_pairs.append(min(cell_pair, column_pair, key=count_observed))
                break
    return redundant_pairs


def _has_equal_bounds(raw_table: RawTable, first_pair: Pair, second_pair: Pair) -> bool:
    """Return whether two pairs agree in nearly all the rows where both are observed."""
    first, second = raw_table.parse_pair(first_pair), raw_table.parse_pair(second_pair)
    rows = np.flatnonzero(~np.isnan(first.lo + first.hi + second.lo + second.hi))
    is_equal = np.isclose(first.lo[rows], second.lo[rows], rtol=1e-9, atol=0)
    is_equal &= np.isclose(first.hi[rows], second.hi[rows], rtol=1e-9, atol=0)
    return bool(len(rows) and is_equal.mean() >= 1 - _MAX_MISMATCH_FRACTION)
