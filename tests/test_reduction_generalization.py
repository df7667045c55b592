"""The false positive rate and the power of `EntropyReduct`'s default, predictive search."""

from functools import partial

import numpy as np
import pytest

from orangecontrib.intervalrough import EntropyReduct

from .helpers.synthetic_tables import (
    add_time_column,
    make_noise_table,
    make_numeric_target_table,
    make_patient_table,
    make_price_table,
    make_random_walk_table,
)
from .helpers.tables import make_interval_columns, make_interval_table


def select_attributes(data):
    return EntropyReduct().search(data).attributes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make_table", "seed_count", "min_empty_count"),
    [
        (make_noise_table, 20, 18),
        (make_patient_table, 20, 18),
        (partial(make_patient_table, is_regression=True), 20, 18),
        (make_random_walk_table, 10, 9),
    ],
    ids=["noise", "subjects", "subjects regression", "random walks"],
)
def test_search_selects_no_attribute_in_noise(make_table, seed_count, min_empty_count):
    selections = [select_attributes(make_table(seed)) for seed in range(seed_count)]

    assert sum(not attributes for attributes in selections) >= min_empty_count


@pytest.mark.slow
def test_search_selects_real_attribute_of_subjects():
    tables = [make_patient_table(seed, class_separation=4) for seed in range(10)]

    assert sum("a0" in select_attributes(table) for table in tables) >= 9


@pytest.mark.parametrize("seed", range(5))
def test_search_selects_lagged_target_of_short_random_walk(seed):
    rng = np.random.default_rng(seed)
    walks = rng.normal(size=(5, 201)).cumsum(axis=1)
    data = make_numeric_target_table(make_interval_columns(walks[:, :-1], rng), walks[0, 1:])

    assert "a0" in select_attributes(add_time_column(data))


@pytest.mark.parametrize("outlier", ["target", "negative target", "cell"])
def test_search_is_robust_to_one_outlier(outlier):
    assert set(select_attributes(make_price_table(0, outlier=outlier))) == {"a0", "a1"}


def test_search_adds_weak_attributes_for_many_classes_up_to_max_attributes():
    rng, classes = np.random.default_rng(0), np.arange(100) % 10
    centers = rng.normal(size=(24, 100))
    centers[:12] += 1.2 * rng.normal(size=(12, 10))[:, classes]
    labels = [f"c{code}" for code in classes]
    data = make_interval_table(make_interval_columns(centers, rng), labels)

    reduct = EntropyReduct().search(data)

    informative_count = sum(int(name[1:]) < 12 for name in reduct.attributes)
    assert reduct.added
    assert informative_count >= 8
    assert len(reduct.attributes) - informative_count <= 2
    assert len(EntropyReduct(max_attributes=5).search(data).attributes) == 5
