"""A writer of Orange workflow (.ows) files, for the tutorials and the compatibility tests.

A workflow saved from the canvas contains absolute paths and opens with a warning; these do not.
"""

import base64
import pickle
from ast import literal_eval
from importlib import import_module
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from Orange.widgets.widget import OWWidget
from orangewidget.utils.filedialogs import RecentPath

_ADDON_PACKAGE = "orangecontrib.intervalrough.widgets"
# The subpackage of `Orange.widgets` for each of Orange's widgets that a workflow may use.
_ORANGE_SUBPACKAGES = {
    "File": "data",
    "Table": "data",
    "TestAndScore": "evaluate",
    "ConfusionMatrix": "evaluate",
    "SaveModel": "model",
    "LogisticRegression": "model",
    "RandomForest": "model",
    "HierarchicalClustering": "unsupervised",
}
# Stratified cross-validation. `n_folds` is an index into the widget's list, and 2 means five folds.
_TEST_AND_SCORE_SETTINGS = {"resampling": 0, "n_folds": 2, "cv_stratified": True}
# Every supported Orange reads this version of File's settings. Later versions have no
# `recent_paths`, so the widget would open iris.
_FILE_SETTINGS_VERSION = 1


class WorkflowBuilder:
    """Builds the XML of one workflow. `x` and `y` are canvas coordinates; nodes are integer ids."""

    def __init__(self, title: str, description: str = "") -> None:
        self._root = Element("scheme", version="2.0", title=title, description=description)
        self._nodes, self._links, self._annotations, _, self._node_properties = (
            SubElement(self._root, tag)
            for tag in ("nodes", "links", "annotations", "thumbnail", "node_properties")
        )
        self._widget_classes: list[Any] = []

    def add_node(self, widget_name: str, x: int, y: int, title: str = "", **settings: Any) -> int:
        """Add the widget of class ``OW<widget_name>`` with `settings`, and return its node id."""
        node_id, is_addon = len(self._widget_classes), widget_name not in _ORANGE_SUBPACKAGES
        package = (
            _ADDON_PACKAGE if is_addon else f"Orange.widgets.{_ORANGE_SUBPACKAGES[widget_name]}"
        )
        module = import_module(f"{package}.ow{widget_name.lower()}")
        widget_class = getattr(module, f"OW{widget_name}")
        self._widget_classes.append(widget_class)
        SubElement(
            self._nodes,
            "node",
            id=str(node_id),
            name=widget_class.name,
            qualified_name=f"{widget_class.__module__}.{widget_class.__name__}",
            project_name="Orange3-IntervalRough" if is_addon else "Orange3",
            version="",
            title=title or widget_class.name,
            position=f"({x}, {y})",
        )
        # Orange takes an omitted setting from the user's last choice, so the defaults are stored.
        if is_addon:
            settings = _get_default_settings(widget_class) | settings
        elif widget_name == "TestAndScore":
            settings = _TEST_AND_SCORE_SETTINGS | settings
        version = _FILE_SETTINGS_VERSION if widget_name == "File" else widget_class.settings_version
        format_name, text = _serialize_settings(settings | {"__version__": version})
        attributes = {"node_id": str(node_id), "format": format_name}
        SubElement(self._node_properties, "properties", attributes).text = text
        return node_id

    def add_file_node(
        self,
        file_name: str,
        x: int,
        y: int,
        title: str = "",
        prefix: str = "basedir",
        file_format: str | None = None,
    ) -> int:
        """Add a File widget, and return its node id.

        `file_name` is relative to Orange's search path `prefix`; "basedir" is the workflow's own.
        """
        # The absolute path must not be empty, so it is a placeholder that never exists.
        path = RecentPath(f"{prefix}/{file_name}", prefix, file_name, file_format=file_format)
        return self.add_node("File", x, y, title, recent_paths=[path], source=0)

    def add_interval_source(
        self, file_name: str, target: str, x: int, y: int, **file_options: str
    ) -> int:
        """Add a File linked to an Interval Table with `target`, and return the latter's node id."""
        file_node = self.add_file_node(file_name, x, y, **file_options)
        table_node = self.add_node("IntervalTable", x + 130, y, edits={"target": target})
        self.add_link(file_node, table_node)
        return table_node

    def add_link(
        self, source: int, sink: int, output_name: str = "data", input_name: str = "data"
    ) -> None:
        """Link two nodes. The names are attributes of the widgets' `Outputs` and `Inputs`."""
        SubElement(
            self._links,
            "link",
            id=str(len(self._links)),
            source_node_id=str(source),
            sink_node_id=str(sink),
            source_channel=getattr(self._widget_classes[source].Outputs, output_name).name,
            sink_channel=getattr(self._widget_classes[sink].Inputs, input_name).name,
            enabled="true",
        )

    def add_annotation(
        self, text: str, x: int, y: int, width: int = 200, line_count: int = 5
    ) -> None:
        """Add a text box that is `width` pixels wide and `line_count` lines high."""
        attributes = {
            "rect": f"({x}, {y}, {width}, {18 * line_count + 10})",
            "font-size": "13",
            "id": str(len(self._annotations)),
            "type": "text/plain",
        }
        SubElement(self._annotations, "text", attributes).text = text

    def save(self, path: Path) -> Path:
        """Write the workflow to `path`, and return `path`."""
        indent(self._root)
        ElementTree(self._root).write(path, encoding="utf-8", xml_declaration=True)
        return path


def _get_default_settings(widget_class: Any) -> dict[str, Any]:
    """Return the defaults of the widget's settings, except schema-only and inherited ones."""
    return {
        name: setting.default
        for name, setting in widget_class.settingsHandler.provider.settings.items()
        if not (setting.schema_only or hasattr(OWWidget, name))
    }


def _serialize_settings(settings: dict[str, Any]) -> tuple[str, str]:
    """Return the format name and the text: a Python literal if possible, and else a pickle."""
    text = repr(settings)
    try:
        literal_eval(text)
    except (ValueError, SyntaxError):
        return "pickle", base64.b64encode(pickle.dumps(settings, protocol=4)).decode()
    return "literal", text
