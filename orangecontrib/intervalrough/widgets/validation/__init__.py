"""The charts and the table columns of Interval Validation."""
