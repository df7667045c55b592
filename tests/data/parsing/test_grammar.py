"""The cell syntaxes that `parse_cells` accepts."""

from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from .cell_parsing import parse_texts


def make_timestamp(*date_fields):
    return datetime(*date_fields, tzinfo=UTC).timestamp()


TEXTS_BY_EXPECTED_VALUE = {
    (1, 2): [
        "[1, 2]",
        "[1,2]",
        "(1;2]",
        "]1, 2[",
        "[1 2]",
        "1-2",
        "1–2",
        " 1 - 2 ",
        "1 to 2",
        "1..2",
        "1~2",
        "1, 2",
        "from 1 to 2",
        "between 1 and 2",
        "$1-$2",
        "1 cm - 2 cm",
        "[1, 2] kg",
        "1-2%",
    ],
    (-5, -2): ["-5 - -2", "-5--2", "−5 – −2", "[-5,-2]", "-5 to -2"],
    (4.5, 5.5): ["5 ± 0.5", "5+/-0,5", "5 ± 10%", "4,5-5,5", "[4,5; 5,5]", "[4,5, 5,5]", "4.5,5.5"],
    (50, 50): ["[50]", "50", "5e1", "50 kg"],
    (9, 11.5): ["9-11.5 inches"],
    (200, 610): ["500[200–610]", "500 (200-610)"],
    (1200, 13500.5): ["1,200-13,500.5", "1.200-13.500,5", "1 200 - 13 500,5", "1'200–13'500.5"],
    (0.001, 0.125): ["1e-3 - 0.125", "0,001-0,125", ".001-.125"],
    (0.1, 0.3): ["0.2 ± 0.1"],
    (make_timestamp(2020, 1, 5), make_timestamp(2020, 2, 13)): [
        "2020-01-05 to 2020-02-13",
        "[2020-01-05, 2020-02-13]",
        "2020-01-05/2020-02-13",
        "05.01.2020 - 13.02.2020",
        "1/5/2020 – 2/13/2020",
        "5 Jan 2020 to 13 Feb 2020",
    ],
    (9 * 3600, 17.5 * 3600): ["09:00-17:30", "9:00 am - 5:30 pm"],
    (-np.inf, 30): [
        *("<30", "≤ 30", "Up to 30", "under 30 years", "30 or less", "(-inf, 30]", "bis 30"),
        *("menos de 30", "до 30", "30歳未満", "30세 이하", "jusqu'à 30", "poniżej 30"),
    ],
    (65, np.inf): [
        *("65+", "65+ years", ">=65", "65 and over", "65 years and older", "[65, ∞)", "ab 65"),
        *("über 65", "65 y más", "65 ve üzeri", "65以上", "от 65", "65~"),
    ],
    (5, 9): [
        *(
            "de 5 a 9",
            "5 à 9 ans",
            "von 5 bis 9",
            "tra 5 e 9",
            "5 tot 9",
            "od 5 do 9",
            "5 ile 9 arası",
        ),
        *("от 5 до 9", "5至9", "５～９", "5から9まで", "5-9*", "5-9 (est.)", "5–9[1]", "ca. 5-9"),
        *("7 (95% CI 5-9)", "7 (IQR: 5, 9)", "7; 95% CI 5 to 9", "5-9 x 10^9/L", "5-9 m", "5-9 km"),
    ],
    (3e6, 5e6): [
        *("3-5M", "3M-5M", "$3-5m", "3-5 million", "30-50 lakh", "0.3-0.5 crore", "300-500万"),
        *("3,000K-5M", "Rs. 30,00,000 - 50,00,000", "3-5 x 10^6", "4 ± 1 Mio. €", "0.003-0.005bn"),
    ],
    (0.5, 1): ["500g-1kg", "50 cm - 1 m"],
    (500, 1000): ["500-1K"],
    (1998, 2002): ["1998-02"],
    (22 * 3600, 30 * 3600): ["22:00-06:00", "10:00 pm - 6:00 am"],
    (make_timestamp(1492, 10, 12), make_timestamp(1493, 3, 15)): ["1492-10-12 to 1493-03-15"],
    (make_timestamp(1965, 1, 15), make_timestamp(1972, 2, 20)): ["15.01.65 - 20 Feb 72"],
    None: ["", " ", "?", "n/a", "NA", "-", "NaN"],
    "unreadable": [
        "10²",
        "①",
        "5 (3)",
        "1-2-3",
        "[1, 2, 3]",
        "500g-1l",
        "1e999",
        "(5)",
        "9①",
        "1-2\0",
    ],
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [(text, value) for value, texts in TEXTS_BY_EXPECTED_VALUE.items() for text in texts],
)
def test_parse_cells_parses_a_single_cell(text, expected):
    assert parse_texts(text) == [expected]


numbers = st.floats(-1e12, 1e12) | st.decimals(-1000, 1000, places=2).map(float)
range_formats = st.sampled_from(
    ["[{}, {}]", "({};{}]", "{} - {}", "{}–{}", "{} to {}", "{} - {} km"]
)


@pytest.mark.slow
@given(st.lists(st.tuples(numbers, numbers), min_size=1, max_size=5), range_formats, st.booleans())
def test_parse_cells_round_trips_formatted_ranges_exactly(ranges, range_format, has_decimal_comma):
    separator = "," if has_decimal_comma else "."
    texts = [
        range_format.format(*(repr(bound).replace(".", separator) for bound in bounds))
        for bounds in ranges
    ]

    assert parse_texts(*texts, european=has_decimal_comma) == ranges


@pytest.mark.slow
@given(st.lists(st.text("0129.,-–;:/ []()e±%$to\n\0") | st.text(), max_size=6))
def test_parse_cells_gives_bounds_missing_or_unreadable_for_any_text(texts):
    results = parse_texts(*texts)

    assert len(results) == len(texts)
    assert all(not np.isnan(bounds).any() for bounds in results if isinstance(bounds, tuple))
