"""Feature extraction: the numeric matrices, or *views*, that the base estimators take as input."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy.special import ndtri

from ..dataset import AttributeKind, IntervalDataset
from ..preprocessing.outliers import find_inlier_extremes
from ..preprocessing.ranks import RankTransformer, compute_mid_ranks
from ..preprocessing.scalers import RangeScaler, Standardizer, compute_scaled_widths
from ..preprocessing.target_transform import ShiftedLogTransform
from ..progress import report_progress
from .base import TrainingSet
from .encoders import IndicatorEncoder, TargetMeanEncoder, is_high_cardinality

# The limit of linear extrapolation, in multiples of the training range.
_MAX_EXTRAPOLATION = 20

FeatureViewName = Literal["ranks", "scores", "raw", "bent", "cuts"]
"""Saved models store these strings. `FeatureViews` defines each view."""
FeatureMatrices = dict[FeatureViewName, np.ndarray]
"""One (row_count, feature_count) matrix per view, all for the same rows."""


def select_view_rows(views: FeatureMatrices, row_indices: np.ndarray) -> FeatureMatrices:
    """Return the rows `row_indices` of each view."""
    return {view: x[row_indices] for view, x in views.items()}


@dataclass(frozen=True, eq=False)
class CenterRadiusTransformer:
    """Maps the numeric attributes to centers and radii, on which a linear model can extrapolate."""

    bound_transform: ShiftedLogTransform
    min_radii: np.ndarray
    max_radii: np.ndarray
    """Both of shape (interval_count, 1): the extremes of the training radii, without outliers."""
    max_extrapolation: float = _MAX_EXTRAPOLATION
    """The limit on a transformed bound, in training ranges."""

    @classmethod
    def fit(cls, dataset: IntervalDataset, *, is_logarithmic: bool) -> "CenterRadiusTransformer":
        """Map each attribute's inlier range to 0..1; if `is_logarithmic`, also reduce its skew."""
        report_progress()
        numeric_indices = _find_numeric_attributes(dataset)
        lo, hi = dataset.lo[numeric_indices], dataset.hi[numeric_indices]
        minima, maxima = _compute_inlier_extremes(lo, hi)
        transform = ShiftedLogTransform(minima, maxima, np.zeros_like(minima))
        if is_logarithmic:
            transform = ShiftedLogTransform.fit(np.hstack([lo, hi]), minima, maxima)
        radii = _compute_radii(dataset, transform(lo).clip(0, 1), transform(hi).clip(0, 1))
        return cls(transform, *_compute_inlier_extremes(radii, radii))

    def transform(self, dataset: IntervalDataset, *, is_training: bool) -> np.ndarray:
        """Return the centers and then the radii: shape (numeric_count + interval_count, row_count).

        Training outliers are clipped to the range of the inliers.
        """
        numeric_indices = _find_numeric_attributes(dataset)
        lo = self.bound_transform(dataset.lo[numeric_indices])
        hi = self.bound_transform(dataset.hi[numeric_indices])
        min_bound, max_bound, radius_margin = np.zeros(1), 1.0, np.zeros(1)
        if not is_training:
            # A logarithm is too steep to extrapolate far below the minimum.
            strength, max_bound = self.bound_transform.log_strength, self.max_extrapolation
            min_bound = np.where(strength > 0, -1 / (1 + strength), -max_bound)
            # A slope fitted to widths that differ only by rounding must not be extrapolated.
            radius_margin = self.max_radii - self.min_radii
        lo, hi = lo.clip(min_bound, max_bound), hi.clip(min_bound, max_bound)
        radii = _compute_radii(dataset, lo, hi)
        radii = radii.clip(self.min_radii - radius_margin, self.max_radii + radius_margin)
        return np.vstack([lo / 2 + hi / 2, radii])


def _find_numeric_attributes(dataset: IntervalDataset) -> np.ndarray:
    return dataset.find_attributes(AttributeKind.INTERVAL, AttributeKind.NUMBER)


def _compute_inlier_extremes(lo: np.ndarray, hi: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the inlier minimum and maximum of each row of the bounds, as column vectors."""
    extremes = np.array([find_inlier_extremes(*bounds) for bounds in zip(lo, hi, strict=True)])
    minima, maxima = extremes.reshape(-1, 2).T[:, :, None]
    return minima, maxima


def _compute_radii(dataset: IntervalDataset, lo: np.ndarray, hi: np.ndarray) -> np.ndarray:
    """Return the radii of the intervals, from the bounds of all numeric attributes."""
    interval_indices = dataset.find_attributes(AttributeKind.INTERVAL)
    is_interval = np.isin(_find_numeric_attributes(dataset), interval_indices)
    return ((hi - lo)[is_interval] / 2).round(10)


@dataclass(frozen=True, eq=False)
class FeatureEncoders:
    """The estimated parameters of the views. Ranks and moments follow from the training rows."""

    indicators: list[IndicatorEncoder]
    target_means: list[TargetMeanEncoder]
    center_radius: dict[FeatureViewName, CenterRadiusTransformer]

    @classmethod
    def fit(cls, training: TrainingSet) -> "FeatureEncoders":
        """Fit one encoder per categorical or set attribute, and the two numeric transformers."""
        dataset = training.dataset.select_rows(training.distance.order)
        categorical_indices = dataset.find_attributes(AttributeKind.CATEGORY, AttributeKind.SET)
        indicators, target_means = [], []
        # Never both: given the category's indicator, the out-of-fold mean reveals the row's target.
        for index in categorical_indices.tolist():
            if is_high_cardinality(dataset, index):
                target_means.append(TargetMeanEncoder.fit(training, index))
            else:
                indicators.append(IndicatorEncoder.fit(dataset, index))
        return cls(
            indicators,
            target_means,
            {
                "raw": CenterRadiusTransformer.fit(dataset, is_logarithmic=False),
                "bent": CenterRadiusTransformer.fit(dataset, is_logarithmic=True),
            },
        )


class FeatureViews:
    """Computes the feature matrices of the training rows and of new rows.

    - "ranks": the ranks of the lower bounds, upper bounds and widths, at unit variance.
    - "scores": the normal scores (rank-based inverse normal transform) of "ranks".
    - "raw": the standardized centers and radii.
    - "bent": as "raw", after a shifted-log transform of each skewed attribute.
    - "cuts": "ranks" and the centers of "raw", for the trees to split on.

    Each view also has the encoded categories and sets. A missing value is imputed by the mean, and
    flagged by a missing indicator. A constant feature of zeros ensures that no view is empty.

    Parameters
    ----------
    training : TrainingSet
    encoders : FeatureEncoders, optional
        Fitted to `training` by default.

    Attributes
    ----------
    training_views : FeatureMatrices
        All views of the training rows, in the order of `training`.
    attribute_indices : dict of str to ndarray of shape (feature_count,)
        For each view, the attribute that each feature derives from.
    is_radius : dict of str to ndarray of shape (feature_count,)
        The mask of the radius features, for "raw" and "bent".
    is_width : ndarray of shape (feature_count,)
        The mask of the width features of "ranks".
    """

    def __init__(self, training: TrainingSet, encoders: FeatureEncoders | None = None) -> None:
        self.encoders = encoders or FeatureEncoders.fit(training)
        dataset = training.dataset.select_rows(training.distance.order)
        self._distance = training.distance
        self._training_row_count = len(dataset)
        self._numeric_indices = _find_numeric_attributes(dataset)
        self._interval_indices = dataset.find_attributes(AttributeKind.INTERVAL)
        self._incomplete_attribute_indices = np.flatnonzero(np.isnan(dataset.lo).any(axis=1))
        self._range_scaler = RangeScaler(dataset.lo, dataset.hi)
        widths = self._compute_widths(dataset)
        report_progress()
        self._width_ranker = RankTransformer(*compute_mid_ranks(widths)[1:])
        # The first call of `_compute_views` fits these two.
        self._standardizers: dict[FeatureViewName, Standardizer] = {}
        self._normal_score_ranker: RankTransformer | None = None
        self.training_views = self._compute_views(
            dataset, get_args(FeatureViewName), is_training=True
        )
        self.attribute_indices = self._map_features_to_attributes()
        numeric_count = len(self._numeric_indices)
        self.is_radius = {
            view: self._mask_interval_block(view, numeric_count)
            for view in self.encoders.center_radius
        }
        bound_count = numeric_count + len(self._interval_indices)
        self.is_width = self._mask_interval_block("ranks", bound_count)

    def transform(
        self, dataset: IntervalDataset, required_views: Collection[FeatureViewName]
    ) -> FeatureMatrices:
        """Return the `required_views` of new rows, and any views that those are derived from."""
        return self._compute_views(dataset, required_views, is_training=False)

    def _compute_views(
        self,
        dataset: IntervalDataset,
        required_views: Collection[FeatureViewName],
        *,
        is_training: bool,
    ) -> FeatureMatrices:
        indicators = [encoder(dataset) for encoder in self.encoders.indicators]
        indicators.append(np.isnan(dataset.lo[self._incomplete_attribute_indices]))
        target_means = [
            encoder.oof_means if is_training else encoder(dataset)
            for encoder in self.encoders.target_means
        ]
        zeros, views = np.zeros((len(dataset), 1)), FeatureMatrices()

        def standardize_features(view: FeatureViewName, *blocks: np.ndarray) -> np.ndarray:
            report_progress()
            features = np.vstack(blocks)
            if is_training:
                self._standardizers[view] = Standardizer(features)
            return self._standardizers[view](features)

        if {"ranks", "scores", "cuts"} & set(required_views):
            ranks = standardize_features("ranks", self._compute_ranks(dataset), *target_means)
            views["ranks"] = np.hstack([ranks, np.vstack(indicators).T, zeros])
        if "scores" in required_views:
            views["scores"] = self._compute_normal_scores(views["ranks"])
        for view, transformer in self.encoders.center_radius.items():
            if view in required_views or (view == "raw" and "cuts" in required_views):
                centers_and_radii = transformer.transform(dataset, is_training=is_training)
                x = standardize_features(view, centers_and_radii, *indicators, *target_means)
                views[view] = np.hstack([x, zeros])
        if "cuts" in required_views:
            centers = views["raw"][:, : self._center_count]
            views["cuts"] = np.hstack([views["ranks"], centers]).round(6)
        return views

    def _compute_widths(self, dataset: IntervalDataset) -> np.ndarray:
        return compute_scaled_widths(dataset, self._range_scaler.scale)[self._interval_indices]

    def _compute_ranks(self, dataset: IntervalDataset) -> np.ndarray:
        """Return the ranks of the lower bounds, upper bounds and widths, one feature per row."""
        report_progress()
        rows = self._distance.transform(dataset)
        centers = np.where(rows.is_observed, rows.centers, np.nan)
        lo = (centers - rows.radii)[self._numeric_indices]
        hi = (centers + rows.radii)[self._interval_indices]
        return np.vstack([lo, hi, self._width_ranker(self._compute_widths(dataset))])

    def _compute_normal_scores(self, ranks: np.ndarray) -> np.ndarray:
        features = np.ascontiguousarray(ranks.T).round(7)  # floating-point error would break ties
        report_progress()
        if self._normal_score_ranker is None:
            self._normal_score_ranker = RankTransformer(*compute_mid_ranks(features)[1:])
        quantiles = (self._normal_score_ranker(features) + 0.5) / self._training_row_count
        return np.ascontiguousarray(ndtri(quantiles).T)

    @property
    def _center_count(self) -> int:
        """The number of non-constant centers, which are the first features of "raw"."""
        return int(self._standardizers["raw"].is_varying[: len(self._numeric_indices)].sum())

    def _map_features_to_attributes(self) -> dict[FeatureViewName, np.ndarray]:
        """Return each feature's attribute index, mirroring the layout of `_compute_views`."""
        numeric, intervals = self._numeric_indices, self._interval_indices
        indicators = [
            np.full(len(encoder.categories), encoder.attribute)
            for encoder in self.encoders.indicators
        ]
        indicators.append(self._incomplete_attribute_indices)
        target_means = [
            np.full(len(encoder.means), encoder.attribute) for encoder in self.encoders.target_means
        ]

        def drop_constant_features(view: FeatureViewName, *blocks: np.ndarray) -> np.ndarray:
            return np.concatenate(blocks)[self._standardizers[view].is_varying]

        ranks = drop_constant_features("ranks", numeric, intervals, intervals, *target_means)
        ranks = np.concatenate([ranks, *indicators, [0]]).astype(int)
        indices: dict[FeatureViewName, np.ndarray] = {"ranks": ranks, "scores": ranks}
        for view in self.encoders.center_radius:
            varying = drop_constant_features(view, numeric, intervals, *indicators, *target_means)
            indices[view] = np.append(varying, 0).astype(int)
        indices["cuts"] = np.r_[ranks, indices["raw"][: self._center_count]]
        return indices

    def _mask_interval_block(self, view: FeatureViewName, start: int) -> np.ndarray:
        """Return the mask of the block of `view` that has one feature per interval attribute.

        `start` is the block's first index before the constant features are dropped.
        """
        offsets = np.flatnonzero(self._standardizers[view].is_varying) - start
        is_in_block = (offsets >= 0) & (offsets < len(self._interval_indices))
        return np.pad(is_in_block, (0, len(self.attribute_indices[view]) - len(is_in_block)))
