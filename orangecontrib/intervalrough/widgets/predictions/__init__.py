"""The view model and the charts of Interval Predictions."""
