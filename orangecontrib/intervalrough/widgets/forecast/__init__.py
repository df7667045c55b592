"""The chart of Interval Forecast."""
