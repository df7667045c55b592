"""The scripting API on each edge-case table: a valid result or the expected error, no mutation."""

import pickle
from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
from pytest import approx

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDataError,
    IntervalDistance,
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPCA,
    IntervalPNNLearner,
    IntervalRulesLearner,
    aggregate_intervals,
    describe_intervals,
    interval_bounds,
    pair_intervals,
)
from orangecontrib.intervalrough.core.distances.definitions import DISTANCES

from .helpers.degenerate_tables import (
    EDGE_CASE_TABLES,
    SEPARABLE_VARIANTS,
    compute_fingerprint,
    get_expected_error_pattern,
)

pytestmark = [
    pytest.mark.parametrize("table_name", EDGE_CASE_TABLES),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]
ignore_data_warnings = pytest.mark.filterwarnings(
    "ignore::orangecontrib.intervalrough.IntervalDataWarning"
)

REDUCERS = [
    EntropyReduct(),
    EntropyReduct("auto"),
    EntropyReduct(0.8, "rbd", preserve="entropy"),
    EntropyReduct(0.5, "pd", preserve="decisions"),
    EntropyReduct(0.5, "iu", "covering"),
]
LEARNERS = [
    IntervalKernelLearner(),
    IntervalKernelLearner(equal_priors=True),
    *(
        learner_class(distance=distance, weighted=distance in ("bounds", "pd"))
        for learner_class in (IntervalKNNLearner, IntervalPNNLearner)
        for distance in DISTANCES
    ),
    IntervalRulesLearner(exact=False),
    IntervalRulesLearner(exact=True),
]


def call_on_table(function, table_name, tool_kind):
    """Return `function(table)`, or None if an error is expected and raised.

    In both cases, assert that the table is not modified.
    """
    table = EDGE_CASE_TABLES[table_name]
    fingerprint, result = compute_fingerprint(table), None
    pattern = get_expected_error_pattern(table_name, tool_kind)
    with pytest.raises(IntervalDataError, match=pattern) if pattern else nullcontext():
        result = function(table)
    assert compute_fingerprint(table) == fingerprint
    return result


@pytest.mark.parametrize("reducer", REDUCERS, ids=repr)
def test_entropy_reduct_selects_attributes_or_gives_reason(reducer, table_name):
    table = EDGE_CASE_TABLES[table_name]
    tool_kind = "prediction" if reducer.build_settings().is_predictive else reducer.mode

    reduced_table = call_on_table(reducer, table_name, tool_kind)
    reduct = call_on_table(reducer.search, table_name, tool_kind)

    if table_name in SEPARABLE_VARIANTS:
        assert interval_bounds(reduced_table)[0] == interval_bounds(table)[0][-1:]
    if reduct is not None:
        assert len(reduced_table) == len(table)
        assert reduct.attributes or (reduct.reason and reduced_table.domain == table.domain)


@pytest.mark.slow
@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_learner_predicts_and_explains_after_pickling(learner, table_name):
    is_rule_learner = isinstance(learner, IntervalRulesLearner)
    tool_kind = "classifier" if is_rule_learner and learner.exact else "learner"
    if (model := call_on_table(learner, table_name, tool_kind)) is None:
        return
    model, table = pickle.loads(pickle.dumps(model)), EDGE_CASE_TABLES[table_name]

    explanation = model.explain(table)

    assert explanation.unfamiliar.tolist() == [table_name == "all values missing"] * len(table)
    assert np.isfinite(explanation.contributions).all()
    assert explanation.neighbors.max() < len(table)
    if table.domain.has_discrete_class:
        y_pred, probabilities = model(table, model.ValueProbs)
        assert probabilities.sum(axis=1) == approx(1)
        # No general rule is significant on six rows.
        has_general_rules = is_rule_learner and not learner.exact
        if table_name in SEPARABLE_VARIANTS and not has_general_rules:
            assert (y_pred == table.Y).all()
    else:
        lo, hi = model.predict_interval(table)
        assert (lo <= hi).all()
        assert model(table) == approx((lo + hi) / 2)


@pytest.mark.parametrize("distance", DISTANCES)
def test_interval_distance_is_finite(distance, table_name):
    matrix = call_on_table(IntervalDistance(distance), table_name, "viewer")

    if matrix is not None:
        assert np.isfinite(matrix).all()
        if table_name in SEPARABLE_VARIANTS:
            assert matrix[0, 2] == 0 < matrix[0, 4]


@ignore_data_warnings
def test_pair_intervals_keeps_rows_and_removes_infinities(table_name):
    paired = call_on_table(pair_intervals, table_name, "pairing")

    assert len(paired) == len(EDGE_CASE_TABLES[table_name])
    assert not np.isinf(paired.X).any()


@ignore_data_warnings
@pytest.mark.parametrize("bounds", [(0, 100), (10, 90), "deviation"], ids=str)
def test_aggregate_intervals_counts_all_rows_and_has_no_infinities(bounds, table_name):
    aggregate = partial(aggregate_intervals, block=2, bounds=bounds)

    aggregated = call_on_table(aggregate, table_name, "aggregation")

    if aggregated is not None:
        assert aggregated.get_column("Rows").sum() == len(EDGE_CASE_TABLES[table_name])
        assert not np.isinf(aggregated.X).any()


@ignore_data_warnings
def test_describe_intervals_is_finite_for_last_attribute(table_name):
    statistics = call_on_table(describe_intervals, table_name, "viewer")

    if statistics is not None:
        assert np.isfinite(statistics.X[-1]).all()


@ignore_data_warnings
def test_interval_pca_is_finite_and_has_normalized_spectrum(table_name):
    model = call_on_table(IntervalPCA(), table_name, "projection")

    if model is not None:
        assert np.isfinite(model(EDGE_CASE_TABLES[table_name]).X).all()
        assert model.spectrum.sum() == approx(1)
