"""The counting shortcuts of large tables, compared with plain bitset counting."""

import numpy as np
import pytest
from pytest import approx

from orangecontrib.intervalrough import EntropyReduct
from orangecontrib.intervalrough.core.neighborhoods import (
    bitsets,
    dense_pairs,
    incremental_counts,
    relation,
)

from ...helpers.strategies import record_calls
from ...helpers.synthetic_tables import encode_yes_no, make_interval_columns
from ...helpers.tables import copy_and_modify, make_interval_table


def make_mixed_table(row_count):
    """Return intervals with ties and missing values, a category and a set attribute."""
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(7, row_count)).round(1)
    columns = make_interval_columns(centers, rng, 0.1)
    columns["color"] = rng.choice(["red", "blue"], row_count, p=[0.9, 0.1]).tolist()
    columns["tags"] = rng.choice(["{a}", "{a, b}", "{c}"], row_count, p=[0.8, 0.15, 0.05]).tolist()
    classes = encode_yes_no(centers[0] + centers[1] + rng.normal(size=row_count) > 0.5)
    return copy_and_modify(
        make_interval_table(columns, classes), lambda x: x[::40, 2:4].fill(np.nan)
    )


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 0.7, "measure": "rbd", "preserve": "entropy"},
        pytest.param({"alpha": 0.3, "measure": "rank", "mode": "ivis"}, marks=pytest.mark.slow),
        pytest.param({"alpha": 0.5, "measure": "rank", "mode": "covering"}, marks=pytest.mark.slow),
        pytest.param({"alpha": 0.4, "measure": "rank"}, marks=pytest.mark.slow),
    ],
    ids=["entropy", "ivis", "covering", "prediction"],
)
def test_incremental_row_pairs_equal_a_full_recount(options, monkeypatch):
    data, calls = make_mixed_table(1500), []
    expected = EntropyReduct(**options).search(data)
    monkeypatch.setattr(bitsets, "_MAX_CACHE_BYTES", 0)
    monkeypatch.setattr(bitsets, "_MAX_BLOCK_WORD_COUNT", 4)
    monkeypatch.setattr(incremental_counts, "_MAX_AFFECTED_FRACTION", 2)
    record_calls(monkeypatch, incremental_counts._RemovedPairs, "compute_class_counts", calls)

    actual = EntropyReduct(**options).search(data)

    assert calls
    assert (actual.picks, actual.core) == (expected.picks, expected.core)
    assert actual.trace == approx(expected.trace)
    assert actual.significance == approx(expected.significance)


@pytest.mark.parametrize("mode", ["ivds", "covering"])
def test_count_by_histogram_equals_bitset_counting(mode, monkeypatch):
    data, calls = make_mixed_table(600), []
    reducer = EntropyReduct(0.7, "rbd", mode, "entropy", exclude=["tags"])
    expected_scores = reducer.search(data).scores
    monkeypatch.setattr(dense_pairs, "_HISTOGRAM_CELL_COST", 0)
    record_calls(monkeypatch, relation.NeighborhoodRelation, "count_by_histogram", calls)

    actual_scores = reducer.search(data).scores

    assert calls
    assert actual_scores == approx(expected_scores)
