"""The forecasts of a rolling-origin backtest, and their scores beside a naive baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Literal

import numpy as np

from ..model_selection.groups import TIME_BLOCK_COUNT, SampleGroups
from ..model_selection.metrics import compute_mean_absolute_error, compute_root_mean_squared_error
from ..model_selection.paired_comparison import PairedComparison, compare_scores
from ..progress import iter_with_progress

ForecastMetric = Literal["MAE", "RMSE"]
# The coverage of fewer prediction intervals is not reported.
_MIN_COVERAGE_COUNT = 10
_METRICS = {"MAE": compute_mean_absolute_error, "RMSE": compute_root_mean_squared_error}


@dataclass(frozen=True, eq=False)
class BacktestSamples:
    """One row for each tested subject, origin and step."""

    subject_indices: np.ndarray
    origins: np.ndarray
    """The index of the last known period, on a time axis that the subjects share."""
    steps: np.ndarray
    actual: np.ndarray
    predicted: np.ndarray
    """Both are (row_count, bound_count)."""
    baselines: np.ndarray
    """(row_count, baseline_count, bound_count) seasonal naive forecasts."""
    is_covered: np.ndarray
    """1 or 0; NaN where too few earlier errors were known for a prediction interval."""

    @classmethod
    def concatenate(cls, parts: Sequence["BacktestSamples"]) -> "BacktestSamples":
        """Join the rows of `parts`."""
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


@dataclass(frozen=True)
class BacktestScore:
    """The scores of a set of backtest rows."""

    error: float
    baseline_error: float
    baseline_period: int
    """The seasonal period of the best naive forecast; 1 is the last value."""
    comparison: PairedComparison
    coverage: float
    forecast_count: int


@dataclass(frozen=True, eq=False)
class Backtest:
    """The scores of the backtest: overall, for each step and for each subject."""

    samples: BacktestSamples
    baseline_periods: Sequence[int]
    metric: ForecastMetric

    def compute_score(self, rows: np.ndarray | slice = slice(None)) -> BacktestScore:
        """Score `rows` of `samples`, beside the baseline that is best on them."""
        samples, metric = self.samples, _METRICS[self.metric]
        actual, baselines = samples.actual[rows], samples.baselines[rows].swapaxes(0, 1)
        score = metric(actual, samples.predicted[rows])
        baseline_scores = [metric(actual, baseline) for baseline in baselines]
        best = int(np.argmin([baseline.value for baseline in baseline_scores]))
        groups = _assign_time_blocks(samples.origins[rows], int(samples.steps[rows].max()))
        is_covered = samples.is_covered[rows]
        is_covered = is_covered[~np.isnan(is_covered)]
        return BacktestScore(
            score.value,
            baseline_scores[best].value,
            self.baseline_periods[best],
            compare_scores(score, baseline_scores[best], groups, is_loss=True),
            float(is_covered.mean()) if len(is_covered) >= _MIN_COVERAGE_COUNT else np.nan,
            len(actual),
        )

    def compute_grouped_scores(self, keys: np.ndarray) -> dict[int, BacktestScore]:
        """Score each distinct value of `keys`, which is `samples.steps` or `subject_indices`."""
        order = np.argsort(keys, kind="stable")
        distinct, starts = np.unique(keys[order], return_index=True)
        scores = map(self.compute_score, iter_with_progress(np.split(order, starts[1:])))
        return dict(zip(distinct.tolist(), scores, strict=True))


def _assign_time_blocks(origins: np.ndarray, horizon: int) -> SampleGroups:
    """Group the origins into blocks of at least `horizon`, as overlapping errors are correlated."""
    distinct, ranks = np.unique(origins, return_inverse=True)
    block_count = int(np.clip(len(distinct) // horizon, 2, TIME_BLOCK_COUNT))
    return SampleGroups("time", ranks * block_count // len(distinct))
