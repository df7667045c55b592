"""Model-agnostic inspection: conformal intervals, novelty detection and feature importance."""
