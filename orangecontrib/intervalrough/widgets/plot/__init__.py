"""The data, geometry and graphics of Interval Plot."""
