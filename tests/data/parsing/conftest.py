"""Fixtures for the tests of the parsers."""

import numpy as np
import pytest


@pytest.fixture
def int32_arange(monkeypatch):
    """Make `np.arange` default to int32, as it does in NumPy 1.26 on Windows."""
    original_arange = np.arange

    def build_range(*args, dtype=None, **kwargs):
        values = original_arange(*args, dtype=dtype, **kwargs)
        return values.astype(np.int32) if dtype is None and values.dtype.kind == "i" else values

    monkeypatch.setattr(np, "arange", build_range)
