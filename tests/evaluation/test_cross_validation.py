"""`validate_intervals`: the fold loop, leakage, failures and progress."""

import numpy as np
import pytest
from Orange.base import Learner
from Orange.classification import MajorityLearner
from Orange.data import Domain
from Orange.evaluation import CA
from Orange.modelling import KNNLearner, TreeLearner
from Orange.preprocess import EqualFreq
from Orange.regression import LinearRegressionLearner
from pytest import approx

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDataError,
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPCA,
    IntervalRulesLearner,
    pair_intervals,
    validate_intervals,
)
from orangecontrib.intervalrough.core.progress import (
    iter_with_progress,
    progress_scope,
    report_progress,
)

from ..helpers.tables import make_classification_table, make_raw_table, make_regression_table
from ..helpers.validation_results import get_score, get_test_folds


class RecordingLearner(Learner):
    """A KNN learner that records its training tables, also when it is copied."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __deepcopy__(self, _):
        return self

    def __call__(self, data, progress_callback=None):
        self.seen.append(data)
        return KNNLearner()(data)


class RaisingLearner(Learner):
    """A learner that fails with a message of two lines, which needs HTML escaping."""

    def fit_storage(self, data):
        raise RuntimeError("out of <order>\nmore details")


def discretize_target(data):
    target = EqualFreq(2)(data, data.domain.class_var)
    return data.transform(Domain(data.domain.attributes, target))


def make_censored_cells(row_count=300):
    """Return interval cells as text, and the mask of those that are right-censored."""
    rng = np.random.default_rng(0)
    lower, is_censored = rng.integers(20, 90, row_count), rng.random(row_count) < 0.4
    upper = lower + rng.integers(2, 20, row_count)
    cells = [f"≥ {lo}" if flag else f"{lo}-{hi}" for lo, hi, flag in zip(lower, upper, is_censored)]
    return cells, is_censored


def test_validate_intervals_equals_a_manual_fit_of_each_fold():
    data, learner = make_regression_table(60), IntervalKNNLearner()

    validation = validate_intervals(data, learner)

    actual_lo = validation.predictions.get_column("Interval KNN_lo")
    for test_indices in get_test_folds(validation):
        model = learner(data[np.delete(np.arange(60), test_indices)])
        expected_lo, _ = model.predict_interval(data[test_indices])
        assert actual_lo[test_indices] == approx(expected_lo)


def test_validate_intervals_passes_only_training_rows_to_the_preprocessor():
    data, actual_ids = make_classification_table(60, 6), []

    def record_and_reduce(table):
        actual_ids.append(set(table.ids))
        return EntropyReduct()(table)

    validation = validate_intervals(data, [TreeLearner(), IntervalKNNLearner()], record_and_reduce)

    expected_ids = [set(data.ids) - set(data.ids[rows]) for rows in get_test_folds(validation)]
    assert actual_ids == expected_ids
    assert CA(validation.results).min() > 0.75


@pytest.mark.slow
def test_validate_intervals_computes_a_preprocessors_features_for_the_test_rows():
    data, learners = make_regression_table(80), [LinearRegressionLearner(), IntervalKernelLearner()]

    validation = validate_intervals(data, learners, IntervalPCA(2).preprocessor)

    *learner_errors, dummy_error = validation.scores.get_column("Mean error")
    assert max(learner_errors) < dummy_error / 2


def test_validate_intervals_defaults_to_the_kernel_learner_and_drops_unlabeled_rows():
    data = make_classification_table(40, 2).copy()
    with data.unlocked():
        data.Y[:3] = np.nan

    validation = validate_intervals(data)

    assert validation.results.learner_names == ["Interval Kernel Model"]
    assert validation.predictions.ids.tolist() == data.ids[3:].tolist()
    assert validation.score_table.plan.missing_target_count == 3


def test_validate_intervals_scores_the_other_learners_if_one_fails():
    data = make_classification_table(40, 2)

    validation = validate_intervals(data, [RaisingLearner(), IntervalKNNLearner()])

    assert validation.failures == {"raising": "out of <order>"}
    assert validation.results.learner_names == ["Interval KNN"]
    assert "raising failed" in str(validation)


@pytest.mark.parametrize(
    ("arguments", "expected_pattern"),
    [
        ({"learners": [RaisingLearner()]}, "raising failed: out of <order>"),
        ({"learners": [IntervalKNNLearner]}, "learners.*got <class .*IntervalKNNLearner"),
        ({"split": "subjects"}, "marked as the subject"),
        ({"split": "time"}, "marked as the time"),
        ({"split": "weeks"}, "split.*'weeks'"),
        ({"preprocessor": lambda _: 1 / 0}, "preprocessor failed: division by zero"),
        ({"preprocessor": discretize_target}, "changed the target"),
        ({"preprocessor": discretize_target, "learners": TreeLearner()}, "changed the target"),
    ],
)
def test_validate_intervals_rejects_invalid_arguments(arguments, expected_pattern):
    with pytest.raises(IntervalDataError, match=expected_pattern):
        validate_intervals(make_regression_table(30), **arguments)


@pytest.mark.slow
def test_validate_intervals_reports_monotonic_progress_and_propagates_a_cancellation():
    data, progress = make_classification_table(60, 3), []
    validate_intervals(data, preprocessor=EntropyReduct(), progress=progress.append)
    assert np.diff(progress).min() > -1e-9 and 0.95 < progress[-1] <= 1

    for cancel_index in range(0, len(progress), len(progress) // 12):
        call_indices = iter(range(len(progress)))

        def cancel_once(_, call_indices=call_indices, cancel_index=cancel_index):
            if next(call_indices) == cancel_index:
                raise TimeoutError

        with pytest.raises(TimeoutError):
            validate_intervals(data, preprocessor=EntropyReduct(), progress=cancel_once)


@pytest.mark.parametrize("preprocessor", [None, EntropyReduct(keep=["dose"])])
def test_validate_intervals_passes_censoring_flags_with_the_test_rows(preprocessor):
    cells, is_censored = make_censored_cells()
    data = pair_intervals(
        make_raw_table({"dose": cells}, np.where(is_censored, "high", "low").tolist())
    )

    validation = validate_intervals(data, IntervalRulesLearner(), preprocessor)

    assert get_score(validation, "Interval Rules", "Accuracy") == 1


def test_validate_intervals_passes_censoring_flags_to_per_bound_fits():
    class RulesWrapper(Learner):
        def __call__(self, data, progress_callback=None):
            return IntervalRulesLearner()(data)

    cells, is_censored = make_censored_cells()
    prices = 100.0 * is_censored[:, None] + np.random.default_rng(0).random((300, 2)) + [0, 10]
    data = pair_intervals(make_raw_table({"dose": cells, "price": prices}), target="price")

    validation = validate_intervals(data, RulesWrapper())

    assert validation.scores.get_column("Mean error")[0] < 5


@pytest.mark.parametrize("learner", [IntervalKNNLearner(3), KNNLearner()])
def test_validate_intervals_withholds_the_target_columns_from_the_test_rows(learner, monkeypatch):
    cells, _ = make_censored_cells(60)
    data = pair_intervals(make_raw_table({"dose": cells, "price": cells[::-1]}), target="price")
    test_tables, model_class = [], type(learner(data))
    method_name = "predict_interval" if hasattr(model_class, "predict_interval") else "__call__"
    predict = getattr(model_class, method_name)
    monkeypatch.setattr(
        model_class,
        method_name,
        lambda model, test: test_tables.append(test) or predict(model, test),
    )

    validate_intervals(data, learner)

    assert "price (open end)" in data.domain
    assert {tuple(variable.name for variable in test.domain) for test in test_tables} == {
        ("dose_lo", "dose_hi", "dose (open end)")
    }


def test_validate_intervals_reports_monotonic_progress_after_a_learner_fails():
    class FailingLearner(Learner):
        def fit_storage(self, data):
            with progress_scope(0.1):
                for _ in iter_with_progress(range(10)):
                    raise RuntimeError("fit failed")

    class ReportingLearner(Learner):
        def fit_storage(self, data):
            report_progress(0.5)
            fit_progress.append(progress[-1])
            return MajorityLearner()(data)

    progress, fit_progress = [], []

    validate_intervals(
        make_classification_table(40, 2),
        [FailingLearner(), ReportingLearner()],
        progress=progress.append,
    )

    # The two learners split the first of five folds; the second runs alone in the others.
    expected_fractions = np.array([0.15, 0.3, 0.5, 0.7, 0.9])
    assert fit_progress == approx(expected_fractions, abs=0.02)
    assert np.diff(progress).min() > -1e-9 and 0.95 < progress[-1] <= 1
