"""Reader for the CSV format of the R package RSDA.

Each variable is a block of columns that starts with a type code: ``$C;value``, ``$I;lower;upper``,
or ``$S;count`` and a 0/1 indicator column for each category. The format has no roles or Orange
types, so `rsda_writer` stores them as JSON metadata in the header cell of the row names, which RSDA
ignores.
"""

import json
import re
from itertools import pairwise
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, StringVariable, Table

from ...core.errors import IntervalDataError
from ..cells import Notation
from ..parsing.categories import encode_labels
from ..parsing.column_name_patterns import make_unique_names
from ..parsing.columns import READER_METADATA_KEY
from ..parsing.sets import format_set, parse_set
from ..table.builders import build_table
from ..table.panel_roles import assign_panel_role
from ..table.tags import SET, TAG_KEY, UNIT_KEY
from ..table.variables import ColumnData, build_interval_columns, build_numeric_column
from .delimited_text import TextRow, TextRows
from .symbolic_variables import (
    build_set_column,
    build_symbolic_table,
    parse_numbers_or_raise,
    warn_unsupported_variables,
)
from .type_inference import ROW_LABEL_COLUMN_NAME

METADATA_VERSION = 2
_TYPE_CODE = re.compile(r"\$[A-Za-z]")
_UNSUPPORTED_TYPE_NAMES = {"$H": "histogram", "$M": "modal"}
_NEEDS_ESCAPE = re.compile(r"(?=\s*[=+\-@$']|[\t\r]|NA\Z)")


def escape_cell(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `text`, or R would misparse it.

    This prevents CSV formula injection. Files of metadata version 1 have no escapes.
    """
    return "'" + text if _NEEDS_ESCAPE.match(text) else text


def _find_block_starts(row: TextRow) -> list[int]:
    return [index for index, cell in enumerate(row) if _TYPE_CODE.fullmatch(cell.strip())]


def find_rsda_header(rows: TextRows) -> int | None:
    """Return the index of the header row, or None if `rows` is not in RSDA format."""
    indices = (i for i, row in enumerate(rows[:50]) if len(row) > 1 and _find_block_starts(row[:2]))
    return next(indices, None)


def _split_header_and_cells(rows: TextRows) -> tuple[list[str], np.ndarray]:
    """Return the header, aligned with the data, and the (row_count, column_count) cells."""
    header_row, *data_rows = [row for row in rows if "".join(row).strip()]
    if not data_rows or not _find_block_starts(data_rows[0]):
        raise IntervalDataError("It has an RSDA header, but no rows of RSDA data under it.")
    # R omits the header cell of the row names.
    offset = _find_block_starts(data_rows[0])[0] - _find_block_starts(header_row)[0]
    header = [""] * offset + list(header_row)
    while not header[-1].strip():
        header.pop()
    block_starts = _find_block_starts(header)
    for row_number, row in enumerate(data_rows, 1):
        if len(row) < len(header) or any(
            row[i].strip().upper() != header[i].strip().upper() for i in block_starts
        ):
            raise IntervalDataError(
                f"Data row {row_number} does not match the RSDA header. The file may be cut short."
            )
    return header, np.array([row[: len(header)] for row in data_rows], dtype=object)


def read_rsda(rows: TextRows, has_decimal_comma: bool | None) -> Table:
    """Parse the $C, $I and $S variables, and warn of the others. `rows` starts at the header."""
    header, cells = _split_header_and_cells(rows)
    block_starts = _find_block_starts(header)  # before unescaping, as a name may start with $
    if (metadata := _parse_metadata(header[0])) and metadata["orange"] > 1:
        header = [cell.removeprefix("'") for cell in header]
        cells[:, 0] = [cell.removeprefix("'") for cell in cells[:, 0]]

    columns: list[ColumnData] = []
    unsupported_variables = []
    for start, stop in pairwise([*block_starts, len(header)]):
        type_code, categories = header[start].strip().upper(), header[start + 2 : stop]
        name = "".join(header[start + 1 : stop][:1]).strip() or f"Variable {len(columns) + 1}"
        if type_code in ("$C", "$I", "$S"):
            arrays = [
                parse_numbers_or_raise(cells[:, index], name, has_decimal_comma)
                for index in range(start + 1, stop)
            ]
            columns += _build_block_columns(type_code, name, arrays, categories)
        else:
            type_name = _UNSUPPORTED_TYPE_NAMES.get(type_code, type_code)
            unsupported_variables.append(f"'{name}' ({type_name})")
    warn_unsupported_variables(unsupported_variables)

    row_names = cells[:, 0]
    if metadata:
        return _restore_table(metadata, row_names, columns)
    (row_name_header,) = make_unique_names(
        [header[0].strip() or ROW_LABEL_COLUMN_NAME], [variable.name for variable, _ in columns]
    )
    row_name_column = (StringVariable(row_name_header), row_names) if block_starts[0] else None
    return build_symbolic_table(row_name_column, columns, len(cells))


def _build_block_columns(
    type_code: str, name: str, arrays: list[np.ndarray], categories: list[str]
) -> list[ColumnData]:
    """Build one variable from the (row_count,) `arrays` that follow its type code."""
    if not arrays or len(arrays) != {"$C": 1, "$I": 2}.get(type_code, len(arrays)):
        raise IntervalDataError(
            f"'{name}' has {len(arrays)} columns, too many or few for {type_code}."
        )
    if type_code == "$C":
        return [build_numeric_column(name, arrays[0])]
    if type_code == "$I":
        return build_interval_columns(name, arrays[0], arrays[1])
    indicators = np.reshape(arrays[1:], (len(categories), len(arrays[0]))).T
    sets = [
        None if np.isnan(row).all() else [categories[i] for i in np.flatnonzero(row > 0)]
        for row in indicators
    ]
    return [build_set_column(name, sets, categories)]


def _parse_metadata(cell: str) -> dict[str, Any] | None:
    """Return the JSON metadata in `cell`, or None if it has none of a supported version."""
    try:
        metadata = json.loads(cell)
    except ValueError:
        return None
    is_supported = isinstance(metadata, dict) and metadata.get("orange") in (1, METADATA_VERSION)
    return metadata if is_supported else None


def _restore_table(
    metadata: dict[str, Any], row_names: np.ndarray, columns: list[ColumnData]
) -> Table:
    """Give the parsed `columns` the names, types and roles in `metadata`."""
    by_role: dict[str, list[ColumnData]] = {"feature": [], "target": [], "meta": [], "weight": []}
    try:
        for description in metadata["columns"]:
            index = description["column"]
            values = row_names if index is None else _decode_column(columns[index])
            variable, values = _restore_column(description, values)
            variable = assign_panel_role(variable, description.get("mark", ""))
            by_role[description["role"]].append((variable, values))
        table = build_table(
            by_role["feature"], by_role["target"], by_role["meta"], row_count=len(row_names)
        )
    except (LookupError, TypeError, ValueError):
        raise IntervalDataError(
            "Its columns no longer match the note in its first cell. Empty that cell."
        ) from None
    with table.unlocked_reference():
        for _, weights in by_role["weight"]:
            table.W = weights
    table.attributes = {READER_METADATA_KEY: {"european": False}}
    return table


def _decode_column(column: ColumnData) -> np.ndarray:
    """Return the labels of a categorical column ("" where missing), or else the numbers."""
    variable, values = column
    if not variable.is_discrete:
        return values
    return np.array([*variable.values, ""], dtype=object)[np.nan_to_num(values, nan=-1).astype(int)]


def _restore_column(description: dict[str, Any], values: np.ndarray) -> ColumnData:
    """Build the column of one metadata entry from its (row_count,) numbers or labels."""
    name, type_name = description["name"], description["type"]
    if type_name == "text":
        return StringVariable(name), values
    if type_name == "categorical":
        categories = description["values"]
        if description.get("tag", "").startswith(f"{SET}:"):
            category_by_set = {format_set(parse_set(category)): category for category in categories}
            # A column of singleton sets was parsed as plain labels.
            labels = [
                text and category_by_set[text if text in category_by_set else format_set([text])]
                for text in values
            ]
            values = np.array(labels, dtype=object)
        variable, values = DiscreteVariable(name, categories), encode_labels(values, categories)
    else:
        notation = Notation(dates=description["dates"], times=description["times"])
        variable, _ = build_numeric_column(name, values, notation)
    if "tag" in description:
        variable.attributes[TAG_KEY] = description["tag"]
    if "unit" in description:
        variable.attributes[UNIT_KEY] = description["unit"]
    return variable, values
