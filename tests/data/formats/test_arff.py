"""The ARFF reader."""

import numpy as np
import pytest

from orangecontrib.intervalrough import IntervalDataError
from orangecontrib.intervalrough.data.files import IntervalFile

from ...helpers.tables import get_bounds

pytestmark = pytest.mark.filterwarnings("error::orangecontrib.intervalrough.IntervalDataWarning")

ARFF_TEXT = r"""% a comment
@RELATION r
@attribute a_min NUMERIC % the lower one
@attribute 'a_max'<tab>real
@attribute k {3,1,2}
@attribute s string
@attribute d date "yyyy-MM-dd HH:mm:ss"
@attribute c {yes,'it\'s 5% no'}
@data
1,2,2,'a, b',"1970-01-02 00:00:01",yes % not a part of the class
2<tab>4<tab>1<tab>q<tab>?<tab>'it\'s 5% no', {5}
{1 7, 2 1}
""".replace("<tab>", "\t")


@pytest.fixture
def data(read_text_as_intervals):
    return read_text_as_intervals(ARFF_TEXT, name="t.arff")


def test_read_arff_parses_dense_and_sparse_numbers(data):
    assert get_bounds(data) == {"a": [[1, 2], [2, 4], [0, 7]]}


def test_read_arff_keeps_the_declared_nominal_values_and_their_order(data):
    assert data.domain["k"].values == ("3", "1", "2")
    assert data.get_column("k").tolist() == [2, 1, 1]
    assert data.domain["c"].values == ("yes", "it's 5% no")
    assert data.get_column("c").tolist() == [0, 1, 0]


def test_read_arff_parses_strings_and_dates(data):
    assert data.get_column("s").tolist() == ["a, b", "q", ""]
    assert data.get_column("d")[0] == 86401


def test_read_arff_parses_row_weights(data):
    assert data.W.tolist() == [1, 5, 1]


@pytest.mark.parametrize(
    ("row", "expected_error"),
    [("1,2,9,s,?,yes", "'k' has the value '9'"), ("1,2", "Line 13 has 2 values")],
)
def test_read_arff_rejects_a_row_that_violates_the_declarations(
    row, expected_error, read_text_as_intervals
):
    with pytest.raises(IntervalDataError, match=expected_error):
        read_text_as_intervals(f"{ARFF_TEXT}{row}\n", name="t.arff")


def test_arff_reader_applies_the_declared_date_format(tmp_path):
    path = tmp_path / "dates.arff"
    header = "@relation r\n@attribute d date \"dd/MM/yyyy'T'HH:mm\"\n@data\n"
    path.write_text(f"{header}01/02/1970T00:01\n?\n")

    np.testing.assert_array_equal(IntervalFile(str(path)).read().X[:, 0], [31 * 86400 + 60, np.nan])

    path.write_text(f"{header}01/13/1970T00:01\n")
    with pytest.raises(IntervalDataError, match="'01/13/1970T00:01'.*dd/MM/yyyy"):
        IntervalFile(str(path)).read()
