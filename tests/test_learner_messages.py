"""The wording of a fitted model's rules and of the reasons why it flags a row."""

import re

import numpy as np
import pytest

from orangecontrib.intervalrough import IntervalKNNLearner, IntervalRulesLearner, pair_intervals

from .helpers.synthetic_tables import (
    encode_yes_no,
    make_bernoulli_table,
    make_censored_doses,
    make_noise_table,
)
from .helpers.tables import (
    copy_and_modify,
    make_classification_table,
    make_interval_columns,
    make_interval_table,
    make_raw_table,
    make_regression_table,
)


def test_rule_text_has_measurement_unit(read_text_as_intervals):
    lines = [f"{3 * i}00-{3 * i + 1}00 kg,{'AB'[i > 10]}" for i in range(1, 21)]
    data = read_text_as_intervals("\n".join(["mass,class", *lines]), "class")

    text = str(IntervalRulesLearner()(data).rules[0])

    assert re.match(r"IF mass .* 3[0-9]{3} kg THEN . \(10 of 10 rows;", text)


def test_rule_text_merges_conditions_on_one_attribute():
    columns = {"a": [(i, i + 0.2) for i in range(30)]}
    data = make_interval_table(columns, "A" * 10 + "B" * 10 + "A" * 10)

    rules = IntervalRulesLearner(exact=True)(data).rules

    [rule] = [rule for rule in rules if rule.prediction == "B"]
    assert len(rule.conditions) == 2
    assert str(rule).count(" a ") == 1 and "AND" not in str(rule)


def test_rule_text_is_hedged_for_confidence_below_one_half():
    data = make_bernoulli_table(0, lambda x: np.where(x[0] > 1, 0.3, 0.005), 2000)

    assert "yes is more likely than usual (" in str(IntervalRulesLearner()(data).rules[0])


def test_default_rule_text_states_that_it_has_no_rows():
    column = ["red", "blue"] * 60

    model = IntervalRulesLearner()(make_interval_table({"color": column}, column))

    assert str(model.rules[-1]).endswith(" (every training row meets another rule)")


def test_rule_summary_states_that_no_rule_is_significant():
    assert "does better than chance" in IntervalRulesLearner()(make_noise_table(0)).book.summary


def test_exact_rule_messages_mention_imputed_bounds():
    raw_table, _, _ = make_censored_doses(0, "≥")

    model = IntervalRulesLearner(exact=True)(pair_intervals(raw_table))

    assert "each open end of 'dose' at an estimate" in model.book.validation_message
    for rule in model.rules[:-1]:
        is_affected = bool(rule.imputed_covered_count or rule.imputed_excluded_count)
        assert ("by an estimate" in str(rule)) == is_affected


def test_exact_rule_validation_message_omits_censoring_for_uncensored_data():
    model = IntervalRulesLearner(exact=True)(make_classification_table(40, 2))

    assert "open end" not in model.book.validation_message


def test_regression_rule_messages_have_row_count_and_both_predictions():
    data = make_regression_table(400)
    model = IntervalRulesLearner()(data)
    index = int(model.rows_of_rules(data)[0][0])
    lo, hi = model.predict_interval(data)
    prediction_text = model.rules[0].format_bounds(lo[index], hi[index])

    message = model.explain(data).rule_sentences(index)[0]

    assert f"So it gets {prediction_text}, whereas a row that meets no rule gets " in message
    assert all(f"({rule.rows} rows; " in str(rule) for rule in model.rules[:-1])


def test_explanation_messages_name_missing_attribute():
    data = make_bernoulli_table(0, lambda x: x[0] > 1.5, 1000)
    queries = copy_and_modify(data[:2], lambda x: x[0, :2].fill(np.nan))

    explanation = IntervalRulesLearner()(data).explain(queries)

    assert "cannot be decided without 'a0'" in explanation.rule_sentences(0)[0]
    assert explanation.reason(0) == "a0 is missing, and the model relies on it"
    assert explanation.reason(1) == ""


def test_explanation_reason_names_unseen_category():
    column = ["red", "blue"] * 60
    model = IntervalRulesLearner()(make_interval_table({"color": column}, column))

    explanation = model.explain(make_raw_table({"color": ["purple"]}))

    assert explanation.reason(0) == "color is a new category"


@pytest.mark.parametrize(
    ("a0", "a1", "expected"),
    [((-2, 2), (-0.1, 0.1), "a0 is far wider"), ((1.5, 1.7), (-1.7, -1.5), "unusual beside")],
)
def test_explanation_reason_names_kind_of_novelty(a0, a1, expected):
    rng = np.random.default_rng(0)
    factor = rng.normal(size=400)
    columns = make_interval_columns(factor + 0.1 * rng.normal(size=(2, 400)), rng)
    model = IntervalKNNLearner()(make_interval_table(columns, encode_yes_no(factor > 0)))

    explanation = model.explain(make_interval_table({"a0": [a0], "a1": [a1]}))

    assert expected in explanation.reason(0)
