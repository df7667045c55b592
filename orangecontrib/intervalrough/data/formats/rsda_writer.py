"""Writer for the CSV format of the R package RSDA. The `rsda` module describes the format."""

import csv
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from Orange.data import Domain, Table, Variable

from ...core.errors import IntervalDataError
from ..parsing.categories import encode_labels, list_unique_labels
from ..parsing.columns import SourceColumn, SourceColumns
from ..parsing.sets import parse_set
from ..table.panel_roles import get_panel_role
from ..table.schema import build_schema
from ..table.tags import SET, TAG_KEY, UNIT_KEY, get_tag
from ..table.variables import build_numeric_column
from .rsda import METADATA_VERSION, escape_cell

# The limit for one categorical column: about 400 MB of file, and twice that of memory.
_MAX_INDICATOR_CELL_COUNT = 100_000_000


def _describe_variable(variable: Variable, role: str, column_index: int | None) -> dict[str, Any]:
    """Return the variable's metadata entry.

    `column_index` is its index among the columns that `read_rsda` parses; None for the row names.
    """
    description: dict[str, Any] = {"name": variable.name, "role": role, "column": column_index}
    if variable.is_string:
        description["type"] = "text"
    elif variable.is_discrete:
        description |= {"type": "categorical", "values": variable.values}
    else:
        has_date = bool(getattr(variable, "have_date", 0))
        has_time = bool(getattr(variable, "have_time", 0))
        description |= {"type": "numeric", "dates": has_date, "times": has_time}
    if UNIT_KEY in variable.attributes:
        description["unit"] = variable.attributes[UNIT_KEY]
    if panel_role := get_panel_role(variable):
        description["mark"] = panel_role
    if get_tag(variable)[0]:
        description["tag"] = variable.attributes[TAG_KEY]
    return description


def _iter_numeric_block(name: str, arrays: list[np.ndarray]) -> Iterator[list[str]]:
    """Yield the file columns, each with its header cell, for one array ($C) or two ($I)."""
    yield ["$I" if len(arrays) > 1 else "$C"] * (len(arrays[0]) + 1)
    for values in arrays:
        yield [escape_cell(name), *("NA" if math.isnan(x) else repr(x) for x in values.tolist())]


def _iter_set_block(column: SourceColumn) -> Iterator[list[str]]:
    """Yield the file columns, each with its header cell, for a set, categorical or text column."""
    texts = column.get_texts()
    labels = column.variable.values if column.variable.is_discrete else list_unique_labels(texts)
    is_set = get_tag(column.variable)[0] == SET
    sets = [parse_set(label) if is_set else {label} for label in labels]
    categories = sorted(set().union(*sets)) if is_set else labels
    if len(categories) * len(texts) > _MAX_INDICATOR_CELL_COUNT:
        raise IntervalDataError(
            f"'{column.name}' has {len(categories):,} different values, and RSDA needs a column "
            "for each. Remove it with Select Columns, or save as .tab."
        )
    codes = np.nan_to_num(encode_labels(texts, labels), nan=-1).astype(int)
    yield ["$S"] * (len(texts) + 1)
    yield [escape_cell(column.name), *[str(len(categories))] * len(texts)]
    for category in categories:
        indicators = ["1" if category in elements else "0" for elements in sets]
        yield [escape_cell(category), *np.array([*indicators, "NA"], dtype=object)[codes]]


def _find_row_name_column(columns: SourceColumns) -> SourceColumn | None:
    """Return the first string meta with unique, non-empty values, as R requires of row names."""
    table = columns.table
    candidates = (columns[variable.name] for variable in table.domain.metas if variable.is_string)
    return next(
        (column for column in candidates if len(set(column.get_texts()) - {""}) == len(table)), None
    )


def write_rsda(filename: str, data: Table) -> None:
    """Write `data`, with the metadata from which `read_rsda` restores its domain and weights."""
    domain, columns = data.domain, SourceColumns(data)
    schema = build_schema(Domain(domain.attributes)).validate()
    row_name_column = _find_row_name_column(columns)
    # The name of each block, and its variables: two for an interval, and otherwise one.
    blocks = [
        (attribute.name, [domain.attributes[index] for index in dict.fromkeys(indices)])
        for attribute, *indices in zip(
            schema.attributes, schema.lower_columns, schema.upper_columns, strict=True
        )
    ]
    blocks += [
        (variable.name, [variable])
        for variable in domain.class_vars + domain.metas
        if columns[variable.name] is not row_name_column
    ]

    file_columns: list[list[str]] = []
    column_indices: dict[str, int] = {}
    for name, variables in blocks:
        if variables[0].is_continuous:
            file_columns += _iter_numeric_block(name, list(map(data.get_column, variables)))
        else:
            file_columns += _iter_set_block(columns[variables[0].name])
        for variable in variables:
            column_indices[variable.name] = len(column_indices)
    by_role = {"feature": domain.attributes, "target": domain.class_vars, "meta": domain.metas}
    descriptions = [
        _describe_variable(variable, role, column_indices.get(variable.name))
        for role, role_variables in by_role.items()
        for variable in role_variables
    ]
    if data.has_weights():
        file_columns += _iter_numeric_block("weight", [data.W])
        weight_variable, _ = build_numeric_column("weight", data.W)
        descriptions.append(_describe_variable(weight_variable, "weight", len(column_indices)))

    metadata = json.dumps({"orange": METADATA_VERSION, "columns": descriptions}, ensure_ascii=False)
    if row_name_column:
        row_names = [escape_cell(text) for text in row_name_column.get_texts()]
    else:
        row_names = [str(row_number) for row_number in range(1, len(data) + 1)]
    with Path(filename).open("w", encoding="utf-8", newline="") as file:
        # Outside quotes, R parses ' as a quote and # as a comment.
        writer = csv.writer(file, delimiter=";", quoting=csv.QUOTE_ALL)
        writer.writerows(zip([metadata, *row_names], *file_columns, strict=True))
