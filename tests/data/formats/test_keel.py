"""KEEL's extensions of ARFF: intervals, subsets, inputs and outputs."""

import numpy as np
import pytest

from orangecontrib.intervalrough import IntervalDataError, interval_bounds, read_intervals

HEADER = """@relation jump
@attribute id integer[1, 9]
@attribute speed interval [0, 100]
@attribute mass interval[0,9]
@attribute level subset {0, 1}
"""
ROWS = "@data\n7,[62,67],[1.250, 2.5],{1,0}\n3,[43,45],3,{1}\n5,?,<null>,{0}\n"


def read_text(tmp_path, text):
    path = tmp_path / "data.dat"
    path.write_text(text)
    return read_intervals(path)


def test_intervals_subsets_and_roles(tmp_path):
    data = read_text(tmp_path, f"{HEADER}@inputs speed, Mass\n@output level\n{ROWS}")
    names, lo, hi = interval_bounds(data)
    assert names == ["speed", "mass"]
    np.testing.assert_array_equal(lo, [[62, 1.25], [43, 3], [np.nan] * 2])
    np.testing.assert_array_equal(hi, [[67, 2.5], [45, 3], [np.nan] * 2])
    assert [str(row.get_class()) for row in data] == ["{0, 1}", "{1}", "{0}"]
    assert [meta.name for meta in data.domain.metas] == ["id"]
    assert not data.has_weights()


def test_interval_output_is_an_interval_target(tmp_path):
    data = read_text(tmp_path, f"{HEADER}@outputs speed\n{ROWS}")
    np.testing.assert_array_equal(data.Y, [64.5, 44, np.nan])
    assert data.domain["level"].attributes["interval"].startswith("set")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"@outputs result\n{ROWS}", "@outputs lists 'result'"),
        ("@data\n1,[1,2],[1,2],{2}", "'level' has the value '2'"),
        ("@data\n1,[1,2,3],[1,2],{1}", "'speed' .* not an interval"),
        ("@data\n1,[1,x],[1,2],{1}", "'speed' has 'x'"),
    ],
)
def test_errors_name_the_cause(tmp_path, text, expected):
    with pytest.raises(IntervalDataError, match=expected):
        read_text(tmp_path, HEADER + text)
