"""Attribute reduction, prediction and rules for interval data, in Orange.

The names in `__all__` are the public interface. doc/scripting.md has examples.
"""

from .core.errors import IntervalDataError, IntervalDataWarning
from .data.aggregation.api import aggregate_intervals
from .data.files import read_intervals  # importing it registers the file types
from .data.lags.api import lag_intervals, next_periods
from .data.pairing.api import examine_intervals, pair_intervals
from .data.pairing.raw_table import ColumnOptions
from .data.parsing.interval_forms import Pair
from .data.table.arrays import interval_bounds
from .data.table.censoring import open_ends
from .distance import IntervalDistance
from .evaluation.cross_validation import validate_intervals
from .forecasting.api import forecast_intervals
from .learners import IntervalKernelLearner, IntervalKNNLearner, IntervalPNNLearner
from .matching.api import match_intervals
from .matching.criteria import Criterion
from .projection import IntervalPCA
from .reduct_comparison import compare_reducts
from .reduct_scorer import EntropyReductScorer
from .reduction import EntropyReduct
from .rule_learner import IntervalRulesLearner
from .summary import correlate_intervals, describe_intervals, filter_intervals, intervals_as_text

__all__ = [
    "ColumnOptions",
    "Criterion",
    "EntropyReduct",
    "EntropyReductScorer",
    "IntervalDataError",
    "IntervalDataWarning",
    "IntervalDistance",
    "IntervalKNNLearner",
    "IntervalKernelLearner",
    "IntervalPCA",
    "IntervalPNNLearner",
    "IntervalRulesLearner",
    "Pair",
    "aggregate_intervals",
    "compare_reducts",
    "correlate_intervals",
    "describe_intervals",
    "examine_intervals",
    "filter_intervals",
    "forecast_intervals",
    "interval_bounds",
    "intervals_as_text",
    "lag_intervals",
    "match_intervals",
    "next_periods",
    "open_ends",
    "pair_intervals",
    "read_intervals",
    "validate_intervals",
]
