"""The chart and the table columns of Interval Match."""
