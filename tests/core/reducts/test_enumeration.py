"""`enumerate_reducts`, with its limits and operation budgets."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.intervalrough.core.errors import IntervalDataError
from orangecontrib.intervalrough.core.reducts import discernibility, hitting_sets
from orangecontrib.intervalrough.core.reducts.enumeration import enumerate_reducts
from orangecontrib.intervalrough.core.reducts.search import find_reduct
from orangecontrib.intervalrough.core.reducts.settings import ReductSettings
from orangecontrib.intervalrough.core.reducts.subset_evaluation import SubsetEvaluator
from orangecontrib.intervalrough.utils.api_context import api_context

from ...helpers.strategies import (
    EXACT_CRITERIA,
    make_dataset,
    make_dataset_and_reference,
    parse_attribute_indices,
    random_settings,
    random_tables,
    record_calls,
)


def parse_reduct_indices(reducts):
    return [tuple(parse_attribute_indices(reduct)) for reduct in reducts]


def make_categorical_table(row_count, attribute_count):
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(attribute_count, row_count)).tolist()
    return [("category", values) for values in codes], rng.integers(2, size=row_count).tolist()


@pytest.mark.slow
@given(random_tables(max_column_count=7), random_settings(EXACT_CRITERIA))
def test_enumerate_reducts_equals_brute_force(table, options):
    dataset, settings, reference = make_dataset_and_reference(table, options)

    reducts = enumerate_reducts(dataset, settings, 1000)

    assert parse_reduct_indices(reducts) == reference.enumerate_reducts()
    assert reducts.complete and reducts.smallest_proven
    assert parse_attribute_indices(reducts.core) == reference.compute_core()


@pytest.mark.slow
@given(st.integers(1, 130))
def test_enumerate_reducts_keeps_the_smallest_within_the_limit(limit):
    dataset = make_dataset(*make_categorical_table(25, 10))
    all_reducts = enumerate_reducts(dataset, ReductSettings(), 1000)

    limited_reducts = enumerate_reducts(dataset, ReductSettings(), limit)

    assert 20 < len(all_reducts) < 130
    assert list(map(len, limited_reducts)) == list(map(len, all_reducts[:limit]))
    assert set(limited_reducts) <= set(all_reducts)
    assert limited_reducts.complete == (limit >= len(all_reducts))


def test_enumerate_reducts_is_unaffected_by_buffering_and_partial_absorption(monkeypatch):
    table, calls = make_categorical_table(25, 9), []
    dataset, settings, reference = make_dataset_and_reference(table, ("entropy", "rbd", 0.8))
    monkeypatch.setattr(discernibility, "_BATCH_ROW_COUNT", 4)
    monkeypatch.setattr(discernibility, "_BUFFER_BYTES", 64)
    monkeypatch.setattr(discernibility, "_ABSORPTION_OPERATION_BUDGET", 1)
    record_calls(monkeypatch, discernibility, "_remove_supersets", calls)

    reducts = enumerate_reducts(dataset, settings, 1000)

    assert parse_reduct_indices(reducts) == reference.enumerate_reducts()
    assert len(calls) > 2


def test_enumerate_reducts_stops_at_the_limit_for_exponentially_many_reducts():
    """Each of 35 rows differs from the first in a separate pair of attributes: 2**35 reducts."""
    columns = [
        ("category", [int(row == 1 + attribute // 2) for row in range(36)])
        for attribute in range(70)
    ]

    reducts = enumerate_reducts(make_dataset(columns, [0] + [1] * 35), ReductSettings(), 50)

    assert (len(set(reducts)), set(map(len, reducts))) == (50, {35})
    assert not reducts.complete and reducts.smallest_proven


def test_enumerate_reducts_returns_sufficient_subsets_when_the_budget_runs_out(monkeypatch):
    monkeypatch.setattr(hitting_sets, "_BASE_OPERATION_BUDGET", 0)
    monkeypatch.setattr(hitting_sets, "_OPERATION_BUDGET_PER_SET", 0)
    monkeypatch.setattr(hitting_sets, "_OPERATIONS_PER_PROGRESS_REPORT", 1)
    dataset = make_dataset(*make_categorical_table(60, 14))

    reducts = enumerate_reducts(dataset, ReductSettings(), 1000)

    assert reducts and not reducts.complete and not reducts.smallest_proven
    evaluator = SubsetEvaluator(dataset, ReductSettings(preserve="entropy"))
    for reduct in parse_reduct_indices(reducts):
        counts = evaluator.count_neighbors(reduct)
        assert (counts.size == counts.same_class_count).all()


def test_enumerate_reducts_rejects_too_many_discernibility_sets(monkeypatch):
    monkeypatch.setattr(discernibility, "_BUFFER_BYTES", 64)
    monkeypatch.setattr(discernibility, "_MAX_BYTES", 64)
    dataset = make_dataset(*make_categorical_table(60, 14))

    with pytest.raises(IntervalDataError, match="Data Sampler"), api_context():
        enumerate_reducts(dataset, ReductSettings(), 10)


@pytest.mark.slow
@given(random_tables(), random_settings(EXACT_CRITERIA), st.data())
def test_enumerate_reducts_and_find_reduct_respect_keep_costs_and_size(table, options, data):
    dataset, settings, reference = make_dataset_and_reference(table, options)
    keep = data.draw(st.sets(st.sampled_from(reference.all_attributes), max_size=2))
    costs = data.draw(st.lists(st.sampled_from([0, 1, 2.5]), min_size=5, max_size=5))
    settings = replace(
        settings, keep=tuple(f"a{index}" for index in keep), costs=tuple(zip(dataset.names, costs))
    )
    candidates = {frozenset(reduct) | keep for reduct in reference.enumerate_reducts()}
    expected = {subset for subset in candidates if not any(other < subset for other in candidates)}

    def list_reducts(settings, limit):
        return list(
            map(frozenset, parse_reduct_indices(enumerate_reducts(dataset, settings, limit)))
        )

    def compute_total_cost(subset):
        return sum(costs[index] for index in subset)

    assert frozenset(parse_attribute_indices(find_reduct(dataset, settings).attributes)) in expected
    reducts = list_reducts(settings, 100)
    total_costs = list(map(compute_total_cost, reducts))
    assert set(reducts) == expected and total_costs == sorted(total_costs)
    assert compute_total_cost(list_reducts(settings, 1)[0]) == total_costs[0]
    small_reducts = list_reducts(replace(settings, max_attributes=2), 100)
    assert len(small_reducts) == sum(len(subset) <= 2 for subset in expected)
