"""The array functions, the point forecasts and the prediction intervals."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.intervalrough.core.forecasting import forecaster
from orangecontrib.intervalrough.core.forecasting.decomposition import (
    SeasonalCycles,
    estimate_drift,
    fit_annual_component,
)
from orangecontrib.intervalrough.core.forecasting.forecaster import ForecastSettings, forecast_panel
from orangecontrib.intervalrough.core.forecasting.model import predict_from_origins
from orangecontrib.intervalrough.core.forecasting.power_transform import PowerTransform
from orangecontrib.intervalrough.core.forecasting.prediction_intervals import (
    compute_critical_scores,
)
from orangecontrib.intervalrough.core.forecasting.series import (
    compute_observed_quantile,
    smooth_exponentially,
)

WEEKLY = SeasonalCycles([7])


def generate_noise(*shape, missing_fraction=0):
    rng = np.random.default_rng(0)
    return np.where(rng.random(shape) < missing_fraction, np.nan, rng.normal(size=shape))


def forecast_series(series, horizon=7, **settings):
    settings = ForecastSettings(horizon=horizon, cycles=WEEKLY, baseline_periods=[1, 7], **settings)
    return forecast_panel(series, np.zeros(len(series), dtype=int), settings)


def test_smoothing_and_quantiles_match_pandas_with_gaps():
    series = generate_noise(4, 50, missing_fraction=0.3)
    frame = pd.DataFrame(series.T)
    assert_allclose(smooth_exponentially(series, 0.3), frame.ewm(alpha=0.3).mean().T)
    assert_allclose(compute_observed_quantile(series, 0.8)[:, 0], frame.quantile(0.8))


@pytest.mark.parametrize("is_robust", [True, False])
def test_forecast_uses_no_value_after_its_origin(is_robust):
    series = generate_noise(2, 2, 80, missing_fraction=0.1) + 3 * (np.arange(80) % 7 == 0)
    full, truncated = (
        predict_from_origins(series[..., :length], 50, 9, WEEKLY, is_robust=is_robust)
        for length in (80, 60)
    )
    assert_allclose(full[..., :11], truncated)


def test_annual_component_is_detected_in_a_cycle_and_seldom_in_a_random_walk():
    cycle, noise = 3 * np.sin(2 * np.pi * np.arange(900) / 365.25), generate_noise(100, 1, 800)
    assert np.abs(fit_annual_component(cycle[:800] + noise, 365.25, 900) - cycle).mean() < 0.15
    assert fit_annual_component(noise.cumsum(axis=-1), 365.25, 900).any(axis=-1).mean() < 0.08
    assert not fit_annual_component(cycle[None, None, :500], 365.25, 900).any()


def test_drift_is_kept_for_a_trend_and_shrunk_for_a_random_walk():
    noise = generate_noise(100, 1, 200)
    assert estimate_drift(0.1 * np.arange(200) + noise).mean() == pytest.approx(0.1, rel=0.05)
    assert np.abs(estimate_drift(noise.cumsum(axis=-1))).mean() < 0.4 * np.abs(noise.mean(2)).mean()


def test_power_follows_how_the_noise_grows():
    level, noise = np.linspace(10, 300, 300), generate_noise(300)
    series = np.array([level + noise, level * np.exp(noise / 10), level - 20 + noise])[:, None]
    transform = PowerTransform.fit(series, WEEKLY, np.inf)
    assert_array_equal(transform.power, [1, 0, 1])
    assert_allclose(transform.inverse_transform(transform.transform(series)), series)


@pytest.mark.parametrize("error_count", [4, 10, 100])
@pytest.mark.parametrize("level", [0.8, 0.9, 0.99])
def test_critical_score_covers_a_new_error(error_count, level):
    scores = np.abs(generate_noise(4000, 1, error_count + 1))
    coverage = (scores[..., -1] <= compute_critical_scores(scores[..., :-1], level)).mean()
    assert level - 0.02 < coverage < level + 0.04


def test_steps_without_errors_grow_as_a_random_walk():
    scores = np.full((1, 4, 20), np.nan)
    scores[0, 0] = 1
    assert_allclose(compute_critical_scores(scores, 0.5), np.sqrt([[1, 2, 3, 4]]))


@pytest.mark.parametrize("length", [12, 40, 300])
@pytest.mark.parametrize("is_random_walk", [False, True])
def test_prediction_interval_covers_future_ranges(length, is_random_walk):
    noise = generate_noise(200, 2, length + 4)
    center = noise[:, 0].cumsum(axis=-1) if is_random_walk else noise[:, 0]
    series = center[:, None] + np.array([[-1], [1]]) * (1 + 0.2 * np.abs(noise[:, 1:]))
    band, future = (
        forecast_series(series[..., :length], 4).prediction_interval,
        series[..., length:],
    )
    assert 0.86 < ((band[:, 0] <= future[:, 0]) & (future[:, 1] <= band[:, 1])).mean() < 0.97


def test_backtest_baselines_match_plain_indexing():
    series = generate_noise(1, 1, 60)
    samples, values = forecast_series(series, 9).backtest.samples, series[0, 0]
    origins = samples.origins + 59
    assert_array_equal(samples.actual[:, 0], values[origins + samples.steps])
    assert_array_equal(samples.baselines[:, 0, 0], values[origins])
    sources = origins + samples.steps - np.where(samples.steps > 7, 14, 7)
    assert_array_equal(samples.baselines[:, 1, 0], values[sources])


def test_subject_is_forecast_the_same_alone_and_among_others():
    series = generate_noise(3, 1, 120).cumsum(axis=-1)
    series[0, :, :33] = np.nan
    alone, together = forecast_series(series[:1, :, 33:]), forecast_series(series)
    assert_allclose(alone.bounds[0], together.bounds[0])
    assert_allclose(alone.prediction_interval[0], together.prediction_interval[0])


def test_large_backtest_is_scored_on_a_sample(monkeypatch):
    series = generate_noise(10, 1, 200)
    expected = forecast_series(series).backtest.compute_score()
    monkeypatch.setattr(forecaster, "_MAX_SAMPLE_COUNT", 2000)
    score = forecast_series(series).backtest.compute_score()
    assert score.forecast_count < 2100 and score.error == pytest.approx(expected.error, rel=0.05)


@pytest.mark.slow
def test_sparse_histories_give_finite_ordered_forecasts():
    rng = np.random.default_rng(0)
    for _ in range(60):
        length = rng.choice([6, 7, 9, 15, 30, 200])
        series = np.full((1, 2, length), np.nan)
        periods = [*rng.choice(length - 1, min(length - 1, rng.integers(5, 12)), False), length - 1]
        values = rng.poisson(rng.choice([0.1, 1, 50]), (len(periods), 2)) * rng.choice(
            [1e-200, 1e200]
        )
        series[0, :, periods] = np.sort(values)
        result = forecast_series(series, min(length - 1, 7))
        band = result.prediction_interval
        ordered = np.concatenate([band[:, :1], result.bounds, band[:, 1:]], axis=1)
        assert np.isfinite(ordered).all() and (np.diff(ordered, axis=1) >= 0).all()
