"""`IntervalDistance` against values derived from the formulas."""

from math import sqrt

import numpy as np
import pytest
from pytest import approx

from orangecontrib.intervalrough import IntervalDataError, IntervalDataWarning, IntervalDistance
from orangecontrib.intervalrough.core.limits import MAX_MATRIX_ROWS

from .helpers.tables import make_interval_table

MISSING_INTERVAL = (np.nan, np.nan)
# The range is 10. The bounds 0, 2, 4, 6, 10, 10 have the mid-ranks 0, 1, 2, 3, 4.5, 4.5.
INTERVALS = [(0, 4), (2, 6), (10, 10)]
RANK_VARIANCE = 17 / 6
# By distance name, the differences from INTERVALS[0] to INTERVALS[1] and to INTERVALS[2].
EXPECTED_DIFFERENCES = {
    "bounds": (sqrt(2 / RANK_VARIANCE), sqrt((4.5**2 + 2.5**2) / RANK_VARIANCE)),
    "possible_degree": (1 / 2, 1),
    "hausdorff": (2 / 10, 10 / 10),
    "rbd": (4 / 20, 16 / 20),
    "pd": (1 / 2, 1),
    "iu": (1 - 2 / 6, 1),
    "rank": (2 / 9, 7 / 9),
}


@pytest.mark.parametrize("name", EXPECTED_DIFFERENCES)
def test_interval_distance_combines_intervals_categories_and_missing_values(name):
    data = make_interval_table(
        {"a": INTERVALS, "color": ["red", "blue", "red"], "b": [(1, 2), (1, 2), MISSING_INTERVAL]}
    )
    exponent = 2 if name in ("bounds", "possible_degree", "hausdorff") else 1
    second_term, third_term = np.power(EXPECTED_DIFFERENCES[name], exponent)
    # The mean terms are that of a over its nine pairs, 4/9 for color, and 0 for b.
    a_terms = np.array(IntervalDistance(name)(make_interval_table({"a": INTERVALS}))) ** exponent
    imputed_term = (third_term + a_terms.mean() + 4 / 9) / (2 + 3)
    term_sums = np.array([0, second_term + 1, third_term + imputed_term])

    matrix = IntervalDistance(name)(data)

    assert np.array(matrix[0]) == approx(np.sqrt(term_sums) if exponent == 2 else term_sums / 3)
    assert matrix.row_items is data


def test_interval_distance_imputes_mean_and_warns_for_rows_without_common_attribute():
    data = make_interval_table({"a": [*INTERVALS, MISSING_INTERVAL]})

    with pytest.warns(IntervalDataWarning, match="3 pairs"):
        matrix = IntervalDistance("hausdorff")(data)

    assert np.array(matrix[3]) == approx([2 / 3, 2 / 3, 2 / 3, 0])


def test_interval_distance_rejects_row_count_above_limit():
    data = make_interval_table({"a": np.zeros((MAX_MATRIX_ROWS + 1, 2))})

    with pytest.raises(IntervalDataError, match="GB.*Data Sampler"):
        IntervalDistance()(data)


def make_table_and_subset():
    """Return a table, and its last two rows as a table with other ranges and set codes."""
    data = make_interval_table({"a": INTERVALS, "s": ["{x}", "{x, y}", "{z}"]})
    return data, make_interval_table({"a": INTERVALS[1:], "s": ["{y, x}", "{z}"]})


@pytest.mark.parametrize("name", EXPECTED_DIFFERENCES)
def test_interval_distance_between_two_tables_uses_scaling_of_first(name):
    (data, subset), distance = make_table_and_subset(), IntervalDistance(name)

    matrix = distance(data, subset)

    assert np.array(matrix) == approx(np.array(distance(data))[:, 1:])
    assert matrix.row_items is data
    assert matrix.col_items is subset


@pytest.mark.parametrize("name", EXPECTED_DIFFERENCES)
def test_interval_distance_fit_keeps_scaling_of_fitted_table(name):
    (data, subset), distance = make_table_and_subset(), IntervalDistance(name)

    matrix = distance.fit(data)(subset)

    assert np.array(matrix) == approx(np.array(distance(data))[1:, 1:])


def test_fitted_distance_imputes_undefined_pairs_as_the_direct_call_does():
    data = make_interval_table({"a": [(0, 4), (2, 6), (10, 10), (np.nan, np.nan)]})

    with pytest.warns(UserWarning, match="3 pairs"):
        matrix = IntervalDistance("hausdorff").fit(data)(data)

    assert matrix[0, 3] == approx((0.2 + 1 + 0.8) / 3)
