"""The Orange interface of the KNN and PNN learners and models. Each test runs on both."""

import copy
import pickle
import re

import numpy as np
import pytest
from Orange.classification import KNNLearner
from Orange.data import Table
from Orange.evaluation import AUC, CA, CrossValidation
from Orange.preprocess import Impute
from pytest import approx

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDataError,
    IntervalKNNLearner,
    IntervalPNNLearner,
    Pair,
    pair_intervals,
)

from .helpers.tables import (
    HIGH_INTERVAL,
    LOW_INTERVAL,
    copy_and_modify,
    load_cancer_table,
    make_classification_table,
    make_duplicate_row_indices,
    make_interval_table,
    make_raw_table,
)

pytestmark = pytest.mark.parametrize("learner_type", [IntervalKNNLearner, IntervalPNNLearner])

HYPERPARAMETER_NAMES = {IntervalKNNLearner: "k", IntervalPNNLearner: "sigma"}


def make_two_row_table(classes="AB"):
    return make_interval_table({"a": [LOW_INTERVAL, HIGH_INTERVAL]}, classes)


def predict_labels(model, table):
    """Return the predicted one-letter class labels as one string."""
    return "".join(model.domain.class_var.values[int(code)] for code in model(table))


def compute_test_accuracy(model, table):
    return (model(table) == table.Y).mean()


def test_model_of_single_class_predicts_probability_one(learner_type):
    model = learner_type()(make_two_row_table("AA"))

    assert model(make_raw_table({"a": [(3, 4)]}), model.Probs).tolist() == [[1]]


def test_model_prediction_does_not_depend_on_other_query_rows(learner_type):
    model = learner_type()(make_interval_table({"a": [(0, 1), (100, 101)]}, "AB"))

    single = model(make_raw_table({"a": [(90, 91)]}), model.Probs)
    batch = model(make_raw_table({"a": [(90, 91), (-1e6, 1e9), (2, 3)]}), model.Probs)

    assert single.argmax() == 1
    assert batch[0] == approx(single[0])


def test_model_distinguishes_intervals_with_equal_centers_by_width(learner_type):
    model = learner_type()(make_interval_table({"a": [(0, 10), (4, 6)]}, "AB"))

    assert predict_labels(model, make_raw_table({"a": [(4, 6), (6, 4)]})) == "BB"


@pytest.mark.parametrize("row_order", [[0, 1], [1, 0]])
def test_model_splits_probability_between_equidistant_rows(learner_type, row_order):
    model = learner_type(1)(make_interval_table({"a": [(0, 1), (4, 5)]}, "AB")[row_order])

    assert model(make_raw_table({"a": [(2, 3)]}), model.Probs)[0] == approx([0.5, 0.5])


def test_model_predicts_class_prior_for_row_without_values(learner_type):
    intervals = [LOW_INTERVAL] * 3 + [HIGH_INTERVAL] * 2
    model = learner_type()(make_interval_table({"a": intervals}, ["A", "A", "A", "B", None]))

    probabilities = model(make_raw_table({"a": [(np.nan, np.nan)]}), model.Probs)

    assert probabilities[0] == approx([0.75, 0.25])


def test_model_keeps_probability_column_of_class_absent_from_training(learner_type):
    data = make_interval_table({"a": [LOW_INTERVAL, (4, 5), HIGH_INTERVAL]}, "ABC")

    model = learner_type()(data[[0, 2]])

    assert model(data, model.Probs)[:, 1].tolist() == [0, 0, 0]


@pytest.mark.slow
def test_learner_with_reduct_preprocessor_is_accurate_in_cross_validation(learner_type):
    learner = learner_type(preprocessors=EntropyReduct())

    results = CrossValidation(k=5)(load_cancer_table(), [learner])

    assert CA(results)[0] > 0.92
    assert AUC(results)[0] > 0.96


@pytest.mark.slow
def test_weighted_learner_finds_informative_attributes_and_improves_accuracy(learner_type):
    data = make_classification_table(600, 25)
    train, test = data[:300], data[300:]

    unweighted, weighted = learner_type()(train), learner_type(weighted=True)(train)

    weights = weighted.attribute_weights
    assert set(sorted(weights, key=weights.get)[-2:]) == {"a0", "a1"}
    assert np.mean(list(weights.values())) == approx(1)
    assert compute_test_accuracy(weighted, test) > compute_test_accuracy(unweighted, test)
    assert unweighted.attribute_weights is None


@pytest.mark.slow
@pytest.mark.parametrize("parameters", [{}, {"weighted": True}, {"distance": "iu"}])
def test_pickled_model_with_preprocessor_predicts_same_probabilities(learner_type, parameters):
    data = load_cancer_table()
    model = copy.deepcopy(learner_type(preprocessors=[EntropyReduct()], **parameters))(data[:200])

    restored = pickle.loads(pickle.dumps(model))

    assert restored(data, model.Probs) == approx(model(data, model.Probs))


def test_learner_repr_lists_non_default_parameters(learner_type):
    assert repr(learner_type(distance="iu")) == f"{learner_type.__name__}(distance='iu')"


def test_model_repr_contains_training_row_count(learner_type):
    assert "2 rows" in repr(learner_type()(make_two_row_table()))


def test_model_accepts_instance_array_and_list(learner_type):
    data = make_two_row_table()

    model = learner_type()(data)

    assert model(data[1]) == 1
    assert model(data.X).tolist() == [0, 1]
    assert model([9, 10]) == 1


# Each case has the training header, the training cells of classes A and B, and a new file whose
# first two rows belong to A and B.
RAW_FILE_CASES = {
    "swapped columns": ("a_min,a_max", "0.5,1.5", "9.5,10.5", "a_max,a_min\n2,1\n10,9\n"),
    "text column": ("a_min,a_max", "0.5,1.5", "9.5,10.5", "a_min,a_max\n1,2\n9,10\nn/a,\n"),
    "categorical columns": ("a_min,a_max", "0,0", "1,1", "a_min,a_max\n0,0\n1,1\n"),
    "uppercase header": ("a_min,a_max", "0.5,1.5", "9.5,10.5", "A_MIN,A_MAX\n0.1,2.5\n9.1,9.5\n"),
    "interval cells": ("a", "1-2 kg", "9-10 kg", "a,x\n1.5-3 kg,1\n8 to 12 kg,2\n"),
    "numeric cells": ("a", "1-2", "9-10", "a,x\n1.5,1\n9.5,2\n"),
    "decimal commas": ("a", "1.5-2", "9.5-10", 'a,x\n"1,25-2,5",1\n"9,125-9,75",2\n'),
    "mean and deviation": ("a mean,a sd", "1.5,0.5", "9.5,0.5", "a sd,a mean\n0.2,2\n0.3,9\n"),
    "unseen sets": ("a", '"{x, y}"', '"{z}"', 'a,x\n"{y, w}",1\n"{w, z}",2\n'),
    "dates": (
        "a",
        "2020-01-01 to 2020-02-01",
        "2024-01-01 to 2024-03-01",
        "a,x\n2020-03-01 to 2020-04-01,1\n2023-11-01 to 2024-01-01,2\n",
    ),
}


@pytest.mark.parametrize("case", RAW_FILE_CASES)
def test_pickled_model_predicts_from_raw_file(learner_type, case, read_text_as_intervals, tmp_path):
    header, cells_a, cells_b, query_text = RAW_FILE_CASES[case]
    train = read_text_as_intervals(f"{header},class\n{cells_a},A\n{cells_b},B\n", "class")
    (tmp_path / "new.csv").write_text(query_text)
    queries = Table(str(tmp_path / "new.csv"))

    model = pickle.loads(pickle.dumps(learner_type()(train)))

    assert model(queries, model.Probs)[:2].diagonal().min() > 0.5
    if case != "numeric cells":  # plain numbers cannot be paired
        assert predict_labels(model, pair_intervals(queries))[:2] == "AB"


def test_model_applies_margin_pair_and_imputer_to_raw_rows(learner_type):
    raw_table = make_raw_table({"a": [1.0, 2, 9, 10, np.nan]}, "AABBB")
    train = pair_intervals(raw_table, [Pair("a", ("a",), "margin", 1)])

    model = learner_type(1, preprocessors=Impute())(train)

    assert predict_labels(model, make_raw_table({"a": ["1,5", "9,5"]})) == "AB"


def test_model_error_names_absent_column(learner_type):
    intervals = [LOW_INTERVAL, HIGH_INTERVAL]
    model = learner_type()(make_interval_table({"a": intervals, "b": intervals}, "AB"))

    with pytest.raises(IntervalDataError, match="no column 'b_lo'"):
        model(make_raw_table({"a": [LOW_INTERVAL]}))


@pytest.mark.parametrize("value", [0, -1, "3", np.nan])
def test_learner_error_names_invalid_hyperparameter_and_value(learner_type, value):
    pattern = rf"^{HYPERPARAMETER_NAMES[learner_type]}\b.* {re.escape(repr(value))}\."

    with pytest.raises(IntervalDataError, match=pattern):
        learner_type(value)(make_two_row_table())


def test_learner_can_be_pickled_after_preprocess(learner_type):
    learner = learner_type(preprocessors=EntropyReduct())

    learner.preprocess(make_classification_table(20, 2))

    assert pickle.loads(pickle.dumps(learner)).preprocessors == (EntropyReduct(),)


def test_learner_params_rebuild_equal_learner(learner_type):
    learner = learner_type(distance="iu", preprocessors=EntropyReduct())

    assert repr(learner_type(**learner.params)) == repr(learner)
    assert all(parameter.name in learner.params for parameter in learner.fitted_parameters)


@pytest.mark.slow
def test_learner_accuracy_is_robust_to_nearly_empty_training_rows(learner_type):
    data = make_classification_table(1500, 10, informative_count=10, seed=1, class_separation=0.7)
    train, test = data[:500], data[500:]
    incomplete_train = copy_and_modify(train, lambda X: X[:20, 2:].fill(np.nan))

    complete_accuracy, incomplete_accuracy = (
        compute_test_accuracy(learner_type()(table), test) for table in (train, incomplete_train)
    )

    assert incomplete_accuracy > complete_accuracy - 0.02 > 0.75


@pytest.mark.slow
def test_learner_is_as_accurate_as_orange_knn_with_half_of_values_missing(learner_type):
    is_missing = np.random.default_rng(0).random((569, 10)).repeat(2, axis=1) < 0.5
    data = copy_and_modify(load_cancer_table(), lambda X: np.putmask(X, is_missing, np.nan))

    accuracy, orange_accuracy = CA(CrossValidation(k=5)(data, [learner_type(), KNNLearner()]))

    assert accuracy >= orange_accuracy


def test_learner_tuning_is_invariant_to_tripled_rows_and_stable_under_duplicates(learner_type):
    data = make_classification_table(120, 4, class_separation=1)

    expected, tripled, partly_duplicated = (
        getattr(learner_type()(data[row_indices]), HYPERPARAMETER_NAMES[learner_type])
        for row_indices in make_duplicate_row_indices(len(data))
    )

    assert tripled == approx(expected)
    # A duplicate that leaked into the tuning would select the smallest candidate.
    assert 0.5 < partly_duplicated / expected < 2


def test_equal_priors_improve_balanced_test_accuracy_after_imbalanced_training(learner_type):
    data = make_classification_table(1600, 2, class_separation=1)
    train, test = data[[i for i in range(1000) if i % 2 == 0 or i < 60]], data[1000:]

    default_accuracy, equal_priors_accuracy = (
        compute_test_accuracy(learner_type(equal_priors=equal_priors)(train), test)
        for equal_priors in (False, True)
    )

    assert equal_priors_accuracy > default_accuracy + 0.05
