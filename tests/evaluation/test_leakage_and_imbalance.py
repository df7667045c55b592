"""Leaked targets and rare classes in `validate_intervals`."""

import numpy as np
import pytest
from Orange.classification import LogisticRegressionLearner
from sklearn.metrics import balanced_accuracy_score

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalKNNLearner,
    IntervalPNNLearner,
    pair_intervals,
    validate_intervals,
)

from ..helpers.tables import load_cancer_table, make_interval_table, make_raw_table

ROW_COUNT = 300


def make_class_table(build_extra_column=None, prevalence=0.5):
    """Return a table that is sorted by class, with a weak attribute and an optional extra one."""
    rng = np.random.default_rng(0)
    y = np.sort(rng.random(ROW_COUNT) < prevalence)
    centers = rng.normal(size=ROW_COUNT) + 1.2 * y
    columns = {"a": np.c_[centers, centers + 1]}
    if build_extra_column is not None:
        columns["extra"] = build_extra_column(y, rng)
    return make_interval_table(columns, np.where(y, "B", "A"))


@pytest.mark.parametrize(
    ("build_column", "expected_kind"),
    [
        (lambda y, rng: np.where(y, "closed", "open").tolist(), "reproduces target"),
        (lambda y, rng: 7.5 * y + rng.random(len(y)), "reproduces target"),
        (lambda y, rng: np.where(y, rng.random(len(y)), np.nan), "observed in one class"),
    ],
)
def test_validate_intervals_names_leaked_column_and_scores_without_it(build_column, expected_kind):
    learner, clean_data = IntervalKNNLearner(5), make_class_table()

    result = validate_intervals(make_class_table(build_column), learner)

    assert result.target_leakage.kinds == {"extra": expected_kind}
    is_correct = [
        learner(clean_data[train])(clean_data[test]) == clean_data.Y[test]
        for train, test in result.score_table.plan.folds
    ]
    expected_score = np.concatenate(is_correct).mean()
    assert "'extra'" in result.verdict.headline and f"{expected_score:.1%}" in str(result)


@pytest.mark.parametrize(
    "build_column",
    [
        lambda y, rng: np.where(y ^ (rng.random(len(y)) < 0.08), "closed", "open").tolist(),
        lambda y, rng: 3 * y + rng.normal(size=len(y)),
        lambda y, rng: rng.choice(["x", "y", "z"], len(y)).tolist(),
        lambda y, rng: np.where(rng.random(len(y)) < 0.2 + 0.5 * y, rng.random(len(y)), np.nan),
        lambda y, rng: np.r_[np.full(len(y) - 3, np.nan), rng.random(3)],
    ],
    ids=["92% category", "strong number", "noise", "informative missingness", "three values"],
)
def test_validate_intervals_reports_no_leakage_for_ordinary_column(build_column):
    result = validate_intervals(make_class_table(build_column), IntervalKNNLearner(5))

    assert result.target_leakage is None


def test_validate_intervals_reports_no_leakage_for_cancer_data():
    assert validate_intervals(load_cancer_table(), IntervalKNNLearner(5)).target_leakage is None


@pytest.mark.parametrize(("noise", "expected_names"), [(0, ["tax"]), (0.2, [])])
def test_validate_intervals_detects_monotone_copy_of_numeric_target(noise, expected_names):
    x, error, tax_error = np.random.default_rng(0).normal(size=(3, ROW_COUNT))
    price = np.exp(x + error)
    columns = {"a": np.c_[x, x + 1], "tax": 0.2 * price * np.exp(noise * tax_error), "price": price}

    result = validate_intervals(
        pair_intervals(make_raw_table(columns), target="price"), IntervalKNNLearner(5)
    )

    assert list(result.target_leakage.kinds if result.target_leakage else []) == expected_names


def test_balanced_accuracy_agrees_between_reduct_and_validation():
    data = make_class_table(prevalence=0.12)
    expected = EntropyReduct().validate(data).trials[0].quality
    learners = [IntervalPNNLearner(), IntervalPNNLearner(equal_priors=True)]

    result = validate_intervals(data, [*learners, LogisticRegressionLearner()], EntropyReduct())

    actual = result.scores.get_column("Balanced accuracy")[:3]
    assert actual.min() > 0.6
    assert actual[:2] == pytest.approx(expected)
    assert actual[0] == pytest.approx(
        balanced_accuracy_score(result.results.actual, result.results.predicted[0])
    )


def test_validate_intervals_keeps_the_most_probable_class_if_classes_are_balanced():
    results = validate_intervals(make_class_table(prevalence=0.4), IntervalPNNLearner()).results

    assert (results.predicted[0] == results.probabilities[0].argmax(axis=1)).all()
