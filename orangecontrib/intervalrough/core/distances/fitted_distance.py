"""A row distance whose scaling is fitted to reference rows, computed in tiles for query rows.

A *term* is one attribute's contribution to a distance: its difference, squared if the distance is
Euclidean. The "bounds" distance sums its numeric terms in one matrix product.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..dataset import AttributeKind, IntervalDataset
from ..parallel import THREAD_COUNT, split_into_slices
from ..parameter_checks import check_choice
from ..preprocessing.ranks import RankTransformer, compute_bound_ranks
from ..preprocessing.sampling import compute_order_from_ranks, sample_systematically
from ..preprocessing.scalers import RangeScaler, RankVarianceScaler
from ..progress import report_progress
from .definitions import BOUNDS_DISTANCE, DISTANCES
from .similarity import compute_jaccard_distances

# Distances per tile. One attribute's terms should fit in the CPU cache, and a product fill it.
_TERM_TILE_CELL_COUNT = 1 << 16
_PRODUCT_TILE_CELL_COUNT = 1 << 21
# For fewer distances, starting threads takes more time than they save.
_MIN_THREADED_CELL_COUNT = 1 << 18
# All pairs of a sample of this size estimate a mean term to within a few percent.
_MEAN_TERM_SAMPLE_SIZE = 150
PSEUDO_ATTRIBUTE_COUNT = 3
"""κ: the pseudocount that shrinks an imputed term toward the mean term of the reference rows."""
RowOrder = Literal["canonical", "input"] | np.ndarray
"""The order of the reference rows: by hashes of their ranks, as given, or a permutation."""


@dataclass(frozen=True, eq=False)
class ScaledRows:
    """Scaled (attribute_count, row_count) values. Category and set codes are stored as centers."""

    centers: np.ndarray
    radii: np.ndarray
    is_observed: np.ndarray
    """Where this is False, the center and the radius are 0."""
    set_differences: dict[int, np.ndarray]
    """By set attribute index, the Jaccard distances from these set codes to the reference's."""

    def __len__(self) -> int:
        return int(self.is_observed.shape[1])

    def __getitem__(self, rows: slice | np.ndarray) -> "ScaledRows":
        centers, radii, is_observed = (
            array[:, rows] if isinstance(rows, slice) else array.take(rows, axis=1, mode="wrap")
            for array in (self.centers, self.radii, self.is_observed)
        )
        return ScaledRows(centers, radii, is_observed, self.set_differences)

    @cached_property
    def is_complete(self) -> np.ndarray:
        """The (attribute_count,) mask of the attributes without missing values."""
        return np.asarray(self.is_observed.all(axis=1))


@dataclass(frozen=True, eq=False)
class DistanceWeights:
    """Learned weights of a distance, each of shape (attribute_count,)."""

    attributes: np.ndarray
    """Factors on the attributes' terms: positive, with mean 1."""
    widths: np.ndarray
    """For the "bounds" distance, the weight of an interval's radius relative to its center."""

    @classmethod
    def make_uniform(cls, attribute_count: int) -> "DistanceWeights":
        """Return weights of 1, which leave a distance unchanged."""
        return cls(np.ones(attribute_count), np.ones(attribute_count))


class FittedDistance:
    """A distance from query rows to reference rows, scaled by the reference's ranks or ranges.

    The term of an attribute that is missing in either row is imputed as (S + κμ) / (s + κ). S is
    the sum of the s observed terms, μ the mean term among the reference rows, and κ
    `PSEUDO_ATTRIBUTE_COUNT`. So the fewer terms are observed, the more they are shrunk toward μ.
    An attribute that is missing in all reference rows adds nothing. Two rows with no observed
    attribute in common have an infinite distance.

    Parameters
    ----------
    dataset : IntervalDataset
        The reference rows.
    distance_name : str
        A key of `DISTANCES`.
    row_order : {"canonical", "input"} or ndarray of shape (row_count,), default="canonical"
        The order in which the reference rows are stored.
    """

    def __init__(
        self, dataset: IntervalDataset, distance_name: str, *, row_order: RowOrder = "canonical"
    ) -> None:
        check_choice("distance", distance_name, DISTANCES)
        self.definition = DISTANCES[distance_name]
        self.attributes = dataset.attributes
        self._numeric_indices = dataset.find_attributes(
            AttributeKind.INTERVAL, AttributeKind.NUMBER
        )
        self._categorical_indices = dataset.find_attributes(
            AttributeKind.CATEGORY, AttributeKind.SET
        )
        ranks, sorted_bounds, sorted_ranks = compute_bound_ranks(dataset)
        is_input_order = isinstance(row_order, str) and row_order == "input"
        if is_input_order:
            row_order = np.arange(len(dataset))
        elif isinstance(row_order, str):
            row_order = compute_order_from_ranks(ranks, dataset.target)
        self.order: np.ndarray = np.asarray(row_order, dtype=np.intp)
        """The index in `dataset` of each reference row."""
        lo, hi = np.hsplit(ranks, 2) if self.definition.uses_ranks else (dataset.lo, dataset.hi)
        self._rank_transformer = (
            RankTransformer(sorted_bounds, sorted_ranks) if self.definition.uses_ranks else None
        )
        scaler_type = RankVarianceScaler if self.definition is BOUNDS_DISTANCE else RangeScaler
        self._scaler = scaler_type(lo, hi)
        self.weights, self._radius_factors = np.ones(len(lo)), np.ones((len(lo), 1))
        self.reference = self._scale_rows(dataset, lo, hi)
        if not is_input_order:
            self.reference = self.reference[self.order]
        self._product_operand_cache: dict[tuple[bool, type], tuple[np.ndarray, float]] = {}
        self._observed_mask_cache: dict[np.dtype, np.ndarray] = {}
        self.learned_weights: DistanceWeights | None = None

    def set_weights(self, weights: DistanceWeights) -> None:
        """Replace the attribute and width weights, and invalidate the caches that use them."""
        self.learned_weights = weights
        radius_factors = np.sqrt(weights.widths)[:, None]
        radii = self.reference.radii * (radius_factors / self._radius_factors)
        self.reference = replace(self.reference, radii=radii)
        self.weights, self._radius_factors = weights.attributes, radius_factors
        self._product_operand_cache = {}
        self.__dict__.pop("mean_terms", None)

    @cached_property
    def mean_terms(self) -> np.ndarray:
        """The (attribute_count,) mean terms over reference pairs; NaN if there are no values."""
        reference, means = self.reference, np.full(len(self.attributes), np.nan)
        for index in np.flatnonzero(reference.is_observed.any(axis=1)):
            row_indices = np.flatnonzero(reference.is_observed[index])
            centers = reference.centers[index, row_indices]
            radii = reference.radii[index, row_indices]
            if self.attributes[index].is_numeric and self.definition is BOUNDS_DISTANCE:
                means[index] = 4 * (centers.var() + radii.var())
            elif self.attributes[index].kind is AttributeKind.CATEGORY:
                frequencies = np.bincount(centers.astype(int)) / len(row_indices)
                means[index] = 1 - (frequencies**2).sum()
            else:
                row_indices = row_indices[np.lexsort((radii.round(9), centers.round(9)))]
                sample = row_indices[
                    sample_systematically(len(row_indices), _MEAN_TERM_SAMPLE_SIZE)
                ]
                terms = self.compute_term(int(index), reference, sample[:, None], sample)
                means[index] = terms.mean()
        return means

    def replace_reference(self, dataset: IntervalDataset) -> "FittedDistance":
        """Return a copy with the same scaling and mean terms, and `dataset` as its reference."""
        distance = copy.copy(self)
        distance.mean_terms = self.mean_terms
        distance.attributes = dataset.attributes
        distance._product_operand_cache, distance._observed_mask_cache = {}, {}
        distance.reference = distance.transform(dataset)
        return distance

    def transform(self, dataset: IntervalDataset) -> ScaledRows:
        """Return the rows of `dataset` on the scale of the reference rows."""
        lo, hi = dataset.lo, dataset.hi
        if self._rank_transformer is not None:
            lo, hi = np.hsplit(self._rank_transformer(np.hstack([lo, hi])), 2)
        return self._scale_rows(dataset, lo, hi)

    def _scale_rows(self, dataset: IntervalDataset, lo: np.ndarray, hi: np.ndarray) -> ScaledRows:
        """Scale `lo` and `hi`, which are the bounds of `dataset` or their ranks."""
        centers, radii = self._scaler.transform(lo, hi)
        radii *= self._radius_factors
        centers[self._categorical_indices] = dataset.lo[self._categorical_indices]
        is_missing = np.isnan(centers)
        if is_missing.any():
            centers[is_missing] = radii[is_missing] = 0
        default_sets = (frozenset[str](),)  # missing values have code 0, even if there are no sets
        set_differences = {
            int(index): compute_jaccard_distances(
                dataset.attributes[index].sets or default_sets,
                self.attributes[index].sets or default_sets,
            )
            for index in dataset.find_attributes(AttributeKind.SET)
        }
        return ScaledRows(centers, radii, ~is_missing, set_differences)

    def compute_term(self, attribute_index: int, queries: ScaledRows, i: Any, j: Any) -> np.ndarray:
        """Return one attribute's unweighted terms between ``queries[i]`` and ``reference[j]``.

        The NumPy indices `i` and `j` broadcast. A term is 0 if either value is missing.
        """
        kind, reference = self.attributes[attribute_index].kind, self.reference
        c1, c2 = queries.centers[attribute_index][i], reference.centers[attribute_index][j]
        if kind is AttributeKind.CATEGORY:
            term = (c1 != c2).astype(float)
        elif kind is AttributeKind.SET:
            term = queries.set_differences[attribute_index][c1.astype(np.intp), c2.astype(np.intp)]
        else:
            compute_difference = (
                self.definition.interval_difference
                if kind is AttributeKind.INTERVAL
                else self.definition.number_difference
            )
            r1, r2 = queries.radii[attribute_index][i], reference.radii[attribute_index][j]
            with np.errstate(over="ignore"):
                term = compute_difference(c1, r1, c2, r2)
        if self.definition.is_euclidean:
            term *= term
        if not queries.is_complete[attribute_index]:
            term *= queries.is_observed[attribute_index][i]
        if not reference.is_complete[attribute_index]:
            term *= reference.is_observed[attribute_index][j]
        return term

    def split_queries(self, query_count: int) -> list[slice]:
        """Return batches of queries that give cache-sized tiles and balance the threads."""
        is_product = self.definition is BOUNDS_DISTANCE
        cell_count = _PRODUCT_TILE_CELL_COUNT if is_product else _TERM_TILE_CELL_COUNT
        max_batch_size = max(cell_count // max(1, len(self.reference)), 8)
        batches_per_thread = len(split_into_slices(query_count, THREAD_COUNT * max_batch_size))
        # One medium-sized product would start BLAS's threads, which then busy-wait and compete
        # with the thread pool. So only a small input stays in one batch.
        if query_count * len(self.reference) < min(cell_count, _MIN_THREADED_CELL_COUNT):
            return split_into_slices(query_count, query_count)
        batch_size = -(-query_count // (batches_per_thread * THREAD_COUNT))
        return split_into_slices(query_count, batch_size)

    def compute_squared(
        self, queries: ScaledRows, dtype: type = np.float64, start: int = 0
    ) -> tuple[np.ndarray, float]:
        """Return the squared distances to ``reference[start:]``, and a bound on their error.

        The distances have shape (query_count, reference_count - start). Only the matrix product,
        which is computed in `dtype`, has a nonzero bound; `compute_exact` avoids that error.
        """
        elementwise_indices, error_bound = np.arange(len(self.attributes)), 0.0
        if self.definition is BOUNDS_DISTANCE:
            term_sums, error_bound = self._sum_numeric_terms_by_product(queries, dtype, start)
            elementwise_indices = self._categorical_indices
        else:
            term_sums = np.zeros((len(queries), len(self.reference) - start))
        for batch in split_into_slices(term_sums.shape[1], _TERM_TILE_CELL_COUNT // len(queries)):
            columns = slice(start + batch.start, start + batch.stop)
            for index in elementwise_indices.tolist():
                report_progress()
                term = self.compute_term(index, queries, np.s_[:, None], columns)
                weight = self.weights[index]
                term_sums[:, batch] += term if weight == 1 else term * weight
        if self._has_missing_values(queries):
            query_weights = (queries.is_observed.T * self.weights).astype(term_sums.dtype)
            observed_weights = query_weights @ self._get_observed_mask(term_sums.dtype)[:, start:]
            error_bound *= self._impute_missing_terms(term_sums, observed_weights)
        return self._to_squared_distances(term_sums), error_bound

    def iter_perturbed_squared(self, rows: ScaledRows) -> Iterator[np.ndarray]:
        """Yield the squared distances of ``rows[0]`` with one attribute replaced from ``rows[1:]``.

        The concatenated batches have shape (attribute_count * (len(rows) - 1), reference_count),
        in attribute-major order.
        """
        attribute_indices = range(len(self.attributes))
        is_reference_observed = self.reference.is_observed

        def compute_weighted_terms(index: int, row_slice: slice) -> np.ndarray:
            terms = self.compute_term(index, rows, (row_slice, None), slice(None))
            return self.weights[index] * terms

        query, donors = slice(1), slice(1, None)
        term_sums = np.zeros((1, len(self.reference)))
        for index in attribute_indices:
            term_sums += compute_weighted_terms(index, query)
        observed_weights = (self.weights * rows.is_observed[:, 0]) @ is_reference_observed
        batch_size = _PRODUCT_TILE_CELL_COUNT // 4 // len(rows) // term_sums.size
        for batch in split_into_slices(len(attribute_indices), batch_size):
            report_progress()
            terms = np.array(
                [compute_weighted_terms(index, slice(None)) for index in attribute_indices[batch]]
            )
            perturbed_sums = (term_sums - terms[:, query] + terms[:, donors]).clip(0)
            perturbed_sums = perturbed_sums.reshape(-1, term_sums.size)
            if self._has_missing_values(rows):
                mask_changes = (
                    rows.is_observed[batch, donors] * 1.0 - rows.is_observed[batch, query]
                )
                weight_changes = (self.weights[batch, None] * mask_changes)[:, :, None]
                weight_changes = weight_changes * is_reference_observed[batch, None]
                perturbed_weights = (observed_weights + weight_changes).round(12)
                self._impute_missing_terms(
                    perturbed_sums, perturbed_weights.reshape(perturbed_sums.shape)
                )
            yield self._to_squared_distances(perturbed_sums)

    def compute_exact(self, queries: ScaledRows, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Return the "bounds" distances between ``queries[i]`` and ``reference[j]``, elementwise.

        `i` and `j` have shape (pair_count,). Unlike the matrix product, this has no cancellation.
        """
        term_sums, numeric_indices = np.zeros(len(i)), self._numeric_indices
        observed_weights = np.zeros(len(i)) if self._has_missing_values(queries) else None
        for batch in split_into_slices(len(i), 4 * _TERM_TILE_CELL_COUNT // len(self.attributes)):
            first, second = queries[i[batch]], self.reference[j[batch]]
            is_observed = first.is_observed & second.is_observed
            squares = (first.centers - second.centers) ** 2 + (first.radii - second.radii) ** 2
            numeric_squares = (squares * is_observed)[numeric_indices]
            term_sums[batch] = 2 * self.weights[numeric_indices] @ numeric_squares
            if observed_weights is not None:
                observed_weights[batch] = self.weights @ is_observed
        for index in self._categorical_indices:
            term_sums += self.weights[index] * self.compute_term(index, queries, i, j)
        if observed_weights is not None:
            self._impute_missing_terms(term_sums, observed_weights)
        return np.sqrt(term_sums)

    def _has_missing_values(self, queries: ScaledRows) -> bool:
        return not (queries.is_complete.all() and self.reference.is_complete.all())

    def _get_observed_mask(self, dtype: np.dtype) -> np.ndarray:
        """Return `reference.is_observed` as `dtype`, for a matrix product."""
        if dtype not in self._observed_mask_cache:
            self._observed_mask_cache[dtype] = self.reference.is_observed.astype(dtype)
        return self._observed_mask_cache[dtype]

    def _impute_missing_terms(self, term_sums: np.ndarray, observed_weights: np.ndarray) -> float:
        """Add the imputed terms to `term_sums` in place; return the factor on its error bound.

        `observed_weights` has the same shape, and is overwritten. It holds the total weight of
        the attributes that are observed in both rows of each pair.
        """
        has_mean = ~np.isnan(self.mean_terms)
        total_weight = float(self.weights[has_mean].sum())
        weighted_mean_sum = float(self.weights[has_mean] @ self.mean_terms[has_mean])
        prior_sum = PSEUDO_ATTRIBUTE_COUNT * weighted_mean_sum / (total_weight or 1)
        min_weight = float(observed_weights.min(initial=np.inf))
        is_undefined = None if min_weight else observed_weights == 0
        # With W = total_weight and f = (W + κ) / (s + κ), the full sum is f S + (f - 1) κμ.
        buffer = observed_weights
        buffer += PSEUDO_ATTRIBUTE_COUNT
        term_sums *= np.divide(total_weight + PSEUDO_ATTRIBUTE_COUNT, buffer, out=buffer)
        buffer -= 1
        buffer *= prior_sum
        term_sums += np.maximum(buffer, 0, out=buffer)
        if is_undefined is not None:
            term_sums[is_undefined] = np.inf
        max_factor = (total_weight + PSEUDO_ATTRIBUTE_COUNT) / (min_weight + PSEUDO_ATTRIBUTE_COUNT)
        return max_factor * (1 + PSEUDO_ATTRIBUTE_COUNT)

    def _to_squared_distances(self, term_sums: np.ndarray) -> np.ndarray:
        """Convert `term_sums` to squared distances, in place."""
        if not self.definition.is_euclidean:
            term_sums /= self.weights.sum()
            term_sums *= term_sums
        return term_sums

    def _sum_numeric_terms_by_product(
        self, queries: ScaledRows, dtype: type, start: int
    ) -> tuple[np.ndarray, float]:
        """Return the numeric term sums |x|² + |y|² - 2 x·y of "bounds", and their error bound."""
        has_missing_values = self._has_missing_values(queries)
        cache_key = has_missing_values, dtype
        if cache_key not in self._product_operand_cache:
            self._product_operand_cache[cache_key] = self._build_product_operand(
                self.reference, has_missing_values, dtype, is_query=False
            )
        right, max_reference_square = self._product_operand_cache[cache_key]
        left, max_query_square = self._build_product_operand(
            queries, has_missing_values, dtype, is_query=True
        )
        magnitude = max_query_square + max_reference_square + len(self.attributes)
        operation_count = len(left) + len(self.attributes) + 4
        error_bound = float(np.finfo(dtype).eps) * operation_count * magnitude
        return left.T @ right[:, start:], error_bound

    def _build_product_operand(
        self, rows: ScaledRows, has_missing_values: bool, dtype: type, is_query: bool
    ) -> tuple[np.ndarray, float]:
        """Return the stack [-2x, |x|², 1] for queries or [y, 1, |y|²], and the largest |x|².

        With `has_missing_values`, the blocks |x|² and 1 have a row per attribute, which is 0 where
        the value is missing.
        """
        numeric_count = len(self._numeric_indices)
        # A slice avoids the copy that fancy indexing makes.
        numeric = self._numeric_indices if len(self._categorical_indices) else slice(None)
        height = 2 * numeric_count + (2 * numeric_count if has_missing_values else 2)
        operand: np.ndarray = np.empty((height, len(rows)), dtype=dtype)
        coordinates = operand[: 2 * numeric_count].reshape(2, numeric_count, len(rows))
        coordinates[0], coordinates[1] = rows.centers[numeric], rows.radii[numeric]
        coordinates *= np.sqrt(2 * self.weights[numeric, None]).astype(dtype)
        squares, indicators = np.split(operand[2 * numeric_count :], 2)
        if not is_query:
            squares, indicators = indicators, squares
        subscripts = "kan,kan->an" if has_missing_values else "kan,kan->n"
        squares[:] = np.einsum(subscripts, coordinates, coordinates)
        indicators[:] = rows.is_observed[numeric] if has_missing_values else 1
        if is_query:
            coordinates *= -2
        return operand, float(squares.sum(axis=0).max())
