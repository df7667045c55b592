"""`find_reduct` under every criterion and counting backend, compared with the reference."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from orangecontrib.intervalrough.core.dataset import AttributeKind, Target
from orangecontrib.intervalrough.core.progress import use_progress_callback
from orangecontrib.intervalrough.core.reducts.search import create_search, find_reduct

from ...helpers.reference import remove_attribute
from ...helpers.reference_search import run_default_search
from ...helpers.strategies import (
    BACKEND_OVERRIDES,
    CRITERIA,
    EXACT_CRITERIA,
    EXPECTED_BACKEND_CALLS,
    assert_same_default_search,
    force_backend,
    make_dataset_and_reference,
    parse_attribute_indices,
    random_settings,
    random_tables,
)


def assert_equals_reference(actual, reference, tolerance=0):
    if reference.criterion == "prediction":
        expected = run_default_search(
            reference.columns, reference.labels, reference.measure, [reference.alpha], tolerance
        )
        assert_same_default_search(actual, expected)
        return
    expected_selection, expected_trace, expected_reduct = reference.search_reduct(tolerance)
    compute_entropy, all_attributes = reference.compute_entropy, reference.all_attributes
    expected_scores = [compute_entropy([attribute]) for attribute in all_attributes]
    reduct_entropy = compute_entropy(expected_reduct)
    expected_significance = [
        reference.sign
        * (compute_entropy(remove_attribute(expected_reduct, index)) - reduct_entropy)
        for index in expected_reduct
    ]
    assert parse_attribute_indices(actual.picks) == expected_selection
    assert parse_attribute_indices(actual.attributes) == expected_reduct
    assert parse_attribute_indices(actual.core) == reference.compute_core()
    assert actual.trace == approx(expected_trace, abs=1e-9)
    assert list(actual.scores.values()) == approx(expected_scores, abs=1e-9)
    assert actual.entropy_of_all == approx(compute_entropy(all_attributes), abs=1e-9)
    assert list(actual.significance.values()) == approx(expected_significance, abs=1e-9)


def make_imbalanced_table(row_count):
    """Return four interval attributes with one missing value, and three unequal classes."""
    rng = np.random.default_rng(0)
    lower_bounds, widths = rng.integers(30, size=(2, 4, row_count))
    columns = [
        ("interval", list(zip(lo.tolist(), hi.tolist())))
        for lo, hi in zip(lower_bounds, lower_bounds + widths)
    ]
    columns[0][1][7] = None
    return columns, rng.choice(3, row_count, p=[0.6, 0.3, 0.1]).tolist()


@pytest.mark.parametrize("criterion", CRITERIA)
def test_find_reduct_equals_the_reference_on_a_small_table(criterion):
    table, options = make_imbalanced_table(20), (criterion, "rbd", 0.8)
    dataset, settings, reference = make_dataset_and_reference(table, options)

    assert_equals_reference(find_reduct(dataset, settings), reference)


@pytest.mark.slow
@pytest.mark.parametrize("backend", BACKEND_OVERRIDES)
@given(random_tables(), random_settings(), st.sampled_from([0, 0, 0.13, 0.47]))
def test_find_reduct_equals_the_reference_on_random_tables(backend, table, options, tolerance):
    dataset, settings, reference = make_dataset_and_reference(table, options)

    with force_backend(backend):
        actual = find_reduct(dataset, settings, tolerance)

    assert_equals_reference(actual, reference, tolerance)
    assert actual.rows_left_out == len(dataset) - reference.row_count
    assert bool(actual.reason) == (not actual.attributes)


@pytest.mark.slow
@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(("measure", "alpha"), [("rbd", 0.8), ("iu", 0.2)])
def test_find_reduct_is_equal_on_all_backends_for_multiword_classes(criterion, measure, alpha):
    table, options = make_imbalanced_table(150), (criterion, measure, alpha)
    dataset, settings, reference = make_dataset_and_reference(table, options)
    expected = find_reduct(dataset, settings)
    assert_equals_reference(expected, reference)

    for backend in BACKEND_OVERRIDES:
        with force_backend(backend) as calls:
            actual = find_reduct(dataset, settings)

        assert set(calls) == EXPECTED_BACKEND_CALLS.get(backend, set())
        assert (actual.attributes, actual.core) == (expected.attributes, expected.core)
        assert actual.trace == approx(expected.trace)


@pytest.mark.slow
@given(random_tables(), random_settings(EXACT_CRITERIA))
def test_find_reduct_is_sufficient_and_minimal_under_exact_criteria(table, options):
    dataset, settings, reference = make_dataset_and_reference(table, options)

    reduct = find_reduct(dataset, settings)

    subset = parse_attribute_indices(reduct.attributes)
    assert reduct.exact
    assert reference.is_sufficient(subset)
    assert not any(reference.is_sufficient(remove_attribute(subset, index)) for index in subset)


@pytest.mark.slow
@given(
    random_tables(),
    random_settings(),
    st.randoms(),
    st.sampled_from([(0.1, 0), (2.54, -7), (3600, 1.7e9), (1e290, 0), (1e-290, 0)]),
)
def test_find_reduct_is_invariant_to_row_order_scale_and_class_codes(table, options, rng, affine):
    dataset, settings, _ = make_dataset_and_reference(table, options)
    transformed = dataset.select_rows(np.array(rng.sample(range(len(dataset)), len(dataset))))
    numeric_indices = dataset.find_attributes(AttributeKind.INTERVAL, AttributeKind.NUMBER)
    scale, offset = affine
    for bounds in transformed.lo, transformed.hi:
        bounds[numeric_indices] = bounds[numeric_indices] * scale + offset
    if transformed.classes is not None:
        permuted_codes = np.array([2, 0, 1, -1])[transformed.classes]
        transformed = replace(transformed, target=Target(AttributeKind.CATEGORY, permuted_codes))

    expected, actual = find_reduct(dataset, settings), find_reduct(transformed, settings)

    assert (actual.attributes, actual.core) == (expected.attributes, expected.core)
    assert actual.trace == approx(expected.trace, abs=1e-9)


@pytest.mark.slow
@given(random_tables(), random_settings(), st.integers(1, 60))
def test_create_search_resumes_after_cancellation_with_the_same_result(table, options, call_count):
    dataset, settings, reference = make_dataset_and_reference(table, options)
    remaining_calls = iter(range(call_count))

    def cancel_when_exhausted(_):
        if next(remaining_calls, None) is None:
            raise KeyboardInterrupt

    with force_backend("sparse"):
        search = create_search(dataset, settings)
        try:
            with use_progress_callback(cancel_when_exhausted):
                search.find_reduct(0)
        except KeyboardInterrupt:
            assert next(remaining_calls, None) is None

        assert_equals_reference(search.find_reduct(0), reference)
