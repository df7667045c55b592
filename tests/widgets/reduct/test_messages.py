"""The wording of Entropy Reduct's summary, details and captions."""

import re

import numpy as np
import pytest

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalPNNLearner,
    lag_intervals,
    validate_intervals,
)
from orangecontrib.intervalrough.reduct_analysis.cache import ReductAnalysis, ViewOptions
from orangecontrib.intervalrough.widgets.reduct import messages

from ...evaluation.test_score_consistency import make_binary_table
from ...helpers.panel_tables import add_panel_columns
from ...helpers.synthetic_tables import add_time_column
from ...helpers.tables import (
    HIGH_INTERVAL,
    LOW_INTERVAL,
    load_cancer_table,
    load_houses_table,
    load_worked_example,
    make_classification_table,
    make_interval_table,
    make_regression_table,
)


def compute_results(data, view=None, selection=(), **parameters):
    """Return the `ReductResults` of `EntropyReduct(**parameters)`, with an optional view."""
    analysis = ReductAnalysis(data)
    settings, tolerance = EntropyReduct(**parameters).resolve_settings(analysis)
    results = analysis.find_reduct(settings, tolerance, selection)
    return analysis.add_view(results, view, ViewOptions()) if view else results


def test_format_summary_calls_only_an_exact_result_a_reduct():
    data = load_worked_example()
    exact = compute_results(data, alpha=0.8, measure="rbd", preserve="entropy")

    assert messages.format_summary(exact) == (
        "2 of 3 attributes separate the classes as well as all 3 (an exact reduct)."
    )
    assert "reduct" not in messages.format_summary(compute_results(data, "validation"))


def test_format_summary_calls_a_result_with_a_tolerance_approximate():
    results = compute_results(load_cancer_table(), preserve="entropy", tolerance=0.2)

    pattern = r"\d of 10 attributes reach(es)? \d+% of the gain in entropy \(approximate\)\.$"
    assert re.search(pattern, messages.format_summary(results))


def test_format_summary_mentions_a_small_positive_region_only_for_an_exact_criterion():
    data = load_cancer_table()

    assert "positive region" in messages.format_summary(compute_results(data, preserve="entropy"))
    assert "positive region" not in messages.format_summary(compute_results(data, "validation"))


def test_format_summary_states_an_inconsistency_and_the_dependency_degree():
    parameters = {"alpha": 0.8, "measure": "rbd", "preserve": "entropy"}
    results = compute_results(load_cancer_table(), "consistent_alpha", **parameters)

    pattern = (
        r"The system is inconsistent at α = 0.8: even with all attributes, the class is certain "
        r"for (\d+)% of the rows \(the positive region; γ = 0\.\1\)\. All 10 attributes are kept"
    )
    assert re.match(pattern, messages.format_summary(results))
    details = messages.format_details(results, is_automatic=False)
    assert details.endswith(f"consistent at α = {results.consistent_alpha:g}.")


@pytest.mark.parametrize("preserve", ["prediction", "entropy"])
@pytest.mark.parametrize("exclude", [["a0", "a1"], ["a2", "a3"], ["a0"]])
def test_format_summary_says_allowed_if_attributes_are_excluded(preserve, exclude):
    data = make_classification_table(100, 4)

    results = compute_results(data, "validation", preserve=preserve, exclude=exclude)

    summary = messages.format_summary(results)
    assert "allowed" in summary
    assert not re.search(r"(?i)all (\d+ )?attributes|all are|with all and", summary)


def test_format_summary_gives_the_accuracy_its_margin_and_the_baselines():
    forced_names = [f"a{j}" for j in range(14)]
    results = compute_results(make_classification_table(100, 20), "validation", keep=forced_names)

    pattern = (
        r"With 1\d of 20 attributes, predictions are right for \d+% \(± \d+\) of the rows, "
        r"against \d+% with all and 50% by guessing\."
    )
    assert re.fullmatch(pattern, messages.format_summary(results))


def test_format_summary_gives_the_mean_error_for_regression():
    results = compute_results(make_regression_table(100), "validation")

    assert "on average" in messages.format_summary(results)


def test_format_summary_compares_a_time_series_with_the_persistence_baseline():
    walk = 100 + np.random.default_rng(3).normal(0.3, 1, 240).cumsum()
    series = add_time_column(make_interval_table({"price": np.c_[walk - 1, walk + 1]}))

    results = compute_results(lag_intervals(series, target="price"), "validation")

    persistence_error = results.validation.last_period
    assert persistence_error == pytest.approx(np.abs(np.diff(walk))[39:].mean(), rel=0.03)
    assert messages.format_summary(results).endswith(
        f"and {persistence_error:.3g} by repeating the last period. That does not beat repeating "
        "the last period."
    )


@pytest.mark.slow
def test_format_summary_matches_the_validation_headline_for_a_small_significant_difference():
    data, parameters = make_binary_table(2000, 1162), {"keep": ["signal"], "max_attributes": 1}

    summary = messages.format_summary(compute_results(data, "validation", **parameters))
    validation = validate_intervals(
        data, IntervalPNNLearner(sigma=None), EntropyReduct(**parameters)
    )

    assert "right for 58%" in summary and "right for 58.1%" in str(validation)
    assert summary.endswith("is hardly better than guessing.")
    assert validation.verdict.headline.endswith("is hardly better than guessing.")


def test_format_summary_omits_the_margin_for_a_single_test_period():
    classes = ["A", "B"] * 20 + [None] * 20
    table = make_interval_table({"a": [LOW_INTERVAL, HIGH_INTERVAL] * 30}, classes)
    data = add_panel_columns(table, times=np.arange(60) // 20)

    summary = messages.format_summary(compute_results(data, "validation", keep=["a"]))

    assert "are right for 100% of the rows" in summary
    assert "could be luck" in summary


@pytest.mark.parametrize("row_count", [60, 200])
def test_format_details_claims_no_tuned_alpha_in_predictive_mode(row_count):
    results = compute_results(make_classification_table(row_count, 4), "validation", alpha="auto")

    details = messages.format_details(results, is_automatic=True)

    assert details.startswith("Kept:")
    assert "chose" not in details


def test_format_details_says_that_the_preprocessor_ignores_a_selected_reduct():
    results = compute_results(
        load_houses_table(), selection=("structure", "color"), mode="covering"
    )

    assert "searches afresh" in messages.format_details(results, is_automatic=False)


def test_format_dropped_rows_gives_the_count_and_the_cause():
    data = make_interval_table({"a": [LOW_INTERVAL, HIGH_INTERVAL, LOW_INTERVAL]}, ["A", "A", None])

    message = messages.format_dropped_rows(compute_results(data).result)

    assert message == "Left out: 1 row with no target value."


def test_format_reducts_caption_gives_the_completeness_and_the_core():
    results = compute_results(load_houses_table(), "reducts", mode="covering")

    caption = messages.format_reducts_caption(results.reducts, results.result)

    assert "the list is complete" in caption
    assert "Core: 'structure'" in caption
