import re
from html import escape

import numpy as np
import pytest
from AnyQt.QtWidgets import QApplication
from Orange.data import DiscreteVariable, Domain
from orangecanvas.scheme import Scheme

from orangecontrib.intervalrough import EntropyReduct, pair_intervals
from orangecontrib.intervalrough.widgets.owintervalrules import OWIntervalRules

from ..helpers.synthetic_tables import make_noise_table
from ..helpers.tables import load_cancer_table, make_raw_table, make_regression_table


@pytest.mark.slow
def test_rules_widget_sends_and_restores_rows_of_selected_rule(create_driver):
    driver = create_driver(OWIntervalRules).send_signal(load_cancer_table())
    driver.widget.table.selectRow(1)
    rule = driver.get_output("model").rules[1]
    for checked_driver in (
        driver,
        create_driver(OWIntervalRules, **driver.get_saved_settings()).send_signal(
            load_cancer_table()
        ),
    ):
        assert np.bincount(
            checked_driver.get_output("selected_rows").Y.astype(int), minlength=2
        ).tolist() == [*rule.counts]
    driver.widget.copy_to_clipboard()
    assert QApplication.clipboard().text() == str(rule) == driver.get_output("rules").metas[1, 0]
    assert driver.get_output("annotated_data").get_column("Selected").sum() == rule.rows
    report = driver.render_report()
    positions = [
        report.index(part)
        for part in ("conditions describe", escape(rule.statement), "How it", "Settings")
    ]
    assert positions == sorted(positions)
    assert driver.set_control("exact", True).get_output("selected_rows") is None


def test_rules_widget_filters_rules_and_applies_preprocessor(create_driver):
    driver = (
        create_driver(OWIntervalRules, exact=True)
        .send_signal(EntropyReduct(), "preprocessor")
        .send_signal(load_cancer_table())
    )
    widget = driver.widget
    assert set(widget.model.used_attributes) == set(
        EntropyReduct().search(load_cancer_table()).attributes
    )
    driver.set_control(widget.class_filter, "benign").set_control(
        widget.attribute_filter, "texture"
    )
    expected = [
        statement
        for statement in (rule.statement for rule in widget.model.rules)
        if "THEN benign" in statement and "texture" in statement
    ]
    assert expected and [row[1] for row in widget.table.to_text_rows()[1:]] == expected


@pytest.mark.slow
def test_rules_widget_describes_cluster_meta(create_driver):
    data = make_regression_table(200)
    cluster = DiscreteVariable("Cluster", ("C1", "C2"))
    data = data.add_column(cluster, (data.X[:, 2] > 0).astype(float), to_metas=True)
    driver = create_driver(OWIntervalRules).send_signal(data)
    assert "price is typically" in driver.render_report()
    assert driver.widget.controls.equal_priors.isHidden() and driver.widget.class_filter.isHidden()
    driver.set_control(driver.widget.target_box, "Cluster")
    data_without_target = data.transform(Domain(data.domain.attributes, None, [cluster]))
    reopened = create_driver(OWIntervalRules, **driver.get_saved_settings()).send_signal(data)
    for checked_driver in (
        driver,
        reopened,
        create_driver(OWIntervalRules).send_signal(data_without_target),
    ):
        model = checked_driver.get_output("model")
        assert model.domain.class_var == cluster and model.used_attributes == ["age"]
        assert (
            not checked_driver.get_messages("Error")
            and not checked_driver.widget.controls.equal_priors.isHidden()
        )


def test_rules_widget_finds_no_rule_in_noise(create_driver):
    driver = create_driver(OWIntervalRules).send_signal(make_noise_table(0))

    assert [rule.conditions for rule in driver.get_output("model").rules] == [()]
    assert driver.widget.summary_label.text() == driver.get_output("model").book.summary


@pytest.mark.parametrize(
    ("sink", "signal"), [("Test and Score", "Learner"), ("Interval Predictions", "Model")]
)
def test_default_links_of_rules_widget(registry, sink, signal):
    scheme, names = Scheme(), {description.name: description for description in registry.widgets()}
    best, *_ = scheme.propose_links(
        *(scheme.new_node(names[name]) for name in ("Interval Rules", sink))
    )
    assert (best[0].name, best[1].name) == (signal, signal)


def test_rules_report_formats_currency_consistently(create_driver):
    rng = np.random.default_rng(0)
    costs = rng.uniform(2000, 14000, 200).round()
    prices = [f"£{cost:.0f} - £{cost + 900:.0f}" for cost in costs + rng.normal(0, 300, 200)]
    columns = {
        "cost": [f"£{cost:.0f} - £{cost + 500:.0f}" for cost in costs],
        "price": ["", *prices[1:]],
    }
    driver = create_driver(OWIntervalRules).send_signal(
        pair_intervals(make_raw_table(columns), target="price")
    )
    report, rule_report = driver.render_report(), driver.get_output("model").book
    assert "199 with a target, of 200" in report
    assert re.search(r"[−+]£\d,\d{3}\b", report) and re.search(r"(above|below) £\d,\d{3}", report)
    assert not re.search(r"£\d{4}|[−+]£[\d,]+\.\d", report)
    assert f'white-space: normal">{escape(rule_report.rules[0].statement)}<' in report
    assert (
        f"no rule gets {rule_report.rules[-1].statement.partition('predicted as ')[2]},"
        in rule_report.together
    )
