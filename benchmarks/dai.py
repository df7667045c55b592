"""Reproduce the experiments in Section 5 of Dai et al., on fish.csv, face.csv and car.csv.

Run it with: python -m benchmarks.dai DATA_DIRECTORY
"""

from functools import partial

import numpy as np
from Orange.data import Table

from orangecontrib.intervalrough import (
    EntropyReduct,
    IntervalKNNLearner,
    IntervalPNNLearner,
    compare_reducts,
    interval_bounds,
)
from orangecontrib.intervalrough.core.dataset import IntervalDataset
from orangecontrib.intervalrough.core.reducts.regions import compute_regions
from orangecontrib.intervalrough.core.reducts.settings import ReductSettings
from orangecontrib.intervalrough.core.reducts.subset_evaluation import SubsetEvaluator
from orangecontrib.intervalrough.data.table.arrays import build_dataset
from orangecontrib.intervalrough.data.table.builders import select_table_attributes
from orangecontrib.intervalrough.evaluation.score_table import ACCURACY
from orangecontrib.intervalrough.reduct_analysis.comparison import (
    DAI_ALPHAS,
    AttributeSelector,
    build_comparison_plan,
    cross_validate_selectors,
)

from .datasets import load_labeled_table, parse_data_directory
from .result_tables import print_header, print_row

MEASURES = ("rbd", "pd", "iu")
METHOD_NAMES = [*map(str.upper, MEASURES), "UMAR-like"]
LEARNERS = [
    learner(distance="possible_degree") for learner in (IntervalKNNLearner, IntervalPNNLearner)
]


def select_by_umar(alpha: float, dataset: IntervalDataset) -> list[str]:
    """Return the attributes that a reconstruction of the UMAR algorithm selects.

    Forward selection minimizes roughness times mean log neighborhood size, until that reaches
    its value for all attributes.
    """
    evaluator = SubsetEvaluator(dataset, ReductSettings(alpha, "pd"))

    def compute_uncertainty(attribute_indices: list[int]) -> float:
        regions = compute_regions(evaluator, attribute_indices)
        roughness = (
            1 - regions.lower_approximation_sizes.sum() / regions.upper_approximation_sizes.sum()
        )
        sizes = regions.neighborhood_sizes
        return roughness * np.log2(sizes[sizes > 0]).mean()

    candidates, selected = list(evaluator.all_attributes), []
    target_uncertainty = compute_uncertainty(candidates)
    while candidates and compute_uncertainty(selected) > target_uncertainty + 1e-10:
        selected.append(min(candidates, key=lambda index: compute_uncertainty([*selected, index])))
        candidates.remove(selected[-1])
    return [evaluator.attribute_names[index] for index in selected]


def _score_selectors(data: Table, selectors: list[AttributeSelector]) -> np.ndarray:
    """Return the (selector_count, learner_count) leave-one-out accuracies."""
    plan = build_comparison_plan(data, "leave-one-out")
    scores, _ = cross_validate_selectors(plan, selectors, LEARNERS)
    return np.array([[model.estimates[ACCURACY].value for model in models] for models in scores])


def run_experiment(data: Table) -> tuple[np.ndarray, np.ndarray]:
    """Return accuracies in percent: of all attributes by learner, and of the selections.

    The latter have shape (alpha_count, method_count, 2, learner_count). Axis 2 is the selection
    on all rows, and that within the folds.
    """
    table = compare_reducts(
        data, DAI_ALPHAS, MEASURES, LEARNERS, preserve="entropy", folds="leave-one-out"
    )
    umar_selectors = [partial(select_by_umar, alpha) for alpha in DAI_ALPHAS]
    in_folds = [*table.get_column("Accuracy"), *_score_selectors(data, umar_selectors).ravel()]
    subsets = [names.split(", ") for names in table.get_column("Reduct")[:: len(LEARNERS)]]
    subsets += [select(build_dataset(data)) for select in umar_selectors]
    subsets.append(interval_bounds(data)[0])
    *on_all_rows, full = _score_selectors(data, [lambda _, names=names: names for names in subsets])
    shape = len(METHOD_NAMES), len(DAI_ALPHAS), len(LEARNERS)
    accuracies = np.stack([np.reshape(on_all_rows, shape), np.reshape(in_folds, shape)], axis=2)
    return 100 * full, 100 * accuracies.swapaxes(0, 1)


def _format_cell(accuracies: np.ndarray, decimals: int = 0) -> str:
    return " · ".join(f"{knn:.{decimals}f}/{pnn:.{decimals}f}" for knn, pnn in accuracies)


def main() -> None:
    """Print the accuracies for each dataset, α and selector, and their means."""
    data_directory, dataset_means = parse_data_directory(__doc__), []
    for name in "fish", "face", "car":
        data = load_labeled_table(data_directory / f"{name}.csv")
        data = select_table_attributes(data, set(interval_bounds(data)[0]) - {"acceleration"})
        entropies = EntropyReduct(0.4, "rbd", preserve="entropy").search(data).scores
        best_name = min(entropies, key=entropies.__getitem__)
        full_accuracies, rows = run_experiment(data)
        baseline_text = "/".join(f"{accuracy:.0f}" for accuracy in full_accuracies)
        title = f"{name.title()} (all attributes: {baseline_text}; best alone: {best_name})"
        print_header(title, ["α", *METHOD_NAMES])
        for alpha, row in zip(DAI_ALPHAS, rows, strict=True):
            print_row([f"{alpha:g}", *map(_format_cell, row)])
        dataset_means.append(np.mean(rows, axis=0))
        print_row(["**mean**", *(_format_cell(means, 1) for means in dataset_means[-1])])
    print_header("Mean of the three sets", METHOD_NAMES)
    print_row(_format_cell(means, 1) for means in np.mean(dataset_means, axis=0))


if __name__ == "__main__":
    main()
