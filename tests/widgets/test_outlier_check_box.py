"""The outlier check box and the Problem Rows output of Interval Table and Aggregate."""

import numpy as np
import pytest

from orangecontrib.intervalrough.widgets.owaggregateintervals import OWAggregateIntervals
from orangecontrib.intervalrough.widgets.owintervaltable import OWIntervalTable

from ..data.parsing.test_gross_outliers import GRAVITY_CELLS
from ..helpers.tables import make_raw_table


@pytest.mark.parametrize("widget_class", [OWIntervalTable, OWAggregateIntervals])
def test_check_box_makes_the_listed_outliers_missing(create_driver, widget_class):
    driver = create_driver(widget_class).send_signal(make_raw_table({"gravity": GRAVITY_CELLS}))
    assert np.nanmax(driver.get_output("data").X) == 1065
    assert driver.get_output("problem_rows").get_column("gravity").tolist() == ["1055-1065"]

    driver.set_control("drop_outliers", True)

    assert np.nanmax(driver.get_output("data").X) == 1.09
    assert len(driver.get_output("problem_rows")) == 1
