"""Compare the default search with that of Dai et al., under noise attributes and outliers.

Run it with: python -m benchmarks.robustness DATA_DIRECTORY
"""

from collections.abc import Callable

import numpy as np
from Orange.data import Table

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalPNNLearner,
    interval_bounds,
    pair_intervals,
)

from .cross_validation import make_classification_folds
from .datasets import build_raw_table, load_labeled_tables, parse_data_directory
from .result_tables import print_header, print_row

SELECTORS = {
    "none": lambda data: data,
    "Dai: entropy, RBD, α 0.8": EntropyReduct(0.8, "rbd", preserve="entropy"),
    "prediction, RBD, α 0.8": EntropyReduct(0.8, "rbd"),
    "**prediction, rank, α 0.7**": EntropyReduct(),
    "prediction, rank, α 0.8": EntropyReduct(0.8),
}
VARIANT_NAMES = ("As published", "With 10 noise intervals", "With typos")
_MAX_ROW_COUNT = 400


def build_variants(data: Table) -> list[Table]:
    """Return a sample of `data` in each of `VARIANT_NAMES`.

    The last variant has one outlier in the upper bound of every second interval.
    """
    rng = np.random.default_rng(0)
    data = data[np.sort(rng.permutation(len(data))[:_MAX_ROW_COUNT])]
    _, lo, hi = interval_bounds(data)
    noise_lo, noise_hi = np.sort(rng.random((2, len(data), 10)), axis=0)
    corrupted_hi, column_indices = hi.copy(), np.arange(0, hi.shape[1], 2)
    row_indices = rng.integers(len(data), size=len(column_indices))
    max_magnitudes = np.nanmax(np.abs(hi[:, column_indices]), axis=0)
    corrupted_hi[row_indices, column_indices] += 9 * max_magnitudes
    variants = (lo, hi), (np.c_[lo, noise_lo], np.c_[hi, noise_hi]), (lo, corrupted_hi)
    return [pair_intervals(build_raw_table(*bounds, data.Y)) for bounds in variants]


def cross_validate_selector(data: Table, selector: Callable[[Table], Table]) -> tuple[float, float]:
    """Return the PNN accuracy after `selector`, and the attributes that it keeps, in percent."""
    correct_count, kept_fractions = 0, []
    for train_indices, test_indices in make_classification_folds(data):
        reduced, test = selector(data[train_indices]), data[test_indices]
        correct_count += (IntervalPNNLearner()(reduced)(test) == test.Y).sum()
        kept_fractions.append(reduced.X.shape[1] / data.X.shape[1])
    return 100 * correct_count / len(data), 100 * np.mean(kept_fractions)


def main() -> None:
    """Print the mean results over the datasets for each selector and variant."""
    data_directory = parse_data_directory(__doc__)
    tables = load_labeled_tables(data_directory, min_row_count=30, min_attribute_count=5)
    variants_by_dataset = [build_variants(data) for data in tables.values()]
    title = f"Mean accuracy and share kept, over {len(tables)} sets"
    print_header(title, ["Selection", *VARIANT_NAMES])
    for name, selector in SELECTORS.items():
        results = [
            [cross_validate_selector(data, selector) for data in variants]
            for variants in variants_by_dataset
        ]
        means = np.mean(results, axis=0)
        print_row([name, *(f"{accuracy:.1f}, {percent:.0f}%" for accuracy, percent in means)])


if __name__ == "__main__":
    main()
