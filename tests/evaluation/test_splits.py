"""The folds of `validate_intervals`: by subject, forward in time, and with duplicate rows."""

import numpy as np
import pytest
from Orange.data import Domain
from Orange.evaluation import CA
from Orange.modelling import KNNLearner
from Orange.regression import RidgeRegressionLearner
from pytest import approx
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, TimeSeriesSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from orangecontrib.intervalrough import IntervalKNNLearner, validate_intervals
from orangecontrib.intervalrough.data.table.panel_roles import SUBJECT, TIME, assign_panel_role

from ..helpers.panel_tables import (
    add_panel_columns,
    make_random_label_panel,
    make_random_walk_panel,
)
from ..helpers.tables import (
    make_classification_table,
    make_duplicate_row_indices,
    make_interval_table,
)
from ..helpers.validation_results import get_score, get_test_folds
from .test_cross_validation import RecordingLearner


def test_validate_intervals_holds_out_whole_subjects():
    data, learner = make_random_label_panel(), RecordingLearner()
    patients = data.get_column("patient")

    validation = validate_intervals(data, learner)

    groups = validation.score_table.plan.test_groups
    assert (validation.split, groups.name, groups.group_count) == ("subjects", "patient", 30)
    assert sorted(validation.results.row_indices) == list(range(360))
    for train, test_indices in zip(learner.seen, get_test_folds(validation), strict=True):
        assert set(train.get_column("patient")) == set(patients) - set(patients[test_indices])
    assert validation.scores.metas[:, 0].tolist() == [learner.name, "Guessing"]


def test_validate_intervals_agrees_with_group_k_fold_within_its_margin():
    data, learner = make_random_label_panel(), KNNLearner()
    y_pred = cross_val_predict(
        KNeighborsClassifier(), data.X, data.Y, groups=data.get_column("patient"), cv=GroupKFold()
    )
    expected_accuracy = (y_pred == data.Y).mean()

    validation = validate_intervals(data, learner)

    margin = get_score(validation, learner.name, "Accuracy (margin)")
    assert get_score(validation, learner.name, "Accuracy") == approx(expected_accuracy, abs=margin)
    assert margin > 0.15


def test_validate_intervals_warns_of_leakage_if_a_row_split_ignores_subjects():
    validation = validate_intervals(make_random_label_panel(), KNNLearner(), split="rows")

    assert CA(validation.results)[0] > 0.95
    [warning] = validation.verdict.warnings
    assert "'patient'" in warning


def test_validate_intervals_falls_back_to_rows_with_too_few_subjects():
    data = add_panel_columns(make_classification_table(40, 2), np.arange(40) // 20)

    validation = validate_intervals(data, KNNLearner())

    assert validation.split == "rows"
    [warning] = validation.verdict.warnings
    assert "'patient' has 2 subjects" in warning


def test_validate_intervals_equals_time_series_split():
    data = make_random_walk_panel(subject_count=1, period_count=120)
    shuffled = data[np.random.default_rng(0).permutation(120)]
    # The bounds are collinear, so ordinary least squares would fit rounding noise.
    learner, expected_errors = RidgeRegressionLearner(alpha=1), []

    validation = validate_intervals(shuffled, learner)

    expected_folds = TimeSeriesSplit(5).split(data.X)
    for (train, test), actual_test in zip(expected_folds, get_test_folds(validation), strict=True):
        assert sorted(shuffled.get_column("week")[actual_test]) == test.tolist()
        model = Ridge(alpha=1).fit(data.X[train], data.Y[train])
        expected_errors += np.abs(model.predict(data.X[test]) - data.Y[test]).tolist()
    assert get_score(validation, learner.name, "Mean error") == approx(np.mean(expected_errors))
    assert len(validation.predictions) == 100


@pytest.mark.parametrize("horizon", [1, 3])
def test_validate_intervals_uses_no_target_within_the_forecast_horizon(horizon):
    data, learner = make_random_walk_panel(horizon=horizon), RecordingLearner()
    weeks, last_known_targets = data.get_column("week"), data.X[:, 2:].mean(axis=1)

    validation = validate_intervals(data, learner)

    for train, test_indices in zip(learner.seen, get_test_folds(validation), strict=True):
        assert train.get_column("week").max() == weeks[test_indices].min() - horizon
    expected_error = np.abs(data.Y - last_known_targets)[validation.results.row_indices].mean()
    assert get_score(validation, "Same as last period", "Mean error") == approx(expected_error)


@pytest.mark.parametrize("rows", make_duplicate_row_indices(40)[1:])
@pytest.mark.parametrize("has_row_ids", [False, True])
def test_validate_intervals_keeps_duplicate_rows_in_one_fold(rows, has_row_ids):
    data = make_classification_table(40, 3, informative_count=0)[rows]
    if has_row_ids:
        data = add_panel_columns(data, np.arange(len(rows)))

    validation = validate_intervals(data, KNNLearner(), split="subjects" if has_row_ids else "auto")

    folds = validation.predictions.get_column("Fold")
    assert (folds == folds[rows]).all()
    assert (validation.split, validation.score_table.plan.test_groups.group_count) == ("rows", 40)


def test_validate_intervals_is_invariant_to_row_order():
    data = make_random_label_panel(subject_count=10, period_count=4)

    expected = validate_intervals(data, IntervalKNNLearner(3))
    actual = validate_intervals(data[::-1], IntervalKNNLearner(3))

    assert approx(expected.scores.X, nan_ok=True) == actual.scores.X


@pytest.mark.parametrize(
    ("panel_role", "name", "expected_withheld"),
    [(SUBJECT, "n", ["n"]), (TIME, "a_lo", ["a_lo", "a_hi"])],
)
def test_validate_intervals_withholds_a_subject_or_time_feature(
    panel_role, name, expected_withheld
):
    values, learner = np.arange(40.0), RecordingLearner()
    columns = {"a": np.c_[values, values + 1], "n": values // 4, "x": values % 7}
    data = make_interval_table(columns, "AB" * 20)
    features = [
        assign_panel_role(variable, panel_role) if variable.name == name else variable
        for variable in data.domain.attributes
    ]

    validation = validate_intervals(
        data.transform(Domain(features, data.domain.class_var)), learner
    )

    for train in learner.seen:
        assert train.domain[name] in train.domain.metas
        assert train.X.shape[1] == 4 - len(expected_withheld)
    assert validation.score_table.plan.withheld_features == expected_withheld
