"""Randomized test: a table in any mix of conventions is parsed correctly, or gives a warning."""

import os
import random
import warnings
from typing import NamedTuple

import pytest
from pytest import approx

from orangecontrib.intervalrough import IntervalDataWarning, read_intervals

from ..helpers.tables import get_raw_bounds

BOUND_MARKERS = [
    *(("min", "max"), ("Mínima", "Máxima"), ("von", "bis"), ("od", "do"), ("мин", "макс")),
    *(("最低", "最高"), ("p5", "p95"), ("LCL", "UCL"), ("minimo", "massimo"), ("최저", "최고")),
]
RANGE_FORMATS = ["{}-{}", "{} – {}", "{} to {}", "[{}; {}]", "de {} a {}", "от {} до {}", "{}～{}"]
LEFT_CENSORED_FORMATS = ["<{}", "up to {}", "bis {}", "≤ {}"]
RIGHT_CENSORED_FORMATS = ["{}+", "{} and over", "más de {}", "≥{}"]
DECIMAL_COUNTS_AND_MAXIMA = [(0, 90), (0, 3000), (0, 900_000), (1, 50), (2, 5000), (3, 20)]


class RandomInterval(NamedTuple):
    """An interval attribute in one or two columns."""

    name_cells: list[str]
    marker_cells: list[str]
    rows: list[list[str]]
    expected_bounds: list[list[float | str]]


class RandomFileGenerator:
    """Generator of one file with a random delimiter, locale, header layout and encoding."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.separator = rng.choice(",;\t|")
        # In a comma-separated file, the parser takes a dot for a decimal point.
        has_decimal_comma = self.separator != "," and rng.random() < 0.5
        self.decimal_separator = "," if has_decimal_comma else "."
        locale_separator = "." if has_decimal_comma else ","
        self.thousands_separator = rng.choice(["", locale_separator, locale_separator, " ", "'"])
        self.row_count = rng.randint(3, 12)

    def format_number(self, value, decimal_count):
        separators = str.maketrans({",": self.thousands_separator, ".": self.decimal_separator})
        return f"{value:,.{decimal_count}f}".translate(separators)

    def generate_interval(self, name):
        rng = self.rng
        decimal_count, max_value = rng.choice(DECIMAL_COUNTS_AND_MAXIMA)
        has_magnitude = max_value == 900_000 and rng.random() < 0.5

        def sample_bound():
            value = rng.uniform(max_value / 20, max_value)
            return round(value, -3 if has_magnitude else decimal_count)

        def format_bound(value):
            if has_magnitude:
                return self.format_number(value / 1000, 0) + "k"
            return self.format_number(value, decimal_count)

        bounds = [sorted([sample_bound(), sample_bound()]) for _ in range(self.row_count)]
        bound_texts = [[format_bound(lo), format_bound(hi)] for lo, hi in bounds]
        if rng.random() < 0.5:
            markers = list(rng.choice(BOUND_MARKERS))
            return RandomInterval([name, rng.choice([name, ""])], markers, bound_texts, bounds)
        cell_format = (
            rng.choice(RANGE_FORMATS)
            + rng.choice(["", "", " €", " kg"])
            + rng.choice(["", "*", " (est.)"])
        )
        rows = [[cell_format.format(lo, hi)] for lo, hi in bound_texts]
        if rng.random() < 0.3:
            rows[0] = [rng.choice(LEFT_CENSORED_FORMATS).format(bound_texts[0][1])]
            rows[1] = [rng.choice(RIGHT_CENSORED_FORMATS).format(bound_texts[1][0])]
            bounds[0][0] = bounds[1][1] = "open"
        return RandomInterval([name], [""], rows, bounds)

    def generate_file(self):
        """Return the file's bytes, and the expected bounds of each interval."""
        rng = self.rng
        names = ("rent", "area", "cost")[: rng.randint(1, 3)]
        intervals = [self.generate_interval(name) for name in names]
        name_row = ["site", *(cell for interval in intervals for cell in interval.name_cells)]
        marker_row = ["", *(cell for interval in intervals for cell in interval.marker_cells)]
        header_rows = [name_row, marker_row]
        if not any(marker_row) or rng.random() < 0.6:
            full_names = (
                f"{name} {marker}".strip()
                for name, interval in zip(names, intervals)
                for marker in interval.marker_cells
            )
            header_rows = [["site", *full_names]]
        data_rows = [
            [f"place {chr(97 + i)}", *(cell for interval in intervals for cell in interval.rows[i])]
            for i in range(self.row_count)
        ]
        title_rows = [["Prices of the year"], []] if rng.random() < 0.2 else []
        is_fully_quoted = rng.choice([True, False, False])
        lines = (
            self.separator.join(
                f'"{cell}"' if is_fully_quoted or self.separator in cell else cell for cell in row
            )
            for row in title_rows + header_rows + data_rows
        )
        text = "".join(line + rng.choice(["\n", "\r\n"]) for line in lines)
        encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"])
        expected = {name: interval.expected_bounds for name, interval in zip(names, intervals)}
        return text.encode(encoding), expected


def iter_outcomes(seed, path):
    """Yield "correct", "warned" or a description of the failure, for each interval of a file."""
    content, expected = RandomFileGenerator(seed).generate_file()
    path.write_bytes(content)
    with warnings.catch_warnings(record=True, action="always") as caught_warnings:
        actual = get_raw_bounds(read_intervals(path))
    # The message about censored cells is ignored, as a correct result has it too.
    warning_text = " ".join(
        str(warning.message)
        for warning in caught_warnings
        if warning.category is IntervalDataWarning and "open cell" not in str(warning.message)
    )
    for name, expected_bounds in expected.items():
        if name in actual and actual[name] == [approx(bounds) for bounds in expected_bounds]:
            yield "correct"
        else:
            yield "warned" if f"'{name}" in warning_text else f"silently wrong with seed {seed}"


@pytest.mark.slow
def test_read_intervals_is_never_silently_wrong_and_rarely_needs_a_warning(tmp_path):
    seeds = range(3 * int(os.environ.get("EXAMPLES", 100)))

    outcomes = [
        outcome for seed in seeds for outcome in iter_outcomes(seed, tmp_path / "table.csv")
    ]

    assert set(outcomes) <= {"correct", "warned"}
    assert outcomes.count("warned") < 0.1 * len(outcomes)
