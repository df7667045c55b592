"""Column-level parsing of numbers: separators, units, magnitudes and precision."""

import numpy as np
import pytest

from orangecontrib.intervalrough import pair_intervals
from orangecontrib.intervalrough.data.cells import Notation
from orangecontrib.intervalrough.data.parsing.numbers import parse_number_cells

from ...helpers.tables import get_bounds, make_raw_table
from .cell_parsing import parse_texts


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (("1,200", "2.5"), [(1200, 1200), (2.5, 2.5)]),
        (("1,200", "2,5"), [(1.2, 1.2), (2.5, 2.5)]),
        (("1,2", "3,4"), [(1.2, 1.2), (3.4, 3.4)]),
        (("[1,5]", "[1,5; 2]"), [(1.5, 1.5), (1.5, 2)]),
    ],
)
def test_parse_cells_infers_the_meaning_of_a_comma_from_the_column(texts, expected):
    assert parse_texts(*texts) == expected


def test_parse_cells_splits_at_a_comma_if_comma_separates():
    assert parse_texts("1,2", comma_separates=True) == [(1, 2)]


@pytest.mark.parametrize(
    ("header", "texts", "expected"),
    [
        ("", ("10-12", "3-5", "1-2 weeks"), [(10, 12), (3, 5), "unreadable"]),
        ("", ("1-2 years", "1 year", "3-4", "5-6 days"), [(1, 2), (1, 1), (3, 4), "unreadable"]),
        ("Life (years)", ("1-2 days", "2-3 days", "4-5 yrs"), ["unreadable", "unreadable", (4, 5)]),
    ],
)
def test_parse_cells_rejects_a_cell_that_is_not_in_the_column_unit(header, texts, expected):
    assert parse_texts(*texts, header=header) == expected


@pytest.mark.parametrize(
    ("other_cells", "cell", "expected"),
    [
        (["600-700k", "1.2-1.4M"], "900-1.1M", [900_000, 1_100_000]),
        (["600-700k", "1.2-1.4M"], "500-1k", [500, 1000]),
        (["20000-30000", "21000-29000"], "25-35 (in thousands)", [25_000, 35_000]),
    ],
)
def test_pair_intervals_infers_the_magnitude_of_the_lower_bound(other_cells, cell, expected):
    data = pair_intervals(make_raw_table({"x": [*other_cells, cell]}))

    assert get_bounds(data)["x"][-1] == expected


@pytest.mark.usefixtures("int32_arange")
@pytest.mark.parametrize("digit_count", range(9, 18))
@pytest.mark.parametrize("decimal_count", [0, 2])
def test_parse_number_cells_parses_long_numbers_exactly(digit_count, decimal_count):
    digits = "98765432198765432"[:digit_count]
    text = f"{digits[:-decimal_count]}.{digits[-decimal_count:]}" if decimal_count else digits

    cells = parse_number_cells(np.array([f"[-{text}; {text}]"], dtype=object), Notation())

    assert (cells.lo[0], cells.hi[0]) == (-float(text), float(text))
