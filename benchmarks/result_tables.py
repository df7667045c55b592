"""Printing of benchmark results as Markdown tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from Orange.data import Table

from .datasets import HELD_OUT_DATASETS, MIN_K_FOLD_ROW_COUNT


def print_header(title: str, columns: Sequence[str]) -> None:
    """Print a heading and the header rows of a table."""
    print(f"\n### {title}\n")
    print_row(columns)
    print("|" + "---|" * len(columns))


def print_row(cells: Iterable[object]) -> None:
    """Print a table row, with one decimal for floats."""
    texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)


def print_table_with_mean(
    title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Print `rows`, each of which is a name followed by numbers, and then the column means."""
    print_header(title, columns)
    value_rows = []
    for row in rows:
        print_row(row)
        value_rows.append(row[1:])
    print_row(["**mean**", *(f"**{mean:.2f}**" for mean in np.mean(value_rows, axis=0))])


def compute_geometric_mean(values: Any, axis: int = 0) -> Any:
    """Return the geometric mean of positive `values` along `axis`."""
    return np.exp(np.log(values).mean(axis=axis))


def print_grouped_table(
    title: str,
    columns: Sequence[str],
    rows: Mapping[str, Any],
    tables: Mapping[str, Table],
    means_only: bool = False,
    mean_function: Callable[..., Any] = np.mean,
) -> None:
    """Print a row for each dataset, unless `means_only`, and the means of groups of datasets.

    `rows` and `tables` map a dataset's name to its results and to its data.
    """
    print_header(title, columns)
    if not means_only:
        decimals = 2 if mean_function is compute_geometric_mean else 1
        for name, values in rows.items():
            print_row([name, *(f"{value:.{decimals}f}" for value in values)])
    large_names = [name for name in rows if len(tables[name]) >= MIN_K_FOLD_ROW_COUNT]
    groups = {
        f"{MIN_K_FOLD_ROW_COUNT} rows or more": large_names,
        "of those, held back": [name for name in large_names if name in HELD_OUT_DATASETS],
        f"under {MIN_K_FOLD_ROW_COUNT} rows": [name for name in rows if name not in large_names],
    }
    for label, names in groups.items():
        if names:
            means = mean_function([rows[name] for name in names], axis=0)
            cells = (f"**{mean:.{3 if mean < 2 else 1}f}**" for mean in means)
            print_row([f"**{label} ({len(names)})**", *cells])
