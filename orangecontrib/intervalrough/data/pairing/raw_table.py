"""The input of pairing: a table with a resolved header, parsing options, and cached columns."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable

from ...core.errors import IntervalDataError
from ...core.parameter_checks import check_choice, is_number
from ..cells import BlankBoundPolicy, Notation, ParsedCells
from ..formats.table_detection import CAUSE_ABOVE_HEADER, CAUSE_USED_AS_HEADER, RawCellTable
from ..formats.type_inference import build_typed_table
from ..parsing.categories import encode_labels
from ..parsing.censoring import impute_censored_bounds, restore_censored_bounds
from ..parsing.columns import READER_METADATA_KEY, SAMPLE_CELL_COUNT, SourceColumn, SourceColumns
from ..parsing.date_formats import detect_date_code
from ..parsing.gross_outliers import OutlierPolicy, apply_outlier_policy
from ..parsing.headers import HeaderDetector
from ..parsing.interval_forms import Pair, parse_form
from ..parsing.units import normalize_unit
from ..table.builders import build_table_like
from ..table.censoring import get_censoring_flags
from ..table.tags import LOWER, UPPER, get_tag
from ..table.variables import ColumnData
from .summary_rows import detect_summary_rows

COLUMN_TYPES = ("range", "number", "date", "category", "set", "text")
TotalsPolicy = Literal["detect", "keep", "drop"]
"""Which summary rows are dropped: the certain ones, none, or also the suspected ones."""

_DOS_END_OF_FILE = "\x1a"


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    """Parsing options for one column, or for the columns of one interval.

    Pass them in the `columns` parameter of `read_intervals`, `pair_intervals` or
    `examine_intervals`. All parameters are keyword-only.

    Parameters
    ----------
    read_as : {"range", "number", "date", "category", "set", "text"}, default=None
        The type of the column. None detects it.
    european : bool, default=None
        For ambiguous cells, whether 1.234 has a thousands separator and 01/02 is day first.
        None uses the setting of the `Pair` or of the whole table, or else detects it.
    unit : str, default=None
        The unit to which text cells are converted, such as "cm". Cells in an incompatible unit
        become missing. None uses the column's most frequent unit.
    missing_codes : float or sequence of float, default=None
        All the numbers that mean "missing", such as -999; () means that there are none. They are
        stored as a tuple of floats. None detects them.
    blank : {"open", "point", "missing"}, default=None
        The meaning of a row that has only one of its two bounds: an interval with an open
        (censored) end, a single value, or a missing interval. None detects it.

    Raises
    ------
    IntervalDataError
        If `read_as`, `missing_codes` or `blank` is invalid.
    """

    read_as: str | None = None
    european: bool | None = None
    unit: str | None = None
    missing_codes: tuple[float, ...] | None = None
    blank: BlankBoundPolicy | None = None

    def __post_init__(self) -> None:
        """Validate the options, and convert `missing_codes` to a tuple of floats."""
        check_choice("read_as", self.read_as or COLUMN_TYPES[0], COLUMN_TYPES)
        check_choice("blank", self.blank or "open", get_args(BlankBoundPolicy))
        if self.missing_codes is not None:
            codes = np.atleast_1d(np.array(self.missing_codes, dtype=object)).tolist()
            if not all(map(is_number, codes)):
                raise IntervalDataError(f"missing_codes must be numbers; got {codes!r}.")
            object.__setattr__(self, "missing_codes", tuple(map(float, codes)))


_DEFAULT_OPTIONS = ColumnOptions()


class RawTable:
    """A table to be paired, with its header resolved and its summary rows dropped.

    Each column is parsed once for each notation. `header_rows`, `european` and `totals` override
    the detection, as in `pair_intervals`.

    Attributes
    ----------
    table, unfiltered_table : Table
        The data rows, without and with the dropped summary rows.
    columns : SourceColumns
        The columns of `table`.
    target_names : list of str
        The names in `columns` of the input's class variables.
    header_row_count : int
        Number of rows above the data.
    dropped_lines : list of (str, str)
        The cause and the text of each line of the file that the reader dropped.
    dropped_total_rows : list of int
        Indices in `unfiltered_table` of the dropped summary rows.
    dropped_total_labels : list of str
        The distinct labels of those rows.
    suspected_totals : dict of int to str
        Index in `unfiltered_table` -> label, for the suspected summary rows that were kept.
    column_options : mapping of str to ColumnOptions
        The user's options, by column name.
    numeric_text_cache : dict of str to bool
        Where `resolve_column_type` caches whether a text column is numeric, which takes a pass
        over all its rows.
    """

    def __init__(
        self,
        table: Table,
        header_rows: int | None = None,
        european: bool | None = None,
        totals: TotalsPolicy = "detect",
    ) -> None:
        if _has_end_of_file_row(table):
            table = _drop_rows(table, [len(table) - 1])
        columns = SourceColumns(table)
        self._european = european
        self._merged_name_by_input_name: dict[str, str] = {}
        self.header_row_count = len(columns.get_leading_rows())
        self.dropped_lines = [
            (cause, text)
            for cause, text in columns.dropped_lines
            if header_rows is None or cause not in (CAUSE_ABOVE_HEADER, CAUSE_USED_AS_HEADER)
        ]
        self.target_names = [variable.name for variable in table.domain.class_vars]
        if header_rows is None:
            columns = columns.merge_header_rows()
        if columns.header_row_count or header_rows is not None:
            self.header_row_count = (
                1 + columns.header_row_count if header_rows is None else header_rows
            )
            table = _rebuild_with_header(columns, header_rows)
            input_names = [column.variable.name for column in columns.values()]
            merged_names = table.attributes[READER_METADATA_KEY]["above"]
            self._merged_name_by_input_name = dict(zip(input_names, merged_names, strict=True))
            self.target_names = [
                self._merged_name_by_input_name[name] for name in self.target_names
            ]
            columns = SourceColumns(table)
        self.unfiltered_table, self.table, self.columns = table, table, columns
        self._drop_summary_rows(totals)
        self.column_options: Mapping[str, ColumnOptions] = {}
        self.numeric_text_cache: dict[str, bool] = {}
        self._outlier_policy: OutlierPolicy | None = None
        self._parse_cache: dict[tuple[object, ...], ParsedCells] = {}

    def _drop_summary_rows(self, totals: TotalsPolicy) -> None:
        dropped, suspected = ({}, {}) if totals == "keep" else detect_summary_rows(self.columns)
        if totals == "drop":
            dropped, suspected = dropped | suspected, {}
        self.dropped_total_rows = sorted(dropped)
        self.dropped_total_labels = list(dict.fromkeys(dropped.values()))
        self.suspected_totals = suspected
        if dropped:
            self.table = _drop_rows(self.unfiltered_table, self.dropped_total_rows)
            self.columns = SourceColumns(self.table)

    def copy_with_options(self, options_by_name: Mapping[str, ColumnOptions]) -> "RawTable":
        """Return a copy with other column options that shares this table's caches.

        An interval is parsed with the options of its first column.
        """
        raw_table = copy(self)
        raw_table.column_options = {
            self.resolve_column_name(name): options for name, options in options_by_name.items()
        }
        return raw_table

    def copy_with_outlier_policy(self, policy: OutlierPolicy) -> "RawTable":
        """Return a copy that also detects gross outliers, and shares this table's caches."""
        raw_table = copy(self)
        raw_table._outlier_policy = policy
        return raw_table

    def resolve_column_name(self, name: str) -> str:
        """Return the name that a column has after merging the header rows; `name` if absent."""
        return name if name in self.columns else self._merged_name_by_input_name.get(name, name)

    def get_column_options(self, name: str) -> ColumnOptions:
        """Return the user's options for column `name`, or the default options."""
        return self.column_options.get(name, _DEFAULT_OPTIONS)

    def parse_pair(self, pair: Pair) -> ParsedCells:
        """Return the bounds of `pair`, with censored bounds imputed and inverted ones as given."""
        notation = self._build_notation(self.columns[pair.columns[0]], pair.european)
        notation = replace(notation, floor=pair.floor, ceiling=pair.ceiling)
        return self._parse_cached(pair.form, pair.columns, pair.factor, notation)

    def parse_numbers(self, column: SourceColumn) -> ParsedCells:
        """Return `column` parsed as single numbers, or as dates in Unix seconds."""
        notation = replace(self._build_notation(column), date_code=self.get_date_code(column))
        return self._parse_cached("number", (column.name,), 1, notation)

    def count_inverted_and_observed(self, pair: Pair) -> tuple[int, int]:
        """Return the number of rows with lower > upper, and the number that have both bounds."""
        cells = self.parse_pair(pair)
        return cells.inverted_count, int(cells.is_observed.sum())

    def get_date_code(self, column: SourceColumn) -> str:
        """Return `column.date_code`, subject to the column's `read_as` option."""
        read_as = self.get_column_options(column.name).read_as
        if read_as == "date" and column.variable.is_continuous and not column.variable.is_time:
            # The option is the same evidence as a column that is named "date".
            return detect_date_code("date", column.values[:SAMPLE_CELL_COUNT])
        return column.date_code if read_as in (None, "date") else ""

    def _build_notation(self, column: SourceColumn, pair_european: bool | None = None) -> Notation:
        """Return the notation that the user's options specify for `column`."""
        options, variable = self.get_column_options(column.name), column.variable
        european_by_precedence = (options.european, pair_european, self._european)
        # The missing codes and blank bounds of a paired column are already resolved.
        is_paired = get_tag(variable)[0] in (LOWER, UPPER)
        notation = Notation(
            european=next((value for value in european_by_precedence if value is not None), None),
            unit=normalize_unit(options.unit) if options.unit and column.is_text else None,
            dates=(
                options.read_as == "date"
                and column.is_text
                and not column.sample_cells.notation.times
            ),
            codes=(options.missing_codes or ()) if is_paired else options.missing_codes,
            blank=(options.blank or "missing") if is_paired else options.blank,
        )
        if previous_notation := getattr(variable.compute_value, "notation", None):
            return replace(notation, widths=previous_notation.widths, span=previous_notation.span)
        return notation

    def _parse_cached(
        self, form: str, names: tuple[str, ...], factor: float, notation: Notation
    ) -> ParsedCells:
        if (key := (form, names, factor, notation)) not in self._parse_cache:
            columns = [self.columns[name] for name in names]
            cells = parse_form(form, columns, factor, notation, self.columns)
            role, interval_name = get_tag(columns[0].variable)
            if role == LOWER and form == "bounds":
                cells = restore_censored_bounds(
                    cells, get_censoring_flags(self.table, interval_name)
                )
            self._parse_cache[key] = impute_censored_bounds(cells)
        if (policy := self._outlier_policy) is None:
            return self._parse_cache[key]
        if (policy_key := (*key, policy)) not in self._parse_cache:
            self._parse_cache[policy_key] = apply_outlier_policy(self._parse_cache[key], policy)
        return self._parse_cache[policy_key]


def _has_end_of_file_row(table: Table) -> bool:
    return any(
        column.is_text and _DOS_END_OF_FILE in column.get_texts(slice(-1, None))
        for column in SourceColumns(table).values()
    )


def _rebuild_with_header(columns: SourceColumns, header_rows: int | None) -> Table:
    """Return the table that the add-on's reader gives for `header_rows` rows above the data.

    None uses the header that `columns` has merged.
    """
    table, leading_rows = columns.table, columns.get_leading_rows()
    body = np.column_stack(
        [SourceColumn(table, column.variable).get_texts() for column in columns.values()]
    )
    rows = np.vstack([np.array(leading_rows, dtype=object).reshape(-1, len(columns)), body])
    if header_rows is None:
        header_end, names = columns.header_row_count + 1, list(columns)
    elif is_number(header_rows) and header_rows in range(len(rows)):
        header_end = int(header_rows)
        detector = HeaderDetector(rows[: header_end + 40].tolist(), len(columns))
        names = detector.merge_header_cells(detector.find_header_start(header_end), header_end)
    else:
        raise IntervalDataError(
            f"header_rows must be an integer >= 0 and less than the row count, {len(rows):,}; "
            f"got {header_rows!r}."
        )
    cell_table = RawCellTable(names, rows[header_end:], rows[:header_end])
    rebuilt = build_typed_table(cell_table, columns.separator)
    rebuilt.name = table.name
    if (first_row := header_end - len(leading_rows)) >= 0:
        with rebuilt.unlocked_reference():
            rebuilt.ids, rebuilt.W = table.ids[first_row:], table.W[first_row:]
    return rebuilt


def _drop_rows(table: Table, row_indices: list[int]) -> Table:
    """Return `table` without the rows, and without the categories that only they have."""
    remaining_table = table[np.delete(np.arange(len(table)), row_indices)]

    def build_column(variable: Variable) -> ColumnData:
        column = SourceColumn(remaining_table, variable)
        if not variable.is_discrete:
            return variable, column.values
        texts = column.get_texts()
        dropped_texts = SourceColumn(table, variable).get_texts(np.array(row_indices))
        if unused_labels := set(dropped_texts) - set(texts):
            labels = [label for label in variable.values if label not in unused_labels]
            variable = DiscreteVariable(variable.name, labels)
        return variable, encode_labels(texts, variable.values)

    domain = table.domain
    parts = (domain.attributes, domain.class_vars, domain.metas)
    return build_table_like(remaining_table, *(list(map(build_column, part)) for part in parts))
