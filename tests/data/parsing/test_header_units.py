"""The unit that a column's name gives to its unitless cells."""

import numpy as np
import pytest

from orangecontrib.intervalrough import ColumnOptions, IntervalDataWarning, pair_intervals
from orangecontrib.intervalrough.data.cells import Notation
from orangecontrib.intervalrough.data.domain_conversion import convert_to_domain
from orangecontrib.intervalrough.data.parsing.numbers import parse_number_cells

from ...helpers.tables import make_raw_table

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")

DOSE_CELLS = ["100-200", "0.5-1 g", "1-2 g", "2-3 g"]


@pytest.mark.parametrize("name", ["dose_mg", "dose (mg)", "dose in mg", "dose [in mg]"])
def test_header_unit_applies_to_unitless_ranges(name):
    data = pair_intervals(make_raw_table({name: DOSE_CELLS}))

    assert data.X[:2].tolist() == [[100, 200], [500, 1000]]


def test_header_unit_applies_to_two_bound_columns():
    columns = {"dose_mg_min": ["100", "1 g", "2 g"], "dose_mg_max": ["200", "2 g", "3 g"]}

    assert pair_intervals(make_raw_table(columns)).X[:2].tolist() == [[100, 200], [1000, 2000]]


@pytest.mark.parametrize(
    ("name", "unit"), [("temp (°C)", "kg"), ("temp_c", "V"), ("age_years", "weeks"), ("x ($)", "€")]
)
def test_header_unit_takes_precedence_over_an_inconvertible_cell_unit(name, unit):
    texts = ["2-8", "3-9", "4-7", "1-5", f"32-40 {unit}"]

    cells = parse_number_cells(np.array(texts, dtype=object), Notation(), name)
    with pytest.warns(IntervalDataWarning, match=f"'32-40 {unit}'"):
        data = pair_intervals(make_raw_table({name: texts}))

    (is_inconvertible,) = cells.rejection_masks.values()
    assert np.flatnonzero(is_inconvertible).tolist() == [4]
    assert data.X[0].tolist() == [2, 8]
    assert np.isnan(data.X[-1]).all()


def test_header_unit_of_another_quantity_is_ignored():
    data = pair_intervals(make_raw_table({"price_kg": ["2-8", "$3-$9", "$4-$7"]}))

    assert data.X.tolist() == [[2, 8], [3, 9], [4, 7]]


@pytest.mark.parametrize("test_cells", [["100-200"], [(100, 200)]], ids=["text", "numeric"])
def test_convert_to_domain_converts_from_the_header_unit(test_cells):
    options = {"dose_mg": ColumnOptions(unit="g")}
    train_data = pair_intervals(make_raw_table({"dose_mg": DOSE_CELLS}), columns=options)

    converted = convert_to_domain(make_raw_table({"dose_mg": test_cells}), train_data.domain)

    assert converted.table.X.tolist() == train_data.X[:1].tolist() == [[0.1, 0.2]]
