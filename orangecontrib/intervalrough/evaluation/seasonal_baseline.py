"""The seasonal naive baseline, which repeats the target of the same phase of an earlier cycle."""

from collections.abc import Iterator

import numpy as np

from ..core.dataset import AttributeKind
from ..core.errors import IntervalDataError
from ..core.model_selection.baselines import predict_persistence
from ..core.prediction import Prediction
from ..data.aggregation.groups import get_utc_offset
from ..data.lags.panel_index import PanelIndex
from ..data.lags.seasons import SeasonalPanel
from ..data.table.panel_roles import find_panel_variables
from .splits import ValidationPlan


def iter_seasonal_predictions(
    plan: ValidationPlan, fallback: np.ndarray
) -> Iterator[tuple[str, Prediction]]:
    """Yield the lag's duration and the test rows' predictions, for each season of the target.

    A row without an earlier target in its phase gets its value of `fallback`.
    """
    periods, time = plan.periods, find_panel_variables(plan.data.domain).time
    if periods is None or time is None or not time.is_continuous:
        return
    times = periods.times + get_utc_offset(time)
    try:
        panel_index = PanelIndex.from_times(
            time.name, times, periods.subjects, "auto", 1, is_datetime=bool(time.is_time)
        )
    except IntervalDataError:  # unevenly spaced times have no seasonal period
        return
    panel = SeasonalPanel(panel_index, times[panel_index.row_indices])
    values = plan.target.values.reshape(len(times), -1)
    values = np.where(plan.target.is_observed[:, None], values, np.nan)[panel_index.row_indices]
    is_categorical = plan.target.kind is AttributeKind.CATEGORY
    for season in panel.detect_seasons(values, is_categorical=is_categorical):
        phases = panel.split_by_phase(season, periods.horizon, len(times))
        prediction = predict_persistence(plan.target, phases, plan.test_indices, fallback)
        yield season.format_lag(periods.horizon), prediction
