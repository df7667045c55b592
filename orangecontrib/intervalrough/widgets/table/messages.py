"""The text that Interval Table shows about the output table, its columns and their cells."""

from collections import Counter

import numpy as np

from ...core.messages import format_count
from ...data.cells import LEFT_CENSORED, RIGHT_CENSORED, STRICT_BOUND
from ...data.pairing.conversion_report import ColumnMapping, ConversionReport
from ...data.pairing.parse_error_detection import MISPARSED_MESSAGE
from ...data.pairing.plain_columns import FEATURE, META, SKIP, TARGET
from ...data.parsing.interval_forms import Pair
from ...data.parsing.units import format_unit
from ...data.table.formatting import format_interval
from ...data.table.targets import get_target_name
from ..utils.controls import ComboItems
from .view_model import PairingViewModel

COLUMN_TYPE_CHOICES: ComboItems = {
    "range": ("range", "An interval, from one column of cells such as 3-5, or from two columns."),
    "number": ("number", "One amount in each cell, with or without a unit."),
    "date": ("date", "A date or a time of day."),
    "category": ("category", "Each different value is a category. As a target, it is a class."),
    "set": ("set", "Several categories in a cell, such as {rain, sun}."),
    "text": ("text", "A label, which no model uses."),
}
ROLE_CHOICES: ComboItems = {
    FEATURE: ("feature", "Searches and models use it."),
    TARGET: ("target", "Models predict it."),
    META: ("meta", "It is kept as a label only."),
    SKIP: ("skip", "It is left out."),
}


def get_supported_column_types(mapping: ColumnMapping) -> list[str]:
    """Return the keys of `COLUMN_TYPE_CHOICES` that the input column can be read as."""
    column = mapping.columns[0]
    if column.is_text:
        return list(COLUMN_TYPE_CHOICES)
    return ["range", "date" if column.variable.is_time else "number", "category", "text"]


def format_first_message(messages: list[str]) -> str:
    """Return the first of `messages` and a count of the rest, which the editor lists in full."""
    suffix = f" ({len(messages) - 1:,} more in the widget.)" if messages[1:] else ""
    return "".join(messages[:1]) + suffix


def format_table_summary(view_model: PairingViewModel) -> str:
    """Return the output's counts of rows, intervals, sets, other features and metas."""
    table = view_model.result.table
    mappings = [report.mapping for report in view_model.result.reports]
    feature_counts = Counter(mapping.read_as for mapping in mappings if mapping.role == FEATURE)
    interval_count, set_count = feature_counts.pop("range", 0), feature_counts.pop("set", 0)
    interval_count += view_model.configuration.interval_target is not None
    meta_count = sum(mapping.role == META for mapping in mappings)
    parts = [format_count(len(table), "row"), format_count(interval_count, "interval")]
    other_counts = {"set": set_count, "other feature": feature_counts.total(), "meta": meta_count}
    parts += [format_count(count, noun) for noun, count in other_counts.items() if count]
    target_note = "" if table.domain.class_vars else " No target is chosen."
    return f"{', '.join(parts)}.{target_note}"


def format_report_summary(view_model: PairingViewModel) -> str:
    """Return the table summary, the target, and the counts of rejected cells and dropped lines."""
    if view_model.configuration.is_misparsed:
        return MISPARSED_MESSAGE
    source, domain = view_model.source, view_model.result.table.domain
    rejected_count = sum(report.rejected_count for report in view_model.result.reports)
    dropped_count = len(source.dropped_total_rows) + len(source.dropped_lines)
    losses = []
    if rejected_count:
        losses.append(f"{format_count(rejected_count, 'cell')} did not become a value")
    if dropped_count:
        losses.append(f"{format_count(dropped_count, 'line')} did not become a row")
    loss_message = f"Of the input, {' and '.join(losses)}." if losses else "No value was lost."
    target_message = f" The target is '{get_target_name(domain)}'." if domain.class_var else ""
    return f"The table has {format_table_summary(view_model)}{target_message} {loss_message}"


def _format_pair_formula(pair: Pair) -> str:
    """Return how the interval is computed from its columns; "" for one column of the same name."""
    first, last = pair.columns[0], pair.columns[-1]
    radius = last if pair.factor == 1 else f"{pair.factor:g} × {last}"
    formulas = {
        "bounds": f"{first} to {last}",
        "radius": f"{first} ± {radius}",
        "width": f"{first} ± {last} / 2",
        "margin": f"{first} ± {pair.factor:g}",
        "percent": f"{first} ± {pair.factor:g}%",
        "deviation": f"{first} ± {pair.factor:g} SD",
    }
    return formulas.get(pair.form, "" if first == pair.name else first)


def format_parsed_count(report: ConversionReport) -> str:
    """Return the parsed cell count, with the total if some were rejected; "" if skipped."""
    if not report.mapping.output_columns:
        return ""
    if report.rejected_count:
        return f"{report.parsed_count:,} of {report.parsed_count + report.rejected_count:,}"
    return f"{report.parsed_count:,}"


def format_column_notes(report: ConversionReport, panel_role: str) -> str:
    """Return the Remarks cell of a column, with its warnings first. `panel_role` can be ""."""
    pair, cells = report.mapping.pair, report.mapping.cells
    notes = [f"⚠ {len(rows):,} {cause}" for cause, rows in report.rejected_rows.items()]
    if pair and pair.confirmation_reason:
        notes = ["⚠ may be a range"]
    elif cells and (cells.confirmation_reason or cells.info_message):
        notes.append("⚠ check the notation")
    if cells and cells.is_outlier is not None:
        notes.append(f"⚠ {format_count(int(cells.is_outlier.sum()), 'outlier')}")
    if panel_role:
        notes.append(f"the {panel_role}")
    if pair and not pair.confirmation_reason:
        notes.append(_format_pair_formula(pair))
    if cells and cells.notation.unit:
        notes.append(f"in {format_unit(cells.notation.unit)}")
    if cells and cells.censoring_flags is not None:
        notes.append(f"{np.count_nonzero(cells.censoring_flags):,} open")
    return ", ".join(filter(None, notes))


def format_parsed_cell(mapping: ColumnMapping, row: int) -> str:
    """Return the output value in `row`, with censored bounds as unbounded; "" if skipped."""
    if not mapping.output_columns:
        return ""
    variable, values = mapping.output_columns[0]
    if not variable.is_continuous:
        return str(variable.str_val(values[row]))
    cells = mapping.cells
    flags = cells.censoring_flags[row] if cells and cells.censoring_flags is not None else 0
    lo = -np.inf if flags & LEFT_CENSORED else values[row]
    hi = np.inf if flags & RIGHT_CENSORED else mapping.output_columns[-1][1][row]
    return format_interval(variable, lo, hi, is_strict=bool(flags & STRICT_BOUND))


def select_preview_rows(report: ConversionReport, max_row_count: int) -> dict[int, str]:
    """Return the note for each row index to preview, in display order.

    Up to `max_row_count` rows are taken for each cause of a problem, then of the censored cells,
    and then from the top of the table.
    """
    mapping = report.mapping
    notes_by_row: dict[int, str] = {}
    for cause, rows in report.problem_rows.items():
        notes_by_row |= dict.fromkeys(rows[:max_row_count].tolist(), cause)
    if mapping.output_columns and mapping.cells and mapping.cells.censoring_flags is not None:
        (variable, lo), (_, hi) = mapping.output_columns
        for row in np.flatnonzero(mapping.cells.censoring_flags)[:max_row_count].tolist():
            imputed_text = format_interval(variable, lo[row], hi[row])
            notes_by_row.setdefault(row, f"models use {imputed_text}")
    for row in range(min(max_row_count, len(mapping.columns[0].values))):
        notes_by_row.setdefault(row, "")
    return notes_by_row
