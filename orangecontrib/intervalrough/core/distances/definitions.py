"""The available row distances, each defined by its per-attribute difference."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from .similarity import SIMILARITY_MEASURES, Array, MeasureName, SimilarityMeasure

DifferenceFunction = Callable[[Array, Array, Array, Array], Array]
"""(c1, r1, c2, r2) -> a new array of differences, for centers c and radii r. It broadcasts."""


@dataclass(frozen=True)
class DistanceDefinition:
    """A distance: its text for the widgets, its differences, and how they are combined."""

    label: str
    description: str
    interval_difference: DifferenceFunction
    number_difference: DifferenceFunction
    is_euclidean: bool = True
    """True for the L2 norm of the attributes' differences, and False for their mean."""
    uses_ranks: bool = False
    """Whether the bounds are first replaced by their mid-ranks."""


def _compute_euclidean_difference(c1: Array, r1: Array, c2: Array, r2: Array) -> Array:
    # (Δlo)² + (Δhi)² = 2 (Δc)² + 2 (Δr)²
    return np.sqrt(2 * ((c1 - c2) ** 2 + (r1 - r2) ** 2))


def _compute_hausdorff_difference(c1: Array, r1: Array, c2: Array, r2: Array) -> Array:
    # max(|Δlo|, |Δhi|) = |Δc| + |Δr|
    return np.abs(c1 - c2) + np.abs(r1 - r2)


def _compute_clipped_center_difference(c1: Array, _r1: Array, c2: Array, _r2: Array) -> Array:
    return np.abs(c1 - c2).clip(0, 1)


def _define_mean_dissimilarity(measure: SimilarityMeasure) -> DistanceDefinition:
    return DistanceDefinition(
        f"1 − similarity: {measure.label}",
        f"One minus the mean similarity of the attributes. {measure.description}",
        interval_difference=measure.compute_dissimilarity,
        number_difference=(
            measure.compute_dissimilarity
            if measure.supports_numbers
            else _compute_clipped_center_difference
        ),
        is_euclidean=False,
        uses_ranks=measure.uses_ranks,
    )


BOUNDS_DISTANCE = DistanceDefinition(
    "Bounds",
    "Euclidean distance between the ranks of the bounds. Units and outliers do not matter.",
    interval_difference=_compute_euclidean_difference,
    number_difference=_compute_euclidean_difference,
    uses_ranks=True,
)

DistanceName = Literal["bounds", "possible_degree", "hausdorff"] | MeasureName
DISTANCES: dict[str, DistanceDefinition] = {
    "bounds": BOUNDS_DISTANCE,
    "possible_degree": DistanceDefinition(
        "Possible degree (Dai et al.)",
        "How surely one interval is above the other. It ignores how far apart they are.",
        interval_difference=SIMILARITY_MEASURES["pd"].compute_dissimilarity,
        number_difference=_compute_clipped_center_difference,
    ),
    "hausdorff": DistanceDefinition(
        "Hausdorff",
        "The larger of the two bounds' differences, as a share of the attribute's range.",
        interval_difference=_compute_hausdorff_difference,
        number_difference=_compute_hausdorff_difference,
    ),
    **{name: _define_mean_dissimilarity(measure) for name, measure in SIMILARITY_MEASURES.items()},
}
