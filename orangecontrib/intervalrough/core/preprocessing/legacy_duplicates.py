"""Release 0.3.0's duplicate detection, which only the migration of its models uses.

Those models store neither their groups nor their calibration rows, so this must not change.
"""

from dataclasses import dataclass

import numpy as np

from ..dataset import IntervalDataset
from .sampling import hash_rows

# A numeric attribute with at most this many distinct values is a rating or a count, whose values
# recur like those of a category.
_MAX_DISCRETE_VALUE_COUNT = 12
# If fewer rows would remain, the equal rows are repeated observations of a few distinct cases.
_MIN_REMAINING_ROW_COUNT = 10
# Equal rows are duplicates if their median expected duplicate count is below this.
_MAX_EXPECTED_DUPLICATE_COUNT = 0.1


@dataclass(frozen=True, eq=False)
class LegacyDuplicates:
    """The rows that release 0.3.0 kept, and the mapping to the input rows."""

    row_indices: np.ndarray
    """(kept_row_count,) input indices of the kept rows."""
    weights: np.ndarray | None
    """(kept_row_count,) mean weight of the input rows that equal each kept row."""
    representative_indices: np.ndarray
    """(input_row_count,) input index of the kept row that represents each input row."""


def _estimate_duplicate_counts(distinct_rows: IntervalDataset) -> np.ndarray:
    """Return each row's expected number of equal rows if the attributes were independent."""
    row_count = len(distinct_rows)
    expected_counts = np.full(row_count, float(row_count))
    for attribute, lo, hi in zip(
        distinct_rows.attributes, distinct_rows.lo, distinct_rows.hi, strict=True
    ):
        _, codes, counts = np.unique(hash_rows(lo, hi), return_inverse=True, return_counts=True)
        is_discrete = not attribute.is_numeric or len(counts) <= _MAX_DISCRETE_VALUE_COUNT
        match_counts = counts[codes] if is_discrete else counts[codes] - 1
        expected_counts *= match_counts / row_count
    return expected_counts


def find_legacy_duplicates(dataset: IntervalDataset) -> LegacyDuplicates | None:
    """Return the duplicates in `dataset`, or None if it has none.

    Rows are compared by features, target and group label. Equal rows that are expected by chance,
    as in a table of a few categories, are not duplicates; then only a repetition factor common to
    all rows is removed.
    """
    if not dataset.lo.size:
        return None
    # Fast path: in most tables, the first two attributes already make all rows distinct.
    partial_hashes = np.sort(hash_rows(*dataset.lo[:2], *dataset.hi[:2]))
    if (partial_hashes[1:] != partial_hashes[:-1]).all():
        return None
    row_count, columns = len(dataset), [*dataset.lo, *dataset.hi]
    if dataset.target is not None:
        columns += [*dataset.target.values.reshape(row_count, -1).T]
    if dataset.group_labels is not None:
        columns.append(dataset.group_labels.keys)
    _, first_indices, codes, counts = np.unique(
        hash_rows(*columns), return_index=True, return_inverse=True, return_counts=True
    )
    if counts.max() == 1:
        return None

    expected_counts = _estimate_duplicate_counts(dataset.select_rows(first_indices))
    are_duplicates = np.median(expected_counts[counts > 1]) < _MAX_EXPECTED_DUPLICATE_COUNT
    # For each distinct row, the number of its occurrences that merge into one kept row.
    multiplicities = counts if are_duplicates else np.full(len(counts), np.gcd.reduce(counts))
    if multiplicities.max() == 1 or (counts // multiplicities).sum() < _MIN_REMAINING_ROW_COUNT:
        return None

    order = codes.argsort(kind="stable")
    sorted_codes = codes[order]
    occurrence_indices = np.arange(row_count) - (counts.cumsum() - counts)[sorted_codes]
    offsets = occurrence_indices % multiplicities[sorted_codes]
    representative_indices = np.empty(row_count, dtype=np.intp)
    representative_indices[order] = order[np.arange(row_count) - offsets]

    kept_indices = np.unique(representative_indices)
    weights = dataset.weights
    if weights is not None:
        weights = (np.bincount(codes, weights) / counts)[codes[kept_indices]]
    return LegacyDuplicates(kept_indices, weights, representative_indices)
