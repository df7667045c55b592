"""The keyword parameters of the reading, pairing, aggregation and lag functions."""

import inspect
import re
from dataclasses import asdict

import pytest

from orangecontrib.intervalrough import (
    aggregate_intervals,
    examine_intervals,
    lag_intervals,
    next_periods,
    pair_intervals,
    read_intervals,
)
from orangecontrib.intervalrough.data.aggregation.options import AggregationOptions
from orangecontrib.intervalrough.data.lags.table_builder import LagOptions


def get_defaults(function):
    """Return the default of each parameter after the first."""
    parameters = list(inspect.signature(function).parameters.values())[1:]
    return {parameter.name: parameter.default for parameter in parameters}


@pytest.mark.parametrize(
    "function",
    [
        pair_intervals,
        examine_intervals,
        aggregate_intervals,
        lag_intervals,
        next_periods,
        read_intervals,
    ],
)
def test_api_docstring_gives_the_default_of_every_parameter(function):
    documented = re.findall(r"^(\w+) : .*, default=(.+)$", inspect.getdoc(function), re.MULTILINE)
    expected = [
        (name, repr(default).replace("'", '"')) for name, default in get_defaults(function).items()
    ]

    assert documented == expected


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (pair_intervals, get_defaults(examine_intervals)),
        (aggregate_intervals, asdict(AggregationOptions()) | {"european": None}),
        (lag_intervals, asdict(LagOptions())),
        (next_periods, asdict(LagOptions())),
    ],
)
def test_api_defaults_equal_those_of_the_implementation(function, expected):
    assert get_defaults(function) == expected
