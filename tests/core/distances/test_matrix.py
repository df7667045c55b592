"""The distance matrix, against the plain-Python reference."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from orangecontrib.intervalrough.core.distances.definitions import DISTANCES
from orangecontrib.intervalrough.core.distances.matrix import compute_distance_matrix

from ...helpers import reference
from ...helpers.strategies import make_dataset, random_tables


@pytest.mark.slow
@given(random_tables(), st.sampled_from(list(DISTANCES)))
def test_compute_distance_matrix_equals_reference(table, distance):
    columns, _ = table
    rows = list(zip(*(values for _, values in columns)))
    expected = np.array([reference.compute_distances(columns, row, distance) for row in rows])
    np.fill_diagonal(expected, 0)
    # A pair with no observed attribute in common gets the mean of the defined distances.
    is_undefined = np.isinf(expected)
    defined_distances = expected[~is_undefined & ~np.eye(len(rows), dtype=bool)]
    expected[is_undefined] = defined_distances.sum() / max(1, len(defined_distances))

    actual, undefined_pair_count = compute_distance_matrix(make_dataset(columns), distance)

    assert actual == approx(expected, abs=1e-9)
    assert (actual == actual.T).all()
    assert 2 * undefined_pair_count == is_undefined.sum()
