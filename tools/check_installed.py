"""Check that Orange discovers all parts of the installed add-on. check_install.sh runs this."""

import sys
from pathlib import Path
from xml.etree import ElementTree

from AnyQt.QtWidgets import QApplication
from Orange.canvas.config import Config
from orangecanvas.application.examples import workflows
from orangecanvas.help.manager import HelpManager
from orangecanvas.resources import icon_loader

import orangecontrib.intervalrough
from orangecontrib.intervalrough.widgets.utils.workflow_runner import discover_widgets

_PROJECT_DIRECTORY = Path(__file__).parents[1]


def main() -> None:
    """Assert that the widgets, icons, help pages and tutorials of the checkout are installed."""
    application = QApplication([])
    assert Path(orangecontrib.intervalrough.__file__).is_relative_to(sys.prefix)
    registry = discover_widgets()
    assert registry.widgets("Associate"), "the widgets of the add-on Associate are not discovered"
    widgets = registry.widgets("Interval Rough")
    assert len(widgets) == len(list(_PROJECT_DIRECTORY.glob("orangecontrib/*/widgets/ow*.py")))

    help_manager = HelpManager()
    help_manager.set_registry(registry)
    for description in [registry.category("Interval Rough"), *widgets]:
        assert icon_loader.from_description(description).find(description.icon), description.icon
    for widget in widgets:
        page = Path(help_manager.search({"id": widget.qualified_name}).toLocalFile())
        image_paths = [image.get("src") for image in ElementTree.parse(page).iter("img")]
        assert image_paths and all((page.parent / path).is_file() for path in image_paths), page

    example_names = {example.resource for example in workflows(Config())}
    assert example_names >= {path.name for path in _PROJECT_DIRECTORY.glob("tutorials/*.ows")}
    print(f"{len(widgets)} widgets with icons and help, and the tutorials, were found.")
    application.quit()


if __name__ == "__main__":
    main()
