"""Similarity measures for intervals (rank, RBD, possible degree, IoU) and for sets (Jaccard).

To add an interval measure, add an entry to `SIMILARITY_MEASURES`. It has two equivalent forms. The
distances use the dissimilarity 1 - v, where v is the degree of similarity. The reduct search uses
boxes, which overlap if and only if two values are similar. Both forms take the centers c and radii
r of values that were shifted toward 0.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy.sparse as sp

Array = np.ndarray
SimilarityBoxes = list[tuple[Array, Array]]
"""The centers and half-widths of the boxes, in each of one or two dimensions."""

SIMILARITY_TIE_TOLERANCE = 1e-9
# At alpha = 1, this keeps values similar that differ only by rounding errors.
_MIN_DISSIMILARITY_THRESHOLD = 1e-13
# Added to radii, so that 0 / 0 gives 0 and x / 0 a very large number without a branch.
_RADIUS_EPSILON = 1e-290
# PD and IU are 0 for all disjoint intervals, so a low alpha is strict already.
_OVERLAP_ALPHA_GRID = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


def compute_max_dissimilarity(alpha: float) -> float:
    """Return the maximum 1 - v of similar values. Values with v = `alpha` < 1 are not similar."""
    return max(1 - alpha - SIMILARITY_TIE_TOLERANCE, _MIN_DISSIMILARITY_THRESHOLD)


@dataclass(frozen=True)
class SimilarityMeasure:
    """A similarity measure for intervals, with its text for the widgets."""

    label: str
    description: str
    compute_dissimilarity: Callable[[Array, Array, Array, Array], Array]
    """(c1, r1, c2, r2) -> 1 - v, for values divided by the attribute's range. It broadcasts."""
    compute_boxes: Callable[[Array, Array, Array, float], SimilarityBoxes]
    """(c, r, ranges, max_dissimilarity) -> boxes that overlap if 1 - v <= max_dissimilarity."""
    alpha_grid: tuple[float, ...]
    """The ascending thresholds to compare: the range in which the neighborhoods are useful."""
    uses_ranks: bool = False
    """Whether the bounds are first replaced by their mid-ranks."""
    supports_numbers: bool = True
    """False if any two different intervals of width 0 have v = 0."""


def _compute_rbd_dissimilarity(c1: Array, r1: Array, c2: Array, r2: Array) -> Array:
    # (|Δlo| + |Δhi|) / 2 = max(|Δc|, |Δr|)
    delta_c, delta_r = c1 - c2, r1 - r2
    return np.maximum(np.abs(delta_c, out=delta_c), np.abs(delta_r, out=delta_r), out=delta_c)


def _compute_rbd_boxes(
    c: Array, r: Array, ranges: Array, max_dissimilarity: float
) -> SimilarityBoxes:
    return [(c, max_dissimilarity * ranges / 2), (r, max_dissimilarity * ranges / 2)]


def _compute_pd_dissimilarity(c1: Array, r1: Array, c2: Array, r2: Array) -> Array:
    ratio = c1 - c2
    ratio /= (r1 + _RADIUS_EPSILON) + r2
    return np.abs(ratio, out=ratio).clip(0, 1, out=ratio)


def _compute_pd_boxes(
    c: Array, r: Array, _ranges: Array, max_dissimilarity: float
) -> SimilarityBoxes:
    return [(c, max_dissimilarity * r)]


def _compute_iu_dissimilarity(c1: Array, r1: Array, c2: Array, r2: Array) -> Array:
    # With d = max(|Δc|, |Δr|), the intersection is r1 + r2 - d and the union is r1 + r2 + d.
    difference = _compute_rbd_dissimilarity(c1, r1, c2, r2)
    difference /= ((r1 + _RADIUS_EPSILON) + r2 + difference) / 2
    return difference.clip(0, 1, out=difference)


def _compute_iu_boxes(
    c: Array, r: Array, _ranges: Array, max_dissimilarity: float
) -> SimilarityBoxes:
    half_width = max_dissimilarity / (2 - max_dissimilarity) * r
    return [(c, half_width), (r, half_width)]


MeasureName = Literal["rank", "rbd", "pd", "iu"]
SIMILARITY_MEASURES: dict[MeasureName, SimilarityMeasure] = {
    "rank": SimilarityMeasure(
        "Rank of the bounds",
        "Compares where the bounds stand among all bounds, so outliers and typos do no harm.",
        _compute_rbd_dissimilarity,
        _compute_rbd_boxes,
        alpha_grid=(0.4, 0.5, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9),
        uses_ranks=True,
    ),
    "rbd": SimilarityMeasure(
        "Bound difference (RBD)",
        "Compares the bounds, as a share of the attribute's whole range.",
        _compute_rbd_dissimilarity,
        _compute_rbd_boxes,
        alpha_grid=(0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98),
    ),
    "pd": SimilarityMeasure(
        "Possible degree (PD)",
        "Similar when neither interval is clearly above the other.",
        _compute_pd_dissimilarity,
        _compute_pd_boxes,
        alpha_grid=_OVERLAP_ALPHA_GRID,
        supports_numbers=False,
    ),
    "iu": SimilarityMeasure(
        "Overlap (IU)",
        "The length that two intervals share, as a share of the length that they cover.",
        _compute_iu_dissimilarity,
        _compute_iu_boxes,
        alpha_grid=_OVERLAP_ALPHA_GRID,
        supports_numbers=False,
    ),
}


def resolve_measure_for_numbers(measure: SimilarityMeasure) -> SimilarityMeasure:
    """Return `measure` if it supports plain numbers, and otherwise RBD."""
    return measure if measure.supports_numbers else SIMILARITY_MEASURES["rbd"]


def count_set_intersections(
    first: Sequence[frozenset[str]], second: Sequence[frozenset[str]]
) -> tuple[Array, Array, Array]:
    """Return the sizes of all pairwise intersections, of the `first` sets and of the `second`.

    The shapes are (len(first), len(second)), (len(first), 1) and (1, len(second)).
    """
    column_by_element = {
        element: index for index, element in enumerate(frozenset().union(*first, *second))
    }

    def build_incidence_matrix(sets: Sequence[frozenset[str]]) -> sp.csr_array:
        columns = [column_by_element[element] for elements in sets for element in elements]
        row_starts = np.cumsum([0, *map(len, sets)])
        ones = np.ones(len(columns), dtype=np.int32)
        shape = len(sets), len(column_by_element) + 1
        return sp.csr_array((ones, columns, row_starts), shape=shape)

    first_matrix, second_matrix = build_incidence_matrix(first), build_incidence_matrix(second)
    return (
        (first_matrix @ second_matrix.T).toarray(),
        np.diff(first_matrix.indptr)[:, None],
        np.diff(second_matrix.indptr)[None, :],
    )


def compute_jaccard_distances(
    first: Sequence[frozenset[str]], second: Sequence[frozenset[str]]
) -> Array:
    """Return the (len(first), len(second)) Jaccard distances; 0 between two empty sets."""
    intersection_sizes, first_sizes, second_sizes = count_set_intersections(first, second)
    union_sizes = first_sizes + second_sizes - intersection_sizes
    return (union_sizes - intersection_sizes) / np.maximum(union_sizes, 1)
