"""The errors for invalid settings name the parameter and the value."""

import pytest

from orangecontrib.intervalrough.core.errors import IntervalDataError
from orangecontrib.intervalrough.core.reducts.settings import ReductSettings


@pytest.mark.parametrize(
    ("options", "expected_pattern"),
    [
        ({"alpha": 7}, "alpha.*got 7"),
        ({"keep": ("a", "b"), "exclude": ("b",)}, "keep and exclude.*got 'b'"),
        ({"costs": (("a", -1),)}, "costs.*got -1 for 'a'"),
        ({"keep": ("a", "b"), "max_attributes": 1}, "max_attributes.*at least 2.*got 1"),
    ],
)
def test_reduct_settings_rejects_an_invalid_value(options, expected_pattern):
    with pytest.raises(IntervalDataError, match=expected_pattern):
        ReductSettings(**options)
