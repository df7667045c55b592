"""Attribute weights by regularized neighborhood component analysis (NCA).

The weights maximize the leave-one-group-out likelihood of each sampled row's target under a soft
nearest-neighbor rule. A Gaussian prior on their logarithms keeps them near uniform unless the data
outweighs it. The parameter vector `theta` has these logarithms, in order: the overall scale, the
common width factor, one weight per attribute, and one width factor per attribute.
"""

import math

import numpy as np
from scipy.optimize import minimize

from ...distances.definitions import BOUNDS_DISTANCE
from ...distances.fitted_distance import PSEUDO_ATTRIBUTE_COUNT, DistanceWeights
from ...preprocessing.sampling import sample_systematically
from ...progress import report_progress
from ..base import TrainingSet

# Together these limit the fit to about 100 MB and one second.
_MAX_TERM_COUNT = 24_000_000
_MAX_REFERENCE_ROW_COUNT = 1000
_MAX_ITERATION_COUNT = 30
# Added to each likelihood, which bounds the loss of a row that no weights classify correctly.
_LIKELIHOOD_OFFSET = 0.05
# The L2 penalties of the four parts of `theta`. An unpenalized overall scale would reduce the rule
# to a single neighbor, and the weights would then fit noise.
_PENALTIES = (10.0, 0.3, 2.0, 4.0)


def fit_attribute_weights(training: TrainingSet) -> DistanceWeights:
    """Return the NCA weights for `training.distance`; uniform if the data cannot determine them."""
    attribute_count = len(training.distance.attributes)
    if len(training) < 3 or (training.has_classes and len(training.class_codes) < 2):
        return DistanceWeights.make_uniform(attribute_count)
    max_pair_count = _MAX_TERM_COUNT // (2 * attribute_count)
    reference_count = min(_MAX_REFERENCE_ROW_COUNT, 2 * math.isqrt(max_pair_count))
    reference_indices = sample_systematically(len(training), reference_count)
    query_count = max_pair_count // len(reference_indices)
    query_indices = reference_indices[sample_systematically(len(reference_indices), query_count)]
    terms, is_comparable = _compute_distance_terms(training, query_indices, reference_indices)
    unweighted_distances = terms.sum(axis=0).reshape(is_comparable.shape)
    nearest_distances = unweighted_distances.min(
        axis=1, initial=np.inf, where=is_comparable & (unweighted_distances > 0)
    )
    nearest_distances = nearest_distances[np.isfinite(nearest_distances)]
    if not len(nearest_distances):
        return DistanceWeights.make_uniform(attribute_count)

    inverse_temperature = 4 / float(np.median(nearest_distances))
    reference_weights = training.weights[reference_indices] * is_comparable
    similarities = _compute_target_similarities(training, query_indices, reference_indices)
    query_weights = training.weights[query_indices] / training.weights[query_indices].mean()
    query_targets = training.encode_targets(query_indices)
    query_weights *= training.groups[query_indices].compute_design_effect_weights(query_targets)
    penalties = np.repeat(_PENALTIES, [1, 1, attribute_count, attribute_count])

    def compute_loss_and_gradient(theta: np.ndarray) -> tuple[float, np.ndarray]:
        report_progress()
        weights, width_factors = _unpack_weights(theta)
        scale = inverse_temperature * np.exp(theta[0])
        term_weights = scale * np.r_[weights, weights * width_factors]
        distances = term_weights.astype(np.float32) @ terms
        distances = distances.reshape(is_comparable.shape).astype(float)
        distances -= distances.min(axis=1, keepdims=True, initial=np.inf, where=is_comparable)
        probabilities = np.exp(-distances.clip(0, 50)) * reference_weights
        probabilities /= np.maximum(probabilities.sum(axis=1, keepdims=True), 1e-300)
        likelihoods = (probabilities * similarities).sum(axis=1, keepdims=True)
        offset_likelihoods = likelihoods + _LIKELIHOOD_OFFSET
        loss = penalties @ theta**2 - query_weights @ np.log(offset_likelihoods[:, 0])

        pair_gradients = (
            query_weights[:, None] * probabilities * (similarities - likelihoods)
        ) / offset_likelihoods
        term_gradients = terms @ pair_gradients.ravel().astype(np.float32) * term_weights
        center_gradients, width_gradients = np.split(term_gradients, 2)
        weight_gradients = center_gradients + width_gradients
        gradient = np.r_[
            weight_gradients.sum(), width_gradients.sum(), weight_gradients, width_gradients
        ]
        return loss, gradient + 2 * penalties * theta

    solution = minimize(
        compute_loss_and_gradient,
        np.zeros(len(penalties)),
        method="L-BFGS-B",
        jac=True,
        bounds=[(-8, 8)] * len(penalties),
        options={"maxiter": _MAX_ITERATION_COUNT},
    )
    weights, width_factors = _unpack_weights(solution.x)
    has_width_term = terms[attribute_count:].any(axis=1)
    return DistanceWeights(weights / weights.mean(), np.where(has_width_term, width_factors, 1))


def _unpack_weights(theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the attribute weights and the width factors, each of shape (attribute_count,)."""
    log_weights, log_width_factors = np.split(theta[2:], 2)
    return np.exp(log_weights), np.exp(theta[1] + log_width_factors)


def _compute_target_similarities(
    training: TrainingSet, query_indices: np.ndarray, reference_indices: np.ndarray
) -> np.ndarray:
    """Return class equality or a Gaussian kernel of the targets: (query_count, reference_count)."""
    if training.has_classes:
        return training.classes[query_indices, None] == training.classes[reference_indices]
    y = training.y_standardized
    squared_differences = ((y[query_indices, None] - y[reference_indices]) ** 2).mean(axis=2)
    return np.exp(-squared_differences / (np.median(squared_differences) or 1))


def _compute_distance_terms(
    training: TrainingSet, query_indices: np.ndarray, reference_indices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Decompose the distance of each (query, reference) pair into additive terms.

    Returns
    -------
    terms : ndarray of shape (2 * attribute_count, query_count * reference_count)
        The center terms, then the width terms. Only the "bounds" distance has width terms.
    is_comparable : ndarray of shape (query_count, reference_count)
        Whether the two rows have an observed attribute in common and are in different groups.
    """
    distance, rows = training.distance, training.distance.reference
    attribute_count = len(distance.attributes)
    i, j = query_indices[:, None], reference_indices
    common_counts = rows.is_observed[:, query_indices].T.astype(float) @ rows.is_observed[:, j]
    # The same correction for missing attributes as in `FittedDistance`.
    smoothed_counts = common_counts + PSEUDO_ATTRIBUTE_COUNT
    factors = (attribute_count + PSEUDO_ATTRIBUTE_COUNT) / smoothed_counts
    terms = np.zeros((2, attribute_count, len(i), len(j)), dtype=np.float32)
    center_terms, width_terms = terms
    for index in range(attribute_count):
        report_progress()
        term = distance.compute_term(index, rows, i, j)
        if distance.definition is BOUNDS_DISTANCE:
            radius_differences: np.ndarray = rows.radii[index, i] - rows.radii[index, j]
            width_term = np.minimum(2 * radius_differences**2, term)
            width_terms[index] = width_term * factors
            term -= width_term
        center_terms[index] = term * factors
        if not rows.is_complete[index]:
            is_missing = ~(rows.is_observed[index, i] & rows.is_observed[index, j])
            prior_term = PSEUDO_ATTRIBUTE_COUNT * np.nan_to_num(distance.mean_terms[index])
            center_terms[index] += is_missing * prior_term / smoothed_counts
    group_ids = training.groups.group_ids
    is_comparable = (common_counts > 0) & (group_ids[i] != group_ids[j])
    return terms.reshape(2 * attribute_count, -1), is_comparable
