"""Sums over periods: 0 without transactions, and missing in an incomplete period."""

import numpy as np
import pandas as pd
import pytest

from orangecontrib.intervalrough.data.aggregation import empty_periods
from orangecontrib.intervalrough.data.aggregation.groups import floor_to_period, list_period_starts

from ...helpers.aggregation import aggregate_table, write_and_read_csv


def aggregate_sums(tmp_path, dates, by=("date",), period="month", options=None, **columns):
    columns = {"date": pd.DatetimeIndex(dates).strftime("%Y-%m-%d %H:%M").tolist(), **columns}
    columns.setdefault("amount", [2.5] * len(dates))
    table = write_and_read_csv(tmp_path, columns)
    options = {"period": period, "target": "amount", "target_by": "sum", **(options or {})}
    return aggregate_table(table, list(by), **options)


def make_transaction_dates(count, seed=0):
    days = np.r_[0, np.random.default_rng(seed).integers(0, 1095, count - 2), 1095]
    return pd.Timestamp("2020-01-01") + pd.to_timedelta(np.sort(days), "D")


@pytest.mark.parametrize("by", [("shop", "date"), ("date", "shop")])
def test_sums_of_transactions_equal_pandas_resampling(tmp_path, by):
    rng, dates = np.random.default_rng(1), make_transaction_dates(90)
    shops, amounts = rng.choice(["east", "west"], 90), rng.uniform(1, 9, 90).round(2)
    area, weight = np.where(shops == "east", 10.5, 20.5), rng.normal(size=90).round(2)

    result = aggregate_sums(
        tmp_path, dates, by, shop=shops, amount=amounts, area=area, weight=weight
    )

    table, domain = result.table, result.table.domain
    is_empty = table.get_column("Rows") == 0
    for code, shop in enumerate(domain["shop"].values):
        sums = pd.Series(amounts, dates)[shops == shop].resample("MS").sum()
        expected = sums.reindex(pd.date_range(sums.index[0], "2022-12-01", freq="MS"), fill_value=0)
        rows = table.get_column("shop") == code
        np.testing.assert_allclose(table.Y[rows], expected)
        assert (pd.to_datetime(table.get_column("date")[rows], unit="s") == expected.index).all()
        assert (table.get_column("area_lo")[rows] == area[shops == shop][0]).all()
    assert np.isnan(table.get_column("weight_lo")[is_empty]).all()
    assert len(set(table.get_column("Group"))) == len(set(table.ids)) == len(table)
    assert f"is 0 for {is_empty.sum()} months" in result.detection_messages[-1]


@pytest.mark.parametrize(("frequency", "sensor_count"), [("D", 1), ("B", 1), ("D", 3), ("MS", 1)])
def test_gap_in_scheduled_readings_stays_missing(tmp_path, frequency, sensor_count):
    dates = pd.date_range("2023-01-01", "2023-12-31", freq=frequency)

    table = aggregate_sums(tmp_path, dates[dates.month != 6].repeat(sensor_count)).table

    assert len(table) == 11
    assert (table.Y > 0).all()


def test_closed_day_among_daily_transactions_has_zero_sum(tmp_path):
    dates = pd.date_range("2023-01-01", periods=60).delete(20)
    dates = dates.repeat(np.random.default_rng(0).poisson(8, 59) + 1)

    assert np.flatnonzero(aggregate_sums(tmp_path, dates, period="day").table.Y == 0) == [20]


@pytest.mark.parametrize("options", [{"target_by": "mean"}, {"least_rows": 2}])
def test_no_rows_are_added_for_means_or_a_minimum_size(tmp_path, options):
    table = aggregate_sums(tmp_path, make_transaction_dates(40), options=options).table

    assert table.get_column("Rows").min() > 0


def test_no_rows_are_added_for_a_key_that_identifies_groups(tmp_path):
    invoices = [f"A{index}" for index in range(40)]

    result = aggregate_sums(tmp_path, make_transaction_dates(40), ("key", "date"), key=invoices)

    assert len(result.table) == 40


def test_too_many_empty_periods_give_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(empty_periods, "_MAX_ROW_COUNT", 100)

    result = aggregate_sums(tmp_path, make_transaction_dates(40), period="day")

    assert len(result.table) <= 40
    assert any("too many to add" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("start", "end", "frequency", "period", "expected_missing"),
    [
        ("2023-01-01", "2023-12-26", "D", "month", [11]),
        ("2023-01-10", "2023-12-31", "D", "month", [0]),
        ("2023-01-02", "2023-03-04", "D", "week", [8]),
        ("2023-01-02", "2023-03-03", "B", "week", []),
        ("2020-01-01", "2022-11-01", "MS", "quarter", [11]),
        ("2020-01-01", "2022-12-01", "MS", "year", []),
        ("2023-02-01", "2023-03-01", "MS", "month", []),
    ],
)
def test_incomplete_period_has_no_sum(tmp_path, start, end, frequency, period, expected_missing):
    table = aggregate_sums(tmp_path, pd.date_range(start, end, freq=frequency), period=period).table

    assert np.flatnonzero(np.isnan(table.Y)).tolist() == expected_missing


def test_closing_time_does_not_make_a_day_incomplete(tmp_path):
    times = pd.date_range("2023-01-02", "2023-01-12", freq="60min")
    times = times[(times.hour >= 9) & (times.hour < 17)]

    assert (aggregate_sums(tmp_path, times, period="day").table.Y == 20).all()


@pytest.mark.parametrize(
    ("period", "expected_count"),
    [("hour", 8737), ("day", 365), ("week", 53), ("month", 12), ("quarter", 4), ("year", 1)],
)
def test_list_period_starts_covers_the_span(period, expected_count):
    starts = floor_to_period(np.array([0, np.nan, 364 * 86400]), period)

    assert len(list_period_starts(starts, period)) == expected_count
