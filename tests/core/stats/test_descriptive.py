"""Descriptive statistics of attributes with missing values."""

import warnings

import numpy as np
from pytest import approx

from orangecontrib.intervalrough.core.dataset import Attribute, IntervalDataset
from orangecontrib.intervalrough.core.stats.descriptive import (
    compute_correlations,
    compute_descriptive_statistics,
)
from orangecontrib.intervalrough.core.stats.pca import fit_pca


def test_statistics_of_empty_attribute_are_nan_without_warning_or_warnings_filter(monkeypatch):
    lo = np.array([[0, 2, np.nan, 4], [np.nan] * 4, [1, 0, 5, 2]])
    dataset = IntervalDataset(tuple(map(Attribute, "abc")), lo, lo + 2)

    with warnings.catch_warnings(action="error"), monkeypatch.context() as patch:
        # catch_warnings changes process-wide state, so it is unsafe on a worker thread.
        patch.delattr(warnings, "catch_warnings")
        description = compute_descriptive_statistics(dataset)
        correlation_matrix = compute_correlations(dataset)
        components = fit_pca(dataset, 2)

    assert description.mean == approx([3, np.nan, 3], nan_ok=True)
    assert description.standard_deviation**2 == approx([3, np.nan, 3.5 + 1 / 3], nan_ok=True)
    assert description.median_width == approx([2, np.nan, 2], nan_ok=True)
    assert correlation_matrix[0] == approx([1, np.nan, 0.5], nan_ok=True)
    assert components.loadings[:, 1] == approx([0, 0])
