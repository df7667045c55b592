"""Periods that have several rows."""

import pandas as pd
import pytest

from orangecontrib.intervalrough import IntervalDataError, lag_intervals

from ...helpers.lags import build_single_lag, get_lower_bounds, make_dated_table

DAYS = pd.date_range("2024-01-01", periods=10)


def test_find_period_positions_selects_last_row_of_duplicate_period():
    result = build_single_lag(DAYS.insert(3, DAYS[2]))

    assert result.panel_index.duplicate_period_rows.tolist() == [3]
    assert get_lower_bounds(result.table, "temp, 1 day before")[:5] == [None, 0, 1, 1, 3]


def test_lag_intervals_rejects_many_duplicate_periods():
    with pytest.raises(IntervalDataError, match="such as '2024-01-01'.* Choose the subject"):
        lag_intervals(make_dated_table(DAYS.repeat(2)))
