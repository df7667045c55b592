"""Compare the covering reducts of Li and Yin with classical rough-set reducts.

Run it with: python -m benchmarks.li_yin
"""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.preprocess import Discretize, Impute
from Orange.preprocess.discretize import EqualFreq
from scipy.stats import entropy
from sklearn import datasets
from sklearn.model_selection import StratifiedShuffleSplit

from orangecontrib.intervalrough import EntropyReduct, IntervalKNNLearner
from orangecontrib.intervalrough.data.table.builders import select_table_attributes

from .result_tables import print_header, print_row, print_table_with_mean

SPLIT_COUNT = 20
ALPHAS = (0.6, 0.8)


def compute_classical_reduct(data: Table) -> list[str]:
    """Return a reduct of categorical `data` as MIBARK does.

    Starting from the core, it adds the attribute that minimizes the conditional entropy of the
    class, until that equals the entropy given all attributes.
    """

    def compute_conditional_entropy(column_indices: list[int]) -> float:
        # The constant column makes an empty subset one equivalence class.
        x = np.c_[np.zeros(len(data)), data.X[:, column_indices]]
        joint_counts = np.unique(np.c_[x, data.Y], axis=0, return_counts=True)[1]
        marginal_counts = np.unique(x, axis=0, return_counts=True)[1]
        return entropy(joint_counts) - entropy(marginal_counts)

    all_indices = list(range(data.X.shape[1]))
    max_entropy = compute_conditional_entropy(all_indices) + 1e-10
    selected = [
        i
        for i in all_indices
        if compute_conditional_entropy([j for j in all_indices if j != i]) > max_entropy
    ]
    while compute_conditional_entropy(selected) > max_entropy:
        candidates = [i for i in all_indices if i not in selected]
        selected.append(min(candidates, key=lambda i: compute_conditional_entropy([*selected, i])))
    return [data.domain.attributes[i].name for i in selected]


def load_uci_tables() -> dict[str, Table]:
    """Return four UCI datasets that Orange and scikit-learn include."""
    tables = {"iris": Table("iris"), "heart disease": Table("heart_disease")}
    for name, bunch in (
        ("wine", datasets.load_wine()),
        ("breast cancer", datasets.load_breast_cancer()),
    ):
        features = [ContinuousVariable(str(feature_name)) for feature_name in bunch.feature_names]
        class_var = DiscreteVariable("class", list(map(str, bunch.target_names)))
        tables[name] = Table.from_numpy(Domain(features, class_var), bunch.data, bunch.target)
    return tables


def evaluate_reducts(data: Table) -> list[float]:
    """Return, for each method in turn, the mean KNN accuracy and the mean attribute count."""
    split_results = []
    splitter = StratifiedShuffleSplit(SPLIT_COUNT, test_size=0.5, random_state=0)
    for train_indices, test_indices in splitter.split(data.X, data.Y):
        train, test = data[train_indices], data[test_indices]
        discretized = Discretize(EqualFreq(4), remove_const=False)(Impute()(train))
        tables = [train, select_table_attributes(train, compute_classical_reduct(discretized))]
        tables += [EntropyReduct(alpha, "rbd", "covering")(train) for alpha in ALPHAS]
        split_results.append(
            [
                (100 * np.mean(IntervalKNNLearner()(table)(test) == test.Y), table.X.shape[1])
                for table in tables
            ]
        )
    return np.mean(split_results, axis=0).ravel().tolist()


def build_inconsistent_table() -> Table:
    """Return a table whose positive region is the first row, which attribute a alone discerns.

    Attribute b only changes the class distribution in the boundary region.
    """
    a, b, d = (DiscreteVariable(name, ("0", "1")) for name in "abd")
    rows = [[0, 0, 0], [1, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1], [1, 1, 1]]
    return Table.from_list(Domain([a, b], d), rows)


def main() -> None:
    """Print the comparison on the UCI datasets, and the reducts of an inconsistent table."""
    methods = ["All", "Classical", *(f"Covering, α {alpha}" for alpha in ALPHAS)]
    columns = ["Data", *(column for method in methods for column in (method, "size"))]
    rows = ([name, *evaluate_reducts(data)] for name, data in load_uci_tables().items())
    title = f"Accuracy of Interval KNN over {SPLIT_COUNT} 50/50 splits, %"
    print_table_with_mean(title, columns, rows)

    data = build_inconsistent_table()
    covering_reduct = EntropyReduct(mode="covering").search(data)
    print_header("An inconsistent system", ["Criterion", "Keeps"])
    print_row(["Conditional entropy", ", ".join(compute_classical_reduct(data))])
    print_row(["Limitary entropy", ", ".join(covering_reduct.attributes)])


if __name__ == "__main__":
    main()
