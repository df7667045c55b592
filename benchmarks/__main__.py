"""Compare the speed and the accuracy of the add-on with baselines, in scripts and in widgets."""

import argparse
import warnings
from pathlib import Path

from . import (
    classification,
    explanation,
    feature_selection,
    forecasting,
    matching,
    regression,
    speed,
    widget_speed,
)

REAL_DATA_BENCHMARKS = {
    "accuracy": classification.benchmark_classifiers,
    "ranges": regression.compare_with_extra_trees,
    "bands": regression.benchmark_prediction_intervals,
    "small-ranges": regression.compare_with_ccrm,
    "selection": feature_selection.compare_with_feature_rankings,
    "range-selection": feature_selection.benchmark_interval_targets,
    "rules": explanation.benchmark_rules,
    "cn2": explanation.compare_with_cn2,
    "forecasts": forecasting.benchmark_forecasts,
    "flags": explanation.benchmark_novelty_detection,
}
PARTS = ("peers", "modes", "widgets", "planted", "gaps", "matching", *REAL_DATA_BENCHMARKS)


def main() -> None:
    """Run the benchmarks that the command line selects."""
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "data_directory",
        nargs="?",
        type=Path,
        help="has the subdirectories labelled, range_targets, series and studies",
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--only",
        nargs="+",
        default=[],
        metavar="NAME",
        help=f"jobs of the peers part ({', '.join(speed.JOBS)}), or widgets, such as IntervalKNN",
    )
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # the public datasets have cells with inverted bounds
    synthetic_benchmarks = {
        "peers": lambda: speed.compare_with_baselines(arguments.only),
        "modes": lambda: speed.benchmark_modes_and_measures(arguments.data_directory),
        "widgets": lambda: widget_speed.benchmark_widgets(arguments.only),
        "planted": feature_selection.benchmark_planted_tables,
        "gaps": classification.benchmark_missing_values,
        "matching": matching.benchmark_matching,
    }
    for part in arguments.parts:
        if part in synthetic_benchmarks:
            synthetic_benchmarks[part]()
        elif arguments.data_directory:
            REAL_DATA_BENCHMARKS[part](arguments.data_directory)
        else:
            print(f"\nSkipped the part '{part}', which requires the data_directory argument.")


if __name__ == "__main__":
    main()
