"""Tests of the ranking, against a row-by-row reference implementation and by its invariants."""

import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import StringVariable
from pytest import approx

from orangecontrib.intervalrough import (
    Criterion,
    IntervalDataError,
    match_intervals,
    read_intervals,
)

from ..helpers.paths import SHARED_DATA_DIRECTORY, requires_shared_data
from ..helpers.tables import make_interval_table
from .helpers import CROPS

# The violation of each relation by the row [lo, hi], for the operand [a, b].
REFERENCE_VIOLATIONS = {
    "covers": lambda lo, hi, a, b: max(lo - a, 0) + max(b - hi, 0),
    "stays within": lambda lo, hi, a, b: max(a - lo, 0) + max(hi - b, 0),
    "overlaps": lambda lo, hi, a, b: max(a - hi, lo - b, 0),
    "is at most": lambda lo, hi, a, b: max(hi - b, 0),
    "is at least": lambda lo, hi, a, b: max(a - lo, 0),
}
SATISFIED, VIOLATED, MISSING = "satisfied", "violated", "missing"


def compute_possible_degree(first, second):
    width_sum = first[1] - first[0] + second[1] - second[0]
    if not width_sum:
        return (np.sign(first[0] - second[0]) + 1) / 2
    return min(max((first[1] - second[0]) / width_sum, 0), 1)


def compute_reference_score(bounds, row_index, criterion):
    """Return a row's score for one criterion, and its status."""
    observed = {i: cell for i, cell in enumerate(bounds.tolist()) if not math.isnan(cell[0])}
    if row_index not in observed:
        return 0.5, MISSING
    cell = observed[row_index]
    if criterion.relation in ("high", "low"):
        degrees = [compute_possible_degree(cell, observed[i]) for i in observed if i != row_index]
        degree = np.mean(degrees or [0.5])
        return 0.05 + 0.95 * (degree if criterion.relation == "high" else 1 - degree), SATISFIED
    if not (violation := REFERENCE_VIOLATIONS[criterion.relation](*cell, *criterion.value)):
        return 1, SATISFIED
    lo, hi = zip(*observed.values())
    spread = max(np.quantile(hi, 0.75) - np.quantile(lo, 0.25), (max(hi) - min(lo)) / 100)
    return (0.8 * math.exp(-violation / spread) if spread else 0), VIOLATED


@st.composite
def draw_problem(draw, relations=(*REFERENCE_VIOLATIONS, "high", "low")):
    """Return three columns of (row_count, 2) bounds by name, and criteria for them."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    row_count, value_count = draw(st.integers(1, 25)), draw(st.sampled_from([4, 100]))
    columns = {
        name: np.sort(rng.integers(value_count, size=(row_count, 2)), axis=1).astype(float)
        for name in "abc"
    }
    for bounds in columns.values():
        bounds[1:][rng.random(row_count - 1) < 0.15] = np.nan
    criteria = [
        Criterion(
            str(rng.choice([*"abc"])),
            draw(st.sampled_from(relations)),
            tuple(np.sort(rng.integers(value_count, size=2)).tolist()),
            weight=int(rng.integers(1, 4)),
            must=bool(rng.random() < 0.3),
        )
        for _ in range(draw(st.integers(1, 4)))
    ]
    return columns, criteria


def compute_fit_scores(columns, criteria):
    return match_intervals(make_interval_table(columns), criteria).scored_data.get_column("Fit")


@pytest.mark.slow
@given(draw_problem())
def test_match_intervals_agrees_with_reference(problem):
    columns, criteria = problem
    data, total_weight = make_interval_table(columns), sum(c.weight for c in criteria)

    result = match_intervals(data, criteria)

    sort_keys, actual_fits = [], result.scored_data.get_column("Fit")
    for row_index, reason in enumerate(result.reasons):
        scores, statuses = zip(
            *(compute_reference_score(columns[c.attribute], row_index, c) for c in criteria)
        )
        fit = math.prod(score ** (c.weight / total_weight) for score, c in zip(scores, criteria))
        constraints = [
            (c, status)
            for c, status in zip(criteria, statuses)
            if c.relation in REFERENCE_VIOLATIONS
        ]
        required_statuses = [status for c, status in constraints if c.must]
        constraint_statuses = {status for _, status in constraints}
        tier = 2 if VIOLATED in required_statuses else MISSING in required_statuses
        sort_keys.append((tier, -round(fit, 7)))

        assert actual_fits[row_index] == approx(0 if tier == 2 else fit, abs=1e-9)
        assert reason.startswith("misses") == (VIOLATED in constraint_statuses)
        claims_feasible = bool(re.match("fits( both| all|;|$)", reason))
        assert claims_feasible == (constraint_statuses == {SATISFIED})
        assert reason.count("is unknown") == statuses.count(MISSING)
    assert [sort_keys[row_index] for row_index in result.order] == sorted(sort_keys)
    assert result.ranked.ids.tolist() == data.ids[result.order].tolist()


@pytest.mark.slow
@given(draw_problem())
def test_match_intervals_is_invariant_to_row_order_and_scale(problem):
    columns, criteria = problem
    row_indices = np.arange(len(columns["a"]))
    labels = np.array([f"item {chr(ord('a') + i)}" for i in row_indices])

    def rank_rows(order, scale):
        scaled_columns = {name: bounds[order] * scale for name, bounds in columns.items()}
        data = make_interval_table(scaled_columns).add_column(StringVariable("name"), labels[order])
        scaled_criteria = [c._replace(value=np.multiply(c.value, scale)) for c in criteria]
        return match_intervals(data, scaled_criteria).ranked

    expected, actual = rank_rows(row_indices, 1), rank_rows(row_indices[::-1], 0.0254)

    assert actual.get_column("name").tolist() == expected.get_column("name").tolist()
    assert actual.get_column("Fit") == approx(expected.get_column("Fit"))


@pytest.mark.slow
@given(draw_problem(["covers"]), st.integers(0, 50), st.integers(0, 50))
def test_match_intervals_fit_for_covers_is_monotonic_in_width(problem, lo_decrease, hi_increase):
    columns, criteria = problem
    original_fit = compute_fit_scores(columns, criteria)[0]

    for bounds in columns.values():
        bounds[0] += [-lo_decrease, hi_increase]

    assert compute_fit_scores(columns, criteria)[0] >= original_fit - 1e-12


def test_match_intervals_treats_censored_bound_as_infinite(read_text_as_intervals):
    result = match_intervals(read_text_as_intervals(CROPS), [("rain", "covers", 1e9)])
    assert result.ranked[0]["crop"] == "moss"


def test_match_intervals_requires_criteria_or_cases(read_text_as_intervals):
    with pytest.raises(IntervalDataError, match="criteria must.*cases is None"):
        match_intervals(read_text_as_intervals(CROPS))


def test_strictest_constraint_admits_row_after_relaxation(read_text_as_intervals):
    crops, heat_criterion = read_text_as_intervals(CROPS), ("heat", "covers", 23)
    ranking = match_intervals(crops, [heat_criterion, ("rain", "stays within", "500-800")]).ranking
    relaxed = match_intervals(crops, [heat_criterion, ("rain", "stays within", "450-900")]).ranking

    strictest, wheat_index = ranking.strictest_constraint, 2

    assert strictest.name == "rain"
    assert not ranking.is_feasible.any()
    assert strictest.compute_violations(np.array([wheat_index])) == approx([50 + 100])
    assert np.flatnonzero(relaxed.is_feasible).tolist() == [wheat_index]


@requires_shared_data
def test_match_intervals_ranks_required_constraints_first_on_dog_breeds():
    dogs = read_intervals(SHARED_DATA_DIRECTORY / "labelled" / "dog_breeds.csv", "group")
    criteria = [
        Criterion("weight", "is at most", 20, must=True),
        Criterion("height", "is at most", 45, must=True),
        Criterion("expectancy", "high"),
    ]

    ranked = match_intervals(dogs, criteria).ranked

    is_small = (ranked.get_column("weight_hi") <= 20) & (ranked.get_column("height_hi") <= 45)
    assert is_small[: is_small.sum()].all()
    assert ranked[0]["expectancy_lo"] >= 14
    expected_prefix = "misses only height (a must): goes 0.72 over"
    assert any(reason.startswith(expected_prefix) for reason in ranked.get_column("Reason"))
