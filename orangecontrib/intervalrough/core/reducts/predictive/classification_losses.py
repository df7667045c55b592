"""Leave-one-out and leave-one-group-out log loss of a neighborhood's class frequencies."""

from collections.abc import Sequence

import numpy as np

from ...dataset import IntervalDataset, encode_classes
from ...model_selection.groups import assign_groups
from ...neighborhoods.bit_matrix import NeighborhoodBitMatrices
from ...neighborhoods.popcount import count_bits
from ...preprocessing.duplicates import find_duplicate_ids
from ...preprocessing.sampling import compute_canonical_order, mix_hash_bits, sample_rows
from ..criteria import LeaveOneOutCriterion
from ..empty_reasons import EmptyReason
from ..exact_search import detect_degenerate_dataset
from ..settings import ReductSettings
from ..subset_evaluation import AdditionScorer, RemovalScorer, SubsetEvaluator
from .loss import SubsetLoss, estimate_weighted_sample_size

# The leave-one-group-out loss compares all pairs of this many rows at each step.
_MAX_GROUPED_ROW_COUNT = 2400


def has_independent_rows(dataset: IntervalDataset) -> bool:
    """Return whether `dataset` has neither group labels nor duplicate rows."""
    if dataset.group_labels is not None:
        return False
    return bool(np.bincount(find_duplicate_ids(dataset)).max(initial=0) <= 1)


def select_independent_rows(dataset: IntervalDataset) -> IntervalDataset:
    """Return one row per group of duplicates if that loses nothing, and otherwise `dataset`.

    The faster leave-one-out loss then applies. If every group has one class, each counts as one
    observation in the leave-one-group-out loss too. If there are more groups than that loss can
    sample, a pseudo-random row of each is the larger sample.
    """
    if dataset.classes is None or dataset.group_labels is not None or has_independent_rows(dataset):
        return dataset
    order = compute_canonical_order(dataset)
    groups = assign_groups(dataset, order)
    members = order[groups.codes[order].argsort(kind="stable")]
    starts = groups.sizes.cumsum() - groups.sizes
    classes = dataset.classes[members]
    is_consistent = (classes == classes[starts].repeat(groups.sizes)).all()
    if not is_consistent and groups.group_count <= _MAX_GROUPED_ROW_COUNT:
        return dataset
    draws = mix_hash_bits(np.arange(groups.group_count, dtype=np.uint64)) >> np.uint64(33)
    offsets = draws.astype(np.intp) % groups.sizes
    return dataset.select_rows(np.sort(members[starts + offsets]))


class LeaveOneOutLogLoss(SubsetLoss):
    """The loss for independent rows, as defined by `LeaveOneOutCriterion`."""

    entropy_name = LeaveOneOutCriterion.entropy_name

    def __init__(self, dataset: IntervalDataset, settings: ReductSettings) -> None:
        evaluator = SubsetEvaluator(dataset, settings, use_sample=True)
        self._addition_scorer = AdditionScorer(evaluator)
        self._removal_scorer = RemovalScorer(evaluator)
        self.row_count = len(evaluator.criterion.rows)
        self.empty_subset_loss = evaluator.score_empty_subset()[0]
        self.all_attributes_loss = evaluator.entropy_of_all
        self.positive_region = float(evaluator.criterion.positive_mask.mean())
        self.step_cost = self.row_count * (len(dataset) + 1000)
        self.empty_reason = (
            detect_degenerate_dataset(evaluator) or EmptyReason.NO_SIGNIFICANT_CLASS_PREDICTOR
        )

    def score_additions(self, selected: Sequence[int], candidates: Sequence[int]) -> np.ndarray:
        """See `SubsetLoss.score_additions`."""
        return self._addition_scorer.score_additions(selected, candidates).entropy

    def score_removals(self, selected: Sequence[int]) -> np.ndarray:
        """See `SubsetLoss.score_removals`."""
        ascending = sorted(selected)
        losses = self._removal_scorer.score_removals(selected, ascending).entropy
        return losses[np.searchsorted(ascending, selected)]


class LeaveOneGroupOutLogLoss(SubsetLoss):
    """The loss for grouped rows, each of which is predicted from the other groups only.

    Rows have design-effect weights, so a group with one class counts as one observation.
    """

    entropy_name = LeaveOneOutCriterion.entropy_name
    empty_reason = EmptyReason.NO_SIGNIFICANT_CLASS_PREDICTOR

    def __init__(self, dataset: IntervalDataset, settings: ReductSettings) -> None:
        dataset = dataset.select_rows(sample_rows(dataset, _MAX_GROUPED_ROW_COUNT))
        self._groups = assign_groups(dataset, order=np.arange(len(dataset)))
        self._classes = encode_classes(dataset.require_target().values)[1]
        self._y_onehot = np.eye(self._classes.max() + 1)[self._classes]
        weights = self._groups.compute_design_effect_weights(self._y_onehot)
        self._prior = weights @ self._y_onehot / weights.sum()
        self._pseudocount = 1.0
        if settings.equal_priors:
            class_weights = 1 / self._prior / len(self._prior)
            weights, self._pseudocount = weights * class_weights[self._classes], class_weights.max()
            self._prior = np.full(len(class_weights), 1 / len(class_weights))
        self._normalized_weights = weights / weights.sum()
        columns = _pack_rows_into_bytes(self._classes, weights)
        # (byte_count, class_count): the vote of one set bit of each byte.
        self._votes_per_bit = (self._y_onehot * weights[:, None])[columns[::8]].astype(np.float32)
        self._matrices = NeighborhoodBitMatrices(
            dataset, settings.alpha, settings.measure, self._groups, columns
        )
        self.row_count = len(dataset)
        self.step_cost = 4 * self.row_count * (self.row_count + 1000)
        self.empty_subset_loss = self._compute_loss(self._matrices.other_groups_mask)
        full_neighborhoods = self._matrices.intersect_matrices(range(len(dataset.attributes)))
        self.all_attributes_loss = self._compute_loss(full_neighborhoods)
        has_votes = self._count_votes(full_neighborhoods) > 0
        self.positive_region = float((has_votes <= self._y_onehot).all(axis=1).mean())

    def _count_votes(self, neighborhoods: np.ndarray) -> np.ndarray:
        """Return the (row_count, class_count) weight of each class in each packed neighborhood."""
        return (count_bits(neighborhoods).astype(np.float32) @ self._votes_per_bit).astype(float)

    def _predict_probabilities(self, neighborhoods: np.ndarray) -> np.ndarray:
        votes = self._count_votes(neighborhoods) + self._pseudocount * self._prior
        return votes / votes.sum(axis=1, keepdims=True)

    def _compute_loss(self, neighborhoods: np.ndarray) -> float:
        probabilities = self._predict_probabilities(neighborhoods)
        true_class_probabilities = probabilities[np.arange(self.row_count), self._classes]
        return round(float(self._normalized_weights @ -np.log2(true_class_probabilities)), 6)

    def score_additions(self, selected: Sequence[int], candidates: Sequence[int]) -> np.ndarray:
        """See `SubsetLoss.score_additions`."""
        neighborhoods = self._matrices.intersect_matrices(selected)
        matrices = map(self._matrices.get_matrix, candidates)
        return np.array([self._compute_loss(neighborhoods & matrix) for matrix in matrices])

    def score_removals(self, selected: Sequence[int]) -> np.ndarray:
        """See `SubsetLoss.score_removals`."""
        subsets = ([other for other in selected if other != removed] for removed in selected)
        return np.array(
            [self._compute_loss(self._matrices.intersect_matrices(subset)) for subset in subsets]
        )

    def estimate_effective_sample_size(self, selected: Sequence[int]) -> float:
        """See `SubsetLoss.estimate_effective_sample_size`."""
        probabilities = self._predict_probabilities(self._matrices.intersect_matrices(selected))
        return estimate_weighted_sample_size(self._groups, self._y_onehot - probabilities)


def _pack_rows_into_bytes(classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the row indices, padded with -1 so that each eight have one class and one weight.

    A byte's vote is then proportional to its population count.
    """
    _, strata = np.unique(np.c_[classes, weights], axis=0, return_inverse=True)
    strata = strata.ravel()
    rows_by_stratum = np.split(strata.argsort(kind="stable"), np.bincount(strata).cumsum()[:-1])
    return np.concatenate(
        [np.pad(rows, (0, -len(rows) % 8), constant_values=-1) for rows in rows_by_stratum]
    )
