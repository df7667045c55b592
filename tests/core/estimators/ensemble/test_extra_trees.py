"""The extremely randomized trees and their out-of-bag predictions."""

import numpy as np
from pytest import approx

from orangecontrib.intervalrough.core.estimators.ensemble.base import FitData
from orangecontrib.intervalrough.core.estimators.ensemble.extra_trees import fit_extra_trees


def test_fit_extra_trees_interpolates_noise_in_bag_but_not_out_of_bag():
    rng = np.random.default_rng(0)
    x, y, indices = rng.normal(size=(200, 4)), rng.normal(size=(200, 1)), np.arange(200)
    data = FitData({"cuts": x}, y, np.ones(200), indices, indices, validation_indices=indices[:100])

    forest, oob_predictions = fit_extra_trees(data)

    assert forest(x[100:]) == approx(y[100:], abs=1e-3)
    assert abs(np.corrcoef(oob_predictions[:, 0], y[:100, 0])[0, 1]) < 0.3
