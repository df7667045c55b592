"""Lagged features of a time series or a panel, for forecasting with Interval Lags."""
