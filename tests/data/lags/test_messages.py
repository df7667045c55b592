"""The wording of the summary and the warnings of Interval Lags."""

import pandas as pd
import pytest

from orangecontrib.intervalrough import IntervalDataWarning, lag_intervals

from ...helpers.lags import build_single_lag, make_dated_table, make_working_days_with_gaps


def test_format_summary_states_target_horizon_and_period():
    result = build_single_lag(pd.date_range("2024-01-01", periods=9, freq="14D"))

    assert result.summary == (
        "'temp' is forecast 2 weeks ahead, from 1 earlier period. A period is 2 weeks."
    )


def test_format_summary_states_weekends_and_holidays():
    result = build_single_lag(make_working_days_with_gaps())

    assert result.summary.endswith(
        "A period is 1 working day, so weekends, and 1 day taken for holidays, are no gaps."
    )


def test_gap_message_names_the_row_after_the_gap():
    with pytest.warns(IntervalDataWarning, match="1 gap, such as before '2024-02-05'"):
        lag_intervals(make_dated_table(make_working_days_with_gaps()), 1)


def test_duplicate_periods_warning_names_the_period():
    days = pd.date_range("2024-01-01", periods=10)

    with pytest.warns(IntervalDataWarning, match="several rows in 1 period: '2024-01-03'"):
        lag_intervals(make_dated_table(days.insert(3, days[2])), 1)
