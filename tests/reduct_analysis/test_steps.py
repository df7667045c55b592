"""`compute_steps` and `build_step_table`, against Dai's Example 2 and the reference."""

from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from orangecontrib.intervalrough import EntropyReduct, IntervalDataError
from orangecontrib.intervalrough.core.reducts.consistency import find_consistent_alpha
from orangecontrib.intervalrough.data.table.arrays import build_dataset

from ..helpers.reference import ReferenceReduction
from ..helpers.tables import (
    HIGH_INTERVAL,
    LOW_INTERVAL,
    load_cancer_table,
    load_houses_table,
    load_worked_example,
    make_classification_table,
    make_interval_table,
    make_regression_table,
)

DAI = EntropyReduct(0.8, "rbd", preserve="entropy")
PARAMETERS_BY_CRITERION = {
    "entropy": {"preserve": "entropy"},
    "decisions": {"preserve": "decisions"},
    "positive": {"preserve": "positive_region"},
    "rows": {"mode": "ivis"},
}


def make_random_case(seed):
    """Return a table with ties and missing values, its reference columns, and its classes."""
    rng = np.random.default_rng(seed)
    bounds = np.sort(rng.integers(0, 7, (4, 12, 2))).astype(float)
    bounds[1, 2] = bounds[2, 5] = np.nan
    classes = [*rng.choice(list("ABC"), 3), None, *rng.choice(list("ABC"), 8)]
    columns = [
        ("interval", [None if np.isnan(lo) else (int(lo), int(hi)) for lo, hi in cells])
        for cells in bounds
    ]
    return make_interval_table(dict(zip("abcd", bounds)), classes), columns, classes


def test_steps_match_example_2_of_dai():
    first, second = DAI.compute_steps(load_worked_example())

    assert (first.attribute, second.attribute) == ("c", "a")
    assert first.candidate_entropies == approx({"a": 3.9512, "b": 2.9387, "c": 2.8113}, abs=1e-4)
    assert second.candidate_entropies == {"a": 0, "b": 0}
    assert (first.tied_attributes, second.tied_attributes) == ((), ("b",))
    assert (first.neighborhoods[0], second.neighborhoods[0]) == ([0, 5, 7], [0, 5])


def test_step_tables_match_example_2_of_dai():
    data = load_worked_example()

    degrees = DAI.build_step_table(data, "similarity", "a").X[0]
    neighborhoods = DAI.build_step_table(data, "neighborhoods", ["a"])
    candidates = DAI.build_step_table(data)

    expected = [1, 0.6448, 0.9425, 0.8207, 0.5655, 0.9701, 0.8253, 0.7345]
    assert degrees == approx(expected, abs=1e-4)
    assert neighborhoods.metas[0].tolist() == ["u1", "D1", "{u1, u3, u4, u6, u7}"]
    assert candidates.get_column("Outcome").tolist() == ["", "", "selected", "selected", "tied"]


@pytest.mark.parametrize("measure", ["rank", "rbd", "pd", "iu"])
@pytest.mark.parametrize("criterion", [*PARAMETERS_BY_CRITERION, "covering"])
def test_steps_match_the_reference(measure, criterion):
    data, columns, classes = make_random_case(len(measure + criterion))
    parameters = PARAMETERS_BY_CRITERION.get(criterion, {"mode": "covering"})
    reference_criterion = criterion.replace("covering", "positive")
    reference = ReferenceReduction(
        columns, classes, reference_criterion, measure, 0.7, criterion == "covering"
    )

    steps = EntropyReduct(0.7, measure, **parameters).compute_steps(data)

    selected, _, reduct = reference.search_reduct()
    assert [step.attribute for step in steps] == ["abcd"[index] for index in selected] != []
    assert [step.is_kept for step in steps] == [index in reduct for index in selected]
    for count, step in enumerate(steps):
        assert step.candidate_entropies == approx(
            {
                name: reference.compute_entropy([*selected[:count], index])
                for index, name in enumerate("abcd")
                if index not in selected[:count]
            }
        )
        expected, rows = [[] for _ in classes], reference.row_indices
        for row, members in zip(rows, reference.compute_neighborhoods(selected[: count + 1])):
            expected[row] = sorted(rows[member] for member in members)
        assert list(step.neighborhoods) == expected


@pytest.mark.parametrize("measure", ["rank", "rbd", "pd", "iu"])
def test_similarity_above_alpha_gives_the_neighborhoods(measure):
    data, reducer = make_random_case(0)[0], EntropyReduct(0.551, measure, "ivis", keep=["b"])

    degrees = reducer.build_step_table(data, "similarity", "b").X

    assert np.isnan(degrees[2]).all()
    expected = [np.flatnonzero(~(row <= 0.551)).tolist() for row in degrees]
    assert list(reducer.compute_steps(data)[0].neighborhoods) == expected


def test_set_inclusion_of_1_gives_the_covering_neighborhoods():
    data, reducer = load_houses_table(), EntropyReduct(mode="covering", keep=["structure"])

    degrees = reducer.build_step_table(data, "similarity", "structure").X

    expected = [np.flatnonzero(row == 1).tolist() for row in degrees]
    assert list(reducer.compute_steps(data)[0].neighborhoods) == expected


@pytest.mark.parametrize("criterion", PARAMETERS_BY_CRITERION)
def test_minimal_hitting_sets_of_the_discernibility_matrix_are_the_reducts(criterion):
    data = make_random_case(1)[0]
    reducer = EntropyReduct(0.65, "rbd", **PARAMETERS_BY_CRITERION[criterion])

    cells = reducer.build_step_table(data, "discernibility").metas[:, 1:].ravel()

    entries = [set(cell.split(", ")) for cell in cells if cell not in ("", "∅")]
    subsets = [set(names) for size in range(5) for names in combinations("abcd", size)]
    hitting_sets = [subset for subset in subsets if all(subset & entry for entry in entries)]
    expected = [each for each in hitting_sets if not any(other < each for other in hitting_sets)]
    assert list(map(set, reducer.all_reducts(data))) == expected


def test_step_tables_show_an_inconsistent_pair():
    data = make_interval_table({"a": [LOW_INTERVAL, LOW_INTERVAL, HIGH_INTERVAL]}, "ABB")

    approximations = DAI.build_step_table(data, "approximations")

    assert approximations.metas[:, 2:].tolist() == [
        ["{}", "{Row 1, Row 2}"],
        ["{Row 3}", "{Row 1, Row 2, Row 3}"],
        ["{Row 3}", "{Row 1, Row 2, Row 3}"],
    ]
    assert approximations.X[:, 0] == approx([0, 1 / 3, 1 / 3])
    assert DAI.build_step_table(data, "discernibility").metas[0, 1:].tolist() == ["", "∅", "a"]
    assert np.isnan(find_consistent_alpha(build_dataset(data), DAI.build_settings()))


def test_find_consistent_alpha_returns_the_lowest_hundredth():
    data = load_cancer_table()

    alpha = find_consistent_alpha(build_dataset(data), DAI.build_settings())

    assert EntropyReduct(alpha, "rbd", preserve="entropy").search(data).consistent
    assert not EntropyReduct(alpha - 0.01, "rbd", preserve="entropy").search(data).consistent


def make_xor_table():
    values = np.random.default_rng(0).normal(size=(5, 300))
    classes = np.where(values[1] * values[3] > 0, "A", "B")
    return make_interval_table(dict(zip("abcde", values)), classes)


@pytest.mark.parametrize(
    "make_table", [load_cancer_table, make_xor_table, lambda: make_regression_table(80)]
)
def test_steps_of_the_predictive_search_follow_its_trace(make_table):
    data = make_table()

    steps, reduct = EntropyReduct().compute_steps(data), EntropyReduct().search(data)

    assert tuple(step.attribute for step in steps if step.is_kept) == reduct.attributes != ()
    for index, step in enumerate(steps[: reduct.prefix_length]):
        assert len(step.candidate_entropies) == len(reduct.scores) - index
        assert step.candidate_entropies[step.attribute] == reduct.trace[index + 1]


def test_matrices_are_rejected_above_300_rows():
    data = make_classification_table(301, 2)

    assert len(DAI.build_step_table(data[:300], "approximations")) == 3
    assert len(DAI.build_step_table(data, "neighborhoods")) == 301
    with pytest.raises(IntervalDataError, match="up to 300 rows"):
        DAI.build_step_table(data, "discernibility")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [(["matrix"], "kind"), (["neighborhoods", ["z"]], "'z'"), (["similarity"], "one name")],
)
def test_build_step_table_rejects_invalid_arguments(arguments, expected):
    with pytest.raises(IntervalDataError, match=expected):
        DAI.build_step_table(load_worked_example(), *arguments)
