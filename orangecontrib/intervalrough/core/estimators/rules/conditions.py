"""Rule conditions, and the rows that a conjunction of conditions covers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...dataset import IntervalDataset
from ...preprocessing.scalers import round_significant

RuleFeatureKind = Literal["lower", "upper", "width", "value", "is", "in", "has"]
"""Saved models store these strings. The first three apply to an interval, "value" to a number,
"is" and "in" to a category, and "has" to a set."""

BINARY_THRESHOLD = 0.5
"""The threshold of a condition on a 0/1 feature."""
MIN_STRONG_RULE_FRACTION = 1 / 3
"""A rule is strong if it has this fraction of the largest rule weight or, in a decision list, of
the largest row count."""


@dataclass(frozen=True)
class RuleFeature:
    """A scalar derived from one attribute. For the kinds "is", "in" and "has", it is 0 or 1."""

    attribute_index: int
    kind: RuleFeatureKind
    category: int | tuple[int, ...] | str = 0
    """A category code for "is", several codes for "in", and a set element for "has"."""

    @property
    def is_numeric(self) -> bool:
        """Whether the feature is continuous rather than binary."""
        return self.kind not in ("is", "in", "has")

    def compute_values(self, dataset: IntervalDataset) -> np.ndarray:
        """Return the (row_count,) values: NaN if missing, and infinite for a censored bound."""
        lo, hi = dataset.lo[self.attribute_index], dataset.hi[self.attribute_index]
        if self.kind in ("is", "in"):
            return np.where(np.isnan(lo), np.nan, np.isin(lo, self.category))
        if self.kind == "has":
            sets = dataset.attributes[self.attribute_index].sets
            value_by_code = np.array([*(self.category in elements for elements in sets), np.nan])
            return value_by_code[np.nan_to_num(lo, nan=-1).astype(int)]
        if self.kind == "width":
            values, magnitudes = hi - lo, np.maximum(np.abs(lo), np.abs(hi))
        else:
            values = hi if self.kind == "upper" else lo
            magnitudes = np.abs(values)
        # Rounding ensures that a threshold fits strictly between any two distinct values.
        return np.where(np.isinf(values), values, round_significant(values, magnitudes))


@dataclass(frozen=True)
class Condition:
    """A strict comparison of `feature` with `threshold`. A missing value never satisfies it."""

    feature: RuleFeature
    is_above: bool
    threshold: float

    def match_values(self, values: np.ndarray) -> np.ndarray:
        """Return the mask of the feature `values` that satisfy the condition."""
        return values > self.threshold if self.is_above else values < self.threshold


def compute_coverage_mask(conditions: Sequence[Condition], dataset: IntervalDataset) -> np.ndarray:
    """Return the (row_count,) mask of the rows that satisfy all `conditions`."""
    is_covered = np.ones(len(dataset), dtype=bool)
    for condition in conditions:
        is_covered &= condition.match_values(condition.feature.compute_values(dataset))
    return is_covered


def compute_undecided_mask(conditions: Sequence[Condition], dataset: IntervalDataset) -> np.ndarray:
    """Return the mask of the rows that violate no condition, but have a missing value for one."""
    is_satisfiable = np.ones(len(dataset), dtype=bool)
    has_missing_value = np.zeros(len(dataset), dtype=bool)
    for condition in conditions:
        values = condition.feature.compute_values(dataset)
        is_satisfiable &= np.isnan(values) | condition.match_values(values)
        has_missing_value |= np.isnan(values)
    return is_satisfiable & has_missing_value


def simplify_category_conditions(
    conditions: Sequence[Condition], get_codes: Callable[[int], np.ndarray]
) -> tuple[Condition, ...]:
    """Replace "is not" conditions that leave one category with an "is" condition for it.

    `get_codes` maps an attribute index to its category codes, in which NaN is ignored. The
    result is equivalent to `conditions` for those categories only.
    """
    simplified = []
    for condition in conditions:
        attribute_index = condition.feature.attribute_index
        if condition.feature.kind == "is" and not condition.is_above:
            codes = np.unique(get_codes(attribute_index))
            codes = codes[~np.isnan(codes)]
            for other in conditions:
                if other.feature.attribute_index == attribute_index:
                    codes = codes[np.isin(codes, other.feature.category) == other.is_above]
            if len(codes) == 1:
                feature = RuleFeature(attribute_index, "is", int(codes[0]))
                condition = Condition(feature, is_above=True, threshold=BINARY_THRESHOLD)
        simplified.append(condition)
    return tuple(dict.fromkeys(simplified))


def list_condition_attributes(conditions: Sequence[Condition]) -> list[int]:
    """Return the sorted indices of the attributes that `conditions` test."""
    return sorted({condition.feature.attribute_index for condition in conditions})
