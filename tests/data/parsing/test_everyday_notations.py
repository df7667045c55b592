"""Units, fractions, tolerances, times of day and periods, each with its nearest other reading."""

from datetime import UTC, datetime

import numpy as np
import pytest

from orangecontrib.intervalrough import examine_intervals, pair_intervals
from orangecontrib.intervalrough.data.parsing.date_ranges import parse_date_range
from orangecontrib.intervalrough.data.parsing.units import get_conversion_factor, normalize_unit
from orangecontrib.intervalrough.data.table.tags import get_unit

from ...helpers.tables import get_bounds, make_raw_table
from .cell_parsing import parse_texts

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")


def compute_timestamp(*fields):
    return datetime(*fields, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("texts", "expected_last"),
    [
        (["2700K-3000K", "4000K-6500K"], (4000, 6500)),
        (["800K-900K", "1200K-1500K"], (1.2e6, 1.5e6)),
        (["$1200K-$1500K"], (1.2e6, 1.5e6)),
        (["1-2 MB", "3-4 MB", "8-16 Mb"], (1, 2)),
        (["1-2 MW", "3-4 MW", "5-6 mw"], (5, 6)),
        (["1-2 °C", "3-4 °C", "32-50 °F"], (0, 10)),
        (["1-2 °C", "3-4 °C", "283.15 K"], (10, 10)),
        (["32 °F - 10 °C"], (0, 10)),
        (["20 °C ± 2 °F"], "unreadable"),
        (["14C", "15C", "14F"], "unreadable"),
        (["500 µg - 2 mg"], (0.5, 2)),
        (["1-2 km", "3-4 km", "1-10 miles"], (1.609344, 16.09344)),
        (["1-2 km/h", "3-4 km/h", "1-10 m/s"], (3.6, 36)),
        (["1-2 m2", "3-4 m²", "1-2 ha"], (1e4, 2e4)),
        (["1-2 m2", "3-4 m2", "1-2 m3"], "unreadable"),
        (["1/4-1/2"], (0.25, 0.5)),
        (["0-1/2"], (0, 0.5)),
        (["1-1/2 in"], (1.5, 1.5)),
        (["1 1/2", "3/4"], (0.75, 0.75)),
        (["1/4", "3/4"], "unreadable"),
        (["120/80 mmHg"], "unreadable"),
        (["5'2\"-5'10\""], (62, 70)),
        (["5 ft 2 in - 6 ft"], (62, 72)),
        (["5'2\"-5'4\"", "5'3\"-5'5\"", "5-6 ft"], (60, 72)),
        (["4'35\"", "5'10\""], "unreadable"),
        (["5'100"], (5100, 5100)),
        (["10 -0.1/+0.2 mm"], (9.9, 10.2)),
        (["10 +0.2 -0.1"], (9.9, 10.2)),
        (["10 +0.3/+0.1"], (10.1, 10.3)),
        (["10 0/-0.1"], (9.9, 10)),
        (["200 V +10%/-15%"], (170, 220)),
        (["10-20/30"], "unreadable"),
        (["120-150 pm"], (120, 150)),
        (["8-12 h"], (8, 12)),
        (["7.50-8.25", "6.25-9.50"], (6.25, 9.5)),
        (["08.00-17.30", "09.75-18.00"], (9.75, 18)),
        (["10:00", "24:59"], "unreadable"),
    ],
)
def test_parse_cells_gives_the_expected_bounds(texts, expected_last):
    assert parse_texts(*texts)[-1] == expected_last


@pytest.mark.parametrize(
    ("texts", "expected_hours"),
    [
        (["08h00-12h30"], (8, 12.5)),
        (["8h30-12h", "9h-12h", "14h-18h"], (14, 18)),
        (["9.30 a.m. to 5 p.m."], (9.5, 17)),
        (["9-5pm"], (9, 17)),
        (["9am-5"], (9, 17)),
        (["10-2 AM"], (22, 26)),
        (["12-6 AM"], (0, 6)),
        (["9am - noon"], (9, 12)),
        (["9-17 Uhr"], (9, 17)),
        (["18:00-24:00"], (18, 24)),
    ],
)
def test_parse_cells_reads_times_of_day(texts, expected_hours):
    assert parse_texts(*texts)[-1] == tuple(3600 * hours for hours in expected_hours)


@pytest.mark.parametrize(
    ("header", "expected"), [("opening hours", (30600, 63000)), ("hours worked", (8.3, 17.3))]
)
def test_header_decides_whether_unpadded_dotted_ranges_are_times(header, expected):
    assert parse_texts("8.30-17.30", "9.00-12.00", header=header)[0] == expected


@pytest.mark.parametrize(
    ("text", "expected_fields"),
    [
        ("2025-W01", (2024, 12, 30)),
        ("2024-W05-3", (2024, 1, 31)),
        ("2024-Q2", (2024, 4, 1)),
        ("Q4 2023", (2023, 10, 1)),
        ("2024-03-01 12:00:00+02", (2024, 3, 1, 10)),
    ],
)
def test_parse_cells_reads_periods_and_short_offsets(text, expected_fields):
    assert parse_texts(text) == [(compute_timestamp(*expected_fields),) * 2]


def test_parse_date_range_covers_a_whole_quarter():
    cells = parse_date_range("2024-Q1", "D")

    assert cells.lo[0] == compute_timestamp(2024, 1, 1)
    assert cells.hi[0] == compute_timestamp(2024, 3, 31)
    assert parse_date_range("from Q2 2024", "D").hi[0] == np.inf


def test_quarters_in_a_header_are_column_names(read_text_as_intervals):
    data = read_text_as_intervals("shop,Q1 2024,Q2 2024\na,1-2,3-4\nb,2-3,4-6\n")

    assert list(get_bounds(data)) == ["Q1 2024", "Q2 2024"]


@pytest.mark.parametrize("unit", ["m/s", "mW", "MW", "Mb", "Mbps", "m²"])
def test_unit_is_stored_as_written(unit):
    data = pair_intervals(make_raw_table({"x": [f"1-2 {unit}", f"3-4 {unit}"]}))

    assert get_unit(data.domain[0]) == unit


@pytest.mark.parametrize(("stored", "written"), [("mw", "MW"), ("m9", "m2"), ("kg/", "kg/s")])
def test_unit_stored_by_an_earlier_release_matches_its_cells(stored, written):
    assert get_conversion_factor(normalize_unit(written), normalize_unit(stored)) == 1


def test_unit_of_one_bound_column_applies_to_the_other_in_each_row():
    table = make_raw_table({"w_min": ["500", "1", "2"], "w_max": ["900 g", "2 kg", "3 kg"]})

    assert get_bounds(pair_intervals(table)) == {"w": [[0.5, 0.9], [1, 2], [2, 3]]}


def test_temperature_spread_converts_without_an_offset():
    columns = {"t_mean": ["10 °C", "20 °C", "50 °F"], "t_sd": ["1 °C", "2 °C", "9 °F"]}

    assert get_bounds(pair_intervals(make_raw_table(columns)))["t"][-1] == [5, 15]


def test_open_and_close_prices_are_not_paired(read_text_as_intervals):
    data = read_text_as_intervals("open,close,low,high\n10,11,9,12\n11,12.5,10,13\n12,14,11,15\n")

    assert list(get_bounds(data)) == ["low–high"]


@pytest.mark.parametrize(
    ("name", "values", "is_missing"),
    [
        ("rating", [3.4, 4.8, 2.9, 4.1, -1], True),
        ("founded", [1984, 2010, 1998, 2000, -1], True),
        ("temperature", [3, 8, 2, 5, -1], False),
        ("position", [0, 1, 2, 3, -1], False),
        ("position", [-4, 1, 2, 3, -1], False),
    ],
)
@pytest.mark.parametrize("last_pay", ["-1", "40K-50K"])
def test_code_of_another_column_applies_only_where_it_is_impossible(
    name, values, is_missing, last_pay
):
    pay = ["40K-55K", "62K-80K", "35K-48K", "70K-95K", last_pay]

    data = pair_intervals(make_raw_table({"pay": pay, name: np.array(values, dtype=float)}))

    assert np.isnan(data.get_column(name)[-1]) == (is_missing and last_pay == "-1")


def test_message_names_the_unit_that_does_not_convert():
    table = make_raw_table({"pay": ["$40K-$55K", "$62K-$80K", "$18-$25 Per Hour"]})

    (message,) = examine_intervals(table).messages.unreadable

    assert "in '$ per hour', which cannot be converted to '$'" in message


@pytest.mark.parametrize("prose", ["Weekly greenhouse readings", "Readings from the north sensor"])
def test_prose_above_a_space_aligned_table_is_not_the_header(prose, read_text_as_intervals):
    rows = "".join(f"{week}  {10 + week}.5  {20 + week}.0\n" for week in range(1, 6))

    data = read_text_as_intervals(f"{prose}\n\nweek  min  max\n{rows}")

    assert list(get_bounds(data)) == ["min–max"]


def test_extra_column_needs_confirmation_if_the_values_do_not_identify_it():
    columns = {f"V{i + 1}": np.array([10.0, 14, 11, 19, 16]) + i for i in range(3)}

    (pair,) = examine_intervals(make_raw_table(columns)).counts

    assert pair.confirmation_reason


@pytest.mark.parametrize(
    ("scales", "needs_confirmation"),
    [((1, 10, 11, 100, 0.5, 0.6), True), ((1, 10, 100, 1000, 0.5, 0.6), False)],
)
def test_wide_pairs_need_confirmation_if_they_split_a_narrow_one(scales, needs_confirmation):
    values = np.array([10.0, 14, 11, 19, 16])
    table = make_raw_table({f"V{i + 1}": values * scale for i, scale in enumerate(scales)})

    pairs = examine_intervals(table).counts

    assert [bool(pair.confirmation_reason) for pair in pairs] == [needs_confirmation] * 3
