"""`PredictiveSearch` against the reference, with duplicates, widths, pairs and α averaging."""

import hypothesis
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.intervalrough.core.reducts.search import find_reduct
from orangecontrib.intervalrough.core.reducts.settings import ReductSettings

from ....helpers.reference_search import run_default_search
from ....helpers.strategies import assert_same_default_search, make_dataset

SIGNALS = ["noise", "position", "width", "parity", "category"]


def make_planted_table(signal, row_count, seed, repeat_factor=1, missing_fraction=0.0):
    """Return seven integer attributes, whose dependence on the class is one of `SIGNALS`.

    The rows are then repeated cyclically, up to `repeat_factor` times `row_count`.
    """
    rng = np.random.default_rng(seed)
    lo, widths = rng.integers(200, size=(3, row_count)), rng.integers(6, size=(3, row_count))
    categories = rng.integers(3, size=row_count)
    classes = rng.choice(2, row_count, p=[0.6, 0.4])
    if signal == "position":
        lo[1] += 120 * classes
        lo[2] += 80 * classes
    elif signal == "width":
        widths[1] = rng.integers(2, size=row_count) + 3 * classes
    elif signal == "parity":
        bits = rng.integers(2, size=row_count)
        lo[0] += 300 * bits
        lo[2] += 300 * (bits ^ classes)
    elif signal == "category":
        categories = np.where(rng.random(row_count) < 0.8, classes, categories)
    hi = lo + widths
    columns = [
        ("interval", list(zip(lo[0].tolist(), hi[0].tolist()))),
        ("interval", list(zip(lo[1].tolist(), hi[1].tolist()))),
        ("number", lo[2].tolist()),
        ("category", categories.tolist()),
        *(("number", values) for values in rng.integers(200, size=(3, row_count)).tolist()),
    ]
    for _, values in columns:
        for row in np.flatnonzero(rng.random(row_count) < missing_fraction):
            values[row] = None
    rows = [*range(row_count)] * int(repeat_factor) + [*range(int(row_count * (repeat_factor % 1)))]
    return [(kind, [values[i] for i in rows]) for kind, values in columns], classes[rows].tolist()


def check_against_reference(table, use_alpha_averaging=False, equal_priors=False, tolerance=0):
    """Assert that the search equals the reference, and return the reference's result."""
    settings = ReductSettings(use_alpha_averaging=use_alpha_averaging, equal_priors=equal_priors)
    alphas = (0.6, 0.7, 0.8) if use_alpha_averaging else (0.7,)
    expected = run_default_search(
        *table, alphas=alphas, tolerance=tolerance, equal_priors=equal_priors
    )
    assert_same_default_search(find_reduct(make_dataset(*table), settings, tolerance), expected)
    return expected


@pytest.mark.slow
@hypothesis.settings(max_examples=hypothesis.settings().max_examples // 4)
@given(
    st.builds(
        make_planted_table,
        signal=st.sampled_from(SIGNALS),
        row_count=st.integers(10, 50),
        seed=st.integers(0, 10_000),
        repeat_factor=st.sampled_from([1, 1, 1.3, 2]),
        missing_fraction=st.sampled_from([0, 0, 0.1]),
    ),
    st.booleans(),
    st.booleans(),
    st.sampled_from([0, 0, 0.2]),
)
def test_predictive_search_equals_the_reference(
    table, use_alpha_averaging, equal_priors, tolerance
):
    check_against_reference(table, use_alpha_averaging, equal_priors, tolerance)


def test_predictive_search_selects_an_informative_width():
    result = check_against_reference(make_planted_table("width", 50, seed=1))

    assert result.by_width == result.reduct == [1]


@pytest.mark.slow
def test_predictive_search_selects_an_interacting_pair():
    results = [check_against_reference(make_planted_table("parity", 60, seed)) for seed in range(3)]

    assert all(sorted(result.reduct) == [0, 2] for result in results)
    assert any(result.has_selected_pair for result in results)


@pytest.mark.slow
@pytest.mark.parametrize(("repeat_factor", "expected_count"), [(1.5, 15), (3, 60)])
def test_predictive_search_drops_duplicate_rows(repeat_factor, expected_count):
    table = make_planted_table("noise", 30, seed=0, repeat_factor=repeat_factor)

    assert check_against_reference(table).duplicate_count == expected_count


def test_predictive_search_ignores_an_interval_whose_values_are_all_missing():
    classes = [0, 1] * 10
    numbers = [100 * label + row for row, label in enumerate(classes)]
    columns = [("interval", [None] * 20), ("number", numbers)]

    assert check_against_reference((columns, classes)).reduct == [1]
