"""The summary of a plot, for the report."""

import numpy as np
import pandas as pd

from ...core.messages import format_count
from ...data.table.formatting import format_interval
from .plot_spec import PROFILES, RANGES, RECTANGLES, TIMELINE, PlotSpec


def format_plot_summary(plot_spec: PlotSpec) -> str:
    """Return the message that opens the report of `plot_spec`."""
    forecast = plot_spec.forecast
    if forecast is not None and len(forecast.row_indices):
        rows = forecast.row_indices
        count_message = (
            f" The plot has {format_count(len(rows) - 1, 'more forecast')}."
            if rows[1:].size
            else ""
        )
        return forecast.format_row_message(rows[0]) + count_message
    if plot_spec.view == PROFILES:
        row_count_text = format_count(len(plot_spec.groups), "row")
        attribute_count_text = format_count(plot_spec.axis_count, "attribute")
        return f"The plot sums up {row_count_text} over {attribute_count_text}."
    names = {RECTANGLES: [plot_spec.x, plot_spec.y], RANGES: [plot_spec.x], TIMELINE: [plot_spec.y]}
    return " ".join(
        _format_attribute_summary(plot_spec, name) for name in dict.fromkeys(names[plot_spec.view])
    )


def _format_attribute_summary(plot_spec: PlotSpec, name: str) -> str:
    lo, hi = plot_spec.data.get_bounds(name)
    means = pd.DataFrame({"lo": lo, "hi": hi}).groupby(plot_spec.groups).mean().dropna()
    if means.empty:
        return f"'{name}' has no values."

    def format_mean(group: int) -> str:
        lower, upper = means.loc[group]
        return format_interval(plot_spec.data.variables[name], lower, upper, rounded=True)

    def format_condition(group: int) -> str:
        return f"where '{plot_spec.color_attribute}' is {plot_spec.group_names[group]}"

    centers = means["lo"] / 2 + means["hi"] / 2
    highest, lowest = centers.idxmax(), centers.idxmin()
    if np.ptp(centers.to_numpy()) == 0:
        return f"On average, '{name}' is {format_mean(highest)}."
    return (
        f"On average, '{name}' is highest {format_condition(highest)}, at {format_mean(highest)}, "
        f"and lowest {format_condition(lowest)}, at {format_mean(lowest)}."
    )
