"""The cache of reduct searches and their views."""

from typing import get_args

import pytest

from orangecontrib.intervalrough.core.reducts.settings import ReductSettings
from orangecontrib.intervalrough.reduct_analysis.cache import (
    AnalysisView,
    ReductAnalysis,
    ViewOptions,
)

from ..helpers.tables import make_classification_table

OPTIONS = ViewOptions(reduct_limit=10)


@pytest.mark.parametrize("view", get_args(AnalysisView))
def test_add_cached_views_restores_only_the_computed_view(view):
    analysis = ReductAnalysis(make_classification_table(40, 3))
    results = analysis.find_reduct(ReductSettings(), 0)
    expected = getattr(analysis.add_view(results, view, OPTIONS), view)

    restored = analysis.add_cached_views(results, OPTIONS)

    assert [name for name in get_args(AnalysisView) if getattr(restored, name)] == [view]
    assert getattr(restored, view) is expected


def test_add_cached_views_reuses_only_the_comparison_between_alphas():
    analysis = ReductAnalysis(make_classification_table(40, 3))
    for view in get_args(AnalysisView):
        analysis.add_view(analysis.find_reduct(ReductSettings(0.7), 0), view, OPTIONS)

    restored = analysis.add_cached_views(analysis.find_reduct(ReductSettings(0.5), 0), OPTIONS)

    assert [name for name in get_args(AnalysisView) if getattr(restored, name)] == ["comparison"]


def test_reduct_analysis_evicts_a_search_but_keeps_its_validation():
    analysis = ReductAnalysis(make_classification_table(40, 3))
    first = analysis.add_view(analysis.find_reduct(ReductSettings(0.7), 0), "validation", OPTIONS)
    analysis.add_view(analysis.find_reduct(ReductSettings(0.5), 0), "validation", OPTIONS)

    second = analysis.add_cached_views(analysis.find_reduct(ReductSettings(0.7), 0), OPTIONS)

    assert second.result is not first.result and second.validation is first.validation
