"""Dai's entropies and the rough-set regions."""

import numpy as np
import pytest
from hypothesis import given
from pytest import approx

from orangecontrib.intervalrough.core.dataset import (
    Attribute,
    AttributeKind,
    IntervalDataset,
    Target,
)
from orangecontrib.intervalrough.core.neighborhoods.dense_pairs import DenseRowPairs
from orangecontrib.intervalrough.core.reducts.regions import compute_dai_entropies, compute_regions
from orangecontrib.intervalrough.core.reducts.settings import ReductSettings
from orangecontrib.intervalrough.core.reducts.subset_evaluation import SubsetEvaluator

from ...helpers.strategies import (
    force_backend,
    make_dataset,
    make_dataset_and_reference,
    random_settings,
    random_tables,
)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["default", "sparse"])
@given(random_tables(), random_settings(["entropy", "positive"]))
def test_compute_dai_entropies_equals_the_reference(backend, table, options):
    dataset, settings, reference = make_dataset_and_reference(table, options)
    attributes = reference.all_attributes
    prefixes = [attributes[:length] for length in range(len(attributes) + 1)]

    with force_backend(backend):
        entropies = compute_dai_entropies(SubsetEvaluator(dataset, settings), attributes)

    for actual, compute_expected in [
        (entropies.information, reference.compute_information_entropy),
        (entropies.conditional, reference.compute_conditional_entropy),
        (entropies.joint, reference.compute_joint_entropy),
    ]:
        assert actual == approx(list(map(compute_expected, prefixes)), abs=1e-9)


def test_compute_dai_entropies_counts_more_pairs_than_fit_in_int32(monkeypatch):
    """NumPy 1.26 on Windows sums int32 as int32, and a negative count selects sparse storage."""
    row_count = 46_342
    values = np.zeros((2, row_count))
    values[0, 0] = np.nan  # a missing value rules out partition refinement
    target = Target(AttributeKind.CATEGORY, np.arange(row_count) % 2)
    dataset = IntervalDataset((Attribute("a"), Attribute("b")), values, values, target)
    pair_counts = []

    def record_pair_count(pairs, attribute, row_mask, pair_count):
        pair_counts.append(pair_count)
        return pairs

    monkeypatch.setattr(DenseRowPairs, "filter_pairs", record_pair_count)

    entropies = compute_dai_entropies(
        SubsetEvaluator(dataset, ReductSettings(preserve="entropy")), [0, 1]
    )

    assert pair_counts == [row_count**2] and row_count**2 > np.iinfo(np.int32).max
    np.testing.assert_allclose(entropies.conditional, row_count)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["default", "sparse"])
@given(random_tables(), random_settings(["entropy", "positive"]))
def test_compute_regions_equals_the_reference(backend, table, options):
    dataset, settings, reference = make_dataset_and_reference(table, options)
    expected_sizes = list(map(len, reference.compute_neighborhoods([0])))
    expected_classes = reference.compute_possible_classes([0])

    with force_backend(backend):
        regions = compute_regions(SubsetEvaluator(dataset, settings), [0])

    rows, codes = reference.row_indices, regions.class_codes
    assert regions.neighborhood_sizes[rows].tolist() == expected_sizes
    assert [set(codes[mask]) for mask in regions.possible_classes[rows]] == expected_classes
    assert regions.lower_approximation_sizes.tolist() == [
        expected_classes.count({code}) for code in codes
    ]
    assert regions.upper_approximation_sizes.tolist() == [
        sum(code in classes for classes in expected_classes) for code in codes
    ]
    assert regions.consistent == (len(reference.full_positive_region) == reference.row_count)


@pytest.mark.parametrize(("alpha", "expected_size"), [(0.8, 1), (0.7999, 2)])
def test_compute_regions_excludes_a_neighbor_whose_similarity_equals_alpha(alpha, expected_size):
    dataset = make_dataset([("interval", [(0, 0.1), (0.2, 0.3), (0.9, 1)])], [0, 1, 1])

    regions = compute_regions(SubsetEvaluator(dataset, ReductSettings(alpha, "rbd")), [0])

    assert regions.neighborhood_sizes[0] == expected_size
