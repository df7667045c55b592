"""Tests of the wording of the reasons and of the summary."""

import pytest

from orangecontrib.intervalrough import match_intervals

from ..helpers.tables import load_houses_table
from .helpers import CROPS, STAYS, TRIPS

TEMPERATURES = "name,t,x\nA,5-10 °C,1000-1234\nB,10-20 °C,2000-3000\n"


def get_reasons_by_label(result, label_name):
    return dict(zip(result.ranked.get_column(label_name), result.ranked.get_column("Reason")))


def test_format_reasons_names_violations_and_missing_values(read_text_as_intervals):
    criteria = [("rain", "covers", "0.25 m"), ("heat", "covers", 23)]
    result = match_intervals(read_text_as_intervals(CROPS), criteria)
    assert get_reasons_by_label(result, "crop") == {
        "millet": "fits both",
        "wheat": "misses only rain: needs 200 mm more",
        "rice": "misses only rain: needs 750 mm more",
        "moss": "misses rain: needs 550 mm more; heat is unknown",
    }


def test_format_reasons_names_violating_elements():
    criteria = [("color", "includes all of", "good, bad"), ("decision", "is one of", ["Buy"])]
    reasons = get_reasons_by_label(match_intervals(load_houses_table(), criteria), "name")
    assert reasons["x1"] == "misses only color: lacks bad"
    assert reasons["x2"] == "fits both"
    assert reasons["x8"] == "misses color: lacks bad; decision: is reject"


def test_format_reasons_names_unbounded_side(read_text_as_intervals):
    result = match_intervals(read_text_as_intervals(CROPS), [("rain", "is at most", 1e9)])
    assert result.ranked[-1]["Reason"] == "misses rain: has no upper limit"


@pytest.mark.parametrize(
    ("csv_text", "criterion", "expected"),
    [
        (TEMPERATURES, ("t", "covers", "288 K"), ["misses t: needs 4.85 °C less", "fits"]),
        (
            TEMPERATURES,
            ("x", "is at most", 0),
            ["misses x: goes about 1240 over", "misses x: goes 3000 over"],
        ),
        (
            STAYS,
            ("stay", "overlaps", "2020-01-20 to 2020-02-27"),
            ["fits", "misses stay: starts 3 days too late"],
        ),
    ],
    ids=["unit", "rounded", "duration"],
)
def test_format_reasons_states_violation_size(
    read_text_as_intervals, csv_text, criterion, expected
):
    result = match_intervals(read_text_as_intervals(csv_text), [criterion])
    assert result.reasons.tolist() == expected


@pytest.mark.parametrize(
    ("relation", "value", "row_index", "expected"),
    [
        ("covers", "2024-05-12", 1, "ends 2 days too early"),
        ("covers", "2024-05-12", 2, "starts 29 days too late"),
        (
            "stays within",
            "2024-05-02 to 2024-05-07",
            1,
            "starts 1 day too early and ends 3 days too late",
        ),
    ],
)
def test_format_reasons_describes_dates_as_early_or_late(
    read_text_as_intervals, relation, value, row_index, expected
):
    result = match_intervals(read_text_as_intervals(TRIPS), [("season", relation, value)])
    assert result.reasons[row_index] == f"misses season: {expected}"


def test_summarize_ranking_counts_feasible_rows(read_text_as_intervals):
    criteria = [("heat", "covers", 23), ("rain", "stays within", "450-900")]
    summary = str(match_intervals(read_text_as_intervals(CROPS), criteria))
    assert summary.startswith("1 of 4 rows meets both criteria. The best is wheat")


def test_summarize_ranking_suggests_relaxation_if_no_row_is_feasible(read_text_as_intervals):
    criteria = [("heat", "covers", 23), ("rain", "stays within", "500-800")]
    summary = str(match_intervals(read_text_as_intervals(CROPS), criteria))
    assert "'rain' excludes the most: 4 of 4." in summary
    assert "If you eased the criterion on 'rain' by 150 mm, wheat would fit." in summary


@pytest.mark.parametrize(
    ("value", "expected"),
    [("until 2024-05-08", "2 days"), ("before 2024-05-08", "just over 2 days")],
)
def test_summarize_ranking_qualifies_relaxation_of_strict_bound(
    read_text_as_intervals, value, expected
):
    result = match_intervals(read_text_as_intervals(TRIPS), [("season", "stays within", value)])
    assert f"If you eased the criterion on 'season' by {expected}, B would fit." in str(result)
