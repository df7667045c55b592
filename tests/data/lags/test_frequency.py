"""Inference of the period from the times."""

import numpy as np
import pandas as pd
import pytest

from orangecontrib.intervalrough import IntervalDataError, lag_intervals, next_periods
from orangecontrib.intervalrough.data.lags.frequency import MONDAY_TO_FRIDAY

from ...helpers.lags import (
    build_single_lag,
    get_date_texts,
    get_lower_bounds,
    make_dated_table,
    make_working_days_with_gaps,
)
from ...helpers.tables import make_raw_table

IRREGULAR_DATES = pd.Timestamp(2024, 1, 1) + pd.to_timedelta([0, 10, 25, 41, 51, 75, 89], "D")


@pytest.mark.parametrize(
    ("dates", "expected_period", "expected_next_date"),
    [
        (pd.date_range("2024-01-01", periods=9, freq="15min"), "15 minutes", "2024-01-01 02:15:00"),
        (pd.bdate_range("2024-01-01", periods=15), "1 working day", "2024-01-22"),
        (pd.date_range("2024-01-01", periods=9, freq="14D"), "2 weeks", "2024-05-06"),
        (pd.date_range("2024-01-01", periods=9, freq="28D"), "4 weeks", "2024-09-09"),
        (pd.date_range("2024-01-01", periods=9, freq="30D"), "30 days", "2024-09-27"),
        (pd.date_range("2023-01-01", periods=14, freq="MS"), "1 month", "2024-03-01"),
        (
            pd.date_range("2023-01-01", periods=14, freq=pd.offsets.MonthEnd()),
            "1 month",
            "2024-03-31",
        ),
        (pd.date_range("2020-01-01", periods=9, freq="QS"), "1 quarter", "2022-04-01"),
        (pd.date_range("2015-01-01", periods=9, freq="YS"), "1 year", "2024-01-01"),
    ],
)
def test_infer_frequency_matches_calendar_unit(dates, expected_period, expected_next_date):
    result = build_single_lag(dates)

    assert result.panel_index.frequency.format_periods(1) == expected_period
    assert not result.info_messages
    lower_bounds = get_lower_bounds(result.table, f"temp, {expected_period} before")
    assert lower_bounds == [None, *range(len(dates) - 1)]
    assert get_date_texts(result.next_periods) == [expected_next_date]


def test_infer_frequency_treats_single_day_as_holiday_and_missing_week_as_gap():
    result = build_single_lag(make_working_days_with_gaps())

    frequency = result.panel_index.frequency
    assert frequency.weekmask == MONDAY_TO_FRIDAY
    assert frequency.holidays.astype(str).tolist() == ["2024-01-08"]
    assert result.panel_index.rows_after_gaps.tolist() == [19]
    lower_bounds = get_lower_bounds(result.table, "temp, 1 working day before")
    assert [row for row, bound in enumerate(lower_bounds) if bound is None] == [0, 19]


@pytest.mark.parametrize(("closed_day_count", "expected_gap_count"), [(2, 0), (3, 1)])
def test_infer_frequency_treats_two_closed_days_as_holidays(closed_day_count, expected_gap_count):
    days = pd.bdate_range("2024-01-01", periods=60).delete(range(19, 19 + closed_day_count))

    assert len(build_single_lag(days).panel_index.rows_after_gaps) == expected_gap_count


def test_infer_frequency_treats_weekends_as_gaps_for_explicit_day():
    result = build_single_lag(make_working_days_with_gaps(), period="day")

    assert get_lower_bounds(result.table, "temp, 1 day before").count(None) == 7


def test_count_periods_ignores_daylight_saving_shift():
    days = pd.date_range("2024-03-25", periods=14, tz="Europe/London").tz_convert(None)

    actual = lag_intervals(make_dated_table(days), 1)

    assert get_lower_bounds(actual, "temp, 1 day before") == [None, *range(13)]


def test_infer_frequency_rejects_irregular_times():
    with pytest.raises(IntervalDataError, match="'date' are not evenly spaced"):
        lag_intervals(make_dated_table(IRREGULAR_DATES))


def test_infer_frequency_accepts_irregular_times_for_row_period():
    actual = lag_intervals(make_dated_table(IRREGULAR_DATES), 1, period="row")

    assert get_lower_bounds(actual, "temp, 1 row before") == [None, *range(6)]


def test_infer_frequency_takes_unit_from_name_of_numeric_time():
    intervals = np.c_[np.arange(6), np.arange(6) + 0.5]
    table = make_raw_table({"year": np.arange(2000, 2030, 5), "temp": intervals})

    assert get_lower_bounds(lag_intervals(table, 1), "temp, 5 years before") == [None, *range(5)]
    assert next_periods(table).get_column("year").tolist() == [2030]
