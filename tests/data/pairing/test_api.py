"""The parameters of `pair_intervals` and `examine_intervals`."""

import pytest

from orangecontrib.intervalrough import (
    ColumnOptions,
    IntervalDataError,
    IntervalDataWarning,
    Pair,
    examine_intervals,
    pair_intervals,
)

from ...helpers.pairing import LOWER_BOUNDS, fail_on_data_warning
from ...helpers.tables import get_bounds, make_raw_table

pytestmark = fail_on_data_warning


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (Pair("x", ("a", "b"), "radius", 1.96), [-23.92, -16.08]),
        (Pair("x", ("a",), "margin", 3), [-23, -17]),
        (Pair("x", ("a",), "percent", 10), [-22, -18]),
        (Pair("x", ("c",), "cell"), [1, 2]),
        (Pair("x", "one name", "margin", 1), [4, 6]),
    ],
)
def test_pair_intervals_builds_explicit_pair_that_is_not_detected(pair, expected):
    table = make_raw_table({"a": [-20.0], "b": [2.0], "c": ["1,2"], "one name": [5.0]})

    assert not get_bounds(pair_intervals(table))
    assert get_bounds(pair_intervals(table, [pair])) == {"x": [expected]}


def test_pair_intervals_warns_with_each_message_of_examine_intervals():
    table = make_raw_table({"a": ["1-2", "4-3", "<5", "tall", "2-6", "3-7"]}, ["x", "X"] * 3)
    expected = list(examine_intervals(table).messages)

    with pytest.warns(IntervalDataWarning) as records:
        pair_intervals(table)

    assert len(expected) == 4
    assert [str(record.message) for record in records] == expected


def test_examine_intervals_applies_roles_to_intervals():
    table = make_raw_table({"p": [(1, 2)], "q": [(3, 4)], "r": [(5, 6)]})

    actual = examine_intervals(table, roles={"p": "meta", "q": "skip"}).table

    assert (actual.X.tolist(), actual.metas.tolist()) == ([[5, 6]], [[1, 2]])


def test_examine_intervals_applies_read_as_to_any_column():
    table = make_raw_table(
        {"grade": [1.0, 2, 1], "p": [(1, 2)] * 3, "tags": ["a, b", "b", "a"], "n": [7, 8, 5]}
    )
    types = {"grade": "category", "p": "number", "tags": "set", "n": "text"}
    columns = {name: ColumnOptions(read_as=read_as) for name, read_as in types.items()}

    actual = examine_intervals(table, columns=columns).table

    assert actual.domain["grade"].values == ("1", "2")
    assert not get_bounds(actual)
    assert actual.domain["tags"].values == ("{a, b}", "{a}", "{b}")
    assert actual.metas.tolist() == [["7"], ["8"], ["5"]]


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"target": "size"}, "target.*'size'.*'Grade'"),
        ({"target": "price", "subject": "price"}, "subject.*'price'"),
        ({"columns": {"price": "number"}}, r"columns\['price'\].*'number'"),
        ({"target": "price", "pairs": [Pair("price", "price", "margin")]}, "'price' is the target"),
    ],
)
def test_pair_intervals_rejects_invalid_parameter(options, pattern):
    table = make_raw_table({"Grade": [3, 10, 3], "kind": ["x", " y", "n/a"], "price": LOWER_BOUNDS})

    with pytest.raises(IntervalDataError, match=pattern):
        pair_intervals(table, **options)
