"""The selection of k and sigma."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.intervalrough.core.estimators.base import TrainingSet
from orangecontrib.intervalrough.core.estimators.neighbors.knn import KNN
from orangecontrib.intervalrough.core.estimators.neighbors.pnn import PNN
from orangecontrib.intervalrough.core.estimators.neighbors.tuning import (
    find_first_minimum,
    minimize_golden_section,
)

from ....helpers.strategies import make_dataset


@given(st.integers(1, 25), st.floats(-3, 28), st.floats(0.1, 10), st.floats(0, 3))
def test_minimize_golden_section_finds_first_minimum_within_8_evaluations(
    candidate_count, optimum, slope, plateau_width
):
    offsets = np.arange(candidate_count) - round(optimum)
    errors = np.maximum(-slope * offsets, (offsets - plateau_width).clip(0)).round(3)
    evaluated_indices = []

    def compute_errors(indices):
        evaluated_indices.extend(indices)
        return errors[indices]

    actual = minimize_golden_section(compute_errors, candidate_count)

    assert actual == find_first_minimum(errors)
    assert len(set(evaluated_indices)) == len(evaluated_indices) <= 8


def test_tuned_k_and_sigma_are_larger_for_noisy_classes():
    columns = [("number", list(range(200)))]
    clean_classes = [value // 20 % 2 for value in range(200)]
    noisy_classes = np.random.default_rng(0).integers(2, size=200).tolist()
    clean = TrainingSet(make_dataset(columns, clean_classes), "bounds")
    noisy = TrainingSet(make_dataset(columns, noisy_classes), "bounds")

    assert KNN(clean, None).k <= 5 < KNN(noisy, None).k
    assert PNN(clean, None).sigma < PNN(noisy, None).sigma
