"""The ranking of all rows under all criteria."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from ..core.multicriteria import WeightedRanking
from ..core.progress import iter_with_progress
from .columns import ColumnRegistry
from .criteria import ParsedCriterion
from .evaluators import CriterionEvaluator, evaluate_criterion


class CriteriaRanking:
    """The evaluation of `criteria` on the rows of `registry`, and the resulting order.

    Attributes
    ----------
    data : Table
        The ranked table, in input order.
    evaluators : list of CriterionEvaluator
        One for each of `criteria`.
    constraints : list of CriterionEvaluator
        Those of `evaluators` that a row can violate, which excludes the preferences.
    weighted_ranking : WeightedRanking
        The combined fit scores.
    """

    def __init__(self, registry: ColumnRegistry, criteria: Sequence[ParsedCriterion]) -> None:
        self.data = registry.data
        self.evaluators = [
            evaluate_criterion(criterion) for criterion in iter_with_progress(criteria)
        ]
        self.constraints = [
            evaluator for evaluator in self.evaluators if not evaluator.criterion.is_preference
        ]
        self.weighted_ranking = WeightedRanking(
            [evaluator.result for evaluator in self.evaluators],
            [criterion.weight for criterion in criteria],
            [criterion.is_required for criterion in criteria],
            registry.tiebreak_ranks,
        )

    @cached_property
    def order(self) -> np.ndarray:
        """The (row_count,) row indices, the best first."""
        return self.weighted_ranking.rank_rows()

    def _sum_masks(self, masks: Iterable[np.ndarray]) -> np.ndarray:
        counts = np.zeros(len(self.data), dtype=np.int16)
        for mask in masks:
            counts += mask
        return counts

    @cached_property
    def satisfied_counts(self) -> np.ndarray:
        """The (row_count,) numbers of satisfied constraints."""
        return self._sum_masks(evaluator.result.is_satisfied for evaluator in self.constraints)

    @cached_property
    def violation_counts(self) -> np.ndarray:
        """The (row_count,) numbers of violated constraints. A missing value violates none."""
        return self._sum_masks(evaluator.result.is_violated for evaluator in self.constraints)

    @cached_property
    def is_feasible(self) -> np.ndarray:
        """The (row_count,) mask of the rows that satisfy all constraints."""
        return self.satisfied_counts == len(self.constraints)

    @property
    def strictest_constraint(self) -> CriterionEvaluator:
        """The constraint that the fewest rows satisfy. There must be at least one."""
        return min(self.constraints, key=lambda evaluator: evaluator.result.is_satisfied.sum())

    def find_rows_violating_only(self, evaluator: CriterionEvaluator) -> np.ndarray:
        """Return the indices of the rows that violate this constraint and satisfy all others."""
        satisfies_others = self.satisfied_counts == len(self.constraints) - 1
        return np.flatnonzero(evaluator.result.is_violated & satisfies_others)
