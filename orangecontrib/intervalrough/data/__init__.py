"""Data input: file formats, cell parsing, and construction of interval tables."""
