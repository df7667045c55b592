"""Detection of intervals from column names, cells and column order."""

import re

import numpy as np
import pytest
from Orange.data import Domain, Table
from Orange.data.io import CSVReader

from orangecontrib.intervalrough import examine_intervals, pair_intervals
from orangecontrib.intervalrough.data.files import IntervalFile
from orangecontrib.intervalrough.data.pairing.messages import (
    AMBIGUOUS_POSITIONS_REASON,
    format_inversion_reason,
)

from ...helpers.pairing import (
    INTERVALS,
    LOWER_BOUNDS,
    UPPER_BOUNDS,
    count_messages,
    fail_on_data_warning,
    get_names,
    get_unconfirmed_pairs,
)
from ...helpers.tables import get_bounds, make_categorical_column, make_raw_table

pytestmark = fail_on_data_warning

BOUND_MARKERS = ["min/max", "mn/mx", "lo/hi", "low/high", "lower/upper", "lb/ub", "l/u", "inf/sup"]
BOUND_MARKERS += ["from/to", "start/end"]
ORANGE_DATASETS = ["iris", "housing", "heart_disease", "zoo", "titanic"]


def detect_bounds(columns):
    return get_bounds(pair_intervals(make_raw_table(columns)))


@pytest.mark.parametrize("markers", BOUND_MARKERS)
@pytest.mark.parametrize("change_case", [str.lower, str.upper, str.title])
@pytest.mark.parametrize(
    "template", ["{0}_{1}", "{1}.{0}", "{0} ({1})", "{0}{1}", "{1}{0}", "day {1} {0}"]
)
def test_detect_pairs_matches_bound_markers(markers, change_case, template):
    lower_marker, upper_marker = map(change_case, markers.split("/"))
    columns = {
        template.format(stem, marker): values
        for stem in ("temp", "wind")
        for marker, values in ((upper_marker, UPPER_BOUNDS), (lower_marker, LOWER_BOUNDS))
    }
    prefix = "day " if template.startswith("day") else ""

    assert detect_bounds(columns) == {f"{prefix}temp": INTERVALS, f"{prefix}wind": INTERVALS}


@pytest.mark.parametrize(
    ("lower_name", "upper_name", "expected_name"),
    [
        ("Low", "High", "Low–High"),
        ("Low_Height", "Upper_Height", "Height"),
        ("Min temp (°C)", "Max temp (°C)", "temp (°C)"),
        ("Tmin (°C)", "Tmax", "T"),
        ("Min of price", "Max of price", "price"),
        ("age lower bound", "age upper bound", "age"),
        ("x - Min. value", "x - Max. value", "x"),
        ("x - Q1", "x - Q3", "x"),
        ("a (1)", "a (2)", "a"),
        ("a", "a.1", "a"),
        ("a.2", "a.1", "a"),
        ("a...3", "a...4", "a"),
        ("a", "a_2", "a"),
        ("ad", "AD", "AD"),
        ("温度_lo", "温度_hi", "温度"),
    ],
)
def test_detect_pairs_derives_interval_name(lower_name, upper_name, expected_name):
    actual = detect_bounds({upper_name: UPPER_BOUNDS, lower_name: LOWER_BOUNDS})

    assert actual == {expected_name: INTERVALS}


@pytest.mark.parametrize(
    ("lower_name", "upper_name", "expected_name"),
    [
        ("Temp Minima", "Temp Maxima", "Temp"),
        ("prix minimal", "prix maximal", "prix"),
        ("Mindestpreis", "Höchstpreis", "preis"),
        ("en düşük fiyat", "en yüksek fiyat", "fiyat"),
        ("Цена от", "Цена до", "Цена"),
        ("日最低気温", "日最高気温", "日気温"),
        ("최저기온", "최고기온", "기온"),
        ("x_q05", "x_q95", "x"),
        ("x 2.5%", "x 97.5%", "x"),
        ("t_min - Min. value", "t_max - Max. value", "t"),
    ],
)
def test_detect_pairs_matches_other_languages_and_quantiles(lower_name, upper_name, expected_name):
    actual = detect_bounds({upper_name: [4.0, 6], lower_name: [1.0, 2]})

    assert actual == {expected_name: [[1, 4], [2, 6]]}


def test_detect_pairs_ignores_marker_inside_stem():
    columns = {
        f"{stem}_{marker}": np.add(values, offset)
        for stem, offset in (("min_t", 0), ("max_t", 20))
        for marker, values in (("lo", LOWER_BOUNDS), ("hi", UPPER_BOUNDS))
    }

    assert list(detect_bounds(columns)) == ["min_t", "max_t"]


def test_detect_pairs_ignores_numbered_columns_in_descending_order():
    assert not detect_bounds({"test1": UPPER_BOUNDS, "test2": LOWER_BOUNDS})


def test_detect_pairs_requires_confirmation_for_numbered_columns_in_ascending_order():
    result = examine_intervals(make_raw_table({"test1": LOWER_BOUNDS, "test2": UPPER_BOUNDS}))

    (pair,) = get_unconfirmed_pairs(result)
    assert pair.columns == ("test1", "test2")
    assert "two measurements" in pair.confirmation_reason
    assert not get_bounds(result.table)
    assert count_messages(result) == 1


def test_detect_pairs_does_not_take_quarters_for_quartiles():
    assert not detect_bounds({f"sales Q{i}": np.add(LOWER_BOUNDS, i) for i in range(1, 5)})


@pytest.mark.parametrize("column_order", [[0, 1, 2, 3], [0, 2, 1, 3]])
@pytest.mark.parametrize("prefix", ["V", "X", "Feature "])
def test_detect_pairs_matches_generic_names_by_position(column_order, prefix):
    bounds = [LOWER_BOUNDS, UPPER_BOUNDS, LOWER_BOUNDS[::-1], UPPER_BOUNDS[::-1]]

    actual = detect_bounds({f"{prefix}{i + 1}": bounds[j] for i, j in enumerate(column_order)})

    assert list(actual.values()) == [INTERVALS, INTERVALS[::-1]]


def test_detect_pairs_requires_confirmation_if_both_positional_pairings_are_valid():
    table = make_raw_table({f"V{i}": np.add(LOWER_BOUNDS, i) for i in range(1, 5)})

    result = examine_intervals(table)

    reasons = [pair.confirmation_reason for pair in result.counts]
    assert reasons == [AMBIGUOUS_POSITIONS_REASON] * 2
    assert not get_bounds(result.table)
    assert count_messages(result) == 2


def test_detect_pairs_requires_confirmation_for_often_inverted_bounds():
    table = make_raw_table(
        {"min_year": [1950, 2001, 1990, 1930] * 5, "max_year": [2010, 1960, 2000, 1999] * 5}
    )

    detected = examine_intervals(table)
    confirmed = examine_intervals(table, {"year": ("min_year", "max_year")})

    (pair,) = get_unconfirmed_pairs(detected)
    assert pair.confirmation_reason == format_inversion_reason(5, 20)
    assert not get_bounds(detected.table)
    assert get_bounds(confirmed.table)["year"][1] == [1960, 2001]
    assert [counts.inverted for counts in confirmed.counts.values()] == [5]
    assert count_messages(detected) == count_messages(confirmed) == 1


@pytest.mark.parametrize(
    ("cells", "reason_pattern"),
    [
        (["1.234-2.345", "5-7", "1.111-3.333"], "'1.234-2.345' is ambiguous.*1.234 to 2.345.*1234"),
        (["4-5%", "0.05-0.07", "2-3%"], "'0.05-0.07' may mean 0.07 or 7"),
        (["40-50", "60-80k", "70-90k"], "may mean 50 or 50000"),
        (["<=50K", ">50K", ">50K"], "only above or below 50000"),
        (["01/02/2020 - 03/04/2020", "02/01/2020 - 04/03/2020"], "2020-01-02.*2020-02-01"),
    ],
)
def test_detect_pairs_requires_confirmation_for_ambiguous_cells(cells, reason_pattern):
    result = examine_intervals(make_raw_table({"a": cells}))

    (pair,) = get_unconfirmed_pairs(result)
    assert pair.columns == ("a",)
    assert re.search(reason_pattern, pair.confirmation_reason)
    assert not get_bounds(result.table)
    assert count_messages(result) == 1


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"x_center": [2.0], "x_radius": [0.5]}, [1.5, 2.5]),
        ({"x mid": [2.0], "x width": [3.0]}, [0.5, 3.5]),
        ({"mean x": [2.0], "x error": [0.1]}, [1.9, 2.1]),
        ({"x": [2.0], "x_sd": [1.0]}, [1, 3]),
        ({"x - Mean": [2.0], "x - Standard deviation": [1.0]}, [1, 3]),
    ],
)
def test_detect_pairs_matches_center_and_spread(columns, expected):
    assert detect_bounds(columns) == {"x": [expected]}


@pytest.mark.parametrize(
    "columns",
    [
        {"when": ["2020-01-05", "2021-03-07", "2019-12-31"]},
        {"month": ["2020-01", "2021-03", "2019-12"]},
        {"winter": ["2019-20", "2020-21", "2021-22"]},
        {"item": ["01-05", "02-07", "10-12"]},
        {"phone": ["555-1234", "556-9876", "212-3333"]},
        {"number": ["212-555-1234", "646-555-9876", "(212) 555-3333"]},
        {"dashes": ["-", "--"]},
        {"result": ["2-1", "0-3", "4-2", "1-0"]},
        {"grooming": ["2-3 weeks", "daily", "2-3 weeks", "never"]},
    ],
)
def test_detect_pairs_ignores_dates_codes_and_phone_numbers(columns):
    assert not get_bounds(examine_intervals(make_raw_table(columns)).table)


def test_detect_pairs_keeps_one_form_of_redundant_interval():
    table = make_raw_table({"n": ["2[1–3]", "5[4–6]"], "n_min": [1, 4], "n_max": [3, 6]})

    actual = pair_intervals(table)

    assert get_bounds(actual) == {"n": [[1, 3], [4, 6]]}
    assert get_names(actual.domain.metas) == ["n"]


def test_detect_pairs_accepts_bounds_of_any_type_and_role():
    table = make_raw_table(
        {"a_max": ["2,5", "n/a", "4,5"], "b_min": LOWER_BOUNDS, "b_max": UPPER_BOUNDS}
    )
    table = table.add_column(*make_categorical_column("a_min", ["1", "2", "1"]))
    domain = table.domain
    table = table.transform(
        Domain([domain["a_min"]], domain["b_max"], [domain["a_max"], domain["b_min"]])
    )

    actual = get_bounds(examine_intervals(table).table)

    assert actual == {"a": [[1, 2.5], [2, 3.5], [1, 4.5]], "b": INTERVALS}


@pytest.mark.parametrize("dataset_name", ORANGE_DATASETS)
def test_detect_pairs_finds_none_in_orange_dataset(dataset_name):
    table = Table(dataset_name)

    assert pair_intervals(table).domain == table.domain


@pytest.mark.parametrize("dataset_name", ["brown-selected", *ORANGE_DATASETS])
def test_detect_pairs_finds_none_in_orange_dataset_saved_as_plain_csv(dataset_name, tmp_path):
    table, path = Table(dataset_name), str(tmp_path / "table.csv")
    CSVReader.write(path, table, with_annotations=False)

    actual = examine_intervals(IntervalFile(path).read()).table

    assert not get_bounds(actual)
    assert len(actual) == len(table)
