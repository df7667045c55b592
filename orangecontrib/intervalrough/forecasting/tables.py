"""The output tables of a forecast."""

import numpy as np
from Orange.data import DiscreteVariable, Table

from ..core.forecasting.backtest import Backtest, BacktestScore
from ..data.parsing.column_name_patterns import make_unique_names
from ..data.table.builders import (
    build_labeled_table,
    build_statistic_column,
    build_string_column,
    build_table,
)
from ..data.table.panel_roles import SUBJECT, TIME, assign_panel_role
from ..data.table.variables import (
    ColumnData,
    build_interval_columns,
    build_numeric_column,
    get_notation,
)
from .history import ForecastHistory
from .messages import count_decimals, count_forecast_decimals, format_baseline, format_level


def build_forecast_table(history: ForecastHistory, values: np.ndarray, level: float) -> Table:
    """Return a row for each subject and step.

    `values` is (4, subject_count, horizon): the forecast's bounds and the prediction interval's.
    All columns are features, so that a saved file has them in reading order.
    """
    panel, (subject_count, horizon) = history.panel, history.future_times.shape
    lower, upper, band_lower, band_upper = values.reshape(4, -1)
    notation, name = get_notation(panel.target.variables[0]), f"{panel.target.name} (forecast)"
    columns = (
        build_interval_columns(name, lower, upper, notation)
        if panel.target.is_interval
        else [build_numeric_column(name, lower, notation)]
    )
    name = f"{panel.target.name} ({format_level(level)} prediction interval)"
    columns += build_interval_columns(name, band_lower, band_upper, notation)
    decimals = count_forecast_decimals(values)
    for variable, _ in columns if decimals is not None else ():
        variable.number_of_decimals = decimals

    keys: list[ColumnData] = []
    if panel.subject is not None:
        names = make_unique_names(history.subject_names, [])
        subject = assign_panel_role(DiscreteVariable(panel.subject.name, names), SUBJECT)
        keys.append((subject, np.arange(subject_count).repeat(horizon)))
    time = assign_panel_role(panel.time.copy(compute_value=None), TIME)
    keys.append((time, history.future_times.ravel()))
    [step_name] = make_unique_names(["Step"], panel.key_names)
    keys.append(build_statistic_column(step_name, [*range(1, horizon + 1)] * subject_count, 0))
    table = build_table(keys + columns, row_count=len(lower))
    table.name = f"Forecast of {panel.target.name}"
    return table


def build_score_table(
    history: ForecastHistory, backtest: Backtest, overall: BacktestScore
) -> Table:
    """Return the scores of the whole backtest, of each step, and of each of several subjects."""
    labels, scores, samples = ["All"], [overall], backtest.samples
    for step, score in backtest.compute_grouped_scores(samples.steps).items():
        labels.append(f"Step {step}")
        scores.append(score)
    if len(history.subject_names) > 1:
        for index, score in backtest.compute_grouped_scores(samples.subject_indices).items():
            labels.append(f"{history.panel.subject_name} = {history.subject_names[index]}")
            scores.append(score)
    errors = np.array([[score.error, score.baseline_error] for score in scores])
    decimals = count_decimals(errors.max(axis=1))
    ratios = errors[:, 0] / np.where(errors[:, 1] > 0, errors[:, 1], np.nan)
    margins = [score.comparison.margin for score in scores]
    periods = [score.baseline_period for score in scores]
    baseline = DiscreteVariable(
        "Baseline", [format_baseline(history.grid, period) for period in backtest.baseline_periods]
    )
    return build_labeled_table(
        "Backtest scores",
        build_string_column("Scope", labels),
        build_statistic_column(backtest.metric, errors[:, 0], decimals),
        build_statistic_column(f"Baseline {backtest.metric}", errors[:, 1], decimals),
        build_statistic_column("Margin", margins, decimals),
        build_statistic_column("Ratio", ratios, 2),
        (baseline, np.searchsorted(backtest.baseline_periods, periods)),
        build_statistic_column("Coverage", (score.coverage for score in scores), 3),
        build_statistic_column("Forecasts", (score.forecast_count for score in scores), 0),
    )
