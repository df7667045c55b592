"""Baseline implementations for the speed benchmarks."""

import numpy as np


def run_frfs(centers: np.ndarray, y: np.ndarray) -> object:
    """Run fuzzy-rough-learn's feature selection on (row_count, attribute_count) `centers`."""
    from frlearn.feature_preprocessors import FRFS

    # With the default OWA weights, it stops after two features.
    return FRFS(owa_weights=lambda k: np.eye(1, k)[0])(centers, y)


def run_scikit_rough(codes: np.ndarray, y: np.ndarray) -> list[int]:
    """Return scikit-rough's greedy, pruned reduct of (row_count, attribute_count) `codes`."""
    from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic
    from skrough.disorder_measures import entropy

    return list(get_approx_reduct_greedy_heuristic(codes, y, entropy, epsilon=0, seed=0)[0].attrs)


def compute_dense_reduct(
    lo: np.ndarray, hi: np.ndarray, y: np.ndarray, alpha: float
) -> tuple[list[int], list[int]]:
    """Return the reduct and the core of Dai et al., from cached dense similarity relations.

    `lo` and `hi` are (row_count, attribute_count), with no missing values.
    """
    order = y.argsort()
    lo, hi, y = lo[order].T, hi[order].T, y[order]
    class_starts = np.flatnonzero(np.diff(y, prepend=-1))
    relations = []
    for lower, upper in zip(lo, hi, strict=True):
        distances = np.abs(lower[:, None] - lower) + np.abs(upper[:, None] - upper)
        relations.append(distances <= 2 * (upper.max() - lower.min()) * (1 - alpha - 1e-9))

    def compute_entropy(relation: np.ndarray) -> float:
        counts = np.add.reduceat(relation.view(np.uint8), class_starts, axis=1, dtype=np.int32)
        fractions = counts / counts.sum(axis=1, keepdims=True)
        return -(counts * np.log2(np.where(counts > 0, fractions, 1))).sum()

    def intersect_relations(attribute_indices: list[int]) -> np.ndarray:
        relation = np.ones_like(relations[0])
        for index in attribute_indices:
            relation &= relations[index]
        return relation

    all_indices = list(range(len(relations)))
    full_relation, is_other_class = intersect_relations(all_indices), y[:, None] != y
    is_boundary_row = (full_relation & is_other_class).any(axis=1)
    # The pairs of rows that a subset must discern to preserve the entropy.
    is_required = ~full_relation & (is_other_class | is_boundary_row[:, None])

    selected, relation = [], intersect_relations([])
    while (relation & is_required).any():
        candidates = [i for i in all_indices if i not in selected]
        selected.append(min(candidates, key=lambda i: compute_entropy(relation & relations[i])))
        relation &= relations[selected[-1]]
    for index in selected[::-1]:
        if not (intersect_relations([i for i in selected if i != index]) & is_required).any():
            selected.remove(index)

    # A core attribute is the only one that discerns some required pair.
    discerning_counts = np.zeros(full_relation.shape, dtype=np.uint16)
    for attribute_relation in relations:
        discerning_counts += ~attribute_relation
    is_required &= discerning_counts == 1
    return selected, [i for i in sorted(selected) if (is_required & ~relations[i]).any()]


def compute_broadcast_distances(lo: np.ndarray, hi: np.ndarray) -> np.ndarray:
    """Return (row_count, row_count) possible-degree distances by NumPy broadcasting."""
    centers, radii = (lo + hi) / 2, (hi - lo) / 2
    degrees = np.clip((centers[:, None] - centers) / (radii[:, None] + radii), -1, 1)
    return np.sqrt((degrees**2).sum(axis=2))
