"""Detection of single attributes that may have been derived from the target."""

from typing import Literal

import numpy as np
from scipy.stats import hypergeom

from ..dataset import AttributeKind, IntervalDataset
from ..preprocessing.ranks import compute_mid_ranks
from ..preprocessing.sampling import sample_systematically
from ..progress import iter_with_progress

LeakageKind = Literal["reproduces target", "observed in one class"]

# In a smaller table, an ordinary attribute often separates the classes perfectly.
_MIN_ROW_COUNT = 50
_SAMPLE_SIZE = 5000
# Cohen's kappa of predicting a row's class from the next row in the attribute's order.
_MIN_KAPPA = 0.98
_MIN_RANK_CORRELATION = 0.999
# A legitimate lag of a trending series can reach 0.999, so only a monotone copy counts there.
_MIN_SERIES_RANK_CORRELATION = 1 - 1e-7
_FAMILY_WISE_ALPHA = 0.001


def detect_target_leakage(dataset: IntervalDataset) -> dict[str, LeakageKind]:
    """Return, by name, the attributes whose values or presence alone determine the target."""
    row_indices = np.flatnonzero(dataset.require_target().is_observed)
    if len(row_indices) < _MIN_ROW_COUNT:
        return {}
    sample = dataset.select_rows(row_indices[sample_systematically(len(row_indices), _SAMPLE_SIZE)])
    if not np.ptp(sample.require_target().values):
        return {}
    kinds = [
        _classify_attribute(sample, index) for index in iter_with_progress(range(len(sample.names)))
    ]
    return {name: kind for name, kind in zip(sample.names, kinds, strict=True) if kind}


def _classify_attribute(dataset: IntervalDataset, index: int) -> LeakageKind | None:
    is_observed, classes = ~np.isnan(dataset.lo[index]), dataset.classes
    max_p_value = _FAMILY_WISE_ALPHA / len(dataset.names)
    if classes is not None and _compute_one_class_p_value(classes, is_observed) < max_p_value:
        return "observed in one class"
    if is_observed.sum() < _MIN_ROW_COUNT:
        return None
    lo, hi = dataset.lo[index, is_observed], dataset.hi[index, is_observed]
    attribute = dataset.attributes[index]
    if classes is not None:
        kappa = _compute_adjacent_kappa(lo / 2 + hi / 2, classes[is_observed], attribute.is_numeric)
        return "reproduces target" if kappa >= _MIN_KAPPA else None
    if not attribute.is_numeric:
        return None
    is_series = dataset.group_labels is not None and dataset.group_labels.kind == "time"
    min_correlation = _MIN_SERIES_RANK_CORRELATION if is_series else _MIN_RANK_CORRELATION
    y = dataset.require_target().values[is_observed]
    x = [lo, hi, lo / 2 + hi / 2] if attribute.kind is AttributeKind.INTERVAL else [lo]
    correlation = _compute_max_rank_correlation(np.array(x), np.vstack([y.T, y.mean(axis=1)]))
    return "reproduces target" if correlation >= min_correlation else None


def _compute_one_class_p_value(classes: np.ndarray, is_observed: np.ndarray) -> float:
    """Return Fisher's exact p-value that all observed rows have one class; 1 if they do not."""
    observed_classes = np.unique(classes[is_observed])
    if len(observed_classes) != 1:
        return 1.0
    class_size, observed_count = (classes == observed_classes[0]).sum(), is_observed.sum()
    return float(hypergeom.pmf(observed_count, len(classes), class_size, observed_count))


def _compute_adjacent_kappa(values: np.ndarray, classes: np.ndarray, is_ordered: bool) -> float:
    """Return Cohen's kappa between the classes of rows that are adjacent when sorted by `values`.

    Ties are shuffled, so that a file sorted by class does not seem predictable.
    """
    order = np.lexsort((np.random.RandomState(0).permutation(len(values)), values))
    values, classes = values[order], classes[order]
    is_pair = np.full(len(values) - 1, True) if is_ordered else values[1:] == values[:-1]
    fractions = np.bincount(classes) / len(classes)
    expected_disagreement = 1 - fractions @ fractions
    if 2 * is_pair.sum() < len(values) or not expected_disagreement:
        return 0.0
    # Even a perfect number changes class once between each two classes.
    boundary_count = (np.count_nonzero(fractions) - 1) * is_ordered
    disagreement_count = np.count_nonzero((classes[1:] != classes[:-1])[is_pair]) - boundary_count
    return float(1 - disagreement_count / is_pair.sum() / expected_disagreement)


def _compute_max_rank_correlation(x: np.ndarray, y: np.ndarray) -> float:
    """Return the largest absolute Spearman correlation of a row of `x` with a row of `y`."""
    ranks = compute_mid_ranks(np.vstack([x, y]))[0] - (x.shape[1] - 1) / 2
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
    return float(np.abs(ranks[: len(x)] @ ranks[len(x) :].T).max())
