"""General rules on difficult tables: each rule must hold on new rows, and noise must yield none."""

import pickle
from functools import partial

import numpy as np
import pytest
from pytest import approx

from orangecontrib.intervalrough import IntervalRulesLearner, pair_intervals

from .helpers.synthetic_tables import (
    add_subject_column,
    encode_yes_no,
    make_bernoulli_table,
    make_censored_doses,
    make_noise_table,
    make_numeric_target_table,
    make_patient_table,
    make_random_walk_table,
)
from .helpers.tables import (
    copy_and_modify,
    make_categorical_column,
    make_classification_table,
    make_interval_columns,
    make_interval_table,
    make_raw_table,
    make_regression_table,
)


def fit_rules(data):
    """Return the general rules, without the default rule."""
    return IntervalRulesLearner()(data).rules[:-1]


def compute_expected_coverage(rule, lo, hi):
    """Evaluate a rule on one interval attribute, whose bounds may be infinite."""
    is_covered = np.ones(len(lo), dtype=bool)
    for clause in rule.conditions:
        is_covered &= {
            "is entirely above": lo > clause.value,
            "reaches below": lo < clause.value,
            "is entirely below": hi < clause.value,
            "reaches above": hi > clause.value,
            "is wider than": hi - lo > clause.value,
            "is narrower than": hi - lo < clause.value,
        }[clause.relation]
    return is_covered


def make_lognormal_columns(seed):
    """Return four interval columns, and a log-normal target that depends on the first."""
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(4, 400))
    columns = make_interval_columns(centers, rng)
    return columns, np.exp(5 + 1.5 * centers[0] + 0.2 * rng.normal(size=400))


@pytest.mark.slow
@pytest.mark.parametrize(
    "make_table",
    [
        make_noise_table,
        partial(make_noise_table, row_count=40, attribute_count=20),
        make_patient_table,
        partial(make_patient_table, is_regression=True),
        make_random_walk_table,
    ],
    ids=["noise", "small noise", "subjects", "subjects regression", "random walks"],
)
def test_rule_learner_finds_no_rules_in_noise(make_table):
    models = [IntervalRulesLearner()(make_table(seed)) for seed in range(20)]

    empty_models = [model for model in models if len(model.rules) == 1]

    assert len(empty_models) >= 18
    assert not empty_models[0].used_attributes


@pytest.mark.slow
@pytest.mark.parametrize(("subject_count", "visit_count"), [(400, 1), (60, 10)])
def test_rule_learner_adds_no_noise_rules_to_a_real_one(subject_count, visit_count):
    def make_table(seed):
        rng, subject_ids = np.random.default_rng(seed), np.arange(subject_count).repeat(visit_count)
        subject_means = rng.normal(size=(5, subject_count))
        is_ill = rng.random(subject_count) < np.where(subject_means[0] > 0, 0.85, 0.15)
        centers = subject_means[:, subject_ids] + 0.1 * rng.normal(size=(5, len(subject_ids)))
        columns, classes = make_interval_columns(centers, rng), encode_yes_no(is_ill[subject_ids])
        return add_subject_column(make_interval_table(columns, classes), subject_ids)

    def uses_signal(rule):
        return any(clause.attribute == "a0" for clause in rule.conditions)

    flags_by_seed = [list(map(uses_signal, fit_rules(make_table(seed)))) for seed in range(20)]

    assert sum(map(any, flags_by_seed)) >= 18
    assert sum(map(all, flags_by_seed)) >= 18


def test_rule_learner_finds_real_difference_between_subjects():
    rules = fit_rules(make_patient_table(0, class_separation=4))

    assert rules[0].conditions[0].attribute == "a0"


@pytest.mark.slow
def test_rule_learner_is_not_worse_than_majority_baseline_on_weak_signal():
    def make_table(seed, row_count):
        return make_bernoulli_table(seed, lambda x: 0.3 + 0.04 * x[0], row_count)

    test = make_table(99, 4000)
    models = [IntervalRulesLearner()(make_table(seed, 600)) for seed in range(6)]

    min_accuracy = min((model(test) == test.Y).mean() for model in models)

    assert min_accuracy > (test.Y == 0).mean() - 0.005


@pytest.mark.slow
def test_rule_model_probabilities_and_expected_confidences_are_calibrated():
    def make_table(seed, row_count):
        return make_bernoulli_table(
            seed, lambda x: 1 / (1 + np.exp(1 - x[0] - x[1] * (x[2] > 0))), row_count
        )

    test = make_table(99, 5000)
    probability_errors, training_errors, shrunk_errors = [], [], []
    for seed in range(8):
        model = IntervalRulesLearner()(make_table(seed, 300))
        accuracy = (model(test) == test.Y).mean()
        probability_errors.append(model(test, model.Probs).max(axis=1).mean() - accuracy)
        for rule, row_indices in zip(model.rules[:-1], model.rows_of_rules(test)):
            class_code = test.domain.class_var.to_val(rule.prediction)
            test_confidence = (test.Y[row_indices] == class_code).mean()
            training_errors.append(rule.confidence - test_confidence)
            shrunk_errors.append(rule.expected - test_confidence)

    assert abs(np.mean(probability_errors)) < 0.03
    assert abs(np.mean(shrunk_errors)) < min(0.03, np.mean(training_errors))


@pytest.mark.parametrize(
    "make_table",
    [partial(make_classification_table, attribute_count=4), make_regression_table],
    ids=["classification", "regression"],
)
def test_rule_learner_is_invariant_to_duplicate_rows(make_table):
    data = make_table(150)
    expected = [(rule.statement, rule.effect) for rule in fit_rules(data)]

    actual = [(rule.statement, rule.effect) for rule in fit_rules(data[np.tile(np.arange(150), 3)])]

    assert expected and actual == expected


@pytest.mark.parametrize("factor", [1e300, 1e-300])
def test_rule_learner_is_accurate_at_extreme_magnitudes(factor):
    data = make_classification_table(100, 2, class_separation=8)
    scaled = copy_and_modify(data, lambda x: np.multiply(x, factor / 100, out=x))

    assert (IntervalRulesLearner()(scaled)(scaled) == data.Y).mean() > 0.97


def test_rule_learner_is_invariant_to_class_names():
    data = make_classification_table(120, 4, class_separation=1)
    relabeled = data.copy()
    with relabeled.unlocked():
        relabeled.Y[:] = 1 - data.Y

    assert (IntervalRulesLearner()(data)(data) == 1 - IntervalRulesLearner()(relabeled)(data)).all()


@pytest.mark.parametrize(("row_count", "prior"), [(3000, 0.01), (20_000, 0.002)])
def test_rule_learner_finds_separable_rare_class(row_count, prior):
    data = make_bernoulli_table(0, lambda x: x[0] > np.quantile(x[0], 1 - prior), row_count, 3)

    y_pred = IntervalRulesLearner()(data)(data)

    recall, precision = y_pred[data.Y == 1].mean(), data.Y[y_pred == 1].mean()
    assert recall > 0.85 and precision > 0.85


def test_rule_learner_with_equal_priors_recalls_rare_class():
    data = make_bernoulli_table(0, lambda x: np.where(x[0] > 1, 0.3, 0.005), 2000)

    default_model = IntervalRulesLearner()(data)
    balanced_model = IntervalRulesLearner(equal_priors=True)(data)

    assert default_model(data)[data.Y == 1].mean() < 0.3
    assert balanced_model(data)[data.Y == 1].mean() > 0.8
    assert default_model.rules[0].prediction == "yes" and default_model.rules[0].expected <= 0.5


def test_rule_model_predicts_prior_and_flags_row_when_only_tested_attribute_is_missing():
    data = make_bernoulli_table(0, lambda x: x[0] > 1.5, 1000)
    model = IntervalRulesLearner()(data)
    queries = copy_and_modify(data[:20], lambda x: x[:, :2].fill(np.nan))

    explanation = model.explain(queries)

    assert model(queries, model.Probs)[:, 1] == approx(np.full(20, data.Y.mean()), abs=0.04)
    assert explanation.unfamiliar.all()
    assert np.flatnonzero(explanation.find_flagged_attributes(0)).tolist() == [0]


@pytest.mark.parametrize("exact", [False, True])
def test_rule_model_flags_missing_value_of_strong_rule_even_if_often_missing_in_training(exact):
    rng = np.random.default_rng(0)
    pressure, age = rng.normal(size=(2, 600))
    classes = encode_yes_no((pressure > 0) & (age > 0))
    pressure[rng.random(600) < 0.15] = np.nan
    data = make_interval_table({"bp": pressure, "age": age}, classes)
    queries = make_raw_table({"bp": [np.nan, 1.0], "age": [1.0, 1.0]})

    explanation = IntervalRulesLearner(exact=exact)(data).explain(queries)

    assert explanation.unfamiliar.tolist() == [True, False]
    assert explanation.find_flagged_attributes(0).tolist() == [True, False]


def test_rule_model_does_not_flag_missing_value_of_untested_attribute():
    data = make_bernoulli_table(0, lambda x: x[0] > 0, 400)
    queries = copy_and_modify(data[:20], lambda x: x[:, 2:4].fill(np.nan))

    assert not IntervalRulesLearner()(data).explain(queries).unfamiliar.any()


@pytest.mark.parametrize("operator", ["≥", "≤"])
def test_general_rules_treat_censored_bound_as_infinite_in_training_and_prediction(operator):
    train, train_lo, train_hi = make_censored_doses(0, operator)
    test, test_lo, test_hi = make_censored_doses(1, operator)
    fitted_model = IntervalRulesLearner()(pair_intervals(train))
    for model in fitted_model, pickle.loads(pickle.dumps(fitted_model)):
        rules = model.rules[:-1]
        assert rules
        for rule in rules:
            assert rule.rows == compute_expected_coverage(rule, train_lo, train_hi).sum()
        masks = [compute_expected_coverage(rule, test_lo, test_hi) for rule in rules]
        for queries in test, pair_intervals(test):
            for row_indices, mask in zip(model.rows_of_rules(queries), masks):
                assert row_indices.tolist() == np.flatnonzero(mask).tolist()
            explanation = model.explain(queries)
            assert (explanation.predicted.classes == model(queries)).all()
            assert np.isfinite(explanation.contributions_of(range(20))).all()
            for index in range(20):
                expected = {rule.antecedent for rule, mask in zip(rules, masks) if mask[index]}
                actual = {rule.antecedent for rule in explanation.rules_of(index)}
                assert actual == (expected or {""})  # the default rule has no antecedent


@pytest.mark.parametrize("operator", ["≥", "≤"])
def test_general_rules_discern_censored_rows_with_finite_thresholds(operator):
    raw_table, lo, hi = make_censored_doses(0, operator)
    is_censored, cells = np.isinf(hi - lo), raw_table.metas[:, 0].tolist()
    data = pair_intervals(make_raw_table({"dose": cells}, encode_yes_no(is_censored)))

    model = IntervalRulesLearner()(data)

    assert (model(data) == is_censored).all()
    assert all(np.isfinite(clause.value) for rule in model.rules for clause in rule.conditions)


def test_exact_rules_count_rows_affected_by_imputed_bounds():
    raw_table, lo, hi = make_censored_doses(0, "≥")

    model = pickle.loads(pickle.dumps(IntervalRulesLearner(exact=True)(pair_intervals(raw_table))))

    assert list(map(len, model.rows_of_rules(raw_table))) == [rule.rows for rule in model.rules]
    assert any(rule.imputed_covered_count for rule in model.rules[:-1])
    for rule in model.rules[:-1]:
        actual_count = rule.rows - rule.imputed_covered_count + rule.imputed_excluded_count
        assert actual_count == compute_expected_coverage(rule, lo, hi).sum()


@pytest.mark.parametrize(
    ("colors", "expected_negations"),
    [(["red", "blue"], set()), (["red", "blue", "green", "grey"], {"color is not red"})],
)
def test_unseen_category_satisfies_only_negated_conditions(colors, expected_negations):
    column = colors * 60
    data = make_interval_table({"color": column}, encode_yes_no(np.array(column) != "red"))
    model, queries = IntervalRulesLearner()(data), make_raw_table({"color": ["purple", "red"]})

    explanation = model.explain(queries)

    negations = {
        rule.antecedent
        for rule in model.rules
        if any(clause.relation == "is not" for clause in rule.conditions)
    }
    assert negations == expected_negations
    assert {rule.antecedent for rule in explanation.rules_of(0)} == (negations or {""})
    assert explanation.unfamiliar.tolist() == [True, False]
    assert explanation.neighbors.shape == (2, 5)
    assert np.isfinite(explanation.contributions).all()
    if negations:
        assert model(queries).tolist() == [1, 0]


@pytest.mark.parametrize("category_count", [65, 300])
def test_rule_learner_uses_subset_of_high_cardinality_attribute(category_count):
    codes = np.arange(3000) % category_count
    shop_column = make_categorical_column("shop", [f"shop {code}" for code in codes])
    data = make_interval_table({"size": np.arange(3000.0)}, encode_yes_no(codes % 3 == 0))
    data = data.add_column(*shop_column)

    model = IntervalRulesLearner()(data)

    assert (model(data) == data.Y).mean() > 0.99
    clauses = model.rules[0].conditions
    assert ("shop", "is one of") in {(clause.attribute, clause.relation) for clause in clauses}


@pytest.mark.slow
def test_rule_learner_is_accurate_with_more_attributes_than_rows():
    train = make_classification_table(60, 300, 3, class_separation=2.5)
    test = make_classification_table(400, 300, 3, seed=1, class_separation=2.5)

    assert (IntervalRulesLearner()(train)(test) == test.Y).mean() > 0.85


@pytest.fixture(scope="module")
def regression_data_and_model():
    data = make_regression_table(400)
    return data, pickle.loads(pickle.dumps(IntervalRulesLearner()(data)))


def test_regression_rules_report_row_count_and_median_bounds(regression_data_and_model):
    data, model = regression_data_and_model
    y_true = data.metas.astype(float)

    assert {rule.width_label for rule in model.rules} >= {"", "wide"}
    for rule, row_indices in zip(model.rules[:-1], model.rows_of_rules(data)):
        assert rule.rows == len(row_indices)
        assert rule.typical == approx(np.median(y_true[row_indices], axis=0))
        assert rule.usual == approx(np.median(y_true, axis=0))


@pytest.mark.slow
def test_regression_rules_are_accurate_and_have_calibrated_prediction_intervals(
    regression_data_and_model,
):
    _, model = regression_data_and_model
    test = make_regression_table(500, seed=1)
    y_true = test.metas.astype(float)

    y_pred = np.column_stack(model.predict_interval(test))
    lower_limits, upper_limits = model.predict_band(test)

    assert max(model.importances, key=model.importances.get) == "size"
    assert np.abs(y_pred - y_true).mean() < 0.4 * np.abs(y_true - y_true.mean(axis=0)).mean()
    is_covered = (lower_limits <= y_true[:, 0]) & (y_true[:, 1] <= upper_limits)
    assert is_covered.mean() == approx(0.9, abs=0.06)


def test_regression_rules_have_small_relative_error_on_both_halves_of_skewed_target():
    model = IntervalRulesLearner()(make_numeric_target_table(*make_lognormal_columns(0)))
    test = make_numeric_target_table(*make_lognormal_columns(1))

    log_errors, is_small = np.abs(np.log(model(test) / test.Y)), np.median(test.Y) > test.Y

    assert np.median(log_errors[is_small]) < 0.3
    assert np.median(log_errors[~is_small]) < 0.3
    assert model.rules[0].effect.startswith("× ")


@pytest.mark.parametrize("outlier", [-999, 1e7])
def test_regression_rules_are_robust_to_one_target_outlier(outlier):
    columns, target = make_lognormal_columns(0)
    clean = make_numeric_target_table(columns, target)
    corrupted = make_numeric_target_table(columns, np.r_[outlier, target[1:]])
    expected = IntervalRulesLearner()(clean)(clean)

    actual = IntervalRulesLearner()(corrupted)(clean)

    assert np.median(np.abs(np.log(expected / actual))) < 0.15


def test_regression_rule_reports_means_for_zero_inflated_target():
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(2, 1000))
    is_nonzero = rng.random(1000) < np.where(centers[0] > 0.5, 0.4, 0.02)
    columns = make_interval_columns(centers, rng)

    rule = fit_rules(make_numeric_target_table(columns, is_nonzero * rng.uniform(90, 110, 1000)))[0]

    assert rule.uses_means
    assert rule.typical[0] != rule.usual[0]
    assert "y averages" in str(rule)
