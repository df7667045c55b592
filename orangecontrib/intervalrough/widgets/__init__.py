"""The Orange widgets, and the metadata of their toolbox category."""

from importlib.resources import files

NAME = "Interval Rough"
DESCRIPTION = "Find the attributes that matter in interval data, predict with them, and say why."
ICON = "icons/Category.svg"
BACKGROUND = "#BFE3D9"

_HELP_INDEX = str(files("orangecontrib.intervalrough.help") / "index.html")
# Orange treats the path as a format string.
WIDGET_HELP_PATH = ((_HELP_INDEX.replace("{", "{{").replace("}", "}}"), None),)
