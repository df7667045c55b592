"""The kernel model: a stacked ensemble of kernel ridge regression, linear models and trees."""
