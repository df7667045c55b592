"""Interval Forecast: `forecast_intervals`, its calendar, its output tables and its messages."""
