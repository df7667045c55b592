"""Tuning of k and sigma by leave-one-group-out cross-validation on a sample of the rows."""

from collections.abc import Callable, Sequence

import numpy as np

from ...parallel import map_in_threads, split_into_slices
from ...progress import progress_scope
from ..base import TrainingSet

# The sample has as many rows as this budget of distances allows, and at least _MIN_SAMPLE_SIZE.
_DISTANCE_BUDGET = 1_000_000
_MIN_SAMPLE_SIZE = 250
# Limits the working memory.
_MAX_BATCH_DISTANCE_COUNT = 600_000
# Errors within this difference are tied, so that floating-point error cannot select a candidate.
_ERROR_TOLERANCE = 1e-6
# The position of a golden-section probe, as a fraction of its segment.
_GOLDEN_SECTION = 0.382


class TuningSample:
    """A stratified sample of `training` on which hyperparameter candidates are scored.

    With `equal_priors`, the classes have equal total weight in the error.
    """

    def __init__(self, training: TrainingSet, *, equal_priors: bool) -> None:
        self._training = training
        sample_size = max(_MIN_SAMPLE_SIZE, _DISTANCE_BUDGET // len(training))
        row_indices, weights = training.sample_rows(sample_size)
        groups, y = training.groups[row_indices], training.encode_targets(row_indices)
        weights = weights * groups.compute_duplicate_weights(y)
        if equal_priors:
            weights = weights / training.prior[training.classes[row_indices]]
        batch_size = max(8, _MAX_BATCH_DISTANCE_COUNT // len(training))
        slices = split_into_slices(len(row_indices), batch_size)
        self.batches = [row_indices[batch] for batch in slices]
        """The indices of the training rows in each batch."""
        self._batch_weights = [weights[batch] / weights.sum() for batch in slices]

    def compute_errors(
        self, compute_vote_sums: Callable[[int], Sequence[np.ndarray]]
    ) -> np.ndarray:
        """Return each candidate's mean squared error, which for classes is the Brier score.

        `compute_vote_sums(batch_index)` must return each candidate's vote sums for the rows of
        that batch, with each row's group held out.
        """

        def compute_batch_errors(batch_index: int) -> np.ndarray:
            predictions = self._training.normalize_votes(np.array(compute_vote_sums(batch_index)))
            residuals = predictions - self._training.encode_targets(self.batches[batch_index])
            return (residuals**2).sum(axis=2) @ self._batch_weights[batch_index]

        return np.sum(map_in_threads(compute_batch_errors, range(len(self.batches))), axis=0)


def find_first_minimum(errors: np.ndarray) -> int:
    """Return the first index whose error is within `_ERROR_TOLERANCE` of the minimum."""
    return int(np.argmax(errors <= errors.min() + _ERROR_TOLERANCE))


def minimize_golden_section(
    compute_errors: Callable[[Sequence[int]], np.ndarray], candidate_count: int
) -> int:
    """Return the index of the first minimum of unimodal errors, by golden-section search.

    `compute_errors(indices)` is called for about a third of the `candidate_count` indices.
    """
    lo, hi = -1, candidate_count  # both exclusive
    best_index = lo + round(_GOLDEN_SECTION * (hi - lo))
    with progress_scope(0.2):
        [min_error] = compute_errors([best_index])
    while hi - lo > 2:
        longer_segment = max(lo - best_index, hi - best_index, key=abs)
        probe_index = best_index + round(_GOLDEN_SECTION * longer_segment)
        with progress_scope(0.25):
            [error] = compute_errors([probe_index])
        if probe_index < best_index:  # a tie goes to the lower index
            is_better = error <= min_error + _ERROR_TOLERANCE
        else:
            is_better = error < min_error - _ERROR_TOLERANCE
        if is_better:
            best_index, probe_index, min_error = probe_index, best_index, error
        if probe_index < best_index:
            lo = probe_index
        else:
            hi = probe_index
    return best_index
