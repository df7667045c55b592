"""The behavior that KNN and PNN have in common."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from orangecontrib.intervalrough.core.distances.definitions import DISTANCES
from orangecontrib.intervalrough.core.estimators.base import TrainingSet
from orangecontrib.intervalrough.core.estimators.neighbors.knn import KNN
from orangecontrib.intervalrough.core.estimators.neighbors.pnn import PNN

from ....helpers import reference
from ....helpers.strategies import VALUE_STRATEGIES, allow_missing, make_dataset, random_tables


def drop_unlabeled_rows(columns, classes):
    indices = [index for index, label in enumerate(classes) if label is not None]
    columns = [(kind, [values[index] for index in indices]) for kind, values in columns]
    return columns, [classes[index] for index in indices]


@pytest.mark.slow
@given(
    table=random_tables(),
    distance=st.sampled_from(list(DISTANCES)),
    k=st.integers(1, 14),
    sigma=st.sampled_from([0.4, 1, 5]),
    data=st.data(),
)
def test_predict_probabilities_equal_reference(table, distance, k, sigma, data):
    columns, classes = drop_unlabeled_rows(*table)
    # Only "bounds" specifies the scaling of a value outside the training range.
    value_strategies = [
        VALUE_STRATEGIES[kind] if distance == "bounds" else st.sampled_from(values)
        for kind, values in columns
    ]
    query = [data.draw(allow_missing(strategy)) for strategy in value_strategies]
    queries = make_dataset([(kind, [value]) for (kind, _), value in zip(columns, query)])
    distances = reference.compute_distances(columns, query, distance)
    training = TrainingSet(make_dataset(*table), distance)

    [actual_knn] = KNN(training, k).predict(queries, 3).probabilities
    [actual_pnn] = PNN(training, sigma).predict(queries, 3).probabilities

    assert actual_knn == approx(reference.predict_knn_proba(distances, classes, 3, k), abs=1e-9)
    assert actual_pnn == approx(reference.predict_pnn_proba(distances, classes, 3, sigma), abs=1e-7)


@pytest.mark.parametrize(("predictor_class", "hyperparameter"), [(PNN, 1), (KNN, 3)])
def test_predict_multiplies_votes_by_row_weights(predictor_class, hyperparameter):
    dataset = make_dataset([("number", [1, 1, 1, 1])], [0, 0, 0, 1])
    training = TrainingSet(replace(dataset, weights=np.array([1, 0, 1, 6.0])), "bounds")
    query = make_dataset([("number", [1])])

    [actual] = predictor_class(training, hyperparameter).predict(query, 2).probabilities

    assert actual == approx([0.25, 0.75])
