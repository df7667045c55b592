"""The selection of round thresholds."""

import pytest

from orangecontrib.intervalrough.core.estimators.rules.thresholds import find_round_threshold


@pytest.mark.parametrize(
    ("lo", "hi", "expected"),
    [
        (27_412, 34_092, 30_000),
        (0.0412, 0.0459, 0.045),
        (-3, 8, 0),
        (-412, -388, -400),
        (1, 2, 1.5),
    ],
)
def test_find_round_threshold_returns_roundest_number_between_bounds(lo, hi, expected):
    assert find_round_threshold(lo, hi) == expected
