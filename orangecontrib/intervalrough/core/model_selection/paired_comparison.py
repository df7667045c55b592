"""A paired t-test of two scores, with Bonferroni correction and an effect-size threshold."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from .confidence_intervals import SIGNIFICANCE_LEVEL
from .groups import SampleGroups
from .metrics import ScoreEstimate

# A large effect removes at least this fraction of the misclassifications: 60% accuracy against 50%.
_MIN_LARGE_MISCLASSIFICATION_REDUCTION = 0.2
# Lower for a loss, because a 10% lower error already explains about 20% of the variance.
_MIN_LARGE_LOSS_REDUCTION = 0.1
# Above this ratio of two losses, their difference is too skewed for a symmetric margin.
_MAX_SYMMETRIC_LOSS_RATIO = 2
# Smaller relative differences are rounding errors.
_RELATIVE_TIE_TOLERANCE = 1e-9


class ComparisonOutcome(IntEnum):
    """The evidence that one score is better than another, in increasing order."""

    NOT_BETTER = 0
    NOT_SIGNIFICANT = 1
    SMALL_EFFECT = 2
    LARGE_EFFECT = 3


@dataclass(frozen=True)
class PairedComparison:
    """The result of `compare_scores`."""

    score_difference: float
    """Positive if the first score is better."""
    margin: float
    """The difference that is just significant; NaN if it is undefined."""
    outcome: ComparisonOutcome

    @property
    def is_significant(self) -> bool:
        """Whether the first score is better by more than `margin`."""
        return self.outcome > ComparisonOutcome.NOT_SIGNIFICANT


def _compute_log_ratio_margin(
    first: ScoreEstimate, second: ScoreEstimate, groups: SampleGroups, significance_level: float
) -> float:
    """Return the loss difference at which the log ratio of the losses is just significant.

    The errors of a dummy baseline on a nonstationary series vary widely. That makes the size of
    the difference uncertain, but not its sign.
    """
    if first.influence is None or second.influence is None:
        return np.nan
    influence = second.influence / second.value - first.influence / first.value
    log_ratio = ScoreEstimate(np.log(second.value / first.value), influence)
    return float(second.value * (1 - np.exp(-log_ratio.compute_margin(groups, significance_level))))


def compare_scores(
    first: ScoreEstimate,
    second: ScoreEstimate,
    groups: SampleGroups,
    *,
    is_loss: bool,
    comparison_count: int = 1,
) -> PairedComparison:
    """Test whether `first` is better than `second`.

    Parameters
    ----------
    first, second : ScoreEstimate
        The same metric, evaluated on the same rows.
    groups : SampleGroups
        The groups of those rows.
    is_loss : bool
        True if lower is better; False for an accuracy in [0, 1].
    comparison_count : int, default=1
        Number of candidates of which `first` was the best, for the Bonferroni correction.
    """
    difference = second - first if is_loss else first - second
    significance_level = SIGNIFICANCE_LEVEL / comparison_count
    margin = difference.compute_margin(groups, significance_level)
    if is_loss:
        if 0 < _MAX_SYMMETRIC_LOSS_RATIO * first.value < second.value:
            ratio_margin = _compute_log_ratio_margin(first, second, groups, significance_level)
            margin = float(np.fmin(margin, ratio_margin))
        min_large_difference = _MIN_LARGE_LOSS_REDUCTION * second.value
    else:
        min_large_difference = _MIN_LARGE_MISCLASSIFICATION_REDUCTION * (1 - second.value)

    if difference.value <= _RELATIVE_TIE_TOLERANCE * abs(second.value):
        outcome = ComparisonOutcome.NOT_BETTER
    elif np.isnan(margin) or difference.value <= margin:
        outcome = ComparisonOutcome.NOT_SIGNIFICANT
    elif difference.value < min_large_difference:
        outcome = ComparisonOutcome.SMALL_EFFECT
    else:
        outcome = ComparisonOutcome.LARGE_EFFECT
    return PairedComparison(difference.value, float(margin), outcome)
