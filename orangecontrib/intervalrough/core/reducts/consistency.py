"""The similarity threshold at which an inconsistent decision system becomes consistent."""

from dataclasses import replace

import numpy as np

from ..dataset import IntervalDataset
from ..progress import progress_scope
from .settings import ReductSettings
from .subset_evaluation import SubsetEvaluator


def find_consistent_alpha(dataset: IntervalDataset, settings: ReductSettings) -> float:
    """Return a multiple of 0.01 above `settings.alpha` at which the system is consistent, or NaN.

    Similarity classes shrink as α rises, so bisection finds the lowest such α. Covering
    neighborhoods need not shrink: there the result is consistent, but a lower α may be too.
    """
    dataset = settings.drop_excluded_attributes(dataset)

    def is_consistent(percent: int) -> bool:
        with progress_scope(0.25):
            evaluator = SubsetEvaluator(dataset, replace(settings, alpha=percent / 100))
            return bool(evaluator.criterion.positive_mask.all())

    lower, upper = int(round(100 * settings.alpha, 6)), 100
    if lower == upper or not is_consistent(upper):
        return np.nan
    while upper - lower > 1:
        middle = (lower + upper) // 2
        lower, upper = (lower, middle) if is_consistent(middle) else (middle, upper)
    return upper / 100
