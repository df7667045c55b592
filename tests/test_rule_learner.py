"""`IntervalRulesLearner`: the printed rules must be true and must determine the predictions.

The property tests parse each rule's text, and evaluate it on plain Python rows with no help from
the package, as a user who reads the rules would.
"""

import pickle
import re
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from Orange.data import Table
from pytest import approx

from orangecontrib.intervalrough import EntropyReduct, IntervalDataError, IntervalRulesLearner
from orangecontrib.intervalrough.core import limits

from .helpers.tables import (
    copy_and_modify,
    load_cancer_table,
    make_classification_table,
    make_interval_table,
    make_regression_table,
)

PREDICATES = {
    "is entirely above": lambda bounds, threshold: bounds[0] > threshold,
    "is entirely below": lambda bounds, threshold: bounds[1] < threshold,
    "reaches below": lambda bounds, threshold: bounds[0] < threshold,
    "reaches above": lambda bounds, threshold: bounds[1] > threshold,
    "is wider than": lambda bounds, threshold: bounds[1] - bounds[0] > threshold,
    "is narrower than": lambda bounds, threshold: bounds[1] - bounds[0] < threshold,
    "is above": lambda value, threshold: value > threshold,
    "is below": lambda value, threshold: value < threshold,
    "does not include": lambda elements, element: element not in elements,
    "includes": lambda elements, element: element in elements,
    "is not": lambda value, category: value != category,
    "is": lambda value, category: value == category,
}
TWO_SIDED_EXPANSIONS = {
    "lies between": r"is entirely above \1 and is entirely below \2",
    "is between": r"is above \1 and is below \2",
    "has a width between": r"is wider than \1 and is narrower than \2",
}
RULE_PATTERN = (
    r"(?:IF no other rule applies THEN|IF (.*) THEN|OTHERWISE|ALWAYS) (?:possibly )?"
    r"(\w+)(?: is more likely than usual)? \((\d+) of (\d+) rows?(?:;.*)?\)"
)
MISSING_CELLS = {
    "a": (np.nan, np.nan),
    "b": (np.nan, np.nan),
    "size": np.nan,
    "color": "",
    "tags": "",
}


class ParsedRule(NamedTuple):
    conditions: list
    """Each is (attribute name, predicate, operand)."""
    label: str
    support: int
    row_count: int


def parse_rule(rule):
    text = str(rule).replace("every training row meets another rule", "0 of 0 rows")
    antecedent, label, support, row_count = re.fullmatch(RULE_PATTERN, text).groups()
    conditions = []
    for attribute_text in antecedent.split(" AND ") if antecedent else ():
        name, clauses = attribute_text.split(" ", 1)
        for phrase, expansion in TWO_SIDED_EXPANSIONS.items():
            clauses = re.sub(rf"{phrase} (\S+) and (\S+)", expansion, clauses)
        for clause in clauses.split(" and "):
            relation, operand = clause.rsplit(" ", 1)
            operand = operand if operand.isalpha() else float(operand.replace(",", ""))
            conditions.append((name, PREDICATES[relation], operand))
    return ParsedRule(conditions, label, int(support), int(row_count))


def find_covered_rows(conditions, rows):
    return {
        index
        for index, row in enumerate(rows)
        if all(
            row[name] is not None and predicate(row[name], operand)
            for name, predicate, operand in conditions
        )
    }


def format_cell(name, value):
    if value is None:
        return MISSING_CELLS[name]
    return f"{{{', '.join(value)}}}" if isinstance(value, set) else value


@st.composite
def draw_labeled_rows(draw, max_row_count=40):
    """Draw rows as dicts, their labels, and the equivalent table."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    row_count, limit = draw(st.integers(2, max_row_count)), draw(st.sampled_from([2, 4, 3000]))
    missing_fraction = draw(st.sampled_from([0, 0, 0.25]))
    generators = {
        "a": lambda: tuple(sorted(rng.integers(limit, size=2) / 4)),
        "b": lambda: tuple(sorted(rng.integers(-limit, limit, size=2) * 1.0)),
        "size": lambda: float(rng.integers(limit)) + 0.5,
        "color": lambda: str(rng.choice(["red", "blue", "green"])),
        "tags": lambda: set(rng.choice([*"xyz"], 2).tolist()),
    }
    names = draw(st.lists(st.sampled_from(list(generators)), min_size=1, max_size=3, unique=True))
    rows = [
        {
            name: None if index and rng.random() < missing_fraction else generators[name]()
            for name in names
        }
        for index in range(row_count)
    ]
    rows = [row for row in rows if any(value is not None for value in row.values())]
    labels = [str(rng.choice([*"AAB"] if str(row) < str(rows[0]) else [*"BBBC"])) for row in rows]
    columns = {name: [format_cell(name, row[name]) for row in rows] for name in names}
    return rows, labels, make_interval_table(columns, labels)


@pytest.mark.slow
@given(draw_labeled_rows(max_row_count=300))
def test_general_rule_texts_are_true_alone_and_their_points_give_the_predictions(example):
    rows, labels, data = example
    model = pickle.loads(pickle.dumps(IntervalRulesLearner()(data)))
    base_points = {
        label: int(points)
        for points, label in re.findall(r"(\d+) for ([ABC])", model.book.together)
    }
    points_by_row, uncovered = [dict(base_points) for _ in rows], set(range(len(rows)))
    for rule, actual_rows in zip(model.rules, model.rows_of_rules(data)):
        conditions, label, support, row_count = parse_rule(rule)
        covered = find_covered_rows(conditions, rows) if conditions else uncovered
        assert (support, row_count) == (sum(labels[i] == label for i in covered), len(covered))
        assert set(actual_rows) == covered
        if conditions:
            prior, confidence = labels.count(label) / len(rows), support / row_count
            assert confidence >= prior + 0.8 * min(prior, 0.1) - 1e-9
            assert prior - 1e-9 <= rule.expected <= confidence
            uncovered = uncovered - covered
            for index in covered:
                points_by_row[index][label] += rule.points
    for row, points, class_code in zip(rows, points_by_row, model(data)):
        if base_points and None not in row.values():
            assert points[data.domain.class_var.values[int(class_code)]] == max(points.values())


@pytest.mark.slow
@given(draw_labeled_rows())
def test_exact_rule_texts_give_the_predictions_and_the_statistics(example):
    rows, labels, data = example
    model = pickle.loads(pickle.dumps(IntervalRulesLearner(exact=True)(data)))
    expected_labels = {}
    for rule in model.rules:
        conditions, label, support, row_count = parse_rule(rule)
        covered = find_covered_rows(conditions, rows)
        is_exact = rule.kind in ("certain", "possible")
        counted = covered if is_exact else covered - expected_labels.keys()
        assert (support, row_count) == (sum(labels[i] == label for i in counted), len(counted))
        assert (rule.support, rule.prediction) == (support, label)
        if row_count:
            assert rule.confidence == approx(support / row_count)
            assert rule.lift == approx(support / row_count / labels.count(label) * len(rows))
            assert rule.coverage == approx(support / labels.count(label))
        expected_labels = dict.fromkeys(covered, label) | expected_labels
    actual_labels = [data.domain.class_var.values[int(code)] for code in model(data)]
    assert actual_labels == [expected_labels[index] for index in range(len(rows))]


@pytest.mark.slow
@given(draw_labeled_rows())
def test_exact_rules_are_minimal_coverings_of_the_approximations(example):
    rows, labels, data = example
    all_indices = range(len(rows))
    # A constant numeric attribute yields no condition.
    names = [
        name
        for name, first_value in rows[0].items()
        if name in ("color", "tags") or any(row[name] not in (None, first_value) for row in rows)
    ]
    blocks = [
        {j for j in all_indices if all(row[name] in (None, rows[j][name]) for name in names)}
        for row in rows
    ]
    rules = IntervalRulesLearner(exact=True)(data).rules
    for label in set(labels):
        concept = {i for i in all_indices if labels[i] == label}
        lower = {i for i in concept if blocks[i] <= concept}
        upper = set().union(*(blocks[i] for i in concept))
        for kind, expected in ("certain", lower), ("possible", upper if upper != lower else set()):
            antecedents = [
                parse_rule(rule).conditions
                for rule in rules
                if (rule.kind, rule.prediction) == (kind, label)
            ]
            covers = [find_covered_rows(conditions, rows) for conditions in antecedents]
            assert set().union(*covers) == expected
            for i, conditions in enumerate(antecedents):
                assert set().union(*covers[:i], *covers[i + 1 :]) != expected
                for j in range(len(conditions)):
                    assert find_covered_rows(conditions[:j] + conditions[j + 1 :], rows) - expected


def test_rule_learner_rounds_date_threshold_to_the_year(read_text_as_intervals):
    lines = [f"20{year:02}-03-05,20{year:02}-04-09,{'AB'[year > 10]}" for year in range(1, 21)]
    data = read_text_as_intervals("\n".join(["stay_from,stay_to,class", *lines]), "class")

    [condition] = IntervalRulesLearner()(data).rules[0].conditions

    assert condition.value == datetime(2011, 1, 1, tzinfo=UTC).timestamp()
    assert condition.value_text == "2011-01-01"


def test_rule_learner_replaces_negation_that_leaves_one_category():
    rules = IntervalRulesLearner()(Table("titanic")).rules

    clauses = [clause for rule in rules for clause in rule.conditions if clause.attribute == "sex"]

    assert {clause.relation for clause in clauses} == {"is"}
    assert "female" in {clause.value for clause in clauses}


def test_rule_learner_respects_max_rules_and_the_reduct():
    data = load_cancer_table()
    train, test = data[::2], data[1::2]

    model = IntervalRulesLearner(max_rules=2, preprocessors=EntropyReduct())(train)

    assert len(model.rules) <= 3  # includes the default rule
    assert (model(test) == test.Y).mean() > 0.88
    assert set(model.used_attributes) <= set(EntropyReduct().search(train).attributes)


@pytest.mark.parametrize("exact", [False, True])
def test_rule_learner_is_invariant_to_row_order(exact):
    data = copy_and_modify(make_classification_table(200, 4), lambda x: x[::9, :2].fill(np.nan))
    shuffled = data[np.random.default_rng(0).permutation(200)]
    learner = IntervalRulesLearner(exact=exact)

    assert list(map(str, learner(shuffled).rules)) == list(map(str, learner(data).rules))


@pytest.mark.slow
def test_general_rules_count_all_rows_of_a_sampled_table():
    data = make_classification_table(limits.MAX_EXACT_RULE_ROWS + 500, 2)

    model = IntervalRulesLearner()(data)

    assert [rule.rows for rule in model.rules] == list(map(len, model.rows_of_rules(data)))


def test_exact_rules_reject_too_many_rows():
    data = make_classification_table(limits.MAX_EXACT_RULE_ROWS + 500, 2)

    with pytest.raises(IntervalDataError, match="at most 10,000 rows.*10,500.*Data Sampler"):
        IntervalRulesLearner(exact=True)(data)


def test_exact_rules_reject_regression_target():
    with pytest.raises(IntervalDataError, match="exact rules need classes"):
        IntervalRulesLearner(exact=True)(make_regression_table(400))
