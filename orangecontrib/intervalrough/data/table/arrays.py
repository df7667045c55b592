"""Conversion of an Orange `Table` to an `IntervalDataset`, with validation of its intervals."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from Orange.data import Domain, Table, Variable

from ...core.dataset import MISSING_CLASS, AttributeKind, IntervalDataset, Target
from ...core.errors import IntervalDataError
from ...core.limits import MAX_MAGNITUDE, check_size
from ...core.messages import format_count, format_names
from ...core.model_selection.groups import select_group_labels
from ...core.preprocessing.scalers import remove_rounding_noise
from ..parsing.column_name_patterns import match_column_names
from ..parsing.interval_forms import is_mostly_ordered
from .panel_roles import extract_group_labels
from .schema import Schema, build_schema, find_target_bounds
from .tags import get_tag


def get_target_error_message(domain: Domain) -> str | None:
    """Return an error message unless `domain` has exactly one target."""
    if len(domain.class_vars) > 1:
        return "The data has several targets. Choose one in Interval Table or Select Columns."
    return None if domain.class_vars else "The data has no target. Choose one in Interval Table."


def get_class_error_message(domain: Domain) -> str | None:
    """Return an error message unless `domain` has exactly one target, which is categorical."""
    if not domain.has_continuous_class:
        return get_target_error_message(domain)
    return (
        f"The target '{domain.class_var.name}' is numeric, and this needs classes. Turn it into "
        "classes with Discretize, or choose another in Interval Table."
    )


def extract_target(data: Table) -> Target | None:
    """Return the target's values, or None unless `data` has exactly one target."""
    domain = data.domain
    if get_target_error_message(domain):
        return None
    y = data.get_column(len(domain.attributes))
    if domain.has_discrete_class:
        return Target(AttributeKind.CATEGORY, np.nan_to_num(y, nan=MISSING_CLASS).astype(np.intp))
    bound_variables = find_target_bounds(domain)
    columns = [data.get_column(bound) for bound in bound_variables] if bound_variables else [y]
    values = np.sort(np.where(np.isnan(y), np.nan, columns).T, axis=1)
    if (np.abs(values) > MAX_MAGNITUDE).any():
        raise IntervalDataError(f"The target '{domain.class_var.name}' has an infinite value.")
    return Target(AttributeKind.INTERVAL if bound_variables else AttributeKind.NUMBER, values)


def _extract_columns(data: Table, column_indices: tuple[int, ...]) -> np.ndarray:
    """Return columns of `data.X` as a C-contiguous (column_count, row_count) array."""
    if sp.issparse(data.X):
        return data.X.tocsc()[:, list(column_indices)].T.toarray().astype(float, order="C")
    return np.ascontiguousarray(data.X.T[list(column_indices)], dtype=float)


def _extract_features(data: Table, schema: Schema) -> tuple[IntervalDataset, np.ndarray]:
    """Return the features with sorted bounds, and each attribute's count of inverted rows."""
    lo = _extract_columns(data, schema.lower_columns)
    if schema.upper_columns == schema.lower_columns:  # no intervals, so no second transposition
        hi, inverted_counts = lo.copy(), np.zeros(len(lo), dtype=int)
    else:
        hi = _extract_columns(data, schema.upper_columns)
        inverted_counts = (lo > hi).sum(axis=1)
        # np.minimum and np.maximum propagate a NaN in either bound to both.
        lo, hi = np.minimum(lo, hi), np.maximum(lo, hi, out=hi)
    if (is_too_large := (lo < -MAX_MAGNITUDE) | (hi > MAX_MAGNITUDE)).any():
        attribute_index, row_index = np.argwhere(is_too_large)[0]
        raise IntervalDataError(
            f"'{schema.attributes[attribute_index].name}' is infinite or too large in row "
            f"{row_index + 1}. Give it a finite value, or pass the data through Interval Table to "
            "make it missing."
        )
    return IntervalDataset(schema.attributes, lo, hi), inverted_counts


def build_query_dataset(data: Table, schema: Schema) -> IntervalDataset:
    """Return the features of rows to predict, with columns located by `schema` and not by tag."""
    return _extract_features(data, schema)[0]


def build_dataset(data: Table) -> IntervalDataset:
    """Return the features, target, weights and group labels of training rows.

    Raise `IntervalDataError` if an interval has an invalid, inverted or unpaired bound.
    """
    schema = build_schema(data.domain).validate()
    check_size(len(data), len(schema.attributes))
    dataset, inverted_counts = _extract_features(data, schema)
    if inverted_counts.any():
        index = int(inverted_counts.argmax())
        raise IntervalDataError(
            f"Interval '{dataset.names[index]}' has its lower bound above its upper in "
            f"{format_count(inverted_counts[index], 'row')}, probably from Impute. Remove that "
            "step, as missing values need no filling in, or add Interval Table after it."
        )
    _check_bounds_are_paired(data.domain, schema, dataset)
    remove_rounding_noise(dataset.lo, dataset.hi)
    weights = np.asarray(data.W, dtype=float).reshape(len(data)) if data.W.size else None
    target = extract_target(data)
    group_labels = select_group_labels(target, *extract_group_labels(data))
    return replace(dataset, target=target, weights=weights, group_labels=group_labels)


def _check_bounds_are_paired(domain: Domain, schema: Schema, dataset: IntervalDataset) -> None:
    """Raise if two untagged numeric features have the names and the order of interval bounds."""
    untagged_indices = [
        index
        for index in dataset.find_attributes(AttributeKind.NUMBER)
        if not get_tag(domain.attributes[schema.lower_columns[index]])[0]
    ]
    names = tuple(dataset.attributes[index].name for index in untagged_indices)
    for match in match_column_names(names):
        if match.form != "bounds" or match.confirmation_reason:
            continue
        first_values = dataset.lo[untagged_indices[match.first_index]]
        second_values = dataset.lo[untagged_indices[match.second_index]]
        widths = second_values - first_values
        inverted_count = min(
            (widths < 0).sum(), (widths > 0).sum() if match.is_unordered else len(widths)
        )
        if is_mostly_ordered(inverted_count, (~np.isnan(widths)).sum()):
            pair_text = format_names([names[match.first_index], names[match.second_index]])
            raise IntervalDataError(
                f"{pair_text} look like the bounds of an interval, but were never paired. Add "
                "Interval Table before this widget (in a script, pair_intervals)."
            )


def build_numeric_dataset(data: Table) -> tuple[IntervalDataset, dict[str, Variable]]:
    """Return the numeric features and the meta intervals, and their variables by name.

    The dataset is for exploration and not for training, as it includes an interval target. An
    interval's variable is its lower bound, which determines the formatting, such as of dates.
    """
    dataset, schema = build_dataset(data), build_schema(data.domain)
    numeric_indices = dataset.find_attributes(AttributeKind.INTERVAL, AttributeKind.NUMBER).tolist()
    variables = {
        dataset.attributes[index].name: data.domain[schema.lower_columns[index]]
        for index in numeric_indices
    }
    if len(numeric_indices) < len(dataset.attributes):
        dataset = dataset.select_attributes(numeric_indices)
    meta_domain = Domain(
        [
            meta
            for meta in data.domain.metas
            if meta.is_continuous and get_tag(meta)[0] and get_tag(meta)[1] not in variables
        ]
    )
    meta_schema = build_schema(meta_domain, use_tags_only=True)
    if not meta_schema.attributes:
        return dataset, variables
    meta_dataset = build_query_dataset(data.transform(meta_domain), meta_schema)
    for name, column_index in zip(meta_dataset.names, meta_schema.lower_columns, strict=True):
        variables[name] = meta_domain[column_index]
    attributes = dataset.attributes + meta_dataset.attributes
    lo, hi = np.vstack([dataset.lo, meta_dataset.lo]), np.vstack([dataset.hi, meta_dataset.hi])
    return replace(dataset, attributes=attributes, lo=lo, hi=hi), variables


def check_numeric_dataset(dataset: IntervalDataset) -> None:
    """Raise if a dataset from `build_numeric_dataset` has no rows, attributes or values."""
    if len(dataset) and not dataset.attributes:
        raise IntervalDataError("The data has no intervals. Make some in Interval Table.")
    dataset.check_not_empty()


def interval_bounds(data: Table) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the names and the bounds of a table's interval features.

    Parameters
    ----------
    data : Table
        An interval table, such as one from `read_intervals` or `pair_intervals`.

    Returns
    -------
    names : list of str
        The interval features in column order. Targets, metas and other features are omitted.
    lo, hi : ndarray of shape (row_count, interval_count)
        Lower and upper bounds, with ``lo <= hi``. Both are NaN if either is missing. A censored
        bound has its imputed finite value; `open_ends` identifies those.

    Raises
    ------
    IntervalDataError
        If a feature is infinite, or if a bound's column is absent, duplicated, not numeric or
        scaled separately from the other bound.
    """
    dataset = build_query_dataset(data, build_schema(data.domain).validate())
    intervals = dataset.select_attributes(dataset.find_attributes(AttributeKind.INTERVAL).tolist())
    return list(intervals.names), intervals.lo.T, intervals.hi.T
