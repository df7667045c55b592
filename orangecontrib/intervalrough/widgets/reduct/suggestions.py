"""The settings that Entropy Reduct offers after an inconsistent system or an empty result."""

from typing import Any, NamedTuple

import numpy as np

from ...core.dataset import AttributeKind
from ...core.limits import MAX_STEP_MATRIX_ROWS
from ...core.reducts.empty_reasons import EmptyReason
from ...data.table.arrays import build_dataset
from ...reduct_analysis.cache import ReductResults
from . import messages


class SettingsSuggestion(NamedTuple):
    """The text of a button, and the widget settings that it applies."""

    label: str
    tooltip: str
    settings: dict[str, Any]


def _select_exact_preset(results: ReductResults) -> str:
    """Return the label of the preset for the kinds of the attributes. Integers count as codes."""
    dataset = build_dataset(results.reduced_data)
    numbers = dataset.lo[dataset.find_attributes(AttributeKind.NUMBER)]
    if len(dataset.find_attributes(AttributeKind.INTERVAL)) or (numbers % 1 > 0).any():
        return messages.DAI_PRESET
    if len(dataset.find_attributes(AttributeKind.SET)):
        return messages.COVERING_PRESET
    return messages.CLASSICAL_PRESET


def suggest_settings(results: ReductResults) -> SettingsSuggestion | None:
    """Return a consistent α, or an exact preset if a small table has no significant attribute."""
    alpha = results.consistent_alpha
    if alpha is not None and not np.isnan(alpha):
        tooltip = "At this α, all attributes together make every row's class certain."
        return SettingsSuggestion(
            f"Use α = {alpha:g}", tooltip, {"alpha": alpha, "automatic": False}
        )
    is_insignificant = results.result.empty_reason is EmptyReason.NO_SIGNIFICANT_CLASS_PREDICTOR
    if is_insignificant and len(results.reduced_data) <= MAX_STEP_MATRIX_ROWS:
        preset = _select_exact_preset(results)
        tooltip = f"Apply the preset {preset}. It describes these rows, and not new ones."
        return SettingsSuggestion("Find the Exact Reduct", tooltip, messages.PRESETS[preset][1])
    return None
