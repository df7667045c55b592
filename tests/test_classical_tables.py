"""Decision tables as the rough set literature prints them, and intervals made from plain tables."""

import pickle
import warnings

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.intervalrough import (
    ColumnOptions,
    EntropyReduct,
    IntervalDataError,
    IntervalDataWarning,
    Pair,
    examine_intervals,
    interval_bounds,
    pair_intervals,
    read_intervals,
)
from orangecontrib.intervalrough.data.files import IntervalFile
from orangecontrib.intervalrough.data.parsing.categories import clean_labels

from .helpers.paths import SHARED_DATA_DIRECTORY, load_expected_results, requires_shared_data

CODED_CSV = "shape,flag,mass,d\n1,0,1.5,a\n3,1,2,b\n2,1,7,a\n1,0,3,b\n3,0,4.5,a\n"


def write_csv(tmp_path, text):
    path = tmp_path / "table.csv"
    path.write_text(text)
    return str(path)


@requires_shared_data
@pytest.mark.slow
@pytest.mark.parametrize("read_file", [Table, lambda path: IntervalFile(path).read()])
def test_published_reducts_and_cores(tmp_path, read_file):
    for case in load_expected_results("decision_tables.jsonl"):
        table = read_file(write_csv(tmp_path, case["csv"]))
        result = examine_intervals(
            table, None, case["target"], target_as="class", codes_as="category"
        )
        reducer = EntropyReduct(mode=case["mode"], preserve=case["preserve"])
        assert set(reducer.search(result.table).core) == set(case["expected_core"]), case["name"]
        if expected := case["expected_reducts"]:
            actual = reducer.all_reducts(result.table)
            assert set(map(frozenset, actual)) == set(map(frozenset, expected)), case["name"]


@requires_shared_data
def test_published_keel_file():
    data = read_intervals(SHARED_DATA_DIRECTORY / "files" / "keel_long_jump.dat")
    assert interval_bounds(data)[1].shape == (25, 4)
    assert set(data.domain.class_var.values) == {"{0}", "{1}", "{0, 1}"}


@pytest.mark.parametrize(
    ("texts", "categories", "expected"),
    [
        (["low", " *", "high"], (), ["low", "", "high"]),
        (["+", "*", "-"], (), ["+", "", "-"]),
        (["*"], ("low",), [""]),
        (["*", "***"], (), ["*", "***"]),
        (["+", "*", "/"], (), ["+", "*", "/"]),
        (["", "*"], (), ["", "*"]),
        (["low", "*"], ("low", "*"), ["low", "*"]),
    ],
)
def test_asterisk_is_missing_unless_it_is_a_label(texts, categories, expected):
    assert clean_labels(texts, categories).tolist() == expected


def test_asterisk_among_numbers_is_missing(tmp_path):
    with warnings.catch_warnings(action="error"):
        data = read_intervals(write_csv(tmp_path, "a,b\n1.5,x\n*,y\n2.5,*\n*,x\n"))
    np.testing.assert_array_equal(data.X, [[1.5, 0], [np.nan, 1], [2.5, np.nan], [np.nan, 0]])


def test_integer_codes_are_named_and_converted(tmp_path):
    path = write_csv(tmp_path, CODED_CSV)
    with pytest.warns(IntervalDataWarning, match=r"compared as numbers.*: 'shape'\.$"):
        assert read_intervals(path, "d").domain["shape"].is_continuous
    with warnings.catch_warnings(action="error"):
        data = read_intervals(path, "d", codes_as="category")
        options = {"shape": ColumnOptions(read_as="number")}
        overridden = read_intervals(path, "d", columns=options, codes_as="category")
    assert [variable.is_discrete for variable in data.domain.attributes] == [True, True, False]
    assert overridden.domain["shape"].is_continuous
    converted = IntervalFile(path).read().transform(data.domain)
    np.testing.assert_array_equal(converted.X, data.X)
    with pytest.raises(IntervalDataError, match="codes_as"):
        read_intervals(path, codes_as="set")


@pytest.mark.parametrize(
    "text",
    [
        "age,flag\n31,0\n45,1\n31,1\n58,0\n62,0\n",
        "rooms,x_min,x_max\n1,1,2\n3,2,4\n2,1,5\n1,3,4\n",
        "rooms,x,y\n1,1.5,9.5\n3,2.5,4\n2,7,5\n1,3,0.5\n",
        "mass\n1 kg\n3 kg\n2 kg\n1 kg\n",
    ],
)
def test_measurements_are_not_named_as_codes(tmp_path, text):
    assert not list(examine_intervals(IntervalFile(write_csv(tmp_path, text)).read()).messages)


@pytest.mark.parametrize("is_paired_twice", [False, True])
def test_deviation_is_that_of_the_whole_training_column(is_paired_twice):
    iris = Table("iris")
    training = pair_intervals(iris) if is_paired_twice else iris
    data = pair_intervals(training, [Pair("petal", ("petal length",), "deviation", 2)])
    centers = iris.get_column("petal length")
    radius = 2 * centers.std(ddof=1)
    _, lo, hi = interval_bounds(data)
    np.testing.assert_allclose(np.c_[lo, hi], centers[:, None] + [-radius, radius])
    domain = pickle.loads(pickle.dumps(data.domain))
    np.testing.assert_array_equal(iris[:3].transform(domain).X, data.X[:3])


def test_deviation_of_constant_and_empty_columns(tmp_path):
    table = IntervalFile(write_csv(tmp_path, "a,b,c\n0.1,1.5,x\n0.1,,y\n0.1,,x\n")).read()
    data = pair_intervals(table, [Pair(name, name, "deviation") for name in "ab"])
    _, lo, hi = interval_bounds(data)
    np.testing.assert_array_equal(hi - lo, [[0, 0], [0, np.nan], [0, np.nan]])


def test_deviation_converts_to_the_unit_of_new_data(tmp_path):
    pairs = [Pair("m", "mass", "deviation")]
    data = read_intervals(write_csv(tmp_path, "mass\n1.5 kg\n2.5 kg\n3.5 kg\n"), pairs=pairs)
    new = IntervalFile(write_csv(tmp_path, "mass\n500 g\n700 g\n900 g\n")).read()
    for table in new, pair_intervals(new):
        np.testing.assert_allclose(table.transform(data.domain).X[0], [-0.5, 1.5])
