"""The text of a cross-validation result, for non-specialists: verdict, scores and method."""

from dataclasses import dataclass

import numpy as np

from ..core.dataset import AttributeKind
from ..core.messages import format_count, format_names, join_with_and
from ..core.model_selection.paired_comparison import ComparisonOutcome, PairedComparison
from ..data.table.formatting import (
    MARGIN_DIGITS,
    format_interval,
    format_number,
    format_percent,
    format_prediction_error,
)
from ..utils.split_messages import format_split
from .score_table import (
    ACCURACY,
    BALANCED_ACCURACY,
    DUMMY_BASELINE_NAME,
    LOG_LOSS,
    MEAN_ABSOLUTE_ERROR,
    MEDIAN_ABSOLUTE_ERROR,
    PERSISTENCE_BASELINE_NAME,
    SEASONAL_BASELINE_NAME,
    MetricInfo,
    ModelScores,
    NewValueScores,
    ScoreTable,
    TargetLeakage,
)
from .splits import ValidationPlan

_BASELINE_PHRASES = {
    DUMMY_BASELINE_NAME: "guessing",
    PERSISTENCE_BASELINE_NAME: '"the same as last period"',
    SEASONAL_BASELINE_NAME: "the seasonal naive forecast",
}
_SCORE_PHRASE_TEMPLATES = {
    ACCURACY: "is right for {} of the rows",
    BALANCED_ACCURACY: "has a balanced accuracy of {}",
    MEAN_ABSOLUTE_ERROR: "is off by {} on average",
}

_LEAKAGE_TEMPLATES = {
    "reproduces target": "{} alone reproduces the target.",
    "observed in one class": "{} is filled in for only one class.",
}
_BaselineComparisons = dict[ModelScores, PairedComparison]
"""The result of `ScoreTable.compare_with_baselines`."""


@dataclass(frozen=True)
class ValidationSummary:
    """The conclusion of a cross-validation in words. Its ``str`` has one message per line.

    Attributes
    ----------
    headline : str
        Whether the best learner is significantly better than the baselines.
    details : list of str
        The scores of the best learner and of the baselines, and the significance of its
        difference from the strongest baseline and from the second-best learner.
    warnings : list of str
        Sources of leakage that may bias the scores, and the errors of the learners that failed.
    """

    headline: str
    details: list[str]
    warnings: list[str]

    def __str__(self) -> str:
        return "\n".join([self.headline, *self.details, *self.warnings])


def format_score_difference(
    plan: ValidationPlan, metric: MetricInfo, value: float, digits: int = 3
) -> str:
    """Format a margin or a difference. That of a percentage is in points, with no percent sign."""
    if metric.value_format == "percent":
        return f"{100 * value:,.1f}" if value < 1e6 else format_number(100 * value)
    if metric.value_format == "decimal":
        return f"{value:.3f}"
    return format_prediction_error(plan.target_variable, value, digits)


def format_score(
    plan: ValidationPlan, metric: MetricInfo, value: float, margin: float = np.nan
) -> str:
    """Return text such as ``93.5% (± 2.1)``; "" if `value` is NaN."""
    if np.isnan(value):
        return ""
    if metric.value_format != "percent":
        text = format_score_difference(plan, metric, value)
    elif 0 <= value <= 1:
        text = format_percent(value, decimals=1)
    else:
        text = f"{format_score_difference(plan, metric, value)}%"
    return text + _format_margin_suffix(plan, metric, margin)


def _format_margin_suffix(plan: ValidationPlan, metric: MetricInfo, margin: float) -> str:
    if np.isnan(margin):
        return ""
    return f" (± {format_score_difference(plan, metric, margin, MARGIN_DIGITS)})"


def format_target_value(plan: ValidationPlan, value: np.ndarray, *, rounded: bool = True) -> str:
    """Format one row of `ModelScores.y_pred` or of `ValidationPlan.y_true`."""
    if plan.target.kind is AttributeKind.CATEGORY:
        return str(plan.class_var.values[int(value)])
    return format_interval(plan.target_variable, value[0], value[-1], rounded=rounded)


def format_failure_messages(failures: dict[str, str]) -> list[str]:
    """Return a message for each learner's name and error message."""
    return [f"{name} failed: {message}" for name, message in failures.items()]


def summarize_validation(
    score_table: ScoreTable,
    leakage: TargetLeakage | None = None,
    new_values: NewValueScores | None = None,
) -> ValidationSummary:
    """Return the verdict on the best learner."""
    comparisons = score_table.compare_with_baselines()
    details = [
        _format_best_learner_scores(score_table),
        _format_baseline_scores(score_table, comparisons),
        _format_secondary_scores(score_table),
    ]
    if len(score_table.learner_scores) > 1:
        details.append(_format_second_best_comparison(score_table))
    headline = _format_headline(score_table, comparisons)
    if new_values is not None and _differs_on_new_values(score_table, new_values):
        headline = _format_known_value_headline(score_table, new_values, headline)
        details.insert(1, _format_new_value_scores(score_table, new_values))
    if leakage is not None:
        names = format_names(leakage.kinds)
        headline += f" But {names} may give the target away."
        details.insert(0, _format_target_leakage(leakage))
    return ValidationSummary(
        headline,
        list(filter(None, details)),
        score_table.plan.leakage_warnings + format_failure_messages(score_table.failures),
    )


def _get_outcome(score_table: ScoreTable | None) -> ComparisonOutcome:
    """Return the worst outcome of the best learner against the baselines."""
    if score_table is None:
        return ComparisonOutcome.NOT_SIGNIFICANT
    return min(comparison.outcome for comparison in score_table.compare_with_baselines().values())


def _is_weaker_on_new_values(score_table: ScoreTable, new_values: NewValueScores) -> bool:
    new_outcome = max(_get_outcome(new_values.score_table), ComparisonOutcome.NOT_SIGNIFICANT)
    return _get_outcome(score_table) > new_outcome


def _differs_on_new_values(score_table: ScoreTable, new_values: NewValueScores) -> bool:
    """Return whether the headline or the stated margin would be false for new values."""
    if _is_weaker_on_new_values(score_table, new_values):
        return True
    if new_values.score_table is None:
        return False
    metric, best = score_table.primary_metric, score_table.best_learner
    new_score = new_values.score_table.best_learner.estimates[metric].value
    return abs(new_score - best.estimates[metric].value) > best.margins[metric]


def _format_known_value_headline(
    score_table: ScoreTable, new_values: NewValueScores, headline: str
) -> str:
    """Restrict the claim in `headline` to known values, unless it holds for new ones too."""
    name = new_values.feature_name
    if not _is_weaker_on_new_values(score_table, new_values):
        return headline
    if _get_outcome(new_values.score_table) is ComparisonOutcome.SMALL_EFFECT:
        return f"{headline[:-1]} for known values of '{name}', but hardly for new ones."
    baselines = " and ".join(_BASELINE_PHRASES[model.name] for model in score_table.baseline_scores)
    degree = " narrowly" if _get_outcome(score_table) is ComparisonOutcome.SMALL_EFFECT else ""
    return (
        f"{score_table.best_learner.name} is shown to beat {baselines}{degree} only for known "
        f"values of '{name}', not for new ones."
    )


def _format_new_value_scores(score_table: ScoreTable, new_values: NewValueScores) -> str:
    name, new_table = new_values.feature_name, new_values.score_table
    prefix = f"That holds for known values of '{name}'."
    if new_table is None:
        return f"{prefix} It could not be checked on new ones."
    metric, best = score_table.primary_metric, new_table.best_learner
    phrase = _SCORE_PHRASE_TEMPLATES[metric].format(
        _format_model_score(new_table, best, metric, best.margins[metric])
    )
    periods = " in known periods" if score_table.plan.test_groups.kind == "time" else ""
    return (
        f"{prefix} For new values of '{name}'{periods}, it {phrase}, against "
        f"{_format_model_score(new_table, new_table.dummy_baseline, metric)} by guessing."
    )


def _format_target_leakage(leakage: TargetLeakage) -> str:
    """Describe each suspected attribute, and state the result without them."""
    messages = []
    for kind, template in _LEAKAGE_TEMPLATES.items():
        if names := [name for name, actual in leakage.kinds.items() if actual == kind]:
            subject = f"Each of {format_names(names)}" if len(names) > 1 else format_names(names)
            messages.append(template.format(subject))
    pronoun = "them" if len(leakage.kinds) > 1 else "it"
    if (score_table := leakage.score_table) is not None:
        best = score_table.best_learner
        phrase = _format_score_phrase(score_table, best, best.margins[score_table.primary_metric])
        messages.append(f"Without {pronoun}, {best.name} {phrase}.")
    messages.append(f"Skip {pronoun} if known only after the outcome.")
    return " ".join(messages)


def _format_headline(score_table: ScoreTable, comparisons: _BaselineComparisons) -> str:
    """State the worst outcome of the best learner, and name the baselines that have it."""
    outcome = min(comparison.outcome for comparison in comparisons.values())
    phrases = [
        _BASELINE_PHRASES[baseline.name]
        for baseline, comparison in comparisons.items()
        if comparison.outcome is outcome
    ]
    if outcome is ComparisonOutcome.NOT_BETTER:
        return f"Nothing beats {' or '.join(phrases)}."
    if outcome is ComparisonOutcome.NOT_SIGNIFICANT:
        return f"No learner is shown to beat {' or '.join(phrases)}: the lead could be luck."
    if outcome is ComparisonOutcome.SMALL_EFFECT:
        return f"{score_table.best_learner.name} is hardly better than {' or '.join(phrases)}."
    return f"{score_table.best_learner.name} clearly beats {join_with_and(phrases)}."


def _format_model_score(
    score_table: ScoreTable, model: ModelScores, metric: MetricInfo, margin: float = np.nan
) -> str:
    return format_score(score_table.plan, metric, model.estimates[metric].value, margin)


def _format_score_phrase(
    score_table: ScoreTable, model: ModelScores, margin: float = np.nan
) -> str:
    """Return a predicate on the primary metric, such as "is off by 2.5 on average"."""
    metric = score_table.primary_metric
    score_text = _format_model_score(score_table, model, metric, margin)
    return _SCORE_PHRASE_TEMPLATES[metric].format(score_text)


def _format_best_learner_scores(score_table: ScoreTable) -> str:
    best, plan = score_table.best_learner, score_table.plan
    label = best.name if len(score_table.learner_scores) == 1 else f"The best learner, {best.name},"
    phrase = _format_score_phrase(score_table, best, best.margins[score_table.primary_metric])
    if plan.target.kind is AttributeKind.INTERVAL:
        phrase += " at each end of the range"
    messages = [f"{label} {phrase}."]
    if not score_table.is_classification:
        median_error = _format_model_score(score_table, best, MEDIAN_ABSOLUTE_ERROR)
        messages.append(f"For half of the rows, it is off by at most {median_error}.")
    split_phrase = format_split(plan.test_groups.kind, plan.test_groups.name)
    return " ".join([*messages, f"It was checked {split_phrase}."])


def _format_comparison(score_table: ScoreTable, comparison: PairedComparison) -> str:
    """Return text such as ``3.5 points (± 2.1)``."""
    plan, metric = score_table.plan, score_table.primary_metric
    text = format_score_difference(plan, metric, comparison.score_difference)
    if metric.value_format == "percent":
        text += " points"
    return text + _format_margin_suffix(plan, metric, comparison.margin)


def _format_baseline_scores(score_table: ScoreTable, comparisons: _BaselineComparisons) -> str:
    """State each baseline's score, the strongest last, and then the difference from that."""
    messages = [
        f"{_format_baseline_label(score_table, model)} {_format_score_phrase(score_table, model)}."
        for model in reversed(comparisons)
    ]
    comparison = next(iter(comparisons.values()))
    if comparison.outcome is not ComparisonOutcome.NOT_BETTER:
        conclusion = "is more than luck" if comparison.is_significant else "could be luck"
        difference = _format_comparison(score_table, comparison)
        messages.append(f"The lead of {difference} over that {conclusion}.")
    return " ".join(messages)


def _format_baseline_label(score_table: ScoreTable, baseline: ModelScores) -> str:
    plan, y_pred = score_table.plan, baseline.y_pred
    if baseline.name == SEASONAL_BASELINE_NAME:
        return f"Repeating the target of {score_table.seasonal_lag_text} earlier (seasonal naive)"
    if baseline is not score_table.dummy_baseline:
        assert plan.periods is not None
        if plan.periods.horizon == 1:
            return "Repeating the last period"
        return f"Repeating what was known {plan.periods.horizon} periods earlier"
    if (y_pred != y_pred[0]).any():
        return f"Guessing the {_format_baseline_statistic(score_table)} so far"
    text = format_target_value(plan, y_pred[0])
    return (
        f"Always guessing '{text}'" if score_table.is_classification else f"Always guessing {text}"
    )


def _format_baseline_statistic(score_table: ScoreTable) -> str:
    return "commonest class" if score_table.is_classification else "median"


def _format_secondary_scores(score_table: ScoreTable) -> str:
    """State what the primary metric of a classification hides; "" if there is nothing."""
    if not score_table.is_classification:
        return ""
    best, dummy = score_table.best_learner, score_table.dummy_baseline
    messages = []
    if score_table.primary_metric is BALANCED_ACCURACY:
        messages.append(
            "Balanced accuracy counts each class equally, as one has most of the rows. So each row "
            "got the class that is most likely relative to its frequency, as with 'Rare classes "
            "count equally'. Of all rows, that gets "
            f"{_format_model_score(score_table, best, ACCURACY)} right, and "
            f"guessing {_format_model_score(score_table, dummy, ACCURACY)}."
        )
    if (
        not score_table.compare_best_learner(dummy).is_significant
        and score_table.compare_best_learner(dummy, LOG_LOSS).is_significant
    ):
        messages.append("The learner's probabilities do tell a little more than guessing.")
    return " ".join(messages)


def _format_second_best_comparison(score_table: ScoreTable) -> str:
    second_best = score_table.rank_models(score_table.learner_scores)[1]
    comparison = score_table.compare_best_learner(second_best)
    if comparison.outcome is ComparisonOutcome.NOT_BETTER:
        return f"The next learner, {second_best.name}, scores the same."
    difference = _format_comparison(score_table, comparison)
    conclusion = "is more than luck" if comparison.is_significant else "could be luck"
    return f"The next learner, {second_best.name}, is {difference} behind, which {conclusion}."


def format_split_label(plan: ValidationPlan) -> str:
    """Return a short label for the split, such as "150 rows, in 5 folds"."""
    groups, fold_count = plan.test_groups, len(plan.folds)
    if groups.kind == "time":
        return f"Later periods of '{groups.name}'"
    if groups.kind == "subjects":
        subject_phrase = format_count(groups.group_count, "subject")
        return f"{subject_phrase} of '{groups.name}', in {fold_count} folds"
    return f"{format_count(len(plan.test_indices), 'row')}, in {fold_count} folds"


def format_method_messages(score_table: ScoreTable) -> list[str]:
    """Return messages on the folds, the margins, the baselines, and the data that was dropped."""
    plan = score_table.plan
    messages = _format_fold_messages(plan)
    if plan.periods is not None:
        determiner = "the same subject's" if plan.has_subjects else "the"
        message = (
            f'"The same as last period" repeats {determiner} last known target, and guesses where '
            "there is none."
        )
        if plan.periods.has_multirow_slots:
            statistic = _format_baseline_statistic(score_table)
            message += f" Of a period with several rows, it repeats the {statistic}."
        messages.append(message)
    if score_table.seasonal_lag_text:
        messages.append(
            "The target has a significant season. The seasonal naive forecast repeats the target "
            f"of {score_table.seasonal_lag_text} earlier or, if that is missing, the last known "
            "one at the same point of the season."
        )
    if names := [model.name for model in score_table.learner_scores if model.is_fitted_per_bound]:
        messages.append(f"Fitted to each bound of the range on its own: {format_names(names)}.")
    return messages + _format_data_messages(plan)


def _format_fold_messages(plan: ValidationPlan) -> list[str]:
    """Describe the folds, and the groups that the margins count."""
    groups, row_phrase = plan.test_groups, format_count(len(plan.test_indices), "row")
    if groups.kind == "time":
        fold_phrase = format_count(len(plan.folds), "stretch", "stretches")
        message = (
            f"The later {row_phrase} were cut by '{groups.name}' into {fold_phrase}, and each was "
            "predicted from the rows before it. The earliest rows were only learned from."
        )
        group_phrase = f"{format_count(groups.group_count, 'block')} of time, not rows"
    elif groups.kind == "subjects":
        message = (
            f"The {row_phrase} were dealt by '{groups.name}' into {len(plan.folds)} folds, and "
            "each fold was predicted from the others. A subject's rows stayed together."
        )
        group_phrase = f"{format_count(groups.group_count, 'subject')}, not rows"
    else:
        message = (
            f"The {row_phrase} were dealt into {len(plan.folds)} folds, and each fold was "
            "predicted from the others."
        )
        group_phrase = row_phrase
        if not groups.are_singletons:
            message += " Rows with equal features stayed together."
            group_phrase = format_count(groups.group_count, "different row")
    if groups.group_count < 2:
        return [message, "That is too little to give a margin."]
    return [message, f"A margin (±) is a 95% confidence interval, and counts {group_phrase}."]


def _format_data_messages(plan: ValidationPlan) -> list[str]:
    """Describe the withheld features, the dropped rows and the use of row weights."""
    messages = []
    if plan.withheld_features:
        messages.append(
            f"The learners did not get {format_names(plan.withheld_features)}: a subject or a time "
            "is no feature."
        )
    if plan.missing_target_count:
        messages.append(
            f"Left out: {format_count(plan.missing_target_count, 'row')} with no target."
        )
    if plan.missing_time_count:
        messages.append(f"Left out: {format_count(plan.missing_time_count, 'row')} with no time.")
    if plan.data.has_weights():
        messages.append("The learners got the row weights. In the scores, each row counts once.")
    return messages
