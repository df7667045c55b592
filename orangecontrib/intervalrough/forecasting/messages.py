"""The sentences that describe a forecast and its backtest."""

from dataclasses import replace

import numpy as np

from ..core.forecasting.backtest import BacktestScore, ForecastMetric
from ..core.messages import format_count, join_with_and
from ..core.model_selection.paired_comparison import ComparisonOutcome
from ..data.lags.messages import format_frequency
from ..data.lags.period_grid import PeriodGrid
from ..data.table.formatting import (
    MARGIN_DIGITS,
    ValueFormatter,
    format_percent,
    format_prediction_error,
)
from .history import ForecastHistory

_MAX_DECIMAL_COUNT = 15
# A narrower prediction interval has only rounding errors, and does not set the decimals.
_MIN_RELATIVE_WIDTH = 1e-4
YEARLY_SEASON = "yearly"
_SEASON_NAMES = {"hour": "hourly", "day": "daily", "week": "weekly", "year": YEARLY_SEASON}


def count_decimals(magnitudes: np.ndarray) -> int | None:
    """Return the decimals that show three digits of the smallest positive magnitude, if any."""
    positive = magnitudes[magnitudes > 0]
    decimals = int(2 - np.floor(np.log10(positive.min()))) if len(positive) else None
    return None if decimals is None or decimals > _MAX_DECIMAL_COUNT else max(decimals, 0)


def count_forecast_decimals(values: np.ndarray) -> int | None:
    """Return the decimals that resolve the prediction intervals, which are `values[2:]`."""
    lower, upper = values[2:].reshape(2, -1)
    return count_decimals(np.maximum(upper - lower, _MIN_RELATIVE_WIDTH * np.abs(upper)))


def format_level(level: float) -> str:
    """Return a level as a percentage, with the decimals that it has."""
    return f"{100 * level:.10g}%"


def format_season(grid: PeriodGrid, period: int) -> str:
    """Return the adjective for a seasonal period, such as "weekly" or "12-period"."""
    return _SEASON_NAMES.get(grid.cycle_names[period], f"{period}-period")


def format_baseline(grid: PeriodGrid, period: int) -> str:
    """Return the name of the naive forecast with this seasonal period."""
    if period == 1:
        return "the last value"
    unit = grid.cycle_names.get(period, "year")
    duration = f"one {unit}" if unit else format_count(period, "period")
    return f"the value {duration} earlier"


def format_step(
    history: ForecastHistory, subject_index: int, step_index: int, values: np.ndarray, level: float
) -> str:
    """Return one forecast. `values` is its two bounds and those of its prediction interval."""
    panel = history.panel
    time = panel.time.str_val(history.future_times[subject_index, step_index])
    time = time if panel.time.is_time else f"{panel.time.name} {time}"
    label = ", ".join(filter(None, [history.subject_names[subject_index], time]))
    formatter = ValueFormatter.from_variable(panel.target.variables[0])
    decimals = count_forecast_decimals(values)
    values = values if decimals is None else values.round(decimals) + 0.0  # no negative zero
    forecast, interval = (
        formatter.format_interval(*bounds) for bounds in values.reshape(2, 2).tolist()
    )
    return (
        f"For {label}, the forecast of '{panel.target.name}' is {forecast}, with a "
        f"{format_level(level)} prediction interval of {interval}."
    )


def format_scope(history: ForecastHistory, subject_count: int) -> str:
    """Return what is forecast, for a table with several subjects."""
    panel, duration = history.panel, history.grid.frequency.format_periods
    return (
        f"'{panel.target.name}' is forecast {duration(history.future_times.shape[1])} ahead for "
        f"{format_count(subject_count, 'subject')} in '{panel.subject_name}'."
    )


def format_comparison(
    history: ForecastHistory, metric: ForecastMetric, score: BacktestScore
) -> str:
    """Return the outcome of the backtest, with both errors and the margin of their difference."""
    baseline, comparison = format_baseline(history.grid, score.baseline_period), score.comparison
    conclusion = {
        ComparisonOutcome.NOT_BETTER: f"Nothing beats {baseline} in the backtest",
        ComparisonOutcome.NOT_SIGNIFICANT: f"Nothing beats {baseline} significantly",
        ComparisonOutcome.SMALL_EFFECT: f"In the backtest it slightly beats {baseline}",
        ComparisonOutcome.LARGE_EFFECT: f"In the backtest it clearly beats {baseline}",
    }[comparison.outcome]
    variable = history.panel.target.variables[0]
    error, baseline_error = (
        format_prediction_error(variable, value) for value in (score.error, score.baseline_error)
    )
    text = f"{conclusion}: the forecast's {metric} is {error}, against {baseline_error}"
    if not comparison.margin > 0:
        return f"{text}."
    difference, margin = (
        format_prediction_error(variable, value, MARGIN_DIGITS)
        for value in (abs(comparison.score_difference), comparison.margin)
    )
    return f"{text}, a difference of {difference} ± {margin}."


def format_seasons(seasons: dict[str, int], subject_count: int) -> str:
    """Return the seasons that were found, from the number of subjects that have each."""
    if not seasons:
        return "No season was found."
    names = [
        name if count == subject_count else f"{name} (in {count:,} of {subject_count:,} subjects)"
        for name, count in seasons.items()
    ]
    return f"The {'seasons are' if len(names) > 1 else 'season is'} {join_with_and(names)}."


def format_coverage(coverage: float, level: float) -> str:
    """Return how often the prediction interval held in the backtest."""
    if np.isnan(coverage):
        return "The history is too short to test the prediction interval."
    return (
        f"The {format_level(level)} prediction interval held in {format_percent(coverage)} of the "
        "tested cases."
    )


def format_untested_steps(tested_step_count: int, horizon: int) -> str:
    """Return a sentence if the backtest is shorter than `horizon`, and otherwise ""."""
    if tested_step_count >= horizon:
        return ""
    return (
        f"The backtest reaches only {format_count(tested_step_count, 'period')} ahead, so the "
        "later prediction intervals are extrapolated."
    )


def format_method_notes(history: ForecastHistory, score: BacktestScore) -> list[str]:
    """Return the description of the backtest, for a report."""
    return [
        format_frequency(replace(history.grid.frequency, holidays=np.empty(0))),
        f"The backtest scored {format_count(score.forecast_count, 'forecast')} from earlier "
        "periods, by models that were fitted to the values known at the time.",
        "Its baseline is the best of the naive and the seasonal naive forecasts, and its margin is "
        "a 95% confidence interval.",
        "Each step's prediction interval comes from the backtest's errors at that step.",
    ]
