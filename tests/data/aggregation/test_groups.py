"""Group keys, periods and the group index."""

import numpy as np
import pandas as pd
import pytest
from Orange.data import ContinuousVariable, Table

from orangecontrib.intervalrough import IntervalDataError, aggregate_intervals, read_intervals
from orangecontrib.intervalrough.data.aggregation.groups import GroupKey, build_group_index

from ...helpers.aggregation import (
    aggregate_table,
    load_weather_table,
    parametrize_readers,
    write_and_read_csv,
)
from ...helpers.tables import get_bounds, make_raw_table


@pytest.fixture(scope="module")
def weather_table():
    return load_weather_table()


@pytest.mark.parametrize(
    ("period", "expected_first_label", "expected_group_count"),
    [
        ("day", "1 Jan 2012", 1461),
        ("week", "week of 26 Dec 2011", 210),
        ("month", "Jan 2012", 48),
        ("quarter", "Q1 2012", 16),
        ("year", "2012", 4),
    ],
)
def test_aggregate_intervals_groups_and_labels_by_period(
    weather_table, period, expected_first_label, expected_group_count
):
    actual = aggregate_intervals(weather_table, "date", period)

    assert (actual.metas[0, 0], len(actual)) == (expected_first_label, expected_group_count)


@parametrize_readers
@pytest.mark.parametrize(
    ("name", "date_format"),
    [
        ("date", "%Y%m%d"),
        ("x", "%Y%m%d"),
        ("when", "%Y-%m"),
        ("when", "%Y-%b-%d %H:%M"),
        ("日期", "%Y年%m月%d日"),
        ("when", "%Y-%m-%d %A"),
        ("when", "%Y-%m-%d (%a)"),
        ("when", "%a, %d %B %Y"),
        ("timestamp", "seconds"),
        ("order date", "serial"),
        ("Date", "parts"),
    ],
)
def test_aggregate_intervals_groups_by_month_in_any_date_format(
    tmp_path, reader, name, date_format
):
    days = pd.date_range("2020-12-20 19:59", periods=50)
    if date_format == "parts":
        columns = {"year": days.year, "month": days.month, "day": days.day}
    elif date_format == "serial":
        columns = {name: (days - pd.Timestamp("1899-12-30")).days}
    elif date_format == "seconds":
        columns = {name: [int(day.timestamp()) for day in days]}
    else:
        columns = {name: [day.strftime(date_format) for day in days]}
    table = write_and_read_csv(tmp_path, {**columns, "depth": np.arange(50) + 0.5}, reader)

    actual = aggregate_table(table, period="month").table

    assert actual.metas[:, 0].tolist() == ["Dec 2020", "Jan 2021", "Feb 2021"]
    assert get_bounds(actual) == {"depth": [[0.5, 11.5], [12.5, 42.5], [43.5, 49.5]]}


@pytest.mark.parametrize(
    ("dates", "by"),
    [
        (["01/02/2012", "02/01/2012", "03/02/2012"], ["when"]),
        (["01/02/2012", "02/02/2012", "03/02/2012"], []),
    ],
)
def test_aggregate_intervals_rejects_ambiguous_day_and_month(dates, by):
    table = make_raw_table({"when": dates, "x": [1.5, 2, 7]})

    with pytest.raises(IntervalDataError, match="'when'.*ambiguous.*Set the notation"):
        aggregate_intervals(table, by, "month")


@pytest.mark.parametrize(("is_day_first", "expected_month_count"), [(True, 1), (False, 3)])
def test_aggregate_intervals_orders_day_and_month_by_european(is_day_first, expected_month_count):
    table = make_raw_table({"when": ["01/02/2012", "02/02/2012", "03/02/2012"], "x": [1.5, 2, 7]})

    actual = aggregate_intervals(table, period="month", european=is_day_first)

    assert len(actual) == expected_month_count


@pytest.mark.parametrize(("read", "last_offset"), [(Table, "+02:00"), (read_intervals, "-07:00")])
def test_aggregate_intervals_assigns_timestamp_to_its_local_month(tmp_path, read, last_offset):
    path = tmp_path / "table.csv"
    path.write_text(
        "t,v\n2024-01-31T23:30:00+02:00,0.5\n2024-02-01T00:30:00+02:00,1.5\n"
        f"2024-02-29T23:30:00{last_offset},2.5\n"
    )

    actual = aggregate_intervals(read(str(path)), "t", "month")

    assert get_bounds(actual) == {"v": [[0.5, 0.5], [1.5, 2.5]]}


def test_aggregate_intervals_normalizes_keys_dates_and_numbers_in_text():
    table = make_raw_table(
        {
            "day": ["31.01.2012", "13.02.2012", "14.02.2012", *["15.02.2012"] * 2, "16.02.2012"],
            "site": ["north", " north ", "north", "north", "south", ""],
            "depth": ["1,5", "n/a", "2,25", "3,5", "4,5", "9,5"],
            "site_id": ["7", "7", "7", "7", "8", "9"],
        }
    )

    actual = aggregate_intervals(table, ["Site", "day"], "month")

    expected_labels = ["north, Jan 2012", "north, Feb 2012", "south, Feb 2012", "no site, Feb 2012"]
    assert actual.metas[:, 0].tolist() == expected_labels
    assert get_bounds(actual) == {"depth": [[1.5, 1.5], [2.25, 3.5], [4.5, 4.5], [9.5, 9.5]]}
    assert actual.get_column("site_id").tolist() == ["7", "7", "8", "9"]


@pytest.mark.parametrize(
    "keys", [("1234567890123456789", "1234567890123456788"), ("007", "7"), ("1.1", "1.10")]
)
def test_aggregate_intervals_distinguishes_keys_that_are_equal_as_floats(tmp_path, keys):
    table = write_and_read_csv(tmp_path, {"id": keys * 3, "x": np.arange(6) + 0.5})

    actual = aggregate_table(table, "id").table

    assert sorted(get_bounds(actual)["x"]) == [[0.5, 4.5], [1.5, 5.5]]


def test_build_group_index_sorts_by_key_when_combined_codes_exceed_32_bits():
    key_count = 50_000
    # Small non-consecutive integers are factorized by a cumulative sum.
    values = np.repeat(2.0 * np.arange(key_count), 2)
    keys = [
        GroupKey((ContinuousVariable("a"), values)),
        GroupKey((ContinuousVariable("b"), values[::-1])),
    ]

    groups = build_group_index(keys, None, len(values))

    assert np.array_equal(groups.group_ids, np.arange(key_count).repeat(2))
