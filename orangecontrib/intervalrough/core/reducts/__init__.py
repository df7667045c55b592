"""Rough-set attribute reduction: criteria, searches, enumeration, tuning and stability."""
