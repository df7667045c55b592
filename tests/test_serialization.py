"""Pickled models: round trips, the stored keys, and the models of release 0.3.0."""

import io
import lzma
import pickle
from pathlib import Path

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.intervalrough import (
    IntervalDataError,
    IntervalDistance,
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPCA,
    IntervalPNNLearner,
    IntervalRulesLearner,
    pair_intervals,
)

RELEASED_MODELS_PATH = Path(__file__).parent / "saved" / "0.3.0" / "tied_models.pkl.xz"
LEARNERS = {
    "knn": IntervalKNNLearner(),
    "fixed knn": IntervalKNNLearner(k=3),
    "weighted knn": IntervalKNNLearner(k=4, weighted=True, equal_priors=True),
    "pnn": IntervalPNNLearner(),
    "fixed pnn": IntervalPNNLearner(sigma=0.5, distance="iu"),
    "kernel": IntervalKernelLearner(),
    "rules": IntervalRulesLearner(),
    "exact rules": IntervalRulesLearner(exact=True),
}
CASES = [
    (name, target)
    for name in LEARNERS
    for target in ("class", "price")
    if (name, target) != ("exact rules", "price")
]


def make_tied_table(seed, target, row_count=90, panel_role=None):
    """Return integer features with missing values, duplicate rows and a 25-valued category.

    `RELEASED_MODELS_PATH` holds predictions for these tables, so their values must not change.
    """
    rng = np.random.default_rng(seed)
    a, b, width = rng.integers(0, 4, (3, row_count)).astype(float)
    shop, label = rng.integers(0, 25, row_count), (a + b + rng.normal(size=row_count)) > 3
    price = np.exp(a / 2 + shop / 25 + rng.normal(0, 0.3, row_count)).round(1)
    X = np.column_stack(
        [a, a + width, b, shop, price, price * 1.5, label, np.arange(row_count) // 6]
    )
    X[rng.random(row_count) < 0.05, :2] = np.nan
    X[rng.random(row_count) < 0.05, 2] = np.nan
    X = np.vstack([X, X[: row_count // 4]])
    variables = [ContinuousVariable(name) for name in ("a_lo", "a_hi", "b")]
    variables.append(DiscreteVariable("shop", [f"shop {index}" for index in range(25)]))
    variables += [ContinuousVariable("price_lo"), ContinuousVariable("price_hi")]
    variables += [DiscreteVariable("class", ["no", "yes"]), ContinuousVariable("group")]
    roles = {"shop": "feature", "group": "meta", "class" if target == "price" else "price": "skip"}
    panel_columns = {"subject": "", "time": ""} | ({panel_role: "group"} if panel_role else {})
    table = Table.from_numpy(Domain(variables), X)
    return pair_intervals(table, target=target, roles=roles, **panel_columns)


def predict_all(model, data):
    """Return the predictions, with the probabilities or the prediction intervals."""
    if model.domain.has_discrete_class:
        return np.column_stack(model(data, model.ValueProbs))
    return np.column_stack([*model.predict_interval(data), *model.predict_band(data)])


def list_pickled_classes(value):
    """Return the classes of this package that the pickle of `value` names."""
    names = set()

    class RecordingUnpickler(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith("orangecontrib"):
                names.add(f"{module.removeprefix('orangecontrib.intervalrough.')}.{name}")
            return super().find_class(module, name)

    RecordingUnpickler(io.BytesIO(pickle.dumps(value))).load()
    return names


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "panel_role"), [(0, None), (1, "subject"), (2, "time")])
@pytest.mark.parametrize(("name", "target"), CASES)
def test_pickle_round_trip_preserves_predictions_and_neighbors(name, target, seed, panel_role):
    model = LEARNERS[name](make_tied_table(seed, target, panel_role=panel_role))
    queries = make_tied_table(seed + 10, target, panel_role=panel_role)

    restored = pickle.loads(pickle.dumps(model))

    np.testing.assert_array_equal(predict_all(restored, queries), predict_all(model, queries))
    np.testing.assert_array_equal(
        restored.explain(queries[:9]).neighbors, model.explain(queries[:9]).neighbors
    )


@pytest.mark.slow
@pytest.mark.parametrize(("name", "target"), CASES)
def test_deserialize_model_does_not_depend_on_ordering_grouping_or_outlier_detection(
    name, target, monkeypatch
):
    model, queries = LEARNERS[name](make_tied_table(0, target)), make_tied_table(1, target)
    expected = predict_all(model, queries)
    pickled_model = pickle.dumps(model)
    core = "orangecontrib.intervalrough.core"
    monkeypatch.setattr(f"{core}.distances.fitted_distance.compute_order_from_ranks", None)
    monkeypatch.setattr(f"{core}.preprocessing.duplicates._detect_duplicates", None)
    monkeypatch.setattr(f"{core}.preprocessing.outliers.get_max_outlier_count", None)
    monkeypatch.setattr(f"{core}.estimators.hot_deck.find_rarely_missing_attributes", None)

    np.testing.assert_array_equal(predict_all(pickle.loads(pickled_model), queries), expected)


def test_deserialize_model_reproduces_predictions_of_release_0_3_0():
    cases = pickle.loads(lzma.decompress(RELEASED_MODELS_PATH.read_bytes()))

    assert len(cases) == 14
    for (name, target, seed), (pickled_model, expected) in cases.items():
        actual = predict_all(pickle.loads(pickled_model), make_tied_table(seed + 10, target))
        np.testing.assert_allclose(actual, expected, atol=1e-7, err_msg=f"{name}, {target}")


def test_migrated_models_keep_their_prediction_intervals_when_saved_again():
    cases = pickle.loads(lzma.decompress(RELEASED_MODELS_PATH.read_bytes()))

    for (name, target, seed), (pickled_model, expected) in cases.items():
        model = pickle.loads(pickle.dumps(pickle.loads(pickled_model)))
        actual = predict_all(model, make_tied_table(seed + 10, target))
        np.testing.assert_allclose(actual, expected, atol=1e-7, err_msg=f"{name}, {target}")


def test_pickles_refer_only_to_modules_with_frozen_paths():
    data = make_tied_table(0, "price")
    learners = [LEARNERS[name] for name in ("knn", "pnn", "kernel", "rules")]
    models = [learner(data) for learner in learners]

    actual = list_pickled_classes([*models, IntervalPCA()(data), IntervalDistance().fit(data)])

    assert {name.rpartition(".")[0] for name in actual} == {
        *("learners", "rule_learner", "projection", "distance", "data.cells", "data.derived")
    }


def test_distance_model_pickle_round_trip_preserves_distances():
    data, queries = make_tied_table(0, "class"), make_tied_table(1, "class")[:20]
    distance = IntervalDistance().fit(data)

    restored = pickle.loads(pickle.dumps(distance))

    np.testing.assert_array_equal(restored(queries), distance(queries))


def test_deserialize_model_rejects_later_format():
    model = LEARNERS["fixed knn"](make_tied_table(0, "class"))
    state = model.__getstate__()
    later_format = state["format"] + 1

    with pytest.raises(IntervalDataError, match=f"later version.*format is {later_format}"):
        model.__setstate__(state | {"format": later_format})
