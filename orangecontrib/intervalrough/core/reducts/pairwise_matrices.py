"""The similarity and discernibility matrices in full, for display. Both are quadratic in size."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..dataset import AttributeKind, IntervalDataset
from ..distances.similarity import (
    SIMILARITY_MEASURES,
    compute_jaccard_distances,
    count_set_intersections,
    resolve_measure_for_numbers,
)
from ..neighborhoods.sparse_pairs import PairComparator
from ..preprocessing.ranks import compute_mid_ranks
from ..preprocessing.scalers import compute_centers_and_radii, compute_origin_and_range
from .settings import ReductSettings
from .subset_evaluation import SubsetEvaluator


def compute_similarity_matrix(
    dataset: IntervalDataset, settings: ReductSettings, attribute_index: int
) -> np.ndarray:
    """Return the (row_count, row_count) degrees of similarity; NaN for a missing value.

    For a set attribute in covering mode, it is the fraction of the row's set that is in the
    column's set, so that the row's neighborhood is the columns with 1.
    """
    attribute = dataset.attributes[attribute_index]
    lo, hi = dataset.lo[[attribute_index]], dataset.hi[[attribute_index]]
    observed_rows = np.flatnonzero(~np.isnan(lo[0]))
    if attribute.kind is AttributeKind.CATEGORY:
        degrees = lo[0, observed_rows, None] == lo[0, observed_rows]
    elif attribute.kind is AttributeKind.SET:
        sets = [attribute.sets[int(code)] for code in lo[0, observed_rows]]
        if settings.mode == "covering":
            intersection_sizes, sizes, _ = count_set_intersections(sets, sets)
            degrees = 1 - (sizes - intersection_sizes) / np.maximum(sizes, 1)
        else:
            degrees = 1 - compute_jaccard_distances(sets, sets)
    else:
        measure = SIMILARITY_MEASURES[settings.measure]
        if attribute.kind is AttributeKind.NUMBER:
            measure = resolve_measure_for_numbers(measure)
        if measure.uses_ranks:
            lo, hi = np.hsplit(compute_mid_ranks(np.hstack([lo, hi]))[0], 2)
        origin, ranges = compute_origin_and_range(lo, hi)
        centers, radii = (
            values[:, observed_rows] / (ranges.item() or 1)
            for values in compute_centers_and_radii(lo, hi, origin)
        )
        degrees = 1 - measure.compute_dissimilarity(centers.T, radii.T, centers, radii)
    matrix = np.full((len(dataset), len(dataset)), np.nan)
    matrix[np.ix_(observed_rows, observed_rows)] = degrees
    return matrix


class DiscernibilityMatrix(NamedTuple):
    """The discernibility matrix of the usable rows, in their order in the dataset."""

    is_discerned: np.ndarray
    """(row_count, row_count, attribute_count): whether the attribute excludes the column from the
    row's neighborhood. All False for a pair that a reduct need not discern."""
    is_inconsistent: np.ndarray
    """(row_count, row_count): whether the pair differs in class, and no attribute discerns it."""


def compute_discernibility_matrix(
    dataset: IntervalDataset, settings: ReductSettings
) -> DiscernibilityMatrix:
    """Return the matrix whose minimal hitting sets are the reducts of the exact criterion.

    For a numeric target, the criterion is that of the mode "ivis".
    """
    settings = settings.exact_settings
    if settings.mode == "ivds" and dataset.classes is None:
        settings = replace(settings, mode="ivis")
    evaluator = SubsetEvaluator(dataset, settings)
    order, relation = evaluator.row_indices.argsort(), evaluator.relation
    rows, columns = order.repeat(len(order)), np.tile(order, len(order))
    comparator = PairComparator(relation, np.array(evaluator.all_attributes))
    is_discerned = ~comparator.are_related(rows, columns)
    differ_in_class = relation.classes[rows] != relation.classes[columns]
    is_inconsistent = differ_in_class & ~is_discerned.any(axis=1)
    is_discerned &= evaluator.criterion.must_discern(rows, columns)[:, None]
    shape = len(order), len(order)
    return DiscernibilityMatrix(is_discerned.reshape(*shape, -1), is_inconsistent.reshape(shape))
