"""Detection of misleading aggregates: merged keys, partial periods, and leakage by group size."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from Orange.data import Table
from scipy import stats

from ..parsing.columns import SourceColumn
from .groups import AggregationPeriod, GroupKey, compute_period_ends

# From this magnitude on, float64 cannot represent every integer.
_MAX_EXACT_INTEGER = 2.0**53

# The first or last period is partial if the fraction of it before its first row, or after its last,
# exceeds this quantile of the other periods' fractions by more than the tolerance.
_IDLE_FRACTION_QUANTILE = 0.95
_IDLE_FRACTION_TOLERANCE = 2 / 30

# Group size leaks the target if the association is significant, and the mean sizes differ by this
# ratio. The lengths of months differ by less. Unlike the explained variance, the ratio does not
# depend on how rare a class is.
_MIN_MEAN_SIZE_RATIO = 1.15
_MAX_P_VALUE = 0.01
ROW_LIMITS = (*range(1, 11), 15, 20, 30, 50, 100, 200, 500, 1000)
"""The values of `last_rows` that "auto" chooses from, and that the widget offers."""


@dataclass(frozen=True)
class KeyCollision:
    """A key column that was read as numbers, which may have made different keys equal."""

    column_name: str
    example: float | None
    """A key that may have lost a trailing zero; None if the keys exceed the float precision."""


@dataclass(frozen=True)
class PartialPeriod:
    """The first or last period, if the data covers only a part of it and its sum is too small."""

    period: AggregationPeriod
    label: str
    is_first: bool


@dataclass(frozen=True)
class GroupSizeLeakage:
    """A significant association between the group size and the target."""

    mean_size_by_target: dict[str | bool, float]
    """The key is the class or, for a numeric target, whether it is in the upper half."""


def detect_key_collision(column: SourceColumn) -> KeyCollision | None:
    """Detect whether reading `column` as numbers may have merged keys, such as 1.1 and 1.10."""
    variable = column.variable
    if column.is_text or variable.is_time:
        return None
    values = column.values
    if max(np.fmax.reduce(values), -np.fmin.reduce(values)) >= _MAX_EXACT_INTEGER:
        return KeyCollision(column.name, example=None)
    if variable.number_of_decimals in (2, 3) and variable.format_str.endswith("f"):
        one_decimal_keys = values[(values % 1 > 0) & (values.round(1) == values)]
        if len(one_decimal_keys):
            return KeyCollision(column.name, example=float(one_decimal_keys[0]))
    return None


def detect_partial_periods(
    key: GroupKey, timestamps: np.ndarray, is_retained: np.ndarray
) -> list[PartialPeriod]:
    """Return those of the first and the last period of `key` that are partial.

    `timestamps` has each row's date in local seconds, and `is_retained` whether the row's group is
    in the output. Both have shape (row_count,).
    """
    variable, row_starts = key.column_data
    starts = np.unique(row_starts[~np.isnan(row_starts)])
    if key.period is None or not variable.have_date or len(starts) < 2:
        return []
    extremes = pd.Series(timestamps).groupby(row_starts).agg(["min", "max"]).to_numpy()
    ends = compute_period_ends(starts, key.period)
    idle_seconds_by_index = {0: extremes[:, 0] - starts, -1: ends - extremes[:, 1]}
    partial_periods = []
    for index, idle_seconds in idle_seconds_by_index.items():
        rows = np.flatnonzero((row_starts == starts[index]) & is_retained)
        fractions = idle_seconds / (ends - starts)
        usual = np.quantile(np.delete(fractions, index), _IDLE_FRACTION_QUANTILE, method="higher")
        if len(rows) and fractions[index] - usual > _IDLE_FRACTION_TOLERANCE:
            partial_periods.append(
                PartialPeriod(
                    period=key.period,
                    label=key.format_labels(rows[:1])[0],
                    is_first=index == 0,
                )
            )
    return partial_periods


def select_row_limit(table: Table, sizes: np.ndarray) -> int:
    """Return the largest of `ROW_LIMITS` up to which the capped `sizes` do not predict the target.

    This is rarefaction: bounds from equally many rows have the same distribution for noise.
    """
    for row_limit, next_limit in pairwise(ROW_LIMITS):
        if detect_group_size_leakage(table, np.minimum(sizes, next_limit)):
            return row_limit
    return ROW_LIMITS[-1]


def detect_group_size_leakage(table: Table, sizes: np.ndarray) -> GroupSizeLeakage | None:
    """Test whether the (group_count,) `sizes` predict the target of the aggregated `table`.

    The test is Spearman's rank correlation for a numeric target, and Kruskal-Wallis for classes.
    """
    variable = table.domain.class_var
    is_labeled = ~np.isnan(table.Y)
    y, sizes = table.Y[is_labeled], sizes[is_labeled]
    if len(np.unique(y)) < 2 or np.ptp(sizes) == 0 or len(sizes) < 3:
        return None
    if variable.is_continuous:
        _, p_value = stats.spearmanr(sizes, y)
        median = np.median(y)
        strata = y > median if median < y.max() else y == median
    else:
        samples = [class_sizes.to_numpy() for _, class_sizes in pd.Series(sizes).groupby(y)]
        _, p_value = stats.kruskal(*samples)
        strata = y
    mean_sizes = pd.Series(sizes).groupby(strata).mean()
    if p_value > _MAX_P_VALUE or mean_sizes.max() < _MIN_MEAN_SIZE_RATIO * mean_sizes.min():
        return None
    return GroupSizeLeakage(
        {
            bool(stratum) if variable.is_continuous else variable.values[int(stratum)]: mean_size
            for stratum, mean_size in mean_sizes.round(1).items()
        }
    )
