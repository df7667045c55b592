"""Missing-value codes such as -999, and unitless outliers."""

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.intervalrough import (
    ColumnOptions,
    IntervalDataError,
    IntervalKNNLearner,
    aggregate_intervals,
    examine_intervals,
    pair_intervals,
)
from orangecontrib.intervalrough.data.domain_conversion import convert_to_domain

from ...helpers.tables import get_bounds, make_raw_table
from .cell_parsing import parse_texts

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")

CODED_VALUES = [-999.0, -999, -1, 4, 6, 9]


@pytest.mark.parametrize(
    ("values", "expected_codes"),
    [
        ([-999, 3, -999, 8, 5], [-999]),
        ([-999, -99, -999, -99, 1, 2, 4], [-999, -99]),
        ([-200, -200, *range(650, 2000, 50)], [-200]),
        ([9999, 9999, 20, 35, 61], [9999]),
        ([-999, 3, 8, 5, 6], []),
        ([-200, -200, -150, 40, 300], []),
        ([999, 999, 199, 349, 599], []),
        ([-1, -1, 40, 50, 60], []),
    ],
)
def test_missing_code_detection_requires_a_repeated_outlier(values, expected_codes):
    table = make_raw_table({"v": np.array(values, dtype=float)})
    valid_values = [value for value in values if value not in expected_codes]

    result = examine_intervals(table)

    assert np.isnan(result.table.X[:, 0]).tolist() == [value in expected_codes for value in values]
    assert len(result.messages.unreadable) == len(expected_codes)
    assert get_bounds(aggregate_intervals(table)) == {"v": [[min(valid_values), max(valid_values)]]}


def test_empty_missing_codes_option_disables_detection():
    options = {"v": ColumnOptions(missing_codes=())}

    data = pair_intervals(make_raw_table({"v": CODED_VALUES}, "ABABAB"), columns=options)

    assert data.X[0, 0] == -999


def test_missing_codes_option_applies_to_training_data_and_to_new_data():
    options = {"v": ColumnOptions(missing_codes=[-999, -1])}

    data = pair_intervals(make_raw_table({"v": CODED_VALUES}, "ABABAB"), columns=options)
    converted = IntervalKNNLearner(1)(data).data_to_model_domain(make_raw_table({"v": [-1.0, 5]}))

    assert np.isnan(data.X).sum() == 3
    assert np.isnan(converted.X[:, 0]).tolist() == [True, False]


def test_column_options_rejects_non_numeric_missing_codes():
    with pytest.raises(IntervalDataError, match="(?i)missing.codes.*numbers.*'x'"):
        ColumnOptions(missing_codes=["x"])


@pytest.mark.parametrize("code", ["-999", "-1"])
@pytest.mark.parametrize("weight", ["580 kg", "580"])
def test_convert_to_domain_applies_the_detected_missing_codes(
    read_text_as_intervals, tmp_path, code, weight
):
    rows = "".join(f"1-{i + 2},{570 + i} kg\n" for i in range(12))
    train_data = read_text_as_intervals(f"x,weight\n{rows}1-2,{code}\n")
    (tmp_path / "new.csv").write_text(f"x,weight\n1-2,{code}\n1-3,{weight}\n")

    converted = convert_to_domain(Table(str(tmp_path / "new.csv")), train_data.domain)

    assert not converted.unreadable_masks
    np.testing.assert_array_equal(converted.table.get_column("weight"), [np.nan, 580])


def test_replace_missing_codes_rejects_a_unitless_negative_among_quantities():
    assert parse_texts("7-10 pounds", "8 pounds", "-1") == [(7, 10), (8, 8), "unreadable"]


def test_pair_intervals_keeps_a_unitless_negative_among_temperatures():
    data = pair_intervals(make_raw_table({"temp": ["2-8 °C", "3-9 °C", "-3"]}))

    assert data.X[-1].tolist() == [-3, -3]


def test_pair_intervals_rejects_only_the_unitless_cells_that_are_outliers():
    data = pair_intervals(make_raw_table({"dose": ["100-200", "0.5-1 g", "1-2 g", "2-3 g", "3-4"]}))

    assert np.isnan(data.X[0]).all()
    assert data.X[-1].tolist() == [3, 4]
