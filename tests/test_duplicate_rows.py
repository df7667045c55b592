"""Rows with equal features: their frequencies are fitted, and they never leak into a score."""

import pickle

import numpy as np
import pytest
from Orange.data import Table
from pytest import approx

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPNNLearner,
    IntervalRulesLearner,
    validate_intervals,
)
from orangecontrib.intervalrough.core.inspection.feature_importance import (
    compute_contributions,
    make_perturbed_predict_function,
)
from orangecontrib.intervalrough.core.preprocessing import duplicates

from .helpers.synthetic_tables import encode_yes_no, make_numeric_target_table
from .helpers.tables import make_interval_columns, make_interval_table

PRODUCT_COUNT = 30
DISTANCE_LEARNER_TYPES = [IntervalKernelLearner, IntervalKNNLearner, IntervalPNNLearner]


@pytest.fixture(params=[*DISTANCE_LEARNER_TYPES, IntervalRulesLearner])
def learner(request):
    return request.param()


def select_column_rows(columns, row_indices):
    return {name: np.asarray(values)[row_indices] for name, values in columns.items()}


def make_sales(seed, *, is_predictable=True, is_regression=False):
    """Return 1,200 training and 2,000 test sales of 30 products, with claim rates of 80% or 20%.

    The rate follows "a0" if `is_predictable`, and is otherwise drawn for each product.
    """
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(5, PRODUCT_COUNT))
    products = rng.integers(PRODUCT_COUNT, size=3200)
    risks = centers[0 if is_predictable else 4]
    is_risky = (risks > np.median(risks))[products]
    columns = select_column_rows(make_interval_columns(centers[:4], rng), products)
    if is_regression:
        data = make_numeric_target_table(columns, 10 + 3 * is_risky + rng.normal(size=3200))
    else:
        has_claim = rng.random(3200) < np.where(is_risky, 0.8, 0.2)
        data = make_interval_table(columns, encode_yes_no(has_claim))
    return data[:1200], data[1200:]


def make_resampled_noise(seed, distinct_count):
    """Return 1 to 5 copies of rows with random classes, and 300 new rows."""
    rng = np.random.default_rng(seed)
    columns = make_interval_columns(rng.normal(size=(4, distinct_count + 300)), rng)
    data = make_interval_table(columns, encode_yes_no(rng.random(distinct_count + 300) < 0.5))
    row_indices = np.arange(distinct_count).repeat(rng.integers(1, 6, distinct_count))
    return data[row_indices], data[distinct_count:]


def make_device_table(device_count, row_count):
    """Return a table whose only feature is a category that gives the class of 92% of the rows."""
    rng = np.random.default_rng(0)
    devices = rng.integers(device_count, size=row_count)
    classes = encode_yes_no((devices % 2 == 0) ^ (rng.random(row_count) < 0.08))
    return make_interval_table({"model": [f"type {device}" for device in devices]}, classes)


def compute_accuracy(model, test):
    return (model(test) == test.Y).mean()


@pytest.mark.slow
def test_learner_fits_claim_rates_of_repeated_products(learner):
    train, test = make_sales(0)

    model = learner(train)

    assert compute_accuracy(model, test) > 0.77
    assert model.predict_proba(test).max(axis=1).mean() == approx(0.8, abs=0.07)


@pytest.mark.parametrize("is_regression", [False, True])
def test_search_and_rules_find_attribute_that_sets_product_rates(is_regression):
    train, _ = make_sales(0, is_regression=is_regression)

    assert EntropyReduct().search(train).attributes == ("a0",)
    assert "a0" in IntervalRulesLearner()(train).used_attributes


@pytest.mark.slow
@pytest.mark.parametrize("is_regression", [False, True])
def test_search_and_rules_rarely_explain_random_product_rates(is_regression):
    tables = [
        make_sales(seed, is_predictable=False, is_regression=is_regression)[0] for seed in range(12)
    ]

    # Cross-validation by rows would report a finding in every table.
    assert sum(bool(EntropyReduct().search(table).attributes) for table in tables) <= 3
    assert sum(bool(IntervalRulesLearner()(table).used_attributes) for table in tables) <= 3


@pytest.mark.slow
@pytest.mark.parametrize("equal_priors", [False, True])
@pytest.mark.parametrize("learner_type", DISTANCE_LEARNER_TYPES)
def test_known_products_keep_rates_that_no_attribute_explains(learner_type, equal_priors):
    train, test = make_sales(0, is_predictable=False)
    model = learner_type(equal_priors=equal_priors)(train)

    restored = pickle.loads(pickle.dumps(model))

    assert compute_accuracy(model, test) > 0.77
    assert restored.predict_proba(test[:50]) == approx(model.predict_proba(test[:50]))


@pytest.mark.slow
@pytest.mark.parametrize("learner_type", DISTANCE_LEARNER_TYPES)
def test_known_products_keep_mean_targets_in_predictions_and_contributions(learner_type):
    train, test = make_sales(0, is_predictable=False, is_regression=True)
    model = learner_type()(train)

    explanation = model.explain(test[:3])

    # The noise alone has a mean absolute error of 0.8, and a constant has 1.5.
    assert np.abs(model(test) - test.Y).mean() < 0.86
    predict_directly = make_perturbed_predict_function(model.predict_dataset, range(4))
    expected = compute_contributions(
        predict_directly, explanation.queries, explanation.predicted, model.background_rows
    )
    assert explanation.contributions == approx(expected, abs=1e-4)


@pytest.mark.slow
def test_new_products_and_exact_duplicates_get_no_credibility():
    train, _ = make_sales(0, is_predictable=False)
    new_products, _ = make_sales(1, is_predictable=False)
    duplicated, _ = make_resampled_noise(0, 150)

    for model, queries in (
        (IntervalPNNLearner()(train), new_products),
        (IntervalPNNLearner()(duplicated), duplicated),
    ):
        fixed_model = IntervalPNNLearner(sigma=model.sigma)(model.original_data)
        assert model.predict_proba(queries) == approx(fixed_model.predict_proba(queries))


@pytest.mark.slow
def test_learner_is_invariant_to_tripling_and_reversing_repeated_products(learner):
    train, test = make_sales(1)
    train = train[:300]

    actual = learner(train[np.tile(np.arange(300), 3)[::-1]]).predict_proba(test[:100])

    assert actual == approx(learner(train).predict_proba(test[:100]))


# The kernel model validates by k-fold on the first size, and in closed form on the second.
@pytest.mark.slow
@pytest.mark.parametrize("distinct_count", [150, 450])
def test_learner_is_not_confident_after_duplicates_of_noise(learner, distinct_count):
    train, test = make_resampled_noise(0, distinct_count)

    assert learner(train).predict_proba(test).max(axis=1).mean() < 0.63


def test_search_finds_nothing_in_duplicates_of_noise():
    tables = [make_resampled_noise(seed, 150)[0] for seed in range(4)]

    assert not any(EntropyReduct().search(table).attributes for table in tables)


@pytest.mark.slow
def test_one_very_frequent_row_does_not_hide_signal_of_other_rows(learner):
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(4, 1000))
    classes = np.array(encode_yes_no(centers[0] + 0.3 * rng.normal(size=1000) > 0))
    row_indices = np.r_[np.zeros(300, dtype=int), np.arange(1000)]
    columns = select_column_rows(make_interval_columns(centers, rng), row_indices)
    data = make_interval_table(columns, classes[row_indices].tolist())

    assert compute_accuracy(learner(data[:700]), data[700:]) > 0.82


@pytest.mark.parametrize(("device_count", "row_count"), [(5, 200), (25, 150)])
def test_single_categorical_predictor_is_selected_and_validated(device_count, row_count):
    data = make_device_table(device_count, row_count)

    predictions = validate_intervals(data, IntervalPNNLearner()).results

    assert EntropyReduct().search(data).attributes == ("model",)
    assert (predictions.predicted[0] == predictions.actual).mean() > 0.8


@pytest.mark.slow
@pytest.mark.parametrize(("name", "min_accuracy"), [("titanic", 0.76), ("zoo", 0.88)])
def test_learner_is_accurate_on_few_categories(learner, name, min_accuracy):
    data = Table(name)
    is_test = np.arange(len(data)) % 3 == 0

    assert compute_accuracy(learner(data[~is_test]), data[is_test]) > min_accuracy


def test_validation_holds_out_whole_products():
    train, _ = make_sales(0)

    predictions = validate_intervals(train, IntervalKNNLearner(k=5)).predictions

    product_folds = np.c_[predictions.get_column("a0_lo"), predictions.get_column("Fold")]
    assert len(np.unique(product_folds, axis=0)) == PRODUCT_COUNT


@pytest.mark.slow
@pytest.mark.parametrize("is_regression", [False, True])
def test_fit_detects_duplicates_once(learner, is_regression, monkeypatch):
    train, calls = make_sales(0, is_regression=is_regression)[0][:200], []
    detect_duplicates = duplicates._detect_duplicates

    def record_call(dataset):
        calls.append(len(dataset))
        return detect_duplicates(dataset)

    monkeypatch.setattr(duplicates, "_detect_duplicates", record_call)

    learner(train)

    assert calls == [200]
