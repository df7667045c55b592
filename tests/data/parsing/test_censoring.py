"""Censored bounds: their imputation and persistence, and the policy for blank bounds."""

import pickle

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.intervalrough import (
    ColumnOptions,
    IntervalKNNLearner,
    aggregate_intervals,
    examine_intervals,
    filter_intervals,
    intervals_as_text,
    pair_intervals,
    read_intervals,
)
from orangecontrib.intervalrough.data.files import RSDAFile

from ...helpers.tables import get_bounds, get_raw_bounds, make_raw_table

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")

# Three censored cells, five ranges of width 10 near 25, and five of width 100 near 950.
POWER_CELLS = [
    *("up to 830", "1000+", "<5"),
    *(f"{20 + i}-{30 + i}" for i in range(5)),
    *(f"{900 + i}-{1000 + i}" for i in range(5)),
]
SUBSET_INDICES = [4, 1, 0]
EXPECTED_SUBSET_BOUNDS = [[21, 31], [1000, "open"], ["open", 830]]


@pytest.fixture
def power_table():
    return pair_intervals(make_raw_table({"hp": POWER_CELLS}))


def test_pair_intervals_flags_censored_bounds(power_table):
    assert get_raw_bounds(power_table)["hp"][:3] == [["open", 830], [1000, "open"], ["open", 5]]


def test_imputed_bound_has_the_width_of_nearby_ranges(power_table):
    left_censored, right_censored, *_ = get_bounds(power_table)["hp"]

    assert 730 <= left_censored[0] < 750
    assert right_censored == [1000, 1100]


@pytest.mark.parametrize(
    ("cells", "row_index", "expected"),
    [(POWER_CELLS, 2, [0, 5]), (["<5", "-9 to 1"], 0, [-5, 5]), ([">90%", "20-60%"], 0, [90, 100])],
    ids=["non-negative column", "signed column", "percentages"],
)
def test_imputed_bound_is_clipped_to_the_natural_range_of_the_column(cells, row_index, expected):
    assert get_bounds(pair_intervals(make_raw_table({"x": cells})))["x"][row_index] == expected


def test_imputed_bound_lies_beyond_the_censoring_threshold():
    columns = {"x_min": ["1", "<0.2", "2", "1", "3"], "x_max": [">100", "60", "5", "3", "6"]}

    right_censored, left_censored, *_ = get_bounds(pair_intervals(make_raw_table(columns)))["x"]

    assert right_censored[0] == 1 and right_censored[1] > 100
    assert left_censored[0] < 0.2 and left_censored[1] == 60


@pytest.mark.parametrize("suffix", [".tab", ".pkl"])
def test_censoring_flags_survive_saving_with_orange(power_table, suffix, tmp_path):
    path = str(tmp_path / f"table{suffix}")

    power_table[SUBSET_INDICES].save(path)

    assert get_raw_bounds(Table(path))["hp"] == EXPECTED_SUBSET_BOUNDS


def test_censoring_flags_survive_saving_as_rsda(power_table, tmp_path):
    path = tmp_path / "table.csv"

    RSDAFile.write(str(path), power_table[SUBSET_INDICES])

    assert get_raw_bounds(read_intervals(path))["hp"] == EXPECTED_SUBSET_BOUNDS


def test_censoring_flags_survive_intervals_as_text(power_table):
    text_table = intervals_as_text(power_table[SUBSET_INDICES])

    assert text_table.metas[:, 0].tolist() == ["[21, 31]", "≥ 1000", "≤ 830"]
    assert get_raw_bounds(pair_intervals(text_table))["hp"] == EXPECTED_SUBSET_BOUNDS


def test_pair_intervals_is_idempotent_on_censored_bounds(power_table):
    subset = power_table[SUBSET_INDICES]

    paired_twice = pair_intervals(subset)

    assert paired_twice.domain == subset.domain
    assert get_bounds(paired_twice) == get_bounds(subset)
    assert get_raw_bounds(paired_twice)["hp"] == EXPECTED_SUBSET_BOUNDS


def test_filter_intervals_treats_a_censored_bound_as_infinite(power_table):
    covering_rows = filter_intervals(power_table, "hp", "covers", 9e9)
    contained_rows = filter_intervals(power_table, "hp", "stays within", 0, 5000)

    assert get_raw_bounds(covering_rows)["hp"] == [[1000, "open"]]
    assert len(contained_rows) == len(POWER_CELLS) - 3


def test_aggregate_intervals_censors_a_group_that_has_a_censored_row():
    raw_table = make_raw_table({"hp": ["<5", "9-12", "3-6", "20+", "1-2"], "k": list("aabbc")})
    expected = {"hp": [["open", 12], [3, "open"], [1, 2]]}

    for table in raw_table, pair_intervals(raw_table):
        assert get_raw_bounds(aggregate_intervals(table, "k")) == expected


def test_model_imputes_censored_bounds_with_the_training_widths():
    train_data = pair_intervals(make_raw_table({"hp": POWER_CELLS}, "AB" * 6 + "A"))
    model = pickle.loads(pickle.dumps(IntervalKNNLearner(1)(train_data)))
    test_data = make_raw_table({"hp": ["2000+", "1-2"]})

    for table in test_data, pair_intervals(test_data):
        assert model.data_to_model_domain(table).X[0].tolist() == [2000, 2100]


@pytest.mark.parametrize(
    ("column_names", "last_row", "expected_policy", "expected_bounds"),
    [
        (("d_min", "d_max"), (7, 9), "point", [3, 3]),
        (("d_from", "d_to"), (7, 9), "open", [3, "open"]),
        (("salary_min", "salary_max"), (7, 9), "open", [3, "open"]),
        (("d_min", "d_max"), (7, 7), "open", [3, "open"]),
        (("d_min", "d_max"), (np.nan, 9), "open", [3, "open"]),
    ],
)
def test_examine_intervals_infers_and_reports_the_blank_bound_policy(
    column_names, last_row, expected_policy, expected_bounds
):
    columns = np.transpose([(1, 2), (3, np.nan), (4, np.nan), last_row])

    result = examine_intervals(make_raw_table(dict(zip(column_names, columns))))

    assert result.table.domain.attributes[0].compute_value.notation.blank == expected_policy
    assert next(iter(get_raw_bounds(result.table).values()))[1] == expected_bounds
    assert len(list(result.messages)) == 1


@pytest.mark.parametrize(
    ("policy", "expected_bounds"), [("open", [3, "open"]), ("point", [3, 3]), ("missing", None)]
)
def test_blank_option_applies_to_training_data_and_to_new_data(policy, expected_bounds):
    table = make_raw_table({"d": [(1, 2), (3, np.nan)]}, "AB")

    result = examine_intervals(table, columns={"d": ColumnOptions(blank=policy)})
    converted = IntervalKNNLearner(1)(result.table).data_to_model_domain(table)

    assert get_raw_bounds(result.table)["d"][1] == expected_bounds
    assert bool(result.problem_rows) == (policy == "missing")
    np.testing.assert_array_equal(converted.X, result.table.X)
