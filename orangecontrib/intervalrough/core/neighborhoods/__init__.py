"""The neighborhood (tolerance) relation between rows, and dense and sparse ways to count it."""
