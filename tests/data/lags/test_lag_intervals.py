"""The tables that `lag_intervals` and `next_periods` build, and their errors."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Table, TimeVariable

from orangecontrib.intervalrough import (
    IntervalDataError,
    IntervalDataWarning,
    IntervalKernelLearner,
    IntervalKNNLearner,
    lag_intervals,
    next_periods,
    open_ends,
    pair_intervals,
    validate_intervals,
)
from orangecontrib.intervalrough.core.model_selection.paired_comparison import ComparisonOutcome
from orangecontrib.intervalrough.data.table.panel_roles import get_forecast_horizon
from orangecontrib.intervalrough.evaluation.score_table import PERSISTENCE_BASELINE_NAME

from ...helpers.degenerate_tables import EDGE_CASE_TABLES, compute_fingerprint
from ...helpers.lags import get_date_texts, get_lower_bounds, make_dated_table
from ...helpers.pairing import get_names, get_panel_names
from ...helpers.tables import get_bounds, make_raw_table
from ...helpers.validation_results import get_baseline_outcomes

ignore_data_warnings = pytest.mark.filterwarnings(
    "ignore::orangecontrib.intervalrough.IntervalDataWarning"
)


@pytest.mark.slow
@ignore_data_warnings
@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 3))
def test_lag_intervals_and_next_periods_equal_reference(seed, lag_count, horizon):
    rng, start_date = np.random.default_rng(seed), pd.Timestamp("2024-02-20")
    keys = [(shop, day) for shop in "abc" for day in range(20) if rng.random() < 0.85]
    keys = [keys[index] for index in rng.permutation(len(keys))]
    intervals, rain = np.sort(rng.normal(size=(len(keys), 2))), rng.normal(size=len(keys))
    dates = [start_date + pd.Timedelta(days=day) for _, day in keys]
    data = make_dated_table(dates, temp=intervals, rain=rain, shop=[shop for shop, _ in keys])
    options = {"lags": lag_count, "ahead": horizon, "period": "day", "season": None}

    history, future = lag_intervals(data, **options), next_periods(data, **options)

    row_by_key = {key: row for row, key in enumerate(keys)}
    history_keys = sorted(keys)
    last_days = dict(history_keys)
    future_keys = [(shop, last_days[shop] + i) for shop in "abc" for i in range(1, horizon + 1)]
    last_known_keys = {
        (shop, day): max((k for k in keys if k[0] == shop and k[1] <= day - horizon), default=None)
        for shop, day in history_keys + future_keys
    }
    has_long_gap = any(
        known and key[1] - known[1] >= horizon + lag_count for key, known in last_known_keys.items()
    )
    for table, expected_keys in (history, history_keys), (future, future_keys):
        actual_keys = [
            (str(row["shop"]), (pd.Timestamp(str(row["date"])) - start_date).days) for row in table
        ]
        assert actual_keys == expected_keys
        assert len(table.domain.attributes) == 3 * lag_count + 2 * has_long_gap
        if has_long_gap:
            known_keys = [last_known_keys[key] for key in expected_keys]
            expected = [key and intervals[row_by_key[key]].tolist() for key in known_keys]
            assert get_bounds(table)["temp, last known"] == expected
        for lag in range(horizon, horizon + lag_count):
            rows = [row_by_key.get((shop, day - lag)) for shop, day in expected_keys]
            suffix = f"{lag} day{'s' * (lag > 1)} before"
            expected_intervals = [None if row is None else intervals[row].tolist() for row in rows]
            expected_rain = [np.nan if row is None else rain[row] for row in rows]
            assert get_bounds(table)[f"temp, {suffix}"] == expected_intervals
            np.testing.assert_array_equal(table.get_column(f"rain, {suffix}"), expected_rain)
    expected_upper_bounds = [intervals[row_by_key[key], 1] for key in history_keys]
    assert history.get_column("temp_hi").tolist() == expected_upper_bounds
    assert np.isnan(future.Y).all()
    assert future.domain == history.domain
    assert get_forecast_horizon(history.domain.class_var) == horizon
    assert get_panel_names(history) == ("shop", "date")


def test_lag_intervals_joins_year_and_month_columns():
    table = make_raw_table(
        {
            "year": [2023] * 3 + [2024] * 3,
            "month": [10, 11, 12, 1, 2, 3],
            "temp": np.c_[np.arange(6), np.arange(6) + 0.5],
        }
    )

    actual = lag_intervals(table, 1)

    assert get_lower_bounds(actual, "temp, 1 month before") == [None, *range(5)]
    assert actual.X.shape[1] == 2


@pytest.fixture
def shop_table():
    """Two shops with a constant area, and a categorical target."""
    days = pd.date_range("2024-01-01", periods=6).repeat(2)
    table = make_dated_table(
        days, shop=["a", "b"] * 6, area=[50.5, 70.5] * 6, sky=["rain", "sun", "sun"] * 4
    )
    return pair_intervals(table, target="sky", subject="shop")


def test_lag_intervals_keeps_time_invariant_feature_unlagged(shop_table):
    assert get_names(lag_intervals(shop_table, 1).domain.attributes)[3:] == ["area"]
    assert next_periods(shop_table, 1).get_column("area").tolist() == [50.5, 70.5]


def test_lag_intervals_lags_categorical_target(shop_table):
    domain = lag_intervals(shop_table, 1).domain

    assert domain.has_discrete_class
    assert domain.attributes[0].name == "sky, 1 day before"


def test_lag_intervals_replaces_target_with_explicit_interval(shop_table):
    assert lag_intervals(shop_table, target="temp").domain.class_var.name == "temp (centre)"


def test_next_periods_starts_after_last_observed_target_and_lags_censoring_flags():
    days = pd.date_range("2024-01-01", periods=5)
    table = make_dated_table(days, temp=["1-2", "2-3", "3-5", "4+", ""])

    with pytest.warns(IntervalDataWarning, match="open cell"):
        future = next_periods(table, 2)

    assert get_date_texts(future) == ["2024-01-05"]
    assert open_ends(future, "temp, 1 day before")[1].tolist() == [True]
    assert open_ends(future, "temp, 2 days before")[1].tolist() == [False]


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"lags": 0}, r"lags.*\b0"),
        ({"ahead": 9}, "too short to forecast 9 days"),
        ({"lags": 10**6}, "1,000,000 periods.*too many"),
        ({"target": "rain"}, "target.*'rain'"),
        ({"time": "when"}, "time.*'when'"),
        ({"time": "note"}, "'note' is text"),
        ({"subject": "date"}, "'date'.*both the subject and the time"),
        ({"subject": "note"}, "No row has an earlier 'date'"),
        ({"period": "moon"}, "period.*'moon'"),
    ],
)
def test_lag_intervals_rejects_invalid_parameter(options, pattern):
    table = make_dated_table(pd.date_range("2024-01-01", periods=4), note=[*"abcd"])

    with pytest.raises(IntervalDataError, match=pattern):
        lag_intervals(table, **options)


@ignore_data_warnings
@pytest.mark.parametrize("name", EDGE_CASE_TABLES)
def test_lag_intervals_lags_or_rejects_edge_case_table_without_modifying_it(name):
    table = EDGE_CASE_TABLES[name].to_dense()
    seconds = 86400.0 * np.arange(len(table))
    table = table.add_column(TimeVariable("when", have_date=1), seconds, to_metas=True)
    expected_fingerprint = compute_fingerprint(table)

    try:
        assert len(lag_intervals(table, time="when")) == len(table)
    except IntervalDataError as error:
        assert str(error).endswith(".")

    assert compute_fingerprint(table) == expected_fingerprint


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "horizon"), [(0, 1), (1, 1), (2, 3)])
def test_lag_intervals_lets_no_learner_beat_persistence_on_random_walk(tmp_path, seed, horizon):
    prices = 100 + np.random.default_rng(seed).normal(size=300).cumsum().round(2)
    days = pd.bdate_range("2020-01-01", periods=300)
    newest_first = pd.DataFrame({"Date": days, "Low": prices - 1, "High": prices + 1})[::-1]
    newest_first.to_csv(tmp_path / "prices.csv", index=False)
    data = lag_intervals(Table(str(tmp_path / "prices.csv")), ahead=horizon)

    result = validate_intervals(data, [IntervalKernelLearner(), IntervalKNNLearner()])

    outcomes = dict(get_baseline_outcomes(result))
    assert outcomes[PERSISTENCE_BASELINE_NAME] <= ComparisonOutcome.NOT_SIGNIFICANT
    assert outcomes[PERSISTENCE_BASELINE_NAME] == min(outcomes.values())
