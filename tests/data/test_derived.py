"""Equality of column readers, which decides whether Orange copies a column or parses it."""

import pytest
from Orange.data import Domain, Table
from pytest import approx

from orangecontrib.intervalrough import Pair, pair_intervals
from orangecontrib.intervalrough.data.cells import Notation
from orangecontrib.intervalrough.data.derived import Number

from ..helpers.tables import make_raw_table


def make_paired_table(*cells, name="a"):
    return pair_intervals(make_raw_table({name: list(cells)}))


def get_readers(table):
    return [variable.compute_value for variable in table.domain.attributes]


def test_bound_equality_and_hash_ignore_the_interval_form():
    two_column_domain = make_paired_table((1, 2), (3, 4)).domain

    assert make_paired_table("1-2", "3-4").domain == make_paired_table("[5; 6]", "7 to 8").domain
    assert make_paired_table("[5; 6]", "7 to 8").domain == two_column_domain
    assert hash(make_paired_table("1-2").domain["a_lo"]) == hash(two_column_domain["a_lo"])


def test_bound_differs_from_the_opposite_bound_and_from_a_number():
    lower_reader, upper_reader = get_readers(make_paired_table("1-2", "3-4"))

    assert lower_reader != upper_reader
    assert lower_reader != Number("a", Notation())


def test_number_equality_depends_on_the_source_name():
    assert Number("a", Notation()) == Number("a", Notation()) != Number("b", Notation())


def test_bound_equality_depends_on_the_interval_name():
    readers = get_readers(make_paired_table("1-2", "3-4"))

    assert readers != get_readers(make_paired_table("1-2", "3-4", name="b"))


def test_bound_in_another_unit_is_unequal_and_is_converted():
    kilogram_table = make_paired_table("1-2 kg", "3-4 kg")
    gram_table = make_paired_table("500-700 g", "100-200 g")

    assert get_readers(kilogram_table)[0] != get_readers(gram_table)[0]
    assert gram_table.transform(kilogram_table.domain).X.ravel() == approx([0.5, 0.7, 0.1, 0.2])


def test_bound_converts_to_and_from_a_column_reloaded_from_text(tmp_path):
    table = make_paired_table("1-2 kg", "3-4 kg")
    table.save(str(tmp_path / "saved.tab"))
    reloaded = Table(str(tmp_path / "saved.tab"))

    assert get_readers(reloaded) == [None, None]
    for source, target in (table, reloaded), (reloaded, table):
        assert source.transform(Domain(target.domain.attributes)).X.tolist() == [[1, 2], [3, 4]]


def test_bound_equality_with_none_is_not_transitive():
    kilogram_reader = get_readers(make_paired_table("1-2 kg", "3-4 kg"))[0]
    gram_reader = get_readers(make_paired_table("1-2 g", "3-4 g"))[0]
    reloaded_reader = None

    assert kilogram_reader == reloaded_reader == gram_reader != kilogram_reader


@pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")
def test_bound_equality_ignores_imputed_widths_but_not_limits():
    narrow = make_paired_table("1-2", "3-4", "5+")
    wide = make_paired_table("1-11", "3-13", "5+")
    pairs = [Pair("a", "a", "cell", ceiling=99)]
    limited = pair_intervals(make_raw_table({"a": ["1-2", "5+"]}), pairs)

    assert get_readers(narrow) == get_readers(wide) != get_readers(limited)
    assert wide.transform(limited.domain).X[2].tolist() == [5, 99]
