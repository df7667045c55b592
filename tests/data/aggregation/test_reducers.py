"""Reduction of a group's values to bounds and modes."""

import numpy as np
import pytest
from Orange.data import ContinuousVariable

from orangecontrib.intervalrough import aggregate_intervals
from orangecontrib.intervalrough.data.aggregation.groups import GroupKey, build_group_index
from orangecontrib.intervalrough.data.aggregation.reducers import compute_group_modes

from ...helpers.aggregation import aggregate_table
from ...helpers.pairing import get_rejected_rows
from ...helpers.tables import get_bounds, make_raw_table


def test_interval_reducer_joins_rows_of_minima_and_maxima():
    columns = {"car": [*"aabbcc"], "end": ["min", "max"] * 3, "price": [1.5, 2, 5, 7, 3, 9]}

    actual = aggregate_intervals(make_raw_table(columns), "car")

    assert get_bounds(actual) == {"price": [[1.5, 2], [5, 7], [3, 9]]}


@pytest.mark.parametrize("percentiles", [(0, 100), (0, 90)])
def test_interval_reducer_excludes_missing_codes(percentiles):
    values = np.where(np.arange(40) % 5, np.arange(40) / 10, -200)

    result = aggregate_table(make_raw_table({"co": values}), block=20, bounds=percentiles)

    assert [lo for lo, _ in get_bounds(result.table)["co"]] == [0.1, 2.1]
    assert get_rejected_rows(result) == {"co": {"with the missing code -200": [*range(0, 40, 5)]}}
    assert len(result.warnings) == 1


def test_compute_group_modes_is_correct_when_combined_codes_exceed_32_bits():
    # The combined codes of (group, class) = (0, 0) and (2**16, 0) are equal modulo 2**32.
    group_count, last_class = 2**16 + 1, 2.0**16 - 1
    keys = np.repeat(2.0 * np.arange(group_count), 3)
    classes = np.tile([last_class, last_class, 0], group_count)
    classes[-3:] = 0
    groups = build_group_index([GroupKey((ContinuousVariable("a"), keys))], None, len(keys))

    modes = compute_group_modes(groups, classes, None)

    assert modes.tolist() == [last_class] * (group_count - 1) + [0]
