"""The dummy and persistence baselines."""

from statistics import median, multimode

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from orangecontrib.intervalrough.core.dataset import MISSING_CLASS, AttributeKind, Target
from orangecontrib.intervalrough.core.model_selection.baselines import (
    cross_val_predict_dummy,
    predict_dummy,
    predict_persistence,
)
from orangecontrib.intervalrough.core.model_selection.forecast_horizon import PanelPeriods
from orangecontrib.intervalrough.core.prediction import to_target_values


def make_numeric_target(values):
    return Target(AttributeKind.NUMBER, np.c_[values])


def make_irregular_panel(rng):
    """Return shuffled subjects and times, with skipped and repeated periods and missing values."""
    slots = [
        (subject, time)
        for subject in range(4)
        for time in range(12)
        if subject == 0 or rng.random() < 0.85
    ]
    slots += [slots[index] for index in rng.integers(len(slots), size=15)]
    slots += [(np.nan, 3), (1, np.nan)]
    return rng.permutation(np.array(slots, dtype=float)).T


@pytest.mark.parametrize(("tie_scores", "expected_class"), [(None, 0), (np.array([1, 2, 9]), 1)])
def test_predict_dummy_breaks_ties_between_the_modes_only(tie_scores, expected_class):
    prediction = predict_dummy(np.array([0, 0, 1, 1, 2]), 2, 3, tie_scores)

    assert prediction.classes.tolist() == [expected_class] * 2
    assert prediction.probabilities.tolist() == [[0.4, 0.4, 0.2]] * 2


def test_cross_val_predict_dummy_uses_only_training_rows_for_time_split():
    target = make_numeric_target([1.0, 2, 3, 50, 60, 70, 80])
    folds = [(np.arange(3), np.arange(3, 5)), (np.arange(5), np.arange(5, 7))]

    prediction = cross_val_predict_dummy(target, 0, folds, is_time_split=True)

    assert prediction.lo.tolist() == [2, 2, 3, 3]


@given(st.integers(0, 10_000), st.integers(1, 3), st.booleans())
def test_predict_persistence_matches_reference_loop(seed, horizon, is_classification):
    rng, fallback = np.random.default_rng(seed), 9
    subjects, times = make_irregular_panel(rng)
    row_count = len(times)
    is_missing = rng.random(row_count) < 0.15
    if is_classification:
        classes = np.where(is_missing, MISSING_CLASS, rng.integers(3, size=row_count))
        target = Target(AttributeKind.CATEGORY, classes)
    else:
        target = make_numeric_target(np.where(is_missing, np.nan, rng.normal(size=row_count)))
    periods = PanelPeriods(times**2, subjects, horizon)  # only the order of the times may matter

    prediction = predict_persistence(target, periods, np.arange(row_count), fallback)

    for index, actual in enumerate(to_target_values(prediction, target.kind).ravel()):
        is_available = (subjects == subjects[index]) & (times <= times[index] - horizon)
        is_available &= ~is_missing
        is_last_period = is_available & (times == times[is_available].max(initial=0))
        last_values = target.values[is_last_period].ravel().tolist()
        if not last_values:
            assert actual == fallback
        elif is_classification:
            assert actual in multimode(last_values)
        else:
            assert actual == approx(median(last_values))


def test_predict_persistence_counts_horizon_per_subject_for_staggered_times():
    subjects, weeks = np.repeat(np.arange(7.0), 6), np.tile(np.arange(6.0), 7)
    periods = PanelPeriods(7 * weeks + subjects, subjects, horizon=2)

    prediction = predict_persistence(make_numeric_target(weeks), periods, np.arange(42), -1)

    assert prediction.lo.tolist() == [-1, -1, 0, 1, 2, 3] * 7


def test_predict_persistence_handles_subject_period_keys_above_32_bits():
    subject_count = 40_000  # the keys reach subject_count * row_count = 3.2e9
    subjects, times = np.divmod(np.arange(2.0 * subject_count), 2)
    target, row_indices = make_numeric_target(subjects + times / 2), np.flatnonzero(times)

    prediction = predict_persistence(target, PanelPeriods(times, subjects), row_indices)

    assert np.array_equal(prediction.lo, np.arange(subject_count))
