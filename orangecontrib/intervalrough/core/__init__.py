"""Numerical code on NumPy arrays and frozen dataclasses. It imports neither Orange nor Qt."""
