"""The kernel ridge solvers and their leave-one-out formulas, against dense refits."""

import numpy as np
import pytest
from pytest import approx

from orangecontrib.intervalrough.core.estimators.ensemble.base import FitData
from orangecontrib.intervalrough.core.estimators.ensemble.kernel_ridge import (
    compute_regularization_path,
    solve_kernel_ridge,
    solve_nystrom_ridge,
)

PENALTY = 0.3


def make_weighted_rows(row_count):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(row_count, 3)), rng.normal(size=(row_count, 2))
    return x, y, rng.uniform(1, 3, row_count)


def compute_laplacian_kernel(first, second):
    return np.exp(-np.abs(first[:, None] - second).sum(axis=2))


@pytest.mark.parametrize("landmark_count", [30, 8], ids=["exact", "nystrom"])
def test_solve_kernel_ridge_equals_dense_solution_with_and_without_each_row(landmark_count):
    x, y, weights = make_weighted_rows(30)
    all_indices, landmarks = np.arange(30), x[:landmark_count]
    data = FitData({}, y, weights, all_indices, all_indices, validation_indices=all_indices[::7])
    kernel = compute_laplacian_kernel(x, landmarks)

    def solve_normal_equations(row_weights):
        normal_matrix = kernel.T * row_weights @ kernel + PENALTY * kernel[:landmark_count]
        return np.linalg.solve(normal_matrix, kernel.T * row_weights @ y)

    expected_loo_predictions = [
        kernel[index] @ solve_normal_equations(weights * (all_indices != index))
        for index in data.validation_indices
    ]

    if landmark_count == len(x):
        solution = solve_kernel_ridge(compute_laplacian_kernel, x, data, PENALTY)
    else:
        solution = solve_nystrom_ridge(compute_laplacian_kernel, x, landmarks, data, PENALTY)

    assert solution.coefficients == approx(solve_normal_equations(weights), abs=1e-6)
    assert solution.loo_predictions == approx(np.array(expected_loo_predictions), abs=1e-6)


def test_compute_regularization_path_residuals_equal_refit_without_each_row():
    x, y, weights = make_weighted_rows(12)
    gram = compute_laplacian_kernel(x, x)

    _, [loo_residuals] = compute_regularization_path(gram, y, weights, np.array([PENALTY]))

    for index in range(12):
        is_train = np.arange(12) != index
        matrix = gram[is_train][:, is_train] + np.diag(PENALTY / weights[is_train])
        coefficients = np.linalg.solve(matrix, y[is_train])
        assert loo_residuals[index] == approx(y[index] - gram[index, is_train] @ coefficients)
