"""Every dropped row, and every lost cell with a digit, is in the messages and in Problem Rows."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.intervalrough import ColumnOptions, examine_intervals
from orangecontrib.intervalrough.data.pairing.conversion_report import (
    CAUSE_KEPT_AS_TEXT,
    CAUSE_ONE_COLUMN_BLANK,
    CAUSE_UNREADABLE,
)

from ...helpers.pairing import count_messages, get_problems, get_rejected_rows, read_raw_table
from ...helpers.tables import get_bounds, make_raw_table

CELLS = ["", "n/a", "ask", "5", "7.5", "-999", "3-6", "9-4", "<2", "8+", "2 kg", "700 g", "3 l"]
CELLS += ["5 ft 3 in", "(12)", "1/2", "2020-01-05", "07.08.2023", "12:30", "4 or 5", "$3k"]
MIXED_UNITS_CSV = "n,size\na,5 kg\nb,2 l\nc,3 l\nd,4 kg\ne,big\n"


def get_source_names(variable):
    reader = variable.compute_value
    return getattr(reader, "sources", None) or [reader.source]


def has_digit(text):
    return re.search(r"\d", text) is not None


@pytest.mark.slow
@given(
    st.sampled_from([["a"], ["a_min", "a_max"], ["a mean", "a sd"]]),
    st.lists(st.sampled_from(CELLS), min_size=1, max_size=4),
    st.randoms(use_true_random=False),
)
def test_examine_intervals_keeps_or_reports_every_cell_with_digit(names, cell_choices, rng):
    columns = {name: rng.choices(cell_choices, k=12) for name in names}
    row_labels = [f"r{i}" for i in range(12)]

    result = examine_intervals(make_raw_table(columns | {"row": row_labels}))

    reported_labels = result.problem_rows.get_column("row").tolist() if result.problem_rows else []
    table = result.table
    numeric_variables = [variable for variable in table.domain if variable.is_continuous]
    for name, cells in columns.items():
        outputs = [variable for variable in numeric_variables if name in get_source_names(variable)]
        for index, cell in enumerate(cells):
            is_missing = any(np.isnan(table.get_column(variable)[index]) for variable in outputs)
            if is_missing and has_digit(cell):
                assert row_labels[index] in reported_labels
                assert result.messages.unreadable
        if not outputs:
            texts = [table.domain[name].str_val(value) for value in table.get_column(name)]
            assert all(cell == text for cell, text in zip(cells, texts) if has_digit(cell))


def test_examine_intervals_keeps_first_row_of_fractions():
    columns = {
        "a_min": ["1/2", "", "1/2", "", "5", "", "5", "5", "", "5", "", "5"],
        "a_max": ["1/2", "5", "1/2", "", "", "", "", "", "1/2", "", "5", "5"],
        "row": [f"r{i}" for i in range(12)],
    }

    assert len(examine_intervals(make_raw_table(columns)).table) == 12


def test_build_conversion_report_groups_rejected_rows_by_cause(tmp_path):
    text = "n,w\na,1-2 kg\nb,3-5 l\nc,heavy\nd,2-4 kg\ne,4-6 l\nf,500-900 g\n"

    result = examine_intervals(read_raw_table(tmp_path, text))

    cause = "in 'l', which cannot be converted to 'kg'"
    assert get_rejected_rows(result) == {"w": {cause: [1, 4], CAUSE_UNREADABLE: [2]}}
    assert get_problems(result) == [f"w: {cause}", "w: unreadable", f"w: {cause}"]
    assert get_bounds(result.table)["w"] == [[1, 2], None, None, [2, 4], None, [0.5, 0.9]]


def test_build_conversion_report_rejects_center_without_spread(tmp_path):
    result = examine_intervals(read_raw_table(tmp_path, "x,m mean,m sd\na,5,1\nb,6,\nc,7,2\n"))

    assert get_rejected_rows(result) == {"m": {CAUSE_ONE_COLUMN_BLANK: [1]}}
    assert get_problems(result) == ["m: with one of two columns blank"]


def test_build_conversion_report_lists_numbers_kept_as_text(tmp_path):
    result = examine_intervals(read_raw_table(tmp_path, MIXED_UNITS_CSV))

    assert get_rejected_rows(result) == {"size": {CAUSE_KEPT_AS_TEXT: [0, 1, 2, 3]}}
    assert get_problems(result) == ["size: stayed text"] * 4


def test_build_conversion_report_accepts_numbers_in_explicit_text_column(tmp_path):
    table = read_raw_table(tmp_path, MIXED_UNITS_CSV)

    result = examine_intervals(table, columns={"size": ColumnOptions(read_as="text")})

    assert count_messages(result) == 0


def test_build_conversion_report_rejects_cells_incompatible_with_explicit_unit(tmp_path):
    table = read_raw_table(tmp_path, MIXED_UNITS_CSV)

    result = examine_intervals(table, columns={"size": ColumnOptions(read_as="number", unit="ml")})

    assert result.table.X[1:3, 0].tolist() == [2000, 3000]
    assert len(get_problems(result)) == 3


def test_build_conversion_report_accepts_labels_and_codes_with_digits(tmp_path):
    rows = [f"0{i}12,555-01{i}9,{1 + i % 2}st class,{2 + i % 2 * 2}WD\n" for i in range(8)]

    result = examine_intervals(read_raw_table(tmp_path, "key,phone,seat,drive\n" + "".join(rows)))

    assert count_messages(result) == 0


def test_build_problem_table_includes_dropped_rows_and_lines(tmp_path):
    text = "n,a,b\nx,1,4\ny,2,6\nz,3,7\nTotal,6,17\nSource: census of 2020,,\n"

    result = examine_intervals(read_raw_table(tmp_path, text))

    assert len(result.table) == 3
    assert result.problem_rows.X[0].tolist() == [6, 17]
    assert get_problems(result) == [
        "left out as a total",
        "left out, a line of text under the table: Source: census of 2020",
    ]
