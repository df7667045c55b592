"""The default reduct search against RFE, mRMR and the lasso, and on synthetic tables."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from Orange.data import ContinuousVariable, Table
from sklearn.feature_selection import f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import lasso_path
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalKernelLearner,
    IntervalPNNLearner,
    interval_bounds,
    pair_intervals,
)
from orangecontrib.intervalrough.data.table.builders import select_table_attributes

from . import baseline_learners
from .cross_validation import make_classification_folds
from .datasets import MIN_K_FOLD_ROW_COUNT, build_raw_table, load_labeled_tables
from .regression import (
    compute_bound_rmse,
    load_interval_target_tables,
    make_bounds_predictor,
    make_regression_folds,
)
from .result_tables import print_grouped_table, print_header, print_row


def _compute_imputed_centers(data: Table) -> np.ndarray:
    _, lo, hi = interval_bounds(data)
    return np.where(np.isnan(lo), np.nanmean(lo + hi, axis=0), lo + hi) / 2


def _score_by_rfe(data: Table) -> np.ndarray:
    """Score by recursive feature elimination with a random forest, a quarter at each step."""
    x, attribute_indices = baseline_learners.build_feature_matrix(data)
    x = SimpleImputer(strategy="median", keep_empty_features=True).fit_transform(x)
    remaining = np.unique(attribute_indices)
    eliminated: list[int] = []
    while len(remaining) > 1:
        is_used = np.isin(attribute_indices, remaining)
        forest = baseline_learners.make_random_forest().fit(x[:, is_used], data.Y)
        importances = np.bincount(attribute_indices[is_used], forest.feature_importances_)
        remaining = remaining[importances[remaining].argsort()]
        drop_count = max(len(remaining) // 4, 1)
        eliminated.extend(remaining[:drop_count])
        remaining = remaining[drop_count:]
    return np.argsort([*eliminated, *remaining])


def _score_by_mrmr(data: Table) -> np.ndarray:
    """Score by mRMR order: the F statistic over the mean correlation with the selected ones."""
    transformer = QuantileTransformer(n_quantiles=200, random_state=0)
    x = transformer.fit_transform(_compute_imputed_centers(data))
    relevance = np.nan_to_num(f_classif(x, data.Y)[0])
    redundancy = np.nan_to_num(np.abs(np.corrcoef(x.T)), nan=1).clip(1e-3)
    selected = [int(relevance.argmax())]
    while len(selected) < x.shape[1]:
        quotients = relevance / redundancy[selected].mean(axis=0)
        quotients[selected] = -np.inf
        selected.append(int(quotients.argmax()))
    return np.argsort(selected[::-1])


def _score_by_lasso(data: Table) -> np.ndarray:
    """Score by how early an attribute enters the lasso path for the one-hot classes."""
    x, attribute_indices = baseline_learners.build_feature_matrix(data)
    x = make_pipeline(
        SimpleImputer(keep_empty_features=True),
        QuantileTransformer(n_quantiles=200, random_state=0),
        StandardScaler(),
    ).fit_transform(x)
    y_onehot = np.equal.outer(data.Y, np.unique(data.Y)).astype(float)
    coefficients = lasso_path(x, y_onehot - y_onehot.mean(axis=0), eps=0.02)[1]
    active_counts = (coefficients != 0).any(axis=0).sum(axis=1)
    return np.array(
        [active_counts[attribute_indices == index].max() for index in np.unique(attribute_indices)]
    )


# Each returns (attribute_count,) scores, the highest for the best attribute.
FEATURE_SCORERS: dict[str, Callable[[Table], np.ndarray]] = {
    "Forest RFE": _score_by_rfe,
    "mRMR": _score_by_mrmr,
    "L1": _score_by_lasso,
}
# Each dataset takes 25 fits of the kernel model.
_MAX_TRAINING_ROW_COUNT = 1000
_NOISE_ATTRIBUTE_COUNT = 10


def _cross_validate_selectors(data: Table) -> list[float]:
    """Return the accuracy with all attributes and after each selector, and the percentage kept.

    Selection runs within each fold, and each baseline keeps as many attributes as the reduct.
    """
    correct_counts, kept_fractions = np.zeros(2 + len(FEATURE_SCORERS)), []
    rng = np.random.default_rng(0)
    for train_indices, test_indices in make_classification_folds(data):
        train = data[rng.permutation(train_indices)[:_MAX_TRAINING_ROW_COUNT]]
        test = data[test_indices]
        # Only the intervals are kept, as every selector supports those.
        names = np.array(interval_bounds(train)[0])
        train = select_table_attributes(train, names)
        reduced = EntropyReduct()(train)
        reduct_size = len(interval_bounds(reduced)[0])
        kept_fractions.append(reduct_size / len(names))
        tables = [train, reduced]
        for score_features in FEATURE_SCORERS.values():
            best_indices = np.argsort(-score_features(train), kind="stable")[:reduct_size]
            tables.append(select_table_attributes(train, names[best_indices]))
        correct_counts += [
            (IntervalKernelLearner()(table)(test) == test.Y).sum() for table in tables
        ]
    return [*100 * correct_counts / len(data), 100 * np.mean(kept_fractions)]


def compare_with_feature_rankings(data_directory: Path) -> None:
    """Print the kernel model's accuracy after the default search and after `FEATURE_SCORERS`."""
    tables = load_labeled_tables(
        data_directory / "labelled", MIN_K_FOLD_ROW_COUNT, min_attribute_count=8
    )
    columns = ["Data", "All", "Default", *FEATURE_SCORERS, "Kept, %"]
    rows = {name: _cross_validate_selectors(data) for name, data in tables.items()}
    print_grouped_table("Accuracy of the kernel model after selection, %", columns, rows, tables)


def generate_planted_table(kind: str, seed: int, row_count: int, attribute_count: int) -> Table:
    """Return noise with a signal in the signs of a0 and a1 ("xor") or the width of a0 ("width").

    Any other `kind` gives random labels.
    """
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(row_count, attribute_count))
    radii = rng.uniform(0, 0.3, (row_count, attribute_count))
    y = rng.integers(2, size=row_count)
    if kind == "xor":
        y = (centers[:, 0] * centers[:, 1] > 0).astype(int)
    if kind == "width":
        radii[:, 0] = rng.uniform(0.05, 0.15, row_count) + 0.1 * y
    return pair_intervals(build_raw_table(centers - radii, centers + radii, y))


def benchmark_planted_tables() -> None:
    """Print for how many of 20 seeds the default search returns exactly the planted attributes."""
    print_header("Tables with a known answer", ["Table", "Exactly that answer, of 20"])
    for kind, row_count, attribute_count, expected_names in (
        *(("random labels", row_count, 20, set()) for row_count in (40, 200, 2000)),
        ("xor", 500, 30, {"a0", "a1"}),
        ("width", 300, 20, {"a0"}),
    ):
        tables = (
            generate_planted_table(kind, seed, row_count, attribute_count) for seed in range(20)
        )
        match_count = sum(
            set(EntropyReduct().search(data).attributes) == expected_names for data in tables
        )
        print_row([f"{kind}, {row_count:,} × {attribute_count}", match_count])


def add_noise_intervals(data: Table, seed: int = 0) -> Table:
    """Return `data` with `_NOISE_ATTRIBUTE_COUNT` more intervals, of uniform random bounds."""
    rng = np.random.default_rng(seed)
    lo, hi = np.sort(rng.random((2, len(data), _NOISE_ATTRIBUTE_COUNT)), axis=0)
    for index in range(_NOISE_ATTRIBUTE_COUNT):
        for role, values in ("lo", lo), ("hi", hi):
            variable = ContinuousVariable(f"noise {index}_{role}")
            variable.attributes["interval"] = f"{role}:noise {index}"
            data = data.add_column(variable, values[:, index])
    return data


def benchmark_interval_targets(data_directory: Path) -> None:
    """Print the RMSE after selection among added noise, relative to that without the noise."""
    title = (
        "Range targets with ten noise intervals: RMSE after selection, over that of the real ones"
    )
    print_header(title, ["Data", "Real kept", "Noise kept", "PNN", "Kernel"])
    for name, data in load_interval_target_tables(data_directory).items():
        noisy_data, folds = add_noise_intervals(data), make_regression_folds(name, data)
        ratio_texts = []
        for learner_class in IntervalPNNLearner, IntervalKernelLearner:
            predict_reduced = make_bounds_predictor(learner_class(preprocessors=EntropyReduct()))
            reduced_rmse = compute_bound_rmse(predict_reduced, noisy_data, folds)
            baseline_rmse = compute_bound_rmse(make_bounds_predictor(learner_class()), data, folds)
            ratio_texts.append(f"{(reduced_rmse / baseline_rmse).mean():.2f}")
        reduct = EntropyReduct().search(noisy_data)
        noise_count = sum(attribute.startswith("noise") for attribute in reduct.attributes)
        original_count = len(reduct.scores) - _NOISE_ATTRIBUTE_COUNT
        kept_text = f"{len(reduct.attributes) - noise_count} of {original_count}"
        print_row([f"{name} ({len(data):,} rows)", kept_text, noise_count, *ratio_texts])
