"""The interface of the losses that the predictive search minimizes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from ...model_selection.groups import SampleGroups
from ..empty_reasons import EmptyReason


def estimate_weighted_sample_size(groups: SampleGroups, residuals: np.ndarray) -> float:
    """Return the effective sample size of a loss whose rows have design-effect weights.

    Groups of duplicates can be very unequal. Their weights are summed, because the design effect
    of the unweighted mean would be that of the most frequent row alone.
    """
    if groups.kind == "rows":
        return float(groups.compute_design_effect_weights(residuals).sum())
    return groups.estimate_effective_sample_size(residuals)


class SubsetLoss(ABC):
    """The out-of-sample loss of predicting the target from an attribute subset, in bits per row."""

    entropy_name: str
    row_count: int
    """The number of rows over which the loss is averaged."""
    empty_subset_loss: float
    all_attributes_loss: float
    positive_region: float | None = None
    """The fraction of the rows in the positive region of all attributes; None for regression."""
    empty_reason: EmptyReason
    """The reason to report if the search selects no attribute."""
    step_cost: float
    """The work of scoring one candidate, in comparisons of row pairs."""

    @abstractmethod
    def score_additions(self, selected: Sequence[int], candidates: Sequence[int]) -> np.ndarray:
        """Return the loss of `selected` with each of the ascending `candidates` added."""

    @abstractmethod
    def score_removals(self, selected: Sequence[int]) -> np.ndarray:
        """Return the loss of `selected` with each of its attributes removed, in that order."""

    def estimate_effective_sample_size(self, selected: Sequence[int]) -> float:
        """Return `row_count` divided by the design effect of the residuals of `selected`."""
        return self.row_count


class AveragedLoss(SubsetLoss):
    """The mean of the losses at several α.

    No one α suits all attributes, and the mean has a lower variance. Fields that are not averaged
    are those of the first loss.
    """

    def __init__(self, losses: Sequence[SubsetLoss]) -> None:
        self._losses, first = losses, losses[0]
        self.entropy_name = first.entropy_name
        self.empty_reason = first.empty_reason
        self.row_count = first.row_count
        self.empty_subset_loss = first.empty_subset_loss
        self.positive_region = first.positive_region
        self.all_attributes_loss = float(np.mean([loss.all_attributes_loss for loss in losses]))
        self.step_cost = sum(loss.step_cost for loss in losses)

    def score_additions(self, selected: Sequence[int], candidates: Sequence[int]) -> np.ndarray:
        """See `SubsetLoss.score_additions`."""
        scores = [loss.score_additions(selected, candidates) for loss in self._losses]
        return np.mean(scores, axis=0)

    def score_removals(self, selected: Sequence[int]) -> np.ndarray:
        """See `SubsetLoss.score_removals`."""
        return np.mean([loss.score_removals(selected) for loss in self._losses], axis=0)

    def estimate_effective_sample_size(self, selected: Sequence[int]) -> float:
        """Return the estimate of the first loss."""
        return self._losses[0].estimate_effective_sample_size(selected)
