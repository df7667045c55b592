"""A helper that parses cell texts into values that are easy to compare."""

import numpy as np

from orangecontrib.intervalrough.data.cells import Notation
from orangecontrib.intervalrough.data.parsing.columns import parse_cells
from orangecontrib.intervalrough.data.parsing.missing_values import replace_missing_codes


def parse_texts(*texts, header="", **notation_fields):
    """Parse `texts` as one column; return (lo, hi), None (missing) or "unreadable" for each."""
    cells = parse_cells(np.array(texts, dtype=object), Notation(**notation_fields), header)
    cells = replace_missing_codes(cells)
    return [
        "unreadable" if is_unreadable else None if np.isnan(lo) else (lo, hi)
        for lo, hi, is_unreadable in zip(cells.lo, cells.hi, cells.is_unreadable)
    ]
