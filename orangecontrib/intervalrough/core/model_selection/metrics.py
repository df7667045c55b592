"""Classification and regression metrics with confidence intervals. See doc/method.md.

`sklearn.metrics` is not used because it returns only the score. A cluster-robust margin, and a
paired comparison, also need each row's influence on it.

`y_true` and `y_pred` have the layout of `Target.values`: (row_count,) class codes, (row_count, 1)
numbers or (row_count, 2) bounds. `probabilities` has shape (row_count, class_count).
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from .confidence_intervals import SIGNIFICANCE_LEVEL, compute_half_width
from .groups import SampleGroups

# Probabilities are clipped as in scikit-learn, so that the log loss is finite.
_MIN_PROBABILITY = np.finfo(float).eps
# If the majority class has at least this fraction of the rows, it dominates plain accuracy.
_MIN_IMBALANCED_FRACTION = 2 / 3

PrimaryMetric = Literal["accuracy", "balanced accuracy", "error"]
"""A metric by which predictions are ranked. "error" is the mean absolute error."""


@dataclass(frozen=True, eq=False)
class ScoreEstimate:
    """A score with the terms from which its sampling variance is estimated."""

    value: float
    influence: np.ndarray | None = None
    """(row_count,) influence function: the score has the variance of its mean. None if unknown."""
    single_group_effect: float = 0.0
    """The change in a proportion if one group's outcome were reversed. It keeps the margin above 0
    when a few groups all have the same outcome."""
    is_loss: bool = False
    """Whether the score is a mean of non-negative errors, whose distribution is right-skewed."""

    def compute_margin(
        self, groups: SampleGroups, significance_level: float = SIGNIFICANCE_LEVEL
    ) -> float:
        """Return the half-width of a confidence interval, by default 95%; NaN if undefined."""
        if self.influence is None or groups.group_count < 2:
            return np.nan
        margin = compute_half_width(
            self.influence, groups, significance_level, corrects_skewness=self.is_loss
        )
        if self.is_loss and margin > 0 and self.value > 0:
            # The upper side of a log-scale interval. The cap keeps few groups from exploding it.
            relative_margin = min(margin / self.value, 1)
            margin *= np.expm1(relative_margin) / relative_margin
        return float(np.hypot(margin, ndtri(significance_level / 2) * self.single_group_effect))

    def compute_standard_error(self, groups: SampleGroups) -> float:
        """Return the cluster-robust standard error; NaN if `influence` is None."""
        if self.influence is None:
            return np.nan
        scale = np.abs(self.influence).max() or 1.0  # prevents overflow in the squares
        terms = self.influence / scale
        variance = groups.compute_cluster_robust_variance((terms - terms.mean()) / len(terms))
        return float(np.hypot(scale * np.sqrt(variance), self.single_group_effect))

    def __sub__(self, other: "ScoreEstimate") -> "ScoreEstimate":
        """Return the paired difference, in which errors common to both scores cancel."""
        if self.influence is None or other.influence is None:
            return ScoreEstimate(self.value - other.value)
        return ScoreEstimate(
            self.value - other.value, self.influence - other.influence, self.single_group_effect
        )


UNDEFINED_SCORE = ScoreEstimate(np.nan)


def _estimate_mean(terms: np.ndarray) -> ScoreEstimate:
    """Estimate the mean of non-negative errors, dividing first so that the sum cannot overflow."""
    return ScoreEstimate(float((terms / len(terms)).sum()), terms, is_loss=True)


def _compute_balanced_group_effect(y_true: np.ndarray, groups: SampleGroups) -> float:
    """Return `single_group_effect` for a mean over classes: one group per class, in quadrature."""
    class_group_pairs = np.unique(y_true.astype(np.int64) * groups.group_count + groups.codes)
    group_counts = np.unique(class_group_pairs // groups.group_count, return_counts=True)[1]
    return float(np.linalg.norm(1 / group_counts) / len(group_counts))


def is_imbalanced(classes: np.ndarray) -> bool:
    """Return whether one of several classes is frequent enough to require balanced accuracy."""
    majority_count = np.bincount(classes).max()
    return bool(_MIN_IMBALANCED_FRACTION * len(classes) <= majority_count < len(classes))


def select_primary_metric(classes: np.ndarray | None, equal_priors: bool = False) -> PrimaryMetric:
    """Return the metric for the true class codes `classes`, which are None for regression."""
    if classes is None:
        return "error"
    return "balanced accuracy" if equal_priors or is_imbalanced(classes) else "accuracy"


def decide_with_equal_priors(probabilities: np.ndarray, y_train: np.ndarray) -> np.ndarray:
    """Return the (row_count,) classes that maximize the expected balanced accuracy.

    That is the class with the largest ratio of its probability to its frequency in `y_train`.
    """
    class_sizes = np.bincount(y_train, minlength=probabilities.shape[1])
    priors = np.where(class_sizes > 0, class_sizes / len(y_train), np.inf)
    return (probabilities / priors).round(9).argmax(axis=1)


def compute_primary_score(
    metric: PrimaryMetric, y_true: np.ndarray, y_pred: np.ndarray, groups: SampleGroups
) -> ScoreEstimate:
    """Evaluate the metric named `metric`."""
    if metric == "error":
        return compute_mean_absolute_error(y_true, y_pred)
    if metric == "accuracy":
        return compute_accuracy(y_true, y_pred, groups)
    return compute_balanced_accuracy(y_true, y_pred, groups)


def compute_accuracy(y_true: np.ndarray, y_pred: np.ndarray, groups: SampleGroups) -> ScoreEstimate:
    """Return the fraction of correctly classified rows."""
    is_correct = (y_pred == y_true).astype(float)
    return ScoreEstimate(float(is_correct.mean()), is_correct, 1 / groups.group_count)


def compute_balanced_accuracy(
    y_true: np.ndarray, y_pred: np.ndarray, groups: SampleGroups
) -> ScoreEstimate:
    """Return the mean recall of the classes that occur in `y_true`."""
    _, class_indices, class_sizes = np.unique(y_true, return_inverse=True, return_counts=True)
    is_correct = (y_pred == y_true).astype(float)
    recalls = np.bincount(class_indices, is_correct) / class_sizes
    class_weights = len(y_true) / (len(class_sizes) * class_sizes)
    influence = class_weights[class_indices] * (is_correct - recalls[class_indices])
    group_effect = _compute_balanced_group_effect(y_true, groups)
    return ScoreEstimate(float(recalls.mean()), influence, group_effect)


def _compute_fractions_below(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Return the fraction of `reference` below each of `values`. A tie counts as half."""
    reference = np.sort(reference)
    below_counts = np.searchsorted(reference, values, side="left")
    below_or_equal_counts = np.searchsorted(reference, values, side="right")
    return (below_counts + below_or_equal_counts) / (2 * len(reference))


def compute_auc(
    y_true: np.ndarray, probabilities: np.ndarray, groups: SampleGroups
) -> ScoreEstimate:
    """Return the one-vs-rest ROC AUC, with DeLong's placement values as the influence.

    Each class is weighted by its number of positive-negative pairs, as in Orange's Test & Score.
    """
    class_codes, class_sizes = np.unique(y_true, return_counts=True)
    if len(class_codes) < 2:
        return UNDEFINED_SCORE
    pair_counts = class_sizes * (len(y_true) - class_sizes).astype(float)
    auc, influence = 0.0, np.zeros(len(y_true))
    for code, weight in zip(class_codes, pair_counts / pair_counts.sum(), strict=True):
        is_positive = y_true == code
        positives, negatives = probabilities[is_positive, code], probabilities[~is_positive, code]
        positive_placements = _compute_fractions_below(positives, negatives)
        negative_placements = 1 - _compute_fractions_below(negatives, positives)
        class_auc, prevalence = positive_placements.mean(), is_positive.mean()
        auc += weight * class_auc
        influence[is_positive] += weight * (positive_placements - class_auc) / prevalence
        influence[~is_positive] += weight * (negative_placements - class_auc) / (1 - prevalence)
    return ScoreEstimate(float(auc), influence, _compute_balanced_group_effect(y_true, groups) / 2)


def get_true_class_probabilities(y_true: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return the (row_count,) probability assigned to each row's true class."""
    return probabilities[np.arange(len(y_true)), y_true]


def compute_log_loss(y_true: np.ndarray, probabilities: np.ndarray) -> ScoreEstimate:
    """Return the mean negative log-likelihood, in nats."""
    likelihoods = get_true_class_probabilities(y_true, probabilities)
    return _estimate_mean(-np.log(likelihoods.clip(_MIN_PROBABILITY, 1)))


def compute_absolute_errors(y_true: np.ndarray, y_pred: np.ndarray) -> np.ndarray:
    """Return the (row_count,) absolute errors; for an interval, the mean over its two bounds."""
    return np.abs(y_pred - y_true).mean(axis=1)


def compute_mean_absolute_error(y_true: np.ndarray, y_pred: np.ndarray) -> ScoreEstimate:
    """Return the mean absolute error (MAE)."""
    return _estimate_mean(compute_absolute_errors(y_true, y_pred))


def compute_median_absolute_error(y_true: np.ndarray, y_pred: np.ndarray) -> ScoreEstimate:
    """Return the median absolute error, which has no margin."""
    return ScoreEstimate(float(np.median(compute_absolute_errors(y_true, y_pred))))


def compute_mean_absolute_percentage_error(y_true: np.ndarray, y_pred: np.ndarray) -> ScoreEstimate:
    """Return the MAPE as a fraction. It is undefined if `y_true` has zeros or mixed signs."""
    if not ((y_true > 0).all() or (y_true < 0).all()):
        return UNDEFINED_SCORE
    with np.errstate(over="ignore"):
        relative_errors = np.abs((y_pred - y_true) / y_true).mean(axis=1)
    if not np.isfinite(relative_errors).all():
        return UNDEFINED_SCORE
    return _estimate_mean(relative_errors)


def compute_root_mean_squared_error(y_true: np.ndarray, y_pred: np.ndarray) -> ScoreEstimate:
    """Return the RMSE, with its influence by the delta method."""
    scale = np.abs(y_pred - y_true).max()  # prevents overflow in the squares
    if scale == 0:
        return _estimate_mean(np.zeros(len(y_true)))
    squared_errors = (((y_pred - y_true) / scale) ** 2).mean(axis=1)
    scaled_rmse = np.sqrt(squared_errors.mean())
    return ScoreEstimate(
        float(scale * scaled_rmse), scale * (squared_errors / (2 * scaled_rmse)), is_loss=True
    )


def compute_intersection_over_union(y_true: np.ndarray, y_pred: np.ndarray) -> ScoreEstimate:
    """Return the mean intersection over union (IoU) of two intervals; 1 for equal points."""
    lo, hi = np.c_[y_true[:, 0], y_pred[:, 0]], np.c_[y_true[:, 1], y_pred[:, 1]]
    intersections = (hi.min(axis=1) - lo.max(axis=1)).clip(0)
    hulls = hi.max(axis=1) - lo.min(axis=1)
    ratios = np.divide(intersections, hulls, out=np.ones(len(intersections)), where=hulls > 0)
    return ScoreEstimate(float(ratios.mean()), ratios)
