"""Parsers for cells and headers: numbers, ranges, units, dates, sets and bound markers."""
