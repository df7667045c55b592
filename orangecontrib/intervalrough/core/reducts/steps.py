"""The steps of a finished search: its candidates' entropies and the rows' neighborhoods."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..dataset import IntervalDataset
from ..distances.similarity import SIMILARITY_MEASURES
from ..neighborhoods.relation import build_relation
from ..neighborhoods.sparse_pairs import PairComparator
from .predictive.search import replace_with_widths
from .result import ENTROPY_TIE_TOLERANCE, Reduct
from .subset_evaluation import find_usable_rows


def build_searched_dataset(dataset: IntervalDataset, reduct: Reduct) -> IntervalDataset:
    """Return `dataset` without the excluded attributes, and with widths for `reduct.by_width`."""
    dataset = reduct.settings.drop_excluded_attributes(dataset)
    if not reduct.by_width:
        return dataset
    return replace_with_widths(dataset, [dataset.names.index(name) for name in reduct.by_width])


class Neighborhoods(Sequence[list[int]]):
    """Each row's similarity class or covering neighborhood, as ascending row indices.

    A neighborhood contains its own row, and is empty for a row that the search dropped. Each is
    computed on access, as all together can take memory quadratic in the row count.
    """

    def __init__(self, dataset: IntervalDataset, reduct: Reduct, names: Iterable[str]) -> None:
        """`dataset` is from `build_searched_dataset`; `names` are the attributes to compare."""
        self._dataset, self._settings = dataset, reduct.settings
        self._attributes = [dataset.names.index(name) for name in names]

    @cached_property
    def usable_rows(self) -> np.ndarray:
        """The ascending indices of the rows that the search did not drop."""
        return find_usable_rows(self._dataset, self._settings.uses_class(self._dataset))

    @cached_property
    def _comparator(self) -> PairComparator:
        relation = build_relation(
            self._dataset.select_attributes(self._attributes).select_rows(self.usable_rows),
            np.zeros(len(self.usable_rows), dtype=int),  # one class keeps the rows in order
            self._settings.alpha,
            SIMILARITY_MEASURES[self._settings.measure],
            use_covering=self._settings.mode == "covering",
        )
        return PairComparator(relation, np.arange(len(self._attributes)))

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        row, rows = range(len(self))[index], self.usable_rows
        position = np.searchsorted(rows, row)
        if position == len(rows) or rows[position] != row:
            return []
        is_related = self._comparator.are_related(
            np.full(len(rows), position), np.arange(len(rows))
        )
        return rows[is_related.all(axis=1)].tolist()


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchStep:
    """One step of the forward selection, as returned by `EntropyReduct.compute_steps`.

    Attributes
    ----------
    attribute : str
        The attribute that the step selected.
    subset : tuple of str
        The attributes selected so far, ending with `attribute`.
    candidate_entropies : dict of str to float
        For each candidate, the guiding entropy in bits if it were added. Empty for an attribute
        in `Reduct.added`, which is not selected by an entropy.
    tied_attributes : tuple of str
        The other candidates whose entropy equals that of `attribute`.
    is_kept : bool
        False if backward elimination removed `attribute` later.
    neighborhoods : sequence of list of int, of length row_count
        For each row, the indices of the rows that are similar to it on `subset`, including its
        own. Empty for a row that the search dropped.
    """

    attribute: str
    subset: tuple[str, ...]
    candidate_entropies: dict[str, float]
    tied_attributes: tuple[str, ...]
    is_kept: bool
    neighborhoods: Sequence[list[int]] = field(repr=False)


def get_candidate_entropies(reduct: Reduct, step_index: int) -> dict[str, float]:
    """Return the entropy of each candidate for ``reduct.picks[step_index]``, in column order."""
    entropies = zip(reduct.scores, reduct.candidate_trace[step_index].tolist(), strict=True)
    return {name: entropy for name, entropy in entropies if not np.isnan(entropy)}


def list_step_attributes(reduct: Reduct) -> tuple[str, ...]:
    """Return the attribute of each step. The look-ahead of the predictive search is omitted."""
    return tuple(dict.fromkeys([*reduct.picks[: reduct.prefix_length], *reduct.added]))


def build_steps(dataset: IntervalDataset, reduct: Reduct) -> list[SearchStep]:
    """Return the steps of the search that found `reduct` in `dataset`."""
    dataset, selected = build_searched_dataset(dataset, reduct), list_step_attributes(reduct)
    steps = []
    for index, attribute in enumerate(selected):
        entropies = get_candidate_entropies(reduct, index) if index < reduct.prefix_length else {}
        tied_attributes = tuple(
            name
            for name, entropy in entropies.items()
            if name != attribute
            and abs(entropy - entropies[attribute]) <= ENTROPY_TIE_TOLERANCE * abs(entropy)
        )
        steps.append(
            SearchStep(
                attribute=attribute,
                subset=selected[: index + 1],
                candidate_entropies=entropies,
                tied_attributes=tied_attributes,
                is_kept=attribute in reduct.attributes,
                neighborhoods=Neighborhoods(dataset, reduct, selected[: index + 1]),
            )
        )
    return steps
