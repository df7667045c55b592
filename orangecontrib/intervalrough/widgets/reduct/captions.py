"""The labels and captions of Entropy Reduct's Steps tab and α tab."""

from ...core.distances.similarity import MeasureName
from ...core.messages import format_names
from ...core.reducts.criteria import GranularEntropyCriterion
from ...core.reducts.result import Reduct
from ...reduct_analysis.comparison import ReductComparison
from ...reduct_analysis.step_tables import DEPENDENCY_COLUMN_NAME, StepTable
from ...utils.split_messages import format_split
from .messages import format_dependency_degree, format_empty_reason

STEP_TABLE_CHOICES = {
    "candidates": ("Candidates at each step", "The entropy if each attribute were added."),
    "neighborhoods": ("Similarity classes", "The rows that are similar to each row."),
    "similarity": ("Similarity matrix", "The degree of similarity of every two rows."),
    "approximations": ("Approximations and γ", "The rows that are, or may be, in each class."),
    "discernibility": ("Discernibility matrix", "The attributes that tell two rows apart."),
}


def format_measure_name(measure: MeasureName) -> str:
    """Return the short label of a similarity measure."""
    return "Rank" if measure == "rank" else measure.upper()


def _format_candidates_caption(reduct: Reduct) -> str:
    if not reduct.attributes:
        return f"The search made no step. {format_empty_reason(reduct)}"
    best = "highest" if reduct.entropy_name == GranularEntropyCriterion.entropy_name else "lowest"
    rule = f"The {best} wins"
    if reduct.settings.costs:
        rule = "The best gain for its cost wins"
    elif reduct.settings.is_predictive:
        rule += ", unless two attributes help only together"
    return (
        f"{reduct.entropy_name} in bits, if the candidate were added. With no attributes it is "
        f"{reduct.trace[0]:.4f}. {rule}, and a tie goes to the first column."
    )


def _format_similarity_caption(names_text: str, reduct: Reduct) -> str:
    threshold = "equal to 1" if reduct.alpha == 1 else f"above α = {reduct.alpha:g}"
    text = f"The degree of similarity on {names_text}. Two rows are similar if it is {threshold}, "
    text += "or if a value is missing (?)."
    if reduct.settings.mode == "covering":
        text += (
            " For sets, it is the share of the row's set that is in the column's, and the row's "
            "neighbourhood has the columns with 1."
        )
    return text


def format_step_caption(step_table: StepTable, reduct: Reduct) -> str:
    """Return what the table shows, or why there is none."""
    table, names_text = step_table.table, format_names(step_table.attributes)
    if table is None:
        return step_table.error_message
    if step_table.kind == "candidates":
        return _format_candidates_caption(reduct)
    if step_table.kind == "discernibility":
        criterion = " of an exact reduct" if reduct.settings.is_predictive else ""
        return (
            "The attributes that tell the column's row from the line's. A reduct has one from "
            f"every cell that lists any. A cell is blank if the aim{criterion} does not need the "
            "pair told apart, and ∅ if the classes differ and no attribute does."
        )
    if step_table.kind == "similarity":
        text = _format_similarity_caption(names_text, reduct)
    elif step_table.kind == "approximations":
        gamma = format_dependency_degree(table.get_column(DEPENDENCY_COLUMN_NAME)[-1])
        text = (
            f"On {names_text}, the dependency degree is γ = {gamma}. That is the share of the rows "
            "in a lower approximation, whose class is certain; each class adds its part. An upper "
            "approximation has the rows that may be in the class."
        )
    else:
        noun = (
            "covering neighbourhood" if reduct.settings.mode == "covering" else "similarity class"
        )
        text = f"Each row's {noun} on {names_text}, which includes the row itself."
        if len(table) < step_table.row_count:
            text += f" The first {len(table):,} of {step_table.row_count:,} rows are listed."
    if widths := [name for name in step_table.attributes if name in reduct.by_width]:
        text += f" Only the width is compared for {format_names(widths)}."
    return text


def format_comparison_caption(comparison: ReductComparison, row_count: int) -> str:
    """Return the caption of the α chart, for an input with `row_count` rows."""
    text = "The share of row pairs that the kept attributes tell apart."
    if plan := comparison.plan:
        split_text = format_split(plan.test_groups.kind, plan.test_groups.name)
        text = (
            f"Each learner was tested {split_text}, in {len(plan.folds):,} folds, selecting anew "
            "in each at tolerance 0."
        )
    if comparison.row_count < row_count:
        text += f" On {comparison.row_count:,} of the {row_count:,} rows."
    return f"{text} Click a point to use its settings."
