"""Linear ridge regression."""

import numpy as np
from pytest import approx

from orangecontrib.intervalrough.core.model_selection.groups import make_singleton_groups
from orangecontrib.intervalrough.core.stats.linear_ridge import fit_linear_ridge


def test_fit_linear_ridge_recovers_noiseless_coefficients():
    x = np.random.default_rng(0).normal(size=(50, 3))

    fit = fit_linear_ridge(x, x @ [[2.0], [0], [-1]] + 5, np.ones(50), make_singleton_groups(50))

    assert [*fit.coefficients[:, 0], *fit.intercept] == approx([2, 0, -1, 5], abs=1e-3)
