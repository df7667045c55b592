"""A naive reference implementation of the exact reducts, distances, KNN and PNN.

It follows the definitions directly, and computes similarities in exact rational arithmetic.
A column is (kind, values). A value is None if it is missing, and otherwise (lo, hi), a number, a
category or a frozenset.
"""

from fractions import Fraction
from functools import cache
from itertools import combinations
from math import exp, inf, log2, sqrt
from statistics import fmean, pstdev

import numpy as np


def _convert_to_intervals(kind, values):
    """Return numbers or intervals as pairs of fractions."""
    if kind != "interval":
        values = [None if value is None else (value, value) for value in values]
    return [None if bounds is None else tuple(map(Fraction, bounds)) for bounds in values]


def _collect_bounds(intervals):
    return [bound for interval in intervals if interval for bound in interval]


def _compute_mid_rank(value, bounds):
    return sum(bound < value for bound in bounds) + Fraction(bounds.count(value) - 1, 2)


def _compute_possible_degree(x, y):
    """Return P(x >= y) for two intervals."""
    total_width = (x[1] - x[0]) + (y[1] - y[0])
    if not total_width:
        return Fraction(1, 2) if x == y else int(x > y)
    return min(1, max((x[1] - y[0]) / total_width, 0))


def _compute_interval_similarity(measure, x, y, value_range):
    if x == y:
        return 1
    if measure == "pd":
        return 1 - abs(_compute_possible_degree(x, y) - _compute_possible_degree(y, x))
    if measure == "iu":
        intersection = max(0, min(x[1], y[1]) - max(x[0], y[0]))
        return intersection and intersection / ((x[1] - x[0]) + (y[1] - y[0]) - intersection)
    return 1 - (abs(x[0] - y[0]) + abs(x[1] - y[1])) / (2 * value_range)


def _compute_similarity_matrix(column, measure):
    """Return the similarity degree of each pair of rows; None where a value is missing."""
    kind, values = column
    if kind in ("interval", "number"):
        values = _convert_to_intervals(kind, values)
        bounds = _collect_bounds(values)
        if measure == "rank":
            values = [
                interval and tuple(_compute_mid_rank(bound, bounds) for bound in interval)
                for interval in values
            ]
            bounds = _collect_bounds(values)
        value_range = max(bounds, default=0) - min(bounds, default=0)

    def compute_similarity(x, y):
        if x is None or y is None:
            return None
        if kind == "category":
            return int(x == y)
        if kind == "set":
            return Fraction(len(x & y), len(x | y)) if x | y else 1
        effective_measure = measure if kind == "interval" else "rbd"
        return _compute_interval_similarity(effective_measure, x, y, value_range)

    return [[compute_similarity(x, y) for y in values] for x in values]


def compute_similarity_classes(column, measure, alpha):
    """Return Dai's neighborhood of each row, as a set of row indices."""
    alpha = Fraction(str(alpha))
    return [
        {j for j, degree in enumerate(degrees) if degree is None or degree > alpha or degree == 1}
        for degrees in _compute_similarity_matrix(column, measure)
    ]


def _compute_covering_neighborhoods(column, measure, alpha):
    """Return Li and Yin's neighborhood of each row: the intersection of the blocks that have it."""
    kind, values = column
    all_rows = set(range(len(values)))
    missing_rows = {i for i in all_rows if values[i] is None}
    observed_rows = all_rows - missing_rows
    if kind == "set":
        elements = set().union(*filter(None, values))
        blocks = [{i for i in observed_rows if element in values[i]} for element in elements]
    else:
        similarity_classes = compute_similarity_classes(column, measure, alpha)
        blocks = [similarity_classes[i] - missing_rows for i in observed_rows]
    return [
        all_rows.intersection(*(block for block in blocks if i in block)) | missing_rows
        for i in all_rows
    ]


def remove_attribute(subset, attribute):
    """Return a list of the other attributes of `subset`."""
    return [other for other in subset if other != attribute]


class ReferenceReduction:
    """The entropies and reducts of one table. A subset is a list of column indices.

    `criterion` is "prediction", "entropy", "decisions", "rows" or "positive".
    """

    def __init__(self, columns, classes, criterion, measure, alpha, use_covering):
        uses_class = criterion != "rows"
        self.criterion, self.measure, self.alpha = criterion, measure, alpha
        self.sign = 1 if uses_class else -1
        self.row_indices = [
            i
            for i in range(len(classes))
            if any(values[i] is not None for _, values in columns)
            and not (uses_class and classes[i] is None)
        ]
        self.row_count = len(self.row_indices)
        self.all_attributes = list(range(len(columns)))
        self.columns = [(kind, [values[i] for i in self.row_indices]) for kind, values in columns]
        self.labels = [classes[i] if uses_class else 0 for i in self.row_indices]
        compute = _compute_covering_neighborhoods if use_covering else compute_similarity_classes
        self._neighborhoods = [compute(column, measure, alpha) for column in self.columns]
        self._same_class_rows = [
            {j for j in range(self.row_count) if self.labels[j] == label} for label in self.labels
        ]
        self.full_positive_region = self.compute_positive_region(self.all_attributes)

    def compute_neighborhoods(self, subset):
        all_rows = set(range(self.row_count))
        return [
            all_rows.intersection(*(self._neighborhoods[attribute][i] for attribute in subset))
            for i in all_rows
        ]

    def compute_positive_region(self, subset):
        neighborhoods = self.compute_neighborhoods(subset)
        return {i for i, rows in enumerate(neighborhoods) if rows <= self._same_class_rows[i]}

    def compute_possible_classes(self, subset):
        return [{self.labels[j] for j in rows} for rows in self.compute_neighborhoods(subset)]

    def compute_information_entropy(self, subset):
        fractions = [len(rows) / self.row_count for rows in self.compute_neighborhoods(subset)]
        return -sum(fraction * log2(fraction) for fraction in fractions)

    def _iter_class_counts(self, subset):
        """Yield (class count, neighborhood size) for each class in each neighborhood."""
        for rows in self.compute_neighborhoods(subset):
            for label in {self.labels[j] for j in rows}:
                yield sum(self.labels[j] == label for j in rows), len(rows)

    def compute_conditional_entropy(self, subset):
        terms = (count * log2(count / size) for count, size in self._iter_class_counts(subset))
        return -sum(terms) / self.row_count

    def compute_joint_entropy(self, subset):
        counts = (count for count, _ in self._iter_class_counts(subset))
        return -sum(count * log2(count / self.row_count) for count in counts) / self.row_count

    def compute_entropy(self, subset):
        """Return the guiding entropy of the criterion."""
        pairs = list(zip(self.compute_neighborhoods(subset), self._same_class_rows))
        if self.criterion == "prediction":
            return -fmean(
                log2((len(rows & class_rows) - 1 + len(class_rows) / self.row_count) / len(rows))
                for rows, class_rows in pairs
            )
        if self.criterion == "rows":
            return -fmean(log2(len(rows) / self.row_count) for rows, _ in pairs)
        if self.criterion == "positive":
            pairs = [pairs[i] for i in self.full_positive_region]
            terms = [log2(len(rows & class_rows) / len(rows)) for rows, class_rows in pairs]
            return -fmean(terms or [0])
        return self.compute_conditional_entropy(subset)

    def is_sufficient(self, subset):
        compute_invariant = {
            "rows": self.compute_neighborhoods,
            "positive": self.compute_positive_region,
            "decisions": self.compute_possible_classes,
        }.get(self.criterion)
        if compute_invariant:
            return compute_invariant(subset) == compute_invariant(self.all_attributes)
        full_entropy = self.compute_conditional_entropy(self.all_attributes)
        return abs(self.compute_conditional_entropy(subset) - full_entropy) < 1e-9

    def search_reduct(self, tolerance=0):
        """Return the selected attributes, the trace and the reduct of the exact search."""
        selected, trace = [], [self.compute_entropy([])]
        full_entropy = self.compute_entropy(self.all_attributes)

        def is_acceptable(subset):
            excess = self.compute_entropy(subset) - full_entropy
            is_close = self.sign * (excess - tolerance * (trace[0] - full_entropy)) <= 1e-10
            return self.is_sufficient(subset) or (tolerance > 0 and is_close)

        while not is_acceptable(selected):
            selected.append(self._select_next_attribute(selected))
            trace.append(self.compute_entropy(selected))
        reduct = selected[:]
        for attribute in reversed(selected):
            if is_acceptable(remove_attribute(reduct, attribute)):
                reduct.remove(attribute)
        return selected, trace, reduct

    def _select_next_attribute(self, selected):
        losses = {
            attribute: self.sign * self.compute_entropy([*selected, attribute])
            for attribute in self.all_attributes
            if attribute not in selected
        }
        max_tied_loss = min(losses.values()) + 1e-10 * abs(min(losses.values()))
        return next(attribute for attribute, loss in losses.items() if loss <= max_tied_loss)

    def compute_core(self):
        return [
            attribute
            for attribute in self.all_attributes
            if not self.is_sufficient(remove_attribute(self.all_attributes, attribute))
        ]

    def enumerate_reducts(self):
        """Return all reducts by brute force, the smallest first."""
        reducts = []
        for size in range(len(self.all_attributes) + 1):
            for subset in combinations(self.all_attributes, size):
                is_minimal = not any(set(reduct) <= set(subset) for reduct in reducts)
                if is_minimal and self.is_sufficient(subset):
                    reducts.append(subset)
        return reducts


def _compute_difference(distance, kind, training_values, x, y):
    """Return one attribute's difference between the values `x` and `y`."""
    if kind in ("category", "set"):
        return 1 - _compute_similarity_matrix((kind, [x, y]), distance)[0][1]
    x, y = _convert_to_intervals(kind, [x, y])
    bounds = _collect_bounds(_convert_to_intervals(kind, training_values))
    if distance in ("bounds", "rank"):
        knots = sorted(set(bounds))
        ranks = [float(_compute_mid_rank(knot, bounds)) for knot in knots]
        x, y = (
            tuple(np.interp(list(map(float, interval)), list(map(float, knots)), ranks))
            for interval in (x, y)
        )
        bounds = [float(_compute_mid_rank(bound, bounds)) for bound in bounds]
    value_range = max(bounds) - min(bounds)
    if distance == "bounds":
        return value_range and sqrt((x[0] - y[0]) ** 2 + (x[1] - y[1]) ** 2) / pstdev(bounds)
    if distance == "hausdorff":
        return value_range and max(abs(x[0] - y[0]), abs(x[1] - y[1])) / value_range
    if kind == "number" and distance in ("possible_degree", "pd", "iu"):
        return value_range and min(1, abs(x[0] - y[0]) / value_range)
    measure = "pd" if distance == "possible_degree" else distance
    return 1 - _compute_interval_similarity(measure, x, y, value_range)


def compute_distances(columns, query, distance, pseudocount=3):
    """Return the distance from `query`, which has a value for each column, to each row.

    A missing term is imputed by the mean of the row's other terms, shrunk toward the table's mean
    term with `pseudocount`.
    """
    power = 2 if distance in ("bounds", "possible_degree", "hausdorff") else 1
    usable_columns = [column for column in columns if any(x is not None for x in column[1])]

    def compute_term(column, x, y):
        return float(_compute_difference(distance, *column, x, y)) ** power

    @cache
    def compute_mean_term():
        column_means = []
        for column in usable_columns:
            observed = [x for x in column[1] if x is not None]
            column_means.append(
                fmean(compute_term(column, x, y) for x in observed for y in observed)
            )
        return fmean(column_means)

    distances = []
    for row in zip(*(values for _, values in columns)):
        terms = [
            compute_term(column, x, y)
            for column, x, y in zip(columns, query, row)
            if x is not None and y is not None
        ]
        if not terms:
            distances.append(inf)
            continue
        total = sum(terms)
        if missing_count := len(usable_columns) - len(terms):
            smoothed_total = total + pseudocount * compute_mean_term()
            total += missing_count * smoothed_total / (len(terms) + pseudocount)
        distances.append(sqrt(total) if power == 2 else total / len(columns))
    return distances


def _normalize_votes(votes, classes, class_count):
    """Return each class's fraction of the rows' votes; the class prior if all votes are 0."""
    votes = votes if sum(votes) else [1] * len(classes)
    return [
        sum(vote for vote, label in zip(votes, classes) if label == code) / sum(votes)
        for code in range(class_count)
    ]


def predict_knn_proba(distances, classes, class_count, k):
    """Return class probabilities. Rows that tie with the k-th split the remaining votes."""
    nearest = sorted(distance for distance in distances if distance < inf)[:k] or [-1]
    radius = nearest[-1]
    tie_mask = [abs(distance - radius) <= 1e-9 * radius + 1e-13 for distance in distances]
    inside_mask = [
        distance < radius and not is_tied for distance, is_tied in zip(distances, tie_mask)
    ]
    tie_vote = (len(nearest) - sum(inside_mask)) / max(1, sum(tie_mask))
    votes = [is_inside + is_tied * tie_vote for is_inside, is_tied in zip(inside_mask, tie_mask)]
    return _normalize_votes(votes, classes, class_count)


def predict_pnn_proba(distances, classes, class_count, sigma):
    """Return class probabilities from a Gaussian kernel of bandwidth `sigma`."""
    votes = [exp(-distance * distance / (2 * sigma**2)) for distance in distances]
    return _normalize_votes(votes, classes, class_count)
