"""PNN's numerical robustness and priors, and its approximations for large training sets."""

import pickle

import numpy as np
import pytest
from pytest import approx

from orangecontrib.intervalrough import IntervalPNNLearner
from orangecontrib.intervalrough.core.estimators.base import TrainingSet
from orangecontrib.intervalrough.core.estimators.neighbors import pnn
from orangecontrib.intervalrough.core.estimators.neighbors.pnn import PNN

from ....helpers.strategies import make_dataset
from ....helpers.tables import copy_and_modify, make_classification_table, make_regression_table

LARGE_ROW_COUNT = 2200


def make_class_table(row_count, seed):
    return make_classification_table(row_count, 12, seed=seed, class_separation=1)


def make_incomplete_table(row_count, seed):
    return copy_and_modify(make_class_table(row_count, seed), lambda x: x[::7, 2:4].fill(np.nan))


def make_interval_target_table(row_count, seed):
    return make_regression_table(row_count, seed, noise_attribute_count=8)


@pytest.mark.parametrize("sigma", [1e-300, 1e-9, 1e-3])
def test_pnn_predicts_nearest_class_for_tiny_sigma_or_distant_query(sigma):
    training = TrainingSet(make_dataset([("number", [0, 1, 10])], [0, 0, 1]), "hausdorff")

    prediction = PNN(training, sigma).predict(make_dataset([("number", [2, 1e9])]), 2)

    assert prediction.probabilities.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(("equal_priors", "expected"), [(False, [0.75, 0.25]), (True, [0.5, 0.5])])
def test_pnn_predicts_priors_for_identical_rows(equal_priors, expected):
    training = TrainingSet(make_dataset([("number", [1, 1, 1, 1])], [0, 0, 0, 1]), "bounds")
    query = make_dataset([("number", [1])])

    [actual] = PNN(training, 1, equal_priors=equal_priors).predict(query, 2).probabilities

    assert actual == approx(expected)


@pytest.mark.parametrize(
    "make_table", [make_class_table, make_incomplete_table, make_interval_target_table]
)
def test_large_pnn_approximates_double_precision_grid_search(make_table, monkeypatch):
    train, test = make_table(LARGE_ROW_COUNT, 0), make_table(100, 1)

    def predict_values(model):
        return model.predict_proba(test) if test.domain.has_discrete_class else model(test)

    fast_model = IntervalPNNLearner()(train)
    with monkeypatch.context() as patch:
        patch.setattr(pnn, "_LARGE_TRAINING_ROW_COUNT", 10**9)
        exact_model = IntervalPNNLearner()(train)

    actual, expected = predict_values(fast_model), predict_values(exact_model)
    assert fast_model.sigma == exact_model.sigma
    assert actual == approx(expected, rel=1e-4, abs=1e-5)
    assert (actual != expected).any(), "single precision was not used"
    assert predict_values(pickle.loads(pickle.dumps(fast_model))) == approx(actual, rel=1e-9)


def test_large_pnn_recomputes_underflowed_votes_in_double_precision(monkeypatch):
    train, test = make_class_table(LARGE_ROW_COUNT, 0), make_classification_table(20, 12, seed=1)
    model = IntervalPNNLearner()(train)
    expected = IntervalPNNLearner(model.sigma)(train).predict_proba(test)

    monkeypatch.setattr(pnn, "_MIN_SINGLE_PRECISION_SCORE", np.inf)

    assert model.predict_proba(test) == approx(expected, abs=1e-12)


def test_large_pnn_gives_constant_attribute_zero_importance():
    table = make_classification_table(LARGE_ROW_COUNT, 12)

    model = IntervalPNNLearner()(copy_and_modify(table, lambda x: x[:, -2:].fill(3)))

    assert model.importances["a11"] == 0 < model.importances["a0"]
