"""Reports of the parsed and rejected cells of each column, and the Problem Rows table.

A report compares the output with the input, so it finds lost values whatever the parser inferred.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from Orange.data import StringVariable, Table

from ..cells import ParsedCells
from ..parsing.column_name_patterns import make_unique_names, split_words
from ..parsing.columns import SourceColumn
from ..parsing.grammar import STORED_NUMBER_MARKER
from ..parsing.gross_outliers import CAUSE_OUTLIER
from ..parsing.interval_forms import Pair
from ..parsing.numbers import detect_cell_patterns
from ..parsing.vocabulary import CODE_WORDS
from ..table.variables import ColumnData
from .raw_table import RawTable

CAUSE_UNREADABLE = "unreadable"
CAUSE_INVERTED = "inverted"
CAUSE_KEPT_AS_TEXT = "stayed text"
CAUSE_ONE_COLUMN_BLANK = "with one of two columns blank"

# A text column is reported if this fraction of its cells is numeric. Names such as "911 Turbo"
# start with a number too, but less often.
_MIN_NUMERIC_FRACTION = 0.2
# Up to this many recurring texts, such as "1st class", are valid categories.
_MAX_LABEL_COUNT = 10
_DIGIT_PATTERN = re.compile(r"\d")
_LEADING_NUMBER_PATTERN = re.compile(r"\W{0,3}\d")


@dataclass(frozen=True, eq=False)
class ColumnMapping:
    """The mapping of one input column, or of an interval's input columns, to output columns."""

    name: str
    columns: Sequence[SourceColumn]
    read_as: str
    """One of `COLUMN_TYPES`."""
    role: str
    output_columns: Sequence[ColumnData] = ()
    """Empty if the role is `SKIP`."""
    cells: ParsedCells | None = None
    pair: Pair | None = None
    """The pair that the columns belong to, which may be unconfirmed."""
    is_type_confirmed: bool = False
    """Whether a text or categorical type is intended, even if the cells look numeric."""

    @property
    def column_names(self) -> tuple[str, ...]:
        """The names of the input columns."""
        return tuple(column.name for column in self.columns)

    def get_input_texts(self, row_indices: np.ndarray) -> list[str]:
        """Return the input text of each row in `row_indices`, with two columns joined by "|"."""
        rows = zip(*(column.get_texts(row_indices) for column in self.columns), strict=True)
        return [" | ".join(texts).replace(STORED_NUMBER_MARKER, "") for texts in rows]


@dataclass(frozen=True, eq=False)
class ConversionReport:
    """The parsed and rejected cells of one column or interval.

    Attributes
    ----------
    mapping : ColumnMapping
        Its name, type, role, input columns and output columns.
    parsed_count : int
        Number of cells that became values.
    rejected_rows : dict of str to ndarray
        For each cause, the indices in the output table of the rows whose cell did not become a
        value. Cells that are empty in the input are not included.
    """

    mapping: ColumnMapping
    parsed_count: int = 0
    rejected_rows: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def rejected_count(self) -> int:
        """The number of rejected cells, for all causes."""
        return sum(map(len, self.rejected_rows.values()))

    @property
    def problem_rows(self) -> dict[str, np.ndarray]:
        """`rejected_rows`, the rows whose inverted bounds were swapped, and the kept outliers."""
        cells = self.mapping.cells
        if cells is None or not self.mapping.output_columns:
            return self.rejected_rows
        kept_rows = {}
        if cells.inverted_count:
            kept_rows[CAUSE_INVERTED] = np.flatnonzero(cells.lo > cells.hi)
        if cells.is_outlier is not None:
            kept_rows[CAUSE_OUTLIER] = np.flatnonzero(cells.is_outlier)
        return kept_rows | self.rejected_rows


def build_conversion_report(mapping: ColumnMapping) -> ConversionReport:
    """Classify each cell of `mapping` as parsed, empty in the input, or rejected for a cause."""
    if not mapping.output_columns:
        return ConversionReport(mapping)
    first_variable, first_values = mapping.output_columns[0]
    if first_variable.is_string:
        is_missing = first_values == ""
    else:
        is_missing = np.any([np.isnan(values) for _, values in mapping.output_columns], axis=0)
    missing_rows = np.flatnonzero(is_missing)
    parsed_count = len(is_missing) - len(missing_rows)
    if mapping.read_as in ("text", "category"):
        numeric_rows = _find_numbers_kept_as_text(mapping)
        if len(numeric_rows):
            return ConversionReport(
                mapping, parsed_count - len(numeric_rows), {CAUSE_KEPT_AS_TEXT: numeric_rows}
            )
    return ConversionReport(mapping, parsed_count, _group_rows_by_cause(mapping, missing_rows))


def _group_rows_by_cause(mapping: ColumnMapping, missing_rows: np.ndarray) -> dict[str, np.ndarray]:
    """Assign each of `missing_rows` to the first cause that applies to it, if any does."""
    mask_by_cause = {}
    if (cells := mapping.cells) is not None:
        mask_by_cause = {
            **cells.rejection_masks,
            CAUSE_UNREADABLE: cells.is_unreadable,
            CAUSE_INVERTED: cells.lo > cells.hi,
        }
    rows_by_cause = {}
    remaining_rows = missing_rows
    for cause, mask in mask_by_cause.items():
        has_cause = mask[remaining_rows]
        rows_by_cause[cause], remaining_rows = remaining_rows[has_cause], remaining_rows[~has_cause]
    # Any other cell with a digit was lost too, although the parser gave no cause.
    cause = CAUSE_ONE_COLUMN_BLANK if len(mapping.columns) > 1 else CAUSE_UNREADABLE
    for column in mapping.columns:
        has_digit = _has_digit(column, remaining_rows)
        assigned_rows = rows_by_cause.get(cause, remaining_rows[:0])
        rows_by_cause[cause] = np.union1d(assigned_rows, remaining_rows[has_digit])
        remaining_rows = remaining_rows[~has_digit]
    return {cause: rows for cause, rows in rows_by_cause.items() if len(rows)}


def _has_digit(column: SourceColumn, row_indices: np.ndarray) -> np.ndarray:
    if not column.is_text:
        return ~np.isnan(column.values[row_indices])
    texts = column.get_texts(row_indices)
    return np.array([bool(_DIGIT_PATTERN.search(text)) for text in texts], dtype=bool)


def _is_numeric_text(texts: Sequence[str] | np.ndarray) -> np.ndarray:
    return np.array(
        [
            bool(pattern.number_tokens or _LEADING_NUMBER_PATTERN.match(text))
            for text, pattern in zip(texts, detect_cell_patterns(texts), strict=True)
        ],
        dtype=bool,
    )


def _find_numbers_kept_as_text(mapping: ColumnMapping) -> np.ndarray:
    """Return the rows with a number or a range, if a text column has many and is not a code."""
    column, no_rows = mapping.columns[0], np.arange(0)
    if (
        mapping.is_type_confirmed
        or not column.is_text
        or not CODE_WORDS.isdisjoint(split_words(column.name))
    ):
        return no_rows
    texts = [text for text in map(str.strip, column.sample_texts) if text]
    is_categorical = len(set(texts)) <= min(_MAX_LABEL_COUNT, len(texts) / 2) and not mapping.pair
    if is_categorical or all(text.isdigit() for text in texts):
        return no_rows
    if _is_numeric_text(texts).mean() < _MIN_NUMERIC_FRACTION:
        return no_rows
    return np.flatnonzero(_is_numeric_text(column.get_texts()))


def build_problem_table(raw_table: RawTable, reports: Sequence[ConversionReport]) -> Table | None:
    """Return the input rows that were dropped or have a problem cell, with the causes in a meta.

    Return None if there are no such rows.
    """
    input_table = raw_table.unfiltered_table
    problems = np.full(len(input_table), "", dtype=object)
    problems[raw_table.dropped_total_rows] = "left out as a total; "
    input_row_indices = np.delete(np.arange(len(input_table)), raw_table.dropped_total_rows)
    for report in reports:
        for cause, rows in report.problem_rows.items():
            problems[input_row_indices[rows]] += f"{report.mapping.name}: {cause}; "
    problem_indices = np.flatnonzero(problems != "")
    row_problems = [text.removesuffix("; ") for text in problems[problem_indices]]
    line_problems = [f"left out, a line {cause}: {text}" for cause, text in raw_table.dropped_lines]
    if not row_problems and not line_problems:
        return None
    table = input_table[problem_indices]
    if line_problems:  # Dropped lines were never split into cells, so only their text is given.
        table = Table.concatenate([table, _build_missing_rows(input_table, len(line_problems))])
    variable = StringVariable(make_unique_names(["Problem"], list(raw_table.columns))[0])
    values = np.array(row_problems + line_problems, dtype=object)
    return table.add_column(variable, values, to_metas=True)


def _build_missing_rows(template: Table, row_count: int) -> Table:
    """Return a table with the domain of `template` in which all values are missing."""
    domain = template.domain
    x = np.full((row_count, len(domain.attributes)), np.nan)
    y = np.full((row_count, len(domain.class_vars)), np.nan)
    metas = np.empty((row_count, len(domain.metas)), dtype=object)
    metas[:] = [variable.Unknown for variable in domain.metas]
    weights = np.ones(row_count) if template.has_weights() else None
    return Table.from_numpy(domain, x, y, metas, weights)
