"""The scripting interface of Interval Lags: `lag_intervals` and `next_periods`."""

import warnings

from Orange.data import Table

from ...core.errors import IntervalDataWarning
from .frequency import LagPeriod
from .source_table import LagSource
from .table_builder import LagOptions, LagResult, SeasonOption, build_lag_tables


def _build_and_warn(data: Table, options: LagOptions) -> LagResult:
    result = build_lag_tables(LagSource(data), options)
    for message in result.warnings + result.info_messages:
        warnings.warn(message, IntervalDataWarning, stacklevel=3)
    return result


def lag_intervals(
    data: Table,
    lags: int = 3,
    ahead: int = 1,
    *,
    target: str | None = None,
    time: str | None = None,
    subject: str | None = None,
    period: LagPeriod = "auto",
    season: SeasonOption = "auto",
) -> Table:
    """Build a training table for forecasting, whose features are the values of earlier periods.

    Features that vary over time are dropped from the target's own period, as they are not known
    in advance.

    Parameters
    ----------
    data : Table
        One row per subject and period. A raw table is paired first.
    lags : int, default=3
        Number of earlier periods that become features.
    ahead : int, default=1
        Forecast horizon: the number of periods from the latest lag to the target.
    target : str, default=None
        Name of the column or interval to forecast. None uses the target of `data`, or else its
        first interval, or else its first numeric column.
    time : str, default=None
        Name of the time column. None uses the one that `data` marks, or detects it.
    subject : str, default=None
        Name of the subject column. None uses the one that `data` marks, or detects it, and "" is
        none.
    period : str, default="auto"
        The length of a period: "hour", "day", "working day", "week", "month", "quarter" or "year".
        "auto" infers it from the time differences, and "row" makes each row a period, with no gaps.
    season : int, "auto" or None, default="auto"
        Number of periods in a seasonal cycle. The target's latest known value in the same phase
        becomes a feature. "auto" uses each significant season, and None adds no seasonal lag.

    Returns
    -------
    Table
        The rows of `data` that have a time and a subject, sorted by subject and time.

    Raises
    ------
    IntervalDataError
        If a parameter is invalid, or `data` has no time column, irregular or often repeated
        times, or a history shorter than `ahead` periods.

    Warns
    -----
    IntervalDataWarning
        For gaps, repeated periods, rows with no time or subject, and the messages of pairing.
    """
    options = LagOptions(
        lags=lags,
        ahead=ahead,
        target=target,
        time=time,
        subject=subject,
        period=period,
        season=season,
    )
    return _build_and_warn(data, options).table


def next_periods(
    data: Table,
    lags: int = 3,
    ahead: int = 1,
    *,
    target: str | None = None,
    time: str | None = None,
    subject: str | None = None,
    period: LagPeriod = "auto",
    season: SeasonOption = "auto",
) -> Table:
    """Build the rows to forecast: each subject's `ahead` periods after its last known target.

    Parameters
    ----------
    data : Table
        One row per subject and period. A raw table is paired first.
    lags : int, default=3
        Number of earlier periods that become features.
    ahead : int, default=1
        Forecast horizon: the number of periods from the latest lag to the target.
    target : str, default=None
        Name of the column or interval to forecast. None uses the target of `data`, or else its
        first interval, or else its first numeric column.
    time : str, default=None
        Name of the time column. None uses the one that `data` marks, or detects it.
    subject : str, default=None
        Name of the subject column. None uses the one that `data` marks, or detects it, and "" is
        none.
    period : str, default="auto"
        The length of a period: "hour", "day", "working day", "week", "month", "quarter" or "year".
        "auto" infers it from the time differences, and "row" makes each row a period, with no gaps.
    season : int, "auto" or None, default="auto"
        Number of periods in a seasonal cycle. The target's latest known value in the same phase
        becomes a feature. "auto" uses each significant season, and None adds no seasonal lag.

    Returns
    -------
    Table
        The columns that `lag_intervals` gives for the same arguments, with the target missing.

    Raises
    ------
    IntervalDataError
        If a parameter is invalid, or `data` has no time column, irregular or often repeated
        times, or a history shorter than `ahead` periods.

    Warns
    -----
    IntervalDataWarning
        For gaps, repeated periods, rows with no time or subject, and the messages of pairing.
    """
    options = LagOptions(
        lags=lags,
        ahead=ahead,
        target=target,
        time=time,
        subject=subject,
        period=period,
        season=season,
    )
    return _build_and_warn(data, options).next_periods
