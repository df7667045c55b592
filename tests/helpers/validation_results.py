"""Accessors for the result of `validate_intervals`."""


def get_score(validation, model_name, column_name):
    """Return one cell of `validation.scores`."""
    row = validation.scores.metas[:, 0].tolist().index(model_name)
    return validation.scores.get_column(column_name)[row]


def get_test_folds(validation):
    """Return the row indices that each fold tests."""
    return [validation.results.row_indices[fold] for fold in validation.results.folds]


def get_baseline_outcomes(validation):
    """Return (baseline name, outcome) for the best learner, the strongest baseline first."""
    comparisons = validation.score_table.compare_with_baselines()
    return [(baseline.name, comparison.outcome) for baseline, comparison in comparisons.items()]
