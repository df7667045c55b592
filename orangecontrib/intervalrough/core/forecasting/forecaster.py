"""The forecast of a panel of series, with its backtest and its prediction intervals."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..progress import iter_with_progress
from .backtest import Backtest, BacktestSamples
from .decomposition import MIN_YEAR_COUNT, SeasonalCycles, fit_seasonal_component
from .model import mask_outliers, predict_from_origins
from .power_transform import PowerTransform
from .prediction_intervals import (
    MIN_ERROR_COUNT,
    compute_critical_scores,
    compute_nonconformity,
    estimate_volatility,
)
from .seasonality import MIN_CYCLE_COUNT
from .series import RELATIVE_TOLERANCE, fill_forward, split_cycles

MIN_OBSERVATION_COUNT = 2 * MIN_ERROR_COUNT
_FOLD_COUNT = 4
# The backtest covers at most this many periods, or twice the horizon or the longest season.
_MAX_TEST_LENGTH = 400
# Syntetos and Boylan's threshold: a mean interval of 1.32 periods between nonzero values.
_MIN_INTERMITTENT_ZERO_FRACTION = 1 - 1 / 1.32
# Lengths are rounded to powers of this, so that subjects of similar lengths share a batch.
_LENGTH_RATIO = 1.1
# These bound the memory. A larger backtest is scored on a random sample.
_BATCH_PERIOD_COUNT, _BATCH_FORECAST_COUNT, _MAX_SAMPLE_COUNT = 12_000, 500_000, 1_000_000


@dataclass(frozen=True, kw_only=True)
class ForecastSettings:
    """The parameters that all subjects share."""

    horizon: int
    level: float = 0.9
    cycles: SeasonalCycles = SeasonalCycles()
    baseline_periods: Sequence[int] = (1,)
    """The seasonal periods of the naive forecasts to compare with, starting with 1."""
    ceiling: float = np.inf


@dataclass(frozen=True, eq=False)
class PanelForecast:
    """The result of `forecast_panel`. A subject with too few observations has NaN."""

    bounds: np.ndarray
    """(subject_count, bound_count, horizon)"""
    prediction_interval: np.ndarray
    """(subject_count, 2, horizon)"""
    has_cycle: np.ndarray
    """(subject_count, cycle_count), as from `fit_seasonal_component`."""
    is_intermittent: np.ndarray
    backtest: Backtest


def has_enough_observations(series: np.ndarray) -> np.ndarray:
    """Return the (subject_count,) mask of the subjects that can be forecast and backtested."""
    return (~np.isnan(series[:, 0])).sum(axis=-1) >= MIN_OBSERVATION_COUNT


def _detect_intermittency(series: np.ndarray) -> np.ndarray:
    """Return the mask of the subjects that are never negative and often 0."""
    zero_counts = (series[:, -1] == 0).sum(axis=-1)
    counts = (~np.isnan(series[:, -1])).sum(axis=-1)
    is_sparse = zero_counts > _MIN_INTERMITTENT_ZERO_FRACTION * counts
    return is_sparse & ~(series[:, 0] < 0).any(axis=-1)


def _select_lengths(is_observed: np.ndarray, settings: ForecastSettings) -> tuple[int, int]:
    """Return a subject's padded length, and the number of its last periods that are tested.

    Half of the observations are tested, or fewer if the first fold then has a whole season.
    """
    ages = np.flatnonzero(is_observed[::-1])
    length, half_length = int(ages[-1]) + 1, int(ages[len(ages) // 2])
    cycles = settings.cycles
    test_length = min(
        half_length, max(_MAX_TEST_LENGTH, 2 * max([settings.horizon, *cycles.periods]))
    )
    required_lengths = [MIN_CYCLE_COUNT * period for period in cycles.periods]
    for required in *required_lengths, int(np.ceil(MIN_YEAR_COUNT * cycles.year_length)):
        if length - required >= half_length / 3:
            test_length = min(test_length, length - required)
    exponents = np.log([length, test_length]) / np.log(_LENGTH_RATIO)
    padded_length = max(length, int(_LENGTH_RATIO ** np.ceil(exponents[0])))
    rounded_test_length = min(test_length, int(np.ceil(_LENGTH_RATIO ** np.floor(exponents[1]))))
    # The test periods have enough observations for a prediction interval.
    return padded_length, max(rounded_test_length, int(ages[MIN_ERROR_COUNT]))


def _predict_seasonal_naive(
    series: np.ndarray, origins: np.ndarray, horizon: int, period: int
) -> np.ndarray:
    """Return each target's last known value in the same phase, or else the last known value."""
    by_phase = fill_forward(split_cycles(series, period).swapaxes(-1, -2))
    filled = by_phase.swapaxes(-1, -2).reshape(*series.shape[:-1], -1)
    sources = origins - (-np.arange(1, horizon + 1) % period)[:, None]
    seasonal = np.where(sources >= 0, filled[..., sources.clip(0)], np.nan)
    return np.where(np.isnan(seasonal), fill_forward(series)[..., None, origins], seasonal)


class _BatchForecast:
    """The forecasts of subjects that share their folds, from every origin of the test periods.

    Arrays have the axes (subject, bound, step, origin). The last origin is the last period.
    """

    def __init__(
        self, series: np.ndarray, test_length: int, settings: ForecastSettings, is_robust: bool
    ) -> None:
        self._series, self._settings = series, settings
        length, horizon, cycles = series.shape[-1], settings.horizon, settings.cycles
        self._origins = np.arange(length - test_length - 1, length)
        self._transform = PowerTransform.fit(series, cycles, settings.ceiling)
        transformed = self._transform.transform(series)
        cleaned = mask_outliers(transformed, cycles.periods) if is_robust else transformed
        seasonal, self.has_cycle = fit_seasonal_component(cleaned, cycles, length)
        self._volatility = estimate_volatility(transformed - seasonal)[..., None, self._origins]

        # Each fold refits the model. The last has one origin, and gives the forecast itself.
        starts = np.unique(np.linspace(0, test_length, _FOLD_COUNT + 1).astype(int)).tolist()
        self._folds = list(pairwise([*starts, test_length + 1]))
        offset = length - test_length
        forecasts = [
            predict_from_origins(
                transformed[..., : offset + stop - 1],
                offset + start,
                horizon,
                cycles,
                is_robust=is_robust,
            )
            for start, stop in iter_with_progress(self._folds)
        ]
        restored = self._transform.inverse_transform(np.concatenate(forecasts, axis=-1))
        # Removes the rounding error of the transform from the forecast of a constant series.
        naive = _predict_seasonal_naive(series, self._origins, horizon, 1)
        is_naive = np.isclose(restored, naive, rtol=RELATIVE_TOLERANCE, atol=0)
        self.predicted = np.sort(np.where(is_naive, naive, restored), axis=1)

        self._targets = np.add.outer(np.arange(1, horizon + 1), self._origins)
        is_known = self._targets < length
        self._actual = np.where(is_known, series[..., self._targets.clip(0, length - 1)], np.nan)
        self._scores = compute_nonconformity(
            self._transform.transform(self._actual),
            self._transform.transform(self.predicted),
            self._volatility,
        )

    def compute_prediction_interval(self) -> np.ndarray:
        """Return the (subject, 2, step) prediction interval of the last origin."""
        critical = compute_critical_scores(self._scores, self._settings.level)
        radius = critical[:, None] * self._volatility[..., -1][:, [0, -1]]
        bounds = self.predicted[..., -1][:, [0, -1]]
        limits = self._transform.transform(bounds) + np.array([[-1], [1]]) * radius
        lower, upper = self._transform.inverse_transform(limits).swapaxes(0, 1)
        return np.stack([np.minimum(lower, bounds[:, 0]), np.maximum(upper, bounds[:, 1])], axis=1)

    def _compute_coverage(self) -> np.ndarray:
        """Test each fold's prediction intervals, calibrated on the errors known at its start."""
        is_covered = np.full(self._scores.shape, np.nan)
        for start, stop in self._folds[1:-1]:
            known = np.where(self._targets <= self._origins[start], self._scores, np.nan)
            critical = compute_critical_scores(known[..., :start], self._settings.level)[..., None]
            excess = self._scores[..., start:stop] - critical
            is_within = excess <= np.sqrt(RELATIVE_TOLERANCE)
            is_covered[..., start:stop] = np.where(np.isnan(excess), np.nan, is_within)
        return is_covered

    def collect_samples(
        self, subject_indices: np.ndarray, last_periods: np.ndarray, sampling_rate: float
    ) -> BacktestSamples:
        """Return the tested forecasts, or a random `sampling_rate` of them."""
        is_tested = ~np.isnan(self._actual[:, 0])
        if sampling_rate < 1:
            is_tested &= np.random.default_rng(0).random(is_tested.shape) < sampling_rate
        subjects, steps, origins = np.nonzero(is_tested)
        horizon, periods = self._settings.horizon, self._settings.baseline_periods
        baselines = (
            _predict_seasonal_naive(self._series, self._origins, horizon, period)
            for period in periods
        )
        return BacktestSamples(
            subject_indices[subjects],
            last_periods[subjects] + origins - len(self._origins) + 1,
            steps + 1,
            self._actual[subjects, :, steps, origins],
            self.predicted[subjects, :, steps, origins],
            np.stack([baseline[subjects, :, steps, origins] for baseline in baselines], axis=1),
            self._compute_coverage()[is_tested],
        )


def _split_batches(
    series: np.ndarray, is_intermittent: np.ndarray, settings: ForecastSettings
) -> list[tuple[int, int, np.ndarray]]:
    """Return each batch's padded length, test length and subject indices."""
    groups = defaultdict(list)
    for subject in np.flatnonzero(has_enough_observations(series)):
        lengths = _select_lengths(~np.isnan(series[subject, 0]), settings)
        groups[*lengths, is_intermittent[subject]].append(subject)
    batches = []
    for (length, test_length, _), subjects in groups.items():
        forecast_count = test_length * settings.horizon
        size = max(1, min(_BATCH_PERIOD_COUNT // length, _BATCH_FORECAST_COUNT // forecast_count))
        for start in range(0, len(subjects), size):
            batches.append((length, test_length, np.array(subjects[start : start + size])))
    return batches


def forecast_panel(
    series: np.ndarray, last_periods: np.ndarray, settings: ForecastSettings
) -> PanelForecast:
    """Forecast and backtest each subject. No subject's forecast depends on another's values.

    Parameters
    ----------
    series : ndarray of shape (subject_count, bound_count, period_count)
        From `stack_series`. At least one subject must have `MIN_OBSERVATION_COUNT` observations.
    last_periods : ndarray of shape (subject_count,)
        The index of each subject's last period, on a time axis that they share.
    settings : ForecastSettings
    """
    subject_count, bound_count, period_count = series.shape
    bounds = np.full((subject_count, bound_count, settings.horizon), np.nan)
    prediction_interval = np.full((subject_count, 2, settings.horizon), np.nan)
    has_cycle = np.zeros((subject_count, len(settings.cycles.periods) + 1), dtype=bool)
    is_intermittent = _detect_intermittency(series) & has_enough_observations(series)
    batches, samples = _split_batches(series, is_intermittent, settings), []
    origin_count = sum(test_length * len(subjects) for _, test_length, subjects in batches)
    sampling_rate = _MAX_SAMPLE_COUNT / (origin_count * settings.horizon)
    for length, test_length, subjects in iter_with_progress(batches):
        padded = np.full((len(subjects), bound_count, length), np.nan)
        padded[..., -period_count:] = series[subjects, :, -length:]
        batch = _BatchForecast(padded, test_length, settings, not is_intermittent[subjects[0]])
        bounds[subjects], has_cycle[subjects] = batch.predicted[..., -1], batch.has_cycle
        prediction_interval[subjects] = batch.compute_prediction_interval()
        samples.append(batch.collect_samples(subjects, last_periods[subjects], sampling_rate))
    # The forecast with the least MAE for an intermittent series is always 0.
    is_mostly_intermittent = 2 * is_intermittent.sum() > has_enough_observations(series).sum()
    backtest = Backtest(
        BacktestSamples.concatenate(samples),
        settings.baseline_periods,
        "RMSE" if is_mostly_intermittent else "MAE",
    )
    return PanelForecast(bounds, prediction_interval, has_cycle, is_intermittent, backtest)
