"""Numeric and interval targets, from pairing to prediction."""

import pickle

import numpy as np
import pytest
from Orange.data import Domain, Table
from Orange.evaluation import R2, CrossValidation
from Orange.regression import LinearRegressionLearner
from pytest import approx

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDataError,
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPNNLearner,
    pair_intervals,
)

from .helpers.tables import get_bounds, make_raw_table, make_regression_table

parametrize_learners = pytest.mark.parametrize(
    "learner_class", [IntervalKernelLearner, IntervalKNNLearner, IntervalPNNLearner]
)
RAW_TABLE = make_raw_table({"a": [(1, 2), (3, 5)], "price": [(10, 20), (30, 70)]})


def pair_table_with_two_target_columns():
    a_lo, a_hi, price_lo, price_hi = RAW_TABLE.domain.attributes
    return pair_intervals(RAW_TABLE.transform(Domain([a_lo, a_hi], [price_lo, price_hi])))


@pytest.mark.parametrize(
    ("scored", "expected_y"),
    [("centre", [15, 50]), ("lower", [10, 30]), ("upper", [20, 70]), ("width", [10, 40])],
)
def test_pair_intervals_stores_interval_target_as_number_with_bounds_in_metas(
    scored, expected_y, tmp_path
):
    path = str(tmp_path / "table.tab")
    pair_intervals(RAW_TABLE, target="price", scored=scored).save(path)
    loaded = Table(path)

    for data in loaded, pair_intervals(loaded):
        assert data.Y.tolist() == expected_y
        assert list(get_bounds(data)) == ["a"]
        assert data.metas.tolist() == [[10, 20], [30, 70]]
        assert IntervalKNNLearner(1)(data)(RAW_TABLE) == approx(expected_y)


def test_pair_intervals_keeps_target_bounds_out_of_features():
    data = pair_table_with_two_target_columns()

    assert list(get_bounds(data)) == ["a"]
    assert data.Y.tolist() == [15, 50]
    assert list(EntropyReduct().search(data).scores) == ["a"]


@pytest.mark.parametrize("estimator_class", [IntervalKernelLearner, EntropyReduct])
def test_fit_rejects_target_bounds_among_features(estimator_class):
    data = pair_table_with_two_target_columns()
    domain = data.domain
    leaking_data = data.transform(Domain(domain.attributes + domain.metas, domain.class_var))

    with pytest.raises(IntervalDataError, match="give the answer away"):
        estimator_class()(leaking_data)


@pytest.mark.parametrize(
    ("values", "is_categorical"),
    [
        ([27806, 40230, 9900, 15000, 31000, 12], False),
        ([1, 2, 3, 1, 2, 3], True),
        ([100, 250, 4000] * 3, False),
        ([0, 1], True),
        (["$1,200", "$900", "$3,150", "n/a"], False),
    ],
)
def test_pair_intervals_infers_type_of_integer_target_unless_target_as_is_given(
    values, is_categorical
):
    table = make_raw_table({"y": values})

    assert pair_intervals(table, target="y").domain.has_discrete_class == is_categorical
    assert pair_intervals(table, target="y", target_as="class").domain.has_discrete_class
    assert not pair_intervals(table, target="y", target_as="number").domain.has_discrete_class


@pytest.mark.slow
@parametrize_learners
def test_predict_interval_is_accurate_after_pickling(learner_class):
    model = pickle.loads(pickle.dumps(learner_class()(make_regression_table(300))))
    test = make_regression_table(100, seed=1)

    lo, hi = model.predict_interval(test)

    assert (lo <= hi).all()
    assert np.sqrt(((np.c_[lo, hi] - test.metas) ** 2).mean()) < 9


@pytest.mark.slow
@parametrize_learners
def test_orange_cross_validation_scores_interval_target(learner_class):
    learners = [learner_class(), LinearRegressionLearner()]

    results = CrossValidation(k=3)(make_regression_table(150), learners)

    assert R2(results).min() > 0.8


@pytest.mark.slow
@parametrize_learners
def test_predict_interval_is_invariant_to_row_order_and_scales_with_target(learner_class):
    train, test = make_regression_table(80), make_regression_table(10, seed=1)
    rescaled = train[np.random.default_rng(0).permutation(80)].copy()
    with rescaled.unlocked():
        rescaled.Y *= 1000
        rescaled.metas *= 1000
    expected = 1000 * np.array(learner_class()(train).predict_interval(test))

    actual = np.array(learner_class()(rescaled).predict_interval(test))

    assert actual == approx(expected)


def test_entropy_reduct_selects_linear_and_quadratic_effects_on_interval_target():
    data = make_regression_table(300, noise_attribute_count=10)

    assert set(EntropyReduct().search(data).attributes) == {"size", "age"}


@pytest.mark.slow
def test_entropy_reduct_validate_has_lower_error_than_all_attributes_and_dummy_baseline():
    sweep = EntropyReduct().validate(make_regression_table(300, noise_attribute_count=10))

    assert sweep.score == "error"
    assert sweep.trials[0].quality < sweep.baseline < sweep.guessing


def test_entropy_reduct_rejects_preserve_entropy_for_interval_target():
    data = make_regression_table(300, noise_attribute_count=10)

    with pytest.raises(IntervalDataError, match="needs classes.*'Predict new rows'"):
        EntropyReduct(preserve="entropy").search(data)
