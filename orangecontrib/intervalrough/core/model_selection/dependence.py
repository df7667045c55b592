"""A test of whether random folds leak through the groups that a column defines.

They leak if the features identify a row's group, and the target is shared within the group. The
first is measured by nearest-neighbor recognition, and the second by the intraclass correlation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from ..dataset import AttributeKind, Target
from ..preprocessing.ranks import compute_mid_ranks, compute_normal_scores
from ..preprocessing.sampling import hash_rows, sample_systematically

# A lower mean group size indicates accidental repeats.
MIN_MEAN_GROUP_SIZE = 1.5
# Goodman and Kruskal's lambda from which a target is constant within groups, but for label noise.
_MIN_CONSTANT_LAMBDA = 0.8
# A category that predicts 92% of two classes has an ICC of 0.7, and does not fix the target.
_MIN_CONSTANT_ICC = 0.85
_MIN_ICC, _MAX_ICC_P_VALUE = 0.05, 0.01
_MIN_RECOGNITION, _MIN_RECOGNITION_Z_SCORE = 0.05, 3
# Recognition times ICC approximates the fraction of the target's variance that random folds leak.
_MIN_LEAKED_FRACTION = 0.05
# A row sample of this size replaces the table if it leaves the groups this mean size.
_ICC_SAMPLE_SIZE, _MIN_SAMPLED_GROUP_SIZE = 30_000, 10
_NEIGHBOR_SAMPLE_SIZE, _MAX_SAMPLED_GROUP_COUNT, _MAX_FEATURE_COUNT = 800, 160, 40
_MAX_TARGET_BIN_COUNT = 12


@dataclass(frozen=True, eq=False)
class FeatureColumn:
    """The (row_count,) numbers or category codes of a feature, with NaN where missing."""

    name: str
    values: np.ndarray
    is_categorical: bool = False


def is_constant_within(keys: np.ndarray, target: Target) -> bool:
    """Return whether `target` is constant within the groups `keys`, allowing for label noise.

    Predicting each group's mode must remove 80% of the errors of predicting the overall mode, or
    leave only one. Groups of one row are ignored.
    """
    is_observed = target.is_observed & ~np.isnan(keys)
    codes = _encode_keys(keys[is_observed])
    is_repeated = np.bincount(codes)[codes] > 1
    if not is_repeated.any():
        return True
    codes, values = codes[is_repeated], target.values[is_observed][is_repeated]
    labels = _encode_keys(values if values.ndim == 1 else values.sum(axis=1))
    label_counts = np.bincount(labels)
    cell_groups, cell_sizes = _count_cells(codes, labels)
    mode_counts = np.zeros(codes.max() + 1, dtype=np.intp)
    np.maximum.at(mode_counts, cell_groups, cell_sizes)
    error_count = len(codes) - mode_counts.sum()
    baseline_error_count = len(codes) - label_counts.max()
    return bool(error_count <= max(1, (1 - _MIN_CONSTANT_LAMBDA) * baseline_error_count))


class DependenceTest:
    """Measures candidate grouping columns against one table's features and target.

    Parameters
    ----------
    features : sequence of FeatureColumn
        Both bounds of an interval may have the same name.
    target : Target or None
        With None, no grouping predicts the target.
    row_count : int
    """

    def __init__(
        self, features: Sequence[FeatureColumn], target: Target | None, row_count: int
    ) -> None:
        self.features = [
            features[index] for index in sample_systematically(len(features), _MAX_FEATURE_COUNT)
        ]
        self.target = target or Target(AttributeKind.CATEGORY, np.zeros(row_count, dtype=np.intp))
        self.is_classification = self.target.kind is AttributeKind.CATEGORY
        self.labeled_rows = np.flatnonzero(self.target.is_observed)

    @cached_property
    def responses(self) -> np.ndarray:
        """The (row_count,) class codes, or the normal scores of the target's centers."""
        if self.is_classification:
            return self.target.values
        return compute_normal_scores(self.target.values.mean(axis=1)[None])[0]

    @cached_property
    def sampled_rows(self) -> np.ndarray:
        """A seeded random sample of `labeled_rows`; a stride could alias with a panel's periods."""
        if len(self.labeled_rows) <= _ICC_SAMPLE_SIZE:
            return self.labeled_rows
        rng = np.random.default_rng(0)
        return np.sort(rng.choice(self.labeled_rows, _ICC_SAMPLE_SIZE, replace=False))

    def measure_groups(self, keys: np.ndarray, name: str) -> "GroupDependence":
        """Return the statistics of the (row_count,) `keys`, without the features called `name`."""
        for labeled_rows in self.sampled_rows, self.labeled_rows:
            rows = labeled_rows[~np.isnan(keys[labeled_rows])]
            codes = _encode_keys(keys[rows])
            if 0 < (codes.max(initial=-1) + 1) * _MIN_SAMPLED_GROUP_SIZE <= len(rows):
                break
        return GroupDependence(self, name, rows, codes)


class GroupDependence:
    """The statistics of one grouping column, each of which is computed on first use."""

    def __init__(
        self, test: DependenceTest, name: str, rows: np.ndarray, codes: np.ndarray
    ) -> None:
        self._test, self._name, self._rows, self._codes = test, name, rows, codes
        self._sizes = np.bincount(codes)
        self.group_count = len(self._sizes)
        self.has_repeats = 1 < self.group_count <= len(rows) / MIN_MEAN_GROUP_SIZE

    @property
    def icc(self) -> float:
        """The one-way ICC(1) of the class indicators, or of the target's normal scores."""
        return self._anova[0]

    @property
    def recognition(self) -> float:
        """Cohen's kappa of a row's group against its nearest neighbor's.

        Chance is a random row with the neighbor's target, so features that only predict the
        target give 0.
        """
        return self._neighbor_agreement[0]

    @property
    def is_predictive(self) -> bool:
        """Whether the target differs significantly between the groups."""
        return self.icc >= _MIN_ICC and self._anova[1] <= _MAX_ICC_P_VALUE

    @property
    def is_recognized(self) -> bool:
        """Whether the other features identify a row's group significantly above chance."""
        z_score = self._neighbor_agreement[1]
        return self.recognition >= _MIN_RECOGNITION and z_score >= _MIN_RECOGNITION_Z_SCORE

    @property
    def leaked_fraction(self) -> float:
        """`recognition` times `icc` if both are significant and it is not negligible, else 0."""
        if not (self.is_predictive and self.is_recognized):
            return 0.0
        fraction = self.recognition * self.icc
        return fraction if fraction >= _MIN_LEAKED_FRACTION else 0.0

    @cached_property
    def is_target_constant(self) -> bool:
        """Whether the target differs between the groups, and is constant within each."""
        target = self._test.target
        return (
            self.is_predictive
            and self.icc >= _MIN_CONSTANT_ICC
            and is_constant_within(
                self._codes.astype(float), Target(target.kind, target.values[self._rows])
            )
        )

    @property
    def is_target_copy(self) -> bool:
        """Whether each group is one class."""
        return (
            self._test.is_classification
            and self.is_target_constant
            and len(np.unique(self._test.responses[self._rows])) >= self.group_count
        )

    @cached_property
    def _anova(self) -> tuple[float, float]:
        """The ICC, and the p-value of its F test."""
        if not self.has_repeats:
            return 0.0, 1.0
        codes, sizes, row_count = self._codes, self._sizes, len(self._codes)
        responses = self._test.responses[self._rows]
        if self._test.is_classification:
            class_sizes = np.bincount(responses).astype(float)
            cell_groups, cell_sizes = _count_cells(codes, responses)
            within = row_count - (cell_sizes**2.0 / sizes[cell_groups]).sum()
            total = row_count - (class_sizes**2).sum() / row_count
        else:
            responses = responses - responses.mean()
            total = responses @ responses
            within = total - (np.bincount(codes, responses) ** 2 / sizes).sum()
        if total < 1e-9:
            return 0.0, 1.0
        between_df, within_df = self.group_count - 1, row_count - self.group_count
        f_statistic = (total - within) / between_df / max(within / within_df, 1e-12)
        adjusted_size = (row_count - (sizes**2.0).sum() / row_count) / between_df
        icc = (f_statistic - 1) / max(f_statistic + adjusted_size - 1, 1e-12)
        return float(icc), float(fdtrc(between_df, within_df, f_statistic))

    @cached_property
    def _neighbor_agreement(self) -> tuple[float, float]:
        """The kappa and its z-score."""
        features = [feature for feature in self._test.features if feature.name != self._name]
        if not features or not self.has_repeats:
            return 0.0, 0.0
        rng = np.random.default_rng(0)
        indices = self._sample_clusters(rng)
        rows, codes = self._rows[indices], self._codes[indices]
        values = np.array([feature.values[rows] for feature in features])
        # Duplicate rows already share a fold, and would make any column look recognized.
        distinct = np.unique(hash_rows(*values, codes), return_index=True)[1]
        rows, codes, values = rows[distinct], codes[distinct], values[:, distinct]
        is_categorical = np.array([feature.is_categorical for feature in features])
        neighbors = _find_nearest_neighbors(values, is_categorical, rng)

        strata = self._test.responses[rows]
        if not self._test.is_classification:
            # A bin must span several groups, or it would identify the group by itself.
            bin_count = np.clip(len(np.unique(codes)) // 2, 1, _MAX_TARGET_BIN_COUNT)
            strata = compute_mid_ranks(strata[None])[0][0] * bin_count // len(rows)
        is_comparable = strata[neighbors, None] == strata
        np.fill_diagonal(is_comparable, False)
        sibling_counts = (is_comparable & (codes[:, None] == codes)).sum(axis=1)
        expected = sibling_counts / np.maximum(is_comparable.sum(axis=1), 1)
        excess = (codes[neighbors] == codes).sum() - expected.sum()
        # Doubled, because many rows are each other's nearest neighbors.
        variance = 2 * (expected * (1 - expected)).sum()
        kappa = excess / max(len(rows) - expected.sum(), 1)
        return float(kappa), float(excess / np.sqrt(max(variance, 1)))

    def _sample_clusters(self, rng: np.random.Generator) -> np.ndarray:
        """Sample groups and then their rows, so that a sampled row keeps rows of its group."""
        if len(self._codes) <= _NEIGHBOR_SAMPLE_SIZE:
            return np.arange(len(self._codes))
        groups = rng.permutation(np.flatnonzero(self._sizes > 1))[:_MAX_SAMPLED_GROUP_COUNT]
        probabilities = np.zeros(self.group_count)
        probabilities[groups] = _NEIGHBOR_SAMPLE_SIZE / len(groups) / self._sizes[groups]
        return np.flatnonzero(rng.random(len(self._codes)) < probabilities[self._codes])


def _encode_keys(keys: np.ndarray) -> np.ndarray:
    """Return consecutive codes for the observed `keys`. Dense integers need no sort."""
    if len(keys) and np.ptp(keys) <= 4 * len(keys) and is_integer_valued(keys):
        offsets = (keys - keys.min()).astype(np.intp)
        code_by_offset = np.cumsum(np.bincount(offsets) > 0) - 1
        return code_by_offset[offsets]
    return np.unique(keys, return_inverse=True)[1]


def _count_cells(codes: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the group and the size of each non-empty cell of the contingency table."""
    label_count = int(labels.max()) + 1
    cells, sizes = np.unique(codes.astype(np.int64) * label_count + labels, return_counts=True)
    return cells // label_count, sizes


def _find_nearest_neighbors(
    values: np.ndarray, is_categorical: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return each row's nearest other row, by the ranks of (feature_count, row_count) `values`."""
    row_count = values.shape[1]
    # Ties are broken at random; the first index would favor groups that are stored contiguously.
    distances = 1e-9 * rng.random((row_count, row_count))
    if not is_categorical.all():
        ranks = np.nan_to_num(compute_mid_ranks(values[~is_categorical])[0] / row_count, nan=0.5)
        distances += (ranks**2).sum(axis=0) - 2 * ranks.T @ ranks
    for codes in np.nan_to_num(values[is_categorical], nan=-1):
        distances += 0.25 * (codes[:, None] != codes)  # the squared rank distance of a binary split
    np.fill_diagonal(distances, np.inf)
    return distances.argmin(axis=1)


def is_integer_valued(values: np.ndarray) -> bool:
    """Return whether all observed `values` are integers. The first rows reject most columns."""
    return not any((part > np.floor(part)).any() for part in (values[:1000], values))
