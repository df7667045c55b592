"""Helpers for the public API: progress reporting, cancellation, error hints and split messages."""
