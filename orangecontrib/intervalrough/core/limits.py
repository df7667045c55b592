"""Size limits, checked before any expensive computation. doc/limits.md lists them for users."""

from .errors import IntervalDataError

MAX_ROWS = 500_000
MAX_ATTRIBUTES = 10_000
MAX_CELLS = 250_000_000
MAX_CLASSES = 1_000
MAX_DISTINCT_SETS = 5_000
MAX_MATRIX_ROWS = 15_000
MAX_EXACT_RULE_ROWS = 10_000
MAX_STEP_MATRIX_ROWS = 300
MAX_DISCERNIBILITY_CELLS = 10_000_000
MAX_CORRELATION_ATTRIBUTES = 2_000
# Sums and differences of a few bounds must not overflow.
MAX_MAGNITUDE = 1e305


def check_size(row_count: int, attribute_count: int) -> None:
    """Raise `IntervalDataError` if a table exceeds the row, attribute or cell limit."""
    if row_count > MAX_ROWS:
        raise IntervalDataError(
            f"The data has {row_count:,} rows, and the limit is {MAX_ROWS:,}.", "fewer rows"
        )
    if attribute_count > MAX_ATTRIBUTES:
        raise IntervalDataError(
            f"The data has {attribute_count:,} attributes, and the limit is {MAX_ATTRIBUTES:,}.",
            "fewer columns",
        )
    if row_count * attribute_count > MAX_CELLS:
        raise IntervalDataError(
            f"The data has {row_count:,} rows of {attribute_count:,} attributes, and the limit is "
            f"{MAX_CELLS:,} cells.",
            "fewer rows",
        )


def check_matrix_size(row_count: int) -> None:
    """Raise `IntervalDataError` if a square distance matrix would exceed `MAX_MATRIX_ROWS`."""
    if row_count > MAX_MATRIX_ROWS:
        raise IntervalDataError(
            f"A distance matrix of {row_count:,} rows needs {8 * row_count**2 / 1e9:,.1f} GB, and "
            f"the limit is {MAX_MATRIX_ROWS:,} rows.",
            "fewer rows",
        )
