"""The default, predictive search: penalized forward selection, and the losses that guide it."""
