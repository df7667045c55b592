"""Latency of Interval Match after a criterion changes, and its time and memory for many cases."""

import tracemalloc
from itertools import count

import numpy as np
from Orange.data import ContinuousVariable, Domain, Table

from orangecontrib.intervalrough import match_intervals
from orangecontrib.intervalrough.matching.api import MatchResult
from orangecontrib.intervalrough.matching.columns import ColumnRegistry
from orangecontrib.intervalrough.matching.criteria import parse_criteria

from .datasets import generate_interval_table
from .result_tables import print_header, print_row
from .timing import measure_seconds

RELATIONS = ("covers", "stays within", "overlaps", "is at most", "is at least")
CRITERION_COUNT = 10


def _make_criteria(shift: float) -> list[tuple[str, str, str]]:
    """Return constraints whose operands depend on `shift`, followed by one preference."""
    constraints = [
        (f"a{j}", RELATIONS[j % len(RELATIONS)], f"{shift - 1} to 2")
        for j in range(CRITERION_COUNT - 1)
    ]
    return [*constraints, (f"a{CRITERION_COUNT - 1}", "high", "")]


def _measure_criterion_change(row_count: int) -> list[object]:
    data, shifts = generate_interval_table(row_count, CRITERION_COUNT), count(0, 0.125)
    registry = ColumnRegistry(data)  # the widget reuses it while the criteria change

    def rank_with_new_criteria() -> Table:
        return MatchResult(registry, parse_criteria(registry, _make_criteria(next(shifts)))).ranked

    script_seconds = measure_seconds(lambda: match_intervals(data, _make_criteria(0)).ranked)
    change_seconds = measure_seconds(rank_with_new_criteria)
    sort_seconds = measure_seconds(lambda: data[np.argsort(data.X[:, 0])])
    return [
        f"{row_count:,} × {CRITERION_COUNT}",
        f"{script_seconds:.2f}",
        f"{change_seconds:.2f}",
        change_seconds / sort_seconds,
    ]


def _measure_case_matching(case_count: int, row_count: int) -> list[object]:
    data, rng = generate_interval_table(row_count, CRITERION_COUNT), np.random.default_rng(0)
    domain = Domain([ContinuousVariable(f"a{j}") for j in range(CRITERION_COUNT)])
    cases = Table.from_numpy(domain, rng.normal(size=(case_count, CRITERION_COUNT)))
    seconds = measure_seconds(lambda: match_intervals(data, cases=cases).for_cases)
    tracemalloc.start()
    matches = match_intervals(data, cases=cases).for_cases
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    table_bytes = sum(table.X.nbytes + table.metas.nbytes for table in (data, cases, matches))
    label = f"{case_count:,} cases, {row_count:,} × {CRITERION_COUNT}"
    return [label, seconds, peak_bytes / 1e6, peak_bytes / table_bytes]


def benchmark_matching() -> None:
    """Print the time to rank rows, and the time and peak memory to match 1,000 cases."""
    print_header("Interval Match", ["Rows", "Script, s", "A change, s", "Times sorting the table"])
    for row_count in 10_000, 100_000:
        print_row(_measure_criterion_change(row_count))
    print_header("Cases", ["Size", "Seconds", "Peak, MB", "Times the tables and the output"])
    print_row(_measure_case_matching(1000, 10_000))
