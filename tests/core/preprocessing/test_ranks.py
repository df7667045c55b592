"""Ranks against `scipy.stats.rankdata`."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from orangecontrib.intervalrough.core.preprocessing.ranks import (
    compute_dense_ranks,
    compute_mid_ranks,
)

# Adjacent floats around 1 produce ties, and values that differ only in the last bit.
NEAR_TIES = st.integers(-9, 9).map(lambda k: 1 + k * 2.0**-52)
VALUE_LISTS = st.lists(st.floats(-1e305, 1e305) | NEAR_TIES, min_size=1)


@given(VALUE_LISTS)
def test_compute_dense_ranks_matches_scipy(values):
    row = np.array([values])

    assert (compute_dense_ranks(row, np.int32) == rankdata(row, "dense", axis=1)).all()


@given(VALUE_LISTS)
def test_compute_mid_ranks_matches_scipy(values):
    row = np.array([values])

    assert (compute_mid_ranks(row)[0] + 1 == rankdata(row, axis=1)).all()
