"""The neighborhood counts behind every entropy, and the interface of the counting backends."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np

from ..parallel import split_into_slices
from .relation import LabeledRows

# A batch of this many counts stays in the CPU cache while its logarithms are summed.
_BATCH_CELL_COUNT = 1 << 15

SummaryT = TypeVar("SummaryT")


class NeighborhoodSizes(Protocol):
    """The sizes of each row's neighborhood S, under each of several attribute subsets."""

    @property
    def rows(self) -> np.ndarray:
        """(row_count,) indices of the counted rows."""

    @property
    def size(self) -> np.ndarray:
        """|S|."""

    @property
    def same_class_count(self) -> np.ndarray:
        """|S ∩ D|, where D is the row's decision class."""


class NeighborhoodStatistics(Protocol):
    """Statistics of neighborhoods S, in arrays of one shape. D_j is decision class j."""

    @property
    def size(self) -> np.ndarray:
        """|S|."""

    @property
    def same_class_count(self) -> np.ndarray:
        """|S ∩ D|, where D is the row's decision class."""

    @property
    def distinct_class_count(self) -> np.ndarray:
        """The number of decision classes that occur in S."""

    @property
    def conditional_entropy(self) -> np.ndarray:
        """-Σ_j |S ∩ D_j| log2(|S ∩ D_j| / |S|); exactly 0 if S has one class."""


class NeighborhoodCounts(NeighborhoodSizes, NeighborhoodStatistics, Protocol):
    """The statistics of each row under each subset, with shape (subset_count, row_count)."""

    def compute_weighted_size(self, weights: np.ndarray) -> np.ndarray:
        """Return Σ_j weights[j] |S ∩ D_j|, for (class_count,) `weights`."""


@dataclass(frozen=True, eq=False)
class DenseNeighborhoodCounts:
    """`NeighborhoodCounts` derived from a count for every decision class."""

    relation: LabeledRows
    rows: np.ndarray
    by_class: np.ndarray
    """(subset_count, class_count, row_count) values of |S ∩ D_j|."""

    @cached_property
    def size(self) -> np.ndarray:
        return self.by_class.sum(axis=1, dtype=np.int32)

    @cached_property
    def same_class_count(self) -> np.ndarray:
        row_count = len(self.rows)
        flat_indices = self.relation.classes[self.rows] * row_count + np.arange(row_count)
        return self.by_class.reshape(len(self.by_class), -1).take(flat_indices, axis=1, mode="wrap")

    @cached_property
    def distinct_class_count(self) -> np.ndarray:
        return (self.by_class > 0).sum(axis=1, dtype=np.int16)

    @cached_property
    def conditional_entropy(self) -> np.ndarray:
        x_log_x = self.relation.x_log_x_table
        entropy = x_log_x.take(self.size, mode="wrap")
        max_batch_size = _BATCH_CELL_COUNT // self.by_class[0].size
        for batch in split_into_slices(len(self.by_class), max_batch_size):
            entropy[batch] -= x_log_x.take(self.by_class[batch], mode="wrap").sum(axis=1)
        return entropy

    def compute_weighted_size(self, weights: np.ndarray) -> np.ndarray:
        """See `NeighborhoodCounts.compute_weighted_size`."""
        return np.einsum("ckr,k->cr", self.by_class, weights)


class RowPairs(Protocol):
    """The ordered pairs of rows that the attributes selected so far do not discern."""

    def scan_attributes(
        self, attributes: np.ndarray, summarize: Callable[[NeighborhoodCounts], SummaryT]
    ) -> list[tuple[slice, SummaryT]]:
        """Count one subset for each of the ascending `attributes`, and summarize each batch.

        The subset is the selection with that attribute added or, in leave-one-out mode, removed.
        Each summary covers its slice of `attributes`, and a part of the rows.
        """

    def filter_pairs(self, attribute: int, row_mask: np.ndarray, pair_count: int) -> "RowPairs":
        """Return the pairs that `attribute` does not discern, for the rows in `row_mask`.

        `pair_count` is the number of those pairs, and decides between dense and sparse storage.
        """
