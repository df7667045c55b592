"""Entry points that choose between the exact and the predictive search."""

from ..dataset import IntervalDataset
from ..progress import progress_scope
from .exact_search import ExactSearch
from .predictive.search import PredictiveSearch
from .result import Reduct, count_dropped_rows
from .settings import ReductSettings
from .subset_evaluation import EmptyDatasetError

ReductSearch = ExactSearch | PredictiveSearch


def create_search(dataset: IntervalDataset, settings: ReductSettings) -> ReductSearch:
    """Return the search that `settings` selects, on the attributes that it does not exclude."""
    with progress_scope(0.2 if settings.is_predictive else 0.06):
        search_type = PredictiveSearch if settings.is_predictive else ExactSearch
        return search_type(settings.drop_excluded_attributes(dataset), settings)


def find_reduct(
    dataset: IntervalDataset, settings: ReductSettings, tolerance: float = 0.0
) -> Reduct:
    """Run one search. Unusable data gives an empty reduct, so that a fold never fails."""
    try:
        return create_search(dataset, settings).find_reduct(tolerance)
    except EmptyDatasetError as error:
        counts = count_dropped_rows(dataset, settings.uses_class(dataset))
        return Reduct(settings=settings, tolerance=tolerance, empty_reason=error.reason, **counts)
