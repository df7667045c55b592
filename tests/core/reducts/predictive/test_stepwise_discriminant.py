"""Stepwise discriminant analysis."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import f_oneway

from orangecontrib.intervalrough import pair_intervals
from orangecontrib.intervalrough.core.reducts.predictive.stepwise_discriminant import (
    _compute_anova_p_values,
    select_additional_attributes,
)
from orangecontrib.intervalrough.data.table.arrays import build_dataset

from ....helpers.tables import make_classification_table, make_raw_table


def make_weak_signal_dataset(attribute_count, seed=0):
    """Return 300 rows, whose first three attributes are informative."""
    return build_dataset(
        make_classification_table(
            300, attribute_count, informative_count=3, seed=seed, class_separation=1
        )
    )


def make_rare_class_dataset(seed):
    """Return eight attributes, of which the first two are shifted in 2.5% of the rows."""
    rng, is_rare = np.random.default_rng(seed), np.arange(2000) < 50
    columns = {f"x{j}": rng.normal(size=2000) + 0.9 * is_rare * (j < 2) for j in range(8)}
    columns["class"] = np.where(is_rare, "ill", "well").tolist()
    return build_dataset(pair_intervals(make_raw_table(columns), target="class"))


def test_compute_anova_p_values_equals_scipy_f_oneway():
    rng, classes = np.random.default_rng(0), np.arange(40) % 4
    x, y = rng.normal(size=(40, 5)) + 0.3 * classes[:, None], np.eye(4)[classes]
    expected = f_oneway(*(x[classes == code] for code in range(4))).pvalue

    actual = _compute_anova_p_values(x - x.mean(axis=0), y - y.mean(axis=0), 39)

    assert actual == approx(expected)


@pytest.mark.slow
def test_select_additional_attributes_adds_informative_attributes_and_rarely_noise():
    selections = [
        select_additional_attributes(make_weak_signal_dataset(20, seed), [0], np.ones(20), 20)
        for seed in range(20)
    ]

    assert sum(sorted(selection) == [1, 2] for selection in selections) >= 18


@pytest.mark.slow
def test_select_additional_attributes_finds_a_rare_class_predictor_only_with_equal_priors():
    datasets = [make_rare_class_dataset(seed) for seed in range(10)]

    def count_detections(equal_priors):
        return sum(
            select_additional_attributes(dataset, [0], np.ones(8), 7, equal_priors) == [1]
            for dataset in datasets
        )

    assert count_detections(equal_priors=True) >= 8
    assert count_detections(equal_priors=False) <= 2


def test_select_additional_attributes_skips_an_expensive_attribute():
    costs = np.array([1, 1000, 1, 1])

    assert select_additional_attributes(make_weak_signal_dataset(4), [0], costs, 3) == [2]
