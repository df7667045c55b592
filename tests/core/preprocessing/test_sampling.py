import numpy as np

from orangecontrib.intervalrough.core.preprocessing.sampling import sample_systematically


def test_sample_systematically_does_not_overflow_32_bit_default_integers(monkeypatch):
    arange = np.arange
    monkeypatch.setattr(np, "arange", lambda stop, dtype=np.int32: arange(stop, dtype=dtype))

    indices = sample_systematically(500_000, 20_000)

    assert indices.tolist() == list(range(12, 500_000, 25))
