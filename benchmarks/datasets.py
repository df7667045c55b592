"""Synthetic tables, and the loading of labeled datasets from a directory."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, TimeVariable
from sklearn.datasets import make_classification

from orangecontrib.intervalrough import pair_intervals, read_intervals

# The learners and the default search were last tuned without these datasets.
HELD_OUT_DATASETS = {
    *("baseball_position", "german_schooling", "irish_wind", "italy_power"),
    *("pbc_outcome", "plaid_appliances", "shoulder_exercise"),
}
# In smaller datasets one row is 2 to 8 percentage points, so they are reported separately.
MIN_K_FOLD_ROW_COUNT = 60


def build_raw_table(lo: np.ndarray, hi: np.ndarray, y: np.ndarray) -> Table:
    """Return (row_count, attribute_count) bounds as unpaired columns, with class codes `y`."""
    names = [f"a{j}_{side}" for j in range(lo.shape[1]) for side in ("lo", "hi")]
    class_var = DiscreteVariable("class", [f"c{k}" for k in range(int(y.max()) + 1)])
    x = np.stack([lo, hi], axis=2).reshape(len(lo), -1)
    return Table.from_numpy(Domain(list(map(ContinuousVariable, names)), class_var), x, y)


def generate_raw_table(
    row_count: int, attribute_count: int = 30, class_count: int = 3, missing_fraction: float = 0
) -> Table:
    """Return unpaired bounds with up to 8 informative and 4 redundant attributes.

    The radii are uniform in [0, 0.3] standard deviations of the centers.
    """
    informative_count = min(8, attribute_count)
    centers, y = make_classification(
        row_count,
        attribute_count,
        n_informative=informative_count,
        n_redundant=min(4, attribute_count - informative_count),
        n_classes=class_count,
        flip_y=0,
        random_state=1,
    )
    rng = np.random.default_rng(1)
    radii = rng.uniform(0, 0.3, centers.shape) * centers.std(axis=0)
    centers[rng.random(centers.shape) < missing_fraction] = np.nan
    return build_raw_table(centers - radii, centers + radii, y)


def generate_interval_table(
    row_count: int, attribute_count: int = 30, class_count: int = 3, missing_fraction: float = 0
) -> Table:
    """Return the table of `generate_raw_table` with its bounds paired."""
    return pair_intervals(
        generate_raw_table(row_count, attribute_count, class_count, missing_fraction)
    )


def generate_sensor_readings(row_count: int) -> Table:
    """Return wide-format rows to aggregate: 20 measurements, and one of 1,000 sites."""
    rng = np.random.default_rng(1)
    site = DiscreteVariable("site", [f"site {k}" for k in range(1000)])
    domain = Domain([*(ContinuousVariable(f"sensor {j}") for j in range(20)), site])
    x = np.c_[rng.normal(size=(row_count, 20)), rng.integers(1000, size=row_count)]
    return Table.from_numpy(domain, x)


def generate_long_format_readings(row_count: int) -> Table:
    """Return long-format rows to aggregate: one of 1,000 sites, one of 20 tests, and a value."""
    rng = np.random.default_rng(1)
    site = DiscreteVariable("site", [f"site {k}" for k in range(1000)])
    test = DiscreteVariable("test", [f"sensor {j}" for j in range(20)])
    columns = (
        rng.integers(1000, size=row_count),
        rng.integers(20, size=row_count),
        rng.normal(size=row_count),
    )
    return Table.from_numpy(
        Domain([site, test, ContinuousVariable("value")]), np.transpose(columns)
    )


def generate_daily_intervals(row_count: int) -> Table:
    """Return a shuffled panel with five intervals, and 1,000 days for each shop."""
    rng = np.random.default_rng(1)
    shop_ids, day_indices = np.divmod(rng.permutation(row_count), 1000)
    variables = [ContinuousVariable(f"a{j}_{side}") for j in range(5) for side in ("lo", "hi")]
    domain = Domain([*variables, ContinuousVariable("shop id"), TimeVariable("date", have_date=1)])
    bounds = np.sort(rng.normal(size=(row_count, 5, 2))).reshape(row_count, 10)
    raw_table = Table.from_numpy(domain, np.c_[bounds, shop_ids, 86400.0 * day_indices])
    return pair_intervals(raw_table, target="a0", subject="shop id", time="date")


def generate_categorical_table(
    row_count: int, attribute_count: int, category_count: int = 4
) -> Table:
    """Return independent uniform categorical features and a random binary class."""
    rng = np.random.default_rng(1)
    categories = list(map(str, range(category_count)))
    variables = [DiscreteVariable(f"a{j}", categories) for j in range(attribute_count)]
    domain = Domain(variables, DiscreteVariable("class", ("0", "1")))
    x = rng.integers(category_count, size=(row_count, attribute_count))
    return Table.from_numpy(domain, x, rng.integers(2, size=row_count))


def load_labeled_table(path: Path) -> Table:
    """Read a CSV file of ``<name>_lo`` and ``<name>_hi`` columns whose last column is the class."""
    return read_intervals(path, target=pd.read_csv(path, nrows=0).columns[-1])


def load_labeled_tables(
    directory: Path, min_row_count: int = 0, min_attribute_count: int = 0
) -> dict[str, Table]:
    """Read the CSV files in `directory`, and return by name those that are large enough."""
    tables = {path.stem: load_labeled_table(path) for path in sorted(directory.glob("*.csv"))}
    if not tables:
        raise SystemExit(f"The directory '{directory}' must contain .csv files; found none.")
    return {
        name: table
        for name, table in tables.items()
        if len(table) >= min_row_count and len(table.domain.attributes) >= 2 * min_attribute_count
    }


def parse_data_directory(description: str | None) -> Path:
    """Return the directory that is the only command-line argument."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data_directory", type=Path, help="has CSV files of _lo and _hi columns, the class last"
    )
    return parser.parse_args().data_directory
