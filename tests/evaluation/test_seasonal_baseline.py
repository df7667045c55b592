"""The seasonal naive baseline of `validate_intervals`."""

import numpy as np
import pandas as pd
import pytest
from Orange.modelling import ConstantLearner

from orangecontrib.intervalrough import lag_intervals, validate_intervals

from ..helpers.series_tables import convert_frames, make_series_frame, make_shop_table


def validate_series(data, ahead=1):
    return validate_intervals(lag_intervals(data, 1, ahead, season=None), ConstantLearner())


def list_model_names(result):
    return result.scores.get_column("Learner").tolist()


@pytest.mark.parametrize(("ahead", "lag"), [(1, 7), (7, 7), (8, 14)])
def test_seasonal_baseline_equals_shifted_target(ahead, lag):
    result = validate_series(make_shop_table(["north", "south"], 140), ahead)

    plan = result.score_table.plan
    expected = plan.target.values[plan.test_indices - lag]
    assert list_model_names(result)[-1] == "Seasonal naive"
    np.testing.assert_allclose(result.score_table.baseline_scores[-1].y_pred, expected)
    assert f"Repeating the target of {lag} days earlier" in str(result)
    assert "seasonal naive" in result.verdict.headline


def test_seasonal_baseline_keeps_the_weekday_after_a_holiday():
    frame = make_series_frame(np.tile([10.5, 20.5, 15.5, 40.5, 5.5], 20), "B").drop([42, 71])

    baseline = validate_series(convert_frames(frame)).score_table.baseline_scores[-1]

    assert next(iter(baseline.estimates.values())).value == 0


def test_seasonal_baseline_predicts_classes():
    frame = make_series_frame(np.zeros(140))
    frame["y"] = pd.Categorical(np.where(frame["date"].dt.weekday > 4, "quiet", "busy"))

    assert validate_series(convert_frames(frame)).scores.get_column("Accuracy")[-1] == 1


def test_random_walk_has_no_seasonal_baseline():
    frame = make_series_frame(np.random.default_rng(0).normal(size=200).cumsum())

    assert list_model_names(validate_series(convert_frames(frame)))[-1] == "Same as last period"
