"""The groups of rows with equal features, and the reduction of their frequencies."""

from dataclasses import replace

import numpy as np
import pytest

from orangecontrib.intervalrough.core.dataset import (
    Attribute,
    AttributeKind,
    IntervalDataset,
    Target,
)
from orangecontrib.intervalrough.core.preprocessing.duplicates import (
    find_duplicate_ids,
    reduce_duplicates,
)


def make_dataset(values, classes=None, kind=AttributeKind.NUMBER):
    values = np.atleast_2d(values).astype(float)
    classes = np.zeros(values.shape[1], dtype=int) if classes is None else classes
    attributes = tuple(Attribute(f"a{index}", kind) for index in range(len(values)))
    return IntervalDataset(attributes, values, values, Target(AttributeKind.CATEGORY, classes))


def count_groups(dataset):
    return len(set(find_duplicate_ids(dataset)))


def test_equal_features_form_one_group_and_keep_their_class_frequencies():
    dataset = make_dataset(np.arange(20).repeat(5), np.tile([0, 0, 0, 0, 1], 20))

    reduced, row_indices = reduce_duplicates(dataset)

    assert row_indices.tolist() == list(range(100))
    assert reduced.duplicate_ids.tolist() == np.arange(0, 100, 5).repeat(5).tolist()


def test_reduce_duplicates_divides_by_common_factor_and_averages_weights():
    values = np.r_[np.arange(20), 0]
    dataset = replace(make_dataset(np.tile(values, 3)), weights=np.repeat([1.0, 2.0, 6.0], 21))

    reduced, _ = reduce_duplicates(dataset)

    assert sorted(reduced.lo[0]) == sorted(values)
    assert reduced.weights.tolist() == [3] * 21


@pytest.mark.parametrize(("distinct_count", "expected"), [(9, 27), (10, 10)])
def test_reduce_duplicates_leaves_at_least_ten_rows(distinct_count, expected):
    assert len(reduce_duplicates(make_dataset(np.arange(distinct_count).repeat(3)))[0]) == expected


@pytest.mark.parametrize("factor", [1, 3])
@pytest.mark.parametrize(
    ("value_count", "kind", "expected"),
    [
        (12, AttributeKind.NUMBER, 50),
        (13, AttributeKind.NUMBER, 13),
        (13, AttributeKind.CATEGORY, 50),
    ],
)
def test_rows_of_one_discrete_attribute_are_independent(value_count, kind, expected, factor):
    values = np.tile(np.arange(50) % value_count, factor)

    assert count_groups(make_dataset(values, kind=kind)) == expected


@pytest.mark.parametrize(("row_count", "expected"), [(100, 10), (101, 101)])
def test_rows_are_independent_if_they_outnumber_the_combinations(row_count, expected):
    values = np.r_[0, np.arange(row_count - 1) % 9 + 1]

    assert count_groups(make_dataset([values, values])) == expected


def test_rows_without_values_are_not_grouped():
    assert count_groups(make_dataset(np.r_[np.arange(20), 0, np.full(3, np.nan)])) == 23


def test_subsets_inherit_duplicate_ids():
    reduced, _ = reduce_duplicates(make_dataset([np.arange(40) // 2, np.arange(40)]))

    assert count_groups(reduced.select_attributes([0]).select_rows(np.arange(30))) == 30
