"""Similarity measures, distance definitions, fitted distances and distance matrices."""
