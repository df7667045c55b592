"""The accuracy and robustness of `IntervalKernelLearner`."""

import numpy as np
import pytest
from Orange.evaluation import CA, CrossValidation
from pytest import approx

from orangecontrib.intervalrough import IntervalKernelLearner

from .helpers.synthetic_tables import encode_yes_no, make_numeric_target_table, make_price_table
from .helpers.tables import (
    load_cancer_table,
    make_classification_table,
    make_duplicate_row_indices,
    make_interval_columns,
    make_interval_table,
    make_raw_table,
    make_regression_table,
)

pytestmark = pytest.mark.slow


def make_linear_trend_table(seed, offset=0):
    """Return a target that is linear in "a2", whose range is shifted by `offset`."""
    rng = np.random.default_rng(seed)
    centers = rng.uniform(0, 10, size=(5, 200))
    centers[2] += offset
    columns = make_interval_columns(centers, rng)
    return make_numeric_target_table(columns, 50 + 3 * centers[2] + rng.normal(size=200))


def test_kernel_learner_cross_validated_accuracy_on_cancer_data():
    results = CrossValidation(k=5)(load_cancer_table(), [IntervalKernelLearner()])

    assert CA(results)[0] > 0.94


def test_kernel_model_is_calibrated_and_weights_informative_attributes_highest():
    data = make_classification_table(3300, 12, class_separation=1)
    model, test = IntervalKernelLearner()(data[:300]), data[300:]

    y_pred, probabilities = model(test, model.ValueProbs)

    assert (y_pred == test.Y).mean() == approx(probabilities.max(axis=1).mean(), abs=0.05)
    weights = model.attribute_weights
    assert set(sorted(weights, key=weights.get)[-2:]) == {"a0", "a1"}


def test_kernel_learner_is_invariant_to_tripled_rows_and_stable_under_duplicates():
    data = make_classification_table(90, 3, class_separation=1)
    models = [IntervalKernelLearner()(data[indices]) for indices in make_duplicate_row_indices(90)]
    test = make_classification_table(1000, 3, class_separation=1, seed=1)

    expected, tripled, partly_duplicated = (model(test, model.Probs) for model in models)

    assert tripled == approx(expected)
    accuracy = (partly_duplicated.argmax(axis=1) == test.Y).mean()
    assert accuracy == approx((expected.argmax(axis=1) == test.Y).mean(), abs=0.03)
    assert partly_duplicated.max(axis=1).mean() < accuracy + 0.05


def test_kernel_model_extrapolates_interval_target_linearly():
    model = IntervalKernelLearner()(make_regression_table(200))

    lo, hi = model.predict_interval(make_raw_table({"size": [(10, 10)], "age": [(0, 0)]}))

    assert (lo + hi) / 2 == approx(300, rel=0.05)


def test_kernel_model_extrapolates_trend_and_gives_its_attribute_the_importance():
    model = IntervalKernelLearner()(make_linear_trend_table(0))
    test = make_linear_trend_table(1, offset=10)

    assert np.abs(model(test) - test.Y).mean() < 3
    assert model.importances["a2"] > 0.8
    assert sum(model.importances.values()) == approx(1)


@pytest.mark.parametrize("outlier", ["target", "negative target", "cell"])
def test_kernel_learner_is_robust_to_one_outlier(outlier):
    test = make_price_table(1)
    expected, _ = IntervalKernelLearner()(make_price_table(0)).predict_interval(test)

    actual, _ = IntervalKernelLearner()(make_price_table(0, outlier=outlier)).predict_interval(test)

    assert np.quantile(np.abs(np.log(actual / expected)), 0.95) < 0.2


def test_kernel_learner_finds_rare_class_among_many_rows():
    def make_table(seed, row_count):
        rng = np.random.default_rng(seed)
        centers, is_rare = rng.normal(size=(5, row_count)), np.arange(row_count) < 40
        centers[0, is_rare] = 6 + rng.random(40)
        return make_interval_table(make_interval_columns(centers, rng), encode_yes_no(is_rare))

    model, test = IntervalKernelLearner()(make_table(0, 20_000)), make_table(1, 400)

    assert (model(test) == test.Y).mean() > 0.98


@pytest.mark.parametrize("category_count", [65, 300])
def test_kernel_learner_uses_high_cardinality_attribute(category_count):
    rng, codes = np.random.default_rng(0), np.arange(8 * category_count) % category_count
    is_positive = (rng.random(category_count) < 0.5)[codes]
    columns = make_interval_columns(rng.normal(size=(2, len(codes))), rng)
    columns["shop"] = [f"s{code}" for code in codes]
    data = make_interval_table(columns, encode_yes_no(is_positive))
    train, test = data[: 6 * category_count], data[6 * category_count :]

    assert (IntervalKernelLearner()(train)(test) == test.Y).mean() > 0.95


def test_kernel_learner_combines_many_weak_attributes_in_few_rows():
    train, test = (
        make_classification_table(row_count, 150, 150, seed=row_count, class_separation=0.35)
        for row_count in (40, 200)
    )

    assert (IntervalKernelLearner()(train)(test) == test.Y).mean() > 0.85


def test_kernel_model_prediction_interval_respects_ceiling_of_target():
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(2, 800))
    target = (90 + 20 * centers[0]).clip(0, 100)
    data = make_numeric_target_table(make_interval_columns(centers, rng), target)

    _, upper_limits = IntervalKernelLearner()(data[:300]).predict_band(data[300:])

    assert upper_limits.max() == 100


def test_kernel_model_has_bounded_error_for_categories_with_one_row():
    rng = np.random.default_rng(0)
    codes = np.r_[np.arange(600) % 25, 25:35]
    sizes, brand_effects = rng.normal(size=610), 0.3 * rng.normal(size=35)
    prices = np.exp(10 + sizes + brand_effects[codes] + 0.1 * rng.normal(size=610))
    columns = make_interval_columns(sizes[None], rng, 0.05)
    columns["brand"] = [f"b{code}" for code in codes]
    data = make_numeric_target_table(columns, np.c_[prices, prices * rng.uniform(1, 1.1, 610)])

    lo, _ = IntervalKernelLearner()(data).predict_interval(data[600:])

    assert np.abs(np.log(lo / prices[600:])).max() < 0.7
