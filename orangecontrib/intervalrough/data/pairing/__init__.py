"""Conversion of a plain table to an interval table, for Interval Table and `pair_intervals`."""
