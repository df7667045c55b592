"""Tests of the columns that criteria refer to."""

import pytest
from Orange.data import ContinuousVariable

from orangecontrib.intervalrough.data.parsing.header_units import split_unit
from orangecontrib.intervalrough.matching.columns import infer_column_unit


@pytest.mark.parametrize(
    "name", ["birth_year", "cost_per_kg", "dose_mg_kg", "temp (min)", "ill (yes/no)", "vitamin_c"]
)
def test_infer_column_unit_ignores_words_that_resemble_units(name):
    assert split_unit(name) == (name, "")
    assert infer_column_unit(ContinuousVariable(name), name) == ""
