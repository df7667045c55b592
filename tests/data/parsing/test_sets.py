"""Parsing and formatting of set-valued cells."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.intervalrough.data.parsing.sets import format_set, parse_set


@given(st.frozensets(st.text(min_size=1)))
def test_parse_set_inverts_format_set(elements):
    assert parse_set(format_set(elements)) == elements


@pytest.mark.parametrize("text", ["{a, b}", "[b,a]", "['a', 'b']", "{a; b; a}"])
def test_parse_set_ignores_brackets_quotes_order_and_duplicates(text):
    assert parse_set(text) == {"a", "b"}
