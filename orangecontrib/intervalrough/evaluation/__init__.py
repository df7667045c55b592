"""Cross-validation of learners against baselines, and the scores of a model on labeled rows."""
