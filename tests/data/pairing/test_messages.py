"""The wording of the pairing messages."""

import pytest

from orangecontrib.intervalrough import Pair, examine_intervals
from orangecontrib.intervalrough.data.pairing.parse_error_detection import MISPARSED_MESSAGE

from ...helpers.pairing import LOWER_BOUNDS, read_raw_table
from ...helpers.tables import make_raw_table


def test_build_pairing_messages_gives_count_example_and_column_for_each_cause(tmp_path):
    text = "n,w\na,1-2 kg\nb,3-5 l\nc,heavy\nd,2-4 kg\ne,4-6 l\nf,500-900 g\n"

    messages = examine_intervals(read_raw_table(tmp_path, text)).messages

    assert list(messages) == [
        "'w' has 2 cells in 'l', which cannot be converted to 'kg', made missing, such as '3-5 l'.",
        "'w' has 1 unreadable cell, made missing, such as 'heavy'.",
        "In 'w', the cells in 'g' were converted to 'kg'.",
    ]
    assert set(messages.column_by_message.values()) == {"w"}


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        (
            {"size": ["5 kg", "2 l", "3 l", "4 kg", "big"]},
            {},
            "'size' stayed text, with a number in 4 cells, such as '5 kg'. Its units 'kg' and 'l' "
            "do not convert.",
        ),
        (
            {"age": ["<18", "18-64", "65+"]},
            {"pairs": [Pair("age", "age", "cell", floor=0, ceiling=99)]},
            "'age' has 2 open cells, with only one end stated. The other is set to your limit, "
            "0 or 99.",
        ),
        ({"a": [(1, 2), (4, 3)]}, {}, "'a' has 1 inverted cell, put in order."),
        (
            {"a": [(1, 2), (4, 3)]},
            {"inverted": "missing"},
            "'a' has 1 inverted cell, made missing, such as '4 | 3'.",
        ),
        (
            {"a": [(1, 2), (4, 3), (2, 5), (3, 7)] * 5},
            {},
            "'a_lo' and 'a_hi' may be an interval. The lower bound is above the upper in 5 of 20 "
            "rows. It is not used as an interval until you confirm it.",
        ),
        (
            {"a": [(1, 4), (2, 6), (3, 10), (5, 7), (3, 9), (8, 16), (2.75, 6.5)]}
            | {"n": ["x", "y", "Subtotal", "z", "w", "Subtotal", "Mean"]},
            {},
            "Left out 3 rows of totals or averages: 'Subtotal' and 'Mean'.",
        ),
        (
            {"a": [(1, 2), (3, 4), (4, 6)], "n": ["x", "y", "Total north"]},
            {},
            "Kept 1 row that may hold totals or averages: 'Total north'.",
        ),
    ],
)
def test_build_pairing_messages_gives_expected_text(columns, options, expected):
    assert list(examine_intervals(make_raw_table(columns), **options).messages) == [expected]


def test_build_pairing_messages_quotes_line_used_as_header(tmp_path):
    messages = examine_intervals(read_raw_table(tmp_path, "a,1,2\nb,2-5,1-9\nc,3-4,2-3\n")).messages

    assert "taken for the header, such as 'a 1 2'" in messages.unreadable[0]


def test_iter_category_warnings_names_labels_that_differ_in_case():
    table = make_raw_table({"a": LOWER_BOUNDS}, ["red", "Red", "blue"])

    (message,) = examine_intervals(table).messages

    assert "'Red' and 'red'" in message


def test_misparsed_message_names_the_file_type():
    assert "misread" in MISPARSED_MESSAGE
    assert "file type 'Interval data'" in MISPARSED_MESSAGE
