"""Detection of numeric features that may be codes of categories, as in the UCI decision tables."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from ...core.messages import format_names
from .conversion_report import ColumnMapping
from .plain_columns import FEATURE
from .raw_table import RawTable
from .targets import is_class_target

# The first values reject most columns of measurements, without a pass over all rows.
_SAMPLE_SIZE = 100


def find_integer_codes(raw_table: RawTable, mappings: Iterable[ColumnMapping]) -> dict[str, int]:
    """Return name -> level count for the numeric features whose values may be category codes.

    Those are single digits, or integers that would be classes in a target. A column with a unit,
    or with a type that the user chose, is not included.
    """
    level_counts = {}
    for mapping in mappings:
        cells, column = mapping.cells, mapping.columns[0]
        if (mapping.read_as, mapping.role) != ("number", FEATURE) or cells is None:
            continue
        is_declared = cells.notation.unit or raw_table.get_column_options(column.name).read_as
        if is_declared or mapping.pair or (cells.lo[:_SAMPLE_SIZE] % 1 > 0).any():
            continue
        levels = np.unique(cells.lo[cells.is_observed])
        if np.isin(levels, range(10)).all() or is_class_target(raw_table, column, "auto"):
            level_counts[column.name] = len(levels)
    return {name: count for name, count in level_counts.items() if count}


def format_integer_codes_message(
    level_counts: dict[str, int], mappings: Iterable[ColumnMapping], row_count: int
) -> str:
    """Return the message that names the possible codes, or "" if they are unlikely to matter.

    Two levels compare alike as numbers and as categories, and codes repeat. Beside intervals, or
    in a table that is mostly measurements, small integers are usually counts.
    """
    type_counts = Counter(mapping.read_as for mapping in mappings if mapping.role == FEATURE)
    if type_counts["range"] or 2 * len(level_counts) < type_counts["number"]:
        return ""
    names = [name for name, count in level_counts.items() if 2 < count < row_count]
    if not names:
        return ""
    return (
        "Integers are compared as numbers. If these are codes, click Codes as Categories (in a "
        f"script, codes_as='category'): {format_names(names, 30)}."
    )
