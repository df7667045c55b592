"""Tests of the dominance scores that rank rows under a preference."""

import numpy as np
import pytest
from pytest import approx

from orangecontrib.intervalrough.core import multicriteria
from orangecontrib.intervalrough.core.multicriteria import compute_dominance_scores


@pytest.fixture
def bounds():
    return np.sort(np.random.default_rng(0).lognormal(size=(2, 1500)), axis=0)


def test_compute_dominance_scores_from_sample_approximates_all_pairs(monkeypatch, bounds):
    expected = compute_dominance_scores(*bounds)
    monkeypatch.setattr(multicriteria, "_MAX_ALL_PAIRS_ROW_COUNT", 10)
    assert compute_dominance_scores(*bounds) == approx(expected, abs=0.03)


def test_compute_dominance_scores_from_sample_preserves_order_of_numbers(monkeypatch, bounds):
    values = bounds[0]
    monkeypatch.setattr(multicriteria, "_MAX_ALL_PAIRS_ROW_COUNT", 10)
    assert compute_dominance_scores(values, values).argsort().tolist() == values.argsort().tolist()
