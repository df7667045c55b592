"""Joining of year, month, day and hour columns."""

from datetime import UTC, datetime

import numpy as np
import pytest

from orangecontrib.intervalrough.data.pairing.date_parts import add_joined_date_column

from ...helpers.tables import make_raw_table


@pytest.mark.parametrize("part", ["month", "day", "hour"])
@pytest.mark.parametrize("value", [-1, -99, -(2**32) + 1])
def test_add_joined_date_column_gives_missing_date_for_negative_part(part, value):
    parts = {"year": 2020, "month": 3, "day": 5, "hour": 7}
    columns = {name: np.full(20, float(number)) for name, number in parts.items()}
    columns[part][3] = value
    expected = np.full(20, datetime(2020, 3, 5, 7, tzinfo=UTC).timestamp())
    expected[3] = np.nan

    table, name, _ = add_joined_date_column(make_raw_table(columns))

    assert np.array_equal(table.get_column(name), expected, equal_nan=True)
