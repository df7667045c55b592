"""`forecast_intervals` on series whose future is known."""

from concurrent.futures import CancelledError

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from Orange.data import Table

from orangecontrib.intervalrough import (
    IntervalDataError,
    IntervalDataWarning,
    forecast_intervals,
    pair_intervals,
)

from ..helpers.paths import TUTORIALS_DIRECTORY
from ..helpers.series_tables import convert_frames, make_series_frame, make_shop_table


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def forecast_values(values, horizon=7, frequency="D", **options):
    return forecast_intervals(
        convert_frames(make_series_frame(values, frequency)), horizon, **options
    )


def format_times(forecast, subject_index=0, time_format="%Y-%m-%d"):
    return pd.to_datetime(forecast.times[subject_index], unit="s").strftime(time_format).tolist()


def test_weather_forecast_beats_last_value_from_raw_and_paired_data():
    raw = Table(str(TUTORIALS_DIRECTORY / "seattle_weather.csv"))
    forecast = forecast_intervals(raw)
    assert (forecast.target, forecast.time, forecast.subject) == ("temp", "date", "")
    assert format_times(forecast)[::6] == ["2016-01-01", "2016-01-07"]
    assert forecast.seasons == {"yearly": 1} and forecast.comparison.is_significant
    assert forecast.score.error < 0.85 * forecast.score.baseline_error
    assert 0.86 < forecast.score.coverage < 0.95
    assert_allclose(forecast_intervals(pair_intervals(raw, target="weather")).upper, forecast.upper)


@pytest.mark.parametrize(
    ("frequency", "length", "horizon", "periods", "seasons"),
    [
        ("D", 100, 14, [7], ["weekly"]),
        ("D", 1100, 90, [7, 365.25], ["weekly", "yearly"]),
        ("B", 100, 10, [5], ["weekly"]),
        ("60min", 300, 24, [24], ["daily"]),
        ("60min", 900, 48, [24, 168], ["daily", "weekly"]),
        ("W", 200, 26, [52.18], ["yearly"]),
        ("MS", 48, 12, [12], ["yearly"]),
        ("QS", 24, 4, [4], ["yearly"]),
    ],
)
def test_seasons_and_trend_are_continued(rng, frequency, length, horizon, periods, seasons):
    times = np.arange(length + horizon)
    signal = 100 + 30 * times / length + sum(10 * np.sin(2 * np.pi * times / p) for p in periods)
    values = signal[:length] + rng.normal(0, 0.5, length)
    forecast = forecast_values(np.c_[values - 3, values + 3], horizon, frequency)
    assert list(forecast.seasons) == seasons and forecast.comparison.is_significant
    assert np.abs(forecast.lower[0] - (signal[length:] - 3)).mean() < 1


@pytest.mark.parametrize(
    "values", [np.full(30, 5.3), np.zeros(30), np.arange(30.0), 50 - np.arange(60.0)]
)
def test_constant_and_linear_series_are_continued_exactly(values):
    forecast = forecast_values(values, 3)
    expected = values[-1] + (values[-1] - values[-2]) * np.arange(1, 4)
    assert_allclose([forecast.lower[0], forecast.band_upper[0]], [expected] * 2, atol=1e-6)


def test_level_shift_is_followed_and_an_outlier_is_not(rng):
    values = 100 + 10 * (np.arange(147) % 7 == 0) + rng.normal(size=147)
    shifted, with_outliers = values + 40 * (np.arange(147) >= 125), values.copy()
    with_outliers[[30, 139]] *= 1000
    assert_allclose(forecast_values(shifted[:140]).lower[0], shifted[140:], atol=5)
    assert_allclose(forecast_values(with_outliers[:140]).lower[0], values[140:], atol=5)


def test_extreme_value_in_every_cycle_is_a_season(rng):
    values = 10 + 200 * (np.arange(264) % 24 == 2) + rng.normal(size=264)
    assert_allclose(forecast_values(values[:240], 24, "60min").lower[0], values[240:], rtol=0.3)


def test_nothing_beats_the_last_value_on_random_walks(rng):
    forecasts = [forecast_values(100 + rng.normal(size=250).cumsum()) for _ in range(10)]
    assert all("Nothing beats the last value" in str(forecast) for forecast in forecasts)
    assert np.mean([f.score.error / f.score.baseline_error for f in forecasts]) < 1.08


def test_declining_positive_series_stays_positive(rng):
    forecast = forecast_values(np.linspace(100, 2, 60) + rng.uniform(-1, 1, 60), 30)
    assert (forecast.band_lower > 0).all() and forecast.upper[0, -1] < 2


@pytest.mark.parametrize(("maximum", "is_capped"), [(100, True), (101, False)])
def test_percentages_stay_within_100(rng, maximum, is_capped):
    forecast = forecast_values(rng.normal(97, 5, 100).round().clip(0, maximum))
    assert (forecast.band_upper.max() == 100) == is_capped


@pytest.mark.parametrize(("rate", "metric"), [(0.2, "RMSE"), (0.7, "RMSE"), (3, "MAE")])
def test_counts_are_forecast_at_their_rate(rng, rate, metric):
    forecast = forecast_values(rng.poisson(rate, 400))
    assert forecast.metric == metric and forecast.lower.mean() == pytest.approx(rate, rel=0.25)
    assert (forecast.band_lower >= 0).all() and forecast.score.coverage > 0.85


def test_holidays_and_gaps_keep_the_weekdays_in_phase(rng):
    frame = make_series_frame(50 + 20 * (np.arange(150) % 5 == 0) + rng.normal(size=150), "B")
    frame = frame.drop([12, 47, 81, 82, 83, 133, 146])
    saturday = make_series_frame([900], start="2021-03-06")
    with pytest.warns(IntervalDataWarning, match="Left out: 1 row on days of the week"):
        forecast = forecast_intervals(convert_frames(frame, saturday), 6)
    assert format_times(forecast, 0, "%a") == ["Mon", "Tue", "Wed", "Thu", "Fri", "Mon"]
    assert_allclose(forecast.lower[0], [70, 50, 50, 50, 50, 70], atol=2)
    assert forecast.score.baseline_period == 5


def test_closed_hours_are_skipped(rng):
    frame = make_series_frame(np.zeros(24 * 28), "60min")
    hours = frame["date"].dt.hour
    frame["y"] = 30 + 20 * (hours == 12) + rng.normal(size=len(frame))
    is_open = hours.between(9, 16) & (frame["date"].dt.day_of_week < 5)
    forecast = forecast_intervals(convert_frames(frame[is_open]), 9)
    assert format_times(forecast, 0, "%a %H")[::4] == ["Mon 09", "Mon 13", "Tue 09"]
    assert_allclose(forecast.lower[0], 30 + 20 * (np.arange(9) == 3), atol=2)


def test_season_is_detected_without_a_calendar(rng):
    values = 10 + 8 * (np.arange(96) % 12 == 2) + rng.normal(0, 0.3, 96)
    forecast = forecast_intervals(
        convert_frames(pd.DataFrame({"t": range(96), "y": values})), time="t"
    )
    assert forecast.seasons == {"12-period": 1} and forecast.lower.argmax() == 2
    assert_array_equal(forecast.times[0], np.arange(96, 103))


def test_subjects_are_sorted_and_continue_from_their_last_value(rng):
    frames = [
        make_series_frame(level + rng.normal(size=length), shop=name)
        for name, level, length in (
            ("west", 10, 40),
            ("east", 500, 30),
            ("new", 7, 3),
            ("void", np.nan, 9),
        )
    ]
    frames[0].loc[38:, "y"] = np.nan
    table = convert_frames(*frames)
    with pytest.warns(IntervalDataWarning, match="there is none for 'new' and 'void'"):
        forecast = forecast_intervals(table[rng.permutation(len(table))], 2)
    assert forecast.subjects == ["east", "new", "void", "west"]
    assert_allclose(forecast.lower[:, 0], [500, np.nan, np.nan, 10], atol=1.5)
    assert (format_times(forecast, 0)[0], format_times(forecast, 3)[0]) == (
        "2021-02-03",
        "2021-02-11",
    )
    assert "for 2 subjects in 'shop'" in str(forecast)


def test_tables_hold_the_arrays_and_survive_saving(tmp_path):
    forecast = forecast_intervals(make_shop_table(["b", "a"]), 3, level=0.8)
    forecast.table.save(str(tmp_path / "forecast.tab"))
    saved = Table(str(tmp_path / "forecast.tab"))
    assert [variable.name for variable in saved.domain.attributes] == [
        *("shop", "date", "Step", "y (forecast)_lo", "y (forecast)_hi"),
        *("y (80% prediction interval)_lo", "y (80% prediction interval)_hi"),
    ]
    arrays = forecast.lower, forecast.upper, forecast.band_lower, forecast.band_upper
    assert_allclose(saved.X[:, 3:].T, np.reshape(arrays, (4, 6)), atol=0.05)
    assert [str(saved[3][name]) for name in ("shop", "date", "Step")] == ["b", "2021-03-05", "1"]
    scores = forecast.scores
    assert scores.metas[:, 0].tolist() == [
        "All",
        "Step 1",
        "Step 2",
        "Step 3",
        "shop = a",
        "shop = b",
    ]
    errors, counts = scores.get_column("MAE"), scores.get_column("Forecasts")
    assert np.average(errors[1:4], weights=counts[1:4]) == pytest.approx(forecast.score.error)
    assert str(scores[0]["Baseline"]) == "the value one week earlier"


def test_higher_level_widens_only_the_prediction_interval():
    narrow, wide = (
        forecast_intervals(make_shop_table(["a"]), level=level) for level in (0.5, 0.99)
    )
    assert_array_equal(narrow.lower, wide.lower)
    assert (wide.band_lower < narrow.band_lower).all() and (narrow.band_lower <= narrow.lower).all()


def test_short_history_says_what_is_not_tested():
    text = str(forecast_values([3, 5, 4, 6, 5, 7, 6, 8], 7))
    assert "too short to test" in text and "reaches only 4 periods ahead" in text


@pytest.mark.parametrize(
    ("length", "options", "message"),
    [
        (30, {"horizon": 0}, "horizon"),
        (30, {"level": 90}, "level"),
        (30, {"period": "fortnight"}, "period"),
        (30, {"target": "sky"}, "got the category 'sky'"),
        (30, {"target": "absent"}, "'absent'"),
        (30, {"horizon": 40}, "too short to forecast 40 days"),
        (5, {"horizon": 1}, "at least 6 periods with a value, and 'y' has 5"),
    ],
)
def test_invalid_input_is_rejected(length, options, message):
    sky = pd.Categorical(np.resize(["sun", "rain", "rain"], length))
    with pytest.raises(IntervalDataError, match=message):
        forecast_intervals(
            convert_frames(make_series_frame(np.sqrt(range(length)), sky=sky)), **options
        )


def test_progress_rises_and_can_cancel():
    def cancel_job(_fraction):
        raise CancelledError

    fractions, table = [], make_shop_table(["a", "b"])
    forecast_intervals(table, progress=fractions.append)
    assert (np.diff(fractions) > -1e-9).all() and 0.9 < fractions[-1] <= 1
    with pytest.raises(CancelledError):
        forecast_intervals(table, progress=cancel_job)
