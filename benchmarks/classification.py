"""Classification accuracy and log loss of the add-on's learners and of baselines."""

from pathlib import Path

import numpy as np
from Orange.base import Learner, Model
from Orange.classification import KNNLearner
from Orange.data import Table

from orangecontrib.intervalrough import (
    IntervalKernelLearner,
    IntervalKNNLearner,
    IntervalPNNLearner,
)

from . import baseline_learners
from .baseline_learners import ProbabilityPredictor, make_probability_predictor
from .cross_validation import cross_validate_accuracy, make_classification_folds
from .datasets import generate_interval_table, load_labeled_tables
from .result_tables import print_grouped_table, print_header, print_row

# Trees give some true classes a probability of 0, which would make their log loss infinite.
_MIN_PROBABILITY = 1e-3


def _wrap_orange_learner(learner: Learner) -> ProbabilityPredictor:
    return lambda train, test: learner(train)(test, Model.Probs)


def cross_validate_classifier(predict: ProbabilityPredictor, data: Table) -> tuple[float, float]:
    """Return the cross-validated accuracy in percent, and the log loss."""
    probabilities = np.zeros((len(data), len(data.domain.class_var.values)))
    for train_indices, test_indices in make_classification_folds(data):
        probabilities[test_indices] = predict(data[train_indices], data[test_indices])
    accuracy = 100 * (probabilities.argmax(axis=1) == data.Y).mean()
    true_class_probabilities = probabilities[np.arange(len(data)), data.Y.astype(int)]
    return accuracy, -np.log(true_class_probabilities.clip(_MIN_PROBABILITY)).mean()


# The column "Better of these two" refers to the last two.
CLASSIFIERS = {
    "Kernel": _wrap_orange_learner(IntervalKernelLearner()),
    "PNN": _wrap_orange_learner(IntervalPNNLearner()),
    "KNN": _wrap_orange_learner(IntervalKNNLearner()),
    "kNN": make_probability_predictor(baseline_learners.make_tuned_knn),
    "LDA": make_probability_predictor(baseline_learners.make_shrinkage_lda),
    "Boosting": make_probability_predictor(baseline_learners.make_gradient_boosting),
    "Forest": make_probability_predictor(
        lambda: baseline_learners.make_imputing_pipeline(baseline_learners.make_random_forest())
    ),
    "Extra trees": make_probability_predictor(baseline_learners.make_extra_trees),
    "SVM": make_probability_predictor(baseline_learners.TunedSVM),
}


def benchmark_classifiers(data_directory: Path) -> None:
    """Print the accuracy and the log loss of `CLASSIFIERS` on the labeled datasets."""
    tables, accuracy_rows, loss_rows = load_labeled_tables(data_directory / "labelled"), {}, {}
    for name, data in tables.items():
        scores = [cross_validate_classifier(predict, data) for predict in CLASSIFIERS.values()]
        accuracies, losses = np.transpose(scores)
        accuracy_rows[name] = [*accuracies, max(accuracies[-2:])]
        loss_rows[name] = [*losses, min(losses[-2:])]
    columns = ["Data", *CLASSIFIERS, "Better of these two"]
    print_grouped_table("Accuracy, %", columns, accuracy_rows, tables)
    print_grouped_table("Log loss; lower is better", columns, loss_rows, tables, means_only=True)


def benchmark_missing_values() -> None:
    """Print the accuracy on a synthetic table with different patterns of missing values."""
    learners = IntervalKernelLearner(), IntervalPNNLearner(), IntervalKNNLearner(), KNNLearner()
    print_header(
        "Accuracy with missing cells, %", ["500 × 10", "Kernel", "PNN", "KNN", "Orange's kNN"]
    )
    complete_data, sparse_row_count = generate_interval_table(500, 10), 20
    sparse_row_data = complete_data.copy()
    with sparse_row_data.unlocked():
        sparse_row_data.X[:sparse_row_count, 2:] = np.nan
    # The sparse rows are used only for training.
    folds = [
        (train_indices, test_indices[test_indices >= sparse_row_count])
        for train_indices, test_indices in make_classification_folds(complete_data)
    ]
    for name, data in (
        ("Complete", complete_data),
        (f"{sparse_row_count} training rows hold one attribute", sparse_row_data),
        ("Half of all cells missing", generate_interval_table(500, 10, missing_fraction=0.5)),
    ):
        print_row([name, *(cross_validate_accuracy(learner, data, folds) for learner in learners)])
