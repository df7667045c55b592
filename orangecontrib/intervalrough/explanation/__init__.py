"""Explanation of predictions: novelty flags, neighbors, attribute contributions and rule text."""
