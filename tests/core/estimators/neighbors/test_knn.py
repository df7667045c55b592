"""KNN's neighbor search and tie-breaking."""

import numpy as np
import pytest
from pytest import approx

from orangecontrib.intervalrough.core.distances.fitted_distance import FittedDistance
from orangecontrib.intervalrough.core.distances.matrix import compute_cross_distances
from orangecontrib.intervalrough.core.estimators.base import TrainingSet
from orangecontrib.intervalrough.core.estimators.neighbors.knn import KNN

from ....helpers import reference
from ....helpers.strategies import make_dataset


@pytest.mark.parametrize("distance", ["bounds", "possible_degree"])
@pytest.mark.parametrize("missing_fraction", [0, 0.2])
def test_knn_with_tiled_screening_equals_brute_force_reference(distance, missing_fraction):
    rng, row_count = np.random.default_rng(1), 1500
    columns = [
        ("interval", [None if rng.random() < missing_fraction else (lo, lo + 9) for lo in bounds])
        for bounds in rng.integers(40, size=(3, row_count)).tolist()
    ]
    columns.append(("category", rng.integers(2, size=row_count).tolist()))
    dataset = make_dataset(columns, rng.integers(3, size=row_count).tolist())
    matrix = compute_cross_distances(FittedDistance(dataset, distance), dataset, dataset)[0]
    expected = [
        reference.predict_knn_proba(distances, dataset.classes, 3, 7)
        for distances in matrix[::50].tolist()
    ]

    actual = KNN(TrainingSet(dataset, distance), 7).predict(dataset, 3).probabilities

    assert actual[::50] == approx(np.array(expected), abs=1e-9)


@pytest.mark.parametrize("classes", [[0, 1], [1, 0]])
def test_knn_breaks_vote_tie_by_distance(classes):
    knn = KNN(TrainingSet(make_dataset([("number", [0, 10])], classes), "bounds"), 2)

    prediction = knn.predict(make_dataset([("number", [2, 9])]), 2)

    assert prediction.classes.tolist() == classes
    assert prediction.probabilities == approx(0.5)
