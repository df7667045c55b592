"""Time, peak memory, GUI thread blocking and cancellation latency of the widgets."""

import os
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from Orange.data import Domain, StringVariable, Table

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDistance,
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPCA,
    IntervalPNNLearner,
    IntervalRulesLearner,
    aggregate_intervals,
    interval_bounds,
    lag_intervals,
    match_intervals,
    pair_intervals,
    validate_intervals,
)

from .datasets import (
    generate_daily_intervals,
    generate_interval_table,
    generate_long_format_readings,
    generate_raw_table,
    generate_sensor_readings,
)
from .result_tables import print_header, print_row
from .timing import get_peak_megabytes, measure_seconds, run_in_subprocess


class WidgetCase(NamedTuple):
    """One widget run.

    Attributes
    ----------
    widget_name : str
        The class name without the prefix "OW", as --only accepts it.
    settings : dict
        The widget's stored settings.
    make_data : callable
        Returns the input table.
    script : callable or None
        Does the same work on that table through the public API, for comparison.
    """

    widget_name: str
    settings: dict[str, Any]
    make_data: Callable[..., Table]
    script: Callable[[Table], object] | None


def _generate_text_cell_table(row_count: int) -> Table:
    names, lo, hi = interval_bounds(generate_interval_table(row_count))
    columns = [
        list(map("[{:.4f}, {:.4f}]".format, lower, upper))
        for lower, upper in zip(lo.T, hi.T, strict=True)
    ]
    domain = Domain([], None, list(map(StringVariable, names)))
    metas = np.array(columns, dtype=object).T
    return Table.from_numpy(domain, np.empty((row_count, 0)), metas=metas)


def _generate_interval_target_table(row_count: int) -> Table:
    return pair_intervals(generate_raw_table(row_count), target="a0")


def _build_scaling_cases(
    label_template: str, row_count: int, case: WidgetCase
) -> dict[str, WidgetCase]:
    """Return `case` for `row_count` rows and for ten times as many, by label."""
    return {
        label_template.format(size): case._replace(make_data=partial(case.make_data, size))
        for size in (row_count, 10 * row_count)
    }


_generate_large_table = partial(generate_interval_table, 50_000)
_CRITERIA = [(f"a{j}", "overlaps", "0 to 1", 1.0, False) for j in range(10)]
CASES: dict[str, WidgetCase] = {
    "Interval Table, 100,000 × 30 columns": WidgetCase(
        "IntervalTable",
        {},
        partial(generate_raw_table, 100_000),
        pair_intervals,
    ),
    "Interval Table, 100,000 × 30 cells": WidgetCase(
        "IntervalTable",
        {},
        partial(_generate_text_cell_table, 100_000),
        pair_intervals,
    ),
    "Entropy Reduct, 2,000 × 30": WidgetCase(
        "EntropyReduct",
        {},
        partial(generate_interval_table, 2000),
        EntropyReduct(),
    ),
    "Entropy Reduct, 50,000 × 30": WidgetCase(
        "EntropyReduct",
        {},
        _generate_large_table,
        EntropyReduct(),
    ),
    "Entropy Reduct, 100 × 2,000": WidgetCase(
        "EntropyReduct",
        {},
        partial(generate_interval_table, 100, 2000),
        EntropyReduct(),
    ),
    "Interval KNN, 50,000 × 30": WidgetCase(
        "IntervalKNN",
        {},
        _generate_large_table,
        IntervalKNNLearner(),
    ),
    "Interval PNN with weights, 50,000 × 30": WidgetCase(
        "IntervalPNN",
        {"weighted": True},
        _generate_large_table,
        IntervalPNNLearner(weighted=True),
    ),
    **_build_scaling_cases(
        "Interval Kernel Model, {:,} × 30",
        5000,
        WidgetCase("IntervalKernel", {}, generate_interval_table, IntervalKernelLearner()),
    ),
    **_build_scaling_cases(
        "Interval Rules, {:,} × 30",
        5000,
        WidgetCase("IntervalRules", {}, generate_interval_table, IntervalRulesLearner()),
    ),
    **_build_scaling_cases(
        "Interval Predictions with bands, {:,} from KNN on as many",
        5000,
        WidgetCase("IntervalPredictions", {}, _generate_interval_target_table, None),
    ),
    **_build_scaling_cases(
        "Interval Validation, {:,} × 30",
        1000,
        WidgetCase("IntervalValidation", {}, generate_interval_table, validate_intervals),
    ),
    "Aggregate to Intervals, 1,000,000 × 20": WidgetCase(
        "AggregateIntervals",
        {},
        partial(generate_sensor_readings, 1_000_000),
        partial(aggregate_intervals, by=["site"]),
    ),
    **_build_scaling_cases(
        "Aggregate to Intervals, {:,} in long format",
        100_000,
        WidgetCase(
            "AggregateIntervals",
            {},
            generate_long_format_readings,
            partial(aggregate_intervals, by=["site"]),
        ),
    ),
    **_build_scaling_cases(
        "Interval Lags, {:,} × 5",
        100_000,
        WidgetCase("IntervalLags", {}, generate_daily_intervals, lag_intervals),
    ),
    "Interval Summary, 50,000 × 30": WidgetCase("IntervalSummary", {}, _generate_large_table, None),
    **_build_scaling_cases(
        "Interval Match, {:,} × 10",
        10_000,
        WidgetCase(
            "IntervalMatch",
            {"criteria": _CRITERIA},
            partial(generate_interval_table, attribute_count=10),
            partial(match_intervals, criteria=_CRITERIA),
        ),
    ),
    "Interval PCA, 50,000 × 30": WidgetCase(
        "IntervalPCA", {}, _generate_large_table, IntervalPCA().preprocessor
    ),
    "Interval Distances, 10,000 × 30": WidgetCase(
        "IntervalDistances",
        {},
        partial(generate_interval_table, 10_000),
        IntervalDistance(),
    ),
    "Interval Distances, 50,000 × 30 (refused)": WidgetCase(
        "IntervalDistances",
        {},
        _generate_large_table,
        None,
    ),
    **{
        f"Interval Plot, {view}, {row_count:,} × 30": WidgetCase(
            "IntervalPlot",
            {"view": view},
            partial(generate_interval_table, row_count),
            None,
        )
        for view, row_count in (
            ("rectangles", 10_000),
            ("rectangles", 50_000),
            ("ranges", 50_000),
            ("profiles", 50_000),
            ("timeline", 50_000),
        )
    },
}


def _run_event_loop_until(
    application: Any, start_action: Callable[[], object], is_done: Callable[[], bool]
) -> tuple[float, float]:
    """Return the seconds from `start_action` to `is_done`, and the longest event loop stall."""
    start_time = time.perf_counter()
    start_action()
    timestamps = [start_time, time.perf_counter()]
    while not is_done():
        time.sleep(0.001)
        application.processEvents()
        timestamps.append(time.perf_counter())
    for _ in range(3):  # includes the painting of the result
        application.processEvents()
        timestamps.append(time.perf_counter())
    return timestamps[-1] - start_time, float(np.diff(timestamps).max())


def run_case(label: str) -> list[str]:
    """Run one of `CASES` in a new Qt application, and return its table row."""
    os.environ.update(QT_QPA_PLATFORM="offscreen", QT_LOGGING_RULES="default.warning=false")
    from AnyQt.QtWidgets import QApplication
    from Orange.widgets.utils import state_summary  # noqa: F401
    from orangewidget.settings import set_widget_settings_dir_components
    from orangewidget.tests.base import DummySignalManager

    # Otherwise the user's stored settings would be the defaults.
    settings_directory = TemporaryDirectory()
    set_widget_settings_dir_components(settings_directory.name, "")
    widget_name, settings, make_data, script = CASES[label]
    application, data = QApplication([]), make_data()
    run_until = partial(_run_event_loop_until, application)
    module = import_module(f"orangecontrib.intervalrough.widgets.ow{widget_name.lower()}")
    widget_class = getattr(module, f"OW{widget_name}")
    widget = widget_class.__new__(
        widget_class, signal_manager=DummySignalManager(), stored_settings=settings
    )
    widget.__init__()
    widget.show()
    widget.resize(widget.sizeHint())
    run_until(lambda: None, lambda: True)

    if widget_name == "IntervalPredictions":
        widget.set_model(IntervalKNNLearner()(data))

    def send_data(table: Table | None) -> None:
        widget.set_data(table)
        widget.handleNewSignals()

    seconds, stall_seconds = run_until(partial(send_data, data), lambda: widget.task is None)
    if bool(widget.Error.active) != (is_error_expected := "refused" in label):
        raise AssertionError(
            f"The case '{label}' must show {'an' if is_error_expected else 'no'} error; got "
            f"{list(map(str, widget.Error.active))}."
        )
    stall_seconds = max(stall_seconds, run_until(widget.grab, lambda: True)[1])
    peak_megabytes, cancel_seconds = get_peak_megabytes(), 0.0
    # Restart the task and cancel it at these fractions of its time, or of 5 seconds if less.
    for fraction in 0.05, 0.3, 0.7:
        deadline = time.perf_counter() + min(fraction * seconds, 5 * fraction)
        run_until(partial(send_data, data), lambda end=deadline: time.perf_counter() > end)
        if widget.task is not None:
            latency = run_until(partial(send_data, None), widget.task.future.done)[0]
            cancel_seconds = max(cancel_seconds, latency)
    widget.onDeleteWidget()
    ratio_text = f"{seconds / measure_seconds(partial(script, data)):.1f}×" if script else ""
    return [
        label,
        f"{seconds:.2f}",
        ratio_text,
        f"{peak_megabytes:.0f}",
        f"{stall_seconds:.3f}",
        f"{cancel_seconds:.3f}",
    ]


def benchmark_widgets(widget_names: list[str]) -> None:
    """Print the results of the `CASES` for `widget_names`, or of all if that is empty."""
    columns = [
        "Seconds",
        "Of the script's time",
        "Peak MB",
        "GUI held, s (≤ 0.2)",
        "Cancelling, s (≤ 0.5)",
    ]
    print_header("Through the widgets", ["Widget", *columns])
    for label, case in CASES.items():
        if not widget_names or case.widget_name in widget_names:
            print_row(run_in_subprocess(run_case, label))
