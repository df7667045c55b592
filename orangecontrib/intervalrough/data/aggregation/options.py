"""The parameters of an aggregation, and their validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from ...core.errors import IntervalDataError
from ...core.parameter_checks import check_choice, check_positive_integer
from ..parsing.gross_outliers import OutlierPolicy
from .groups import PERIOD_FORMATS, AggregationPeriod
from .reducers import BoundsMethod, validate_bounds_method

TargetMethod = Literal["auto", "ever", "last", "commonest", "range", "mean", "sum"]
LongFormatOption = tuple[str, str] | Literal["auto"] | None
LastRowsOption = int | Literal["auto"] | None


@dataclass(frozen=True, kw_only=True)
class AggregationOptions:
    """The parameters of `aggregate_intervals`, which documents them."""

    by: Sequence[str] = ()
    period: AggregationPeriod | None = None
    block: int | None = None
    bounds: BoundsMethod = (0, 100)
    factor: float = 1
    categories: Literal["set", "commonest"] = "set"
    long: LongFormatOption = "auto"
    target: str | None = None
    target_by: TargetMethod = "auto"
    event: str | None = None
    least_rows: int = 1
    last_rows: LastRowsOption = "auto"
    marks: bool = True
    outliers: OutlierPolicy = "keep"

    def validate(self) -> None:
        """Raise `IntervalDataError` if a parameter is invalid, whatever the data."""
        validate_bounds_method(self.bounds, self.factor)
        check_choice("categories", self.categories, ("set", "commonest"))
        check_choice("outliers", self.outliers, get_args(OutlierPolicy))
        check_choice("target_by", self.target_by, get_args(TargetMethod))
        is_pair = isinstance(self.long, tuple | list) and len(set(self.long)) == len(self.long) == 2
        if not is_pair and self.long not in ("auto", None):
            raise IntervalDataError(
                "long must be two different column names (that of the names, and that of the "
                f"values), 'auto' or None; got {self.long!r}."
            )
        if self.period is not None:
            check_choice("period", self.period, PERIOD_FORMATS)
        check_positive_integer("least_rows", self.least_rows)
        if self.last_rows not in ("auto", None):
            check_positive_integer("last_rows", self.last_rows)
        if self.block is not None:
            check_positive_integer("block", self.block)
