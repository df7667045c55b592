"""Regression cases: small files that are easy to misparse, with their expected intervals."""

import json
from pathlib import Path

import pytest
from Orange.data import Table

from orangecontrib.intervalrough import IntervalDataError, pair_intervals

from ..helpers.tables import get_raw_bounds

CASES = [
    json.loads(line)
    for file_name in ("misread_cases.jsonl", "lost_cell_cases.jsonl", "notation_cases.jsonl")
    for line in (Path(__file__).parent / file_name).read_text("utf-8").splitlines()
]
# Orange's reader splits these files into the wrong cells.
INTERVAL_FILE_ONLY_KINDS = (
    "single quotes, no header",
    "space-aligned",
    "trailing remark",
    "a lone number",
    "a line of prose",
)

pytestmark = [
    pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"]),
    pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning"),
]


def assert_expected_intervals(table, case):
    expected = case["intervals"]
    if case["kind"] == "max left blank where there is a single value":
        expected = [[[lo, lo if hi == "open" else hi] for lo, hi in expected[0]]]
    actual = list(get_raw_bounds(table).values())
    assert len(table) == case["rows"]
    assert len(actual) == len(expected), actual
    assert all(bounds in actual for bounds in expected), actual


def test_read_intervals_gives_the_expected_intervals(case, read_text_as_intervals):
    assert_expected_intervals(read_text_as_intervals(case["text"]), case)


def test_pair_intervals_after_orange_reader_gives_the_expected_intervals_or_raises(case, tmp_path):
    if case["kind"] == "a traceback":
        pytest.skip("Orange's own reader fails on these categories")
    path = tmp_path / "table.csv"
    path.write_text(case["text"], "utf-8")
    table = Table(str(path))

    if any(kind in case["kind"] for kind in INTERVAL_FILE_ONLY_KINDS):
        with pytest.raises(IntervalDataError, match="file type 'Interval data'"):
            pair_intervals(table)
    else:
        assert_expected_intervals(pair_intervals(table), case)
