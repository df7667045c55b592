"""The array form of a table, with its target, row weights, group labels and censoring flags.

In rough set theory this is an information system, or a decision system if it has classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal

import numpy as np

from .errors import IntervalDataError
from .limits import MAX_CLASSES

MISSING_CLASS = -1
NO_ROWS_MESSAGE = "The data has no rows."
NO_VALUES_MESSAGE = "All values in the data are missing."
NO_FEATURES_MESSAGE = "The data has no features."


class AttributeKind(Enum):
    """The value type of an attribute or a target."""

    INTERVAL = "interval"
    NUMBER = "number"
    CATEGORY = "category"
    SET = "set"


@dataclass(frozen=True)
class Attribute:
    """The name and value type of one feature."""

    name: str
    kind: AttributeKind = AttributeKind.INTERVAL
    sets: tuple[frozenset[str], ...] = ()
    """For a set attribute, the set that each code encodes."""

    @property
    def is_numeric(self) -> bool:
        """Whether the values are intervals or numbers."""
        return self.kind in (AttributeKind.INTERVAL, AttributeKind.NUMBER)


@dataclass(frozen=True, eq=False)
class Target:
    """The values to predict: classes, numbers or intervals."""

    kind: AttributeKind
    values: np.ndarray
    """(row_count,) class codes with `MISSING_CLASS` where missing, or else (row_count, 1) numbers
    or (row_count, 2) bounds with NaN where missing."""

    @property
    def is_observed(self) -> np.ndarray:
        """The (row_count,) mask of the rows whose target is not missing."""
        if self.kind is AttributeKind.CATEGORY:
            return self.values != MISSING_CLASS
        return ~np.isnan(self.values).any(axis=1)


@dataclass(frozen=True, eq=False)
class GroupLabels:
    """The subject or time column, from which `assign_groups` builds cross-validation groups."""

    kind: Literal["subjects", "time"]
    keys: np.ndarray
    """(row_count,) subject codes or times; NaN where missing."""
    name: str
    """The name of the column."""


@dataclass(frozen=True, eq=False)
class IntervalDataset:
    """A table as arrays of lower and upper bounds.

    Attributes
    ----------
    attributes : tuple of Attribute
    lo, hi : ndarray of shape (attribute_count, row_count)
        Bounds, with ``lo <= hi``. A number, or the code of a category or set, is stored in both.
        A missing value is NaN in both.
    target : Target, optional
    weights : ndarray of shape (row_count,), optional
    group_labels : GroupLabels, optional
    duplicate_ids : ndarray of shape (row_count,), optional
        Set by `reduce_duplicates`, and equal for duplicate rows. Subsets of the rows or the
        attributes inherit it.
    """

    attributes: tuple[Attribute, ...]
    lo: np.ndarray
    hi: np.ndarray
    target: Target | None = None
    weights: np.ndarray | None = None
    group_labels: GroupLabels | None = None
    duplicate_ids: np.ndarray | None = None

    def __len__(self) -> int:
        return int(self.lo.shape[1])

    @property
    def names(self) -> tuple[str, ...]:
        """The attribute names."""
        return tuple(attribute.name for attribute in self.attributes)

    @property
    def classes(self) -> np.ndarray | None:
        """The (row_count,) class codes; None unless the target is categorical."""
        if self.target and self.target.kind is AttributeKind.CATEGORY:
            return self.target.values
        return None

    def find_attributes(self, *kinds: AttributeKind) -> np.ndarray:
        """Return the indices of the attributes that have one of `kinds`."""
        return np.flatnonzero([attribute.kind in kinds for attribute in self.attributes])

    def select_rows(self, indices: np.ndarray) -> "IntervalDataset":
        """Return a copy with the rows at the integer `indices`."""
        return IntervalDataset(
            self.attributes,
            self.lo.take(indices, axis=1),
            self.hi.take(indices, axis=1),
            self.target and Target(self.target.kind, self.target.values[indices]),
            None if self.weights is None else self.weights[indices],
            self.group_labels and replace(self.group_labels, keys=self.group_labels.keys[indices]),
            None if self.duplicate_ids is None else self.duplicate_ids[indices],
        )

    def concatenate_rows(self, other: "IntervalDataset") -> "IntervalDataset":
        """Return the features of these rows, followed by those of `other`.

        The result has no target, weights or group labels. The set codes of `other` must be valid
        for `self.attributes`.
        """
        lo, hi = np.hstack([self.lo, other.lo]), np.hstack([self.hi, other.hi])
        return IntervalDataset(self.attributes, lo, hi)

    def select_attributes(self, indices: Sequence[int]) -> "IntervalDataset":
        """Return the dataset with the attributes at `indices`, in that order."""
        indices = list(indices)
        attributes = tuple(self.attributes[index] for index in indices)
        return replace(self, attributes=attributes, lo=self.lo[indices], hi=self.hi[indices])

    def has_values(self) -> np.ndarray:
        """Return the (row_count,) mask of the rows with at least one observed feature."""
        return ~np.isnan(self.lo).all(axis=0)

    def check_not_empty(self, error_type: type[IntervalDataError] = IntervalDataError) -> None:
        """Raise `error_type` if there are no rows, no attributes or only missing values."""
        if not len(self):
            raise error_type(NO_ROWS_MESSAGE)
        if not self.attributes:
            raise error_type(NO_FEATURES_MESSAGE, "features")
        if not self.has_values().any():
            raise error_type(NO_VALUES_MESSAGE)

    def require_target(self) -> Target:
        """Return `target`, or raise `IntervalDataError` if it is None."""
        if self.target is None:
            raise IntervalDataError("The data has no target.", "target")
        return self.target

    def select_labeled_rows(self) -> "IntervalDataset":
        """Return the rows with an observed feature and, if there is a target, an observed one."""
        is_labeled = self.target.is_observed if self.target else True
        return self.select_rows(np.flatnonzero(self.has_values() & is_labeled))


def encode_classes(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct codes in `classes`, and each row's index among them."""
    distinct_codes, class_indices = np.unique(classes, return_inverse=True)
    if len(distinct_codes) > MAX_CLASSES:
        raise IntervalDataError(
            f"The target has {len(distinct_codes):,} different values, and the limit is "
            f"{MAX_CLASSES:,}. It may be an identifier.",
            "target",
        )
    return distinct_codes, class_indices


@dataclass(frozen=True, eq=False, kw_only=True)
class CensoredDataset(IntervalDataset):
    """A dataset in which some bounds are finite imputations of censored (unbounded) ends.

    Distances need the finite bounds. Rules need the flags, because a condition on a cell such as
    ``≥ 34`` must hold for the cell as written, not for its imputed upper bound.
    """

    is_censored: np.ndarray
    """(2, attribute_count, row_count) flags of the lower and of the upper bounds."""

    def select_rows(self, indices: np.ndarray) -> IntervalDataset:
        """Return the rows at `indices`, with their censoring flags."""
        return attach_censoring_flags(super().select_rows(indices), self.is_censored[:, :, indices])

    def select_attributes(self, indices: Sequence[int]) -> IntervalDataset:
        """Return the attributes at `indices`, with their censoring flags."""
        return attach_censoring_flags(
            super().select_attributes(indices), self.is_censored[:, list(indices)]
        )


def attach_censoring_flags(
    dataset: IntervalDataset, is_censored: np.ndarray | None
) -> IntervalDataset:
    """Return `dataset` with the (2, attribute_count, row_count) flags `is_censored`.

    The result is a `CensoredDataset` only if at least one flag is set.
    """
    fields = (
        dataset.attributes,
        dataset.lo,
        dataset.hi,
        dataset.target,
        dataset.weights,
        dataset.group_labels,
        dataset.duplicate_ids,
    )
    if is_censored is None or not is_censored.any():
        return IntervalDataset(*fields)
    return CensoredDataset(*fields, is_censored=is_censored)


def restore_infinite_bounds(dataset: IntervalDataset) -> IntervalDataset:
    """Return `dataset` with each censored bound replaced by -inf or inf."""
    if not isinstance(dataset, CensoredDataset):
        return dataset
    is_lo_censored, is_hi_censored = dataset.is_censored & ~np.isnan(dataset.lo)
    lo = np.where(is_lo_censored, -np.inf, dataset.lo)
    hi = np.where(is_hi_censored, np.inf, dataset.hi)
    return replace(attach_censoring_flags(dataset, None), lo=lo, hi=hi)
