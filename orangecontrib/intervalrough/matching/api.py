"""`match_intervals`, the multi-criteria ranking of rows, and its result."""

import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from Orange.data import ContinuousVariable, StringVariable, Table

from ..core.errors import IntervalDataError, IntervalDataWarning
from ..core.parameter_checks import check_positive_integer
from ..core.progress import ProgressCallback, progress_scope
from ..data.table.builders import append_metas, build_string_column
from ..data.table.row_labels import create_row_labeler
from ..data.table.variables import ColumnData
from ..utils.api_context import api_context
from .cases import CaseMatches, match_cases
from .columns import ColumnRegistry
from .criteria import ParsedCriterion, parse_criteria
from .messages import format_reasons, summarize_cases, summarize_ranking
from .ranking import CriteriaRanking

DEFAULT_MATCH_COUNT = 3


def _build_result_columns(
    ranks: np.ndarray, fit_scores: np.ndarray, reasons: np.ndarray
) -> list[ColumnData]:
    return [
        (ContinuousVariable("Rank", 0), ranks.astype(float)),
        (ContinuousVariable("Fit", 3), fit_scores),
        (StringVariable("Reason"), reasons),
    ]


class MatchResult:
    """The result of `match_intervals`. Converting it to a string gives a summary.

    Parameters
    ----------
    registry : ColumnRegistry
        The columns of the table to rank.
    criteria : sequence of ParsedCriterion
        Those without an operand apply only to `cases`.
    cases : Table or None, default=None
        Supplies operands, one set for each row.
    best : int, default=3
        Maximum number of rows to return for each case.

    Attributes
    ----------
    ranked : Table
        All rows, the best first, with the metas Rank (from 1), Fit (in [0, 1]) and Reason. If
        the cases supply every criterion's value, it has the input rows unchanged.
    for_cases : Table or None
        The best rows for each case, with the metas Case, Rank, Fit and Reason. None without
        `cases`.
    notes : list of str
        Warnings about `cases`: converted units, unmatched columns and unknown categories.
    """

    def __init__(
        self,
        registry: ColumnRegistry,
        criteria: Sequence[ParsedCriterion],
        cases: Table | None = None,
        best: int = DEFAULT_MATCH_COUNT,
    ) -> None:
        check_positive_integer("best", best)
        self.data, self.cases, self.criteria = registry.data, cases, criteria
        complete_criteria = [criterion for criterion in criteria if criterion.is_complete]
        self.ranking: CriteriaRanking | None = None
        with progress_scope(0.1):
            if complete_criteria:
                self.ranking = CriteriaRanking(registry, complete_criteria)
        self.case_matches: CaseMatches | None = None
        self.notes: list[str] = []
        if cases is not None:
            with progress_scope(0.8):
                self.case_matches = match_cases(registry, criteria, cases, int(best))
            self.notes += self.case_matches.warnings

    @property
    def order(self) -> np.ndarray:
        """The (row_count,) indices into `data` of the rows of `ranked`."""
        return self.ranking.order if self.ranking else np.arange(len(self.data))

    @cached_property
    def reasons(self) -> np.ndarray:
        """The (row_count,) texts of the Reason column, in input order. Requires `ranking`."""
        assert self.ranking is not None
        return format_reasons(self.ranking, np.arange(len(self.data)))

    @cached_property
    def scored_data(self) -> Table:
        """The rows of `ranked` in input order."""
        if self.ranking is None:
            return self.data
        ranks, fit_scores = self.order.argsort() + 1, self.ranking.weighted_ranking.fit_scores
        return append_metas(self.data, _build_result_columns(ranks, fit_scores, self.reasons))

    @cached_property
    def ranked(self) -> Table:
        """All rows, the best first, with the metas Rank, Fit and Reason."""
        return self.scored_data[self.order]

    @cached_property
    def case_labels(self) -> np.ndarray:
        """The label of the case for each row of `for_cases`. Requires `cases`."""
        assert self.cases is not None and self.case_matches is not None
        labels = [*map(create_row_labeler(self.cases), range(len(self.cases)))]
        return np.array(labels, dtype=object)[self.case_matches.case_indices]

    @cached_property
    def for_cases(self) -> Table | None:
        """The best rows for each case, with the metas Case, Rank, Fit and Reason."""
        if (matches := self.case_matches) is None:
            return None
        new_metas = [
            build_string_column("Case", self.case_labels),
            *_build_result_columns(matches.ranks, matches.fit_scores, matches.reasons),
        ]
        return append_metas(self.data[matches.row_indices], new_metas)

    @cached_property
    def summary_messages(self) -> list[str]:
        """Messages on how many rows, or cases, satisfy all constraints."""
        if self.case_matches is None or self.cases is None:
            return summarize_ranking(self.ranking) if self.ranking else []
        return [summarize_cases(self.case_matches.matched_case_count, len(self.cases))]

    def __str__(self) -> str:
        return " ".join(self.summary_messages)


def match_intervals(
    data: Table,
    criteria: Iterable[Sequence[Any]] = (),
    cases: Table | None = None,
    best: int = DEFAULT_MATCH_COUNT,
    progress: ProgressCallback | None = None,
) -> MatchResult:
    """Rank the rows by how well they satisfy the criteria, and report each row's violations.

    A row's fit is the weighted geometric mean of its scores for the criteria. A constraint scores
    1 if it is satisfied, and the score decays exponentially with the size of a violation.

    Parameters
    ----------
    data : Table
        The interval table whose rows are ranked.
    criteria : iterable of Criterion or tuple, default=()
        A tuple is (attribute, relation, value, weight, must), and may omit up to three items at
        its end. Without `cases`, at least one is required, and every constraint needs a value.
    cases : Table or None, default=None
        Each of its rows supplies the values that `criteria` omit, from the columns of the same
        name. If none is omitted, every other column that both tables have becomes a criterion.
    best : int, default=3
        Maximum number of rows to return for each case; at least 1.
    progress : callable or None, default=None
        Called with the completed fraction, in [0, 1]. It cancels the call by raising.

    Returns
    -------
    MatchResult
        Has the attributes `ranked`, `for_cases` and `notes`. Printing it gives a summary.

    Raises
    ------
    IntervalDataError
        If `data` or `cases` has no rows, if a criterion is invalid, or if a value cannot be
        parsed or converted to its column's unit.

    Warns
    -----
    IntervalDataWarning
        For each message in the result's `notes`.

    See Also
    --------
    Criterion : The relations and the formats of a value.
    filter_intervals : Select the rows that satisfy one constraint.
    """
    with api_context(progress):
        registry = ColumnRegistry(data)
        parsed_criteria = parse_criteria(registry, criteria)
        if cases is None:
            _check_criteria_complete(parsed_criteria)
        result = MatchResult(registry, parsed_criteria, cases, best)
    for message in result.notes:
        warnings.warn(message, IntervalDataWarning, stacklevel=2)
    return result


def _check_criteria_complete(criteria: Sequence[ParsedCriterion]) -> None:
    if not criteria:
        raise IntervalDataError(
            "criteria must have at least one criterion if cases is None; got none."
        )
    for criterion in criteria:
        if not criterion.is_complete:
            raise IntervalDataError(
                f"The criterion '{criterion}' has no value, which is required if cases is None."
            )
