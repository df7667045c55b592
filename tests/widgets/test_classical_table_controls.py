"""Controls for integer codes and standard deviations, and the scorer for Rank."""

import numpy as np
from Orange.data import Table
from Orange.widgets.data.owrank import OWRank

from orangecontrib.intervalrough import Pair, interval_bounds, pair_intervals
from orangecontrib.intervalrough.widgets.owentropyreduct import OWEntropyReduct
from orangecontrib.intervalrough.widgets.owintervaltable import OWIntervalTable

from ..helpers.tables import make_raw_table


def test_rank_shows_the_scorer_of_entropy_reduct(create_driver, qtbot):
    data = pair_intervals(Table("iris"), [Pair("petal", "petal length", "deviation", 0.5)])
    scorer = create_driver(OWEntropyReduct).send_signal(data).get_output("scorer")
    rank = OWRank()
    qtbot.addWidget(rank)
    rank.insert_learner(0, scorer)
    rank.set_data(data)
    rank.handleNewSignals()
    qtbot.waitUntil(lambda: bool(rank.scorers_results))

    [(scores, _)] = rank.scorers_results.values()
    assert scores[2, 0] == scores[3, 0] > scores[1, 0]
    rank.onDeleteWidget()


def test_one_click_reads_all_codes_as_categories(create_driver):
    table = make_raw_table({"a": [1.0, 3, 2, 1], "b": [0.0, 1, 1, 0], "c": [1.5, 9, 2.5, 4]})
    driver = create_driver(OWIntervalTable).send_signal(table)
    assert "codes_as='category'): 'a'." in driver.get_messages("Warning")

    driver.widget.editor.codes_button.click()

    features = driver.get_output("data").domain.attributes
    assert [feature.is_discrete for feature in features] == [True, True, False]
    assert not driver.widget.Warning.needs_review.is_shown()
    assert driver.widget.editor.codes_button.isHidden()


def test_all_features_are_widened_by_their_deviation_and_restored(create_driver):
    iris = Table("iris")
    driver = create_driver(OWIntervalTable).send_signal(iris)
    driver.widget.editor.add_button.click()
    dialog = driver.widget.editor.dialog
    dialog.form_box.set_value("deviation")
    dialog.all_features_check_box.setChecked(True)
    dialog.accept()

    restored = create_driver(OWIntervalTable, edits=driver.widget.edits).send_signal(iris)
    for each in driver, restored:
        _, lo, hi = interval_bounds(each.get_output("data"))
        np.testing.assert_allclose(hi - lo, np.tile(2 * iris.X.std(axis=0, ddof=1), (150, 1)))
