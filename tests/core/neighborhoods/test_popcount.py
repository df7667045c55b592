"""The population count for NumPy 1.26."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.intervalrough.core.neighborhoods.popcount import count_bits_swar


@pytest.mark.parametrize("dtype", [np.uint8, np.uint64])
@given(data=st.data())
def test_count_bits_swar_equals_int_bit_count(dtype, data):
    max_value = int(np.iinfo(dtype).max)
    words = [0, max_value, *data.draw(st.lists(st.integers(0, max_value), max_size=10))]

    actual_counts = count_bits_swar(np.array(words, dtype))

    assert actual_counts.tolist() == [word.bit_count() for word in words]
