"""Tests of the display labels of rows."""

from orangecontrib.intervalrough import pair_intervals
from orangecontrib.intervalrough.data.table.row_labels import create_row_labeler

from ...helpers.tables import make_raw_table


def test_create_row_labeler_combines_subject_and_time_metas():
    columns = {
        "city": [city for city in "ABCDE" for _ in range(4)],
        "year": [2001, 2002, 2003, 2004] * 5,
        "x": [f"{i}-{2 * i + 1}" for i in range(20)],
    }
    data = pair_intervals(make_raw_table(columns))

    assert {meta.name for meta in data.domain.metas} == {"city", "year", "Subject fold"}
    assert create_row_labeler(data)(5) == "B, year 2002"
