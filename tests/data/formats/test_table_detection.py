"""Detection of the header and the data rows."""

import pytest

from orangecontrib.intervalrough import IntervalDataError, IntervalDataWarning
from orangecontrib.intervalrough.data.formats.delimited_text import split_delimited_text
from orangecontrib.intervalrough.data.formats.table_detection import (
    CAUSE_FOOTNOTE,
    CAUSE_REPEATED_HEADER,
    detect_table,
)

from ...helpers.tables import get_bounds
from .sample_files import EXPECTED_BOUNDS, ROWS, make_delimited_text


def test_read_intervals_pairs_adjacent_columns_without_a_header(read_text_as_intervals):
    data = read_text_as_intervals("1,2, 30,40, x\n5,6, 1,2, y\n3,9, 2,8, x\n", "Feature 5")

    assert list(get_bounds(data).values()) == [[[1, 2], [5, 6], [3, 9]], [[30, 40], [1, 2], [2, 8]]]


@pytest.mark.filterwarnings("error::orangecontrib.intervalrough.IntervalDataWarning")
@pytest.mark.parametrize(
    ("text", "expected_first_row"),
    [
        ("a_lo,a_hi,note,c\n1,2\n3,4\n5,6,hello,x\n7,8\n", [[1, 2]]),
        (",0,1,2,3\n0,1.5,2.5,30,40\n1,5.5,6.5,1,2\n", [[1.5, 2.5], [30, 40]]),
        ("a.C,a.R,b.C,b.R\n1,0.5,3,1\n2,0.1,4,1\n", [[0.5, 1.5], [2, 4]]),
        ('pay,c\n"$50,000 - $70,000",x\n', [[50_000, 70_000]]),
        ("from,to\n01/02/1970,15/02/1970\n03/04/1970,20/04/1970\n", [[31 * 86400, 45 * 86400]]),
    ],
    ids=["trimmed rows", "pandas index", "center and radius", "dollars", "day first"],
)
def test_read_intervals_finds_the_first_data_row(text, expected_first_row, read_text_as_intervals):
    bounds = get_bounds(read_text_as_intervals(text))

    assert [column[0] for column in bounds.values()] == expected_first_row


@pytest.mark.filterwarnings("error::orangecontrib.intervalrough.IntervalDataWarning")
def test_read_intervals_merges_a_row_with_one_unit_into_the_header(read_text_as_intervals):
    data = read_text_as_intervals("city,depth,count\n,cm,-\nBern,1-2,7\nGraz,3-5,9\nOslo,2-4,8\n")

    assert get_bounds(data) == {"depth (cm)": [[1, 2], [3, 5], [2, 4]]}


@pytest.mark.parametrize(
    ("text", "expected_cause", "expected_line"),
    [
        (
            make_delimited_text(rows=[*ROWS[:3], ROWS[0], *ROWS[3:]]),
            CAUSE_REPEATED_HEADER,
            " ".join(ROWS[0]),
        ),
        (make_delimited_text() + "\nSource: a shop\n", CAUSE_FOOTNOTE, "Source: a shop"),
    ],
    ids=["repeated header", "footnote"],
)
def test_detect_table_drops_and_reports_a_line_that_is_not_data(
    text, expected_cause, expected_line, read_text_as_intervals
):
    rows, _ = split_delimited_text(text)

    assert detect_table(rows).dropped_lines == ((expected_cause, expected_line),)
    with pytest.warns(IntervalDataWarning, match=expected_cause):
        assert get_bounds(read_text_as_intervals(text)) == EXPECTED_BOUNDS


def test_read_intervals_rejects_a_row_with_too_many_cells(read_text_as_intervals):
    with pytest.raises(IntervalDataError, match="table.csv.*Row 7 has 6 cells"):
        read_text_as_intervals(make_delimited_text() + "Flo,1,2,3 – 4,a,extra\n")
