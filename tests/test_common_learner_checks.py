"""Checks on difficult data that the kernel, KNN and PNN learners must all pass."""

import pickle

import numpy as np
import pytest
from pytest import approx

from orangecontrib.intervalrough import (
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPNNLearner,
)
from orangecontrib.intervalrough.core.inspection.feature_importance import (
    compute_contributions,
    make_perturbed_predict_function,
)
from orangecontrib.intervalrough.core.inspection.novelty import compute_interval_widths

from .helpers.synthetic_tables import (
    encode_yes_no,
    make_numeric_target_table,
    make_patient_table,
    make_price_table,
)
from .helpers.tables import (
    copy_and_modify,
    make_classification_table,
    make_interval_columns,
    make_interval_table,
)


@pytest.fixture(params=[IntervalKernelLearner, IntervalKNNLearner, IntervalPNNLearner])
def learner(request):
    return request.param()


def remove_first_attribute_values(table):
    return copy_and_modify(table, lambda x: x[:, :2].fill(np.nan))


@pytest.mark.slow
def test_predict_proba_is_not_confident_for_random_subject_labels(learner):
    test = make_patient_table(50)

    probabilities = [learner(make_patient_table(seed)).predict_proba(test) for seed in range(3)]

    assert np.max(probabilities, axis=2).mean() < 0.72


@pytest.mark.slow
def test_predict_band_covers_new_subjects_after_pickling_without_subject_names(learner):
    model = learner(make_patient_table(0, 60, is_regression=True))
    test = make_patient_table(1, 200, 2, is_regression=True)
    pickled_model = pickle.dumps(model)

    lower_limits, upper_limits = pickle.loads(pickled_model).predict_band(test)

    assert ((lower_limits <= test.Y) & (upper_limits >= test.Y)).mean() > 0.8
    assert lower_limits == approx(model.predict_band(test)[0])
    assert b"person" not in pickled_model


def test_learner_is_invariant_to_tripled_rows(learner):
    train = make_classification_table(80, 3, class_separation=1)
    test = make_classification_table(30, 3, class_separation=1, seed=1)
    expected = learner(train).predict_proba(test)

    actual = learner(train[np.tile(np.arange(80), 3)]).predict_proba(test)

    assert actual == approx(expected)


@pytest.mark.slow
def test_predictions_are_positive_accurate_and_covered_in_both_halves_of_skewed_target(learner):
    model, test = learner(make_price_table(0)), make_price_table(1, 2000)
    true_lo, true_hi = test.metas[:, :2].astype(float).T

    lo, hi = model.predict_interval(test)
    lower_limits, upper_limits = model.predict_band(test)

    assert (lower_limits > 0).all()
    assert ((lower_limits <= lo) & (lo < hi) & (hi <= upper_limits)).all()
    is_covered = (lower_limits <= true_lo) & (true_hi <= upper_limits)
    for indices in np.split(lo.argsort(), 2):
        assert np.median(np.abs(np.log(lo / true_lo))[indices]) < 0.35
        assert is_covered[indices].mean() == approx(0.9, abs=0.06)


@pytest.mark.slow
@pytest.mark.parametrize(("outlier", "expected"), [("negative target", [7]), (None, [])])
def test_set_aside_lists_only_target_outliers(learner, outlier, expected):
    assert learner(make_price_table(0, outlier=outlier)).set_aside.tolist() == expected


@pytest.mark.slow
def test_predictions_preserve_total_of_zero_inflated_counts(learner):
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(2, 1300))
    columns = make_interval_columns(centers, rng)
    data = make_numeric_target_table(columns, 1.0 * rng.poisson(np.exp(centers.sum(axis=0) / 1.4)))
    train, test = data[:300], data[300:]

    assert learner(train)(test).sum() == approx(test.Y.sum(), rel=0.2)


def test_model_does_not_extrapolate_rounding_noise_in_widths_and_flags_wide_row(learner):
    x = np.random.default_rng(0).uniform(0, 50, 200)
    columns = {"a": np.c_[x - 1 / 3, x + 1 / 3].round(3)}
    model = learner(make_numeric_target_table(columns, 100 + x + np.sin(7 * x)))

    explanation = model.explain(make_interval_table({"a": [(20, 30)]}))

    widths = compute_interval_widths(explanation.queries)
    assert explanation.predicted.lo[0] == approx(125, abs=8)
    assert explanation.unfamiliar[0] and not explanation._range_violations.any()
    assert model.novelty_detectors.widths.compare_with_limits(widths, widths).item() > 0


@pytest.mark.slow
def test_missing_informative_attribute_lowers_confidence_and_flags_row(learner):
    train = make_classification_table(300, 3, informative_count=1, class_separation=6)
    test = make_classification_table(60, 3, informative_count=1, class_separation=6, seed=1)

    explanation = learner(train).explain(remove_first_attribute_values(test))

    assert explanation.predicted.confidence.mean() < 0.7
    assert explanation.unfamiliar.all()
    assert explanation.find_flagged_attributes(0)[0]


def test_imputation_is_accurate_despite_empty_training_rows(learner):
    train = make_classification_table(200, 2, class_separation=5)
    test = make_classification_table(50, 2, class_separation=5, seed=1)
    model = learner(copy_and_modify(train, lambda x: x[:15].fill(np.nan)))

    assert (model(remove_first_attribute_values(test)) == test.Y).mean() > 0.9


@pytest.mark.slow
def test_explain_flags_anomalous_combination_and_few_ordinary_rows(learner):
    def make_correlated_table(seed, row_count):
        rng = np.random.default_rng(seed)
        a1 = rng.normal(size=row_count)
        a0 = a1 + 0.1 * rng.normal(size=row_count)
        centers = np.array([a0, a1, *rng.lognormal(size=(2, row_count))])
        return make_interval_table(make_interval_columns(centers, rng), encode_yes_no(a1 > 0))

    model = learner(make_correlated_table(0, 400))
    anomaly = {"a0": [(1.5, 1.7)], "a1": [(-1.7, -1.5)], "a2": [(1, 1.2)], "a3": [(1, 1.2)]}

    explanation = model.explain(make_interval_table(anomaly))

    detector = model.novelty_detectors.combinations
    assert explanation.unfamiliar[0] and not explanation._range_violations.any()
    assert detector.find_most_anomalous_attribute(explanation.queries)[0] in (0, 1)
    assert model.explain(make_correlated_table(1, 2000)).unfamiliar.mean() <= 0.02


@pytest.mark.parametrize(
    "table",
    [make_classification_table(80, 3), make_price_table(0, 80)],
    ids=["classification", "regression"],
)
def test_contributions_equal_direct_prediction_of_each_perturbation(learner, table):
    model = learner(table[:70])

    explanation = model.explain(table[70:73])

    predict_directly = make_perturbed_predict_function(
        model.predict_dataset, model.used_attribute_indices
    )
    expected = compute_contributions(
        predict_directly, explanation.queries, explanation.predicted, model.background_rows
    )
    assert explanation.contributions == approx(expected, rel=1e-4, abs=1e-4)
