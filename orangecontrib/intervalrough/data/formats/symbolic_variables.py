"""Column and table builders shared by the symbolic data formats, RSDA and SODAS."""

import warnings
from collections import Counter

import numpy as np
from Orange.data import DiscreteVariable, Table

from ...core.errors import IntervalDataError, IntervalDataWarning
from ...core.messages import format_names
from ..cells import Notation
from ..parsing.categories import encode_labels
from ..parsing.columns import READER_METADATA_KEY
from ..parsing.numbers import detect_cell_patterns, parse_number_cells
from ..parsing.sets import format_set
from ..table.builders import build_table
from ..table.tags import SET, add_tag
from ..table.variables import ColumnData, build_categorical_column
from .type_inference import parse_plain_floats


def warn_unsupported_variables(descriptions: list[str]) -> None:
    """Warn of the skipped variables, such as histograms, unless `descriptions` is empty."""
    if descriptions:
        warnings.warn(
            f"Left out, as their kinds are not supported: {', '.join(descriptions)}.",
            IntervalDataWarning,
            stacklevel=2,
        )


def parse_numbers_or_raise(
    texts: np.ndarray, name: str, has_decimal_comma: bool | None
) -> np.ndarray:
    """Parse the (row_count,) cells of a column that is declared numeric; raise on any other."""
    if (values := parse_plain_floats(texts, has_decimal_comma)) is not None:
        return values
    cells = parse_number_cells(texts, Notation(european=has_decimal_comma))
    has_unit = np.array([bool(pattern.unit) for pattern in detect_cell_patterns(texts)])
    is_range = (cells.lo != cells.hi) & cells.is_observed
    if (is_invalid := cells.is_unreadable | has_unit | is_range).any():
        row_index = int(is_invalid.argmax())
        raise IntervalDataError(
            f"In data row {row_index + 1}, '{name}' has '{texts[row_index]}', not a number."
        )
    return cells.lo


def build_set_column(name: str, sets: list[list[str] | None], categories: list[str]) -> ColumnData:
    """Build a set attribute, or a categorical column if all sets are singletons or None."""
    if all(elements is None or len(elements) == 1 for elements in sets):
        labels = np.array([elements[0] if elements else "" for elements in sets], dtype=object)
        values = tuple(dict.fromkeys(categories))
        return DiscreteVariable(name, values), encode_labels(labels, values)
    texts = ["" if elements is None else format_set(elements) for elements in sets]
    variable, codes = build_categorical_column(name, np.array(texts, dtype=object))
    return add_tag(variable, SET, name), codes


def build_symbolic_table(
    row_name_column: ColumnData | None, features: list[ColumnData], row_count: int
) -> Table:
    """Build a table with the row names as a meta. Raise if two variables have the same name."""
    metas = [row_name_column] if row_name_column else []
    name_counts = Counter(variable.name for variable, _ in features + metas)
    if duplicates := [name for name, count in name_counts.items() if count > 1]:
        raise IntervalDataError(f"It has more than one variable named {format_names(duplicates)}.")
    table = build_table(features, (), metas, row_count=row_count)
    table.attributes = {READER_METADATA_KEY: {"european": False}}
    return table
