"""Stability selection: how often each attribute is selected on random subsamples."""

import numpy as np

from ..dataset import IntervalDataset
from ..model_selection.groups import assign_groups
from ..progress import iter_with_progress
from .search import find_reduct
from .settings import ReductSettings
from .tuning import draw_validation_sample

# Enough to distinguish a selection frequency of 1 from one of 0.5.
SUBSAMPLE_COUNT = 30
SUBSAMPLE_FRACTION = 0.8


def compute_selection_frequencies(
    dataset: IntervalDataset, settings: ReductSettings, tolerance: float
) -> dict[str, float]:
    """Return, by name, the fraction of the subsamples whose reduct contains the attribute.

    Whole groups are drawn without replacement. In a bootstrap sample, a row's duplicate would
    leak its target into the leave-one-out loss.
    """
    dataset, _ = draw_validation_sample(dataset, settings.uses_class(dataset))
    groups = assign_groups(dataset, order=np.arange(len(dataset)))
    rng = np.random.RandomState(0)  # its stream is frozen across NumPy versions
    subsample_group_count = max(1, round(SUBSAMPLE_FRACTION * groups.group_count))
    selection_counts = dict.fromkeys(settings.drop_excluded_attributes(dataset).names, 0)
    for _ in iter_with_progress(range(SUBSAMPLE_COUNT)):
        group_codes = rng.permutation(groups.group_count)[:subsample_group_count]
        subsample = dataset.select_rows(np.flatnonzero(np.isin(groups.codes, group_codes)))
        for name in find_reduct(subsample, settings, tolerance).attributes:
            selection_counts[name] += 1
    return {name: count / SUBSAMPLE_COUNT for name, count in selection_counts.items()}
