"""The import layers, the declared dependencies and the documentation."""

import ast
import doctest
import re
import sys
from xml.etree import ElementTree

import pytest

from orangecontrib.intervalrough.core import limits
from tools import build_help

from .helpers.paths import PROJECT_DIRECTORY, TUTORIALS_DIRECTORY

PACKAGE = PROJECT_DIRECTORY / "orangecontrib" / "intervalrough"
# Each layer may import those before it. "" is the Orange layer.
LAYERS = [
    *("core", "core.preprocessing", "core.model_selection", "core.stats", "core.distances"),
    *("core.neighborhoods", "core.estimators", "core.inspection", "core.reducts"),
    *("core.multicriteria", "core.forecasting"),
    *("data.cells", "data.parsing", "data.table", "data.derived", "data.domain_conversion"),
    *("data.formats", "data.pairing", "data.aggregation", "data.lags", "data.files", "data"),
    *("utils", "matching", "summary", "explanation", "serialization", "base", "rule_learner"),
    *("learners", "evaluation", "reduct_analysis", "forecasting", "", "widgets"),
]
CORE_LIBRARIES = {"numpy", "scipy", "sklearn", "threadpoolctl", *sys.stdlib_module_names}
DISTRIBUTIONS = {
    "Orange": "Orange3",
    "orangecanvas": "orange-canvas-core",
    "orangewidget": "orange-widget-base",
    "dateutil": "python-dateutil",
    "bs4": "beautifulsoup4",
    "sklearn": "scikit-learn",
}
INDIRECTLY_USED = {"faust-cchardet"}  # imported by Beautiful Soup
QT_MODULES = ("AnyQt", "PyQt", "pyqtgraph", "Orange.widgets", "orangewidget", "orangecanvas")
MARKDOWN_PAGES = [
    *sorted(PROJECT_DIRECTORY.glob("*.md")),
    *sorted((PROJECT_DIRECTORY / "doc").rglob("*.md")),
]


def find_layer(parts):
    return next(name for name in (".".join(parts[:depth]) for depth in (2, 1, 0)) if name in LAYERS)


def iter_imports(path):
    """Yield each external module's name, and each internal module's path components."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level:
            yield [*path.relative_to(PACKAGE).parts[: -node.level], *(node.module or "").split(".")]
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_imports_follow_layer_order():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__main__.py"}:
        layer = find_layer(path.relative_to(PACKAGE).with_suffix("").parts)
        for imported in iter_imports(path):
            if isinstance(imported, list):
                assert LAYERS.index(find_layer(imported)) <= LAYERS.index(layer), (path, imported)
            elif layer.startswith("core"):
                assert imported.partition(".")[0] in CORE_LIBRARIES, (path, imported)
            else:
                forbidden_prefixes = ("orangecontrib", "PyQt", *QT_MODULES * (layer != "widgets"))
                assert not imported.startswith(forbidden_prefixes), (path, imported)


def test_setup_declares_every_imported_library():
    names = (name for path in PACKAGE.rglob("*.py") for name in iter_imports(path))
    libraries = {
        name.partition(".")[0] for name in names if isinstance(name, str)
    } - sys.stdlib_module_names
    required = (
        (PROJECT_DIRECTORY / "setup.py")
        .read_text()
        .partition("install_requires")[2]
        .partition("]")[0]
    )
    assert {DISTRIBUTIONS.get(name, name) for name in libraries} | INDIRECTLY_USED == set(
        re.findall(r'"([\w-]+)', required)
    )


def test_core_names_no_widget():
    widgets = "Interval Table|Select Columns|Data Sampler|Group By|Discretize"
    assert [
        path for path in PACKAGE.glob("core/**/*.py") if re.search(widgets, path.read_text("utf-8"))
    ] == []


@pytest.mark.slow
def test_scripting_examples_pass_doctest(monkeypatch):
    monkeypatch.chdir(TUTORIALS_DIRECTORY)
    text = (PROJECT_DIRECTORY / "doc" / "scripting.md").read_text("utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, "scripting", None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert result.attempted > 20 and not result.failed


@pytest.mark.parametrize("page", MARKDOWN_PAGES, ids=lambda page: page.name)
def test_markdown_links_resolve(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_help_pages_are_current_well_formed_and_complete(registry):
    help_directory, pages = PROJECT_DIRECTORY / "doc" / "help", build_help.render_pages()
    assert {path.name: path.read_text("utf-8") for path in help_directory.glob("*.html")} == pages
    for html in pages.values():
        for element in ElementTree.fromstring(html).iter():
            assert (help_directory / (element.get("href") or element.get("src") or "")).exists()
    links = ElementTree.fromstring(pages["index.html"]).findall(".//*[@id='widgets']//li/a")
    assert {link.text for link in links} == {
        widget.name for widget in registry.widgets("Interval Rough")
    }


def test_limits_page_lists_all_limits():
    text = (PROJECT_DIRECTORY / "doc" / "limits.md").read_text("utf-8")
    values = [
        value
        for name, value in vars(limits).items()
        if name.startswith("MAX_") and isinstance(value, int)
    ]
    assert values and [value for value in values if f"| {value:,} |" not in text] == []
