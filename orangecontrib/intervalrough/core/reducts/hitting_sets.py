"""Minimal hitting sets by MMCS (Murakami and Uno), with branch and bound to keep the cheapest.

Sets of vertices and sets of edges are both Python integers used as bitsets.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..progress import progress_scope, report_progress
from .discernibility import transpose_bitsets

# In operations on 64-bit words. The work is counted, not timed, so that results are reproducible.
_BASE_OPERATION_BUDGET = 1_500_000_000
# The budget grows with the limit, or a long enumeration would always be truncated.
_OPERATION_BUDGET_PER_SET = 20_000
# Often enough for a cancellation to have no noticeable latency.
_OPERATIONS_PER_PROGRESS_REPORT = 3_000_000
# Python's overhead for one operation on a bitset of any length, in word operations.
_CALL_OVERHEAD = 30
# A node branches on the uncovered edge with the fewest candidate vertices. Edges are sorted by
# size, so that edge is nearly always among the first few.
_MAX_COMPARED_EDGE_COUNT = 4


@dataclass(frozen=True)
class HittingSetResult:
    """The result of `enumerate_minimal_hitting_sets`."""

    sets: list[tuple[int, ...]]
    """Tuples of ascending vertices, in order of cost."""
    is_complete: bool
    """Whether `sets` has every minimal hitting set within the size limit."""
    is_minimum_proven: bool
    """Whether no hitting set is cheaper than the first."""


class _HittingSetEnumerator:
    """The state of an MMCS search that keeps the `limit` cheapest sets."""

    def __init__(self, edges: np.ndarray, limit: int, costs: list[int], max_size: int) -> None:
        self._limit, self._costs, self._max_size = limit, costs, max_size
        self._min_vertex_cost = min(costs)
        self.sets_by_cost: dict[int, set[tuple[int, ...]]] = defaultdict(set)
        self.has_exceeded_limit = False
        self._set_count = 0
        self._is_minimizing = False
        self._max_cost = sum(costs)  # the bound: more expensive branches are pruned
        self._edges = edges[::-1].copy()  # the smallest uncovered edge is then the highest bit
        self._vertices_by_edge: dict[int, int] = {}
        self._all_edges = (1 << len(edges)) - 1
        self._operations_per_bitset = len(edges) // 64 + _CALL_OVERHEAD
        self._operation_count = 0
        edges_by_vertex = [int.from_bytes(row, "little") for row in transpose_bitsets(self._edges)]
        self._edges_without_vertex = [self._all_edges ^ bitset for bitset in edges_by_vertex]
        self._negated_degrees = [-bitset.bit_count() for bitset in edges_by_vertex]

    def compute_cost_lower_bound(self) -> int:
        """Return a lower bound on any set's cost: disjoint edges need one vertex each."""
        disjoint_count, uncovered = 0, self._all_edges
        while uncovered:
            disjoint_count += 1
            for vertex in _list_set_bits(self._get_vertices(uncovered.bit_length() - 1)):
                uncovered &= self._edges_without_vertex[vertex]
        return disjoint_count * self._min_vertex_cost

    def restrict_to_cheaper_sets(self) -> None:
        """From now on, search only for sets that are cheaper than all those found."""
        self._is_minimizing, self._max_cost = True, min(self.sets_by_cost) - 1

    def run_search(self, cost_lower_bound: int, operation_budget: float) -> bool:
        """Search depth first from the root, and return whether that finished within the budget."""
        self._operation_count, next_report = 0, 0
        all_vertices = (1 << len(self._edges_without_vertex)) - 1
        stack = [self._iter_children((), all_vertices, self._all_edges, [])]
        while stack and self._max_cost >= cost_lower_bound:
            if self._operation_count >= next_report:
                if self._operation_count >= operation_budget:
                    return False
                report_progress(self._operation_count / operation_budget)
                next_report = self._operation_count + _OPERATIONS_PER_PROGRESS_REPORT
            node = next(stack[-1], None)
            if node is None:
                stack.pop()
            elif node:
                stack.append(self._iter_children(*node))
        return True

    def _get_vertices(self, edge_index: int) -> int:
        if edge_index not in self._vertices_by_edge:
            self._vertices_by_edge[edge_index] = int.from_bytes(self._edges[edge_index], "little")
        return self._vertices_by_edge[edge_index]

    def _iter_children(
        self, selected: tuple[int, ...], candidates: int, uncovered: int, critical_edges: list[int]
    ) -> Iterator[tuple[Any, ...]]:
        """Yield this method's arguments for each child node, or () after recording a set.

        The empty tuple lets the caller report progress. `critical_edges` has, for each selected
        vertex, the edges that it alone hits. A set is minimal only while none of those is empty.
        """
        branch_vertices, unexamined = candidates, uncovered
        for _ in range(_MAX_COMPARED_EDGE_COUNT):
            edge_index = unexamined.bit_length() - 1
            edge_vertices = self._get_vertices(edge_index) & candidates
            if edge_vertices.bit_count() < branch_vertices.bit_count():
                branch_vertices = edge_vertices
            unexamined ^= 1 << edge_index
            if branch_vertices.bit_count() < 2 or not unexamined:
                break
        vertices = sorted(_list_set_bits(branch_vertices), key=self._negated_degrees.__getitem__)
        child_size, bitset_operations = len(selected) + 1, self._operations_per_bitset
        selected_cost = sum(self._costs[vertex] for vertex in selected)
        self._operation_count += bitset_operations * 2 * (_MAX_COMPARED_EDGE_COUNT + len(vertices))
        for vertex in vertices:
            if selected_cost + self._min_vertex_cost > self._max_cost:
                return
            # Later branches exclude this vertex, as every set that has it is in this branch.
            candidates ^= 1 << vertex
            edges_without_vertex = self._edges_without_vertex[vertex]
            child_uncovered = uncovered & edges_without_vertex
            min_cost, min_size = selected_cost + self._costs[vertex], child_size
            if child_uncovered:  # at least one more vertex is needed
                min_cost += self._min_vertex_cost
                min_size += 1
            if min_cost > self._max_cost or min_size > self._max_size:
                continue
            self._operation_count += bitset_operations * child_size
            child_critical_edges = []
            for edges in critical_edges:
                edges &= edges_without_vertex
                if not edges:
                    break
                child_critical_edges.append(edges)
            else:
                if child_uncovered:
                    child_critical_edges.append(uncovered ^ child_uncovered)
                    yield (*selected, vertex), candidates, child_uncovered, child_critical_edges
                else:
                    self._record_set(tuple(sorted((*selected, vertex))))
                    yield ()

    def _record_set(self, hitting_set: tuple[int, ...]) -> None:
        """Add a set. Past the limit, evict one of the most expensive and tighten the bound."""
        equal_cost_sets = self.sets_by_cost[sum(self._costs[vertex] for vertex in hitting_set)]
        if hitting_set not in equal_cost_sets:
            self._set_count += 1
            equal_cost_sets.add(hitting_set)
        if self._set_count > self._limit:
            highest_cost = max(self.sets_by_cost)
            self.sets_by_cost[highest_cost].pop()
            self._set_count, self.has_exceeded_limit = self._limit, True
            if not self.sets_by_cost[highest_cost]:
                del self.sets_by_cost[highest_cost]
            self._max_cost = min(self._max_cost, max(self.sets_by_cost) - 1)
        if self._is_minimizing:
            self._max_cost = min(self.sets_by_cost) - 1


def _list_set_bits(bitset: int) -> list[int]:
    """Return the indices of the set bits, in ascending order."""
    indices = []
    while bitset:
        index = bitset.bit_length() - 1
        indices.append(index)
        bitset ^= 1 << index
    return indices[::-1]


def enumerate_minimal_hitting_sets(
    edges: np.ndarray, limit: int, costs: list[int], max_size: int
) -> HittingSetResult:
    """Return the `limit` cheapest minimal hitting sets that have at most `max_size` vertices.

    `edges` has packed sets of shape (edge_count, byte_count), sorted by size, and `costs` has one
    entry per vertex. If the operation budget runs out, the result has the cheapest sets found.
    """
    if not len(edges):
        # The empty set is then the only minimal hitting set.
        sets: list[tuple[int, ...]] = [()] if max_size >= 0 else []
        return HittingSetResult(sets, is_complete=True, is_minimum_proven=True)
    enumerator = _HittingSetEnumerator(edges, limit, costs, max_size)
    cost_lower_bound = enumerator.compute_cost_lower_bound()
    operation_budget = _BASE_OPERATION_BUDGET + _OPERATION_BUDGET_PER_SET * limit
    with progress_scope(0.7):
        is_minimum_proven = is_finished = enumerator.run_search(cost_lower_bound, operation_budget)
    sets_by_cost = enumerator.sets_by_cost
    if not is_finished and sets_by_cost:
        enumerator.restrict_to_cheaper_sets()
        is_minimum_proven = enumerator.run_search(cost_lower_bound, _BASE_OPERATION_BUDGET / 2)
    return HittingSetResult(
        [vertices for cost in sorted(sets_by_cost) for vertices in sorted(sets_by_cost[cost])],
        is_complete=is_finished and not enumerator.has_exceeded_limit,
        is_minimum_proven=is_minimum_proven,
    )
