"""Errors on interval targets against extra trees and CCRM, and prediction interval coverage."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from Orange.base import Learner
from Orange.data import Table
from sklearn.model_selection import KFold, LeaveOneOut, TimeSeriesSplit

from orangecontrib.intervalrough import (
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPNNLearner,
    interval_bounds,
    read_intervals,
)
from orangecontrib.intervalrough.data.table.arrays import extract_target

from . import baseline_learners
from .cross_validation import FoldIndices
from .datasets import MIN_K_FOLD_ROW_COUNT, load_labeled_tables
from .result_tables import compute_geometric_mean, print_grouped_table, print_header, print_row

BoundsPredictor = Callable[[Table, Table], np.ndarray]
"""Maps a training table and a test table to (test_row_count, 2) predicted bounds."""


def _get_target_bounds(data: Table) -> np.ndarray:
    return extract_target(data).values


def load_interval_target_tables(data_directory: Path) -> dict[str, Table]:
    """Read the datasets in the subdirectory ``range_targets``, and return them by name."""
    paths = sorted((data_directory / "range_targets").glob("*.csv"))
    return {path.stem: read_intervals(path, "target") for path in paths}


def load_k_fold_tables(data_directory: Path) -> dict[str, Table]:
    """Return the labeled rows of each regression dataset that has enough for k-fold validation.

    These are the interval-target datasets, the car prices, and each classification dataset with
    its last interval as the target.
    """
    tables = load_interval_target_tables(data_directory)
    car_prices_path = data_directory / "studies" / "car_prices.csv"
    tables["car_prices"] = read_intervals(car_prices_path, "Cars Prices")
    directory = data_directory / "labelled"
    labeled_tables = load_labeled_tables(directory, MIN_K_FOLD_ROW_COUNT, min_attribute_count=4)
    for name, data in labeled_tables.items():
        target_name = interval_bounds(data)[0][-1]
        tables[name] = read_intervals(directory / f"{name}.csv", target_name)
    tables = {name: data[extract_target(data).is_observed] for name, data in tables.items()}
    return {name: data for name, data in tables.items() if len(data) >= MIN_K_FOLD_ROW_COUNT}


def make_regression_folds(name: str, data: Table) -> FoldIndices:
    """Return time series splits for stock prices, leave-one-out for few rows, or else 5-fold."""
    if "stock" in name:
        return list(TimeSeriesSplit(5).split(data.X))
    if len(data) < MIN_K_FOLD_ROW_COUNT:
        return list(LeaveOneOut().split(data.X))
    return list(KFold(5, shuffle=True, random_state=0).split(data.X))


def _compute_residuals(predict: BoundsPredictor, data: Table, folds: FoldIndices) -> np.ndarray:
    """Return the (test_row_count, 2) out-of-fold predictions minus the true bounds."""
    residuals = []
    for train_indices, test_indices in folds:
        test = data[test_indices]
        residuals.append(predict(data[train_indices], test) - _get_target_bounds(test))
    return np.vstack(residuals)


def compute_bound_rmse(predict: BoundsPredictor, data: Table, folds: FoldIndices) -> np.ndarray:
    """Return the cross-validated RMSE of the lower bound and of the upper bound."""
    return np.sqrt(np.nanmean(_compute_residuals(predict, data, folds) ** 2, axis=0))


def _compute_error_metrics(predict: BoundsPredictor, data: Table, folds: FoldIndices) -> np.ndarray:
    """Return the mean absolute error, median absolute error and RMSE, pooling both bounds."""
    errors = np.abs(_compute_residuals(predict, data, folds))
    return np.array([errors.mean(), np.median(errors), np.sqrt((errors**2).mean())])


def make_bounds_predictor(learner: Learner) -> BoundsPredictor:
    """Return a predictor that fits one of the add-on's learners."""
    return lambda train, test: np.transpose(learner(train).predict_interval(test))


def _wrap_baseline(predict: Callable[[Table, np.ndarray, Table], np.ndarray]) -> BoundsPredictor:
    return lambda train, test: predict(train, _get_target_bounds(train), test)


# The last is the reference in `compare_with_extra_trees`.
REGRESSORS = {
    "Kernel": make_bounds_predictor(IntervalKernelLearner()),
    "PNN": make_bounds_predictor(IntervalPNNLearner()),
    "KNN": make_bounds_predictor(IntervalKNNLearner()),
    "CCRM": _wrap_baseline(baseline_learners.predict_with_ccrm),
    "Extra trees on logarithms": _wrap_baseline(baseline_learners.predict_with_log_extra_trees),
    "Extra trees": _wrap_baseline(baseline_learners.predict_with_extra_trees),
}


def compare_with_extra_trees(data_directory: Path) -> None:
    """Print three error metrics of `REGRESSORS` as ratios to those of extra trees."""
    tables, error_ratios = load_k_fold_tables(data_directory), {}
    for name, data in tables.items():
        folds = make_regression_folds(name, data)
        errors = np.array(
            [_compute_error_metrics(predict, data, folds) for predict in REGRESSORS.values()]
        )
        error_ratios[name] = errors[:-1] / errors[-1]
    columns = ["Data", *list(REGRESSORS)[:-1]]
    for index, metric_name in enumerate(["Mean absolute error", "Median absolute error", "RMSE"]):
        print_grouped_table(
            f"{metric_name}, over that of extra trees",
            columns,
            {name: ratios[:, index] for name, ratios in error_ratios.items()},
            tables,
            means_only=index > 0,
            mean_function=compute_geometric_mean,
        )


def _measure_coverage(data: Table, folds: FoldIndices) -> list[float]:
    """Return the coverage in percent: overall, and in the lower and upper half by prediction."""
    is_covered, centers = [], []
    for train_indices, test_indices in folds:
        model, test = IntervalKernelLearner()(data[train_indices]), data[test_indices]
        y_true, (lo, hi) = _get_target_bounds(test), model.predict_band(test)
        is_covered.extend((lo <= y_true[:, 0]) & (y_true[:, -1] <= hi))
        centers.extend(np.mean(model.predict_interval(test), axis=0))
    halves = np.array_split(np.array(is_covered)[np.argsort(centers)], 2)
    return [100 * np.mean(mask) for mask in (is_covered, *halves)]


def benchmark_prediction_intervals(data_directory: Path) -> None:
    """Print the empirical coverage of the kernel model's 90% conformal prediction intervals."""
    tables = load_k_fold_tables(data_directory)
    rows = {
        name: _measure_coverage(data, make_regression_folds(name, data))
        for name, data in tables.items()
    }
    columns = ["Data", "All rows", "The lower predictions", "The higher ones"]
    print_grouped_table("Ranges that the kernel model's 90% band held, %", columns, rows, tables)


def compare_with_ccrm(data_directory: Path) -> None:
    """Print the RMSE on the small interval-target datasets as ratios to that of CCRM."""
    methods = ["Kernel", "PNN", "KNN", "Extra trees"]
    print_header("RMSE on the small sets, over CCRM's", ["Data", *methods, "CCRM's, lower / upper"])
    for name, data in load_interval_target_tables(data_directory).items():
        if len(data) >= MIN_K_FOLD_ROW_COUNT:
            continue
        folds = make_regression_folds(name, data)
        ccrm_rmse = compute_bound_rmse(REGRESSORS["CCRM"], data, folds)
        errors = (compute_bound_rmse(REGRESSORS[method], data, folds) for method in methods)
        ratio_texts = [f"{compute_geometric_mean(rmse / ccrm_rmse):.2f}" for rmse in errors]
        print_row([name, *ratio_texts, f"{ccrm_rmse[0]:.4g} / {ccrm_rmse[1]:.4g}"])
