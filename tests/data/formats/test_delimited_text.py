"""Delimited text in any dialect and encoding, and text that is not a complete table."""

import pytest

from orangecontrib.intervalrough import EntropyReduct, IntervalDataError

from ...helpers.tables import get_bounds
from .sample_files import DIALECT_TEXTS, EXPECTED_BOUNDS, make_delimited_text


@pytest.mark.filterwarnings("error::orangecontrib.intervalrough.IntervalDataWarning")
@pytest.mark.parametrize("dialect", DIALECT_TEXTS)
@pytest.mark.parametrize(
    "encoding",
    ["utf-8", *(pytest.param(name, marks=pytest.mark.slow) for name in ("utf-16", "cp1252"))],
)
def test_read_intervals_gives_the_same_table_for_every_dialect(
    dialect, encoding, read_text_as_intervals
):
    text = DIALECT_TEXTS[dialect]
    if encoding != "utf-8":
        text = text.lstrip("\ufeff")

    data = read_text_as_intervals(text, "class", encoding=encoding)

    assert {name.lower(): bounds for name, bounds in get_bounds(data).items()} == EXPECTED_BOUNDS
    assert data.Y.tolist() == [0, 1, 0, 1, 0]
    assert data.metas[:, 0].tolist() == ["Zoë", "Bo B", "Cy", "Di", "Ed"]
    assert [name.lower() for name in EntropyReduct().search(data).attributes] == ["size"]


def test_read_intervals_does_not_split_a_single_column_of_ranges(read_text_as_intervals):
    assert get_bounds(read_text_as_intervals("a\n[1, 2]\n[3, 4]\n")) == {"a": [[1, 2], [3, 4]]}


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        ("", "empty"),
        ("\n,c\n\n", "not a table"),
        ("a_lo,a_hi\n", "no rows|not a table"),
        ("\x89PNG\r\n\x1a\n\0\0\0", "not a table"),
        ('{"a": [1, 2],\n "b": [3, 4]}', "not a table"),
        ("Dear all,\nthe meeting has moved to another day.\nRegards\n", "not a table"),
        (make_delimited_text()[:-10], "cut short"),
        (make_delimited_text(quote='"')[:-2], "cut short"),
    ],
    ids=["empty", "one cell", "header only", "PNG", "JSON", "letter", "short row", "open quote"],
)
def test_read_intervals_rejects_text_that_is_not_a_complete_table(
    text, expected_error, read_text_as_intervals
):
    with pytest.raises(IntervalDataError, match=f"table.csv.*({expected_error})"):
        read_text_as_intervals(text)
