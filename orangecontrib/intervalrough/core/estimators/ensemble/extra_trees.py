"""Extremely randomized trees, grown by scikit-learn and stored as plain arrays.

Prediction does not call scikit-learn, as its trees do not unpickle across its versions and a saved
model must.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.tree import ExtraTreeRegressor

from ...parallel import map_in_threads, split_into_slices
from .base import FitData, FitResult, FittedBaseEstimator, Perturbations

# The tree count is the budget over the row count: more rows need fewer trees, and each costs more.
_TREE_ROW_BUDGET = 320_000
_MIN_TREE_COUNT = 32
_MAX_TREE_COUNT = 120
_FOLD_TREE_COUNT = 24
# The validation rows are split into this many folds, and each tree leaves one fold out of bag.
_OOB_FOLD_COUNT = 4
# A split considers this fraction of the features, and at most the larger of
# _MAX_SPLIT_FEATURE_COUNT and the square root of the feature count.
_SPLIT_FEATURE_FRACTION = 0.35
_MAX_SPLIT_FEATURE_COUNT = 24
# The approximate limit per tree, which bounds the model's size.
_MAX_LEAF_COUNT = 4000
# Targets and weights are rounded to multiples of this. Their sums are then exact, so that the
# floating-point error from a change of measurement unit cannot change a split.
_QUANTIZATION_STEP = 2.0**-12
# Limits the working memory of prediction, in rows times trees.
_MAX_BATCH_PATH_COUNT = 1 << 17
_LEAF = -1


@dataclass(frozen=True, eq=False)
class ExtraTreesModel(FittedBaseEstimator):
    """A forest as arrays over the nodes of all trees. A split's left child is the next node."""

    root_nodes: np.ndarray
    split_features: np.ndarray
    """The index of the feature that each node splits on; `_LEAF` for a leaf."""
    thresholds: np.ndarray
    right_children: np.ndarray
    leaf_values: tuple[np.ndarray, np.ndarray, np.ndarray]
    """The CSR (data, indices, indptr) of a (node_count, output_count) matrix. It is sparse because
    a leaf has few of many classes."""
    offset: np.ndarray
    """Shape (output_count,): added to the mean leaf value."""

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.average_trees(x, self.root_nodes)

    def average_trees(self, x: np.ndarray, root_nodes: np.ndarray) -> np.ndarray:
        """Return the (row_count, output_count) mean prediction of the trees at `root_nodes`."""
        tree_count = len(root_nodes)

        def predict_batch(batch: slice) -> np.ndarray:
            x_batch = x[batch].astype(np.float32)
            row_count = len(x_batch)
            row_indices = np.tile(np.arange(row_count), tree_count)
            leaves = self._find_leaves(
                root_nodes.repeat(row_count), lambda i, j: x_batch[row_indices[i], j]
            )
            return self._sum_leaf_values(leaves, row_indices, row_count) / tree_count

        batches = split_into_slices(len(x), _MAX_BATCH_PATH_COUNT // tree_count)
        means = map_in_threads(predict_batch, batches)
        return np.vstack([np.empty((0, len(self.offset))), *means]) + self.offset

    def predict_perturbed(self, perturbations: Perturbations) -> np.ndarray:
        """Re-evaluate only the trees that test the changed attribute on the row's path."""
        row = perturbations.row.astype(np.float32)
        background_rows = perturbations.background_rows.astype(np.float32)
        feature_attributes = perturbations.attribute_indices
        tree_count, attribute_count = len(self.root_nodes), perturbations.attribute_count
        background_count = len(background_rows)
        is_on_path = np.zeros((tree_count, attribute_count), dtype=bool)

        def get_values_and_record_path(trees: np.ndarray, features: np.ndarray) -> np.ndarray:
            is_on_path[trees, feature_attributes[features]] = True
            return row[features]

        leaves = self._find_leaves(self.root_nodes, get_values_and_record_path)
        # One new path per background row and per (tree, attribute) in `is_on_path`.
        tree_indices, attribute_indices = np.tile(np.nonzero(is_on_path), background_count)
        background_indices = np.arange(background_count).repeat(is_on_path.sum())

        def get_perturbed_values(paths: np.ndarray, features: np.ndarray) -> np.ndarray:
            is_replaced = feature_attributes[features] == attribute_indices[paths]
            replacements = background_rows[background_indices[paths], features]
            return np.where(is_replaced, replacements, row[features])

        new_leaves = self._find_leaves(self.root_nodes[tree_indices], get_perturbed_values)
        perturbation_indices = background_indices * attribute_count + attribute_indices
        count = background_count * attribute_count
        new_sums = self._sum_leaf_values(new_leaves, perturbation_indices, count)
        old_sums = self._sum_leaf_values(leaves[tree_indices], perturbation_indices, count)
        total = self._sum_leaf_values(leaves, np.zeros(tree_count, dtype=int), 1)
        sums = total + (new_sums - old_sums)
        return sums.reshape(background_count, attribute_count, -1) / tree_count + self.offset

    @cached_property
    def _leaf_value_matrix(self) -> csr_array:
        return csr_array(self.leaf_values, (len(self.right_children), len(self.offset)))

    def _find_leaves(
        self, start_nodes: np.ndarray, get_values: Callable[[np.ndarray, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Follow one decision path from each of `start_nodes`, and return the leaves.

        `get_values(path_indices, feature_indices)` returns the value that each path tests.
        """
        nodes = start_nodes.copy()
        active_paths: np.ndarray = np.flatnonzero(self.split_features[nodes] != _LEAF)
        while len(active_paths):
            splits = nodes[active_paths]
            values = get_values(active_paths, self.split_features[splits])
            is_left = values <= self.thresholds[splits]
            nodes[active_paths] = np.where(is_left, splits + 1, self.right_children[splits])
            is_split: np.ndarray = self.split_features[nodes[active_paths]] != _LEAF
            active_paths = active_paths[is_split]
        return nodes

    def _sum_leaf_values(
        self, leaves: np.ndarray, row_indices: np.ndarray, row_count: int
    ) -> np.ndarray:
        """Add each leaf's value to row `row_indices[i]` of a (row_count, output_count) result."""
        shape = row_count, len(self.right_children)
        indicators = csr_array((np.ones(len(leaves)), (row_indices, leaves)), shape)
        return (indicators @ self._leaf_value_matrix).toarray()


def fit_extra_trees(data: FitData) -> FitResult:
    """Fit regression trees, and return them with out-of-bag predictions for the validation rows.

    On one-hot targets, minimizing the squared error minimizes the Gini impurity.

    Precondition: each row of `data.validation_indices` is a cross-validation group by itself. The
    folds are strided over those rows and ignore groups, so grouped data must pass no such rows.
    """
    x = np.asfortranarray(data.views["cuts"], dtype=np.float32)
    row_count, feature_count = x.shape
    offset = data.y.min(axis=0)  # restores centered one-hot targets to 0 and 1
    y = np.round((data.y - offset) / _QUANTIZATION_STEP) * _QUANTIZATION_STEP
    weights = np.ceil(data.weights / _QUANTIZATION_STEP - 0.25) * _QUANTIZATION_STEP
    tree_count = int(np.clip(_TREE_ROW_BUDGET // row_count, _MIN_TREE_COUNT, _MAX_TREE_COUNT))
    if data.is_fold_fit:
        tree_count = _FOLD_TREE_COUNT
    feature_limit = max(_MAX_SPLIT_FEATURE_COUNT, np.sqrt(feature_count))
    max_features = int(np.clip(round(_SPLIT_FEATURE_FRACTION * feature_count), 1, feature_limit))
    folds = [slice(index, None, _OOB_FOLD_COUNT) for index in range(_OOB_FOLD_COUNT)]

    def grow_tree(tree_index: int) -> Any:
        tree = ExtraTreeRegressor(
            max_features=max_features,
            min_samples_split=2 + row_count // _MAX_LEAF_COUNT,
            random_state=tree_index,
        )
        tree_weights = weights.copy()
        tree_weights[data.validation_indices[folds[tree_index % _OOB_FOLD_COUNT]]] = 0
        return tree.fit(x, y, sample_weight=tree_weights, check_input=False).tree_

    trees = map_in_threads(grow_tree, range(tree_count), use_threads=row_count > 500)
    forest = _pack_trees(trees, offset)
    oob_predictions = np.empty((len(data.validation_indices), y.shape[1]))
    for fold in folds:
        x_fold = x[data.validation_indices[fold]]
        oob_predictions[fold] = forest.average_trees(x_fold, forest.root_nodes[fold])
    return forest, oob_predictions


def _pack_trees(trees: list[Any], offset: np.ndarray) -> ExtraTreesModel:
    """Concatenate the node arrays of scikit-learn `Tree` objects."""
    root_nodes = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
    is_split = np.concatenate([tree.children_left >= 0 for tree in trees])
    features = np.concatenate([tree.feature for tree in trees])
    right_children = [
        tree.children_right + root for tree, root in zip(trees, root_nodes, strict=True)
    ]
    tree_values = [
        csr_array(np.where(tree.children_left[:, None] >= 0, 0, tree.value[:, :, 0]))
        for tree in trees
    ]
    leaf_values = vstack(tree_values, format="csr")
    return ExtraTreesModel(
        view="cuts",
        root_nodes=root_nodes,
        split_features=np.where(is_split, features, _LEAF).astype(np.int32),
        thresholds=np.concatenate([tree.threshold for tree in trees]),
        right_children=np.concatenate(right_children).astype(np.int32),
        leaf_values=(leaf_values.data, leaf_values.indices, leaf_values.indptr),
        offset=offset,
    )
