"""Group-by aggregation of raw rows to an interval table, for Aggregate to Intervals."""
