import numpy as np
import pytest

from orangecontrib.intervalrough.core.dataset import (
    Attribute,
    AttributeKind,
    GroupLabels,
    IntervalDataset,
    Target,
)
from orangecontrib.intervalrough.core.estimators.base import TrainingSet
from orangecontrib.intervalrough.core.estimators.neighbors.knn import KNN
from orangecontrib.intervalrough.core.model_selection.confidence_intervals import (
    compute_satterthwaite_degrees_of_freedom,
)
from orangecontrib.intervalrough.core.model_selection.groups import assign_groups
from orangecontrib.intervalrough.core.model_selection.metrics import compute_primary_score

ATTRIBUTES = tuple(Attribute(f"a{index}", AttributeKind.NUMBER) for index in range(4))


def make_dataset(rng, group_sizes, metric, correlation):
    subjects = np.repeat(np.arange(len(group_sizes)), group_sizes)
    values = np.sqrt(correlation) * rng.normal(size=(5, len(group_sizes)))[:, subjects]
    values += np.sqrt(1 - correlation) * rng.normal(size=values.shape)
    x, noise = values[:4], values[4]
    if metric == "accuracy":
        classes = rng.permutation(np.arange(len(group_sizes)) % 2)[subjects]
        x[:2] += classes
        target = Target(AttributeKind.CATEGORY, classes)
    else:
        y = x[0] + noise if correlation else np.exp(x[0] / 2 + noise)
        target = Target(AttributeKind.NUMBER, y[:, None])
    labels = GroupLabels("subjects", subjects.astype(float), "subject") if correlation else None
    return IntervalDataset(ATTRIBUTES, x, x, target, None, labels)


def fit_predict(train, test):
    prediction = KNN(TrainingSet(train), 3).predict(test, 2)
    return prediction.lo[:, None] if train.classes is None else prediction.classes.astype(int)


@pytest.mark.parametrize("group_sizes", [[5] * 12, [100, 100] + [3] * 30, [1, 9]])
def test_satterthwaite_degrees_of_freedom_match_the_dense_formula(group_sizes):
    w = np.array(group_sizes) / sum(group_sizes)
    residual_maker = np.eye(len(w)) - w
    form = residual_maker.T @ np.diag(w**2 / (1 - w)) @ residual_maker

    actual = compute_satterthwaite_degrees_of_freedom(w)

    assert actual == pytest.approx(np.trace(form) ** 2 / (form**2).sum())


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["accuracy", "error"])
@pytest.mark.parametrize(
    ("group_sizes", "correlation"),
    [([1] * 60, 0), ([15] * 6, 0.7), ([100, 100] + [3] * 30, 0.8)],
    ids=["60 rows", "6 subjects", "unequal subjects"],
)
def test_compute_margin_covers_the_score_on_new_data(group_sizes, correlation, metric):
    rng = np.random.default_rng(7)
    population = make_dataset(rng, [1] * 3000, metric, correlation)
    population_groups, is_covered = assign_groups(population), []
    for _ in range(200):
        dataset = make_dataset(rng, group_sizes, metric, correlation)
        groups, y_true = assign_groups(dataset), dataset.target.values
        y_pred = np.empty_like(y_true)
        for train, test in groups.split_folds():
            y_pred[test] = fit_predict(dataset.select_rows(train), dataset.select_rows(test))
        estimate = compute_primary_score(metric, y_true, y_pred, groups)
        expected = compute_primary_score(
            metric, population.target.values, fit_predict(dataset, population), population_groups
        )
        is_covered.append(abs(estimate.value - expected.value) <= estimate.compute_margin(groups))

    assert np.mean(is_covered) >= 0.9
