"""The worked steps of a search as tables: candidates, neighborhoods, approximations, matrices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from Orange.data import Table

from ..core.dataset import IntervalDataset
from ..core.errors import IntervalDataError
from ..core.limits import MAX_DISCERNIBILITY_CELLS, MAX_STEP_MATRIX_ROWS
from ..core.messages import format_names
from ..core.parameter_checks import check_choice
from ..core.progress import iter_with_progress
from ..core.reducts.pairwise_matrices import (
    compute_discernibility_matrix,
    compute_similarity_matrix,
)
from ..core.reducts.result import Reduct
from ..core.reducts.steps import Neighborhoods, SearchStep, build_searched_dataset, build_steps
from ..core.reducts.subset_evaluation import find_usable_rows
from ..data.parsing.column_name_patterns import make_unique_names
from ..data.table.builders import build_statistic_column, build_string_column, build_table
from ..data.table.row_labels import create_row_labeler
from ..data.table.variables import ColumnData
from ..utils.api_context import api_context

StepTableKind = Literal[
    "candidates", "neighborhoods", "similarity", "approximations", "discernibility"
]
DEPENDENCY_COLUMN_NAME = "Dependency degree γ"
# Bounds the time and the text of the neighborhood table, which is complete up to 2,000 rows.
_MAX_NEIGHBORHOOD_PAIR_COUNT = 4_000_000
# As in the papers' examples.
_DECIMAL_COUNT = 4


@dataclass(frozen=True)
class StepTableOptions:
    """Which table of the worked steps to build."""

    kind: StepTableKind = "candidates"
    subset: tuple[str, ...] | Literal["result", "all"] = "result"
    """For "neighborhoods" and "approximations". Names that the data lacks select "result"."""
    attribute: str = ""
    """For "similarity". A name that the data lacks selects the first attribute."""


@dataclass(frozen=True, eq=False)
class StepTable:
    """A table of the worked steps."""

    kind: StepTableKind
    attributes: tuple[str, ...]
    """The attributes on which the rows were compared."""
    row_count: int
    """The number of rows that the search did not drop."""
    table: Table | None
    error_message: str = ""
    """Why `table` is None."""


def _format_members(names: Iterable[str]) -> str:
    return "{" + ", ".join(names) + "}"


def _format_outcome(step: SearchStep, name: str, reduct: Reduct) -> str:
    if name != step.attribute:
        return "tied" if name in step.tied_attributes else ""
    if name in reduct.settings.keep:
        return "always kept"
    if not step.candidate_entropies:
        return "added by the second test"
    return "selected" if step.is_kept else "selected, later pruned"


def _build_named_table(name: str, metas: list[ColumnData], features: list[ColumnData]) -> Table:
    table = build_table(features, (), metas, row_count=len(metas[0][1]))
    table.name = name
    return table


class StepTableBuilder:
    """Builds the tables for the search that found `reduct` in `data`, given also as `dataset`."""

    def __init__(self, data: Table, dataset: IntervalDataset, reduct: Reduct) -> None:
        self._data, self._reduct, self._input_dataset = data, reduct, dataset
        self._dataset = build_searched_dataset(dataset, reduct)
        uses_target = reduct.settings.uses_class(dataset)
        self._rows = find_usable_rows(self._dataset, uses_target)
        self._classes = dataset.classes if uses_target else None
        self.row_count = len(self._rows)
        """The number of rows that the search did not drop."""

    def build_table(self, kind: StepTableKind, attributes: Sequence[str] | None = None) -> Table:
        """Return the table `kind`. `EntropyReduct.build_step_table` describes the arguments."""
        check_choice("kind", kind, get_args(StepTableKind))
        names = self._dataset.names
        if attributes is None:
            attributes = self._reduct.attributes or names
        if not attributes or not set(attributes) <= set(names):
            raise IntervalDataError(
                f"attributes must be one or more of {format_names(names, 8)}; got {attributes!r}."
            )
        if kind == "candidates":
            return self._build_candidates_table()
        if kind == "neighborhoods":
            return self._build_neighborhoods_table(attributes)
        if len(self._rows) > MAX_STEP_MATRIX_ROWS:
            raise IntervalDataError(
                f"Matrices and approximations are listed for up to {MAX_STEP_MATRIX_ROWS:,} rows, "
                f"and the data has {len(self._rows):,}.",
                "fewer rows",
            )
        if kind == "approximations":
            return self._build_approximations_table(attributes)
        if kind == "discernibility":
            return self._build_discernibility_table()
        if len(attributes) > 1:
            raise IntervalDataError(
                f"For a similarity matrix, attributes must be one name; got {attributes!r}."
            )
        return self._build_similarity_table(attributes[0])

    def build_selected_table(
        self, options: StepTableOptions, result_names: Sequence[str]
    ) -> StepTable:
        """Return the table for a widget's `options`, or the reason why it is not available."""
        names = self._dataset.names
        if options.kind == "similarity":
            attributes = (options.attribute,) if options.attribute in names else names[:1]
        elif options.subset == "all" or options.kind == "discernibility":
            attributes = names
        elif isinstance(options.subset, tuple) and set(options.subset) <= set(names):
            attributes = options.subset
        else:
            attributes = tuple(result_names) or names
        try:
            with api_context():  # appends the hint to an error's message
                table = self.build_table(options.kind, attributes)
        except IntervalDataError as error:
            return StepTable(options.kind, attributes, self.row_count, None, str(error))
        return StepTable(options.kind, attributes, self.row_count, table)

    @cached_property
    def _labels(self) -> np.ndarray:
        """The (input_row_count,) distinct row labels."""
        labels = map(create_row_labeler(self._data), range(len(self._data)))
        return np.array(make_unique_names(list(labels), ["Row"]), dtype=object)

    def _build_candidates_table(self) -> Table:
        entries = [
            (step, name)
            for step in build_steps(self._input_dataset, self._reduct)
            for name in step.candidate_entropies or [step.attribute]
        ]
        entropies = (step.candidate_entropies.get(name, np.nan) for step, name in entries)
        outcomes = (_format_outcome(step, name, self._reduct) for step, name in entries)
        return _build_named_table(
            "Candidates",
            [
                build_string_column("Step", (str(len(step.subset)) for step, _ in entries)),
                build_string_column(
                    "Selected before", (_format_members(step.subset[:-1]) for step, _ in entries)
                ),
                build_string_column("Candidate", (name for _, name in entries)),
                build_string_column("Outcome", outcomes),
            ],
            [build_statistic_column(self._reduct.entropy_name, entropies, _DECIMAL_COUNT)],
        )

    def _build_neighborhoods_table(self, attributes: Sequence[str]) -> Table:
        neighborhoods = Neighborhoods(self._dataset, self._reduct, attributes)
        rows = self._rows[: _MAX_NEIGHBORHOOD_PAIR_COUNT // len(self._rows)]
        sizes, texts = [], []
        for row in iter_with_progress(rows):
            members = neighborhoods[row]
            sizes.append(len(members))
            texts.append(_format_members(self._labels[members]))
        metas = [build_string_column("Row", self._labels[rows])]
        if self._classes is not None:
            class_names = np.array(self._data.domain.class_var.values, dtype=object)
            metas.append(build_string_column("Class", class_names[self._classes[rows]]))
        metas.append(build_string_column("Members", texts))
        sizes_column = build_statistic_column("Similar rows", sizes, 0)
        return _build_named_table("Neighborhoods", metas, [sizes_column])

    def _build_approximations_table(self, attributes: Sequence[str]) -> Table:
        if self._classes is None:
            raise IntervalDataError(
                "Approximations need a categorical target, and a mode that uses it."
            )
        neighborhoods = Neighborhoods(self._dataset, self._reduct, attributes)
        codes = np.unique(self._classes[self._rows])
        # Each mask has shape (class_count, row_count), and gets a last row for the union.
        class_mask = codes[:, None] == self._classes[self._rows]
        upper_mask = np.column_stack(
            [np.isin(codes, self._classes[neighborhoods[row]]) for row in self._rows]
        )
        lower_mask = upper_mask & (upper_mask.sum(axis=0) == 1)
        class_names = [self._data.domain.class_var.values[code] for code in codes]
        metas = [build_string_column("Class", [*class_names, "All classes"])]
        for name, mask in (
            ("Members", class_mask),
            ("Lower approximation", lower_mask),
            ("Upper approximation", upper_mask),
        ):
            members = (self._labels[self._rows[row_mask]] for row_mask in (*mask, mask.any(axis=0)))
            metas.append(build_string_column(name, map(_format_members, members)))
        fractions = [*lower_mask.mean(axis=1), lower_mask.any(axis=0).mean()]
        dependency_column = build_statistic_column(
            DEPENDENCY_COLUMN_NAME, fractions, _DECIMAL_COUNT
        )
        return _build_named_table("Approximations", metas, [dependency_column])

    def _build_similarity_table(self, attribute: str) -> Table:
        matrix = compute_similarity_matrix(
            self._dataset.select_rows(self._rows),
            self._reduct.settings,
            self._dataset.names.index(attribute),
        )
        labels = self._labels[self._rows]
        columns = [
            build_statistic_column(label, degrees, _DECIMAL_COUNT)
            for label, degrees in zip(labels, matrix.T, strict=True)
        ]
        return _build_named_table(
            f"Similarity on {attribute}", [build_string_column("Row", labels)], columns
        )

    def _build_discernibility_table(self) -> Table:
        names, labels = np.array(self._dataset.names, dtype=object), self._labels[self._rows]
        if (cell_count := len(labels) ** 2 * len(names)) > MAX_DISCERNIBILITY_CELLS:
            raise IntervalDataError(
                f"The discernibility matrix is listed for up to {MAX_DISCERNIBILITY_CELLS:,} pairs "
                f"of rows × attributes, and the data has {cell_count:,}.",
                "fewer rows",
            )
        matrix = compute_discernibility_matrix(self._dataset, self._reduct.settings)
        columns = [build_string_column("Row", labels)]
        for index, label in enumerate(iter_with_progress(labels)):
            texts = [", ".join(names[mask]) for mask in matrix.is_discerned[:, index]]
            cells = np.where(matrix.is_inconsistent[:, index], "∅", np.array(texts, dtype=object))
            columns.append(build_string_column(label, cells))
        return _build_named_table("Discernibility matrix", columns, [])
