"""Time-of-day ranges, and dates that are encoded as numbers."""

from datetime import UTC, datetime

import pytest

from orangecontrib.intervalrough import pair_intervals
from orangecontrib.intervalrough.data.cells import Notation
from orangecontrib.intervalrough.data.parsing.columns import SourceColumns, parse_columns

from ...helpers.tables import get_bounds, make_raw_table


@pytest.mark.parametrize(
    ("cell", "expected_hours"), [("5:30 - 10:00 PM", [17.5, 22]), ("11:00 - 2:00 PM", [11, 14])]
)
def test_pair_intervals_applies_pm_to_the_start_unless_that_inverts_the_range(cell, expected_hours):
    data = pair_intervals(make_raw_table({"x": ["9:00 AM - 5:00 PM"] * 2 + [cell]}))

    assert get_bounds(data)["x"][-1] == [hours * 3600 for hours in expected_hours]


@pytest.mark.usefixtures("int32_arange")
@pytest.mark.parametrize(
    ("text", "expected_code"),
    [
        ("2040013112", "%Y%m%d%H"),
        ("204001311200", "%Y%m%d%H%M"),
        ("20400131120000", "%Y%m%d%H%M%S"),
        ("2211624000", "s"),
        ("2211624000000", "ms"),
        ("2211624000000000", "us"),
        ("2211624000000000000", "ns"),
    ],
)
def test_parse_columns_decodes_numeric_dates_after_2038(text, expected_code):
    expected_timestamp = datetime(2040, 1, 31, 12, tzinfo=UTC).timestamp()
    column = SourceColumns(make_raw_table({"timestamp": [text]}))["timestamp"]

    cells = parse_columns([column], Notation(date_code=column.date_code))

    assert column.date_code == expected_code
    assert cells.lo.tolist() == [expected_timestamp]
