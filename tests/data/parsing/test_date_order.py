"""The order of day and month, where only the spacing of the dates decides it."""

import pandas as pd
import pytest
from Orange.data import Table

from orangecontrib.intervalrough import read_intervals
from orangecontrib.intervalrough.data.pairing.api import examine_intervals

MONTHS = pd.date_range("2018-02-01", periods=30, freq="MS")
pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.intervalrough.IntervalDataWarning")


def write_dates(tmp_path, dates, date_format, separator=","):
    lines = [f"date{separator}sales"]
    mark = "," if separator == ";" else "."
    lines += [f"{d:{date_format}}{separator}{i * i % 17}{mark}5" for i, d in enumerate(dates)]
    path = tmp_path / "sales.csv"
    path.write_text("\n".join(lines), encoding="utf-8")
    return str(path)


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize("date_format", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
@pytest.mark.parametrize(
    "dates",
    [
        MONTHS,
        MONTHS.delete([4, 17])[::-1],
        MONTHS[::3],
        pd.date_range("2018-02-01", periods=96, freq="60min"),
    ],
)
def test_date_order_with_even_steps_is_selected(tmp_path, dates, date_format, separator):
    table = read_intervals(write_dates(tmp_path, dates, date_format, separator))

    assert (pd.to_datetime(table.get_column("date"), unit="s") == dates).all()


def test_date_order_with_even_steps_has_no_ambiguity_message(tmp_path):
    result = examine_intervals(Table(write_dates(tmp_path, MONTHS, "%d/%m/%Y")))

    assert (pd.to_datetime(result.table.get_column("date"), unit="s") == MONTHS).all()
    assert not result.messages.doubts


def test_date_order_stays_ambiguous_if_both_have_even_steps(tmp_path):
    result = examine_intervals(Table(write_dates(tmp_path, MONTHS[:10], "%d/%m/%Y")))

    assert any("ambiguous" in message for message in result.messages)
