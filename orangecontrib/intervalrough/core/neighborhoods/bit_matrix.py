"""Leave-one-group-out neighborhoods of a few thousand rows, as complete packed bit matrices."""

from collections.abc import Sequence

import numpy as np

from ..dataset import IntervalDataset
from ..distances.similarity import SIMILARITY_MEASURES, MeasureName
from ..model_selection.groups import SampleGroups
from ..progress import report_progress
from .relation import build_relation

# The number of cached matrices. One takes 0.7 MB for 2,400 rows.
_MAX_CACHE_SIZE = 500


class NeighborhoodBitMatrices:
    """Each attribute's neighborhoods, excluding the rows of the query row's group.

    Every matrix is uint8 of shape (row_count, byte_count), with one bit for each entry of
    `columns`. That entry is the index of the row that the bit represents, or -1 for a padding
    bit, which is never set.
    """

    def __init__(
        self,
        dataset: IntervalDataset,
        alpha: float,
        measure: MeasureName,
        groups: SampleGroups,
        columns: np.ndarray,
    ) -> None:
        classes = np.zeros(len(dataset), dtype=int)
        self._relation = build_relation(
            dataset, classes, alpha, SIMILARITY_MEASURES[measure], use_covering=False
        )
        self._columns = columns
        is_other_group = (groups.group_ids[:, None] != groups.group_ids[columns]) & (columns >= 0)
        self.other_groups_mask = np.packbits(is_other_group, axis=1)
        self._cache: dict[int, np.ndarray] = {}

    def get_matrix(self, attribute: int) -> np.ndarray:
        """Return the cached neighborhoods under one attribute; do not modify them."""
        if attribute not in self._cache:
            report_progress()
            if len(self._cache) > _MAX_CACHE_SIZE:
                self._cache.clear()
            self._cache[attribute] = (
                np.packbits(self._compare_pairs(attribute), axis=1) & self.other_groups_mask
            )
        return self._cache[attribute]

    def intersect_matrices(self, attributes: Sequence[int]) -> np.ndarray:
        """Return the neighborhoods under all of `attributes`."""
        neighborhoods = self.other_groups_mask.copy()
        for attribute in attributes:
            neighborhoods &= self.get_matrix(attribute)
        return neighborhoods

    def _compare_pairs(self, attribute: int) -> np.ndarray:
        """Return the unpacked (row_count, column_count) relation of one attribute."""
        relation, columns = self._relation, self._columns
        if set_relation := relation.set_relations.get(attribute):
            return set_relation.is_related[np.ix_(set_relation.codes, set_relation.codes[columns])]
        is_related = np.ones((relation.row_count, len(columns)), dtype=bool)
        for dimension in np.flatnonzero(relation.is_discerning[:, attribute]):
            key = dimension, attribute
            is_related &= relation.lower[key][columns] <= relation.query_upper[key][:, None]
            is_related &= relation.upper[key][columns] >= relation.query_lower[key][:, None]
        return is_related
