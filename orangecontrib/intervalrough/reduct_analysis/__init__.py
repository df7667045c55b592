"""Cached reduct results and their Orange tables, for `EntropyReduct` and its widget."""
