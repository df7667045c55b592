"""Time and peak memory of the public API, against baselines and across table sizes."""

import importlib.util
import resource
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from Orange.classification import KNNLearner
from Orange.data import Table
from Orange.evaluation import CrossValidation, LeaveOneOut

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDistance,
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPNNLearner,
    IntervalRulesLearner,
    aggregate_intervals,
    interval_bounds,
    lag_intervals,
    read_intervals,
)

from . import baseline_learners, speed_baselines
from .datasets import (
    generate_categorical_table,
    generate_daily_intervals,
    generate_interval_table,
    generate_long_format_readings,
    generate_sensor_readings,
    load_labeled_tables,
)
from .result_tables import print_header, print_row
from .timing import get_peak_megabytes, measure_seconds, run_in_subprocess

EXACT_REDUCT = EntropyReduct(0.8, "rbd", preserve="entropy")
MEASURES = ("rank", "rbd", "pd", "iu")
MODES = {
    "prediction": {},
    "entropy": {"preserve": "entropy"},
    "decisions": {"preserve": "decisions"},
    "ivis": {"mode": "ivis"},
    "covering": {"mode": "covering"},
}
SCALING_FUNCTIONS = {
    "Exact reduct": EXACT_REDUCT.search,
    "Default search": EntropyReduct().search,
    "Kernel model": IntervalKernelLearner(),
    "Rules": IntervalRulesLearner(),
}
ResultRow = list[str]


class _Measurement(NamedTuple):
    seconds: float
    peak_megabytes: float


def _measure_usage(function: Callable[[], object]) -> _Measurement:
    """Measure `function`. Call it before any baseline, as the peak is that of the process."""
    return _Measurement(measure_seconds(function), get_peak_megabytes())


def _format_comparison(
    label: str, usage: _Measurement, baseline_name: str, baseline_seconds: float, target: str
) -> ResultRow:
    """Format a row whose ratio has the same direction as the performance `target`."""
    if "faster" in target:
        ratio_text = f"{baseline_seconds / usage.seconds:.1f}× faster"
    else:
        ratio_text = f"{usage.seconds / baseline_seconds:.2f}× the time"
    baseline_cells = [baseline_name, f"{baseline_seconds:.3f}", ratio_text]
    return [label, *_format_usage(usage), *baseline_cells, target]


def _format_without_baseline(label: str, usage: _Measurement, target: str) -> ResultRow:
    return [label, *_format_usage(usage), "", "", "", target]


def _format_usage(usage: _Measurement) -> list[str]:
    return [f"{usage.seconds:.3f}", f"{usage.peak_megabytes:.0f}"]


def benchmark_exact_reduct(class_count: int) -> list[ResultRow]:
    """Time the exact reduct against a dense implementation, the default search and FRFS."""
    data = generate_interval_table(2000, class_count=class_count)
    names, lo, hi = interval_bounds(data)
    exact_usage = _measure_usage(partial(EXACT_REDUCT.search, data))
    default_usage = _measure_usage(partial(EntropyReduct().search, data))

    compute_dense_reduct = partial(speed_baselines.compute_dense_reduct, lo, hi, data.Y, 0.8)
    reduct = EXACT_REDUCT.search(data)
    expected = [list(reduct.attributes), list(reduct.core)]
    actual = [[names[index] for index in indices] for indices in compute_dense_reduct()]
    if actual != expected:
        raise AssertionError(f"The dense reduct and core must be {expected}; got {actual}.")
    dense_seconds = measure_seconds(compute_dense_reduct)

    label = f"Exact reduct, 2,000 × 30, {class_count} classes"
    default_label = "The default search, same table"
    rows = [
        _format_comparison(label, exact_usage, "dense NumPy", dense_seconds, "20× faster"),
        _format_comparison(
            default_label, default_usage, "the exact reduct", exact_usage.seconds, "≤ 1×"
        ),
    ]
    if importlib.util.find_spec("frlearn"):
        frfs_seconds = measure_seconds(
            partial(speed_baselines.run_frfs, (lo + hi) / 2, data.Y.astype(int))
        )
        rows.insert(0, _format_comparison(label, exact_usage, "FRFS", frfs_seconds, "500× faster"))
    return rows


def benchmark_categorical_reduct(row_count: int) -> list[ResultRow]:
    """Time the exact reduct of a categorical table against scikit-rough, which has no core."""
    data = generate_categorical_table(row_count, 30)
    usage = _measure_usage(partial(EXACT_REDUCT.search, data))
    label = f"Exact reduct, {row_count:,} × 30 categories"
    if not importlib.util.find_spec("skrough"):
        return [_format_without_baseline(label, usage, "linear")]
    codes, y = data.X.astype(int), data.Y.astype(int)
    speed_baselines.run_scikit_rough(codes[:100], y[:100])  # compiles its Numba functions
    seconds = measure_seconds(partial(speed_baselines.run_scikit_rough, codes, y))
    return [_format_comparison(label, usage, "scikit-rough", seconds, "2× faster")]


def benchmark_row_scaling(name: str, row_count: int, target: str) -> list[ResultRow]:
    """Time one of `SCALING_FUNCTIONS` on `row_count` rows and on ten times as many."""
    function = SCALING_FUNCTIONS[name]
    small_data = generate_interval_table(row_count)
    large_data = generate_interval_table(10 * row_count)
    small_seconds = measure_seconds(partial(function, small_data))
    usage = _measure_usage(partial(function, large_data))
    label = f"{name}, {10 * row_count:,} × 30"
    return [_format_comparison(label, usage, f"{row_count:,} × 30", small_seconds, target)]


def benchmark_kernel_model() -> list[ResultRow]:
    """Time fitting and predicting with the kernel model against a random forest."""
    data = generate_interval_table(12_000)
    train, test = data[:10_000], data[10_000:]
    usage = _measure_usage(lambda: IntervalKernelLearner()(train)(test))
    forest_seconds = measure_seconds(
        lambda: baseline_learners.make_random_forest().fit(train.X, train.Y).predict(test.X)
    )
    label = "Kernel model, fitting 10,000 × 30 and predicting 2,000"
    return [
        _format_comparison(
            label, usage, "a forest of 100 trees", forest_seconds, "1× faster; aim 2×"
        )
    ]


def benchmark_aggregation() -> list[ResultRow]:
    """Time the aggregation of wide-format rows against Orange's Group by."""
    data = generate_sensor_readings(1_000_000)
    usage = _measure_usage(partial(aggregate_intervals, data, ["site"]))
    aggregations = {variable: [("min", "min"), ("max", "max")] for variable in data.domain[:20]}
    seconds = measure_seconds(lambda: data.groupby([data.domain["site"]]).aggregate(aggregations))
    label = "Aggregating 1,000,000 × 20"
    return [_format_comparison(label, usage, "Orange's Group by", seconds, "2× faster")]


def benchmark_long_format_aggregation() -> list[ResultRow]:
    """Time the aggregation of long-format rows against Orange's Group by.

    Group by does less: its row for each site and test would still have to be pivoted.
    """
    data = generate_long_format_readings(1_000_000)
    usage = _measure_usage(partial(aggregate_intervals, data, ["site"]))
    site, test, value = data.domain.attributes
    aggregations = {value: [("min", "min"), ("max", "max")]}
    seconds = measure_seconds(lambda: data.groupby([site, test]).aggregate(aggregations))
    label = "Aggregating 1,000,000 rows in long format"
    return [_format_comparison(label, usage, "Orange's Group by", seconds, "2× faster")]


def benchmark_lags() -> list[ResultRow]:
    """Time `lag_intervals` at two row counts."""
    small_data, large_data = generate_daily_intervals(100_000), generate_daily_intervals(1_000_000)
    usage = _measure_usage(partial(lag_intervals, large_data))
    seconds = measure_seconds(partial(lag_intervals, small_data))
    return [_format_comparison("Three lags, 1,000,000 × 5", usage, "100,000 × 5", seconds, "≤ 15×")]


def benchmark_attribute_scaling() -> list[ResultRow]:
    """Time both reduct searches at two attribute counts."""
    narrow_data, wide_data = generate_interval_table(100, 200), generate_interval_table(100, 2000)
    return [
        _format_comparison(
            f"{name}, 100 × 2,000",
            _measure_usage(partial(selector.search, wide_data)),
            "100 × 200",
            measure_seconds(partial(selector.search, narrow_data)),
            "≤ 12×",
        )
        for name, selector in (("Exact reduct", EXACT_REDUCT), ("Default search", EntropyReduct()))
    ]


def benchmark_ten_fold(class_count: int, missing_fraction: float) -> list[ResultRow]:
    """Time 10-fold cross-validation of KNN and PNN against Orange's kNN."""
    data = generate_interval_table(10_000, 30, class_count, missing_fraction)
    label = f"10-fold, 10,000 × 30, {_format_table_options(class_count, missing_fraction)}"
    learners_and_targets = {
        "KNN, k = 5": (IntervalKNNLearner(5), "2× faster"),
        "KNN, automatic": (IntervalKNNLearner(), "≤ 2×"),
        "PNN, automatic": (IntervalPNNLearner(), "≤ 1×"),
    }
    cross_validate = partial(CrossValidation(k=10), data)
    usages = {
        name: _measure_usage(partial(cross_validate, [learner]))
        for name, (learner, _) in learners_and_targets.items()
    }
    seconds = measure_seconds(partial(cross_validate, [KNNLearner(5)]))
    return [
        _format_comparison(f"{name}, {label}", usages[name], "Orange's kNN", seconds, target)
        for name, (_, target) in learners_and_targets.items()
    ]


def _format_table_options(class_count: int, missing_fraction: float) -> str:
    missing_text = f", {missing_fraction:.0%} missing" if missing_fraction else ""
    return f"{class_count} classes{missing_text}"


def benchmark_leave_one_out() -> list[ResultRow]:
    """Time leave-one-out cross-validation of KNN against Orange's kNN."""
    cross_validate = partial(LeaveOneOut(), generate_interval_table(1000, 10))
    usage = _measure_usage(partial(cross_validate, [IntervalKNNLearner(5)]))
    seconds = measure_seconds(partial(cross_validate, [KNNLearner(5)]))
    label = "KNN, k = 5, leave-one-out, 1,000 × 10"
    return [_format_comparison(label, usage, "Orange's kNN", seconds, "≤ 1×")]


def benchmark_distances() -> list[ResultRow]:
    """Time a distance matrix against NumPy broadcasting."""
    data = generate_interval_table(2000)
    usage = _measure_usage(partial(IntervalDistance("possible_degree"), data))
    _, lo, hi = interval_bounds(data)
    seconds = measure_seconds(partial(speed_baselines.compute_broadcast_distances, lo, hi))
    label = "`possible_degree` distances, 2,000 × 2,000 × 30"
    return [_format_comparison(label, usage, "NumPy broadcasting", seconds, "3× faster")]


def benchmark_batch_prediction() -> list[ResultRow]:
    """Time the prediction of many rows by KNN and PNN against Orange's kNN."""
    data = generate_interval_table(110_000)
    train, test = data[:10_000], data[10_000:]
    learners = IntervalKNNLearner(), IntervalPNNLearner()
    usages = {learner.name: _measure_usage(partial(learner(train), test)) for learner in learners}
    seconds = measure_seconds(partial(KNNLearner(5)(train), test))
    return [
        _format_comparison(
            f"{name}, predicting 100,000 from 10,000", usage, "Orange's kNN", seconds, "< 1 GB"
        )
        for name, usage in usages.items()
    ]


def benchmark_file_reading(has_text_cells: bool) -> list[ResultRow]:
    """Time `read_intervals` on text cells or on bound columns, against Orange's CSV reader."""
    names, lo, hi = interval_bounds(generate_interval_table(100_000))
    if has_text_cells:
        header, interval_format, layout = names, '"[%.4f, %.4f]"', "text cells"
    else:
        header = [f"{name}_{side}" for name in names for side in ("lo", "hi")]
        interval_format, layout = "%.4f,%.4f", "columns"
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        bounds = np.stack([lo, hi], axis=2).reshape(len(lo), -1)
        row_format = ",".join([interval_format] * len(names))
        np.savetxt(path, bounds, row_format, header=",".join(header), comments="")
        usage = _measure_usage(partial(read_intervals, path))
        seconds = measure_seconds(partial(Table, str(path)))
    label = f"Reading and pairing 100,000 × 30, as {layout}"
    return [_format_comparison(label, usage, "Orange's loading", seconds, "≤ 2×")]


def benchmark_reduct_enumeration() -> list[ResultRow]:
    """Time `all_reducts` on a table where it completes, and on one where it reaches its limit."""
    rows = []
    for row_count, attribute_count, limit, target in (
        (500, 20, 100_000, "≤ 2 s"),
        (2000, 40, 1000, "bounded"),
    ):
        data = generate_categorical_table(row_count, attribute_count)
        enumerate_reducts = partial(EXACT_REDUCT.all_reducts, data, limit)
        reducts = enumerate_reducts()
        extent = "all" if reducts.complete else "the limit"
        label = (
            f"{len(reducts):,} reducts ({extent}) of {row_count:,} × {attribute_count} categories"
        )
        rows.append(_format_without_baseline(label, _measure_usage(enumerate_reducts), target))
    return rows


def benchmark_memory_limit() -> list[ResultRow]:
    """Time an exact reduct within 1.5 GB, where a dense relation would take 2.8 GB as bits."""
    data = generate_interval_table(150_000, 6)
    resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000, 1_500_000_000))
    usage = _measure_usage(partial(EXACT_REDUCT.search, data))
    label = "Exact reduct, 150,000 × 6, capped at 1.5 GB"
    return [_format_without_baseline(label, usage, "finishes")]


# The keys are the names that --only accepts. Each job runs in a new process.
JOBS: dict[str, list[Callable[[], list[ResultRow]]]] = {
    "exact_reduct": [partial(benchmark_exact_reduct, class_count) for class_count in (3, 2, 50)],
    "categorical_reduct": [
        partial(benchmark_categorical_reduct, row_count) for row_count in (2000, 20_000, 200_000)
    ],
    "growth": [
        partial(benchmark_row_scaling, "Exact reduct", 5000, "≤ 120×, < 1.5 GB"),
        partial(benchmark_row_scaling, "Default search", 5000, "≤ 15×"),
        partial(benchmark_row_scaling, "Default search", 50_000, "≤ 15×, < 3 GB"),
        partial(benchmark_row_scaling, "Kernel model", 10_000, "≤ 15×, < 1.5 GB"),
        partial(benchmark_row_scaling, "Rules", 10_000, "≤ 15×"),
    ],
    "kernel_model": [benchmark_kernel_model],
    "aggregating": [benchmark_aggregation],
    "aggregating_long": [benchmark_long_format_aggregation],
    "lagging": [benchmark_lags],
    "wide": [benchmark_attribute_scaling],
    "under_memory_cap": [benchmark_memory_limit],
    "all_reducts": [benchmark_reduct_enumeration],
    "ten_fold": [
        partial(benchmark_ten_fold, class_count, missing_fraction)
        for class_count, missing_fraction in ((3, 0), (50, 0), (2, 0.1))
    ],
    "leave_one_out": [benchmark_leave_one_out],
    "distances": [benchmark_distances],
    "many_predictions": [benchmark_batch_prediction],
    "reading": [
        partial(benchmark_file_reading, has_text_cells=False),
        partial(benchmark_file_reading, has_text_cells=True),
    ],
}


def compare_with_baselines(job_names: list[str]) -> None:
    """Print the results of the named `JOBS`, or of all if `job_names` is empty."""
    columns = ["Job", "Seconds", "Peak MB", "Beside", "Seconds", "Ratio", "Target"]
    print_header("Beside the peers", columns)
    for name, jobs in JOBS.items():
        if job_names and name not in job_names:
            continue
        for job in jobs:
            for row in run_in_subprocess(job):
                print_row(row)


def benchmark_modes_and_measures(data_directory: Path | None) -> None:
    """Print the time of each mode's slowest similarity measure, relative to the exact reduct."""
    tables = {}
    for class_count, missing_fraction in (3, 0), (2, 0.1), (50, 0), (50, 0.1):
        name = f"2,000 × 30, {_format_table_options(class_count, missing_fraction)}"
        tables[name] = generate_interval_table(2000, 30, class_count, missing_fraction)
    tables["40 × 10"] = generate_interval_table(40, 10)
    if data_directory:
        tables |= load_labeled_tables(data_directory / "labelled", min_row_count=300)
    title = "Each mode's slowest measure, as a multiple of the exact reduct's time (target ≤ 3×)"
    print_header(title, ["Table", "Exact, seconds", *MODES])
    for name, data in tables.items():
        exact_seconds, cells = measure_seconds(partial(EXACT_REDUCT.search, data)), []
        for options in MODES.values():
            seconds_by_measure = {
                measure: measure_seconds(
                    partial(EntropyReduct(0.8, measure, **options).search, data), budget_seconds=0.4
                )
                for measure in MEASURES
            }
            slowest = max(seconds_by_measure, key=seconds_by_measure.__getitem__)
            cells.append(f"{seconds_by_measure[slowest] / exact_seconds:.1f}× ({slowest})")
        print_row([name, f"{exact_seconds:.3f}", *cells])
