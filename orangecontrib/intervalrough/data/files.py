"""The `FileFormat` classes for Orange's File and Save Data widgets, and `read_intervals`.

Saved workflows refer to `IntervalFile` and `RSDAFile` by this module's path.
"""

import os
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from Orange.data import Table
from Orange.data.io import CSVReader, FileFormat

from ..core.errors import IntervalDataError, IntervalDataWarning
from ..core.messages import format_names
from ..core.parameter_checks import check_choice
from .formats.arff import is_arff, read_arff
from .formats.compression import read_decompressed_bytes
from .formats.coverings import try_read_coverings
from .formats.delimited_text import TextRows, split_delimited_text
from .formats.excel import XlsWorkbook, XlsxWorkbook
from .formats.rsda import find_rsda_header, read_rsda
from .formats.rsda_writer import write_rsda
from .formats.sodas import read_sodas
from .formats.table_detection import detect_table
from .formats.text_encoding import decode_text
from .formats.type_inference import build_typed_table
from .pairing.api import PairsLike, pair_intervals
from .pairing.configuration import ScoredQuantity
from .pairing.parse_error_detection import FILE_TYPE_NAME
from .pairing.raw_table import ColumnOptions, TotalsPolicy
from .pairing.targets import TargetTypeOption
from .parsing.gross_outliers import OutlierPolicy
from .parsing.numbers import detect_decimal_comma

_WORKBOOK_CLASSES: dict[str, Any] = {
    ".xlsx": XlsxWorkbook,
    ".xlsm": XlsxWorkbook,
    ".xls": XlsWorkbook,
}
# These formats are delegated to Orange's own readers.
_ORANGE_SUFFIXES = (".pkl", ".pickle", ".basket", ".bsk")
# A one-row Orange header has flags before the name, as in "cD#class".
_ORANGE_HEADER_FLAGS = re.compile(r"(?:[cmiw][CDST]?|[CDST][cmiw]?)#.")
# A cell such as "<NA>" or "<5" at the start of delimited text must not match.
_XML_START = re.compile(r"\s*<[?!A-Za-z][^\n>]*(>\s*(<|$)|\s*\n)")


@contextmanager
def _wrap_reader_errors(expected_format: str) -> Iterator[None]:
    """Convert any exception to `IntervalDataError`; each reader library has its own types."""
    try:
        yield
    except IntervalDataError:
        raise
    except Exception as error:
        raise IntervalDataError(
            f"It is not {expected_format}, or it is cut short ({error})."
        ) from None


@contextmanager
def _add_path_to_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except IntervalDataError as error:
        raise IntervalDataError(f"Cannot read '{path.name}'. {error}") from None
    except OSError as error:
        raise IntervalDataError(f"Cannot open '{path}': {error.strerror or error}.") from None


def _has_orange_header(rows: TextRows) -> bool:
    """Return whether `rows` starts with Orange's three-row header, or has flags in its names."""
    header_rows, _ = CSVReader.parse_headers(rows[:3])
    has_three_rows = len(header_rows) == 3 and any(header_rows[0]) and any(header_rows[1])
    return has_three_rows or any(map(_ORANGE_HEADER_FLAGS.match, rows[0]))


def _parse_rows(rows: TextRows, separator: str) -> Table:
    """Build a table from rows in RSDA format, with an Orange header, or with a detected header."""
    if (header_index := find_rsda_header(rows)) is not None:
        sample_cells = [cell for row in rows[header_index + 1 : header_index + 200] for cell in row]
        return read_rsda(rows[header_index:], detect_decimal_comma(sample_cells))
    if rows and _has_orange_header(rows):
        with _wrap_reader_errors("the table that its Orange header describes"):
            return CSVReader.data_table(map(list, rows))
    return build_typed_table(detect_table(rows), separator)


class IntervalFile(FileFormat):
    """Reader for delimited text, Excel workbooks, RSDA CSV, SODAS XML, ARFF, KEEL and coverings.

    It detects the encoding, the delimiter and the header, and skips titles and footnotes.
    """

    EXTENSIONS = (".csv", ".txt", ".tsv", ".dat", ".xml", ".xlsx", ".xlsm", ".xls", ".arff", ".zip")
    DESCRIPTION = FILE_TYPE_NAME
    SUPPORT_COMPRESSED = True
    SUPPORT_SPARSE_DATA = False
    PRIORITY = 20_000  # the lowest value claims an extension, so Orange's readers keep theirs

    @property
    def sheets(self) -> list[str]:
        """The sheet names of a workbook; empty for other formats."""
        if Path(self.filename).suffix.lower() not in _WORKBOOK_CLASSES:
            return []
        self.select_sheet(self._resolve_sheet_name())  # the File widget shows the selected sheet
        return self._workbook.sheet_names

    def select_existing_sheet(self, sheet: str) -> None:
        """Select `sheet`, and raise `IntervalDataError` if the file has no sheet of that name."""
        with _add_path_to_errors(Path(self.filename)):
            if self._content_and_suffix[1] not in _WORKBOOK_CLASSES:
                raise IntervalDataError(
                    f"It is not a workbook, so sheet must be None; got {sheet!r}."
                )
            check_choice("sheet", sheet, self._workbook.sheet_names)
        self.select_sheet(sheet)

    def read(self) -> Table:
        """Return the file as a table whose columns are not yet paired."""
        path = Path(self.filename)
        with (
            _add_path_to_errors(path),
            warnings.catch_warnings(record=True, action="always") as caught_warnings,
        ):
            table = self._read_table(path)
        # The File widget shows only the last warning, so all are joined into one.
        messages = [
            str(warning.message)
            for warning in caught_warnings
            if warning.category is IntervalDataWarning
        ]
        if messages:
            warnings.warn("\n".join(messages), IntervalDataWarning, stacklevel=2)
        table.name = path.stem
        return table

    @cached_property
    def _content_and_suffix(self) -> tuple[bytes, str]:
        return read_decompressed_bytes(Path(self.filename))

    @cached_property
    def _workbook(self) -> XlsxWorkbook | XlsWorkbook:
        content, suffix = self._content_and_suffix
        with _wrap_reader_errors("a workbook"):
            return _WORKBOOK_CLASSES[suffix](content)

    def _resolve_sheet_name(self) -> str:
        is_valid_selection = self.sheet in self._workbook.sheet_names
        return str(self.sheet if is_valid_selection else self._workbook.default_sheet_name)

    def _read_table(self, path: Path) -> Table:
        content, suffix = self._content_and_suffix
        if suffix in _WORKBOOK_CLASSES:
            return self._read_sheet()
        if suffix in _ORANGE_SUFFIXES:
            # Orange's readers cannot open a ZIP archive, and `get_reader` would return this class.
            if path.suffix.lower() == ".zip":
                raise IntervalDataError(f"It is a ZIP archive of a {suffix} file. Unpack it.")
            with _wrap_reader_errors("a file that Orange can read"):
                return FileFormat.get_reader(str(path)).read()
        text = decode_text(content).lstrip("\ufeff")
        if _XML_START.match(text):
            return read_sodas(content)
        if is_arff(text):
            return read_arff(text)
        table = try_read_coverings(text)
        return _parse_rows(*split_delimited_text(text)) if table is None else table

    def _read_sheet(self) -> Table:
        sheet_name, sheet_names = self._resolve_sheet_name(), self._workbook.sheet_names
        with _wrap_reader_errors("a workbook"):
            rows = self._workbook.read_rows(sheet_name)
        if len(sheet_names) > 1 and not any(re.search(r"\d", "".join(row[1:])) for row in rows):
            warnings.warn(
                f"Sheet '{sheet_name}' has no table of numbers. The workbook's sheets are "
                f"{format_names(sheet_names)}; choose one in the File widget, or with sheet=.",
                IntervalDataWarning,
                stacklevel=2,
            )
        elif self.sheet != sheet_name:  # the File widget selects a sheet, and lists the others
            with _wrap_reader_errors("a workbook"):
                other_names = [
                    name
                    for name in sheet_names
                    if name != sheet_name and self._workbook.has_data(name)
                ]
            if other_names:
                warnings.warn(
                    f"Only sheet '{sheet_name}' was read, and not {format_names(other_names)}. "
                    "Choose a sheet with sheet=.",
                    IntervalDataWarning,
                    stacklevel=2,
                )
        if any("{" in cell for row in rows[:3] for cell in row):
            table = try_read_coverings("\n".join(map("\t".join, rows)))
            if table is not None:
                return table
        return _parse_rows(rows, separator="")


class _WriteError(IntervalDataError, OSError):
    """A write error. Save Data shows an `OSError` as a message, and other types as a crash."""


class RSDAFile(IntervalFile):
    """Writer for the CSV format of the R package RSDA. It reads as `IntervalFile` does."""

    EXTENSIONS = (".csv",)  # type: ignore[assignment]
    DESCRIPTION = "RSDA symbolic table"
    SUPPORT_COMPRESSED = False
    PRIORITY = IntervalFile.PRIORITY + 1

    @classmethod
    def write_file(cls, filename: str, data: Table) -> None:
        """Write `data` to `filename`."""
        try:
            write_rsda(filename, data)
        except IntervalDataError as error:
            raise _WriteError(str(error)) from None


def read_intervals(
    path: str | os.PathLike[str],
    target: str | None = None,
    *,
    sheet: str | None = None,
    pairs: PairsLike | None = None,
    roles: Mapping[str, str] | None = None,
    inverted: Literal["order", "missing"] = "order",
    outliers: OutlierPolicy = "keep",
    target_as: TargetTypeOption = "auto",
    scored: ScoredQuantity | None = None,
    header_rows: int | None = None,
    european: bool | None = None,
    columns: Mapping[str, ColumnOptions] | None = None,
    totals: TotalsPolicy = "detect",
    subject: str | None = None,
    time: str | None = None,
    codes_as: Literal["number", "category"] = "number",
) -> Table:
    """Read a file and pair its columns into intervals, as Interval Table does.

    Parameters
    ----------
    path : str or path-like
        Delimited text, an Excel workbook, RSDA CSV, SODAS XML, ARFF, KEEL, a list of coverings, or
        a table saved by Orange. The file may be compressed, or be alone in a ZIP archive.
    target : str or None, default=None
        Name of the target column or interval. None keeps the target that the file declares, and
        "" sets none.
    sheet : str or None, default=None
        Name of the sheet of a workbook. None reads the active sheet, and warns if others have data.
    pairs : mapping, iterable of Pair or None, default=None
        The intervals to build. A mapping has each interval's name as the key, and the names of its
        (lower, upper) columns, or the name of one column of ranges, as the value. None detects the
        intervals.
    roles : mapping of str to {"feature", "meta", "skip"} or None, default=None
        Roles by column or interval name. The other roles are detected.
    inverted : {"order", "missing"}, default="order"
        Whether an interval whose lower bound exceeds its upper bound has its bounds swapped, or
        becomes a missing value.
    outliers : {"keep", "missing"}, default="keep"
        Whether a cell that is far from all other values of its column, such as 1055 among values
        near 1.05, is kept or becomes missing. It is reported either way.
    target_as : {"auto", "class", "number", "interval"}, default="auto"
        Type of the target. "auto" infers it from the values.
    scored : {"centre", "lower", "upper", "width"} or None, default=None
        Value of an interval target that the class variable holds, for Orange's own learners and
        scores. None keeps the choice of a saved interval table, and otherwise uses "centre".
    header_rows : int or None, default=None
        Number of non-empty rows above the data, including titles. None detects it.
    european : bool or None, default=None
        Whether ``1.234`` has a thousands separator and ``01/02`` has the day first. It applies
        only where the cells are ambiguous. None infers it from the table.
    columns : mapping of str to ColumnOptions or None, default=None
        Parsing options by column or interval name.
    totals : {"detect", "keep", "drop"}, default="detect"
        "detect" drops the rows that are certainly totals, "drop" also drops those that probably
        are, and "keep" drops none.
    subject : str or None, default=None
        Name of the column that identifies each row's subject. None infers it, and "" sets none.
    time : str or None, default=None
        Name of the column that holds each row's time. None infers it, and "" sets none.
    codes_as : {"number", "category"}, default="number"
        The type of all features that may be integer codes of categories, such as 1, 2 and 3.
        A `read_as` in `columns` takes precedence.

    Returns
    -------
    Table
        The data, with each interval as two tagged numeric variables.

    Raises
    ------
    IntervalDataError
        If the file cannot be read, or an argument is invalid or names an absent column.

    Warns
    -----
    IntervalDataWarning
        For each warning that Interval Table would show, such as for unreadable cells.

    See Also
    --------
    pair_intervals : Pair the columns of a table that is already loaded.
    """
    reader = IntervalFile(os.fspath(path))
    if sheet is not None:
        reader.select_existing_sheet(sheet)
    return pair_intervals(
        reader.read(),
        pairs=pairs,
        target=target,
        roles=roles,
        inverted=inverted,
        outliers=outliers,
        target_as=target_as,
        scored=scored,
        header_rows=header_rows,
        european=european,
        columns=columns,
        totals=totals,
        subject=subject,
        time=time,
        codes_as=codes_as,
    )
