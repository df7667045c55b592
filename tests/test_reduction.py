"""The `EntropyReduct` preprocessor and its methods, on Orange tables."""

import copy
import itertools
import pickle

import numpy as np
import pytest
from Orange.data import ContinuousVariable, Domain, Table
from Orange.evaluation import CA, CrossValidation, LeaveOneOut

from benchmarks.feature_selection import generate_planted_table
from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDataError,
    IntervalDataWarning,
    IntervalKNNLearner,
    IntervalPNNLearner,
    interval_bounds,
)
from orangecontrib.intervalrough.core import limits
from orangecontrib.intervalrough.core.reducts.empty_reasons import EmptyReason

from .helpers.degenerate_tables import EDGE_CASE_TABLES
from .helpers.tables import HIGH_INTERVAL as HIGH
from .helpers.tables import LOW_INTERVAL as LOW
from .helpers.tables import (
    copy_and_modify,
    get_bounds,
    load_cancer_table,
    load_houses_table,
    make_classification_table,
    make_duplicate_row_indices,
    make_interval_table,
)

EXACT_REDUCER = EntropyReduct(0.5, "rbd", preserve="entropy")
parametrize_modes = pytest.mark.parametrize(
    "options", [{}, {"preserve": "entropy"}, {"mode": "ivis"}, {"mode": "covering"}]
)


def make_imbalanced_table():
    """Return three classes. "common" predicts one of 27%, and "rare" one of 3%."""
    rng, classes = np.random.default_rng(0), np.repeat([0, 1, 2], [700, 270, 30])
    columns = {
        "common": rng.normal(size=1000) + 1.2 * (classes == 1),
        "rare": rng.normal(size=1000) + 2.5 * (classes == 2),
    }
    return make_interval_table(columns, map(str, classes))


def test_search_selects_all_three_attributes_of_a_parity_function():
    rows = list(itertools.product([LOW, HIGH], repeat=3))
    columns = dict(zip("abc", map(list, zip(*rows)))) | {"constant": [LOW] * 8}
    classes = ["AB"[row.count(HIGH) % 2] for row in rows]

    assert EXACT_REDUCER.search(make_interval_table(columns, classes)).attributes == ("a", "b", "c")


def test_search_drops_a_row_with_a_missing_class():
    data = make_interval_table({"a": [LOW, HIGH, LOW], "b": [LOW, LOW, HIGH]}, ["A", "B", None])

    reduct = EXACT_REDUCER.search(data)

    assert (reduct.attributes, reduct.rows_left_out) == (("a",), 1)


def test_search_has_an_empty_core_for_duplicate_attributes():
    data = make_interval_table(dict.fromkeys("ab", [LOW, LOW, HIGH, HIGH]), "AABB")

    reduct = EXACT_REDUCER.search(data)

    assert (reduct.attributes, reduct.core) == (("a",), ())


def test_search_selects_a_categorical_attribute():
    data = make_interval_table({"a": [LOW, LOW], "color": ["red", "blue"]}, "AB")

    assert EXACT_REDUCER.search(data).attributes == ("color",)


def test_call_keeps_all_attributes_if_a_single_class_makes_the_reduct_empty():
    data = make_interval_table({"a": [LOW, HIGH], "b": [HIGH, LOW]}, "AA")

    reduct = EXACT_REDUCER.search(data)

    assert (reduct.attributes, reduct.empty_reason) == ((), EmptyReason.SINGLE_CLASS)
    assert EXACT_REDUCER(data).domain == data.domain


def test_all_reducts_finds_both_reducts_of_the_houses():
    reducts = EntropyReduct(mode="covering").all_reducts(load_houses_table())

    assert reducts == [("structure", "color"), ("structure", "surrounding")]
    assert reducts.complete and reducts.core == ("structure",)
    assert reducts.attribute_frequencies == {"structure": 1, "color": 0.5, "surrounding": 0.5}


def test_call_keeps_the_selected_intervals_the_class_and_the_metas():
    data = load_cancer_table()[:300]

    reduced = EntropyReduct()(data)

    assert set(interval_bounds(reduced)[0]) == set(EntropyReduct().search(data).attributes)
    assert reduced.domain.class_var == data.domain.class_var
    assert reduced.domain.metas == data.domain.metas


def test_call_returns_a_domain_that_converts_other_rows():
    data = load_cancer_table()
    train, test = data[:300], data[300:]

    actual_bounds = get_bounds(test.transform(EntropyReduct()(train).domain))

    assert actual_bounds == {name: get_bounds(test)[name] for name in actual_bounds}


def test_entropy_reduct_is_stateless_and_picklable_after_use():
    reducer, data = EntropyReduct(), load_cancer_table()[:300]

    reducer(data)
    reducer.search(data)

    assert vars(reducer) == vars(EntropyReduct())
    assert pickle.loads(pickle.dumps(reducer)) == copy.deepcopy(reducer) == reducer


@pytest.mark.slow
def test_entropy_reduct_inside_the_folds_does_not_inflate_the_accuracy_on_noise():
    nested_scores, leaky_scores = [], []
    cross_validate = CrossValidation(k=5)
    for seed in range(5):
        data = make_classification_table(60, 150, informative_count=0, seed=seed)
        # With no penalty, the search selects whatever noise lowers its loss.
        reducer = EntropyReduct(costs=dict.fromkeys(get_bounds(data), 0), keep="a0")
        nested_scores += [*CA(cross_validate(data, [IntervalPNNLearner()], preprocessor=reducer))]
        leaky_scores += [*CA(cross_validate(reducer(data), [IntervalPNNLearner()]))]

    assert 0.4 < np.mean(nested_scores) < 0.6 < np.mean(leaky_scores)


def test_search_selects_no_added_noise_attribute():
    data = load_cancer_table()
    noise = np.sort(np.random.default_rng(0).random((10, len(data), 2)))
    columns = get_bounds(data) | {f"noise {j}": values for j, values in enumerate(noise)}

    selected = EntropyReduct().search(make_interval_table(columns, map(str, data.Y))).attributes

    assert len(selected) > 1 and set(selected) <= get_bounds(data).keys()


@pytest.mark.parametrize("column", range(1, 20, 2))
def test_search_selects_the_same_first_attribute_despite_an_outlier(column):
    def add_outlier(x):
        x[0, column] *= 10

    data = copy_and_modify(load_cancer_table(), add_outlier)

    assert EntropyReduct().search(data).picks[0] == "concave points"


def test_entropy_reduct_handles_a_fold_with_a_single_class():
    data = make_interval_table({"a": [LOW, LOW, HIGH]}, "AAB")

    results = LeaveOneOut()(data, [IntervalKNNLearner()], preprocessor=EntropyReduct("auto"))

    assert results.predicted.tolist() == [[0, 0, 0]]


def test_search_with_automatic_alpha_selects_the_informative_attributes_in_any_row_order():
    data = make_classification_table(300, 12)

    expected = EntropyReduct("auto").search(data)
    actual = EntropyReduct("auto").search(data[np.random.default_rng(0).permutation(300)])

    assert set(expected.attributes) == {"a0", "a1"}
    assert (actual.settings, actual.tolerance) == (expected.settings, expected.tolerance)
    assert actual.attributes == expected.attributes


@pytest.mark.slow
def test_alpha_sweep_does_not_inflate_the_accuracy_on_noise():
    sweep = EntropyReduct().alpha_sweep(make_classification_table(60, 100, informative_count=0))

    assert np.mean([result.quality for result in sweep.trials]) < 0.6


def test_alpha_sweep_scores_the_discerned_fraction_without_a_target():
    data = make_interval_table({"a": [LOW, LOW, HIGH, HIGH]})

    sweep = EntropyReduct(measure="rbd", mode="ivis").alpha_sweep(data)

    assert sweep.baseline is None
    assert {result.quality for result in sweep.trials} == {4 / 6}


def test_search_rejects_automatic_alpha_without_a_target():
    data = make_interval_table({"a": [LOW, LOW, HIGH, HIGH]})

    with pytest.raises(IntervalDataError, match="Automatic.*target"):
        EntropyReduct("auto", mode="ivis").search(data)


def test_stability_separates_informative_attributes_from_noise():
    frequencies = EntropyReduct().stability(make_classification_table(200, 6))

    assert frequencies.pop("a0") == frequencies.pop("a1") == 1
    assert max(frequencies.values()) < 0.7


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("alpha", 1.5),
        ("alpha", "best"),
        ("alpha", np.nan),
        ("measure", "x"),
        ("mode", None),
        ("preserve", []),
        ("tolerance", 1),
        ("max_attributes", 0),
        ("costs", {"price": -1}),
    ],
)
def test_search_names_an_invalid_parameter(parameter, value):
    with pytest.raises(IntervalDataError, match=parameter):
        EntropyReduct(**{parameter: value}).search(load_houses_table())


def test_search_warns_that_row_weights_are_ignored():
    with pytest.warns(IntervalDataWarning, match="Row weights"):
        EntropyReduct().search(EDGE_CASE_TABLES["row weights"])


def test_search_suggests_ivis_if_the_target_is_missing():
    with pytest.raises(IntervalDataError, match="no target.*IVIS"):
        EntropyReduct().search(make_interval_table({"a": [LOW, HIGH]}))


@pytest.mark.parametrize("shape", [(limits.MAX_ROWS + 1, 1), (1, limits.MAX_ATTRIBUTES + 1)])
def test_search_rejects_data_over_a_size_limit(shape):
    domain = Domain([ContinuousVariable(f"x{j}") for j in range(shape[1])])

    with pytest.raises(IntervalDataError, match="limit is.*Data Sampler.*Group By"):
        EntropyReduct(mode="ivis").search(Table.from_numpy(domain, np.zeros(shape)))


def test_regions_returns_the_positive_region():
    data = make_interval_table({"a": [LOW, LOW, HIGH, HIGH]}, "ABBB")

    assert EXACT_REDUCER.regions(data).positive_mask.tolist() == [False, False, True, True]


def test_dai_entropies_ends_with_the_conditional_entropy_of_the_selection():
    data = make_interval_table({"a": [LOW, LOW, HIGH, HIGH]}, "ABBB")

    assert EXACT_REDUCER.dai_entropies(data).conditional[-1] == 1


def test_search_reports_monotonic_progress():
    progress = []

    EntropyReduct("auto").search(make_classification_table(80, 4), progress.append)

    assert np.diff(progress).min() > -1e-9 and 0.8 < progress[-1] <= 1 + 1e-9


@pytest.mark.slow
def test_search_selects_nothing_for_random_labels():
    tables = (generate_planted_table("random", seed, 100, 20) for seed in range(20))

    reasons = [EntropyReduct().search(data).empty_reason for data in tables]

    assert reasons.count(EmptyReason.NO_SIGNIFICANT_CLASS_PREDICTOR) >= 18


@pytest.mark.slow
def test_search_finds_an_xor_among_thirty_attributes():
    tables = (generate_planted_table("xor", seed, 500, 30) for seed in range(10))

    reducts = [EntropyReduct().search(data) for data in tables]

    assert sum({"a0", "a1"} <= set(reduct.attributes) for reduct in reducts) >= 9


def test_search_selects_only_the_attribute_with_an_informative_width():
    reduct = EntropyReduct().search(generate_planted_table("width", 0, 300, 20))

    assert reduct.attributes == reduct.by_width == ("a0",)


def test_search_is_unaffected_by_duplicate_rows():
    data = load_cancer_table()

    expected, *reducts = (
        EntropyReduct().search(data[rows]) for rows in make_duplicate_row_indices(len(data))
    )

    assert [reduct.attributes for reduct in reducts] == [expected.attributes] * 2
    assert [reduct.copies for reduct in reducts] == [1138, 189]


def test_search_does_not_treat_equal_categorical_rows_as_duplicates():
    reduct = EntropyReduct().search(Table("titanic"))

    assert (reduct.copies, reduct.attributes) == (0, ("sex", "status", "age"))


def test_search_samples_a_large_table_independently_of_row_order():
    data = make_classification_table(7000, 5)

    expected, actual = EntropyReduct().search(data), EntropyReduct().search(data[::-1])

    assert set(expected.attributes) == {"a0", "a1"} and expected.sampled_rows == 3000
    assert actual.trace == pytest.approx(expected.trace)


@parametrize_modes
def test_call_respects_keep_exclude_and_max_attributes(options):
    reducer = EntropyReduct(keep=["a5"], exclude=["a0"], max_attributes=2, **options)

    kept = interval_bounds(reducer(make_classification_table(80, 6)))[0]

    assert "a5" in kept and "a0" not in kept and len(kept) <= 2


@parametrize_modes
def test_stability_respects_keep_and_exclude(options):
    reducer = EntropyReduct(keep=["a5"], exclude=["a0"], max_attributes=2, **options)

    frequencies = reducer.stability(make_classification_table(80, 6))

    assert frequencies["a5"] == 1 and "a0" not in frequencies


@parametrize_modes
def test_call_rejects_an_unknown_attribute_in_keep(options):
    with pytest.raises(IntervalDataError, match="keep.*no attribute 'b'"):
        EntropyReduct(keep=["b"], **options)(make_classification_table(80, 6))


@pytest.mark.parametrize("preserve", ["prediction", "entropy"])
def test_search_selects_the_cheaper_of_two_duplicate_attributes(preserve):
    data = make_interval_table(dict.fromkeys("ab", [LOW, HIGH] * 10), "AB" * 10)

    assert EntropyReduct(preserve=preserve, costs={"a": 2}).search(data).attributes == ("b",)


@pytest.mark.parametrize(("equal_priors", "expected_name"), [(False, "common"), (True, "rare")])
def test_search_favors_a_rare_class_predictor_only_with_equal_priors(equal_priors, expected_name):
    reduct = EntropyReduct(equal_priors=equal_priors).search(make_imbalanced_table())

    assert reduct.picks[0] == expected_name


def test_validate_uses_balanced_accuracy_for_imbalanced_classes():
    result = EntropyReduct().validate(make_imbalanced_table())

    assert (result.score, result.guessing) == ("balanced accuracy", pytest.approx(1 / 3))
