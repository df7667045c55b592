"""Interval tables in Orange: their tags and schema, conversion to and from arrays, formatting."""
