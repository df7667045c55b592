"""Tables with dependent rows under any column name, and their nearest counterexamples."""

import numpy as np
import pandas as pd
import pytest
from Orange.classification import LogisticRegressionLearner, MajorityLearner
from Orange.data import ContinuousVariable, Domain, Table
from Orange.ensembles.stack import StackedFitter
from Orange.evaluation import CA, testing
from Orange.regression import LinearRegressionLearner
from scipy.stats import f_oneway

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalDataError,
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPNNLearner,
    IntervalRulesLearner,
    aggregate_intervals,
    examine_intervals,
    pair_intervals,
    validate_intervals,
)
from orangecontrib.intervalrough.core.dataset import AttributeKind, Target
from orangecontrib.intervalrough.core.model_selection.dependence import DependenceTest
from orangecontrib.intervalrough.data.table.subject_folds import (
    FOLD_COLUMN_NAME,
    find_fold_variable,
)

from .helpers.pairing import get_panel_names
from .helpers.panel_tables import make_random_label_panel, make_random_walk_panel
from .helpers.synthetic_tables import encode_yes_no
from .helpers.tables import make_categorical_column, make_interval_columns, make_raw_table

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")


def add_category(table, name, codes):
    return table.add_column(*make_categorical_column(name, [f"k{code}" for code in codes]))


def format_dates(days):
    dates = pd.Timestamp("2022-01-01") + pd.to_timedelta(days, "D")
    return ["" if pd.isna(date) else date.strftime("%Y-%m-%d") for date in dates]


def make_subject_table(
    name, subject_count=30, seed=0, *, noise=0.2, flipped_count=0, has_dates=False, is_numeric=False
):
    """Return 300 raw rows whose class is a coin flip per subject."""
    rng = np.random.default_rng(seed)
    subjects = np.arange(subject_count).repeat(300 // subject_count)
    is_ill = (rng.permutation(subject_count) % 2 == 0)[subjects]
    is_ill[rng.choice(300, flipped_count, replace=False)] ^= True
    centers = rng.normal(size=(4, subject_count))[:, subjects] + noise * rng.normal(size=(4, 300))
    columns = make_interval_columns(centers, rng)
    if has_dates:
        columns["date"] = format_dates(7 * (np.arange(300) % (300 // subject_count)))
    if is_numeric:
        return make_raw_table(columns | {name: subjects + 101.0}, encode_yes_no(is_ill))
    return add_category(make_raw_table(columns, encode_yes_no(is_ill)), name, subjects)


def make_maker_table(maker_effect, seed=0):
    """Return cars whose features identify the maker, and whose price depends on a0."""
    rng, makers = np.random.default_rng(seed), np.arange(20).repeat(15)
    centers = rng.normal(size=(3, 20))[:, makers] + 0.2 * rng.normal(size=(3, 300))
    price = centers[0] + maker_effect * rng.normal(size=20)[makers] + 0.5 * rng.normal(size=300)
    table = make_raw_table(make_interval_columns(centers, rng) | {"price": price})
    return pair_intervals(add_category(table, "maker", makers), target="price")


@pytest.mark.parametrize("name", ["site", "cow", "batch", "patient"])
@pytest.mark.parametrize("subject_count", [4, 30, 100])
@pytest.mark.parametrize("is_numeric", [False, True], ids=["labels", "numbers"])
def test_coin_flip_groups_are_the_subject_under_any_name(name, subject_count, is_numeric):
    data = pair_intervals(make_subject_table(name, subject_count, is_numeric=is_numeric))

    assert get_panel_names(data) == (name, None)
    assert data.domain[name] in data.domain.metas


@pytest.mark.slow
@pytest.mark.parametrize(("subject_count", "noise"), [(4, 0.2), (30, 0.2), (30, 1), (30, 10)])
def test_coin_flip_groups_give_no_unqualified_claim_of_skill(subject_count, noise):
    headlines = [
        validate_intervals(
            pair_intervals(make_subject_table("cow", subject_count, seed, noise=noise)),
            LogisticRegressionLearner(),
        ).verdict.headline
        for seed in range(10)
    ]

    assert sum("clearly beats" in headline for headline in headlines) <= 1


@pytest.mark.parametrize("name", ["device", "cow"])
def test_category_that_is_the_only_predictor_stays_a_feature(name):
    rng, devices = np.random.default_rng(0), np.arange(400) % 5
    classes = encode_yes_no((devices < 2) ^ (rng.random(400) < 0.08))
    table = make_raw_table(make_interval_columns(rng.normal(size=(3, 400)), rng), classes)

    data = pair_intervals(add_category(table, name, devices))
    result = validate_intervals(data, LogisticRegressionLearner())

    assert get_panel_names(data) == (None, None)
    assert CA(result.results)[0] > 0.88
    assert result.new_value_scores is None


def test_integer_quantity_that_determines_the_class_stays_a_feature():
    rng = np.random.default_rng(0)
    rating = rng.integers(1, 11, 400).astype(float)
    columns = make_interval_columns(rating + 1.5 * rng.normal(size=(3, 400)), rng)

    data = pair_intervals(make_raw_table(columns | {"rating": rating}, encode_yes_no(rating > 5)))

    assert get_panel_names(data) == (None, None)
    assert validate_intervals(data, LogisticRegressionLearner()).new_value_scores is None


@pytest.mark.parametrize("is_sorted", [False, True], ids=["shuffled", "sorted"])
@pytest.mark.parametrize("name", ["cancel_date", "last_login"])
def test_date_that_follows_from_the_class_is_neither_time_nor_feature(name, is_sorted):
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(3, 400))
    has_churned = centers[0] + rng.normal(size=400) > 0
    active_days = np.nan if name == "cancel_date" else rng.integers(330, 365, 400)
    days = np.where(has_churned, rng.integers(0, 330, 400), active_days)
    columns = make_interval_columns(centers, rng) | {name: format_dates(days)}
    table = make_raw_table(columns, encode_yes_no(has_churned))

    data = pair_intervals(table[days.argsort()] if is_sorted else table)

    assert get_panel_names(data) == (None, None)
    assert data.domain[name] in data.domain.metas


@pytest.mark.parametrize("name", ["last_login", "tick"])
def test_time_of_random_walks_is_detected_under_any_name(name):
    rng = np.random.default_rng(0)
    walks = rng.normal(size=(5, 360)).cumsum(axis=1)
    is_date = name == "last_login"
    times = format_dates(rng.integers(1, 9, 360).cumsum()) if is_date else np.arange(360.0)
    table = make_raw_table(make_interval_columns(walks[1:], rng) | {name: times, "y": walks[0]})

    data = pair_intervals(table[rng.permutation(360)] if is_date else table, target="y")

    assert get_panel_names(data) == (None, name)


def test_row_number_of_a_table_sorted_by_a_feature_is_not_the_time():
    rng = np.random.default_rng(0)
    size = np.sort(rng.normal(size=360))
    columns = {"tick": np.arange(360.0), "size": size, "y": size + 0.2 * rng.normal(size=360)}

    assert get_panel_names(pair_intervals(make_raw_table(columns), target="y")) == (None, None)


@pytest.mark.parametrize(
    ("flipped_count", "expected"), [(0, "subjects"), (1, "subjects"), (9, "subjects"), (90, "time")]
)
def test_split_switches_to_time_only_if_the_target_varies_within_subjects(flipped_count, expected):
    table = make_subject_table("patient", flipped_count=flipped_count, has_dates=True)

    assert validate_intervals(pair_intervals(table), MajorityLearner()).split == expected


@pytest.mark.slow
def test_one_changed_label_selects_no_attribute():
    tables = [make_subject_table("cow", 30, i, flipped_count=1, has_dates=True) for i in range(10)]

    assert sum(bool(EntropyReduct().search(pair_intervals(t)).attributes) for t in tables) <= 2


def test_feature_that_could_be_the_subject_is_scored_for_known_and_new_values():
    data = make_maker_table(maker_effect=3)

    result = validate_intervals(data, IntervalKNNLearner())

    expected = validate_intervals(pair_intervals(data, subject="maker"), IntervalKNNLearner())
    assert data.domain["maker"] in data.domain.attributes
    assert result.split == "rows"
    assert result.new_value_scores.get_column("Mean error")[0] == pytest.approx(
        expected.scores.get_column("Mean error")[0]
    )
    assert "only for known values of 'maker'" in result.verdict.headline
    assert "new values of 'maker'" in " ".join(result.verdict.details)


def test_ordinary_categories_get_no_second_score():
    result = validate_intervals(pair_intervals(Table("heart_disease")), MajorityLearner())

    assert result.new_value_scores is None


def test_text_label_that_leaks_is_scored_for_new_values():
    data = make_maker_table(maker_effect=3)
    *features, maker = data.domain.attributes
    data = data.transform(Domain(features, data.domain.class_var, [maker]))

    assert validate_intervals(data, LinearRegressionLearner()).new_values.feature_name == "maker"


def test_icc_equals_one_way_anova():
    rng, keys = np.random.default_rng(0), np.arange(12.0).repeat(5)
    classes = (rng.normal(size=12).repeat(5) + rng.normal(size=60) > 0).astype(int)
    f_statistic = f_oneway(*classes.reshape(12, 5)).statistic

    test = DependenceTest([], Target(AttributeKind.CATEGORY, classes), 60)

    assert test.measure_groups(keys, "").icc == pytest.approx((f_statistic - 1) / (f_statistic + 4))


def test_summary_omits_the_score_for_new_values_if_it_does_not_differ():
    result = validate_intervals(make_maker_table(maker_effect=0), LinearRegressionLearner())

    assert result.new_value_scores is not None
    assert "maker" not in str(result)


@pytest.mark.parametrize(
    "learner", [IntervalKernelLearner, IntervalKNNLearner, IntervalPNNLearner, IntervalRulesLearner]
)
@pytest.mark.parametrize(
    "validation", [testing.CrossValidation(k=3), testing.ShuffleSplit(n_resamples=2)]
)
def test_orange_validation_that_splits_a_subject_fails(learner, validation):
    [error] = validation(pair_intervals(make_subject_table("cow")), [learner()]).failed

    assert isinstance(error, IntervalDataError)
    assert "'cow'" in str(error) and f"'{FOLD_COLUMN_NAME}'" in str(error)


def test_orange_validation_on_test_data_fails_only_for_shared_subjects():
    data, validation = pair_intervals(make_subject_table("cow")), testing.TestOnTestData()

    assert validation(data[::2], data[1::2], [IntervalKNNLearner()]).failed[0]
    assert not validation(data[:200], data[200:], [IntervalKNNLearner()]).failed[0]


def test_orange_validation_accepts_later_periods_of_known_subjects():
    data, validation = make_random_walk_panel(), testing.TestOnTestData()
    is_late = data.get_column("week") > 30

    assert not validation(data[~is_late], data[is_late], [IntervalKNNLearner()]).failed[0]
    assert validation(data[is_late], data[~is_late], [IntervalKNNLearner()]).failed[0]


def test_orange_validation_fails_if_a_preprocessor_drops_the_subject():
    def drop_metas(table):
        return table.transform(Domain(table.domain.attributes, table.domain.class_var))

    data = make_random_label_panel()

    assert testing.CrossValidation(k=2)(data, [IntervalKNNLearner()], drop_metas).failed[0]


def test_orange_validation_accepts_unmarked_rows_training_data_and_stacking():
    table, learners = make_subject_table("cow"), [IntervalKNNLearner()]
    data = pair_intervals(table)

    assert not testing.CrossValidation(k=2)(pair_intervals(table, subject=""), learners).failed[0]
    assert not testing.TestOnTrainingData()(data, learners).failed[0]
    assert len(StackedFitter(learners, k=2)(data)(data)) == len(data)


@pytest.mark.parametrize(
    ("subject_count", "is_numeric", "expected_name"),
    [(30, False, FOLD_COLUMN_NAME), (10, True, FOLD_COLUMN_NAME), (10, False, "cow")],
)
@pytest.mark.parametrize("is_aggregated", [False, True], ids=["paired", "aggregated"])
def test_cross_validation_by_feature_holds_out_subjects(
    subject_count, is_numeric, expected_name, is_aggregated
):
    table = make_subject_table("cow", subject_count, is_numeric=is_numeric)
    data = aggregate_intervals(table, ["cow"], block=2) if is_aggregated else pair_intervals(table)
    feature = find_fold_variable(data.domain)

    results = testing.CrossValidationFeature(feature=feature)(data, [IntervalKNNLearner()])

    assert feature.name == expected_name and feature in data.domain.metas
    assert not results.failed[0]
    assert CA(results)[0] < 0.8


def test_fold_column_is_rebuilt_and_never_duplicated():
    data = pair_intervals(make_subject_table("cow"))

    assert pair_intervals(data).domain.metas == data.domain.metas
    assert FOLD_COLUMN_NAME not in pair_intervals(data, subject="").domain
    assert FOLD_COLUMN_NAME not in aggregate_intervals(data, ["cow"]).domain


def test_subject_is_detected_in_a_sample_of_a_large_table():
    rng = np.random.default_rng(0)
    subjects = rng.permutation(np.arange(10_000).repeat(4))
    centers = rng.normal(size=(3, 10_000))[:, subjects] + 0.1 * rng.normal(size=(3, 40_000))
    table = make_raw_table(make_interval_columns(centers, rng), encode_yes_no(subjects % 2 == 0))

    result = examine_intervals(table.add_column(ContinuousVariable("cow"), subjects.astype(float)))

    assert get_panel_names(result.table) == ("cow", None)
