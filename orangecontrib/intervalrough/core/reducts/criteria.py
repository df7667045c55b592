"""Reduct criteria: the entropy that guides a search, and the test that a subset is sufficient.

Every entropy is a mean of one term per row. Sufficiency is decided on counts: a subset's
neighborhoods contain those of all attributes, so equal counts imply equal neighborhoods.
doc/method.md has the formulas.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from ..neighborhoods.counts import (
    DenseNeighborhoodCounts,
    NeighborhoodCounts,
    NeighborhoodSizes,
    NeighborhoodStatistics,
)


class ReductCriterion(ABC):
    """Base class, under which a sufficient subset preserves every neighborhood.

    `full_counts` has the counts under all attributes, for the rows that are evaluated.
    """

    entropy_name: ClassVar[str]
    sign: ClassVar[int] = 1
    """1 if the entropy is minimized, and -1 if it is maximized."""

    def __init__(self, full_counts: DenseNeighborhoodCounts) -> None:
        self.full_counts = full_counts
        self.relation = full_counts.relation
        self.positive_mask = (full_counts.size == full_counts.same_class_count)[0]
        """(row_count,) whether the row is in the positive region of all attributes."""
        self.rows = full_counts.rows
        """The rows over which the entropy is averaged."""

    @abstractmethod
    def compute_entropy_terms(self, counts: NeighborhoodCounts) -> np.ndarray:
        """Return the (subset_count, row_count) terms of the guiding entropy."""

    def is_unresolved(self, counts: NeighborhoodSizes) -> np.ndarray:
        """Return a (subset_count, row_count) mask of the terms that more attributes can change."""
        return counts.size != self.full_counts.size[0, counts.rows]

    def is_insufficient(self, counts: NeighborhoodCounts, is_unresolved: np.ndarray) -> np.ndarray:
        """Return a (subset_count, row_count) mask of the rows with a pair left to discern."""
        return is_unresolved

    def must_discern(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return whether a reduct must discern each pair, given that all attributes do."""
        return np.ones(len(rows), dtype=bool)

    def _have_different_classes(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.relation.classes[rows] != self.relation.classes[columns]


class ExactCriterion(ReductCriterion):
    """A criterion whose terms depend on a neighborhood's statistics alone, and not on its row."""

    @abstractmethod
    def compute_entropy_terms(self, counts: NeighborhoodStatistics) -> np.ndarray:
        """Return the terms of the guiding entropy, in the shape of `counts`."""

    def compute_ambiguity(self, counts: NeighborhoodStatistics) -> np.ndarray:
        """Return integers that exceed their value under all attributes where `is_insufficient`.

        Elsewhere they equal it, so their sum over `rows` decides whether a subset is sufficient.
        """
        return counts.size


class GranularEntropyCriterion(ExactCriterion):
    """Preserves all neighborhoods, and ignores the class."""

    entropy_name = "Granular entropy"
    sign = -1

    def compute_entropy_terms(self, counts: NeighborhoodStatistics) -> np.ndarray:
        """Return log2(row_count / |S|) for each neighborhood S."""
        return np.log2(self.relation.row_count / counts.size)


class ConditionalEntropyCriterion(ExactCriterion):
    """Preserves the conditional entropy of the class (Dai et al.)."""

    entropy_name = "Conditional entropy"

    def compute_entropy_terms(self, counts: NeighborhoodStatistics) -> np.ndarray:
        """Return each neighborhood's class entropy, times its size."""
        return counts.conditional_entropy

    def compute_ambiguity(self, counts: NeighborhoodStatistics) -> np.ndarray:
        """Return each neighborhood's size, or 0 if it has one class."""
        return counts.size * (counts.size != counts.same_class_count)

    def is_unresolved(self, counts: NeighborhoodSizes) -> np.ndarray:
        """Exclude a neighborhood with one class, whose term stays 0 under more attributes."""
        return super().is_unresolved(counts) & (counts.size != counts.same_class_count)

    def must_discern(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Select the pairs of different classes, and all pairs of a boundary row."""
        return self._have_different_classes(rows, columns) | ~self.positive_mask[rows]


class GeneralizedDecisionCriterion(ConditionalEntropyCriterion):
    """Preserves each row's generalized decision: the set of classes in its neighborhood."""

    def is_insufficient(self, counts: NeighborhoodCounts, is_unresolved: np.ndarray) -> np.ndarray:
        """Select the neighborhoods that have more classes than under all attributes."""
        return counts.distinct_class_count != self.full_counts.distinct_class_count[0, counts.rows]

    def compute_ambiguity(self, counts: NeighborhoodStatistics) -> np.ndarray:
        """Return the number of classes in each neighborhood."""
        return counts.distinct_class_count

    def must_discern(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Select the pairs whose column has a class outside the row's generalized decision."""
        return self.full_counts.by_class[0, self.relation.classes[columns], rows] == 0


class PositiveRegionCriterion(ExactCriterion):
    """Preserves the positive region, guided by Li and Yin's limitary conditional entropy."""

    entropy_name = "Limitary entropy"

    def __init__(self, full_counts: DenseNeighborhoodCounts) -> None:
        super().__init__(full_counts)
        self.rows = np.flatnonzero(self.positive_mask)

    def compute_entropy_terms(self, counts: NeighborhoodStatistics) -> np.ndarray:
        """Return log2(|S| / |S ∩ D|) for each neighborhood S of a row of class D."""
        return np.log2(counts.size / counts.same_class_count)

    def compute_ambiguity(self, counts: NeighborhoodStatistics) -> np.ndarray:
        """Return the number of each row's neighbors that have another class."""
        return counts.size - counts.same_class_count

    def is_unresolved(self, counts: NeighborhoodSizes) -> np.ndarray:
        """Select the neighborhoods that have more than one class."""
        return counts.size != counts.same_class_count

    def must_discern(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Select the pairs of different classes whose row is in the positive region."""
        return self._have_different_classes(rows, columns) & self.positive_mask[rows]


class LeaveOneOutCriterion(ReductCriterion):
    """The leave-one-out log loss of predicting a row's class from its neighborhood.

    The class frequencies are smoothed with a pseudocount of one row, distributed by the prior.
    Unlike the exact criteria, this one can be evaluated on a sample of the rows.
    """

    entropy_name = "Leave-one-out entropy"

    def __init__(self, full_counts: DenseNeighborhoodCounts, equal_priors: bool = False) -> None:
        super().__init__(full_counts)
        class_sizes, classes = self.relation.class_sizes, self.relation.classes
        self._equal_priors = equal_priors
        self._class_frequencies = class_sizes / class_sizes.sum()
        uniform_prior = np.full(len(class_sizes), 1 / len(class_sizes))
        prior = uniform_prior if equal_priors else self._class_frequencies
        # Reweights the evaluated rows, so that each class contributes according to its prior.
        self._term_weights = prior * len(self.rows) / np.bincount(classes[self.rows])
        self._full_sizes = np.zeros(self.relation.row_count, dtype=full_counts.size.dtype)
        self._full_sizes[self.rows] = full_counts.size[0]

    def is_unresolved(self, counts: NeighborhoodSizes) -> np.ndarray:
        """Select the neighborhoods that are larger than under all attributes."""
        return counts.size != self._full_sizes[counts.rows]

    def compute_entropy_terms(self, counts: NeighborhoodCounts) -> np.ndarray:
        """Return -log2 of the probability of each row's class, weighted by class."""
        classes = self.relation.classes[counts.rows]
        if self._equal_priors:
            # The pseudocount has the weight of a row of the rarest class, and is split equally.
            weights = 1 / self._class_frequencies / len(self._class_frequencies)
            pseudocount, row_weights = weights.max(), weights[classes]
            class_votes = (counts.same_class_count - 1) * row_weights + pseudocount / len(weights)
            total_votes = counts.compute_weighted_size(weights) - row_weights + pseudocount
        else:
            class_votes = counts.same_class_count + (self._class_frequencies[classes] - 1)
            total_votes = counts.size  # less the row itself, plus the pseudocount
        return np.log2(total_votes / class_votes) * self._term_weights[classes]


CRITERIA_BY_PRESERVE: dict[str, type[ReductCriterion]] = {
    "prediction": LeaveOneOutCriterion,
    "entropy": ConditionalEntropyCriterion,
    "decisions": GeneralizedDecisionCriterion,
    "positive_region": PositiveRegionCriterion,
}
