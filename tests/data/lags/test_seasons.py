"""The seasonal lag, and the last known target after a gap."""

import warnings

import numpy as np
import pandas as pd
import pytest

from orangecontrib.intervalrough import (
    IntervalDataError,
    IntervalKernelLearner,
    lag_intervals,
    next_periods,
)

from ...helpers.series_tables import convert_frames, make_series_frame, make_shop_table

pytestmark = pytest.mark.filterwarnings("ignore:The data has .* gap")


def make_seasonal_frame(length, cycle_count=20, frequency="D", **columns):
    rng = np.random.default_rng(0)
    values = np.tile(rng.normal(50, 10, length), cycle_count)
    return make_series_frame(values + rng.normal(size=len(values)), frequency, **columns)


def list_feature_names(table):
    return [variable.name for variable in table.domain.attributes]


@pytest.mark.parametrize(
    ("length", "frequency", "ahead", "label", "lag"),
    [
        (7, "D", 1, "7 days", 7),
        (7, "D", 8, "14 days", 14),
        (12, "MS", 1, "12 months", 12),
        (24, "60min", 1, "24 hours", 24),
        (5, "B", 1, "1 week", 5),
    ],
)
def test_seasonal_lag_equals_shifted_target(length, frequency, ahead, label, lag):
    frames = [make_seasonal_frame(length, frequency=frequency, shop=name) for name in "ab"]
    frames[1]["y"] += 100
    data = convert_frames(*frames)

    table, future = lag_intervals(data, 2, ahead), next_periods(data, 2, ahead)

    assert list_feature_names(table)[2:] == [f"y, {label} before"]
    expected = np.concatenate([frame["y"].shift(lag) for frame in frames])
    np.testing.assert_allclose(table.X[:, 2], expected)
    expected = np.concatenate([frame["y"].iloc[-lag:].iloc[:ahead] for frame in frames])
    np.testing.assert_allclose(future.X[:, 2], expected)


@pytest.mark.parametrize("ahead", [1, 4])
def test_holiday_does_not_shift_the_weekday_of_the_seasonal_lag(ahead):
    frame = make_seasonal_frame(5, frequency="B").drop([31, 60, 61])

    table = lag_intervals(convert_frames(frame), 1, ahead)

    series = frame.set_index("date")["y"]
    expected = series.reindex(series.index - pd.Timedelta(days=7)).to_numpy(copy=True)
    rows = np.arange(len(series))
    expected[series.index.get_indexer(series.index - pd.Timedelta(days=7)) > rows - ahead] = np.nan
    assert list_feature_names(table)[1:] == ["y, 1 week before"]
    np.testing.assert_allclose(table.X[:, 1], expected)


def test_seasonal_lag_of_opening_hours_is_a_calendar_day():
    frame = make_seasonal_frame(24, frequency="60min")
    frame = frame[frame["date"].dt.hour.between(9, 16)]

    table = lag_intervals(convert_frames(frame), 1)

    np.testing.assert_allclose(table.get_column("y, 24 hours before"), frame["y"].shift(8))


def test_categorical_target_gets_a_seasonal_lag():
    frame = make_seasonal_frame(7)
    frame["y"] = pd.Categorical(np.where(frame["y"] > 52, "busy", "quiet"))

    assert "y, 7 days before" in lag_intervals(convert_frames(frame), 1).domain


def test_seasonal_lag_is_omitted_if_absent_redundant_or_disabled():
    random_walk = convert_frames(
        make_series_frame(np.random.default_rng(0).normal(size=140).cumsum())
    )
    seasonal = convert_frames(make_seasonal_frame(7))

    assert lag_intervals(random_walk).X.shape[1] == 3
    assert lag_intervals(seasonal, 7).X.shape[1] == 7
    assert lag_intervals(seasonal, season=None).X.shape[1] == 3
    assert list_feature_names(lag_intervals(random_walk, season=10))[3:] == ["y, 10 days before"]


@pytest.mark.parametrize("season", [0, 2.5, "weekly"])
def test_invalid_season_is_rejected(season):
    with pytest.raises(IntervalDataError, match="season"):
        lag_intervals(make_shop_table(["a"]), season=season)


def test_correct_panel_gives_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert len(lag_intervals(make_shop_table(["north", "south"]))) == 120


def make_price_frames():
    rng = np.random.default_rng(0)
    frames = [
        make_series_frame(level + rng.normal(size=90).cumsum(), share=name)
        for name, level in {"a": 30, "b": 300, "c": 700}.items()
    ]
    frames[0] = frames[0].drop([80, 81])
    return frames


def test_last_known_target_is_added_only_if_a_gap_spans_all_lags():
    frames = make_price_frames()

    table = lag_intervals(convert_frames(*frames), 2)

    expected = np.concatenate([frame["y"].shift() for frame in frames])
    np.testing.assert_allclose(table.get_column("y, last known"), expected)
    assert np.isnan(table.X[80, :2]).all()
    assert "y, last known" not in lag_intervals(convert_frames(*frames), 3).domain


@pytest.mark.slow
def test_last_known_target_lowers_the_error_after_a_first_gap():
    table = lag_intervals(convert_frames(*make_price_frames()), 1)
    times = table.get_column("date")

    model = IntervalKernelLearner()(table[times < times[75]])

    mean_error = abs(table.Y[times < times[75]].mean() - table.Y[80])
    assert abs(model(table[80:81])[0] - table.Y[80]) < mean_error / 4
