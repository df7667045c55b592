"""`compare_reducts`, against Orange's cross-validation and `validate_intervals`."""

import numpy as np
import pytest
from Orange.classification import TreeLearner
from Orange.evaluation import CA, LeaveOneOut
from pytest import approx

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDataError,
    IntervalKNNLearner,
    IntervalPNNLearner,
    compare_reducts,
    validate_intervals,
)

from .helpers.panel_tables import add_panel_columns
from .helpers.tables import load_worked_example, make_classification_table, make_regression_table


def test_leave_one_out_matches_orange_for_each_combination():
    data, learners = make_classification_table(14, 4), [IntervalKNNLearner(1), TreeLearner()]

    table = compare_reducts(
        data, [0.5, 0.8], ["rbd", "iu"], learners, preserve="entropy", folds="leave-one-out"
    )

    reducers = [
        EntropyReduct(alpha, measure, preserve="entropy")
        for measure in ("rbd", "iu")
        for alpha in (0.5, 0.8)
    ]
    expected = [CA(LeaveOneOut()(data, learners, preprocessor=reducer)) for reducer in reducers]
    assert table.get_column("Accuracy") == approx(np.ravel(expected))
    expected_sizes = [len(reducer.search(data).attributes) for reducer in reducers]
    assert table.get_column("Reduct size")[::2].tolist() == expected_sizes
    assert [str(table[6][name]) for name in ("α", "Measure", "Learner")] == [
        "0.8",
        "iu",
        "Interval KNN",
    ]


@pytest.mark.parametrize("data", [make_classification_table(60, 4), make_regression_table(60)])
def test_five_folds_match_validate_intervals(data):
    table = compare_reducts(data, 0.7)

    name = table.domain.attributes[3].name
    scores = validate_intervals(data, IntervalPNNLearner(), EntropyReduct()).scores
    assert [table[0][name], table[0][f"{name} (guessing)"]] == approx(scores.get_column(name))


def test_selection_inside_the_folds_finds_no_skill_in_noise():
    data = make_classification_table(60, 200, informative_count=0)

    table = compare_reducts(data, [0.7], ["rbd"], preserve="entropy", max_attributes=2)

    assert table[0]["Accuracy"] - table[0]["Accuracy (margin)"] < 0.5


def test_default_alphas_suit_each_measure():
    table = compare_reducts(load_worked_example(), measures=["rbd", "pd"], folds=2)

    rbd_alphas, pd_alphas = table.get_column("α").reshape(2, -1)
    assert 0.95 in rbd_alphas and {0.2, 0.3, 0.4} <= set(pd_alphas)


def test_score_without_selection_omits_excluded_attributes():
    data = make_classification_table(60, 3, informative_count=1, class_separation=10)

    assert compare_reducts(data, 0.7, exclude=["a0"])[0]["Accuracy (no selection)"] < 0.7
    assert EntropyReduct(exclude=["a0"]).validate(data).baseline < 0.7


def test_leave_one_out_is_rejected_for_a_time_series():
    data = add_panel_columns(make_classification_table(40, 2), times=np.arange(40))

    with pytest.raises(IntervalDataError, match="folds must be 5"):
        compare_reducts(data, 0.7, folds="leave-one-out")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("folds", 1), ("folds", "loo"), ("alphas", []), ("alphas", [2]), ("alpha", 0.5)),
        *(("measures", ["cosine"]), ("learners", ["knn"])),
    ],
)
def test_compare_reducts_names_an_invalid_parameter(name, value):
    with pytest.raises(IntervalDataError, match=name.removesuffix("s")):
        compare_reducts(load_worked_example(), **{name: value})
