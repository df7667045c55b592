"""The cross-validation loop."""

import numpy as np
from pytest import approx
from sklearn import model_selection
from sklearn.linear_model import LinearRegression

from orangecontrib.intervalrough.core.dataset import (
    Attribute,
    AttributeKind,
    IntervalDataset,
    Target,
)
from orangecontrib.intervalrough.core.model_selection.cross_validation import cross_val_predict
from orangecontrib.intervalrough.core.progress import use_progress_callback


def test_cross_val_predict_matches_scikit_learn():
    X, y = np.split(np.random.default_rng(0).normal(size=(30, 3)), [2], axis=1)
    dataset = IntervalDataset(
        (Attribute("a"), Attribute("b")), X.T, X.T, Target(AttributeKind.NUMBER, y)
    )
    folds = list(model_selection.KFold(4, shuffle=True, random_state=0).split(X))
    expected = model_selection.cross_val_predict(LinearRegression(), X, y, cv=folds)

    def fit_predict(train, test):
        return [LinearRegression().fit(train.lo.T, train.target.values).predict(test.lo.T)]

    test_indices, [y_pred] = cross_val_predict(fit_predict, dataset, folds)

    assert sorted(test_indices) == list(range(30))
    assert y_pred == approx(expected[test_indices])


def test_cross_val_predict_concatenates_each_output_of_forward_folds():
    values = np.array([1.0, 2, 4, 8, 16])
    folds = [(np.arange(2), np.array([3, 2])), (np.arange(4), np.array([4]))]
    progress = []

    with use_progress_callback(progress.append):
        test_indices, (differences, pairs) = cross_val_predict(
            lambda train, test: [test - train.sum(), np.c_[test, test]], values, folds
        )

    assert test_indices.tolist() == [3, 2, 4]
    assert differences.tolist() == [5, 1, 1]
    assert pairs.tolist() == [[8, 8], [4, 4], [16, 16]]
    assert progress == [0, 0.5]


def test_cross_val_predict_returns_no_outputs_without_folds():
    test_indices, outputs = cross_val_predict(lambda train, test: [test], np.arange(3), [])

    assert test_indices.tolist() == outputs == []
