"""Cross-validation: groups, folds, metrics, baselines and paired comparisons."""
