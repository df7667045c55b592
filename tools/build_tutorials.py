"""Regenerate the tutorial workflows and their data files: python -m tools.build_tutorials"""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from orangewidget.settings import set_widget_settings_dir_components

from .tutorial_data import TUTORIALS_DIRECTORY, write_cancer_files, write_forecast_files
from .workflow_builder import WorkflowBuilder

_WEATHER_CREDIT = (
    " Data: Seattle's daily weather in 2012–2015, by NOAA, public domain, as in vega_datasets."
)
_CANCER_CREDIT = (
    " Data: Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian; "
    "UCI Machine Learning Repository, CC BY 4.0."
)
# The settings of Dai et al.
_EXACT_REDUCT_SETTINGS = {"alpha": 0.8, "measure": "rbd", "preserve": "entropy"}


def _add_test_and_score(
    workflow: WorkflowBuilder, table: int, learners: Iterable[int], x: int, y: int
) -> int:
    """Add a Test & Score node that is linked to the nodes `table` and `learners`; return its id."""
    test_and_score = workflow.add_node("TestAndScore", x, y)
    workflow.add_link(table, test_and_score, input_name="train_data")
    for learner in learners:
        workflow.add_link(learner, test_and_score, "learner", "learner")
    return test_and_score


def build_attribute_selection_tutorial() -> WorkflowBuilder:
    """Return the tutorial on attribute selection inside cross-validation."""
    workflow = WorkflowBuilder(
        "Intervals 1: What matters?",
        "Select a few interval attributes, and score them without leakage." + _CANCER_CREDIT,
    )
    table = workflow.add_interval_source("breast_cancer.csv", "diagnosis", 50, 230)
    reduct = workflow.add_node("EntropyReduct", 310, 130)
    plot = workflow.add_node("IntervalPlot", 520, 60)
    learners = [
        workflow.add_node(widget_name, 310, 300 + 95 * index)
        for index, widget_name in enumerate(("IntervalKernel", "IntervalKNN", "IntervalPNN"))
    ]
    test_and_score = _add_test_and_score(workflow, table, learners, 490, 230)
    workflow.add_link(table, reduct)
    workflow.add_link(reduct, plot, "reduced_data")
    workflow.add_link(reduct, test_and_score, "preprocessor", "preprocessor")
    matrix = workflow.add_node("ConfusionMatrix", 640, 230)
    workflow.add_link(test_and_score, matrix, "evaluations_results", "evaluation_results")
    workflow.add_annotation(
        "1. Each biopsy has ten measurements, as a mean and its error. Interval Table makes them intervals and sets the target.",
        x=15,
        y=300,
        width=230,
        line_count=5,
    )
    workflow.add_annotation(
        "2. Double-click Entropy Reduct to see which attributes are enough.",
        x=130,
        y=40,
        width=240,
        line_count=2,
    )
    workflow.add_annotation(
        "3. See the intervals that were kept.", x=570, y=35, width=125, line_count=3
    )
    workflow.add_annotation(
        "4. Test & Score gets all the data and the Preprocessor, so each fold selects its own attributes. With Reduced Data, the test rows would leak into the selection.",
        x=450,
        y=310,
        width=255,
        line_count=6,
    )
    workflow.add_annotation(
        "5. Start with Interval Kernel Model, which is usually the most accurate. KNN and PNN are the learners of Dai's paper.",
        x=15,
        y=430,
        width=230,
        line_count=5,
    )
    return workflow


def build_worked_example_tutorial() -> WorkflowBuilder:
    """Return the tutorial on the steps of Example 2 of Dai et al."""
    workflow = WorkflowBuilder(
        "Intervals 2: Dai's worked example",
        "Example 2 of Dai et al., step by step. The table is reconstructed from the figures "
        "that the paper prints.",
    )
    table = workflow.add_interval_source("worked_example.csv", "d", 70, 230)
    reduct = workflow.add_node(
        "EntropyReduct", 360, 230, open_page="Steps", keep_steps=True, **_EXACT_REDUCT_SETTINGS
    )
    workflow.add_link(table, reduct)
    titles_by_output = {
        "steps": "The table from Steps",
        "scores": "Each attribute alone",
        "trace": "The trace",
        "annotated_data": "Regions",
        "reduced_data": "The reduct",
    }
    for index, (output_name, title) in enumerate(titles_by_output.items()):
        workflow.add_link(
            reduct, workflow.add_node("Table", 560, 50 + 95 * index, title), output_name
        )
    notes = (
        "1. Choose Similarity matrix, for a. The line of u1 has the paper's 0.6448, 0.9425 and so on. Those above α = 0.8 are similar.",
        "2. Choose Similarity classes. With a alone, that of u1 is {u1, u3, u4, u6, u7}, and with all attributes {u1, u6}.",
        "3. Choose Approximations and γ. With all attributes γ = 1, so the system is consistent.",
        "4. Choose Candidates at each step. The entropies are 3.9512, 2.9387 and 2.8113, so c wins. Then a and b tie at 0, and a comes first.",
        "5. The reduct is {c, a}. It has an attribute from every filled cell of the Discernibility matrix.",
    )
    for index, note in enumerate(notes):
        workflow.add_annotation(note, x=660, y=20 + 95 * index, width=320, line_count=4)
    workflow.add_annotation(
        "Eight rows, three intervals and the class d. Entropy Reduct has Dai's preset. Double-click it, and do 1 to 5 in its Steps tab.",
        x=40,
        y=310,
        width=330,
        line_count=4,
    )
    return workflow


def build_aggregation_tutorial() -> WorkflowBuilder:
    """Return the tutorial on aggregation, PCA and clustering."""
    workflow = WorkflowBuilder(
        "Intervals 3: What does the data look like? From daily weather to kinds of months",
        "Turn four years of daily readings into monthly ranges, map them, and find the seasons."
        + _WEATHER_CREDIT,
    )
    months = workflow.add_node(
        "AggregateIntervals", 190, 260, "Days to months", by=["date"], bounds="error"
    )
    workflow.add_link(
        workflow.add_file_node("seattle_weather.csv", 60, 260, "Daily weather"), months
    )
    workflow.add_link(
        months,
        workflow.add_node("IntervalPlot", 380, 50, "Over time", view="timeline", attr_y="temp"),
    )
    workflow.add_link(months, workflow.add_node("IntervalSummary", 380, 150))
    pca = workflow.add_node("IntervalPCA", 380, 260)
    distances = workflow.add_node("IntervalDistances", 520, 260)
    clusters = workflow.add_node(
        "HierarchicalClustering", 660, 260, linkage=4, selection_method=2, top_n=3
    )
    cluster_plot = workflow.add_node(
        "IntervalPlot",
        810,
        260,
        "Map of the months",
        attr_color="Cluster",
        attr_label="Group",
        opacity=12,
    )
    workflow.add_link(months, pca)
    workflow.add_link(pca, distances)
    workflow.add_link(distances, clusters, "distances", "distances")
    workflow.add_link(clusters, cluster_plot, "selected_data")
    workflow.add_annotation(
        "1. The 1,461 days become 48 months. Each range is a month's mean ± its standard error; temp runs from the usual low to the usual high.",
        x=15,
        y=340,
        width=270,
        line_count=5,
    )
    workflow.add_annotation(
        "2. The temperature's range rises and falls with the year.",
        x=450,
        y=30,
        width=300,
        line_count=2,
    )
    workflow.add_annotation(
        "3. Browse the months, and keep those whose temp is entirely above 10.",
        x=450,
        y=130,
        width=300,
        line_count=2,
    )
    workflow.add_annotation(
        "4. Two components sum up rain, temperature and wind.",
        x=320,
        y=340,
        width=170,
        line_count=4,
    )
    workflow.add_annotation(
        "5. Clustering finds three kinds of months. On the map, each month is a box in its cluster's colour.",
        x=590,
        y=340,
        width=280,
        line_count=4,
    )
    return workflow


def build_covering_tutorial() -> WorkflowBuilder:
    """Return the tutorial on covering reducts of set-valued attributes."""
    workflow = WorkflowBuilder(
        "Intervals 4: Sets of values, in covering mode",
        "Houses that several people rated, so that a cell holds a set of opinions. The table is "
        "constructed after Example 5.1 of Li and Yin.",
    )
    table = workflow.add_interval_source("houses.csv", "decision", 70, 200)
    reduct = workflow.add_node("EntropyReduct", 380, 200, mode="covering", keep_listing=True)
    workflow.add_link(table, reduct)
    workflow.add_link(reduct, workflow.add_node("Table", 620, 110, "All reducts"), "reducts")
    workflow.add_link(
        reduct, workflow.add_node("Table", 620, 290, "Doubtful houses"), "annotated_data"
    )
    workflow.add_annotation(
        "1. A cell such as {high, middle} becomes a set attribute.",
        x=50,
        y=280,
        width=210,
        line_count=3,
    )
    workflow.add_annotation(
        "2. Covering mode keeps what is needed for every certain decision to stay certain.",
        x=270,
        y=70,
        width=230,
        line_count=4,
    )
    workflow.add_annotation(
        "3. There are two reducts. Both have structure, which is therefore the core.",
        x=690,
        y=80,
        width=240,
        line_count=4,
    )
    workflow.add_annotation(
        "4. Houses in the boundary stay doubtful even with all attributes: the system is inconsistent.",
        x=690,
        y=260,
        width=240,
        line_count=4,
    )
    return workflow


def build_comparison_tutorial() -> WorkflowBuilder:
    """Return the tutorial on the experiment of Dai et al.: α by measure by learner."""
    workflow = WorkflowBuilder(
        "Intervals 5: Which is best? Compare measures and learners",
        "The experiment of Dai et al.: accuracy and reduct size for each α, measure and learner."
        + _CANCER_CREDIT,
    )
    table = workflow.add_interval_source("breast_cancer.csv", "diagnosis", 70, 200)
    reduct = workflow.add_node(
        "EntropyReduct",
        380,
        200,
        open_page="Choose α",
        keep_comparison=True,
        compared_measures=["rbd", "pd", "iu"],
        compared_learners=["pnn", "knn"],
        learner_distance="possible_degree",
        **_EXACT_REDUCT_SETTINGS | {"alpha": 0.97},
    )
    workflow.add_link(table, reduct)
    workflow.add_link(reduct, workflow.add_node("Table", 600, 200, "Results"), "comparison")
    workflow.add_annotation(
        "1. Double-click Entropy Reduct. Its Choose α tab compares the paper's three measures and two learners. Each fold selects its own attributes.",
        x=230,
        y=60,
        width=320,
        line_count=5,
    )
    workflow.add_annotation(
        "2. RBD drops attributes only from α = 0.9 on, and PD and IU at a much lower α. Click a point to use its measure and its α.",
        x=250,
        y=280,
        width=290,
        line_count=5,
    )
    workflow.add_annotation(
        "3. The same figures as a table, with their margins. Link Save Data to export it.",
        x=660,
        y=170,
        width=230,
        line_count=4,
    )
    workflow.add_annotation(
        "For a small table of your own, choose Leave one out, as the paper does.",
        x=20,
        y=280,
        width=200,
        line_count=5,
    )
    return workflow


def build_prediction_tutorial() -> WorkflowBuilder:
    """Return the tutorial on training, saving, and prediction from a raw file."""
    workflow = WorkflowBuilder(
        "Intervals 6: What will happen? Train, save and predict",
        "A model remembers how its intervals were made, so it predicts from a raw file."
        + _CANCER_CREDIT,
    )
    table = workflow.add_interval_source(
        "biopsies_known.csv", "diagnosis", 70, 220, title="Known biopsies"
    )
    reduct = workflow.add_node("EntropyReduct", 200, 90)
    learner = workflow.add_node("IntervalKernel", 420, 160)
    predictions = workflow.add_node("IntervalPredictions", 660, 300)
    workflow.add_link(table, learner)
    workflow.add_link(reduct, learner, "preprocessor", "preprocessor")
    workflow.add_link(learner, workflow.add_node("SaveModel", 660, 90), "model", "model")
    workflow.add_link(learner, predictions, "model", "model")
    workflow.add_link(table, predictions, input_name="training_data")
    workflow.add_link(
        workflow.add_file_node("biopsies_new.csv", 420, 370, "New biopsies"), predictions
    )
    workflow.add_annotation(
        "1. Cells such as 17.99 +/- 1.095 become intervals. The learner selects attributes, and then fits.",
        x=40,
        y=300,
        width=250,
        line_count=4,
    )
    workflow.add_annotation(
        "2. Save the model here. In another workflow, Load Model takes the place of everything on the left.",
        x=730,
        y=60,
        width=220,
        line_count=5,
    )
    workflow.add_annotation(
        "3. The new file needs the same column names, and no Interval Table. Select a row to see why it got its answer.",
        x=730,
        y=270,
        width=220,
        line_count=5,
    )
    return workflow


def build_rules_tutorial() -> WorkflowBuilder:
    """Return the tutorial on rule induction and per-row explanations."""
    workflow = WorkflowBuilder(
        "Intervals 7: What decides it? Rules, and why this row",
        "Say in plain sentences what decides the diagnosis, and which rules apply to a new row."
        + _CANCER_CREDIT,
    )
    table = workflow.add_interval_source(
        "biopsies_known.csv", "diagnosis", 60, 310, title="Known biopsies"
    )
    reduct = workflow.add_node("EntropyReduct", 110, 130)
    learner = workflow.add_node("IntervalRules", 320, 130, selection=[0])
    plot = workflow.add_node("IntervalPlot", 640, 50)
    predictions = workflow.add_node("IntervalPredictions", 640, 300)
    workflow.add_link(reduct, learner, "preprocessor", "preprocessor")
    workflow.add_link(table, learner)
    workflow.add_link(table, plot)
    workflow.add_link(learner, plot, "selected_rows", "data_subset")
    _add_test_and_score(workflow, table, [learner], 640, 175)
    workflow.add_link(learner, predictions, "model", "model")
    workflow.add_link(table, predictions, input_name="training_data")
    workflow.add_link(
        workflow.add_file_node("biopsies_new.csv", 420, 420, "New biopsies"), predictions
    )
    workflow.add_annotation(
        "1. With the Preprocessor, the rules use only the attributes that matter. Double-click Interval Rules to read them.",
        x=15,
        y=5,
        width=330,
        line_count=3,
    )
    workflow.add_annotation(
        "2. The rows of the rule that you select are filled in here.",
        x=710,
        y=25,
        width=240,
        line_count=3,
    )
    workflow.add_annotation(
        "3. This is the accuracy to expect of all the rules together.",
        x=710,
        y=150,
        width=240,
        line_count=3,
    )
    workflow.add_annotation(
        "4. Select a new biopsy to see the rules that it meets, and the known biopsies that are most like it.",
        x=710,
        y=275,
        width=240,
        line_count=4,
    )
    return workflow


def build_forecast_tutorial() -> WorkflowBuilder:
    """Return the tutorial on Interval Forecast, and on forecasting with lagged features."""
    workflow = WorkflowBuilder(
        "Intervals 8: What will happen? Predict a range",
        "Forecast next week's lowest and highest temperatures from a file of daily readings."
        + _WEATHER_CREDIT,
    )
    source = workflow.add_file_node("seattle_weather.csv", 50, 130, "Daily weather")
    forecast = workflow.add_node("IntervalForecast", 310, 130)
    workflow.add_link(source, forecast)
    workflow.add_link(forecast, workflow.add_node("Table", 470, 130, "Next week"), "forecast")
    table = workflow.add_node("IntervalTable", 180, 340, edits={"target": "temp"})
    lags = workflow.add_node("IntervalLags", 310, 340)
    learner = workflow.add_node("IntervalKernel", 470, 290)
    validation = workflow.add_node("IntervalValidation", 620, 240)
    predictions = workflow.add_node("IntervalPredictions", 620, 380)
    plot = workflow.add_node("IntervalPlot", 760, 470, "Tomorrow", view="timeline")
    workflow.add_link(source, table)
    workflow.add_link(table, lags)
    for sink in learner, validation, plot:
        workflow.add_link(lags, sink)
    workflow.add_link(learner, validation, "learner", "learner")
    workflow.add_link(learner, predictions, "model", "model")
    workflow.add_link(lags, predictions, "next_periods")
    workflow.add_link(predictions, plot, "predictions", "forecast")
    for text, x, y, width, line_count in (
        (
            "1. Open Interval Forecast. It pairs temp_min and temp_max, finds the yearly season, and says whether it beats 'the same as today'.",
            110,
            10,
            330,
            4,
        ),
        (
            "2. The next seven days, each with its 90% prediction interval. That is all that a forecast needs.",
            530,
            90,
            250,
            3,
        ),
        (
            "3. Do rain and wind help too? Interval Lags puts the days before beside each day, for any learner.",
            30,
            420,
            260,
            4,
        ),
        ("4. The learner is checked on later days.", 680, 220, 130, 3),
        ("5. Its forecast is drawn after the history.", 420, 480, 280, 2),
    ):
        workflow.add_annotation(text, x, y, width, line_count)
    return workflow


def build_validation_tutorial() -> WorkflowBuilder:
    """Return the tutorial on cross-validation against a baseline."""
    workflow = WorkflowBuilder(
        "Intervals 9: How good is it?",
        "Check learners on rows that they have not seen, against guessing." + _CANCER_CREDIT,
    )
    table = workflow.add_interval_source("breast_cancer.csv", "diagnosis", 70, 60)
    validation = workflow.add_node("IntervalValidation", 480, 160)
    workflow.add_link(table, validation)
    for index, widget_name in enumerate(("IntervalKernel", "IntervalKNN", "IntervalRules")):
        workflow.add_link(
            workflow.add_node(widget_name, 200, 170 + 95 * index), validation, "learner", "learner"
        )
    matrix = workflow.add_node("ConfusionMatrix", 700, 110)
    workflow.add_link(validation, matrix, "evaluation_results", "evaluation_results")
    workflow.add_link(
        validation, workflow.add_node("Table", 700, 230, "Selected rows"), "selected_data"
    )
    workflow.add_annotation(
        "1. The learners need no data. Orange's own can be linked too.",
        x=10,
        y=220,
        width=130,
        line_count=5,
    )
    workflow.add_annotation(
        "2. Open this and read the verdict: how good the best learner is, and whether it really beats the next.",
        x=380,
        y=240,
        width=220,
        line_count=5,
    )
    workflow.add_annotation(
        "3. Select the worst rows there, and look at them here.",
        x=630,
        y=300,
        width=180,
        line_count=3,
    )
    return workflow


def build_matching_tutorial() -> WorkflowBuilder:
    """Return the tutorial on multi-criteria ranking."""
    workflow = WorkflowBuilder(
        "Intervals 10: What fits?",
        "Rank the months by how well their weather suits a hike, and see which just miss."
        + _WEATHER_CREDIT,
    )
    months = workflow.add_node(
        "AggregateIntervals", 200, 150, "Days to months", by=["date"], bounds="error"
    )
    workflow.add_link(
        workflow.add_file_node("seattle_weather.csv", 70, 150, "Daily weather"), months
    )
    hike_criteria = [
        ("temp", "stays within", "9 to 24", 2.0, False),
        ("wind", "is at most", "3.3", 1.0, False),
        ("precipitation", "is as low as possible", "", 1.0, False),
    ]
    hike_match = workflow.add_node(
        "IntervalMatch", 420, 70, "A month for a hike", criteria=hike_criteria
    )
    workflow.add_link(months, hike_match)
    workflow.add_link(
        hike_match, workflow.add_node("Table", 580, 70, "Ranked months"), "ranked_data"
    )
    case_criteria = [
        (name, "stays within", "", 1.0, False) for name in ("temp", "wind", "precipitation")
    ]
    outing_match = workflow.add_node(
        "IntervalMatch", 420, 270, "Months for each outing", criteria=case_criteria
    )
    workflow.add_link(months, outing_match)
    workflow.add_link(
        workflow.add_file_node("outings.csv", 200, 330, "Outings"), outing_match, input_name="cases"
    )
    workflow.add_annotation(
        "1. Each month has a range of temperature, wind and rain.",
        x=40,
        y=40,
        width=220,
        line_count=2,
    )
    workflow.add_annotation(
        "2. Open this to see the best months, and why the others miss. Change a limit, or tick Must.",
        x=350,
        y=130,
        width=330,
        line_count=3,
    )
    workflow.add_annotation(
        "3. Here the values are left empty, so each outing in the file gives its own limits.",
        x=500,
        y=245,
        width=230,
        line_count=3,
    )
    return workflow


TUTORIAL_BUILDERS = {
    "1-attributes-that-matter": build_attribute_selection_tutorial,
    "2-worked-example": build_worked_example_tutorial,
    "3-daily-weather": build_aggregation_tutorial,
    "4-coverings": build_covering_tutorial,
    "5-compare": build_comparison_tutorial,
    "6-predict": build_prediction_tutorial,
    "7-rules": build_rules_tutorial,
    "8-predict-a-range": build_forecast_tutorial,
    "9-validate": build_validation_tutorial,
    "10-what-fits": build_matching_tutorial,
}


def main(output_directory: Path = TUTORIALS_DIRECTORY) -> None:
    """Write all workflows and derived data files to `output_directory`."""
    write_cancer_files(output_directory)
    write_forecast_files(output_directory)
    for name, build_tutorial in TUTORIAL_BUILDERS.items():
        build_tutorial().save(output_directory / f"{name}.ows")


if __name__ == "__main__":
    # An empty settings directory keeps the user's stored settings from becoming the defaults.
    with TemporaryDirectory() as settings_directory:
        set_widget_settings_dir_components(settings_directory, "")
        main()
