"""The reader and the writer for RSDA's CSV format."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import DiscreteVariable, Domain, StringVariable, Table, TimeVariable

from orangecontrib.intervalrough import IntervalDataError, IntervalDataWarning
from orangecontrib.intervalrough.data.files import IntervalFile, RSDAFile

from ...helpers.tables import get_bounds, load_houses_table, make_interval_table
from .sample_files import EXPECTED_SYMBOLIC_ROWS, RSDA_TEXT

pytestmark = pytest.mark.filterwarnings("error::orangecontrib.intervalrough.IntervalDataWarning")


def describe_variables(variables):
    return [
        (variable.name, type(variable), variable.attributes, getattr(variable, "values", None))
        for variable in variables
    ]


def assert_round_trips(data, path):
    RSDAFile.write(str(path), data)
    reloaded = IntervalFile(str(path)).read()
    for role in "attributes", "class_vars", "metas":
        expected = describe_variables(getattr(data.domain, role))
        assert describe_variables(getattr(reloaded.domain, role)) == expected
    for variable in data.domain.variables + data.domain.metas:
        np.testing.assert_array_equal(reloaded.get_column(variable.name), data.get_column(variable))
    np.testing.assert_array_equal(reloaded.W, data.W)


def make_mixed_table():
    """Return a weighted table with every variable type, missing values and special characters."""
    columns = {"a;b": [(0.1 + 0.2, 1e300), (np.nan, 2)], "n": [1 / 3, 5], "s": ["{x}", "{}"]}
    with pytest.warns(IntervalDataWarning, match="'a;b'"):  # its blank bound is censored
        data = make_interval_table(columns, ["B", None])
    data = data.add_column(TimeVariable("day", have_date=1), [86400.0, np.nan])
    data = data.add_column(StringVariable("note"), ['say "hi";\nok', ""])
    data = data.add_column(DiscreteVariable("order", ("z", "a", "unused")), [1, 0], to_metas=True)
    with data.unlocked_reference():
        data.W = np.array([1, 2.5])
    return data


def load_unlabeled_table():
    data = Table("heart_disease")
    return data.transform(Domain(data.domain.attributes))


def test_read_rsda_parses_supported_variables_and_warns_of_the_others(read_text_as_intervals):
    with pytest.warns(IntervalDataWarning, match="not supported: 'h'"):
        data = read_text_as_intervals(RSDA_TEXT, "kind")

    assert [[str(value) for value in row.list] for row in data] == EXPECTED_SYMBOLIC_ROWS
    assert list(get_bounds(data)) == ["a"]


def test_read_rsda_rejects_a_truncated_row(read_text_as_intervals):
    with pytest.raises(IntervalDataError, match="table.csv.*row 2.*cut short"):
        read_text_as_intervals(RSDA_TEXT[:-9] + "\n")


@pytest.mark.parametrize(
    "make_table",
    [make_mixed_table, load_houses_table, lambda: Table("zoo"), load_unlabeled_table],
    ids=["mixed", "houses", "zoo", "unlabeled"],
)
def test_write_rsda_round_trips_the_domain_values_and_weights(make_table, tmp_path):
    assert_round_trips(make_table(), tmp_path / "table.csv")


finite_floats = st.floats(-1e300, 1e300)


@given(st.lists(st.tuples(finite_floats, finite_floats).map(sorted), min_size=1, max_size=4))
def test_write_rsda_round_trips_floats_exactly(tmp_path_factory, bounds):
    path = tmp_path_factory.getbasetemp() / "floats.csv"

    assert_round_trips(make_interval_table({"a": bounds}), path)


def test_write_rsda_quotes_and_escapes_text_for_r_and_spreadsheets(tmp_path):
    data = make_interval_table({"=a": [(-1, 2)] * 4}, ["$I", "+1", "@x", "-y"])
    data = data.add_column(StringVariable("name"), ["O'Hare #1", "NA", "=1+1", "'q"])
    path = tmp_path / "table.csv"

    assert_round_trips(data, path)

    cells = [cell for line in path.read_text().splitlines() for cell in line.split(";")]
    assert all(cell[0] == cell[-1] == '"' for cell in cells)
    assert {cell for cell in cells if cell[1] in "=+@-" or cell == '"NA"'} == {'"-1.0"'}


def test_rsda_file_raises_os_error_for_save_data_to_display(tmp_path):
    lower_bound_only = make_interval_table({"a": [[1, 4], [2, 6]]})[:, :1]

    with pytest.raises(OSError, match="'a'.*upper bound"):
        RSDAFile.write(str(tmp_path / "table.csv"), lower_bound_only)
