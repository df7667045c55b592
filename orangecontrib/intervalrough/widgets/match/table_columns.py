"""The view columns of the ranked rows and of the cases' matches."""

from collections.abc import Callable

import numpy as np

from ...data.table.row_labels import create_row_labeler
from ...matching.api import MatchResult
from ...matching.columns import NumericColumn
from ...matching.criteria import ParsedCriterion
from ..utils.table_columns import ViewColumn, build_table_columns


def _build_fit_column(fit_scores: np.ndarray) -> ViewColumn:
    def format_score(row: int) -> str:
        # Rounded down, so that only a perfect fit is shown as 1.00.
        return f"{np.floor(round(100 * fit_scores[row], 6)) / 100:.2f}"

    tooltip = "It is 1 for a row that meets every criterion in full, and 0 if a must is missed."
    return ViewColumn("Fit", format_score, fit_scores, True, tooltip)


def _build_criterion_columns(
    criteria: list[ParsedCriterion], get_row_index: Callable[[int], int]
) -> list[ViewColumn]:
    def build_column(criterion: ParsedCriterion) -> ViewColumn:
        column = criterion.column
        is_numeric = isinstance(column, NumericColumn)
        return ViewColumn(
            column.name,
            lambda match_index: column.format_cell(get_row_index(match_index)),
            is_numeric=is_numeric,
        )

    return list({criterion.column.name: build_column(criterion) for criterion in criteria}.values())


def build_ranking_columns(matches: MatchResult) -> list[ViewColumn]:
    """Return the label, fit and reason columns, the criteria's columns, and then the others."""
    data, domain = matches.data, matches.data.domain
    columns = build_table_columns(data, domain.metas + domain.class_vars + domain.attributes)
    if matches.ranking is None:
        return columns
    criterion_names = list(dict.fromkeys(criterion.column.name for criterion in matches.criteria))
    criterion_columns = [
        column for name in criterion_names for column in columns if column.title == name
    ]
    get_label, reasons = create_row_labeler(data), matches.reasons
    # The column that supplies the row labels is omitted.
    sample_indices = range(min(len(data), 5))
    other_columns = [
        column
        for column in columns
        if column not in criterion_columns
        and any(column.format_cell(row) != get_label(row) for row in sample_indices)
    ]
    return [
        ViewColumn(
            "Row", get_label, matches.order.argsort(), tooltip="Click to sort by rank again."
        ),
        _build_fit_column(matches.ranking.weighted_ranking.fit_scores),
        ViewColumn("Reason", reasons.__getitem__, reasons),
        *criterion_columns,
        *other_columns,
    ]


def build_case_columns(matches: MatchResult) -> list[ViewColumn]:
    """Return the columns of the table that has one row for each match of a case."""
    if (case_matches := matches.case_matches) is None:
        return []
    get_label, case_labels = create_row_labeler(matches.data), matches.case_labels
    return [
        ViewColumn("Case", case_labels.__getitem__, np.arange(len(case_labels))),
        ViewColumn.from_values("Rank", case_matches.ranks.astype(float), "{:.0f}"),
        ViewColumn(
            "Row", lambda match_index: get_label(int(case_matches.row_indices[match_index]))
        ),
        _build_fit_column(case_matches.fit_scores),
        ViewColumn("Reason", case_matches.reasons.__getitem__, case_matches.reasons),
        *_build_criterion_columns(
            case_matches.criteria, lambda match_index: int(case_matches.row_indices[match_index])
        ),
    ]
