"""The output table and the cell counts."""

import pytest

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDataError,
    Pair,
    examine_intervals,
    pair_intervals,
)
from orangecontrib.intervalrough.data.files import IntervalFile
from orangecontrib.intervalrough.data.pairing.conversion_report import CAUSE_INVERTED
from orangecontrib.intervalrough.data.pairing.table_builder import CellCounts

from ...helpers.pairing import (
    count_messages,
    fail_on_data_warning,
    get_rejected_rows,
    read_with_orange,
)
from ...helpers.paths import SHARED_DATA_DIRECTORY, requires_shared_data
from ...helpers.tables import get_bounds, get_raw_bounds, make_raw_table

pytestmark = fail_on_data_warning


def test_examine_intervals_counts_cells_of_column_with_few_ranges():
    cells = ["9-11 in", "12-10 in", "tall", "7 (m), 6 (f)", "small", "", "5 in"]

    result = examine_intervals(make_raw_table({"h": cells}))

    assert get_bounds(result.table)["h"] == [[9, 11], [10, 12], None, None, None, None, [5, 5]]
    assert list(result.counts.values()) == [
        CellCounts(points=1, missing=1, inverted=1, unreadable=3)
    ]
    assert result.problem_rows.metas[:2].tolist() == [
        ["12-10 in", "h: inverted"],
        ["tall", "h: unreadable"],
    ]


def test_examine_intervals_counts_and_closes_censored_cells():
    table = make_raw_table({"age": ["<18", "18-64", "65+"]})

    result = examine_intervals(table, [Pair("age", "age", "cell", floor=0, ceiling=99)])

    assert get_bounds(result.table)["age"] == [[0, 18], [18, 64], [65, 99]]
    assert list(result.counts.values()) == [CellCounts(open=2)]


@pytest.mark.parametrize(
    ("inverted", "expected", "expected_rejected_rows"),
    [("order", [3, 4], {}), ("missing", None, {"a": {CAUSE_INVERTED: [1]}})],
)
def test_examine_intervals_resolves_inverted_cell_without_changing_input(
    inverted, expected, expected_rejected_rows
):
    table = make_raw_table({"a": [(1, 2), (4, 3)]})

    result = examine_intervals(table, inverted=inverted)

    assert get_bounds(result.table) == {"a": [[1, 2], expected]}
    assert get_rejected_rows(result) == expected_rejected_rows
    assert count_messages(result) == 1
    assert table.X.tolist() == [[1, 2], [4, 3]]
    assert not any(variable.attributes for variable in table.domain.attributes)


@pytest.mark.parametrize("first_row", ["2020-01-01,2020-01-03,1", "2020/1/1,2020/1/3,1"])
def test_pair_intervals_keeps_date_bounds_as_dates(first_row, tmp_path):
    text = f"stay_from,stay_to,x\n{first_row}\n2020-02-01,2020-02-02,2\n"

    actual = pair_intervals(read_with_orange(tmp_path, text))

    assert [hi - lo for lo, hi in get_bounds(actual)["stay"]] == [2 * 86400, 86400]
    assert actual.domain["stay_from"].is_time


def test_pair_intervals_is_idempotent():
    table = make_raw_table({"a": ["1-2", "3-5"], "s": ["{x, y}", "[y]"], "b": [(1, 2), (2, 3)]})
    expected = pair_intervals(table)

    actual = pair_intervals(expected)

    assert actual.domain == expected.domain
    assert (actual.X == expected.X).all()
    assert expected.domain["s"].values == ("{x, y}", "{y}")


def test_pair_intervals_tags_unpaired_bounds_so_that_reduction_accepts_them():
    table = make_raw_table({"t_min": [1.0, 9], "t_max": [2.0, 10]}, "AB")

    with pytest.raises(IntervalDataError, match="'t_min' and 't_max'.*Add Interval Table"):
        EntropyReduct().search(table)
    assert list(EntropyReduct().search(pair_intervals(table, {})).scores) == ["t_min", "t_max"]


@requires_shared_data
def test_examine_intervals_parses_units_and_censored_bounds_of_car_prices():
    table = IntervalFile(str(SHARED_DATA_DIRECTORY / "studies" / "car_prices.csv")).read()

    actual = examine_intervals(table).table

    assert actual.get_column("Total Speed")[:2].tolist() == [340, 250]
    intervals = zip(get_raw_bounds(actual)["HorsePower"], get_bounds(actual)["HorsePower"])
    imputed_bounds = [imputed[0] for raw, imputed in intervals if raw == ["open", 830]]
    assert imputed_bounds
    assert all(600 < bound < 830 for bound in imputed_bounds)
