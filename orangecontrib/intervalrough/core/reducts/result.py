"""`Reduct`, the result of a search."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..dataset import IntervalDataset
from ..errors import IntervalDataError
from ..parameter_checks import is_number
from .empty_reasons import EmptyReason
from .settings import ReductSettings

ENTROPY_TIE_TOLERANCE = 1e-10
"""Entropies that differ by less than this are tied."""


@dataclass(frozen=True, kw_only=True)
class Reduct:
    """The result of `EntropyReduct.search`.

    Every entropy is in bits, and is the guiding entropy of the search's mode, which
    `entropy_name` names. Attributes are given by name.

    Attributes
    ----------
    settings : ReductSettings
        The settings of the search, with the chosen alpha if that was "auto".
    tolerance : float
        The tolerance that was used.
    attributes : tuple of str
        The reduct, in order of selection.
    added : tuple of str
        The trailing `attributes` that stepwise discriminant analysis added after the
        neighborhood search. They do not enter the entropies.
    picks : tuple of str
        The attributes in order of forward selection, before pruning.
    prefix_length : int
        The number of `picks` that met the stopping criterion. Under ``preserve="prediction"``,
        `picks` also has the few steps that the search looked ahead.
    trace : tuple of float, of length len(picks) + 1
        The entropy of the empty set, and then after each of `picks`.
    candidate_trace : tuple of ndarray of shape (len(scores),)
        For each of `picks`, the entropy of every attribute if it had been added instead. NaN for
        an attribute that was no candidate.
    scores : dict of str to float
        The entropy of each attribute alone.
    gains : dict of str to float
        The improvement of each attribute alone over the empty set. For an attribute in
        `by_width`, it is that of its width.
    by_width : tuple of str
        The intervals that were replaced by their width, as it is more informative than their
        position.
    core : tuple of str
        The attributes that every reduct contains. Empty under ``preserve="prediction"``.
    significance : dict of str to float
        For each of `attributes` except `added`, how much its removal worsens the entropy.
    entropy : float
        The entropy of the reduct.
    entropy_of_all : float
        The entropy of all attributes.
    target_entropy : float
        The entropy that a tolerance of 0 requires.
    entropy_name : str
        The display name of the guiding entropy.
    exact : bool
        Whether `attributes` is sufficient and minimal under an exact criterion.
    positive_region : float or None
        The fraction of the rows whose class is certain under all attributes. None if the search
        uses no class.
    empty_row_count : int
        The number of rows that were dropped because all their values are missing.
    missing_target_count : int
        The number of other rows that were dropped because their target is missing.
    copies : int
        The number of duplicate rows that the search did not count separately.
    sampled_rows : int or None
        The number of rows on which the entropy was evaluated, if they were a sample.
    empty_reason : EmptyReason or None
        The cause of an empty `attributes`; None if it is not empty.
    reason : str
        The message for `empty_reason`; "" if there is none.
    alpha : float
        The similarity threshold that was used.
    consistent : bool or None
        Whether `positive_region` is 1; None if that is None.
    rows_left_out : int
        The sum of `empty_row_count` and `missing_target_count`.
    """

    settings: ReductSettings
    tolerance: float
    attributes: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    picks: tuple[str, ...] = ()
    prefix_length: int = 0
    trace: tuple[float, ...] = (0.0,)
    candidate_trace: tuple[np.ndarray, ...] = field(default=(), compare=False, repr=False)
    scores: dict[str, float] = field(default_factory=dict)
    gains: dict[str, float] = field(default_factory=dict)
    by_width: tuple[str, ...] = ()
    core: tuple[str, ...] = ()
    significance: dict[str, float] = field(default_factory=dict)
    entropy: float = 0.0
    entropy_of_all: float = 0.0
    target_entropy: float = 0.0
    entropy_name: str = "Entropy"
    exact: bool = False
    positive_region: float | None = None
    empty_row_count: int = 0
    missing_target_count: int = 0
    copies: int = 0
    sampled_rows: int | None = None
    empty_reason: EmptyReason | None = None

    @property
    def reason(self) -> str:
        """The message for `empty_reason`; "" if the reduct is not empty."""
        return "" if self.empty_reason is None else self.empty_reason.value

    @property
    def alpha(self) -> float:
        """The similarity threshold that was used."""
        return self.settings.alpha

    @property
    def consistent(self) -> bool | None:
        """Whether every row's class is certain under all attributes; None without a class."""
        return None if self.positive_region is None else self.positive_region == 1

    @property
    def rows_left_out(self) -> int:
        """The number of rows that were dropped for having no value or no target."""
        return self.empty_row_count + self.missing_target_count


def expand_candidate_entropies(
    attribute_count: int, candidates: list[int], entropies: np.ndarray
) -> np.ndarray:
    """Return an item of `Reduct.candidate_trace`, from the `entropies` of the `candidates`."""
    expanded = np.full(attribute_count, np.nan)
    expanded[candidates] = entropies
    return expanded


def count_dropped_rows(dataset: IntervalDataset, uses_target: bool) -> dict[str, Any]:
    """Return the keyword arguments `empty_row_count` and `missing_target_count` of `Reduct`."""
    has_values = dataset.has_values()
    missing_target_count = (
        int((has_values & ~dataset.require_target().is_observed).sum()) if uses_target else 0
    )
    return {
        "empty_row_count": int((~has_values).sum()),
        "missing_target_count": missing_target_count,
    }


def check_tolerance(tolerance: float) -> None:
    """Raise `IntervalDataError` unless `tolerance` is a number in [0, 1)."""
    if not (is_number(tolerance) and 0 <= tolerance < 1):
        raise IntervalDataError(f"tolerance must be a number in [0, 1); got {tolerance!r}.")
