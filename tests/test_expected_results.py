"""Results compared with a separate implementation, and with the values that Dai et al. print."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDistance,
    interval_bounds,
    pair_intervals,
    read_intervals,
)
from orangecontrib.intervalrough.data.files import IntervalFile
from orangecontrib.intervalrough.data.table.builders import select_table_attributes

from .helpers.paths import (
    PROJECT_DIRECTORY,
    SHARED_DATA_DIRECTORY,
    TUTORIALS_DIRECTORY,
    load_expected_results,
    requires_shared_data,
)
from .helpers.reference import ReferenceReduction
from .helpers.tables import load_cancer_table, load_worked_example, make_interval_table

EXPECTED_REDUCTS_PATH = PROJECT_DIRECTORY / "tests" / "expected" / "reducts.jsonl"
# The separate implementation reads censored cells, fractions and cells with notes as missing.
EXTRA_PARSED_CELL_COUNTS = {"files/dogs_units_in_cells.csv": 21, "files/animals_dashes.csv": 99}


@cache
def load_labeled_table(path, has_class=True):
    """Read a file whose last column is the class, which is skipped unless `has_class`."""
    table = IntervalFile(str(path)).read()
    class_name = pd.read_csv(path, nrows=0).columns[-1]
    if has_class:
        return pair_intervals(table, target=class_name)
    return pair_intervals(table, roles={class_name: "skip"})


def assert_expected_reduct(data_directory, expected):
    """Run the search that the record `expected` describes, and compare the results."""
    data = load_labeled_table(data_directory / expected["file"], expected.get("has_class", True))
    parameters = "alpha", "measure", "mode", "preserve"
    reducer = EntropyReduct(**{name: expected[name] for name in parameters if name in expected})
    actual = reducer.search(data)
    assert actual.scores == approx(expected["scores"], abs=1e-7)
    if actual.settings.is_predictive:  # the separate implementation has no penalty
        return
    assert list(actual.picks) == expected["picks"]
    assert list(actual.attributes) == expected["reduct"]
    assert list(actual.core) == expected["core"]
    assert actual.trace == approx(expected["trace"], abs=1e-7)
    assert actual.entropy_of_all == approx(expected["entropy_of_all"], abs=1e-7)
    if "reduct_count" in expected:
        reducts = reducer.all_reducts(data, limit=10_000)
        assert reducts.complete
        assert len(reducts) == expected["reduct_count"]
        assert len(reducts[0]) == expected["smallest_size"]


@pytest.mark.parametrize(
    "line", EXPECTED_REDUCTS_PATH.read_text("utf-8").splitlines(), ids=lambda _: ""
)
def test_entropy_reduct_equals_the_expected_results_on_the_papers_examples(line):
    assert_expected_reduct(TUTORIALS_DIRECTORY, json.loads(line))


@pytest.mark.slow
@requires_shared_data
@pytest.mark.parametrize("expected", load_expected_results("expected_reducts.jsonl"))
def test_entropy_reduct_equals_the_expected_results_on_public_data(expected):
    assert_expected_reduct(SHARED_DATA_DIRECTORY, expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "preserve", "criterion"),
    [
        ("ivds", "entropy", "entropy"),
        ("ivds", "decisions", "decisions"),
        ("ivis", "entropy", "rows"),
        ("covering", "entropy", "positive"),
    ],
)
@pytest.mark.parametrize(
    ("measure", "alpha"), [("rank", 0.7), ("rbd", 0.8), ("pd", 0.4), ("iu", 0.2)]
)
def test_entropy_reduct_equals_the_reference_on_real_data(
    mode, preserve, criterion, measure, alpha
):
    """The reference gets the bounds as exact decimals, so this also covers rounding errors."""
    data = load_cancer_table()[::14]
    names, lo, hi = interval_bounds(data)
    names = names[:6]
    columns = [
        ("interval", [(f"{lower:.10g}", f"{upper:.10g}") for lower, upper in zip(lo.T[j], hi.T[j])])
        for j in range(len(names))
    ]
    reference = ReferenceReduction(
        columns, data.Y.tolist(), criterion, measure, alpha, use_covering=mode == "covering"
    )
    expected_selection, expected_trace, expected_reduct = reference.search_reduct()
    reducer = EntropyReduct(alpha, measure, mode, preserve)
    data = select_table_attributes(data, set(names))

    actual = reducer.search(data)
    actual_reducts = [tuple(map(names.index, reduct)) for reduct in reducer.all_reducts(data)]

    assert list(map(names.index, actual.picks)) == expected_selection
    assert list(map(names.index, actual.attributes)) == expected_reduct
    assert list(map(names.index, actual.core)) == reference.compute_core()
    assert actual.trace == approx(expected_trace, abs=1e-9)
    assert actual_reducts == reference.enumerate_reducts()


@pytest.mark.slow
@requires_shared_data
@pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")
@pytest.mark.parametrize(
    "expected",
    load_expected_results("expected_files.jsonl"),
    ids=lambda record: record and record["file"],
)
def test_read_intervals_equals_the_expected_results_on_public_files(expected):
    path = SHARED_DATA_DIRECTORY / expected["file"]

    data = read_intervals(path)
    strict_data = pair_intervals(IntervalFile(str(path)).read(), inverted="missing")

    names, lo, hi = interval_bounds(data)
    assert (len(data), len(names)) == (expected["rows"], expected["attrs"])
    extra_parsed_count = expected["missing_both"] - np.isnan(lo).sum()
    assert extra_parsed_count == EXTRA_PARSED_CELL_COUNTS.get(expected["file"], 0)
    assert 0 <= (lo == hi).sum() - expected["zero_width"] <= extra_parsed_count
    assert np.c_[lo[0], hi[0]] == approx(np.array(list(expected["first_row"].values())))
    inverted_count = np.isnan(interval_bounds(strict_data)[1]).sum() - np.isnan(lo).sum()
    assert inverted_count == expected["inverted"]


@requires_shared_data
@pytest.mark.parametrize(
    ("dataset_name", "expected_attribute"),
    [("fish", "liver_muscle_ratio"), ("face", "AH"), ("car", "price")],
)
def test_entropy_reduct_selects_the_first_attribute_of_dai_et_al(dataset_name, expected_attribute):
    data = load_labeled_table(SHARED_DATA_DIRECTORY / "labelled" / f"{dataset_name}.csv")
    data = select_table_attributes(data, set(interval_bounds(data)[0]) - {"acceleration"})

    reduct = EntropyReduct(0.4, "rbd", preserve="entropy").search(data)

    assert reduct.picks[0] == expected_attribute


def test_interval_distance_reproduces_example_1_of_dai_et_al():
    data = make_interval_table({"a": [(3, 4), (2, 5)]})

    assert 1 - IntervalDistance("rbd")(data)[0, 1] == approx(2 / 3)


def test_entropy_reduct_reproduces_example_2_of_dai_et_al():
    reduct = EntropyReduct(0.8, "rbd", preserve="entropy").search(load_worked_example())

    assert reduct.scores == approx({"a": 3.9512, "b": 2.9387, "c": 2.8113}, abs=5e-5)
    assert reduct.picks == reduct.attributes == ("c", "a")
    assert reduct.consistent
