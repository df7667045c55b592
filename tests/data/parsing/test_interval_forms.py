"""Parameter validation in `Pair`."""

import pytest

from orangecontrib.intervalrough import IntervalDataError, Pair


@pytest.mark.parametrize(
    ("parameters", "expected_error"),
    [
        ({"name": " "}, "name.*got ' '"),
        ({"columns": "lo"}, "'Lower' and 'Upper'; got 'lo'"),
        ({"columns": ("lo", "lo")}, "got 'lo' and 'lo'"),
        ({"form": "triangle"}, "form.*'triangle'"),
        ({"factor": -1}, "factor.*got -1"),
        ({"factor": float("inf")}, "factor.*got inf"),
        ({"floor": "0"}, "floor='0'"),
        ({"floor": 9, "ceiling": 1}, "floor=9 and ceiling=1"),
    ],
)
def test_pair_rejects_an_invalid_parameter(parameters, expected_error):
    with pytest.raises(IntervalDataError, match=expected_error):
        Pair(**{"name": "a", "columns": ("lo", "hi")} | parameters)
