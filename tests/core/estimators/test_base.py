"""Validation of the training rows, and the invariances that every `Predictor` must have."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from orangecontrib.intervalrough import IntervalDataError
from orangecontrib.intervalrough.core.dataset import AttributeKind, Target
from orangecontrib.intervalrough.core.distances.definitions import DISTANCES
from orangecontrib.intervalrough.core.estimators.base import TrainingSet, find_labeled_rows
from orangecontrib.intervalrough.core.estimators.ensemble.model import KernelEnsemble
from orangecontrib.intervalrough.core.estimators.neighbors.knn import KNN
from orangecontrib.intervalrough.core.estimators.neighbors.nca import fit_attribute_weights
from orangecontrib.intervalrough.core.estimators.neighbors.pnn import PNN

from ...helpers.strategies import make_dataset, random_tables


@pytest.mark.parametrize("weight", [-2.0, np.nan, np.inf])
def test_find_labeled_rows_rejects_invalid_weight(weight):
    dataset = make_dataset([("number", [1, 2, 3])], [0, 1, 0])

    with pytest.raises(IntervalDataError, match=f"row 2 has weight {weight}"):
        find_labeled_rows(replace(dataset, weights=np.array([1, weight, 1])))


@pytest.mark.slow
@pytest.mark.parametrize("predictor_class", [KNN, PNN, KernelEnsemble])
@given(random_tables(), st.sampled_from(list(DISTANCES)), st.booleans(), st.randoms())
def test_predict_is_invariant_to_row_order_measurement_unit_and_class_codes(
    predictor_class, table, distance, is_weighted, rng
):
    def fit_predictor(dataset):
        if predictor_class is KernelEnsemble:
            return KernelEnsemble.fit(TrainingSet(dataset, "bounds"))
        training = TrainingSet(dataset, distance)
        if is_weighted and distance == "bounds":
            training.distance.set_weights(fit_attribute_weights(training))
        return predictor_class(training, None)

    dataset = make_dataset(*table)
    rescaled = dataset.select_rows(np.arange(len(dataset)))
    numeric_indices = dataset.find_attributes(AttributeKind.INTERVAL, AttributeKind.NUMBER)
    for bounds in rescaled.lo, rescaled.hi:
        bounds[numeric_indices] = bounds[numeric_indices] * 2.54 - 7
    new_codes = np.array([2, 0, 1, -1])  # the last keeps a missing class missing
    relabeled = replace(rescaled, target=Target(AttributeKind.CATEGORY, new_codes[dataset.classes]))
    shuffled = relabeled.select_rows(np.array(rng.sample(range(len(dataset)), len(dataset))))
    expected = fit_predictor(dataset).predict(dataset, 3).probabilities

    actual = fit_predictor(shuffled).predict(rescaled, 3).probabilities[:, new_codes[:3]]

    assert actual == approx(expected, abs=1e-6)
