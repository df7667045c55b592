"""The comparison of a fitted model with the persistence baseline."""

import numpy as np
import pytest
from pytest import approx

from orangecontrib.intervalrough import IntervalKNNLearner, pair_intervals
from orangecontrib.intervalrough.core.model_selection.paired_comparison import ComparisonOutcome
from orangecontrib.intervalrough.evaluation.persistence_baseline import (
    build_persistence_forecast,
    compare_with_persistence,
)
from orangecontrib.intervalrough.explanation.tables import build_converted_table, extract_y_true

from ..helpers.panel_tables import add_panel_columns
from ..helpers.tables import make_raw_table

WEEK_COUNT = 60
# The model's errors, repeated over the weeks. Persistence has an error of 1 in every week.
MODEL_ERRORS = {
    ComparisonOutcome.NOT_BETTER: [1.2],
    ComparisonOutcome.NOT_SIGNIFICANT: [0.1] * 30 + [1.7] * 30,
    ComparisonOutcome.SMALL_EFFECT: [0.95],
    ComparisonOutcome.LARGE_EFFECT: [0.5],
}


def build_forecasts(model_errors):
    """Return the explanation, the true targets and the persistence forecast of a linear trend."""
    weeks = np.arange(float(WEEK_COUNT))
    features, biased_levels = 10 * weeks + 0.5, weeks + np.resize(model_errors, WEEK_COUNT)
    train = pair_intervals(make_raw_table({"x": features, "level": biased_levels}), target="level")
    test = add_panel_columns(
        pair_intervals(make_raw_table({"x": features, "level": weeks}), target="level"), None, weeks
    )
    explanation = IntervalKNNLearner(1)(train).explain(test)
    y_true = extract_y_true(explanation, test)
    persistence = build_persistence_forecast(build_converted_table(explanation, test, y_true))
    return explanation, y_true, persistence


@pytest.mark.parametrize("expected_outcome", ComparisonOutcome, ids=lambda outcome: outcome.name)
def test_compare_with_persistence_tests_the_rows_with_an_earlier_period(expected_outcome):
    model_errors = MODEL_ERRORS[expected_outcome]
    explanation, y_true, persistence = build_forecasts(model_errors)

    scores = compare_with_persistence(explanation, y_true, np.arange(WEEK_COUNT), persistence)

    assert scores.row_count == WEEK_COUNT - 1
    assert scores.model_score == approx(np.resize(model_errors, WEEK_COUNT)[1:].mean())
    assert scores.persistence_score == approx(1)
    assert scores.comparison.outcome is expected_outcome
