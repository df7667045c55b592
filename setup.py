from pathlib import Path

from setuptools import find_namespace_packages, setup

PACKAGE = "orangecontrib.intervalrough"
# Kept once, at the top of the checkout, and installed inside the package.
OUTSIDE = {f"{PACKAGE}.tutorials": "tutorials", f"{PACKAGE}.help": "doc/help"}

setup(
    name="Orange3-IntervalRough",
    version="0.3.0",
    description="Attribute reduction, prediction and rules for interval data, in Orange.",
    long_description=(Path(__file__).parent / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="GPL-3.0-or-later",
    keywords=["orange3 add-on", "interval data", "rough sets", "feature selection"],
    python_requires=">=3.11",  # as in Orange's standalone installers
    packages=[*find_namespace_packages(include=["orangecontrib.*"]), *OUTSIDE],
    package_dir={"": ".", **OUTSIDE},
    package_data={"": ["py.typed", "*.svg", "*.ows", "*.csv", "*.html", "images/*.png"]},
    # No floor may be above what the installers in tools/installers carry.
    install_requires=[
        "Orange3>=3.39",
        "orange-canvas-core",
        "orange-widget-base",
        "AnyQt",
        "beautifulsoup4>=4.10",
        "faust-cchardet",  # Beautiful Soup's encoding detector; compiled from source on 3.15
        "numpy",
        "openpyxl",
        "pandas",
        "pyqtgraph",
        "python-dateutil",
        "scikit-learn",
        "scipy>=1.11",
        "threadpoolctl",
        "xlrd",
    ],
    extras_require={
        "qt": ["PyQt6", "PyQt6-WebEngine"],
        "test": ["pytest", "pytest-qt", "pytest-xdist", "hypothesis", "markdown", "xlwt"],
        "lint": ["ruff", "mypy"],
        "benchmark": ["fuzzy-rough-learn==0.2.2"],
    },
    entry_points={
        "orange3.addon": [f"intervalrough = {PACKAGE}"],
        "orange.widgets": [f"Interval Rough = {PACKAGE}.widgets"],
        "orange.widgets.tutorials": [f"Interval Rough = {PACKAGE}.tutorials"],
        "orange.canvas.help": [f"html-index = {PACKAGE}.widgets:WIDGET_HELP_PATH"],
    },
)
