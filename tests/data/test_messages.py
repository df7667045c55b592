"""The text of the warnings that originate in the parsers and the file readers."""

import numpy as np
import pytest

from orangecontrib.intervalrough import IntervalDataWarning, examine_intervals

from ..helpers.tables import make_raw_table
from .formats.sample_files import ROWS, make_delimited_text

DOSE_COLUMNS = {"dose": ["100-200", "0.5-1 g", "1-2 g", "2-3 g", "3-4"]}
ONE_SIDED_ROWS = [(1, 2), (3, np.nan), (4, np.nan)]


@pytest.mark.parametrize(
    ("columns", "expected_text"),
    [
        (DOSE_COLUMNS, "far from those in g, made missing, such as '100-200'"),
        (DOSE_COLUMNS, "1 cell with no unit was read as g"),
        ({"temp (°C)": ["2-8", "3-9", "4-7", "1-5", "32-40 °F"]}, "'°F' were converted to '°C'"),
        ({"d": [*ONE_SIDED_ROWS, (7, 9)]}, "a single value."),
        ({"d": [*ONE_SIDED_ROWS, (7, 7)]}, "an open end."),
    ],
)
def test_examine_intervals_describes_the_parser_decision(columns, expected_text):
    assert expected_text in " ".join(examine_intervals(make_raw_table(columns)).messages)


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        (make_delimited_text(rows=[*ROWS[:3], ROWS[0], *ROWS[3:]]), "1 line repeating the header"),
        (make_delimited_text() + "\nSource: a shop\n", "1 line of text under the table"),
    ],
    ids=["repeated header", "footnote"],
)
def test_read_intervals_describes_a_dropped_line(text, expected_text, read_text_as_intervals):
    with pytest.warns(IntervalDataWarning, match=expected_text):
        read_text_as_intervals(text)
