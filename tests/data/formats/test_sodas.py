"""The reader for SODAS XML."""

import pytest

from orangecontrib.intervalrough import IntervalDataError, IntervalDataWarning

from ...helpers.tables import get_bounds
from .sample_files import EXPECTED_SYMBOLIC_ROWS, SODAS_TEXT

pytestmark = pytest.mark.filterwarnings("error::orangecontrib.intervalrough.IntervalDataWarning")


def test_read_sodas_parses_supported_variables_and_warns_of_the_others(read_text_as_intervals):
    with pytest.warns(IntervalDataWarning, match="not supported: 'h'"):
        data = read_text_as_intervals(SODAS_TEXT, "kind")

    assert [[str(value) for value in row.list] for row in data] == EXPECTED_SYMBOLIC_ROWS
    assert list(get_bounds(data)) == ["a"]


@pytest.mark.parametrize(
    "token", ["<NU>", "<NU/>", "&lt;NU&gt;", "NU", "\n  NU\n  ", "&#32;NU&#10;"]
)
def test_read_sodas_parses_missing_value_tokens(token, read_text_as_intervals):
    text = SODAS_TEXT.replace("<pmin>3", f"<pmin>{token}").replace("<pmax>4", f"<pmax>{token}")

    with pytest.warns(IntervalDataWarning, match="not supported: 'h'"):
        data = read_text_as_intervals(text)

    assert get_bounds(data)["a"] == [[1, 2], None]


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        (SODAS_TEXT[:-60], "cut short"),
        ("<html><body><p>Hello</p></body></html>", "not a SODAS table"),
        (SODAS_TEXT.replace("<assofile>", '<!DOCTYPE a [<!ENTITY e "x">]><assofile>'), "entities"),
    ],
    ids=["truncated", "HTML", "entity declaration"],
)
def test_read_sodas_rejects_invalid_xml(text, expected_error, read_text_as_intervals):
    with pytest.raises(IntervalDataError, match=f"table.csv.*{expected_error}"):
        read_text_as_intervals(text)
