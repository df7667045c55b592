"""Detection of the rows of totals and averages."""

import pytest

from orangecontrib.intervalrough import examine_intervals
from orangecontrib.intervalrough.data.pairing.raw_table import RawTable

from ...helpers.pairing import count_messages, fail_on_data_warning, get_problems, read_raw_table
from ...helpers.tables import make_raw_table

pytestmark = fail_on_data_warning


@pytest.mark.parametrize(
    ("last_row", "is_certain", "is_suspected"),
    [
        ("Total,6,17", True, False),
        ("Total north,6,17", False, True),
        ("Total,6,9", False, True),
        ("Total Oil,5,9", False, False),
    ],
)
def test_detect_summary_rows_is_certain_only_if_label_and_values_match(
    last_row, is_certain, is_suspected, tmp_path
):
    table = read_raw_table(tmp_path, f"n,a,b\nx,1,4\ny,2,6\nz,3,7\n{last_row}\n")
    is_reported = is_certain or is_suspected
    expected = {"detect": 3 if is_certain else 4, "drop": 3 if is_reported else 4, "keep": 4}

    actual = {totals: len(examine_intervals(table, totals=totals).table) for totals in expected}

    assert actual == expected
    assert count_messages(examine_intervals(table)) == is_reported


def test_detect_summary_rows_finds_total_of_interval_bounds():
    table = make_raw_table({"a": [(1, 2), (3, 4), (4, 6)], "name": ["x", "y", "Total"]})

    result = examine_intervals(table)

    assert len(result.table) == 2
    assert get_problems(result) == ["left out as a total"]
    assert count_messages(result) == 1


def test_detect_summary_rows_finds_subtotals_and_mean(tmp_path):
    text = "n,a_lo,a_hi\nx,1,4\ny,2,6\nSubtotal,3,10\nz,5,7\nw,3,9\nSubtotal,8,16\nMean,2.75,6.5\n"

    raw_table = RawTable(read_raw_table(tmp_path, text))

    assert raw_table.dropped_total_rows == [2, 5, 6]
    assert raw_table.dropped_total_labels == ["Subtotal", "Mean"]
    assert len(raw_table.table) == 4


def test_detect_summary_rows_ignores_rating_named_average(read_text_as_intervals):
    text = "q,a_lo,a_hi\nGood,1,4\nPoor,3,6\nAverage,2,5\nAverage,7,9\nGood,1,2\n"

    assert len(read_text_as_intervals(text)) == 5
