"""The text of Entropy Reduct: choice labels, presets, the summary, captions and report notes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from Orange.data import Variable

from ...core.distances.similarity import SIMILARITY_MEASURES
from ...core.messages import conjugate_verb, format_count, format_names, join_with_and
from ...core.model_selection.groups import FOLD_COUNT
from ...core.model_selection.paired_comparison import ComparisonOutcome
from ...core.reducts.enumeration import Reducts
from ...core.reducts.regions import Regions
from ...core.reducts.result import Reduct
from ...core.reducts.settings import DEFAULT_SETTINGS
from ...core.reducts.stability import SUBSAMPLE_COUNT, SUBSAMPLE_FRACTION
from ...core.reducts.tuning import VALIDATION_SAMPLE_SIZE, SweepResult
from ...data.table.formatting import MARGIN_DIGITS, format_percent, format_prediction_error
from ...data.table.targets import get_target_variable
from ...reduct_analysis.cache import ReductResults
from ...reduction import EntropyReduct
from ...utils.split_messages import format_split
from ..utils.controls import EQUAL_PRIORS_TEXTS

MEASURE_CHOICES = {
    name: (measure.label, measure.description) for name, measure in SIMILARITY_MEASURES.items()
}
MODE_CHOICES = {
    "ivds": ("Explain the target (IVDS)", "Keep the attributes that tell about the target."),
    "ivis": (
        "Keep rows apart (IVIS)",
        "Keep the attributes that tell rows apart. Needs no target.",
    ),
    "covering": (
        "Coverings (Li & Yin)",
        "For attributes whose values are sets. Rows with a certain class stay certain.",
    ),
}
PRESERVE_CHOICES = {
    "prediction": (
        "Predict new rows",
        "Keep what best predicts each row's target from similar rows.",
    ),
    "entropy": (
        "Match the entropy (Dai)",
        "Keep the conditional entropy of all attributes, exactly.",
    ),
    "decisions": ("Keep possible classes", "Keep every row's set of possible classes, exactly."),
    "positive_region": (
        "Keep the positive region",
        "Rows with a certain class stay certain, as in Pawlak's reducts.",
    ),
}
_COMMON_PRESET_SETTINGS = {"automatic": False, "mode": "ivds", "tolerance": 0.0}
_DEFAULT_SIMILARITY = {"alpha": DEFAULT_SETTINGS.alpha, "measure": DEFAULT_SETTINGS.measure}
DAI_PRESET = "Exact reduct (Dai et al.)"
COVERING_PRESET = "Coverings (Li and Yin)"
CLASSICAL_PRESET = "Classical (Pawlak, α = 1)"
PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    "Best for prediction": (
        "A few attributes that predict the target well, and resist noise and typos.",
        {**_COMMON_PRESET_SETTINGS, **_DEFAULT_SIMILARITY, "preserve": DEFAULT_SETTINGS.preserve},
    ),
    DAI_PRESET: (
        "The paper's algorithm: a minimal set that separates exactly as all attributes do.",
        {**_COMMON_PRESET_SETTINGS, "alpha": 0.8, "measure": "rbd", "preserve": "entropy"},
    ),
    COVERING_PRESET: (
        "For attributes whose values are sets: a minimal set that keeps the positive region.",
        {**_COMMON_PRESET_SETTINGS, **_DEFAULT_SIMILARITY, "mode": "covering"},
    ),
    CLASSICAL_PRESET: (
        "Only equal values are similar: a minimal set that keeps the positive region.",
        {**_COMMON_PRESET_SETTINGS, "alpha": 1.0, "measure": "rbd", "preserve": "positive_region"},
    ),
}
"""The (tooltip, settings) of each preset button, by label."""
PREPROCESSOR_ONLY_MESSAGE = (
    "It has no data of its own. As a preprocessor, it chooses attributes anew for each model."
)
NO_DATA_MESSAGE = "Connect data to see a result. The Preprocessor output works without any."
SUMMARY_TOOLTIP = (
    f"Measured with Interval PNN in {FOLD_COUNT}-fold validation, choosing the attributes anew in "
    "each fold. Marked subjects, or later periods, are held out whole. To check other learners, "
    "use the Preprocessor output: Reduced Data has seen the test rows."
)
_COMPARISON_MESSAGES = {
    ComparisonOutcome.NOT_BETTER: " That does not beat {}.",
    ComparisonOutcome.NOT_SIGNIFICANT: " The lead over {} could be luck.",
    ComparisonOutcome.SMALL_EFFECT: " That is hardly better than {}.",
    ComparisonOutcome.LARGE_EFFECT: "",
}


def get_attribute_noun(reduct: Reduct) -> str:
    """Return the singular noun for the search's candidates, which omit excluded attributes."""
    return "allowed attribute" if reduct.settings.exclude else "attribute"


def format_empty_reason(reduct: Reduct) -> str:
    """Return `reduct.reason`, restricted to the allowed attributes if some are excluded."""
    return reduct.reason.replace("attribute", get_attribute_noun(reduct))


def _format_scores(validation: SweepResult, target: Variable, reduct: Reduct) -> str:
    """Return the cross-validated score and its baselines, worded as in Interval Validation."""
    [result] = validation.trials
    format_score: Callable[[float], str] = format_percent
    has_margin = not np.isnan(result.margin)  # NaN for a single test group
    margin_text = ""
    if validation.score == "error":
        format_score = partial(format_prediction_error, target)
        if has_margin:
            margin_text = f" (± {format_prediction_error(target, result.margin, MARGIN_DIGITS)})"
        predicate = f"are off by {format_score(result.quality)}{margin_text} on average"
    else:
        if has_margin:
            margin_text = f" (± {max(1, round(100 * result.margin))})"
        score_text = f"{format_score(result.quality)}{margin_text}"
        predicate = f"are right for {score_text} of the rows"
        if validation.score == "balanced accuracy":
            predicate = f"have a balanced accuracy of {score_text}"
    uses_all_attributes = len(reduct.attributes) == len(reduct.scores)
    full_label = "with all allowed" if reduct.settings.exclude else "with all"
    reference_scores = {
        full_label: None if uses_all_attributes else validation.baseline,
        "by guessing": validation.guessing,
        "by repeating the last period": validation.last_period,
    }
    reference_texts = [
        f"{format_score(score)} {label}"
        for label, score in reference_scores.items()
        if score is not None
    ]
    return f"{predicate}, against {join_with_and(reference_texts)}."


def _format_baseline_caveat(validation: SweepResult) -> str:
    """Return the message for the worst paired comparison with a baseline; "" for a large effect."""
    [result] = validation.trials
    comparisons = {
        "guessing": result.dummy_comparison,
        "repeating the last period": result.persistence_comparison,
    }
    outcomes = {
        baseline: comparison.outcome
        for baseline, comparison in comparisons.items()
        if comparison is not None
    }
    strongest_baseline = min(outcomes, key=outcomes.__getitem__)
    return _COMPARISON_MESSAGES[outcomes[strongest_baseline]].format(strongest_baseline)


def format_summary(results: ReductResults) -> str:
    """Return the headline: the reduct's size, and its validated score or what it preserves."""
    reduct, validation = results.result, results.validation
    size, attribute_count = len(reduct.attributes), len(reduct.scores)
    noun = get_attribute_noun(reduct)
    if not size:
        subject = "all allowed ones" if reduct.settings.exclude else "all"
        return f"No attribute was selected, so {subject} are kept. {format_empty_reason(reduct)}"
    size_text = f"{size} of {attribute_count:,} {noun}s"
    if size == attribute_count:
        size_text = f"The only {noun}" if size == 1 else f"All {attribute_count:,} {noun}s"
    if not reduct.settings.is_predictive:
        return _format_exact_summary(reduct, size_text)
    if validation is None or validation.baseline is None:
        return f"{size_text} {conjugate_verb('are', size)} kept."
    target = get_target_variable(results.reduced_data.domain)
    scores_text = _format_scores(validation, target, reduct)
    caveat = _format_baseline_caveat(validation)
    return f"With {size_text[0].lower()}{size_text[1:]}, predictions {scores_text}{caveat}"


def _format_exact_summary(reduct: Reduct, size_text: str) -> str:
    """Return the headline under an exact criterion. `size_text` is its grammatical subject."""
    size, attribute_count = len(reduct.attributes), len(reduct.scores)
    if reduct.consistent is None:  # the criterion uses no class
        predicate = f"{conjugate_verb('tell', size)} the rows apart"
    else:
        predicate = f"{conjugate_verb('separate', size)} the classes"
    if not reduct.exact:
        initial_entropy = reduct.trace[0]
        max_gain = initial_entropy - reduct.target_entropy or 1
        gain_text = format_percent((initial_entropy - reduct.entropy) / max_gain)
        verb = conjugate_verb("reach", size)
        text = f"{size_text} {verb} {gain_text} of the gain in entropy (approximate)."
    elif reduct.settings.keep:
        text = f"{size_text} {predicate} as well as all {attribute_count}, and include yours."
    elif size < attribute_count:
        text = f"{size_text} {predicate} as well as all {attribute_count} (an exact reduct)."
    elif reduct.consistent is False:
        verb = conjugate_verb("are", size)
        text = f"{size_text} {verb} kept, as none can be spared (an exact reduct)."
    else:
        text = f"{size_text} {predicate}, and none can be spared (an exact reduct)."
    if reduct.positive_region is None or reduct.consistent:
        return text
    return (
        f"The system is inconsistent at α = {reduct.alpha:g}: even with all "
        f"{get_attribute_noun(reduct)}s, the class is certain for "
        f"{format_percent(reduct.positive_region)} of the rows (the positive region; "
        f"γ = {format_dependency_degree(reduct.positive_region)}). {text}"
    )


def format_dependency_degree(gamma: float) -> str:
    """Return γ with two decimals, or with more if those would round it to 0 or 1."""
    return f"{gamma:.2f}" if not 0 < min(gamma, 1 - gamma) < 0.01 else f"{gamma:.6f}".rstrip("0")


def format_output_attributes(results: ReductResults) -> str:
    """Return a message that lists the attributes in the data outputs, or "" if there are none."""
    names_text = format_names(
        (format_attribute_name(results.result, name) for name in results.output_attributes), 12
    )
    if results.is_user_selected:
        return f"Sending your choice instead: {names_text}. The Preprocessor still searches afresh."
    return f"Kept: {names_text}." if names_text else ""


def format_search_notes(results: ReductResults, is_automatic: bool) -> list[str]:
    """Return messages on attributes added after the search, and on tuned α and tolerance."""
    reduct, notes = results.result, []
    if reduct.added and not results.is_user_selected:
        notes.append(
            "A second test, which needs fewer rows than the search in the chart, added "
            f"{format_names(reduct.added)}."
        )
    if is_automatic and not reduct.settings.is_predictive:
        notes.append(f"Automatic chose α = {reduct.alpha:g} and tolerance {reduct.tolerance:g}.")
    return notes


def format_details(results: ReductResults, is_automatic: bool) -> str:
    """Return the text below the headline: the output attributes, the notes and the split."""
    messages = [format_output_attributes(results), *format_search_notes(results, is_automatic)]
    if results.consistent_alpha is not None:
        messages.append(
            "Even at α = 1, some rows of different classes cannot be told apart."
            if np.isnan(results.consistent_alpha)
            else f"The system is consistent at α = {results.consistent_alpha:g}."
        )
    if results.output_attributes and results.validation and results.validation.split:
        split_text = format_split(results.validation.split, results.validation.group_name)
        messages.append(f"The model was checked {split_text}.")
    return " ".join(filter(None, messages))


def format_validation_method(results: ReductResults) -> str:
    """Return the report's note on whether and how the result was cross-validated."""
    if not results.result.settings.is_predictive:
        return "This describes the rows at hand, and was not checked on others."
    if results.validation is None or results.validation.split is None:
        return "It has not been checked on other rows."
    split_text = format_split(results.validation.split, results.validation.group_name)
    return (
        f"Interval PNN was tested {split_text}, in up to {FOLD_COUNT} rounds. The "
        "attributes were chosen anew in each round. The figure after ± is a 95% margin."
    )


def format_attribute_name(reduct: Reduct, name: str) -> str:
    """Return `name`, with a suffix if the search used the attribute's width."""
    return f"{name} (by its width)" if name in reduct.by_width else name


def format_dropped_rows(reduct: Reduct) -> str:
    """Return a message on the rows that the search dropped or did not sample, or ""."""
    count_texts = [
        f"{format_count(count, 'row')} {cause}"
        for cause, count in (
            ("with no target value", reduct.missing_target_count),
            ("with no values", reduct.empty_row_count),
            ("that repeat others", reduct.copies),
        )
        if count
    ]
    messages = [f"Left out: {' and '.join(count_texts)}."] if count_texts else []
    if reduct.sampled_rows:
        messages.append(f"The search judged a sample of {reduct.sampled_rows:,} rows.")
    return " ".join(messages)


def format_reducts_caption(reducts: Reducts, search_result: Reduct) -> str:
    """Return the caption of the enumerated `reducts`: their count, completeness and core."""
    superlative = "cheapest" if search_result.settings.costs else "smallest"
    text = ""
    if search_result.settings.is_predictive:
        text = (
            "The result above says what predicts new rows. This list answers another question: "
            "which sets tell the classes of these very rows apart exactly as all "
            f"{get_attribute_noun(search_result)}s do. "
        )
    if reducts.complete and len(reducts.core) == len(search_result.scores):
        return f"{text}No attribute can be spared for that, so the only reduct has them all."
    count_text = format_count(len(reducts), "reduct")
    if reducts.complete:
        text += f"{count_text}; the list is complete, {superlative} first."
    else:
        text += f"{count_text} listed; the list is not complete. The first is "
        text += f"{'' if reducts.smallest_proven else 'not '}proven {superlative}."
    if not reducts.core:
        return f"{text} No attribute is in all of them, so the core is empty."
    return f"{text} Core: {format_names(reducts.core, 8)}, which every one of them needs."


def format_stability_caption(row_count: int) -> str:
    """Return the caption of the stability selection chart, for an input with `row_count` rows."""
    population = "the rows"
    if row_count > VALIDATION_SAMPLE_SIZE:
        population = f"{VALIDATION_SAMPLE_SIZE:,} sampled rows"
    return (
        f"The search, repeated {SUBSAMPLE_COUNT} times on a random {SUBSAMPLE_FRACTION:.0%} of "
        f"{population} (whole subjects or stretches of time, if those are marked). "
        "Blue attributes are in the current result; one with a short bar is there by chance, "
        "or has a close substitute."
    )


def format_regions_caption(regions: Regions, is_predictive: bool) -> str:
    """Return the count of the boundary rows, or of the minority rows if `is_predictive`.

    Without classes, it counts the rows that are alone in their neighborhood.
    """
    row_count = int((regions.neighborhood_sizes > 0).sum())
    if regions.consistent is None:
        singleton_count = int((regions.neighborhood_sizes == 1).sum())
        return (
            f"With the kept attributes, {singleton_count:,} of {row_count:,} rows are similar to "
            "no other. To list doubtful rows, the target must be classes."
        )
    if is_predictive:
        group_suffix = {
            "rows": "",
            "subjects": " of other subjects",
            "time": " of other stretches of time",
        }[regions.group_kind]
        return (
            f"For {len(regions.minority_rows):,} of {row_count:,} rows, another class is more "
            f"common than their own among the similar rows{group_suffix}. The first may have a "
            "wrong label, or differ in something that the kept attributes do not show."
        )
    return (
        f"With the kept attributes, {len(regions.boundary_rows):,} of {row_count:,} rows are "
        "similar to a row of another class. Those with the least agreement come first."
    )


def format_approximation_sizes(regions: Regions, class_names: Sequence[str]) -> str:
    """Return the sizes of the lower and upper approximations of the first eight classes."""
    class_texts = [
        f"{class_names[code]} is certain for {format_count(lower_size, 'row')} and possible for "
        f"{upper_size:,}"
        for code, lower_size, upper_size in zip(
            regions.class_codes,
            regions.lower_approximation_sizes,
            regions.upper_approximation_sizes,
            strict=True,
        )
    ]
    return "; ".join(class_texts[:8]) + "."


def format_approximations_tooltip(regions: Regions, reduct: Reduct) -> str:
    """Return the tooltip of the approximation sizes, with the decision system's consistency."""
    consistency = "consistent" if regions.consistent else "inconsistent"
    return (
        f"The lower and upper approximations. With all {get_attribute_noun(reduct)}s, the system "
        f"is {consistency}."
    )


def format_settings(reducer: EntropyReduct) -> list[tuple[str, object]]:
    """Return the (label, value) report items of the parameters that are set and apply."""
    costs_text = ", ".join(f"{name} {cost:g}" for name, cost in (reducer.costs or {}).items())
    items = {
        "Mode": MODE_CHOICES[reducer.mode][0],
        "Aim": reducer.mode == "ivds" and PRESERVE_CHOICES[reducer.preserve][0],
        "Measure": MEASURE_CHOICES[reducer.measure][0],
        "α": str(reducer.alpha),  # as text, so that α = 0 is not filtered out
        "Tolerance": reducer.tolerance,
        "Always keep": ", ".join(reducer.keep),
        "Never use": ", ".join(reducer.exclude),
        "Costs": costs_text,
        "At most": reducer.max_attributes,
        EQUAL_PRIORS_TEXTS[0]: reducer.equal_priors and "yes",
    }
    return [(label, value) for label, value in items.items() if value]
