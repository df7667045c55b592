"""Estimators on interval datasets: nearest neighbors, a stacked ensemble and rule induction."""
