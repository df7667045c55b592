"""The columns, roles and rows of the aggregated table."""

import numpy as np
import pytest

from orangecontrib.intervalrough import IntervalKernelLearner, aggregate_intervals, interval_bounds

from ...helpers.aggregation import aggregate_table, load_weather_table
from ...helpers.pairing import get_panel_names, make_keyed_table
from ...helpers.tables import get_bounds, make_raw_table, make_regression_table


@pytest.fixture(scope="module")
def weather_table():
    return load_weather_table()


@pytest.fixture(scope="module")
def monthly_table(weather_table):
    return aggregate_intervals(weather_table, period="month", target="wind", categories="commonest")


def test_aggregate_intervals_gives_envelope_of_input_intervals_and_mode_of_categories(
    monthly_table,
):
    assert get_bounds(monthly_table)["temp"][0] == [-3.3, 12.8]
    assert str(monthly_table[0]["weather"]) == "rain"


def test_aggregate_intervals_in_two_steps_equals_one_step(weather_table, monthly_table):
    expected = aggregate_intervals(weather_table, "date", "year", target="wind")

    actual = aggregate_intervals(monthly_table, "date", "year")

    assert get_bounds(actual) == get_bounds(expected)
    assert (actual.Y == expected.Y).all()
    assert interval_bounds(actual)[0] == ["precipitation", "temp"]


def test_aggregate_intervals_output_can_train_and_feed_a_model(monthly_table):
    yearly_table = aggregate_intervals(monthly_table, "date", "year")

    lo, hi = IntervalKernelLearner()(monthly_table).predict_interval(yearly_table)

    assert (lo < hi).all()


def test_build_aggregate_table_splits_groups_into_blocks_and_drops_small_ones():
    table = make_raw_table({"x": np.arange(7.0), "row": np.arange(7.0)}, "ABABAAA")

    result = aggregate_table(table, "class", block=2, least_rows=2)

    assert get_bounds(result.table) == {"x": [[0, 2], [4, 5], [1, 3]]}
    assert result.table.Y.tolist() == [0, 0, 1]
    assert result.dropped_group_names == ["A, rows 5–5"]


def test_aggregate_intervals_excludes_interval_target_from_features():
    table = make_regression_table(30)
    expected_upper_bounds = table.get_column("price_hi").reshape(3, 10).max(axis=1)

    actual = aggregate_intervals(table, block=10)

    assert interval_bounds(actual)[0] == ["size", "age"]
    assert actual.get_column("price_hi") == pytest.approx(expected_upper_bounds)


def test_build_aggregate_table_keeps_dates_as_metas_and_drops_varying_labels(weather_table):
    weekly_table = aggregate_intervals(weather_table, block=7)

    result = aggregate_table(weekly_table, block=4)

    assert result.dropped_column_names == ["Group"]
    assert interval_bounds(result.table)[0] == ["precipitation", "temp", "wind"]
    assert str(result.table[0]["date_hi"]) == "2012-01-28"


@pytest.mark.parametrize(
    ("by", "options", "expected"),
    [
        (["site", "year"], {}, ("site", "year")),
        (["site", "year"], {"marks": False}, (None, None)),
        (["site"], {}, (None, None)),
        (["site"], {"block": 2}, ("site", None)),
        (["class"], {"block": 2}, (None, None)),
        (["year", "month"], {}, (None, "year")),
    ],
)
@pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")
def test_aggregate_intervals_assigns_panel_roles_to_keys(by, options, expected):
    row_indices = np.arange(60)
    table = make_keyed_table("site", year=2000.0 + row_indices % 6, month=row_indices % 2.0)

    assert get_panel_names(aggregate_intervals(table, by, **options)) == expected


def test_aggregate_intervals_assigns_time_role_to_date_key(weather_table):
    assert get_panel_names(aggregate_intervals(weather_table, ["date"], "month")) == (None, "date")
