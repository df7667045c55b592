"""The tutorials' CSV files that are derived from other data sets."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_breast_cancer

TUTORIALS_DIRECTORY = Path(__file__).parents[1] / "tutorials"


def write_cancer_files(output_directory: Path) -> None:
    """Write the breast cancer data as (mean, error) columns, and two subsets as "m +/- e" cells."""
    cancer = load_breast_cancer()
    names = [name.removeprefix("mean ") for name in cancer.feature_names[:10]]
    column_rows, cell_rows = [], []
    for index, features in enumerate(cancer.data.tolist()):
        sample_number, diagnosis = index + 1, cancer.target_names[cancer.target[index]]
        pairs = list(zip(features[:10], features[10:20], strict=True))
        column_rows.append([sample_number, *(value for pair in pairs for value in pair), diagnosis])
        cells = [f"{mean:g} +/- {error:g}" for mean, error in pairs]
        cell_rows.append([sample_number, *cells, diagnosis])
    column_names = [f"{name} {suffix}" for name in names for suffix in ("mean", "error")]
    column_header, cell_header = (["sample", *part, "diagnosis"] for part in (column_names, names))
    _write_csv(output_directory / "breast_cancer.csv", column_header, column_rows)
    _write_csv(output_directory / "biopsies_known.csv", cell_header, cell_rows[:200])
    unlabeled_rows = [row[:-1] for row in cell_rows[200:212]]
    _write_csv(output_directory / "biopsies_new.csv", cell_header[:-1], unlabeled_rows)


def write_forecast_files(output_directory: Path) -> None:
    """Write each day's temperature range with lagged weather features, for doc/scripting.md."""
    days = pd.read_csv(TUTORIALS_DIRECTORY / "seattle_weather.csv", index_col="date")
    previous_days = days.shift(1)
    table = pd.DataFrame(
        {
            "yesterday_min": previous_days.temp_min,
            "yesterday_max": previous_days.temp_max,
            "last week_min": previous_days.temp_min.rolling(7).min(),
            "last week_max": previous_days.temp_max.rolling(7).max(),
            "rain yesterday": previous_days.precipitation,
            "wind yesterday": previous_days.wind,
            "temperature_min": days.temp_min,
            "temperature_max": days.temp_max,
        }
    ).dropna()
    for years, mask in ("2012-2014", table.index < "2015"), ("2015", table.index >= "2015"):
        table[mask].to_csv(output_directory / f"days_{years}.csv", lineterminator="\n")


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
