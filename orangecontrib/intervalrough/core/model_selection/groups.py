"""Groups of dependent rows: cross-validation folds, cluster-robust variance and design effect.

A group is the rows with equal features, a subject, or a block of consecutive periods. Its rows leak
information about each other, so every held-out score must hold out whole groups.

scikit-learn's `GroupKFold` and `TimeSeriesSplit` are not used because their folds depend on the
row order or on the group labels. These folds depend only on the rows' values.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from ..dataset import AttributeKind, GroupLabels, IntervalDataset, Target
from ..errors import IntervalDataError
from ..messages import format_count
from ..parameter_checks import check_choice
from ..preprocessing.duplicates import find_duplicate_ids
from ..preprocessing.sampling import compute_canonical_order
from .dependence import is_constant_within

SplitName = Literal["auto", "rows", "subjects", "time"]
Fold = tuple[np.ndarray, np.ndarray]
"""(train_indices, test_indices)"""

FOLD_COUNT = 5
# With fewer, a fold would train on one subject, which shows no variation between subjects.
MIN_SUBJECT_COUNT = 3
MIN_PERIOD_COUNT = 3
# Four blocks for each of the five test folds, and four for the initial training window.
TIME_BLOCK_COUNT = 24
# Cap on the lag-1 autocorrelation of the block sums; so few blocks cannot establish a higher one.
_MAX_AUTOCORRELATION = 0.8


def select_group_labels(
    target: Target | None,
    subjects: GroupLabels | None,
    time: GroupLabels | None,
    split: SplitName = "auto",
) -> GroupLabels | None:
    """Return the labels that define the folds for `split`, or None to split by rows.

    If both are usable, "auto" selects `subjects` when the target is constant within each subject
    but for label noise, and `time` otherwise. An impossible `split` raises `IntervalDataError`.
    """
    check_choice("split", split, ("auto", "rows", "subjects", "time"))
    if split == "rows":
        return None
    error_messages = {
        "subjects": get_subject_split_error(subjects, target),
        "time": _get_time_split_error(time),
    }
    if split != "auto":
        if error_messages[split]:
            raise IntervalDataError(error_messages[split])
        return subjects if split == "subjects" else time
    if error_messages["time"]:
        time = None
    if subjects is None or error_messages["subjects"]:
        return time
    observed_keys = subjects.keys[~np.isnan(subjects.keys)]
    if len(np.unique(observed_keys)) == len(observed_keys):  # the column is a row identifier
        return time
    if time is not None and _has_within_subject_variation(subjects, target):
        return time
    return subjects


def get_subject_split_error(subjects: GroupLabels | None, target: Target | None) -> str:
    """Return why the rows cannot be split by `subjects`, or "" if they can."""
    if subjects is None:
        return "No column is marked as the subject, so subjects cannot be held out."
    is_observed = ~np.isnan(subjects.keys)
    if target is not None:
        is_observed &= target.is_observed
    subject_count = len(np.unique(subjects.keys[is_observed]))
    if subject_count < MIN_SUBJECT_COUNT:
        return (
            f"'{subjects.name}' has {format_count(subject_count, 'subject')}, and holding "
            f"subjects out takes at least {MIN_SUBJECT_COUNT}."
        )
    if target is not None and target.kind is AttributeKind.CATEGORY:
        class_count = len(np.unique(target.values[is_observed]))
        if class_count == subject_count and not _has_within_subject_variation(subjects, target):
            return f"Each subject in '{subjects.name}' is a class, so it cannot be held out."
    return ""


def _get_time_split_error(time: GroupLabels | None) -> str:
    """Return why the rows cannot be split by `time`, or "" if they can."""
    if time is None:
        return "No column is marked as the time, so later periods cannot be held out."
    period_count = len(np.unique(time.keys[~np.isnan(time.keys)]))
    if period_count < MIN_PERIOD_COUNT:
        return (
            f"'{time.name}' has {format_count(period_count, 'period')}, and holding later ones "
            f"out takes at least {MIN_PERIOD_COUNT}."
        )
    return ""


def _has_within_subject_variation(subjects: GroupLabels, target: Target | None) -> bool:
    return target is not None and not is_constant_within(subjects.keys, target)


@dataclass(frozen=True, eq=False)
class SampleGroups:
    """The assignment of rows to cross-validation groups.

    Attributes
    ----------
    kind : {"rows", "subjects", "time"}
    group_ids : ndarray of shape (row_count,)
        Time blocks are numbered chronologically, with -1 for a missing time. Other groups are
        numbered in canonical order, which stratifies the folds by class.
    name : str, default=""
        The name of the subject or time column.
    """

    kind: Literal["rows", "subjects", "time"]
    group_ids: np.ndarray
    name: str = ""

    def __getitem__(self, row_indices: np.ndarray) -> "SampleGroups":
        return replace(self, group_ids=self.group_ids[row_indices])

    @cached_property
    def codes(self) -> np.ndarray:
        """The (row_count,) `group_ids`, renumbered consecutively from 0."""
        return np.unique(self.group_ids, return_inverse=True)[1]

    @cached_property
    def sizes(self) -> np.ndarray:
        """The (group_count,) number of rows in each group."""
        return np.bincount(self.codes)

    @property
    def group_count(self) -> int:
        """The number of non-empty groups."""
        return len(self.sizes)

    @property
    def are_singletons(self) -> bool:
        """Whether every group has exactly one row."""
        return self.group_count == len(self.group_ids)

    @cached_property
    def row_indices_by_size(self) -> list[np.ndarray]:
        """For each distinct group size, an array with the row indices of one such group per row."""
        sizes = self.sizes[self.codes]
        order = np.lexsort((self.codes, sizes))
        return [order[sizes[order] == size].reshape(-1, size) for size in np.unique(sizes)]

    def sum_by_group(self, terms: np.ndarray) -> np.ndarray:
        """Return the (group_count, k) sums of `terms`, of shape (row_count, k) or (row_count,)."""
        columns = terms.reshape(len(terms), -1).T
        return np.column_stack([np.bincount(self.codes, column) for column in columns])

    def assign_folds(self, max_fold_count: int = FOLD_COUNT) -> np.ndarray:
        """Return the (row_count,) index of each row's test fold.

        Time folds are chronological. The initial training window and missing times get -1.
        """
        if self.kind != "time":
            return self.codes % min(max_fold_count, self.group_count)
        has_time = self.group_ids >= 0
        blocks = self[np.flatnonzero(has_time)]
        window_count = min(max_fold_count + 1, blocks.group_count)
        fold_indices = np.full(len(has_time), -1)
        fold_indices[has_time] = blocks.codes * window_count // max(blocks.group_count, 1) - 1
        return fold_indices

    def split_folds(self, max_fold_count: int = FOLD_COUNT) -> list[Fold]:
        """Return group k-fold splits, or expanding-window splits for time blocks."""
        fold_indices, folds = self.assign_folds(max_fold_count), []
        for fold_index in range(fold_indices.max(initial=-1) + 1):
            if self.kind == "time":
                is_train = (fold_indices < fold_index) & (self.group_ids >= 0)
            else:
                is_train = fold_indices != fold_index
            folds.append((np.flatnonzero(is_train), np.flatnonzero(fold_indices == fold_index)))
        return folds

    def mask_dependent_rows(self, distances: np.ndarray, query_indices: np.ndarray) -> None:
        """Set the distances from each query to its own group to infinity, in place.

        `distances` has shape (len(query_indices), row_count). For time blocks, the query's whole
        fold and all later ones are masked.
        """
        if self.kind == "time":
            distances[self._fold_indices[query_indices, None] <= self._fold_indices] = np.inf
        elif self.are_singletons:
            distances[np.arange(len(query_indices)), query_indices] = np.inf
        else:
            distances[self.group_ids[query_indices, None] == self.group_ids] = np.inf

    @cached_property
    def _fold_indices(self) -> np.ndarray:
        return self.assign_folds()

    def compute_cluster_robust_variance(self, terms: np.ndarray) -> float:
        """Return the variance of the sum of centered `terms`, allowing correlation within groups.

        `terms` has shape (row_count,) or (row_count, k); the columns' variances are added. For
        time blocks, an AR(1) correction also allows correlation between adjacent blocks.
        """
        sums = self.sum_by_group(terms)
        variance = float((sums**2).sum())
        if self.kind == "time" and variance > 0:
            autocorrelation = float((sums[1:] * sums[:-1]).sum()) / variance
            autocorrelation = min(max(autocorrelation, 0), _MAX_AUTOCORRELATION)
            variance *= (1 + autocorrelation) / (1 - autocorrelation)
        return variance

    def estimate_effective_sample_size(self, residuals: np.ndarray) -> float:
        """Return the row count divided by the design effect of the groups.

        The design effect is the cluster-robust variance of the residual sum divided by its
        variance under independence, with a lower bound of 1. `residuals` has shape (row_count,)
        or (row_count, output_count).
        """
        if self.are_singletons:
            return len(residuals)
        residuals = residuals - residuals.mean(axis=0)
        robust_variance = self.compute_cluster_robust_variance(residuals)
        naive_variance = float((residuals**2).sum())
        efficiency = naive_variance / robust_variance if robust_variance > naive_variance else 1
        return len(residuals) * efficiency

    def compute_design_effect_weights(self, residuals: np.ndarray) -> np.ndarray:
        """Return (row_count,) weights, each the inverse design effect of the row's group.

        A group's weights sum to 1 if the intraclass correlation of `residuals` is 1, and to its
        size if that is 0.
        """
        sizes = self.sizes[self.codes]
        if self.are_singletons:
            return np.ones(len(sizes))
        design_effect = len(sizes) / self.estimate_effective_sample_size(residuals)
        intraclass_correlation = min((design_effect - 1) / (sizes.mean() - 1), 1)
        return 1 / (1 + (sizes - 1) * intraclass_correlation)

    def compute_duplicate_weights(self, y: np.ndarray) -> np.ndarray:
        """Return the design-effect weights of duplicate rows; ones for subjects and time blocks.

        In a score that selects hyperparameters, they keep one frequent row from deciding alone.
        """
        return self.compute_design_effect_weights(y) if self.kind == "rows" else np.ones(len(y))

    def compute_margin(self, values: np.ndarray, weights: np.ndarray | None = None) -> float:
        """Return the half-width of a cluster-robust 95% confidence interval for the mean.

        `values` and `weights` have shape (row_count,). Subjects and time blocks use Student's t,
        and rows use 2 standard errors.
        """
        normalized_weights = (
            np.full(len(values), 1 / len(values)) if weights is None else weights / weights.sum()
        )
        terms = normalized_weights * (values - normalized_weights @ values)
        standard_error = np.sqrt(self.compute_cluster_robust_variance(terms))
        if self.kind == "rows" or self.group_count < 2:
            return float(2 * standard_error)
        degrees_of_freedom = self.group_count - 1
        bessel_correction = np.sqrt(self.group_count / degrees_of_freedom)
        return float(stdtrit(degrees_of_freedom, 0.975) * standard_error * bessel_correction)


def assign_groups(dataset: IntervalDataset, order: np.ndarray | None = None) -> SampleGroups:
    """Return the groups that `dataset.group_labels` defines, or else those of duplicate rows.

    Labels that give only one group are ignored. `order` is the canonical order of `dataset`, if
    the caller has already computed it.
    """
    labels = dataset.group_labels
    if labels is not None and labels.kind == "time":
        block_indices = assign_time_blocks(labels.keys)
        if block_indices.max(initial=0) > 0:
            return SampleGroups("time", block_indices, labels.name)
        labels = None
    duplicate_ids = find_duplicate_ids(dataset)
    if order is None:
        order = compute_canonical_order(dataset)
    if labels is not None:
        # A row with a missing subject forms a group with its duplicates.
        subject_codes = np.unique(labels.keys, return_inverse=True)[1]
        keys = np.where(np.isnan(labels.keys), -1 - duplicate_ids, subject_codes)
        group_ids = _encode_by_first_occurrence(keys, order)
        if group_ids.max(initial=0) > 0:
            return SampleGroups("subjects", group_ids, labels.name)
    return SampleGroups("rows", _encode_by_first_occurrence(duplicate_ids, order))


def make_singleton_groups(row_count: int) -> SampleGroups:
    """Return groups of one row each, for independent rows."""
    return SampleGroups("rows", np.arange(row_count))


def _encode_by_first_occurrence(keys: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Number the distinct `keys` from 0, by their first occurrence in ``keys[order]``."""
    _, first_indices, codes = np.unique(keys[order], return_index=True, return_inverse=True)
    group_ids = np.empty(len(keys), dtype=np.intp)
    group_ids[order] = first_indices.argsort().argsort()[codes]
    return group_ids


def assign_time_blocks(times: np.ndarray) -> np.ndarray:
    """Return each row's block, or -1. Blocks have near-equal numbers of whole periods."""
    has_time = ~np.isnan(times)
    periods, period_indices = np.unique(times[has_time], return_inverse=True)
    block_count = min(TIME_BLOCK_COUNT, len(periods))
    block_indices = np.full(len(times), -1)
    block_indices[has_time] = period_indices * block_count // max(len(periods), 1)
    return block_indices
