"""The output tables of Entropy Reduct: scores, trace, all reducts and annotated data."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, StringVariable, Table

from ..core.preprocessing.sampling import hash_rows
from ..core.reducts.enumeration import Reducts
from ..core.reducts.regions import DaiEntropies, Regions
from ..core.reducts.result import Reduct
from ..data.parsing.column_name_patterns import make_unique_names
from ..data.parsing.sets import format_set
from ..data.table.builders import (
    append_metas,
    build_boolean_column,
    build_labeled_table,
    build_statistic_column,
    build_string_column,
)


def _is_in_core(reduct: Reduct, name: str) -> bool | None:
    """Return None for the predictive search, as only an exact criterion has a core."""
    return None if reduct.settings.is_predictive else name in reduct.core


def build_attribute_scores_table(reduct: Reduct) -> Table:
    """Return a table with a row for each attribute that the search could select."""
    names = list(reduct.scores)
    step_by_name = {name: step for step, name in enumerate(reduct.picks, 1)}
    return build_labeled_table(
        "Scores",
        build_string_column("Attribute", names),
        build_statistic_column(reduct.entropy_name, reduct.scores.values()),
        build_statistic_column(
            "Significance", (reduct.significance.get(name, np.nan) for name in names)
        ),
        build_statistic_column("Pick", (step_by_name.get(name, np.nan) for name in names), 0),
        build_boolean_column("Kept", (name in reduct.attributes for name in names)),
        build_boolean_column("Core", (_is_in_core(reduct, name) for name in names)),
        build_statistic_column("Gain alone", reduct.gains.values()),
    )


def build_trace_table(reduct: Reduct, dai_entropies: DaiEntropies | None) -> Table:
    """Return a table with a row for the empty set and for each step of the forward selection."""
    row_count, names = len(reduct.trace), reduct.picks
    curves = {}
    if dai_entropies is not None:
        curves = {
            "Conditional": dai_entropies.conditional,
            "Information": dai_entropies.information,
            "Joint": dai_entropies.joint,
        }
    return build_labeled_table(
        "Trace",
        build_string_column("Attribute", ["(none)", *names]),
        build_statistic_column("Step", range(row_count), 0),
        build_statistic_column(reduct.entropy_name, reduct.trace),
        build_boolean_column("Kept", [None, *(name in reduct.attributes for name in names)]),
        build_boolean_column("Core", [None, *(_is_in_core(reduct, name) for name in names)]),
        *(
            build_statistic_column(f"{label} entropy (Dai)", values[:row_count])
            for label, values in curves.items()
            if values is not None
        ),
    )


def build_reducts_table(reducts: Reducts) -> Table:
    """Return a table with a row for each reduct, and a column for each attribute in any."""
    names = list(reducts.attribute_frequencies)
    index_by_name = {name: index for index, name in enumerate(names)}
    indicators = np.zeros((len(names), len(reducts)))
    for row, reduct in enumerate(reducts):
        indicators[[index_by_name[name] for name in reduct], row] = 1
    label_name, size_name = make_unique_names(["Reduct", "Size"], names)
    return build_labeled_table(
        "Reducts",
        build_string_column(label_name, map(", ".join, reducts)),
        build_statistic_column(size_name, map(len, reducts), 0),
        *map(build_boolean_column, names, indicators),
    )


def append_region_metas(data: Table, regions: Regions) -> Table:
    """Return `data` with each row's neighborhood size, possible classes and region as metas."""
    sizes = regions.neighborhood_sizes
    is_dropped = sizes == 0
    columns = [(ContinuousVariable("Similar rows", 0), np.where(is_dropped, np.nan, sizes))]
    if regions.possible_classes is not None:
        class_names = np.array(data.domain.class_var.values, dtype=object)[regions.class_codes]
        # Each distinct set of classes is formatted only once.
        hashes = hash_rows(*np.packbits(regions.possible_classes, axis=1).T)
        _, first_rows, set_codes = np.unique(hashes, return_index=True, return_inverse=True)
        set_labels = np.array(
            [format_set(class_names[mask]) for mask in regions.possible_classes[first_rows]],
            dtype=object,
        )
        columns += [
            (StringVariable("Possible classes"), np.where(is_dropped, "", set_labels[set_codes])),
            (
                DiscreteVariable("Region", ("positive", "boundary")),
                np.where(is_dropped, np.nan, ~regions.positive_mask),
            ),
        ]
    return append_metas(data, columns)
