"""Ranks, scalers, target transforms, outlier and duplicate detection, and row sampling."""
