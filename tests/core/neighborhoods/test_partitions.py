"""Partition refinement gives the results of the bitset backend, and applies only where valid."""

from dataclasses import asdict, replace

import numpy as np
import pytest

from orangecontrib.intervalrough.core.dataset import (
    Attribute,
    AttributeKind,
    IntervalDataset,
    Target,
)
from orangecontrib.intervalrough.core.reducts import partition_scoring, subset_evaluation
from orangecontrib.intervalrough.core.reducts.exact_search import ExactSearch
from orangecontrib.intervalrough.core.reducts.regions import compute_dai_entropies, compute_regions
from orangecontrib.intervalrough.core.reducts.settings import ReductSettings
from orangecontrib.intervalrough.core.reducts.subset_evaluation import SubsetEvaluator

CRITERIA = [
    {"preserve": "entropy"},
    {"preserve": "decisions"},
    {"mode": "ivis"},
    {"mode": "covering"},
]
SETS = tuple(map(frozenset, ["a", "b", "c", "d"]))
FLOAT_COLLECTIONS = {"trace", "scores", "gains", "significance"}


def create_dataset(lo, classes, kind=AttributeKind.CATEGORY, widths=0, sets=SETS):
    lo = np.array(lo, dtype=float)
    attributes = tuple(Attribute(f"a{index}", kind, sets) for index in range(len(lo)))
    target = Target(AttributeKind.CATEGORY, np.array(classes))
    return IntervalDataset(attributes, lo, lo + widths, target)


def generate_case(seed, criterion):
    """Return a dataset and settings; duplicated rows make most of the datasets inconsistent."""
    rng = np.random.default_rng(seed)
    kind = list(AttributeKind)[seed % 4]
    row_count, attribute_count = rng.choice([1, 9, 40, 150]), rng.choice([1, 4, 8, 45])
    code_counts = rng.choice([1, 2, 4, 4 if kind is AttributeKind.SET else 30], attribute_count)
    lo = rng.integers(code_counts[:, None], size=(attribute_count, row_count))
    widths = rng.integers(2, size=lo.shape) * (kind is AttributeKind.INTERVAL)
    rows = rng.integers(row_count, size=row_count)
    classes = rng.integers(rng.choice([1, 2, 3, 20]), size=row_count)
    classes[1:][rng.random(row_count - 1) < 0.05] = -1
    dataset = create_dataset(lo[:, rows], classes, kind, widths[:, rows])
    measure = ["rank", "rbd", "pd", "iu"][rng.integers(4)]
    options = [{}, {}, {"keep": ("a0",)}, {"costs": (("a0", 5),)}, {"max_attributes": 2}]
    return dataset, ReductSettings(1, measure, **criterion, **options[seed % 5])


@pytest.mark.slow
@pytest.mark.parametrize("criterion", CRITERIA)
def test_results_equal_those_of_bitsets(criterion, monkeypatch):
    for seed in range(60):
        dataset, settings = generate_case(seed, criterion)
        # A small batch makes the removals recurse, as they do in a large table.
        monkeypatch.setattr(partition_scoring, "BATCH_KEY_COUNT", [64, 64, 1 << 16][seed % 3])
        search = ExactSearch(dataset, settings)
        with monkeypatch.context() as patch:
            patch.setattr(subset_evaluation, "build_equivalence_relation", lambda *_: None)
            reference = ExactSearch(dataset, settings)
        for tolerance in 0.2, 0:
            actual = asdict(search.find_reduct(tolerance))
            for field, value in asdict(reference.find_reduct(tolerance)).items():
                if field == "candidate_trace":
                    np.testing.assert_allclose(actual[field], value, rtol=1e-11, atol=1e-11)
                elif field in FLOAT_COLLECTIONS or isinstance(value, float):
                    assert actual[field] == pytest.approx(value, rel=1e-11, abs=1e-11), seed
                else:
                    assert actual[field] == value, (seed, field)
        subset = list(range(len(dataset.attributes)))[:3]
        for compute in compute_regions, compute_dai_entropies:
            actual = asdict(compute(search.evaluator, subset))
            for field, expected in asdict(compute(reference.evaluator, subset)).items():
                assert actual[field] == pytest.approx(expected), (seed, field)
        assert "relation" not in vars(search.evaluator)


@pytest.mark.parametrize(
    ("values", "kind", "alpha", "is_equivalence"),
    [
        ([0, 1, 2], AttributeKind.CATEGORY, 0.7, True),
        ([0, 1, np.nan], AttributeKind.CATEGORY, 1, False),
        ([0, 1, 10], AttributeKind.NUMBER, 0.85, True),
        ([0, 1, 2, 10], AttributeKind.NUMBER, 0.85, False),
        ([0.3, 0.1 + 0.2, 1], AttributeKind.NUMBER, 1, True),
        ([0, 1, 2], AttributeKind.SET, 0.7, True),
        ([0, 1, 2], AttributeKind.SET, 0.4, False),
    ],
)
def test_only_transitive_relations_are_partitions(values, kind, alpha, is_equivalence):
    sets = tuple(map(frozenset, ["a", "ab", "b"]))
    dataset = create_dataset([np.zeros(len(values)), values], range(len(values)), kind, sets=sets)
    evaluator = SubsetEvaluator(dataset, ReductSettings(alpha, "rbd", preserve="entropy"))
    assert (evaluator.equivalence_relation is not None) == is_equivalence
    pair_counts = evaluator.build_row_pairs().compute_class_counts(np.array([1]))
    np.testing.assert_array_equal(evaluator.count_neighbors([1]).by_class, pair_counts)


def test_nested_sets_are_no_partition_as_coverings():
    sets = (frozenset("a"), frozenset("ab"))
    dataset = create_dataset([[0, 1]], [0, 1], AttributeKind.SET, sets=sets)
    settings = ReductSettings(1, preserve="entropy")
    assert SubsetEvaluator(dataset, settings).equivalence_relation is not None
    assert SubsetEvaluator(dataset, replace(settings, mode="covering")).equivalence_relation is None


def test_pair_counts_above_int32():
    codes = np.random.default_rng(0).integers(2, size=(3, 150_000))
    dataset = create_dataset(codes, codes[0] ^ codes[2])
    reduct = ExactSearch(dataset, ReductSettings(preserve="entropy")).find_reduct()
    assert sorted(reduct.attributes) == list(reduct.core) == ["a0", "a2"]
