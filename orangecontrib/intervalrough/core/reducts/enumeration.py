"""Enumeration of all reducts, as the minimal hitting sets of the discernibility sets."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..dataset import IntervalDataset
from ..parameter_checks import check_positive_integer
from ..progress import progress_scope
from .discernibility import compute_discernibility_sets
from .exact_search import ExactSearch
from .hitting_sets import enumerate_minimal_hitting_sets
from .settings import ReductSettings
from .subset_evaluation import RemovalScorer, SubsetEvaluator


class Reducts(list[tuple[str, ...]]):
    """The result of `EntropyReduct.all_reducts`: a list of exact reducts.

    Each reduct is a tuple of attribute names in column order. The list is sorted by total cost,
    and then by size.

    Parameters
    ----------
    reducts : iterable of tuple of str
        The items of the list.
    core : tuple of str
        The attributes that every reduct contains.
    complete : bool
        Whether the list has every reduct. False if it was cut off by the limit on its length, or
        by the operation budget.
    smallest_proven : bool
        Whether the search proved that no reduct is cheaper than the first.

    Attributes
    ----------
    core : tuple of str
    complete : bool
    smallest_proven : bool
        The parameters of the same names.
    attribute_frequencies : dict of str to float
        The fraction of the listed reducts that contain each attribute, in descending order.
    """

    def __init__(
        self,
        reducts: Iterable[tuple[str, ...]],
        core: tuple[str, ...],
        complete: bool,
        smallest_proven: bool,
    ) -> None:
        super().__init__(reducts)
        self.core = core
        self.complete = complete
        self.smallest_proven = smallest_proven

    @property
    def attribute_frequencies(self) -> dict[str, float]:
        """The fraction of the listed reducts that contain each attribute, in descending order."""
        counts = Counter(name for reduct in self for name in reduct)
        return {name: count / len(self) for name, count in counts.most_common()}


def is_reduct(dataset: IntervalDataset, settings: ReductSettings, subset: Sequence[int]) -> bool:
    """Return whether the non-empty `subset` is sufficient, minimal and within the constraints."""
    evaluator = SubsetEvaluator(dataset, settings.exact_settings)
    forced_attributes = settings.find_forced_attributes(dataset.names)
    is_too_large = len(subset) > (settings.max_attributes or len(subset))
    if is_too_large or not set(forced_attributes) <= set(subset):
        return False
    attributes = sorted(subset)
    pairs = evaluator.build_row_pairs(attributes[1:])
    if not evaluator.score_subsets(pairs, attributes[:1]).is_sufficient[0]:
        return False
    removal_scores = RemovalScorer(evaluator).score_removals(subset, attributes)
    return not removal_scores.is_sufficient[~np.isin(attributes, forced_attributes)].any()


def _encode_cost(cost: float) -> int:
    """Return `cost` as an integer in millionths, so that sums compare exactly.

    The low 14 bits of a sum count the attributes, which breaks ties in favor of smaller reducts.
    """
    return (round(cost * 1e6) << 14) + 1


def enumerate_reducts(dataset: IntervalDataset, settings: ReductSettings, limit: int) -> Reducts:
    """Return the `limit` cheapest reducts under `settings.exact_settings`."""
    check_positive_integer("limit", limit)
    max_size = settings.max_attributes or len(dataset.attributes)
    dataset = settings.drop_excluded_attributes(dataset)
    with progress_scope(0.1):
        search = ExactSearch(dataset, replace(settings.exact_settings, max_attributes=None))
        greedy_reduct = search.find_reduct(0)
    names = search.evaluator.attribute_names
    index_by_name = {name: index for index, name in enumerate(names)}
    required = sorted({index_by_name[name] for name in greedy_reduct.core + settings.keep})
    with progress_scope(0.45):
        edges = compute_discernibility_sets(search.evaluator, required)
    costs = [_encode_cost(cost) for cost in settings.get_costs(names).tolist()]
    result = enumerate_minimal_hitting_sets(edges, int(limit), costs, int(max_size) - len(required))
    subsets = {tuple(sorted([*required, *hitting_set])) for hitting_set in result.sets}
    if not result.is_minimum_proven and len(greedy_reduct.attributes) <= max_size:
        subsets.add(tuple(sorted(index_by_name[name] for name in greedy_reduct.attributes)))
    ranked = sorted(subsets, key=lambda subset: (sum(costs[index] for index in subset), subset))
    return Reducts(
        (tuple(names[index] for index in subset) for subset in ranked[: int(limit)]),
        greedy_reduct.core,
        complete=result.is_complete,
        smallest_proven=result.is_minimum_proven,
    )
