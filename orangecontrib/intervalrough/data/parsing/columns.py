"""Access to a table's columns by name, regardless of the type and role that a reader gave them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from Orange.data import Table, Variable

from ...core.errors import IntervalDataError
from ...core.messages import format_names
from ...core.preprocessing.sampling import sample_systematically
from ..cells import Notation, ParsedCells
from .categories import clean_labels, normalize_labels, normalize_sets
from .column_name_patterns import is_placeholder_name
from .date_formats import decode_numeric_dates, detect_date_code
from .dates import SECONDS_PER_DAY, is_year_month_column, parse_date_cells
from .grammar import STORED_NUMBER_MARKER
from .header_units import select_unit_header, split_unit
from .headers import HeaderDetector, restore_header_text
from .missing_values import detect_missing_codes
from .numbers import (
    detect_cell_patterns,
    detect_decimal_comma,
    parse_number_cells,
    restore_misparsed_thousands,
)
from .time_formats import is_time_of_day_column
from .units import TEMPERATURE_SCALES

# Enough cells to infer a column's type; they are parsed in 1 to 2 ms.
SAMPLE_CELL_COUNT = 1000
READER_METADATA_KEY = "interval reading"
"""Key in `Table.attributes` of the dictionary that `IntervalFile` leaves for pairing.

Its keys are stored in pickled tables, and each is optional: "separator" (the delimiter),
"european" (whether the file has decimal commas), "above" (the cells above the data, by column name)
and "left out" (the cause and text of each dropped line).
"""


def parse_cells(texts: np.ndarray, notation: Notation, header: str = "") -> ParsedCells:
    """Parse (row_count,) strings as numbers, or as dates if those are the majority."""
    if notation.dates or notation.times or is_year_month_column(texts):
        return parse_date_cells(texts, notation)
    # A model that was fitted to numbers, and a column with a requested unit, keep them numbers.
    if notation.typical is None and not notation.unit and is_time_of_day_column(texts, header):
        return parse_date_cells(texts, replace(notation, times=True))
    cells = parse_number_cells(texts, notation, header)
    if cells.readable_fraction < 0.5 and cells.is_unreadable.any():
        unreadable_sample = texts[cells.is_unreadable][:50]
        if parse_date_cells(unreadable_sample, Notation()).readable_fraction > 0.5:
            return parse_date_cells(texts, notation)
    return cells


def parse_user_number(text: str) -> float | None:
    """Parse user input as one number or date. Return None if `text` is blank."""
    if not text.strip():
        return None
    cells = parse_cells(np.array([text], dtype=object), Notation())
    if not (cells.lo[0] == cells.hi[0] and np.isfinite(cells.lo[0])):
        raise IntervalDataError(f"'{text}' is not a number or a date.")
    return float(cells.lo[0])


def format_stored_number(value: float) -> str:
    """Format a float as cell text that parses to the same value in every notation."""
    if value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return f"{value!r}{STORED_NUMBER_MARKER}"


class SourceColumn:
    """One column of a table. Its first `header_row_count` rows read as missing values."""

    def __init__(
        self, table: Table, variable: Variable, name: str = "", header_row_count: int = 0
    ) -> None:
        self.variable = variable
        self.name: str = name or variable.name
        self.is_text: bool = not variable.is_continuous
        self._table, self._header_row_count = table, header_row_count

    @property
    def values(self) -> np.ndarray:
        """The (row_count,) values in the table's representation: floats, codes or strings."""
        values = self._table.get_column(self._table.domain.index(self.variable))
        if self._header_row_count:
            values = values.copy()
            values[: self._header_row_count] = "" if self.variable.is_string else np.nan
        return values

    @property
    def is_meta(self) -> bool:
        """Whether the column is a meta attribute of the table."""
        return bool(self._table.domain.index(self.variable) < 0)

    @property
    def has_three_decimals(self) -> bool:
        """Whether it is numeric with three decimals, and so may have had thousands separators."""
        return not (self.is_text or self.variable.is_time) and self.variable.number_of_decimals == 3

    def get_texts(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the cells of `rows` as an object array of strings, with "" for missing values."""
        values, variable = self.values[rows], self.variable
        if variable.is_discrete:
            codes = np.nan_to_num(values, nan=-1).astype(int)
            return np.array([*variable.values, ""], dtype=object)[codes]
        if variable.is_string and pd.api.types.infer_dtype(values, skipna=False) == "string":
            return values.astype(object, copy=False)
        codes, unique_values = pd.factorize(values)
        format_value: Callable[..., str] = str if self.is_text else format_stored_number
        if variable.is_time:
            format_value = variable.str_val
        return np.array([*map(format_value, unique_values.tolist()), ""], dtype=object)[codes]

    def parse_labels(self, is_set: bool = False, categories: Sequence[str] = ()) -> np.ndarray:
        """Return the (row_count,) labels or sets, normalized to `categories`; "" where missing."""
        labels = clean_labels(self.get_texts(), categories)
        if is_set:
            return normalize_sets(labels, categories)
        return normalize_labels(labels, categories) if categories else labels

    @cached_property
    def sample_texts(self) -> np.ndarray:
        """The texts of a systematic sample of at most `SAMPLE_CELL_COUNT` rows."""
        return self.get_texts(sample_systematically(len(self._table), SAMPLE_CELL_COUNT))

    @cached_property
    def sample_cells(self) -> ParsedCells:
        """`sample_texts`, parsed with the default notation."""
        return parse_cells(self.sample_texts, Notation(), self.name)

    @cached_property
    def date_code(self) -> str:
        """The encoding of numeric dates such as 20240131 (see `detect_date_code`), or ""."""
        if self.variable.is_time:
            return ""
        if self.is_text:
            cells = self.sample_cells
            is_numeric = cells.readable_fraction >= 0.9 and not cells.notation.dates
            return detect_date_code(self.name, cells.lo) if is_numeric else ""
        row_indices = sample_systematically(len(self._table), SAMPLE_CELL_COUNT)
        return detect_date_code(self.name, self.values[row_indices])


def get_cell_text(table: Table, variable: Variable, row_index: int) -> str:
    """Return the text of one cell, or "" if it is missing."""
    return str(SourceColumn(table[row_index : row_index + 1], variable).get_texts()[0])


def _has_numeric_dates(column: SourceColumn) -> bool:
    """Return whether a date column is still numeric; new data may use another date format."""
    if column.is_text:
        return not column.sample_cells.notation.dates
    return not column.variable.is_time


def _parse_numeric_dates(columns: Sequence[SourceColumn], notation: Notation) -> ParsedCells:
    numbers = parse_columns(columns, Notation(european=False))
    timestamps = decode_numeric_dates(numbers.lo, notation.date_code)
    notation = replace(notation, dates=True, times=bool(np.nansum(timestamps % SECONDS_PER_DAY)))
    is_unreadable = numbers.is_unreadable | (numbers.is_observed & np.isnan(timestamps))
    return replace(ParsedCells.from_numbers(timestamps, notation), is_unreadable=is_unreadable)


def _propagate_units(columns: Sequence[SourceColumn], column_texts: list[np.ndarray]) -> None:
    """If only one of two columns has units, append each row's unit to its other cell."""
    has_unit = [column.is_text and bool(column.sample_cells.notation.unit) for column in columns]
    if sorted(has_unit) != [False, True]:
        return
    unit_index = has_unit.index(True)
    texts = column_texts[1 - unit_index] = column_texts[1 - unit_index].copy()
    rows = zip(
        detect_cell_patterns(column_texts[unit_index]), detect_cell_patterns(texts), strict=True
    )
    for row_index, (other, pattern) in enumerate(rows):
        is_plain = pattern.number_tokens and not pattern.unit and not pattern.has_annotation
        # -1 stays unitless, as it may be a missing-value code.
        may_be_code = texts[row_index].strip() == "-1" and other.unit not in TEMPERATURE_SCALES
        if other.unit and is_plain and not may_be_code:
            texts[row_index] += f" {other.unit}"


def parse_columns(columns: Sequence[SourceColumn], notation: Notation) -> ParsedCells:
    """Parse the concatenation of `columns`, so that they are evidence for one shared notation.

    The arrays of the result have shape (column_count * row_count,).
    """
    if notation.date_code and _has_numeric_dates(columns[0]):
        return _parse_numeric_dates(columns, notation)
    if any(column.is_text for column in columns):
        column_texts = [column.get_texts() for column in columns]
        if notation.european is not False:
            for column, texts in zip(columns, column_texts, strict=True):
                if column.has_three_decimals:  # restore the file's text, which may be thousands
                    values = column.values
                    fractional_indices = np.flatnonzero(
                        np.nan_to_num(values, posinf=0, neginf=0) % 1
                    )
                    texts[fractional_indices] = [f"{x:.3f}" for x in values[fractional_indices]]
        header = select_unit_header([column.name for column in columns])
        if len(columns) > 1 and not split_unit(header)[1]:
            _propagate_units(columns, column_texts)
        return parse_cells(np.concatenate(column_texts), notation, header)
    values, variable = np.concatenate([column.values for column in columns]), columns[0].variable
    if variable.is_time:
        notation = replace(notation, dates=bool(variable.have_date), times=bool(variable.have_time))
    if any(column.has_three_decimals for column in columns):
        return restore_misparsed_thousands(values, notation)
    return ParsedCells.from_numbers(values, notation)


class SourceColumns(dict[str, SourceColumn]):
    """All columns of a table by name, in the order features, targets, metas.

    `names` overrides the variables' names. The first `header_row_count` rows read as missing.
    """

    def __init__(self, table: Table, names: Sequence[str] = (), header_row_count: int = 0) -> None:
        variables = table.domain.variables + table.domain.metas
        names = names or [variable.name for variable in variables]
        super().__init__(
            (name, SourceColumn(table, variable, name, header_row_count))
            for name, variable in zip(names, variables, strict=True)
        )
        self.table, self.header_row_count = table, header_row_count
        self._reader_metadata = table.attributes.get(READER_METADATA_KEY, {})

    def __missing__(self, name: str) -> SourceColumn:
        """Fall back on `find_column`, and raise `IntervalDataError` if that fails."""
        if (column := self.find_column(name)) is None:
            raise IntervalDataError(
                f"The data has no column '{name}'. It has {format_names(self, 8) or 'no columns'}."
            )
        return column

    def find_column(self, name: str) -> SourceColumn | None:
        """Return the only column that matches `name`, or None.

        Letter case and whitespace may differ, as they change when a file is saved again.
        """
        if name in self:
            return self[name]
        key = name.casefold().split()
        matches = [column for column in self.values() if column.name.casefold().split() == key]
        if not matches and not is_placeholder_name(name):
            matches = [column for column in self.values() if column.variable.name == name]
        return matches[0] if len(matches) == 1 else None

    def get_leading_rows(self) -> list[list[str]]:
        """Return the file's rows above the first row of the table."""
        leading_cells = self._reader_metadata.get("above", {})
        if leading_cells.keys() >= self.keys():
            return [list(row) for row in zip(*(leading_cells[name] for name in self), strict=True)]
        return [[restore_header_text(name) for name in self]]

    def merge_header_rows(self) -> "SourceColumns":
        """Merge header rows that another reader took for data into the names, and mask them."""
        has_text = any(column.is_text for column in self.values())
        if self._reader_metadata or len(self.table) < 2 or not has_text:
            return self
        first_rows = zip(*(column.get_texts(slice(40)) for column in self.values()), strict=True)
        detector = HeaderDetector([*self.get_leading_rows(), *first_rows], len(self))
        if (header_end := detector.find_header_end(0)) <= 1 or detector.has_title_row():
            return self
        # Orange reorders the columns by type, but a blank name continues the name on its left.
        value_columns = list(compress(self.values(), detector.is_value_column))
        is_reordered = len({column.is_meta for column in value_columns}) > 1
        if is_reordered and any(is_placeholder_name(column.name) for column in value_columns):
            raise IntervalDataError(
                "The header has several rows, and its merged cells were taken apart. In the File "
                "widget, choose the file type 'Interval data'."
            )
        return SourceColumns(self.table, detector.build_column_names(0, header_end), header_end - 1)

    @property
    def dropped_lines(self) -> list[tuple[str, str]]:
        """The cause and the text of each line of the file that `IntervalFile` dropped."""
        return list(self._reader_metadata.get("left out", ()))

    @cached_property
    def column_indices(self) -> dict[str, int]:
        """Each column's index in the file if `IntervalFile` recorded it, or else in the table."""
        names = dict.fromkeys([*self._reader_metadata.get("above", ()), *self])
        return {name: index for index, name in enumerate(names)}

    @property
    def separator(self) -> str:
        """The file's delimiter, or "" if it is unknown."""
        return str(self._reader_metadata.get("separator", ""))

    @cached_property
    def missing_codes(self) -> frozenset[float]:
        """The missing-value codes that are evident from any single numeric column."""
        column_cells = (
            column.sample_cells
            if column.is_text
            else ParsedCells.from_numbers(column.values, Notation())
            for column in self.values()
            if not column.variable.is_time
        )
        return frozenset(
            code
            for cells in column_cells
            if cells.readable_fraction >= 0.5
            for code in detect_missing_codes(cells)
        )

    @cached_property
    def has_decimal_comma(self) -> bool | None:
        """Whether the table as a whole uses decimal commas, or None if that is inconclusive."""
        if "european" in self._reader_metadata:
            return self._reader_metadata["european"]
        if self._has_decimal_comma_in_texts is None and self._has_decimal_point_in_numbers:
            return False
        return self._has_decimal_comma_in_texts

    def has_misparsed_thousands(self, columns: Sequence[SourceColumn]) -> bool:
        """Return whether another reader parsed 119.380 as a decimal in a file that has 8,73M."""
        # Three decimals are also the default of a variable that was never read from a file.
        formats = (column.variable.format_str for column in columns if column.has_three_decimals)
        if self._reader_metadata or "%.3f" not in formats:
            return False
        return bool(self._has_decimal_comma_in_texts) and not self._has_decimal_point_in_numbers

    @cached_property
    def _has_decimal_comma_in_texts(self) -> bool | None:
        return detect_decimal_comma(
            [text for column in self.values() if column.is_text for text in column.sample_texts]
        )

    @cached_property
    def _has_decimal_point_in_numbers(self) -> bool:
        for column in self.values():
            if not column.is_text:
                absolute_values = np.abs(column.values[:SAMPLE_CELL_COUNT])
                non_integers = absolute_values[np.modf(absolute_values)[0] > 0]
                if len(non_integers) and (not column.has_three_decimals or non_integers.min() < 1):
                    return True
        return False
