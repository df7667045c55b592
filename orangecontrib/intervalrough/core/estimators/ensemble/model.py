"""`KernelEnsemble`, the predictor behind Interval Kernel Model. See doc/method.md."""

import numpy as np
from scipy.spatial.distance import cdist

from ...dataset import IntervalDataset
from ...distances.fitted_distance import DistanceWeights
from ...parallel import split_into_slices
from ...progress import iter_with_progress, progress_scope
from ..base import Predictor, RawPredictions, TrainingSet
from ..feature_views import FeatureViewName, FeatureViews
from ..neighbors.pnn import PNN
from .base import Perturbations
from .classification_stacking import StackedClassifier, fit_stacked_classifier
from .rank_kernel import RankKernelRidge
from .regression_stacking import StackedRegressor, fit_stacked_regressor

StackedEnsemble = StackedClassifier | StackedRegressor

# Limits the working memory of the neighbor search.
_MAX_BATCH_DISTANCE_COUNT = 1 << 22


class KernelEnsemble(Predictor):
    """A stacked ensemble with its feature extraction.

    Parameters
    ----------
    training : TrainingSet
    feature_views : FeatureViews or None
    ensemble : StackedClassifier, StackedRegressor or None
        Both are None if `training` is empty.
    equal_priors : bool, default=False
        Whether to divide the class probabilities by the priors. Ignored for regression.
    pnn_sigma : float, optional
        If given, the predictions are averaged with those of a PNN. Only migrated models have it.
    """

    def __init__(
        self,
        training: TrainingSet,
        feature_views: FeatureViews | None,
        ensemble: StackedEnsemble | None,
        *,
        equal_priors: bool = False,
        pnn_sigma: float | None = None,
    ) -> None:
        self.training, self.feature_views, self.ensemble = training, feature_views, ensemble
        self.equal_priors = equal_priors and training.has_classes
        self.pnn = None if pnn_sigma is None else PNN(training, pnn_sigma)

    @classmethod
    def fit(
        cls,
        training: TrainingSet,
        linear_view: FeatureViewName = "raw",
        *,
        equal_priors: bool = False,
    ) -> "KernelEnsemble":
        """Fit the features and the ensemble. For regression, the ridge uses `linear_view`."""
        if not len(training):
            return cls(training, None, None, equal_priors=equal_priors)
        with progress_scope(0.05):
            feature_views = FeatureViews(training)
        views = feature_views.training_views
        ensemble: StackedEnsemble
        if training.has_classes:
            ensemble = fit_stacked_classifier(training, views)
        else:
            is_radius = feature_views.is_radius[linear_view]
            ensemble = fit_stacked_regressor(training, views, linear_view, is_radius)
        return cls(training, feature_views, ensemble, equal_priors=equal_priors)

    def predict_raw(self, queries: IntervalDataset) -> RawPredictions:
        """Combine the base estimators' predictions for `queries`."""
        feature_views, ensemble = self._require_fitted()
        estimators = ensemble.base_estimators
        views = feature_views.transform(queries, {estimator.view for estimator in estimators})
        values = ensemble.combine_predictions(
            [estimator(views[estimator.view]) for estimator in iter_with_progress(estimators)]
        )
        if self.pnn:
            values = (values + self.pnn.predict_raw(queries).values) / 2
        return RawPredictions.from_values(self._adjust_priors(values))

    def predict_perturbed_raw(
        self, row: IntervalDataset, background_rows: IntervalDataset
    ) -> np.ndarray:
        """Combine the base estimators' predictions for each perturbation of `row`."""
        feature_views, ensemble = self._require_fitted()
        estimators = ensemble.base_estimators
        required_views = {estimator.view for estimator in estimators}
        views = feature_views.transform(row.concatenate_rows(background_rows), required_views)
        perturbations = {
            view: Perturbations(x[0], x[1:], feature_views.attribute_indices[view], len(row.lo))
            for view, x in views.items()
        }
        values = ensemble.combine_predictions(
            [estimator.predict_perturbed(perturbations[estimator.view]) for estimator in estimators]
        )
        if self.pnn:
            values = (values + self.pnn.predict_perturbed_raw(row, background_rows)) / 2
        return self._adjust_priors(values)

    def find_neighbors(self, queries: IntervalDataset, count: int) -> np.ndarray:
        """Return the (query_count, count) nearest rows by the rank kernel's distance, or -1."""
        nearest_indices = np.full((len(queries), count), -1)
        if self.feature_views is None:
            return nearest_indices
        scales = self._rank_kernel_scales
        x_train = self.feature_views.training_views["ranks"] * scales
        x = self.feature_views.transform(queries, ["ranks"])["ranks"] * scales
        batch_size = _MAX_BATCH_DISTANCE_COUNT // len(x_train)
        for batch in iter_with_progress(split_into_slices(len(x), batch_size)):
            distances = cdist(x[batch], x_train, "cityblock").round(9)
            indices = distances.argsort(axis=1, kind="stable")[:, :count]
            nearest_indices[batch, : indices.shape[1]] = self.training.row_indices[indices]
        return np.where(queries.has_values()[:, None], nearest_indices, -1)

    def get_attribute_weights(self) -> DistanceWeights:
        """Return the rank kernel's mean feature scale per attribute, and the width factors.

        A width factor is the scale of the width over the mean scale of the other features.
        """
        attribute_count = len(self.training.dataset.attributes)
        if self.feature_views is None or len(self._rank_kernel_scales) == 1:
            return DistanceWeights.make_uniform(attribute_count)
        # The last feature is the constant one.
        attribute_indices = self.feature_views.attribute_indices["ranks"][:-1]
        scales, is_width = self._rank_kernel_scales[:-1], self.feature_views.is_width[:-1]
        scale_sums = np.bincount(attribute_indices, scales, attribute_count)
        feature_counts = np.bincount(attribute_indices, minlength=attribute_count)
        mean_scales = scale_sums / np.maximum(feature_counts, 1)
        width_scales = np.bincount(attribute_indices[is_width], scales[is_width], attribute_count)
        bound_counts = np.maximum(feature_counts - (width_scales > 0), 1)
        bound_scales = (scale_sums - width_scales) / bound_counts
        has_both = width_scales * bound_scales > 0
        width_factors = np.ones(attribute_count)
        np.divide(width_scales, bound_scales, out=width_factors, where=has_both)
        return DistanceWeights(mean_scales / (mean_scales.mean() or 1), width_factors)

    @property
    def _rank_kernel_scales(self) -> np.ndarray:
        _, ensemble = self._require_fitted()
        return next(
            estimator.feature_scales
            for estimator in ensemble.base_estimators
            if isinstance(estimator, RankKernelRidge)
        )

    def _require_fitted(self) -> tuple[FeatureViews, StackedEnsemble]:
        assert self.feature_views is not None and self.ensemble is not None
        return self.feature_views, self.ensemble

    def _adjust_priors(self, raw_predictions: np.ndarray) -> np.ndarray:
        if self.equal_priors:
            return self.training.normalize_votes(raw_predictions / self.training.prior)
        return raw_predictions
