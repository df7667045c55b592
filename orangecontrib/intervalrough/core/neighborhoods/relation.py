"""The neighborhood relation of each attribute, encoded as comparisons of integer ranks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..dataset import Attribute, AttributeKind, IntervalDataset
from ..distances.similarity import (
    SimilarityBoxes,
    SimilarityMeasure,
    compute_jaccard_distances,
    compute_max_dissimilarity,
    count_set_intersections,
    resolve_measure_for_numbers,
)
from ..parallel import map_in_threads, split_into_slices
from ..preprocessing.ranks import compute_dense_ranks, compute_mid_ranks, compute_rank_windows
from ..preprocessing.scalers import compute_centers_and_radii, compute_origin_and_range
from .covering import compute_covering_query_bounds

# Attributes times rows that are ranked at once: enough to amortize Python's overhead, and few
# enough for the CPU cache.
_BATCH_CELL_COUNT = 1 << 15
# Up to this many batches, starting threads costs more than it saves.
_MAX_SERIAL_BATCH_COUNT = 8


@dataclass(frozen=True, eq=False)
class SetRelation:
    """The relation of a set-valued attribute, as a lookup table over its distinct sets."""

    is_related: np.ndarray
    """(code_count, code_count): whether the column's set is in the neighborhood of the row's."""
    codes: np.ndarray
    """(row_count,) each row's set. The last code stands for a missing value."""


class LabeledRows:
    """Base class of the relations: the decision classes of their rows."""

    classes: np.ndarray
    """(row_count,) ascending codes from 0 to class_count - 1, all of which occur."""

    @property
    def row_count(self) -> int:
        return len(self.classes)

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return np.bincount(self.classes)

    @cached_property
    def x_log_x_table(self) -> np.ndarray:
        """The value of x log2 x for every count from 0 to `row_count`."""
        counts = np.arange(self.row_count + 1)
        return counts * np.log2(np.maximum(counts, 1))

    def allocate_counts(self, subset_count: int, row_count: int) -> np.ndarray:
        """Return (subset_count, class_count, row_count) zeros of a dtype that fits any class."""
        dtype = np.min_scalar_type(self.class_sizes.max())
        return np.zeros((subset_count, len(self.class_sizes), row_count), dtype)


@dataclass(frozen=True, eq=False)
class NeighborhoodRelation(LabeledRows):
    """The neighborhoods of all attributes, for rows that are sorted by class.

    Row j is in the neighborhood of row i under attribute a if, in every dimension d,
    ``lower[d, a, j] <= query_upper[d, a, i]`` and ``upper[d, a, j] >= query_lower[d, a, i]``.
    For a set-valued attribute, its entry in `set_relations` decides instead.

    The four edge arrays have shape (dimension_count, attribute_count, row_count), and hold ranks
    from 1 to 2 * row_count.
    """

    lower: np.ndarray
    upper: np.ndarray
    query_lower: np.ndarray
    query_upper: np.ndarray
    set_relations: dict[int, SetRelation]
    classes: np.ndarray

    @property
    def attribute_count(self) -> int:
        return int(self.lower.shape[1])

    @cached_property
    def max_rank(self) -> int:
        return int(self.upper.max(initial=0))

    @cached_property
    def is_discerning(self) -> np.ndarray:
        """(dimension_count, attribute_count): whether the dimension discerns any two rows."""
        return self.lower.max(axis=2) > self.query_upper.min(axis=2)

    @cached_property
    def query_points(self) -> np.ndarray:
        """`query_lower`, with 0 where a row's query matches all rows."""
        matches_all = self.query_lower <= self.upper.min(axis=2, keepdims=True)
        matches_all &= self.query_upper >= self.lower.max(axis=2, keepdims=True)
        return np.where(matches_all, 0, self.query_lower)

    @cached_property
    def _has_only_point_queries(self) -> np.ndarray:
        is_point_query = (self.query_lower == self.query_upper) | (self.query_points == 0)
        return np.asarray(is_point_query.all(axis=2))

    def has_point_queries(self, dimension: int, attributes: np.ndarray) -> bool:
        """Return whether every query of `attributes` is a single rank, or matches all rows."""
        return bool(self._has_only_point_queries[dimension, attributes].all())

    def count_by_histogram(self, attribute: int, rows: np.ndarray) -> np.ndarray:
        """Return the (class_count, row_count) neighbor counts, from cumulative histograms.

        `attribute` may discern rows in the first dimension only.
        """
        bin_count = self.max_rank + 2

        def count_edges_up_to(edges: np.ndarray, limits: np.ndarray) -> np.ndarray:
            histograms = np.bincount(
                self.classes * bin_count + edges, minlength=len(self.class_sizes) * bin_count
            )
            return histograms.reshape(-1, bin_count).cumsum(axis=1).take(limits[rows], axis=1)

        key = 0, attribute
        started_counts = count_edges_up_to(self.lower[key], self.query_upper[key])
        ended_counts = count_edges_up_to(self.upper[key] + 1, self.query_lower[key])
        return started_counts - ended_counts

    def reorder_rows(self, order: np.ndarray) -> "NeighborhoodRelation":
        """Return the relation permuted by `order`, which must keep the rows sorted by class."""
        lower, upper, query_lower, query_upper = (
            edges.take(order, axis=2)
            for edges in (self.lower, self.upper, self.query_lower, self.query_upper)
        )
        set_relations = {
            attribute: SetRelation(set_relation.is_related, set_relation.codes[order])
            for attribute, set_relation in self.set_relations.items()
        }
        return NeighborhoodRelation(
            lower, upper, query_lower, query_upper, set_relations, self.classes
        )

    def is_related_to_all(self, attribute: int, columns: slice) -> np.ndarray:
        """Return a (row_count,) mask of the rows whose neighborhood contains all `columns`."""
        if set_relation := self.set_relations.get(attribute):
            column_codes = np.unique(set_relation.codes[columns])
            return set_relation.is_related[:, column_codes].all(axis=1)[set_relation.codes]
        max_lower = self.lower[:, attribute, columns].max(axis=1, keepdims=True)
        min_upper = self.upper[:, attribute, columns].min(axis=1, keepdims=True)
        is_related = max_lower <= self.query_upper[:, attribute]
        is_related &= min_upper >= self.query_lower[:, attribute]
        return np.asarray(is_related.all(axis=0))

    def get_set_relations(self, attributes: np.ndarray) -> list[tuple[int, SetRelation]]:
        """Return the position and the relation of each set-valued attribute in `attributes`."""
        if not self.set_relations:
            return []
        return [
            (position, self.set_relations[attribute])
            for position, attribute in enumerate(attributes.tolist())
            if attribute in self.set_relations
        ]


def build_relation(
    dataset: IntervalDataset,
    classes: np.ndarray,
    alpha: float,
    measure: SimilarityMeasure,
    use_covering: bool,
) -> NeighborhoodRelation:
    """Build Dai's similarity classes S or, with `use_covering`, Li and Yin's neighborhoods N.

    `classes` has the (row_count,) class codes, by which the rows of `dataset` must be sorted.
    """
    row_count, max_dissimilarity = len(dataset), compute_max_dissimilarity(alpha)
    dtype = np.int16 if 2 * row_count + 1 < np.iinfo(np.int16).max else np.int32
    # Axis 0 is lower, upper, query_lower, query_upper; axis 1 is the dimension. One that discerns
    # no rows stays 0, in memory pages that are never committed.
    edges = np.zeros((4, 2, len(dataset.attributes), row_count), dtype=dtype)

    def fill_edges(batch: tuple[AttributeKind, np.ndarray]) -> int:
        """Fill `edges` for one batch of attributes, and return its number of dimensions."""
        kind, attributes = batch
        lo, hi = dataset.lo[attributes], dataset.hi[attributes]
        boxes = compute_discerning_boxes(kind, lo, hi, measure, max_dissimilarity)
        if boxes:
            ranks = np.stack(
                [_rank_box_edges(*box, dtype, use_point_queries=not use_covering) for box in boxes],
                axis=1,
            )
            if use_covering:
                ranks[2:] = compute_covering_query_bounds(ranks[0], ranks[1])
            # The query of a missing value is its infinite box, which matches all rows.
            np.copyto(ranks[2:], ranks[:2], where=np.isnan(lo))
            edges[:, : len(boxes), attributes] = ranks
        return len(boxes)

    batches = []
    for kind in AttributeKind.INTERVAL, AttributeKind.NUMBER, AttributeKind.CATEGORY:
        attributes = dataset.find_attributes(kind)
        batches += [
            (kind, attributes[batch])
            for batch in split_into_slices(len(attributes), _BATCH_CELL_COUNT // row_count)
        ]
    use_threads = dataset.lo.size > _MAX_SERIAL_BATCH_COUNT * _BATCH_CELL_COUNT
    dimension_count = max(map_in_threads(fill_edges, batches, use_threads), default=0)
    lower, upper, query_lower, query_upper = edges[:, :dimension_count]
    set_relations = {
        int(index): build_set_relation(
            dataset.attributes[index], dataset.lo[index], max_dissimilarity, use_covering
        )
        for index in dataset.find_attributes(AttributeKind.SET)
    }
    return NeighborhoodRelation(lower, upper, query_lower, query_upper, set_relations, classes)


def compute_discerning_boxes(
    kind: AttributeKind,
    lo: np.ndarray,
    hi: np.ndarray,
    measure: SimilarityMeasure,
    max_dissimilarity: float,
) -> SimilarityBoxes:
    """Return the similarity boxes, in those dimensions in which any two are disjoint."""
    if kind is AttributeKind.CATEGORY:
        boxes = [(lo, np.zeros(1))]
    else:
        if kind is AttributeKind.NUMBER:
            measure = resolve_measure_for_numbers(measure)
        if measure.uses_ranks:
            lo, hi = np.hsplit(compute_mid_ranks(np.hstack([lo, hi]))[0], 2)
        origin, value_range = compute_origin_and_range(lo, hi)
        boxes = measure.compute_boxes(
            *compute_centers_and_radii(lo, hi, origin), value_range, max_dissimilarity
        )
    return [
        (centers, half_widths)
        for centers, half_widths in boxes
        if np.any(
            np.fmax.reduce(centers - half_widths, axis=1)
            > np.fmin.reduce(centers + half_widths, axis=1)
        )
    ]


def _rank_box_edges(
    centers: np.ndarray, half_widths: np.ndarray, dtype: type, use_point_queries: bool
) -> np.ndarray:
    """Return lower, upper, query_lower and query_upper of one dimension, stacked, as ranks.

    If all boxes are equally wide, two overlap when the center of one lies in the other at twice
    its width. Such a point query needs one sweep table instead of two.
    """
    if use_point_queries and half_widths.shape[-1] == 1:
        lower, upper, points = compute_rank_windows(centers, 2 * half_widths, dtype)
        return np.stack([lower, upper, points, points])
    # fmax and fmin turn a missing value into an infinite box.
    edges = np.hstack(
        [np.fmax(centers - half_widths, -np.inf), np.fmin(centers + half_widths, np.inf)]
    )
    lower, upper = np.hsplit(compute_dense_ranks(edges, dtype), 2)
    return np.stack([lower, upper, lower, upper])


def build_set_relation(
    attribute: Attribute, codes: np.ndarray, max_dissimilarity: float, use_covering: bool
) -> SetRelation:
    """Relate sets by Jaccard distance or, with `use_covering`, each set to its supersets."""
    sets = attribute.sets
    is_related = np.ones((len(sets) + 1, len(sets) + 1), dtype=bool)
    if use_covering:
        intersection_sizes, set_sizes, _ = count_set_intersections(sets, sets)
        is_related[:-1, :-1] = intersection_sizes == set_sizes
    else:
        is_related[:-1, :-1] = compute_jaccard_distances(sets, sets) <= max_dissimilarity
    return SetRelation(is_related, np.nan_to_num(codes, nan=len(sets)).astype(np.intp))
