"""The wording of the learner widgets' messages."""

import numpy as np
import pytest

from orangecontrib.intervalrough.widgets.utils.learner_messages import (
    format_importances_message,
    format_target_outliers_message,
    format_used_attributes_message,
)

from ...helpers.tables import make_regression_table


@pytest.mark.parametrize(
    ("names", "expected"),
    [([], "It uses no attribute."), (["a", "b"], "It uses 2 attributes: 'a' and 'b'.")],
)
def test_format_used_attributes_message_counts_and_lists_the_names(names, expected):
    assert format_used_attributes_message(names) == expected


def test_format_importances_message_lists_positive_importances_in_descending_order():
    assert format_importances_message({"a": 0.25, "b": 0.75, "c": 0}, "y") == (
        "To predict 'y', the model relies most on these of its 3 attributes: "
        "'b' (75%) and 'a' (25%)."
    )


def test_format_importances_message_names_no_attribute_if_all_are_zero():
    assert format_importances_message({"a": 0}, "y") == "No attribute changes its answers."


def test_format_target_outliers_message_names_the_rows():
    data = make_regression_table(10)

    assert format_target_outliers_message(np.arange(0), data) == ""
    assert format_target_outliers_message(np.array([2]), data) == (
        "It did not learn from 1 row whose target looks mistyped, being far from what the other "
        "rows suggest: 'Row 3'."
    )
