"""A model's predictions with novelty flags, nearest neighbors and attribute contributions."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np
from Orange.data import Domain, Variable

from ..core.dataset import IntervalDataset
from ..core.errors import IntervalDataError
from ..core.estimators.hot_deck import find_rarely_missing_attributes
from ..core.inspection.conformal import DEFAULT_COVERAGE_LEVEL
from ..core.inspection.feature_importance import compute_contributions
from ..core.inspection.novelty import (
    GaussianNoveltyDetector,
    compute_interval_widths,
    fit_value_range_detector,
    fit_width_range_detector,
)
from ..core.prediction import Prediction, RegressionPrediction
from ..core.progress import progress_scope
from ..data.domain_conversion import ConvertedData
from ..data.table.formatting import format_interval
from ..data.table.schema import build_schema
from ..data.table.tags import get_tag
from ..data.table.targets import get_target_variable
from .messages import EMPTY_ROW_REASON, HEADER_ROW_REASON, FlagCause, format_flag_cause
from .rule_text import AnyRule

NEIGHBOR_COUNT = 5
# A row is flagged if its missing attributes have at least this fraction of the total importance.
_MIN_MISSING_IMPORTANCE = 0.25


class NoveltyDetectors:
    """The novelty detectors that are fitted to a model's training rows.

    Attributes
    ----------
    values, widths : RangeNoveltyDetector
        Limits for each attribute's values, and for each interval's widths.
    combinations : GaussianNoveltyDetector
        Conditional z-score of each used attribute, given the others.
    """

    def __init__(self, training: IntervalDataset, used_attribute_indices: list[int]) -> None:
        self.values = fit_value_range_detector(training)
        self.widths = fit_width_range_detector(training, self.values)
        self.combinations = GaussianNoveltyDetector(training, used_attribute_indices, self.values)


class ExplainableModel(Protocol):
    """The part of `IntervalModel` that an explanation uses."""

    domain: Domain

    @property
    def training_dataset(self) -> IntervalDataset:
        """The training rows that the model stores."""

    @property
    def training_rows(self) -> np.ndarray:
        """The index of each stored row in the table that the learner was given."""

    @property
    def used_attribute_indices(self) -> list[int]:
        """The attributes that can affect a prediction."""

    @property
    def importances(self) -> dict[str, float]:
        """The normalized permutation importance of each attribute, in attribute order."""

    @property
    def novelty_detectors(self) -> NoveltyDetectors:
        """The detectors for `training_dataset`."""

    @property
    def background_rows(self) -> IntervalDataset:
        """The values that replace an attribute's in computing its contribution."""

    def predict_dataset(self, queries: IntervalDataset, /) -> Prediction:
        """Return the predictions for `queries`."""

    def predict_perturbed(self, row: IntervalDataset, donors: IntervalDataset, /) -> Prediction:
        """Return the predictions for `row` with each attribute of each donor in turn."""

    def find_neighbors(self, queries: IntervalDataset, neighbor_count: int, /) -> np.ndarray:
        """Return (row_count, neighbor_count) indices into `training_dataset`, padded with -1."""

    def compute_prediction_interval(
        self, prediction: RegressionPrediction, level: float, /
    ) -> RegressionPrediction:
        """Return the conformal prediction interval around `prediction`."""


@runtime_checkable
class RuleBasedModel(Protocol):
    """The additional methods of a model that consists of rules."""

    def find_matching_rules(self, row: IntervalDataset, /) -> list[AnyRule]:
        """Return the rules that cover a single `row`, the most influential first."""

    def format_rule_messages(self, row: IntervalDataset, /) -> list[str]:
        """Return messages on how the rules produce the prediction for a single `row`."""

    def find_deciding_missing_values(self, queries: IntervalDataset, /) -> np.ndarray:
        """Mask the (attribute_count, row_count) values that leave a strong rule undecided."""


class Explanation:
    """A model's predictions for a table, with the evidence for each.

    A model's `explain` method returns it. A row index refers to the table given to `explain`.

    Parameters
    ----------
    model : IntervalModel
        The fitted model.
    converted : ConvertedData
        The table, converted to the model's features.
    queries : IntervalDataset
        The same rows as arrays.

    Attributes
    ----------
    attributes : list of str
        Names of the model's attributes, in the column order of `contributions`.
    predicted : ClassPrediction or RegressionPrediction
        The predictions: `classes` and `probabilities`, or `lo` and `hi`. They are NaN for a row
        that cannot be parsed.
    unfamiliar : ndarray of bool of shape (row_count,)
        Whether the row is unlike the training data, lacks an important value, or cannot be
        parsed. `reason` gives the cause.
    neighbors : ndarray of int of shape (row_count, 5)
        Indices of the nearest rows in the training table. Computed on first access.
    contributions : ndarray of shape (row_count, attribute_count)
        The effect of each attribute on the prediction. Computed on first access.
    """

    def __init__(
        self, model: ExplainableModel, converted: ConvertedData, queries: IntervalDataset
    ) -> None:
        self.model, self.converted, self.queries = model, converted, queries
        self.attributes = list(queries.names)
        detectors, used_indices = model.novelty_detectors, model.used_attribute_indices
        is_used = np.isin(np.arange(len(self.attributes)), used_indices)[:, None]

        # Both are (attribute_count, row_count): -1 far below the training range, 1 far above it.
        range_violations = detectors.values.compare_with_limits(queries.lo, queries.hi)
        self._range_violations = np.where(is_used, range_violations, 0)
        widths = compute_interval_widths(queries)
        width_violations = detectors.widths.compare_with_limits(widths, widths)
        self._width_violations = np.where(is_used, width_violations, 0)

        with progress_scope(0.1):
            # For each row, an attribute index or -1.
            self._anomalous_indices = detectors.combinations.find_most_anomalous_attribute(queries)
        self._anomalous_indices[self._range_violations.any(axis=0)] = -1
        with progress_scope(0.3):
            self._is_deciding_missing = self._find_deciding_missing_values()
        self._unseen_masks = {
            name: mask
            for name, mask in converted.unseen_masks.items()
            if self.attributes.index(name) in used_indices
        }

        row_masks = [
            self._mask_flagged_values(slice(None)).any(axis=0),
            self._anomalous_indices >= 0,
            np.isnan(queries.lo[used_indices or slice(None)]).all(axis=0),
            converted.is_unusable,
            *self._unseen_masks.values(),
        ]
        self.unfamiliar = np.any(row_masks, axis=0)
        self.predicted = model.predict_dataset(queries).mask_rows(converted.is_unusable)

    def _find_deciding_missing_values(self) -> np.ndarray:
        """Mask the missing values that are important, or that leave a strong rule undecided."""
        model, queries = self.model, self.queries
        is_rarely_missing = find_rarely_missing_attributes(model.training_dataset)
        is_deciding = np.isnan(queries.lo) & is_rarely_missing[:, None] & queries.has_values()
        if is_deciding[model.used_attribute_indices].any():
            importances = np.array(list(model.importances.values()))[:, None] * is_deciding
            is_deciding = importances >= importances.max(axis=0) / 2
            is_deciding &= importances.sum(axis=0) >= _MIN_MISSING_IMPORTANCE
        else:
            is_deciding[:] = False
        if isinstance(model, RuleBasedModel):
            is_deciding |= model.find_deciding_missing_values(queries) & queries.has_values()
        return is_deciding

    def _mask_flagged_values(self, rows: int | slice) -> np.ndarray:
        """Mask the values in `rows` that are out of range, or are missing and important."""
        return (
            (self._range_violations[:, rows] != 0)
            | (self._width_violations[:, rows] != 0)
            | self._is_deciding_missing[:, rows]
        )

    @property
    def target_variable(self) -> Variable:
        """The variable that formats the target's values."""
        return get_target_variable(self.model.domain)

    @property
    def target_name(self) -> str:
        """The name of the target interval, or else of the class variable."""
        variable = self.target_variable
        return str(get_tag(variable)[1] if self.model.domain.metas else variable.name)

    def compute_prediction_interval(
        self, level: float = DEFAULT_COVERAGE_LEVEL
    ) -> RegressionPrediction:
        """Return the conformal prediction intervals, as the model's `predict_band` does.

        Parameters
        ----------
        level : float, default=0.9
            Coverage level, in (0, 1).

        Returns
        -------
        RegressionPrediction
            Has the limits in `lo` and `hi`, each of shape (row_count,).
        """
        if not isinstance(self.predicted, RegressionPrediction):
            raise IntervalDataError(
                "A prediction interval requires a numeric or interval target; the model predicts "
                f"classes of '{self.target_name}'."
            )
        return self.model.compute_prediction_interval(self.predicted, level)

    def find_flagged_attributes(self, row_index: int) -> np.ndarray:
        """Return the (attribute_count,) mask of a row's novel or important missing values."""
        is_anomalous = np.arange(len(self.attributes)) == self._anomalous_indices[row_index]
        return self._mask_flagged_values(row_index) | is_anomalous

    def list_flag_causes(self, row_index: int) -> list[tuple[str, FlagCause]]:
        """Return the attribute name and the code of each cause of a row's `unfamiliar` flag."""
        causes = [
            (name, cause)
            for masks, cause in (
                (self.converted.unreadable_masks, FlagCause.UNREADABLE),
                (self._unseen_masks, FlagCause.UNSEEN_CATEGORY),
            )
            for name, mask in masks.items()
            if mask[row_index]
        ]
        # Those cells were converted to NaN, so they could be reported again as missing.
        reported_names = {name for name, _ in causes}
        for index in np.flatnonzero(self.find_flagged_attributes(row_index)).tolist():
            if self.attributes[index] not in reported_names:
                causes.append((self.attributes[index], self._get_flag_cause(index, row_index)))
        return causes

    def _get_flag_cause(self, attribute_index: int, row_index: int) -> FlagCause:
        if sign := self._range_violations[attribute_index, row_index]:
            return FlagCause.ABOVE_RANGE if sign > 0 else FlagCause.BELOW_RANGE
        if sign := self._width_violations[attribute_index, row_index]:
            return FlagCause.TOO_WIDE if sign > 0 else FlagCause.TOO_NARROW
        if self._is_deciding_missing[attribute_index, row_index]:
            return FlagCause.MISSING
        return FlagCause.ANOMALOUS_COMBINATION

    def reason(self, row: int) -> str:
        """Return why a row is flagged in `unfamiliar`.

        Parameters
        ----------
        row : int
            Row index.

        Returns
        -------
        str
            The causes, separated by semicolons; empty if the row is not flagged.
        """
        if not self.unfamiliar[row]:
            return ""
        if row < self.converted.header_row_count:
            return HEADER_ROW_REASON
        texts = [self._format_flag_cause(name, cause) for name, cause in self.list_flag_causes(row)]
        return "; ".join(texts) or EMPTY_ROW_REASON

    def _format_flag_cause(self, name: str, cause: FlagCause) -> str:
        if cause not in (FlagCause.ABOVE_RANGE, FlagCause.BELOW_RANGE):
            return format_flag_cause(name, cause)
        index, detector = self._attribute_indices[name], self.model.novelty_detectors.values
        min_value, max_value = detector.min_values[index], detector.max_values[index]
        return format_flag_cause(name, cause, self.format_value(index, min_value, max_value))

    @cached_property
    def _attribute_indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.attributes)}

    @cached_property
    def _attribute_variables(self) -> list[Variable]:
        column_indices = build_schema(self.model.domain).lower_columns
        return [self.converted.table.domain[index] for index in column_indices]

    def format_value(self, attribute_index: int, lo: float, hi: float) -> str:
        """Format the value [lo, hi] of an attribute as an interval, number, date or category."""
        return format_interval(self._attribute_variables[attribute_index], lo, hi)

    def find_neighbors(self, row_indices: Sequence[int] | np.ndarray) -> np.ndarray:
        """Return (len(row_indices), 5) indices into `model.training_dataset`, padded with -1."""
        queries = self.queries.select_rows(np.asarray(row_indices, dtype=int))
        return self.model.find_neighbors(queries, NEIGHBOR_COUNT)

    @cached_property
    def neighbors(self) -> np.ndarray:
        """The (row_count, 5) indices into the training table, nearest first, padded with -1."""
        neighbor_indices = self.find_neighbors(range(len(self.queries)))
        return np.where(neighbor_indices < 0, -1, self.model.training_rows[neighbor_indices])

    def contributions_of(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """Return the attribute contributions for some rows, without computing the other rows'.

        A contribution is the prediction minus its mean when that attribute is replaced by
        training values. The prediction is the probability of the predicted class, the predicted
        number, or the center of the predicted interval.

        Parameters
        ----------
        rows : array-like of int of shape (selected_row_count,)
            Row indices.

        Returns
        -------
        ndarray of shape (selected_row_count, attribute_count)
            0 for a missing value, and NaN throughout a row that cannot be parsed.
        """
        row_indices = np.asarray(rows, dtype=int)
        contributions = compute_contributions(
            self.model.predict_perturbed,
            self.queries.select_rows(row_indices),
            self.predicted.select_rows(row_indices),
            self.model.background_rows,
        )
        return np.where(self.converted.is_unusable[row_indices, None], np.nan, contributions)

    @cached_property
    def contributions(self) -> np.ndarray:
        """The (row_count, attribute_count) contributions of all rows; see `contributions_of`."""
        return self.contributions_of(range(len(self.queries)))

    def rules_of(self, row: int) -> list[AnyRule]:
        """Return the rules that cover a row, the most influential first.

        Parameters
        ----------
        row : int
            Row index.

        Returns
        -------
        list of ClassificationRule or RegressionRule
            Only the default rule if no other covers the row. Empty unless the model is from
            `IntervalRulesLearner`.
        """
        if not isinstance(self.model, RuleBasedModel):
            return []
        return self.model.find_matching_rules(self.queries.select_rows(np.array([row])))

    def rule_sentences(self, row: int) -> list[str]:
        """Return messages on how the rules produce a row's prediction.

        Parameters
        ----------
        row : int
            Row index.

        Returns
        -------
        list of str
            For general rules, a summary and then each rule that covers the row. For exact rules,
            the deciding rule and then the others that cover the row. Empty unless the model is
            from `IntervalRulesLearner`.
        """
        if not isinstance(self.model, RuleBasedModel):
            return []
        return self.model.format_rule_messages(self.queries.select_rows(np.array([row])))
