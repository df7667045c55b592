"""Tests of the wording of flags, and of the messages about neighbors."""

import pytest

from orangecontrib.intervalrough.explanation.messages import (
    summarize_neighbor_classes,
    summarize_neighbor_range,
)

from .helpers import ALL_LEARNERS, explain_novel_lengths


@pytest.mark.parametrize("learner_class", ALL_LEARNERS)
def test_reason_names_attribute_and_cause(learner_class):
    explanation = explain_novel_lengths(learner_class)
    assert [explanation.reason(row_index) for row_index in range(7)] == [
        "",
        "length is far above the training data's [380, 502]",
        "length is far below the training data's [380, 502]",
        "no values",
        "length cannot be read",
        "",
        "length is far wider than is usual in the training data",
    ]


@pytest.mark.parametrize(
    ("class_names", "expected"),
    [
        ("AA", "All of the 2 most similar training rows are A."),
        ("ABB", "Of the 3 most similar training rows, 2 are B and 1 is A."),
    ],
)
def test_summarize_neighbor_classes_counts_each_class(class_names, expected):
    assert summarize_neighbor_classes([*class_names]) == expected


@pytest.mark.parametrize(("max_text", "expected"), [("1", "is 1"), ("4", "runs from 1 to 4")])
def test_summarize_neighbor_range_merges_equal_extremes(max_text, expected):
    actual = summarize_neighbor_range(5, "price", "1", max_text)
    assert actual == f"In the 5 most similar training rows, 'price' {expected}."
