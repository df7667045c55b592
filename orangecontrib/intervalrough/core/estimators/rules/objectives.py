"""The boosting objectives, cross-entropy and squared error, and the regression target's transform.

A rule ensemble gives each row `output_count` additive *scores*. For classification they are the
logits. For regression they are the target's center and, for an interval, its radius.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import softmax
from scipy.stats import skew

from ...preprocessing.outliers import get_max_outlier_count

# A classification rule's confidence must exceed the prior by this much, or be twice the prior.
_MIN_PROBABILITY_DIFFERENCE = 0.1
# A regression rule's mean must differ from the overall mean by this many standard deviations.
_MIN_STANDARDIZED_DIFFERENCE = 0.25
# The lower bound on the residual variance, as a fraction of the target's. Below it, further rules
# have nothing to explain.
_MIN_DISPERSION = 0.01


class RuleDirection(NamedTuple):
    """The score that a rule increases (`sign` 1) or decreases (`sign` -1)."""

    output_index: int
    sign: int = 1


@dataclass(frozen=True, eq=False)
class Objective(ABC):
    """A loss function with its targets. Indexing selects a subset of the rows."""

    y_true: np.ndarray
    """Shape (row_count, output_count)."""
    min_sample_size: ClassVar[float]
    """The effective sample size that a rule's rows must exceed."""

    def __getitem__(self, row_indices: np.ndarray) -> "Objective":
        return type(self)(self.y_true[row_indices])

    @property
    @abstractmethod
    def directions(self) -> list[RuleDirection]:
        """The directions in which rules are searched."""

    @abstractmethod
    def compute_base_scores(self, weights: np.ndarray) -> np.ndarray:
        """Return the (output_count,) scores of the best constant model under the row `weights`."""

    @abstractmethod
    def apply_inverse_link(self, scores: np.ndarray) -> np.ndarray:
        """Convert (..., output_count) `scores` to predictions of `y_true`."""

    @abstractmethod
    def compute_losses(self, scores: np.ndarray) -> np.ndarray:
        """Return the (..., row_count) losses of (..., row_count, output_count) `scores`."""

    @abstractmethod
    def compute_hessian_diagonal(self, predictions: np.ndarray) -> np.ndarray:
        """Return the second derivative of the loss by each score, at `predictions`."""

    @abstractmethod
    def compute_hessian(
        self, design: np.ndarray, output_indices: np.ndarray, predictions: np.ndarray
    ) -> np.ndarray:
        """Return the Hessian of the total loss by the coefficients of the columns of `design`.

        Column j of (row_count, coefficient_count) `design` adds to the score `output_indices[j]`.
        """

    @abstractmethod
    def estimate_dispersion(self, predictions: np.ndarray) -> float:
        """Return the divisor that converts a decrease in loss to a gain in log likelihood."""

    @abstractmethod
    def compute_min_effect_size(self, mean: float, std: float) -> float:
        """Return how far a rule's mean target must be from `mean`, given the output's `std`."""


class ClassificationObjective(Objective):
    """Softmax cross-entropy on one-hot targets."""

    min_sample_size = 1.5  # more than one row; a small table may have only three of a class

    @property
    def directions(self) -> list[RuleDirection]:
        """An increase for each class that occurs."""
        return [RuleDirection(index) for index in np.flatnonzero(self.y_true.any(axis=0)).tolist()]

    def compute_base_scores(self, weights: np.ndarray) -> np.ndarray:
        """Return the log priors. A class absent from a fold gets half a row, to stay finite."""
        totals = weights @ self.y_true
        return np.log(np.where(totals > 0, totals, weights.mean() / 2) / totals.sum())

    def apply_inverse_link(self, scores: np.ndarray) -> np.ndarray:
        """Return the class probabilities."""
        return softmax(scores, axis=-1)

    def compute_losses(self, scores: np.ndarray) -> np.ndarray:
        """Return the negative log probability of each row's class."""
        return -np.log((softmax(scores, axis=-1) * self.y_true).sum(axis=-1).clip(1e-12))

    def compute_hessian_diagonal(self, predictions: np.ndarray) -> np.ndarray:
        """Return the Bernoulli variances."""
        return predictions * (1 - predictions)

    def compute_hessian(
        self, design: np.ndarray, output_indices: np.ndarray, predictions: np.ndarray
    ) -> np.ndarray:
        """Return the Hessian of multinomial logistic regression."""
        scaled_design = design * predictions[:, output_indices]
        is_same_output = output_indices[:, None] == output_indices
        return is_same_output * (design.T @ scaled_design) - scaled_design.T @ scaled_design

    def estimate_dispersion(self, predictions: np.ndarray) -> float:
        """Return 1, as the loss is already a negative log likelihood."""
        return 1.0

    def compute_min_effect_size(self, mean: float, std: float) -> float:
        """Return the required excess of a rule's confidence over the prior `mean`."""
        return min(mean, _MIN_PROBABILITY_DIFFERENCE)


class RegressionObjective(Objective):
    """Half the squared error, on targets of unit total variance."""

    min_sample_size = 4.5  # fewer than five rows have no representative median

    @property
    def directions(self) -> list[RuleDirection]:
        """An increase and a decrease for each output that varies."""
        varying_indices = np.flatnonzero(np.ptp(self.y_true, axis=0) > 1e-6).tolist()
        return [RuleDirection(index, sign) for index in varying_indices for sign in (1, -1)]

    def compute_base_scores(self, weights: np.ndarray) -> np.ndarray:
        """Return the weighted means."""
        return weights @ self.y_true / weights.sum()

    def apply_inverse_link(self, scores: np.ndarray) -> np.ndarray:
        """Return `scores`; the link is the identity."""
        return scores

    def compute_losses(self, scores: np.ndarray) -> np.ndarray:
        """Return half of each row's squared error."""
        return ((scores - self.y_true) ** 2).sum(axis=-1) / 2

    def compute_hessian_diagonal(self, predictions: np.ndarray) -> np.ndarray:
        """Return ones."""
        return np.ones_like(predictions)

    def compute_hessian(
        self, design: np.ndarray, output_indices: np.ndarray, predictions: np.ndarray
    ) -> np.ndarray:
        """Return the Gram matrix of `design`, with 0 between different outputs."""
        return (output_indices[:, None] == output_indices) * (design.T @ design)

    def estimate_dispersion(self, predictions: np.ndarray) -> float:
        """Return the residual variance, with a lower bound of `_MIN_DISPERSION`."""
        return max(2 * float(self.compute_losses(predictions).mean()), _MIN_DISPERSION)

    def compute_min_effect_size(self, mean: float, std: float) -> float:
        """Return a fixed fraction of `std`."""
        return _MIN_STANDARDIZED_DIFFERENCE * std


@dataclass(frozen=True)
class RuleTargetTransform:
    """Maps a regression target to scores. If `is_logarithmic`, rule effects are multiplicative."""

    min_value: float
    max_value: float
    """The training extremes, without outliers. Targets and predictions are clipped to them."""
    is_logarithmic: bool

    @classmethod
    def fit(cls, y: np.ndarray) -> "RuleTargetTransform":
        """Fit to (row_count, 1) numbers or (row_count, 2) bounds.

        The transform is logarithmic if the target is positive and that halves its skewness.
        """
        lo, hi = np.sort(y[:, 0]), np.sort(y[:, -1])
        trimmed_count = get_max_outlier_count(len(lo))
        trimmed_min, trimmed_max = lo[trimmed_count], hi[-1 - trimmed_count]
        if trimmed_min == trimmed_max:
            return cls(float(lo[0]), float(hi[-1]), is_logarithmic=False)
        y = y.clip(trimmed_min, trimmed_max)
        is_logarithmic = bool(
            trimmed_min > 0
            and _compute_absolute_skewness(np.log(y)) < _compute_absolute_skewness(y) / 2
        )
        # An outlier is more than half of the trimmed range outside it, on the selected scale.
        if is_logarithmic:
            factor = np.sqrt(trimmed_max) / np.sqrt(trimmed_min)
            lower_limit, upper_limit = trimmed_min / factor, trimmed_max * factor
        else:
            margin = (trimmed_max - trimmed_min) / 2
            lower_limit, upper_limit = trimmed_min - margin, trimmed_max + margin
        if trimmed_min >= 0:
            lower_limit = max(lower_limit, 0)
        min_value, max_value = lo[lo >= lower_limit][0], hi[hi <= upper_limit][-1]
        return cls(float(min_value), float(max_value), is_logarithmic)

    def transform(self, y: np.ndarray) -> np.ndarray:
        """Convert (row_count, 1) numbers, or (row_count, 2) bounds to centers and radii."""
        y = y.clip(self.min_value, self.max_value)
        if self.is_logarithmic:
            y = np.log(y)
        if y.shape[1] == 1:
            return y
        half_lo, half_hi = y.T / 2
        return np.column_stack([half_hi + half_lo, half_hi - half_lo])

    def inverse_transform(self, scores: np.ndarray) -> np.ndarray:
        """Convert (..., output_count) `scores` to (..., 2) bounds."""
        centers, radii = scores[..., 0], scores[..., 1:].sum(axis=-1).clip(0)
        bounds = np.stack([centers - radii, centers + radii], axis=-1)
        if self.is_logarithmic:
            bounds = np.exp(bounds.clip(max=np.log(self.max_value)))
        return bounds.clip(self.min_value, self.max_value)


def _compute_absolute_skewness(bounds: np.ndarray) -> float:
    """Return |skewness| of the centers of (row_count, 1 or 2) `bounds`; 0 if they are constant."""
    centers = bounds.mean(axis=1)
    span = np.ptp(centers)
    # Min-max scaling keeps the third moment from overflowing or underflowing.
    return abs(float(skew((centers - centers.min()) / span))) if span else 0.0
