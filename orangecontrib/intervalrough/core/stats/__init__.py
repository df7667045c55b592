"""Descriptive statistics, PCA, linear ridge regression and hypothesis tests."""
