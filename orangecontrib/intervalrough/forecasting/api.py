"""The public function `forecast_intervals`."""

import warnings

import numpy as np
from Orange.data import Table

from ..core.errors import IntervalDataError, IntervalDataWarning
from ..core.forecasting.decomposition import SeasonalCycles
from ..core.forecasting.forecaster import ForecastSettings, forecast_panel, has_enough_observations
from ..core.forecasting.seasonality import select_seasonal_periods
from ..core.inspection.conformal import DEFAULT_COVERAGE_LEVEL, check_coverage_level
from ..core.limits import MAX_ROWS
from ..core.parameter_checks import check_positive_integer
from ..core.progress import ProgressCallback
from ..data.lags.frequency import LagPeriod
from ..data.lags.resolved_panel import PanelOptions
from ..data.lags.source_table import LagSource
from ..data.table.tags import get_unit
from ..utils.api_context import api_context
from .history import ForecastHistory
from .result import IntervalForecast

# Values from 0 to 100 are percentages if they have the unit %, or reach 100 this often.
_MIN_SATURATED_COUNT = 3


def forecast_intervals(
    data: Table,
    horizon: int = 7,
    level: float = DEFAULT_COVERAGE_LEVEL,
    *,
    target: str | None = None,
    time: str | None = None,
    subject: str | None = None,
    period: LagPeriod = "auto",
    progress: ProgressCallback | None = None,
) -> IntervalForecast:
    """Forecast a range or a number from its own history, with a prediction interval and a backtest.

    Seasons, trend and smoothing are estimated for each subject, and there is nothing to tune.

    Parameters
    ----------
    data : Table
        One row per subject and period, in any order. A raw table is paired first.
    horizon : int, default=7
        Number of periods to forecast, after each subject's last known value.
    level : float, default=0.9
        Probability that a prediction interval holds the whole actual range.
    target : str, default=None
        Name of the numeric column or interval to forecast. None uses the target of `data`, or
        else its first interval, or else its first numeric column.
    time : str, default=None
        Name of the time column. None uses the one that `data` marks, or detects it.
    subject : str, default=None
        Name of the subject column. None uses the one that `data` marks, or detects it, and "" is
        none.
    period : str, default="auto"
        The length of a period, as in `lag_intervals`.
    progress : callable, default=None
        Called with the completed fraction. It may raise to cancel.

    Returns
    -------
    IntervalForecast
        The forecast as arrays and as a table, and the scores of its backtest.

    Raises
    ------
    IntervalDataError
        If a parameter is invalid, or `data` has no time column, no numeric target, irregular or
        often repeated times, or a history of fewer than 6 values or `horizon` periods.

    Warns
    -----
    IntervalDataWarning
        For subjects that are too short, repeated periods, rows that are left out, and the
        messages of pairing.
    """
    options = PanelOptions(target=target, time=time, subject=subject, period=period)
    with api_context(progress):
        forecast = compute_forecast(LagSource(data), options, horizon, level)
    for message in forecast.warnings:
        warnings.warn(message, IntervalDataWarning, stacklevel=2)
    return forecast


def compute_forecast(
    source: LagSource, options: PanelOptions, horizon: int, level: float
) -> IntervalForecast:
    """Like `forecast_intervals`, for a table that has been read. It issues no warnings."""
    check_positive_integer("horizon", horizon)
    check_coverage_level(level)
    options.validate()
    horizon = int(horizon)
    history = ForecastHistory(source, options, horizon)
    if (row_count := history.future_times.size) > MAX_ROWS:
        raise IntervalDataError(
            f"horizon={horizon} gives {row_count:,} forecasts, and the limit is {MAX_ROWS:,}. Use "
            "a shorter horizon, or fewer subjects."
        )
    cycles = _select_cycles(history)
    # In daily data, a year earlier is 52 weeks earlier, so that the weekday is the same.
    year_periods = [52 * period for period in cycles.periods if 52 * period <= cycles.year_length]
    settings = ForecastSettings(
        horizon=horizon,
        level=float(level),
        cycles=cycles,
        baseline_periods=[1, *cycles.periods, *year_periods],
        ceiling=100 if _is_percentage(history) else np.inf,
    )
    result = forecast_panel(history.series, history.last_periods, settings)
    return IntervalForecast(history, settings, result)


def _select_cycles(history: ForecastHistory) -> SeasonalCycles:
    """Return the calendar's cycles or, if the time has no calendar, the detected ones."""
    names = history.grid.cycle_names
    periods = list(names)
    if not all(names.values()):
        series = history.series[has_enough_observations(history.series)]
        periods = select_seasonal_periods(series / (np.nanmax(np.abs(series)) or 1), periods)
        # The indices of a period include those of its divisors.
        periods = [p for p in periods if not any(other % p == 0 for other in periods if other > p)]
    return SeasonalCycles(periods, history.grid.year_length)


def _is_percentage(history: ForecastHistory) -> bool:
    series = history.series
    if np.nanmin(series) < 0 or np.nanmax(series) > 100:
        return False
    unit = get_unit(history.panel.target.variables[0])
    return unit == "%" or bool((series[:, -1] == 100).sum() >= _MIN_SATURATED_COUNT)
