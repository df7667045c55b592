"""Forecasting of time series: seasonality, point forecasts, backtests and prediction intervals."""
