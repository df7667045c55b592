"""Selection of the split, group folds, and cluster-robust statistics."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from orangecontrib.intervalrough.core.dataset import (
    Attribute,
    AttributeKind,
    GroupLabels,
    IntervalDataset,
    Target,
)
from orangecontrib.intervalrough.core.errors import IntervalDataError
from orangecontrib.intervalrough.core.model_selection.groups import (
    SampleGroups,
    assign_groups,
    make_singleton_groups,
    select_group_labels,
)

# A panel of 10 patients in 6 months.
SUBJECTS = GroupLabels("subjects", np.arange(60.0) // 6, "patient")
TIME = GroupLabels("time", np.arange(60.0) % 6, "month")
CLASS_BY_SUBJECT, CLASS_BY_PERIOD = SUBJECTS.keys % 2, TIME.keys % 2

GROUP_COUNT, GROUP_SIZE = 200, 12
EQUAL_GROUPS = SampleGroups("subjects", np.arange(GROUP_COUNT).repeat(GROUP_SIZE))
GROUP_VALUES = np.random.default_rng(0).normal(size=GROUP_COUNT)


def make_class_target(codes):
    return Target(AttributeKind.CATEGORY, np.asarray(codes, dtype=int))


def make_dataset(group_labels=None, seed=0):
    lo = np.random.default_rng(seed).normal(size=(2, 60))
    attributes, target = (Attribute("a"), Attribute("b")), make_class_target(CLASS_BY_SUBJECT)
    return IntervalDataset(attributes, lo, lo + 1, target, None, group_labels)


@pytest.mark.parametrize(
    ("classes", "time", "expected"),
    [
        (CLASS_BY_SUBJECT, TIME, SUBJECTS),
        (CLASS_BY_PERIOD, TIME, TIME),
        (CLASS_BY_PERIOD, None, SUBJECTS),
    ],
)
def test_select_group_labels_prefers_time_only_if_target_varies_within_subjects(
    classes, time, expected
):
    assert select_group_labels(make_class_target(classes), SUBJECTS, time) is expected


@pytest.mark.parametrize(("split", "expected"), [("time", TIME), ("rows", None)])
def test_select_group_labels_uses_explicit_split(split, expected):
    target = make_class_target(CLASS_BY_SUBJECT)

    assert select_group_labels(target, SUBJECTS, TIME, split) is expected


@pytest.mark.parametrize(
    ("subjects", "classes", "error_pattern"),
    [
        (SUBJECTS, SUBJECTS.keys, "is a class"),
        (GroupLabels("subjects", SUBJECTS.keys % 2, "ward"), CLASS_BY_PERIOD, "has 2 subjects"),
        (None, CLASS_BY_PERIOD, "No column"),
    ],
)
def test_select_group_labels_ignores_unusable_subjects_and_raises_if_requested(
    subjects, classes, error_pattern
):
    target = make_class_target(classes)

    assert select_group_labels(target, subjects, None) is None
    with pytest.raises(IntervalDataError, match=error_pattern):
        select_group_labels(target, subjects, None, "subjects")


@given(st.integers(0, 1000))
def test_split_folds_partitions_rows_by_whole_subjects(seed):
    folds = assign_groups(make_dataset(SUBJECTS, seed)).split_folds()

    assert sorted(np.concatenate([test for _, test in folds])) == list(range(60))
    for train, test in folds:
        assert not set(SUBJECTS.keys[train]) & set(SUBJECTS.keys[test])


@given(st.integers(0, 1000))
def test_split_folds_is_invariant_to_row_order_and_subject_codes(seed):
    rng = np.random.default_rng(seed)
    order, new_codes = rng.permutation(60), rng.permutation(10).astype(float)
    recoded_subjects = GroupLabels("subjects", new_codes[SUBJECTS.keys.astype(int)], "id")
    expected_folds = assign_groups(make_dataset(SUBJECTS, seed)).split_folds()

    folds = assign_groups(make_dataset(recoded_subjects, seed).select_rows(order)).split_folds()

    expected_indices = [test.tolist() for _, test in expected_folds]
    assert [sorted(order[test]) for _, test in folds] == expected_indices


@given(st.lists(st.one_of(st.integers(0, 99), st.just(np.nan)), min_size=60, max_size=60))
def test_split_folds_by_time_trains_only_on_earlier_periods(times):
    times = np.array([0, 50, 99, *times[3:]], dtype=float)

    folds = assign_groups(make_dataset(GroupLabels("time", times, "day"))).split_folds()

    assert len(folds) >= 2
    for train, test in folds:
        assert times[train].max() < times[test].min()


def test_assign_groups_puts_duplicate_rows_in_one_group():
    source_indices = np.r_[0:60, 0:30, 0:10]

    groups = assign_groups(make_dataset().select_rows(source_indices))

    assert groups.group_count == 60
    assert (groups.group_ids == groups.group_ids[source_indices]).all()


def test_compute_margin_equals_two_standard_errors_for_independent_rows():
    margin = make_singleton_groups(GROUP_COUNT).compute_margin(GROUP_VALUES)

    assert margin == approx(2 * GROUP_VALUES.std() / GROUP_COUNT**0.5)


def test_compute_margin_is_not_reduced_by_identical_rows_within_groups():
    expected_margin = make_singleton_groups(GROUP_COUNT).compute_margin(GROUP_VALUES)

    margin = EQUAL_GROUPS.compute_margin(GROUP_VALUES.repeat(GROUP_SIZE))

    assert margin == approx(expected_margin, rel=0.02)


def test_estimate_effective_sample_size_equals_group_count_for_identical_rows():
    residuals = GROUP_VALUES.repeat(GROUP_SIZE)

    assert EQUAL_GROUPS.estimate_effective_sample_size(residuals) == approx(GROUP_COUNT)


def test_estimate_effective_sample_size_is_near_row_count_for_independent_rows():
    residuals = np.random.default_rng(1).normal(size=GROUP_COUNT * GROUP_SIZE)

    assert EQUAL_GROUPS.estimate_effective_sample_size(residuals) > 2000


def test_compute_design_effect_weights_equals_inverse_group_size_for_identical_rows():
    residuals = GROUP_VALUES.repeat(GROUP_SIZE)

    assert EQUAL_GROUPS.compute_design_effect_weights(residuals) == approx(1 / GROUP_SIZE)
