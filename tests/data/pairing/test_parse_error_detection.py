"""Detection of tables that Orange's own reader misparsed."""

import pytest

from orangecontrib.intervalrough import IntervalDataError, pair_intervals
from orangecontrib.intervalrough.data.pairing.parse_error_detection import MISPARSED_MESSAGE

from ...helpers.pairing import fail_on_data_warning, read_with_orange
from ...helpers.tables import make_raw_table

pytestmark = fail_on_data_warning


def assert_rejected_as_misparsed(table):
    with pytest.raises(IntervalDataError) as error:
        pair_intervals(table)
    assert str(error.value) == MISPARSED_MESSAGE


def test_pair_intervals_rejects_unsplit_column():
    table = make_raw_table({"id;a_lo;a_hi": ["x;1,5;2,5", "y;3,5;4,5", "z;5;6"]})

    assert_rejected_as_misparsed(table)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("$I;a;a\n$I;1;2\n$I;3;4\n", id="RSDA markers"),
        pytest.param(
            "Prices in 2024,,,\nname,a_lo,a_hi,kind\nx,1,2,p\ny,3,4,q\nz,5,6,p\n", id="title row"
        ),
        pytest.param("1.5,2.5,3.5,4.5,p\n2.5,3.5,1.5,2.5,q\n", id="data row as header"),
        pytest.param(
            "V1,V2,V3,V4\n" + "".join(f"{i},-9.5,-8.{i},-7.5,{i}.5\n" for i in range(1, 8)),
            id="header one cell short",
        ),
    ],
)
def test_pair_intervals_rejects_misparsed_header(text, tmp_path):
    assert_rejected_as_misparsed(read_with_orange(tmp_path, text))
