"""Baseline classifiers and regressors, each with the standard preprocessing that suits it best."""

from collections.abc import Callable
from typing import Any

import numpy as np
from Orange.data import Table
from scipy.optimize import minimize_scalar, nnls
from scipy.special import softmax
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from sklearn.svm import SVC

from orangecontrib.intervalrough import interval_bounds
from orangecontrib.intervalrough.data.table.schema import build_schema

INNER_FOLDS = KFold(3, shuffle=True, random_state=0)

ProbabilityPredictor = Callable[[Table, Table], np.ndarray]
"""Maps a training table and a test table to (test_row_count, class_count) probabilities."""


def build_feature_matrix(data: Table) -> tuple[np.ndarray, np.ndarray]:
    """Return a (row_count, column_count) matrix, and the attribute index of each column.

    An interval gives its bounds, center and width. A category is one-hot encoded.
    """
    schema, blocks = build_schema(data.domain), []
    for lower_index, upper_index in zip(schema.lower_columns, schema.upper_columns, strict=True):
        lo, hi, variable = data.X[:, lower_index], data.X[:, upper_index], data.domain[lower_index]
        if variable.is_discrete:
            blocks.append(lo[:, None] == np.arange(len(variable.values)))
        elif lower_index == upper_index:
            blocks.append(lo[:, None])
        else:
            blocks.append(np.c_[lo, hi, (lo + hi) / 2, hi - lo])
    attribute_indices = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    return np.hstack(blocks).astype(float), attribute_indices


def make_imputing_pipeline(*steps: Any) -> Pipeline:
    """Return a pipeline of median imputation with missing-value indicators, and then `steps`."""
    return make_pipeline(SimpleImputer(strategy="median", add_indicator=True), *steps)


def _make_quantile_scaler(distribution: str = "uniform") -> Pipeline:
    transformer = QuantileTransformer(
        n_quantiles=200, output_distribution=distribution, random_state=0
    )
    return make_pipeline(transformer, StandardScaler())


def make_random_forest() -> RandomForestClassifier:
    """Return a random forest of 100 trees, without imputation."""
    return RandomForestClassifier(100, random_state=0)


def make_extra_trees() -> Pipeline:
    """Return an ensemble of 200 extremely randomized trees."""
    return make_imputing_pipeline(ExtraTreesClassifier(200, random_state=0))


def make_shrinkage_lda() -> Pipeline:
    """Return linear discriminant analysis with Ledoit-Wolf shrinkage, on normal scores."""
    return make_imputing_pipeline(
        _make_quantile_scaler("normal"), LinearDiscriminantAnalysis("lsqr", shrinkage="auto")
    )


def make_tuned_knn() -> Pipeline:
    """Return distance-weighted kNN on quantiles, with a grid search for k and the norm."""
    grid = {"n_neighbors": [1, 3, 5, 9, 15, 25], "p": [1, 2]}
    search = GridSearchCV(KNeighborsClassifier(weights="distance"), grid, cv=INNER_FOLDS)
    return make_imputing_pipeline(_make_quantile_scaler(), search)


class _AdaptiveLeafSizeBoosting(HistGradientBoostingClassifier):
    def fit(self, x: np.ndarray, y: np.ndarray) -> "_AdaptiveLeafSizeBoosting":
        # The default, 20, permits no split on a small dataset.
        self.min_samples_leaf = int(np.clip(len(x) // 20, 2, 20))
        return super().fit(x, y)


def make_gradient_boosting() -> HistGradientBoostingClassifier:
    """Return histogram gradient boosting whose minimum leaf size depends on the row count."""
    return _AdaptiveLeafSizeBoosting(random_state=0, early_stopping=False)


class TunedSVM:
    """An RBF-kernel SVM, with a 3-fold grid search for C, γ and the scaler (z-scores or quantiles).

    Probabilities are a softmax of the decision scores, with temperature scaling on those folds.
    """

    def fit(self, x: np.ndarray, y: np.ndarray) -> "TunedSVM":
        """Fit to (row_count, column_count) features `x` and (row_count,) classes `y`."""
        self.classes_, candidates = np.unique(y), []
        for scaler in map(make_imputing_pipeline, (StandardScaler(), _make_quantile_scaler())):
            x_scaled = scaler.fit_transform(x)
            grid = {"C": [1, 10, 100], "gamma": np.array([0.05, 0.2, 1, 4]) / x_scaled.shape[1]}
            candidates.append((scaler, GridSearchCV(SVC(), grid, cv=INNER_FOLDS).fit(x_scaled, y)))
        self._scaler, search = max(candidates, key=lambda candidate: candidate[1].best_score_)
        self._model, x_scaled = search.best_estimator_, self._scaler.transform(x)

        oof_scores = np.zeros((len(y), len(self.classes_)))
        for train_indices, test_indices in INNER_FOLDS.split(x_scaled):
            fold_model = clone(self._model).fit(x_scaled[train_indices], y[train_indices])
            oof_scores[test_indices] = self._compute_scores(fold_model, x_scaled[test_indices])
        y_onehot = y[:, None] == self.classes_

        def compute_log_loss(inverse_temperature: float) -> float:
            return -np.log(softmax(inverse_temperature * oof_scores, 1)[y_onehot] + 1e-3).sum()

        self._inverse_temperature = minimize_scalar(compute_log_loss, bounds=(0.01, 20)).x
        return self

    def _compute_scores(self, model: SVC, x: np.ndarray) -> np.ndarray:
        """Return (row_count, class_count) decision scores; -1 for a class that `model` lacks."""
        decision_values = model.decision_function(x)
        if decision_values.ndim == 1:
            decision_values = np.c_[-decision_values, decision_values]
        scores = np.full((len(x), len(self.classes_)), -1.0)
        scores[:, np.isin(self.classes_, model.classes_)] = decision_values
        return scores

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        """Return the (row_count, class_count) probabilities of `classes_`."""
        scores = self._compute_scores(self._model, self._scaler.transform(x))
        return softmax(self._inverse_temperature * scores, 1)


def make_probability_predictor(make_classifier: Callable[[], Any]) -> ProbabilityPredictor:
    """Return a predictor that fits a new scikit-learn classifier to `build_feature_matrix`."""

    def predict_probabilities(train: Table, test: Table) -> np.ndarray:
        model = make_classifier().fit(build_feature_matrix(train)[0], train.Y)
        x_test = build_feature_matrix(test)[0]
        probabilities = np.zeros((len(test), len(test.domain.class_var.values)))
        probabilities[:, model.classes_.astype(int)] = model.predict_proba(x_test)
        return probabilities

    return predict_probabilities


def predict_with_ccrm(train: Table, y_train: np.ndarray, test: Table) -> np.ndarray:
    """Return (test_row_count, 2) bounds by the constrained center and range method (CCRM).

    It uses least squares for the centers, and non-negative least squares for the radii.
    """
    train_bounds, test_bounds = interval_bounds(train)[1:], interval_bounds(test)[1:]
    mean_bounds = np.nanmean(train_bounds, axis=1, keepdims=True)

    def build_design_matrices(bounds: tuple[np.ndarray, ...]) -> tuple[np.ndarray, np.ndarray]:
        lo, hi = np.where(np.isnan(bounds), mean_bounds, bounds)
        intercept = np.ones(len(lo))
        return np.c_[intercept, (hi + lo) / 2], np.c_[intercept, (hi - lo) / 2]

    train_centers, train_radii = build_design_matrices(train_bounds)
    test_centers, test_radii = build_design_matrices(test_bounds)
    centers = test_centers @ np.linalg.lstsq(train_centers, y_train.mean(axis=1), rcond=None)[0]
    radii = test_radii @ nnls(train_radii, (y_train[:, 1] - y_train[:, 0]) / 2)[0]
    return np.c_[centers - radii, centers + radii]


def predict_with_extra_trees(train: Table, y_train: np.ndarray, test: Table) -> np.ndarray:
    """Return (test_row_count, 2) bounds from 100 extremely randomized trees."""
    model = make_imputing_pipeline(ExtraTreesRegressor(100, random_state=0))
    model.fit(build_feature_matrix(train)[0], y_train)
    return model.predict(build_feature_matrix(test)[0])


def predict_with_log_extra_trees(train: Table, y_train: np.ndarray, test: Table) -> np.ndarray:
    """Apply `predict_with_extra_trees` to the log target, unless it has negative values."""
    if y_train.min() < 0:
        return predict_with_extra_trees(train, y_train, test)
    shift = 0 if y_train.min() > 0 else y_train[y_train > 0].min()
    return np.exp(predict_with_extra_trees(train, np.log(y_train + shift), test)) - shift
