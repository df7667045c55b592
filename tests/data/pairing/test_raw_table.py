"""The header, the notation and the options with which the input is parsed."""

import re

import pytest

from orangecontrib.intervalrough import (
    ColumnOptions,
    IntervalDataError,
    Pair,
    examine_intervals,
    pair_intervals,
    read_intervals,
)
from orangecontrib.intervalrough.data.formats.table_detection import CAUSE_USED_AS_HEADER
from orangecontrib.intervalrough.data.pairing.conversion_report import CAUSE_UNREADABLE
from orangecontrib.intervalrough.data.pairing.raw_table import RawTable

from ...helpers.pairing import (
    INTERVALS,
    count_messages,
    fail_on_data_warning,
    get_names,
    get_rejected_rows,
    read_raw_table,
    read_with_orange,
    write_csv,
)
from ...helpers.tables import get_bounds, get_raw_bounds, make_raw_table

pytestmark = fail_on_data_warning


def test_column_options_rejects_non_numeric_missing_codes():
    with pytest.raises(IntervalDataError, match="missing_codes.*'n/a'"):
        ColumnOptions(missing_codes=(-999, "n/a"))


# Headers


@pytest.mark.parametrize(
    "header",
    [
        "price,,weight,,kind\nmin,max,min,max,\n",
        "price,price,weight,weight,kind\nMin,Max,Min,Max,\n",
        "price,,weight,,kind\n",
        "price,price,weight,weight,kind\n",
    ],
)
def test_pair_intervals_resolves_merged_and_repeated_headers_from_either_reader(header, tmp_path):
    rows = [f"{lo},{hi},{lo},{hi},{'ab'[i % 2]}\n" for i, (lo, hi) in enumerate(INTERVALS)]
    text = header + "".join(rows)
    expected = {"price": INTERVALS, "weight": INTERVALS}

    assert get_bounds(pair_intervals(read_with_orange(tmp_path, text))) == expected
    assert get_bounds(read_intervals(write_csv(tmp_path, text))) == expected


@pytest.mark.parametrize(
    ("text", "expected_names"),
    [
        (
            ",2020,,2021,\n,t,,t,\ncity,min,max,min,max\nA,1,4,1,4\nB,2,6,2,6\n",
            ["2020 t", "2021 t"],
        ),
        ("site,t_min,t_max\n,°C,°C\nA,1,4\nB,2,6\n", ["t (°C)"]),
        (",400,500,600\na,1-4,1-4,1-4\nb,2-6,2-6,2-6\n", ["400", "500", "600"]),
        (
            "% note\n@relation r\n@attribute 't min' real\n@attribute t_max real\n"
            "@data\n1,4\n2,6\n",
            ["t"],
        ),
    ],
)
def test_read_intervals_names_intervals_from_header(text, expected_names, read_text_as_intervals):
    expected = dict.fromkeys(expected_names, [[1, 4], [2, 6]])

    assert get_bounds(read_text_as_intervals(text)) == expected


def test_examine_intervals_merges_three_header_rows_of_qualtrics_export(tmp_path):
    import_ids = '"{""ImportId"":""a""}","{""ImportId"":""b""}"\n'
    table = read_raw_table(tmp_path, f"Q1,Q2\nAge,Pay\n{import_ids}18-29,5\n30-44,7\n45-60,9\n")

    assert get_bounds(examine_intervals(table).table) == {"Q1 Age": [[18, 29], [30, 44], [45, 60]]}


def test_examine_intervals_reads_station_file_with_preamble_units_flags_and_comments(tmp_path):
    preamble = (
        "Hill (Airport)\nEstimated data is marked with a * after the value.\n"
        "Missing data, if there are more than two days, is marked by ---.\n"
    )
    header = " yyyy mm tmax tmin af sun\n   degC degC days hours\n"
    months = range(1, 9)
    rows = [f" 2001 {i} {8 + i}.5 {i}.5* --- {i}0.5#{' Provisional' * (i > 6)}\n" for i in months]

    result = examine_intervals(read_raw_table(tmp_path, preamble + header + "".join(rows)))

    assert get_bounds(result.table) == {"t (degC)": [[i + 0.5, i + 8.5] for i in months]}
    assert result.table.get_column("Remark").tolist() == [""] * 6 + ["Provisional"] * 2
    assert count_messages(result) == 0


def test_header_rows_turns_numeric_row_into_header(tmp_path):
    path = write_csv(tmp_path, "id,10,20\na,9,30\nb,12,25\n")

    assert len(read_intervals(path)) == 3
    assert get_names(read_intervals(path, header_rows=1).domain.attributes)[-2:] == ["10", "20"]


def test_header_rows_turns_header_into_data(tmp_path):
    table = read_raw_table(tmp_path, "site,t\nx,1-4\ny,2-6\n")

    result = examine_intervals(table, header_rows=0)

    assert len(pair_intervals(table)) == 2
    assert len(result.table) == 3
    assert list(get_rejected_rows(result).values()) == [{CAUSE_UNREADABLE: [0]}]
    assert count_messages(result) == 1


def test_header_rows_restores_numbers_that_were_used_as_header(tmp_path):
    table = read_raw_table(tmp_path, "a,1,2\nb,2-5,1-9\nc,3-4,2-3\n")

    result = examine_intervals(table, header_rows=0)

    assert RawTable(table).dropped_lines == [(CAUSE_USED_AS_HEADER, "a 1 2")]
    assert len(result.table) == 3
    assert count_messages(result) == 0


def test_header_rows_must_be_less_than_row_count(tmp_path):
    with pytest.raises(IntervalDataError, match="header_rows.*got 9"):
        read_intervals(write_csv(tmp_path, "site,t\nx,1-4\ny,2-6\n"), header_rows=9)


# Notation


def test_read_intervals_infers_notation_from_rows_beyond_the_sample(read_text_as_intervals):
    actual = read_text_as_intervals("a_min;a_max\n" + "700;900\n" * 3000 + "950;1.200\n")

    assert get_bounds(actual)["a"][-1] == [950, 1200]


def test_european_false_overrides_inferred_thousands_separator(tmp_path):
    text = "a_min;a_max\n1.100;1.500\n2.125;3.000\n"

    inferred = examine_intervals(read_raw_table(tmp_path, text))
    overridden = read_intervals(write_csv(tmp_path, text), european=False)

    assert get_bounds(inferred.table)["a"][0] == [1100, 1500]
    assert re.search("ambiguous.*read as 1100", inferred.reports[0].mapping.cells.info_message)
    assert count_messages(inferred) == 1
    assert get_bounds(overridden)["a"][0] == [1.1, 1.5]


def test_european_true_overrides_inferred_decimal_point(tmp_path):
    path = write_csv(tmp_path, "a_min,a_max\n1.100,1.500\n2.125,3.000\n")

    assert get_bounds(read_intervals(path))["a"][0] == [1.1, 1.5]
    assert get_bounds(read_intervals(path, european=True))["a"][1] == [2125, 3000]


@pytest.mark.parametrize(
    ("cells", "expected", "is_ambiguous"),
    [
        (["900-1,200", "1,000-2,000"], [900, 1200], False),
        (["1,200-3", "1,500-2"], [1.2, 3], False),
        (["1,100-1,200", "1,000-2,000"], [1100, 1200], True),
    ],
)
def test_examine_intervals_resolves_comma_by_bound_order_or_reports_it(
    cells, expected, is_ambiguous
):
    result = examine_intervals(make_raw_table({"a": cells}))

    assert get_bounds(result.table)["a"][0] == expected
    assert count_messages(result) == is_ambiguous
    assert all(f"'{cells[0]}' is ambiguous" in message for message in result.messages)


def test_examine_intervals_restores_thousands_that_orange_read_as_decimals(tmp_path):
    text = 'High,Low,Vol\n"119.552","117.490","8,73M"\n"120.104","118.952","9,20M"\n'

    result = examine_intervals(read_with_orange(tmp_path, text))

    assert get_bounds(result.table) == {"Low–High": [[117490, 119552], [118952, 120104]]}
    assert "read as thousands" in result.reports[0].mapping.cells.info_message
    assert result.reports[0].mapping.cells.info_message in result.messages.doubts[0]


def test_examine_intervals_ignores_trailing_words_unless_they_change_the_range():
    cells = ["20-30 $ per hour", "40-50 $, per hour", "22-28 $ per hour depending on skill"]
    cells += ["65 $ per hour, or more", "4000-5000 $ per month, negotiable"]

    actual = get_raw_bounds(examine_intervals(make_raw_table({"pay": cells})).table)

    assert actual["pay"] == [[20, 30], [40, 50], [22, 28], [65, "open"], None]


def test_read_intervals_keeps_na_as_class_beside_other_region_codes(read_text_as_intervals):
    def read_classes(other_label):
        text = f"a_lo,a_hi,r\n1,2,NA\n2,3,{other_label}\n3,4,NA\n4,5,{other_label}\n"
        return read_text_as_intervals(text, "r").domain.class_var.values

    assert read_classes("EU") == ("EU", "NA")
    assert read_classes("yes") == ("yes",)


# Censored bounds


def test_parse_pair_closes_censored_bounds_at_floor_and_ceiling():
    raw_table = RawTable(make_raw_table({"age": ["<18", "18-64", "65+"]}))

    cells = raw_table.parse_pair(Pair("age", "age", "cell", floor=0, ceiling=99))

    assert (cells.lo.tolist(), cells.hi.tolist()) == ([0, 18, 65], [18, 64, 99])
    assert cells.censored_count == 2


def test_examine_intervals_imputes_zero_width_if_all_cells_are_censored():
    actual = examine_intervals(make_raw_table({"a": ["<1", ">3", "<2"]})).table

    assert get_bounds(actual)["a"] == [[1, 1], [3, 3], [2, 2]]
