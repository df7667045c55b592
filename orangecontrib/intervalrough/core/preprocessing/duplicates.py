"""Rows with equal features: their cross-validation groups, and their reduced frequencies.

A duplicate in the training rows would leak into a held-out score, so rows with equal features are
held out together. They are not dropped: their frequencies are data, as the claim rate of a product
is. Only a factor that is common to all frequencies carries no information.
"""

import math
from dataclasses import replace

import numpy as np

from ..dataset import IntervalDataset
from .sampling import hash_rows

# A numeric attribute with at most this many distinct values is a rating or a count, whose values
# recur like those of a category.
_MAX_DISCRETE_VALUE_COUNT = 12
# Cross-validation needs this many rows or groups, so fewer are never produced from more.
_MIN_GROUP_COUNT = 10


def find_duplicate_ids(dataset: IntervalDataset) -> np.ndarray:
    """Return (row_count,) nonnegative ids that are equal for rows to be held out together.

    These are the rows with equal features, except in a contingency table. The result is
    `dataset.duplicate_ids` if that is set.
    """
    if dataset.duplicate_ids is not None:
        return dataset.duplicate_ids
    return _detect_duplicates(dataset)[0]


def reduce_duplicates(dataset: IntervalDataset) -> tuple[IntervalDataset, np.ndarray]:
    """Divide the row frequencies by their greatest common divisor, and set `duplicate_ids`.

    Call it once, before sampling or splitting, so that all subsets have the same groups.

    Returns
    -------
    reduced : IntervalDataset
        `dataset` itself if its `duplicate_ids` are already set.
    row_indices : ndarray of shape (len(reduced),)
        The index in `dataset` of each row of `reduced`.
    """
    row_indices = np.arange(len(dataset))
    if dataset.duplicate_ids is not None:
        return dataset, row_indices
    duplicate_ids, representative_indices = _detect_duplicates(dataset)
    dataset = replace(dataset, duplicate_ids=duplicate_ids)
    kept_indices = np.flatnonzero(representative_indices == row_indices)
    if len(kept_indices) == len(dataset):
        return dataset, row_indices
    if dataset.weights is not None:
        # The mean over all equal rows does not depend on which of them are kept.
        codes = _encode_rows(dataset, [*dataset.lo, *dataset.hi])
        mean_weights = np.bincount(codes, dataset.weights) / np.bincount(codes)
        dataset = replace(dataset, weights=mean_weights[codes])
    return dataset.select_rows(kept_indices), kept_indices


def _detect_duplicates(dataset: IntervalDataset) -> tuple[np.ndarray, np.ndarray]:
    """Return the duplicate ids, and the row that represents each row after the reduction."""
    row_indices = np.arange(len(dataset))
    if not dataset.lo.size:
        return row_indices, row_indices
    # Fast path: in most tables, the first two attributes already make all rows distinct.
    partial_hashes = np.sort(hash_rows(*dataset.lo[:2], *dataset.hi[:2]))
    if (partial_hashes[1:] != partial_hashes[:-1]).all():
        return row_indices, row_indices
    hashes = hash_rows(*dataset.lo, *dataset.hi)
    _, first_indices, codes = np.unique(hashes, return_index=True, return_inverse=True)
    if len(first_indices) == len(dataset):
        return row_indices, row_indices
    representative_indices = _find_representatives(_encode_rows(dataset, [codes]))
    reduced_row_count = int((representative_indices == row_indices).sum())
    if _is_contingency_table(dataset, first_indices, reduced_row_count):
        return representative_indices, representative_indices
    # A row without values is predicted from the prior, so another such row cannot leak.
    duplicate_ids = np.where(dataset.has_values(), first_indices[codes], representative_indices)
    return duplicate_ids, representative_indices


def _encode_rows(dataset: IntervalDataset, feature_columns: list[np.ndarray]) -> np.ndarray:
    """Return consecutive codes that are equal for equal features, targets and group labels."""
    columns = list(feature_columns)
    if dataset.target is not None:
        columns += [*dataset.target.values.reshape(len(dataset), -1).T]
    if dataset.group_labels is not None:
        columns.append(dataset.group_labels.keys)
    return np.unique(hash_rows(*columns), return_inverse=True)[1]


def _find_representatives(codes: np.ndarray) -> np.ndarray:
    """Split the rows of each code into runs of the common factor; return each row's run start."""
    row_indices, counts = np.arange(len(codes)), np.bincount(codes)
    common_factor = int(np.gcd.reduce(counts))
    if common_factor == 1 or len(codes) // common_factor < _MIN_GROUP_COUNT:
        return row_indices
    order = codes.argsort(kind="stable")
    representative_indices = np.empty_like(row_indices)
    representative_indices[order] = order[::common_factor].repeat(common_factor)
    return representative_indices


def _is_contingency_table(
    dataset: IntervalDataset, distinct_indices: np.ndarray, row_count: int
) -> bool:
    """Return whether `row_count` rows outnumber the combinations of discrete attributes.

    Independent rows must then have equal features, and new rows have the combinations of the
    training rows. Holding out a combination would measure a different task: with one attribute,
    the prediction of an unseen category.
    """
    if len(distinct_indices) < _MIN_GROUP_COUNT:
        return True
    value_counts = []
    for attribute, lo, hi in zip(dataset.attributes, dataset.lo, dataset.hi, strict=True):
        lo, hi = lo[distinct_indices], hi[distinct_indices]
        value_count = len(np.unique(hash_rows(lo, hi)[~np.isnan(lo)]))
        value_counts.append(max(value_count, 1))
        is_discrete = not attribute.is_numeric or value_count <= _MAX_DISCRETE_VALUE_COUNT
        if not is_discrete or math.prod(value_counts) >= row_count:
            return False
    return True
