"""Multi-criteria ranking and filtering of rows, for Interval Match and Interval Summary."""
