"""`IntervalPCA`, its model and its preprocessor."""

import pickle
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.classification import LogisticRegressionLearner
from Orange.evaluation import CA, CrossValidation
from pytest import approx

from orangecontrib.intervalrough import (
    IntervalDataError,
    IntervalKNNLearner,
    IntervalPCA,
    interval_bounds,
    read_intervals,
)
from orangecontrib.intervalrough.data.files import IntervalFile

from .helpers.paths import SHARED_DATA_DIRECTORY, TUTORIALS_DIRECTORY, requires_shared_data
from .helpers.tables import (
    copy_and_modify,
    load_cancer_table,
    make_classification_table,
    make_interval_table,
    make_raw_table,
    make_regression_table,
)


def fit_transform(data, component_count=2):
    return IntervalPCA(component_count)(data)(data)


def load_biopsy_tables():
    """Return the training rows, and the new rows both raw and paired."""
    train = read_intervals(TUTORIALS_DIRECTORY / "biopsies_known.csv", "diagnosis")
    raw_test = IntervalFile(str(TUTORIALS_DIRECTORY / "biopsies_new.csv")).read()
    return train, raw_test, load_cancer_table()[200:212]


def make_tables_with_extra_attribute(extra_lo, extra_hi):
    """Return a table of 40 rows, and the same table with one more interval attribute."""
    _, lo, hi = interval_bounds(make_classification_table(40, 3))
    columns = {f"a{j}": np.c_[lo[:, j], hi[:, j]] for j in range(3)}
    extended_columns = columns | {"extra": np.c_[extra_lo, extra_hi]}
    return make_interval_table(columns), make_interval_table(extended_columns)


@requires_shared_data
def test_interval_pca_reproduces_published_results_for_face_data():
    data = read_intervals(SHARED_DATA_DIRECTORY / "labelled" / "face.csv")

    model = IntervalPCA()(data)

    assert model.explained_variance_ratio_ == approx([0.4647, 0.3407], abs=5e-5)
    assert sorted(np.abs(model(data).X[0, :2])) == approx([1.747, 2.969], abs=5e-4)


@pytest.mark.slow
@given(st.integers(0, 10**6), st.integers(3, 12), st.integers(2, 6))
def test_interval_pca_bounds_equal_extremes_of_projected_vertices(seed, row_count, attribute_count):
    data = make_classification_table(row_count, attribute_count, seed=seed)
    _, lo, hi = interval_bounds(data)
    centers = (lo + hi) / 2
    eigenvalues, eigenvectors = np.linalg.eigh(np.corrcoef(centers.T))

    model = IntervalPCA()(data)

    assert model.explained_variance_ratio_ == approx(eigenvalues[:-3:-1] / attribute_count)
    assert np.abs(model.components_ @ eigenvectors[:, :-3:-1]) == approx(np.eye(2), abs=1e-6)
    for index, actual_bounds in enumerate(model(data).X):
        vertices = np.array([*product(*zip(lo[index], hi[index]))])
        scores = (vertices - centers.mean(0)) / centers.std(0) @ model.components_.T
        assert actual_bounds == approx(np.c_[scores.min(axis=0), scores.max(axis=0)].ravel())


def remove_first_interval_and_second_row(X):
    X[0, :2] = X[1] = np.nan


def test_pca_model_imputes_missing_value_with_mean_interval():
    data = make_classification_table(30, 3)
    incomplete = copy_and_modify(data, remove_first_interval_and_second_row)
    imputed = copy_and_modify(data, lambda X: X.put([0, 1], data.X[:, :2].mean(axis=0)))
    model = IntervalPCA()(data)

    assert model(incomplete).X[0] == approx(model(imputed).X[0])


def test_pca_model_returns_nan_for_row_without_values():
    data = make_classification_table(30, 3)
    incomplete = copy_and_modify(data, remove_first_interval_and_second_row)

    assert np.isnan(IntervalPCA()(data)(incomplete).X[1]).all()


def test_interval_pca_fits_table_with_missing_values():
    data = make_classification_table(30, 3)
    incomplete = copy_and_modify(data, remove_first_interval_and_second_row)

    assert np.isfinite(IntervalPCA()(incomplete)(data).X).all()


def test_pca_model_projects_raw_table_like_paired_table():
    train, raw_test, paired_test = load_biopsy_tables()
    model = IntervalPCA(3)(train)

    assert approx(model(paired_test).X, abs=1e-4) == model(raw_test).X


def test_pca_model_variables_compute_values_in_domain_transform():
    train, raw_test, _ = load_biopsy_tables()
    model = IntervalPCA(3)(train)

    assert approx(model(raw_test).X) == raw_test.transform(model(train).domain).X


def test_pickled_model_with_pca_preprocessor_reads_raw_columns_by_name():
    train, raw_test, paired_test = load_biopsy_tables()
    learner = IntervalKNNLearner(preprocessors=IntervalPCA().preprocessor)

    model = pickle.loads(pickle.dumps(learner(train)))

    assert (model(raw_test) == paired_test.Y).mean() > 0.7
    with pytest.raises(IntervalDataError, match="no column"):
        model(make_raw_table({"radius": ["1-2"]}))


def test_pca_preprocessor_supports_any_learner_in_cross_validation():
    learners = [IntervalKNNLearner(), LogisticRegressionLearner()]

    results = CrossValidation(k=3)(
        load_cancer_table(), learners, preprocessor=IntervalPCA().preprocessor
    )

    assert CA(results).min() > 0.9


def test_interval_pca_limits_component_count_to_rank():
    projected = fit_transform(make_regression_table(20), 5)

    assert interval_bounds(projected)[0] == ["PC1", "PC2"]


def test_pca_model_keeps_bounds_of_interval_target():
    data = make_regression_table(20)

    assert fit_transform(data, 5).domain.metas == data.domain.metas


def test_pca_model_moves_categorical_features_to_metas():
    data = make_interval_table({"a": [(0, 1), (2, 5), (3, 4)], "color": ["red", "red", "blue"]})

    assert [variable.name for variable in fit_transform(data).domain.metas] == ["color"]


@pytest.mark.parametrize("magnitude", [1, 1e9])
@pytest.mark.parametrize("radius", [0, 0.5])
def test_interval_pca_ignores_attribute_that_varies_only_by_rounding(magnitude, radius):
    centers = magnitude * (1 + np.arange(40) % 3 * 2e-16)
    data, extended_data = make_tables_with_extra_attribute(centers - radius, centers + radius)

    assert approx(fit_transform(data).X) == fit_transform(extended_data).X


def test_interval_pca_does_not_inflate_widths_for_attribute_with_nearly_constant_centers():
    radii = np.random.default_rng(0).uniform(2, 4, 40)
    tables = make_tables_with_extra_attribute(-radii, radii + np.arange(40) % 3 / 1000)

    expected_width, actual_width = (
        np.median(np.diff(fit_transform(table).X[:, :2])) for table in tables
    )

    assert actual_width == approx(expected_width, rel=0.05)


def test_build_loadings_table_has_loadings_as_features_and_variance_ratio_as_meta():
    model = IntervalPCA()(load_cancer_table())

    table = model.build_loadings_table()

    assert approx(model.components_) == table.X
    assert table.metas[:, 1].tolist() == approx(model.explained_variance_ratio_)
