"""The result of `forecast_intervals`."""

from functools import cached_property

import numpy as np
from Orange.data import Table

from ..core.forecasting.forecaster import ForecastSettings, PanelForecast
from . import messages, tables
from .history import ForecastHistory


class IntervalForecast:
    """A forecast for each subject, with its prediction intervals and its backtest.

    `str` gives the result and the backtest in sentences. A subject with too short a history has
    NaN in the arrays.

    Attributes
    ----------
    lower, upper : ndarray of shape (subject_count, horizon)
        The forecast's bounds, which are equal for a number.
    band_lower, band_upper : ndarray of shape (subject_count, horizon)
        The prediction interval.
    times : ndarray of shape (subject_count, horizon)
        The forecast periods, in the scale of the time column: dates are seconds since 1970.
    subjects : list of str
        The subjects' names in sorted order; [""] if the data has no subject.
    target, time, subject : str
        The names of the columns that were used; `subject` is "" for none.
    level : float
        The level of the prediction interval.
    metric : {"MAE", "RMSE"}
        The backtest's metric, which is RMSE if most subjects are often 0.
    score : BacktestScore
        `error`, `baseline_error`, `baseline_period`, `coverage` and `forecast_count` of the whole
        backtest. The baseline is the best naive forecast: the value `baseline_period` periods
        before, or the last value for 1.
    comparison : PairedComparison
        `score_difference`, the baseline's error less the forecast's, its 95% `margin`, and
        `is_significant`.
    seasons : dict of str to int
        For each season that was found, such as "weekly", the number of subjects that have it.
    warnings : list of str
        The problems in the data.
    """

    def __init__(
        self, history: ForecastHistory, settings: ForecastSettings, result: PanelForecast
    ) -> None:
        self.history, self._backtest = history, result.backtest
        self.lower, self.upper = result.bounds[:, 0], result.bounds[:, -1]
        self.band_lower, self.band_upper = result.prediction_interval.swapaxes(0, 1)
        self.times, self.subjects = history.future_times, history.subject_names
        panel = history.panel
        self.target, self.time, self.subject = (
            panel.target.name,
            panel.time.name,
            panel.subject_name,
        )
        self.level, self.metric = settings.level, result.backtest.metric
        self.score = result.backtest.compute_score()
        self.comparison = self.score.comparison
        self.warnings = history.warnings
        names = [messages.format_season(history.grid, period) for period in settings.cycles.periods]
        season_names = np.array([*names, messages.YEARLY_SEASON])
        counts = {
            name: int(result.has_cycle[:, season_names == name].any(axis=1).sum())
            for name in season_names.tolist()
        }
        self.seasons = {name: count for name, count in counts.items() if count}

    @cached_property
    def _values(self) -> np.ndarray:
        return np.array([self.lower, self.upper, self.band_lower, self.band_upper])

    @cached_property
    def table(self) -> Table:
        """A row for each subject and step, with its time, forecast and prediction interval."""
        return tables.build_forecast_table(self.history, self._values, self.level)

    @cached_property
    def scores(self) -> Table:
        """The backtest's scores: one row for all of it, one for each step and for each subject."""
        return tables.build_score_table(self.history, self._backtest, self.score)

    def format_step(self, subject_index: int, step_index: int) -> str:
        """Return a sentence with the entry ``[subject_index, step_index]`` of the arrays."""
        values = self._values[:, subject_index, step_index]
        return messages.format_step(self.history, subject_index, step_index, values, self.level)

    @property
    def summary(self) -> str:
        """Two sentences: the result, and whether it beats the baseline."""
        result = (
            self.format_step(0, 0)
            if len(self.subjects) == 1
            else messages.format_scope(self.history, int((~np.isnan(self.lower[:, 0])).sum()))
        )
        conclusion = messages.format_comparison(self.history, self.metric, self.score)
        return f"{result} {conclusion}"

    @property
    def details(self) -> str:
        """Sentences about the seasons, the coverage, and any steps beyond the backtest."""
        tested_step_count = int(self._backtest.samples.steps.max())
        parts = [
            messages.format_seasons(self.seasons, len(self.subjects)),
            messages.format_coverage(self.score.coverage, self.level),
            messages.format_untested_steps(tested_step_count, self.times.shape[1]),
        ]
        return " ".join(filter(None, parts))

    def __str__(self) -> str:
        return f"{self.summary} {self.details}"
