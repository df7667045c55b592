"""The messages of pairing, which the widget shows and scripts get as warnings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ...core.messages import format_count, format_names
from ..cells import ParsedCells
from ..parsing.categories import compute_label_key
from ..parsing.gross_outliers import CAUSE_OUTLIER
from ..parsing.units import can_convert_unit, format_unit, get_conversion_factor, is_unit
from ..table.panel_roles import SUBJECT, TIME
from ..table.tags import get_tag
from ..table.variables import ColumnData
from .conversion_report import (
    CAUSE_INVERTED,
    CAUSE_KEPT_AS_TEXT,
    CAUSE_UNREADABLE,
    ColumnMapping,
    ConversionReport,
)
from .plain_columns import FEATURE, TARGET
from .raw_table import RawTable

AMBIGUOUS_POSITIONS_REASON = "The columns fit both as neighbours and as all lows, then all highs."
AMBIGUOUS_EXTRA_COLUMN_REASON = "Some columns may be plain numbers, which would shift the pairs."

# Long enough to identify a cell, and short enough for a one-line message.
_MAX_EXAMPLE_LENGTH = 40
_BLANK_BOUND_DESCRIPTIONS = {"open": "taken as an open end", "point": "taken as a single value"}
_PANEL_ROLE_EFFECTS = {
    SUBJECT: "its rows are checked together",
    TIME: "models are checked on later rows, unless subjects are held out",
}


@dataclass(frozen=True)
class PairingMessages:
    """The messages about a conversion. Iteration yields each distinct one, in the order below.

    Attributes
    ----------
    doubts : list of str
        Ambiguities that the user should check or resolve.
    unreadable : list of str
        Rows that were dropped, and cells that did not become values.
    changes : list of str
        Swapped bounds, converted units, imputed bounds, and features that became metas.
    column_by_message : dict of str to str
        For each message about a column, the name of that column.
    """

    doubts: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    column_by_message: dict[str, str] = field(default_factory=dict)

    def __iter__(self) -> Iterator[str]:
        """Iterate over the distinct messages."""
        return iter(dict.fromkeys(self.doubts + self.unreadable + self.changes))


def build_pairing_messages(
    raw_table: RawTable, reports: Iterable[ConversionReport]
) -> PairingMessages:
    """Return the messages about the rows of `raw_table` and the columns in `reports`."""
    messages = PairingMessages(
        doubts=list(_iter_suspected_total_messages(raw_table)),
        unreadable=list(_iter_dropped_row_messages(raw_table)),
    )
    for report in reports:
        for message_list, new_messages in (
            (messages.doubts, _iter_ambiguity_messages(report.mapping)),
            (messages.unreadable, _iter_rejection_messages(report)),
            (messages.changes, _iter_change_messages(report)),
        ):
            for message in new_messages:
                message_list.append(message)
                messages.column_by_message.setdefault(message, report.mapping.columns[0].name)
    return messages


def format_inversion_reason(inverted_count: int, observed_count: int) -> str:
    """Return the confirmation reason of a pair with too many inverted rows."""
    return f"The lower bound is above the upper in {inverted_count:,} of {observed_count:,} rows."


def format_panel_role_message(name: str, panel_role: str) -> str:
    """Return the message that the column `name` is no feature; a rejected date has no role."""
    if not panel_role:
        return f"'{name}' is a date, but not the time of the rows. It is not a feature."
    effect = _PANEL_ROLE_EFFECTS[panel_role]
    return f"'{name}' is the {panel_role}: {effect}, and it is not a feature."


def iter_category_warnings(columns: Iterable[ColumnData]) -> Iterator[str]:
    """Yield warnings about near-duplicate categories, and about a code "NA" read as missing."""
    for variable, codes in columns:
        if not variable.is_discrete or get_tag(variable)[0]:
            continue
        # "Red" and "red." may be a typo or, like genotypes, distinct, so they are not merged.
        label_by_key: dict[object, str] = {}
        near_duplicates = (
            label
            for label in variable.values
            if label_by_key.setdefault(compute_label_key(label), label) != label
        )
        if near_duplicate := next(near_duplicates, ""):
            first_label = label_by_key[compute_label_key(near_duplicate)]
            yield (
                f"In '{variable.name}', '{first_label}' and '{near_duplicate}' count as different "
                "categories. If they are one, merge them in Edit Domain."
            )
        has_two_letter_codes = all(len(label) == 2 and label.isupper() for label in variable.values)
        if has_two_letter_codes and "NA" not in variable.values and np.isnan(codes).any():
            yield f"In '{variable.name}', any 'NA' is a missing value. If it is a code, respell it."


def _format_example(text: str) -> str:
    text = " ".join(text.split())
    return f"'{text}'" if len(text) <= _MAX_EXAMPLE_LENGTH else f"'{text[:_MAX_EXAMPLE_LENGTH]}…'"


def _iter_suspected_total_messages(raw_table: RawTable) -> Iterator[str]:
    if label_by_row := raw_table.suspected_totals:
        yield (
            f"Kept {format_count(len(label_by_row), 'row')} that may hold totals or averages: "
            f"{format_names(dict.fromkeys(label_by_row.values()))}."
        )


def _iter_dropped_row_messages(raw_table: RawTable) -> Iterator[str]:
    if raw_table.dropped_total_labels:
        yield (
            f"Left out {format_count(len(raw_table.dropped_total_rows), 'row')} of totals or "
            f"averages: {format_names(raw_table.dropped_total_labels)}."
        )
    lines_by_cause = defaultdict(list)
    for cause, line in raw_table.dropped_lines:
        lines_by_cause[cause].append(line)
    for cause, lines in lines_by_cause.items():
        example = _format_example(lines[0])
        yield f"Left out {format_count(len(lines), 'line')} {cause}, such as {example}."


def _iter_ambiguity_messages(mapping: ColumnMapping) -> Iterator[str]:
    pair, cells = mapping.pair, mapping.cells
    if pair and pair.confirmation_reason:
        yield (
            f"{format_names(pair.columns)} may be an interval. {pair.confirmation_reason} "
            "It is not used as an interval until you confirm it."
        )
    elif cells and mapping.output_columns:
        for message in filter(None, (cells.confirmation_reason, cells.info_message)):
            yield f"In '{mapping.name}': {message}"
    if cells and cells.is_outlier is not None:
        rows = np.flatnonzero(cells.is_outlier)
        example = _format_example(mapping.get_input_texts(rows[:1])[0])
        yield (
            f"'{mapping.name}' has {format_count(len(rows), 'cell')} {CAUSE_OUTLIER}, kept, such "
            f"as {example}. Check for typing errors in Problem Rows."
        )
    if mapping.role in (FEATURE, TARGET):
        yield from iter_category_warnings(mapping.output_columns)


def _iter_rejection_messages(report: ConversionReport) -> Iterator[str]:
    mapping = report.mapping
    # A pair, or a column that needs confirmation, has an ambiguity message instead.
    is_ambiguous = mapping.pair or (mapping.cells and mapping.cells.confirmation_reason)
    for cause, rows in report.rejected_rows.items():
        example = _format_example(mapping.get_input_texts(rows[:1])[0])
        if cause != CAUSE_KEPT_AS_TEXT:
            if cause in (CAUSE_UNREADABLE, CAUSE_INVERTED):
                description = format_count(len(rows), f"{cause} cell")
            else:
                description = f"{format_count(len(rows), 'cell')} {cause}"
            yield f"'{mapping.name}' has {description}, made missing, such as {example}."
        elif not is_ambiguous:
            unit_hint = _format_incompatible_units(mapping.columns[0].sample_cells)
            yield (
                f"'{mapping.name}' stayed text, with a number in "
                f"{format_count(len(rows), 'cell')}, such as {example}.{unit_hint}"
            )


def _format_incompatible_units(cells: ParsedCells) -> str:
    unit = cells.notation.unit or ""
    incompatible_units = [other for other in cells.units if not can_convert_unit(other, unit)]
    if not is_unit(unit) or not incompatible_units:
        return ""
    return f" Its units {format_names([unit, *incompatible_units], 3)} do not convert."


def _iter_change_messages(report: ConversionReport) -> Iterator[str]:
    mapping, cells = report.mapping, report.mapping.cells
    if cells is None or not mapping.output_columns or mapping.read_as in ("text", "category"):
        return
    name, notation = mapping.name, cells.notation
    if cells.inverted_count and CAUSE_INVERTED not in report.rejected_rows:
        yield f"'{name}' has {format_count(cells.inverted_count, 'inverted cell')}, put in order."
    column_unit = notation.unit or ""
    converted_units = [
        format_unit(unit)
        for unit in cells.units
        if can_convert_unit(unit, column_unit) and get_conversion_factor(unit, column_unit) != 1
    ]
    if converted_units:
        yield (
            f"In '{name}', the cells in {format_names(converted_units)} were converted to "
            f"'{format_unit(column_unit)}'."
        )
    if cells.one_sided_count and notation.blank in _BLANK_BOUND_DESCRIPTIONS:
        yield (
            f"'{name}' has one bound blank in {format_count(cells.one_sided_count, 'row')}, "
            f"{_BLANK_BOUND_DESCRIPTIONS[notation.blank]}."
        )
    if not cells.censored_count:
        return
    censoring_message = (
        f"'{name}' has {format_count(cells.censored_count, 'open cell')}, with only one end stated."
    )
    limits = [f"{limit:,.10g}" for limit in (notation.floor, notation.ceiling) if limit is not None]
    is_reported_as_blank = (
        notation.blank == "open" and cells.censored_count == cells.one_sided_count
    )
    if limits:
        yield f"{censoring_message} The other is set to your limit, {' or '.join(limits)}."
    elif not is_reported_as_blank:
        yield f"{censoring_message} Models take the width from similar cells."
