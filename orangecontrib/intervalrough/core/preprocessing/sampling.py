"""Row hashing, the canonical row order, and systematic and stratified sampling.

The canonical order is a pseudo-random order computed from hashes of the rows' ranks. Samples and
folds drawn in it are invariant to the input order, the units of measurement and the class names.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ..dataset import AttributeKind, IntervalDataset, Target
from .ranks import compute_bound_ranks, compute_mid_ranks

_DEFAULT_MIN_STRATUM_SIZE = 50


def mix_hash_bits(keys: np.ndarray) -> np.ndarray:
    """Mix the bits of the uint64 `keys` by two rounds of xorshift and multiplication."""
    for _ in range(2):
        keys = (keys ^ keys >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
    return keys


def _combine_columns(
    columns: Sequence[np.ndarray] | np.ndarray,
    row_count: int,
    encode_column: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """Return one uint64 hash per row: the salted sum of the encoded `columns`."""
    salts = mix_hash_bits(np.arange(1, len(columns) + 1, dtype=np.uint64)) | np.uint64(1)
    hashes = np.zeros(row_count, dtype=np.uint64)
    for column, salt in zip(columns, salts, strict=True):
        hashes += encode_column(column) * salt
    return hashes


def _encode_values(column: np.ndarray) -> np.ndarray:
    """Return the mixed bits of each float, with one encoding for ±0 and one for all NaNs."""
    return mix_hash_bits(np.fmax(column + 0.0, -np.inf).view(np.uint64))


def _encode_mid_ranks(column: np.ndarray) -> np.ndarray:
    """Return the integer ``2 * rank + 1``, or 0 for a missing value."""
    return np.fmax(2 * column + 1, 0).astype(np.uint64)


def hash_rows(*columns: np.ndarray) -> np.ndarray:
    """Return one uint64 hash per row of the (row_count,) `columns`; equal rows hash equally."""
    return _combine_columns(columns, len(columns[0]), _encode_values)


def compute_order_from_ranks(ranks: np.ndarray, target: Target | None) -> np.ndarray:
    """Return the canonical order from the (attribute_count, 2 * row_count) ranks of the bounds.

    The rows of a class are contiguous. A regression target is sorted, so that a systematic sample
    covers its whole range.
    """
    row_count = ranks.shape[1] // 2
    bound_hashes = _combine_columns(ranks, 2 * row_count, _encode_mid_ranks)
    hashes = mix_hash_bits(mix_hash_bits(bound_hashes[:row_count]) + bound_hashes[row_count:])
    if target is None:
        return hashes.argsort()
    if target.kind is not AttributeKind.CATEGORY:
        return np.lexsort((hashes, *compute_mid_ranks(target.values.T.copy())[0][::-1]))
    classes = target.values
    # Classes are ordered by the sum of their rows' hashes. The last entry is for MISSING_CLASS.
    class_hashes = np.zeros(classes.max(initial=0) + 2, dtype=np.uint64)
    np.add.at(class_hashes, classes, hashes)
    hash_order = hashes.argsort()
    class_ranks = class_hashes.argsort(kind="stable").argsort().astype(np.int32)
    return hash_order[class_ranks[classes[hash_order]].argsort(kind="stable")]


def compute_canonical_order(dataset: IntervalDataset) -> np.ndarray:
    """Return the row indices of `dataset` in canonical order."""
    ranks = compute_bound_ranks(dataset, include_sorted=False)[0]
    return compute_order_from_ranks(ranks, dataset.target)


def sort_canonically(dataset: IntervalDataset) -> IntervalDataset:
    """Return `dataset` with its rows in canonical order."""
    return dataset.select_rows(compute_canonical_order(dataset))


def sample_systematically(row_count: int, sample_size: int) -> np.ndarray:
    """Return at most `sample_size` evenly spaced indices; in canonical order, they stratify."""
    if row_count <= sample_size:
        return np.arange(row_count)
    # The product overflows 32 bits, which is NumPy 1's default on Windows.
    return (np.arange(sample_size, dtype=np.int64) * 2 + 1) * row_count // (2 * sample_size)


def sample_strata(
    stratum_sizes: np.ndarray, sample_size: int, min_stratum_size: int = _DEFAULT_MIN_STRATUM_SIZE
) -> np.ndarray:
    """Return about `sample_size` row indices from contiguous strata, in proportion to their sizes.

    A small stratum is oversampled up to `min_stratum_size` rows, or a quarter of an equal
    allocation if that is less.
    """
    min_stratum_size = min(min_stratum_size, sample_size // (4 * len(stratum_sizes)) + 1)
    proportional_sizes = np.round(stratum_sizes * (sample_size / stratum_sizes.sum()))
    allocations = np.maximum(proportional_sizes, min_stratum_size).astype(int)
    starts = stratum_sizes.cumsum() - stratum_sizes
    return np.concatenate(
        [
            start + sample_systematically(size, allocation)
            for start, size, allocation in zip(starts, stratum_sizes, allocations, strict=True)
        ]
    )


def sample_by_class(classes: np.ndarray | None, row_count: int, sample_size: int) -> np.ndarray:
    """Return about `sample_size` indices of rows in canonical order, stratified by `classes`."""
    if classes is None or row_count <= sample_size:
        return sample_systematically(row_count, sample_size)
    class_starts = np.flatnonzero(np.diff(classes, prepend=classes[0] - 1))
    return sample_strata(np.diff(class_starts, append=row_count), sample_size)


def sample_rows(dataset: IntervalDataset, sample_size: int) -> np.ndarray:
    """Return the indices of a stratified sample of `dataset`, which must be in canonical order."""
    return sample_by_class(dataset.classes, len(dataset), sample_size)
