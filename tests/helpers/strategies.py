"""Hypothesis strategies for small tables, their conversion to datasets, and backend overrides.

A table is (columns, classes), in the form that `reference` takes.
"""

from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import strategies as st

from orangecontrib.intervalrough.core import parallel
from orangecontrib.intervalrough.core.dataset import (
    MISSING_CLASS,
    Attribute,
    AttributeKind,
    IntervalDataset,
    Target,
)
from orangecontrib.intervalrough.core.neighborhoods import (
    bitsets,
    dense_pairs,
    incremental_counts,
    relation,
    sparse_pairs,
)
from orangecontrib.intervalrough.core.reducts.settings import ReductSettings

from .reference import ReferenceReduction

# Few distinct values, so that ties, zero widths and exact thresholds are common.
VALUE_STRATEGIES = {
    "interval": st.builds(
        lambda lo, width: (lo, lo + width), st.integers(0, 10), st.integers(0, 5)
    ),
    "number": st.integers(0, 10),
    "category": st.integers(0, 2),
    "set": st.frozensets(st.sampled_from("xyz")),
}
# The (mode, preserve) of each criterion. The first word of a key is the reference's criterion.
CRITERIA = {
    "prediction": ("ivds", "prediction"),
    "entropy": ("ivds", "entropy"),
    "decisions": ("ivds", "decisions"),
    "rows": ("ivis", "entropy"),
    "positive": ("covering", "entropy"),
    "rows by coverings": ("covering", "entropy"),
}
EXACT_CRITERIA = [name for name in CRITERIA if name != "prediction"]


def allow_missing(strategy):
    """Return a strategy that also draws None."""
    return st.one_of(strategy, strategy, strategy, strategy, strategy, st.none())


@st.composite
def random_tables(draw, max_row_count=12, max_column_count=5):
    """Draw a table. Its first row is complete, so that at least one row is usable."""
    row_count = draw(st.integers(1, max_row_count))
    kind_strategy = st.sampled_from(["interval", "interval", *VALUE_STRATEGIES])

    def draw_values(strategy):
        other_rows = st.lists(
            allow_missing(strategy), min_size=row_count - 1, max_size=row_count - 1
        )
        return [draw(strategy), *draw(other_rows)]

    kinds = draw(st.lists(kind_strategy, min_size=1, max_size=max_column_count))
    columns = [(kind, draw_values(VALUE_STRATEGIES[kind])) for kind in kinds]
    return columns, draw_values(st.integers(0, 2))


def random_settings(criteria=tuple(CRITERIA)):
    """Return a strategy for search options: (criterion, measure, alpha)."""
    measures = st.sampled_from(["rank", "rbd", "pd", "iu"])
    alphas = st.sampled_from([0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 1])
    return st.tuples(st.sampled_from(criteria), measures, alphas)


def make_dataset(columns, classes=None):
    """Return the table as an `IntervalDataset`, with attributes named a0, a1 and so on."""
    attributes, bounds = [], []
    for index, (kind, values) in enumerate(columns):
        sets = tuple(sorted({x for x in values if isinstance(x, frozenset)}, key=sorted))
        attributes.append(Attribute(f"a{index}", AttributeKind(kind), sets))
        encoded = [np.nan if x is None else sets.index(x) if kind == "set" else x for x in values]
        bounds.append([x if isinstance(x, tuple) else (x, x) for x in encoded])
    lo, hi = np.array(bounds, dtype=float).transpose(2, 0, 1).copy()
    codes = np.array([MISSING_CLASS if label is None else label for label in classes or ()])
    return IntervalDataset(
        tuple(attributes), lo, hi, classes and Target(AttributeKind.CATEGORY, codes)
    )


def make_dataset_and_reference(table, options):
    """Return the dataset, the `ReductSettings` and the `ReferenceReduction`."""
    (columns, classes), (criterion, measure, alpha) = table, options
    mode, preserve = CRITERIA[criterion]
    reference = ReferenceReduction(
        columns, classes, criterion.split()[0], measure, alpha, use_covering=mode == "covering"
    )
    dataset = make_dataset(columns, None if criterion == "rows by coverings" else classes)
    return dataset, ReductSettings(alpha, measure, mode, preserve), reference


def parse_attribute_indices(names):
    """Return the column indices of names from `make_dataset`."""
    return [int(name[1:]) for name in names]


def assert_same_default_search(actual, expected):
    """Compare a `Reduct` with a `ReferenceSearchResult`."""
    added = parse_attribute_indices(actual.added)
    assert parse_attribute_indices(actual.picks) == expected.selected_attributes
    assert parse_attribute_indices(actual.attributes) == expected.reduct + added
    assert parse_attribute_indices(actual.by_width) == expected.by_width
    assert (actual.copies, actual.core) == (expected.duplicate_count, ())
    assert actual.trace == pytest.approx(expected.trace, abs=1e-9)
    assert actual.entropy_of_all == pytest.approx(expected.entropy_of_all, abs=1e-9)
    assert [*actual.scores.values()] == pytest.approx(expected.scores, abs=1e-9)
    assert [*actual.significance.values()] == pytest.approx(expected.significance, abs=1e-9)


# Module constants that make a small table take a code path of large ones.
BACKEND_OVERRIDES = {
    "default": {},
    "sparse": {dense_pairs: {"_MIN_WORD_COUNT_FOR_SPARSE": 0, "_MIN_SPARSITY_IF_CACHED": 0.25}},
    "threaded small tiles": {
        bitsets: {"_MAX_CACHE_BYTES": 0, "_MAX_BLOCK_WORD_COUNT": 1, "TILE_WORD_COUNT": 4},
        dense_pairs: {
            "_MAX_BATCH_ROW_COUNT": 20,
            "_MAX_COUNT_ARRAY_SIZE": 60,
            "MIN_THREADED_WORD_COUNT": 0,
            "THREAD_COUNT": 2,
        },
        relation: {"_BATCH_CELL_COUNT": 1},
        parallel: {"THREAD_COUNT": 2},
    },
    "incremental counts": {
        bitsets: {"_MAX_CACHE_BYTES": 0, "_MAX_BLOCK_WORD_COUNT": 8},
        dense_pairs: {"_HISTOGRAM_CELL_COST": 0},
        incremental_counts: {"_MAX_AFFECTED_FRACTION": 2},
    },
    "sparse small chunks": {
        bitsets: {"_MAX_CACHE_BYTES": 0, "_MAX_BLOCK_WORD_COUNT": 2},
        dense_pairs: {
            "_MIN_WORD_COUNT_FOR_SPARSE": 0,
            "_MIN_SPARSITY": 2,
            "_MAX_BATCH_ROW_COUNT": 20,
        },
        sparse_pairs: {"_CHUNK_PAIR_COUNT": 16, "_MAX_CHUNK_CELL_COUNT": 40},
    },
}

# The (owner, name) of a callable that only the backend calls, which proves that it ran.
EXPECTED_BACKEND_CALLS = {
    "sparse": {(sparse_pairs.SparseRowPairs, "scan_attributes")},
    "threaded small tiles": {(parallel, "ThreadPoolExecutor")},
    "incremental counts": {(incremental_counts._RemovedPairs, "compute_class_counts")},
    "sparse small chunks": {(sparse_pairs.SparseRowPairs, "scan_attributes")},
}


def record_calls(monkeypatch, owner, name, calls):
    """Patch a callable, so that each call appends (owner, name) to `calls`."""
    original = getattr(owner, name)

    def record_call(*args, **kwargs):
        calls.append((owner, name))
        return original(*args, **kwargs)

    monkeypatch.setattr(owner, name, record_call)


@contextmanager
def force_backend(backend):
    """Apply the overrides of `backend`, and yield the list of its recorded calls."""
    calls = []
    with pytest.MonkeyPatch.context() as monkeypatch:
        for module, constants in BACKEND_OVERRIDES[backend].items():
            for name, value in constants.items():
                monkeypatch.setattr(module, name, value)
        for owner, name in EXPECTED_BACKEND_CALLS.get(backend, ()):
            record_calls(monkeypatch, owner, name, calls)
        yield calls
