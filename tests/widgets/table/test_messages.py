"""The wording of Interval Table's summaries."""

import pytest

from orangecontrib.intervalrough.widgets.owintervaltable import OWIntervalTable
from orangecontrib.intervalrough.widgets.table.messages import (
    format_first_message,
    format_report_summary,
)

from ...helpers.tables import make_raw_table


@pytest.mark.parametrize(
    ("messages", "expected"),
    [([], ""), (["A."], "A."), (["A.", "B.", "C."], "A. (2 more in the widget.)")],
)
def test_format_first_message_counts_the_remaining_messages(messages, expected):
    assert format_first_message(messages) == expected


@pytest.mark.parametrize(
    ("last_cell", "expected_suffix"),
    [("7-8", "No value was lost."), ("big", "Of the input, 1 cell did not become a value.")],
)
def test_format_report_summary_counts_columns_and_rejected_cells(
    create_driver, last_cell, expected_suffix
):
    table = make_raw_table({"size": ["1-2", "3-4", "5-6", last_cell], "a": [1.5, 2.5, 3.5, 4.5]})
    view_model = create_driver(OWIntervalTable).send_signal(table).widget.editor.view_model

    assert format_report_summary(view_model) == (
        f"The table has 4 rows, 1 interval, 1 other feature. No target is chosen. {expected_suffix}"
    )
