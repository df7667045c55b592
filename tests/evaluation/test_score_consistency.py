"""`EntropyReduct.validate` and `validate_intervals` apply the same statistics."""

import numpy as np
import pytest
from Orange.data import Domain
from pytest import approx

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalKNNLearner,
    IntervalPNNLearner,
    pair_intervals,
    validate_intervals,
)
from orangecontrib.intervalrough.core.model_selection.paired_comparison import ComparisonOutcome

from ..helpers.panel_tables import add_panel_columns, make_random_walk_panel
from ..helpers.tables import make_interval_table, make_raw_table


def make_binary_table(row_count, correct_count):
    """Return two balanced classes, and one category that matches in `correct_count` rows."""
    classes = np.arange(row_count) % 2
    codes = np.where(np.arange(row_count) < correct_count, classes, 1 - classes)
    jitter = np.random.default_rng(0).random(row_count)  # keeps the rows distinct
    columns = {"signal": ["xy"[code] for code in codes], "jitter": jitter}
    return make_interval_table(columns, ["AB"[code] for code in classes])


@pytest.mark.parametrize(
    ("row_count", "correct_count", "expected_outcome"),
    [
        (100, 58, ComparisonOutcome.NOT_SIGNIFICANT),
        (2000, 1162, ComparisonOutcome.SMALL_EFFECT),  # 58.1%
        (2000, 1300, ComparisonOutcome.LARGE_EFFECT),
    ],
)
def test_reduct_validation_and_validate_intervals_compare_alike_with_the_dummy_baseline(
    row_count, correct_count, expected_outcome
):
    data = make_binary_table(row_count, correct_count)
    reducer = EntropyReduct(keep=["signal"], max_attributes=1)

    [grid_result] = reducer.validate(data).trials
    score_table = validate_intervals(data, IntervalPNNLearner(sigma=None), reducer).score_table

    expected = score_table.compare_best_learner(score_table.dummy_baseline)
    assert grid_result.dummy_comparison.outcome is expected.outcome is expected_outcome
    assert grid_result.dummy_comparison.score_difference == approx(expected.score_difference)
    assert grid_result.dummy_comparison.margin == approx(expected.margin)
    assert grid_result.quality == approx(correct_count / row_count)
    assert grid_result.margin == approx(
        score_table.best_learner.margins[score_table.primary_metric]
    )


@pytest.mark.parametrize("horizon", [1, 3])
def test_reduct_validation_and_validate_intervals_score_the_baselines_alike(horizon):
    data = make_random_walk_panel(horizon=horizon)
    data = data[np.random.default_rng(0).permutation(len(data))]

    result = EntropyReduct().validate(data)
    errors = validate_intervals(data, IntervalKNNLearner(3)).scores.get_column("Mean error")

    assert result.last_period == approx(errors[2])
    # At a longer horizon, only validate_intervals drops the last training periods.
    assert horizon > 1 or result.guessing == approx(errors[1])


def test_reduct_validation_scores_persistence_on_its_sample_of_a_large_table():
    subjects, weeks = np.divmod(np.random.default_rng(0).permutation(3000), 30)
    columns = {
        "noise": np.random.default_rng(1).random(3000),
        "level": 100.0 * subjects + 2 * weeks,
    }
    data = add_panel_columns(
        pair_intervals(make_raw_table(columns), target="level"), subjects, weeks
    )

    result = EntropyReduct().validate(data)

    assert result.row_count == 2000 and result.last_period == approx(2)


def test_reduct_validation_accepts_a_time_column_without_a_target():
    data = make_random_walk_panel()
    data = data.transform(Domain(data.domain.attributes, None, data.domain.metas))

    result = EntropyReduct(mode="ivis").validate(data)

    assert result.split is result.last_period is None
