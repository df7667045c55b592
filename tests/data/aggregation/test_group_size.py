"""A group size that predicts the target is a feature, and noise is not a proxy for it."""

import numpy as np
import pytest

from orangecontrib.intervalrough import EntropyReduct, IntervalRulesLearner

from ...helpers.aggregation import aggregate_table, make_visit_rows
from ...helpers.tables import make_raw_table


def make_rare_class_visits(seed, distribution, effect_size=0):
    """Return 600 subjects. 3% are ill, have 40 visits against 5, and `effect_size` more in x0."""
    rng = np.random.default_rng(seed)
    is_ill = rng.permutation(600) < 18
    means = np.where(is_ill, 40, 5)
    sizes = {
        "fixed": means,
        "poisson": 1 + rng.poisson(means - 1),
        "geom": rng.geometric(1 / means),
    }
    ids = np.repeat(np.arange(600), sizes[distribution])
    columns = {f"x{index}": rng.normal(size=len(ids)) for index in range(5)}
    columns["x0"] += effect_size * is_ill[ids]
    return make_raw_table({"id": ids, **columns}, np.where(is_ill[ids], "ill", "ok"))


@pytest.mark.slow
@pytest.mark.parametrize("distribution", ["fixed", "poisson"])
def test_search_and_rules_credit_only_the_size(distribution):
    table = aggregate_table(make_rare_class_visits(0, distribution), "id").table

    assert [variable.name for variable in EntropyReduct()(table).domain.attributes] == ["Rows"]
    assert list(IntervalRulesLearner()(table).used_attributes) == ["Rows"]


@pytest.mark.slow
def test_rules_still_find_an_informative_measurement():
    table = aggregate_table(make_rare_class_visits(0, "geom", effect_size=2), "id").table

    assert "x0" in IntervalRulesLearner()(table).used_attributes


@pytest.mark.parametrize(("last_rows", "expected_count"), [("auto", 4), (2, 2), (None, 20)])
def test_bounds_come_from_the_last_rows(last_rows, expected_count):
    rows = make_visit_rows(20, 4)

    table = aggregate_table(rows, "id", last_rows=last_rows).table

    values = rows.get_column("x")[20 - expected_count : 20]
    assert table.X[0].tolist() == [20, values.min(), values.max()]
