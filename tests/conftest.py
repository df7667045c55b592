"""Fixtures and settings for all tests."""

import os
import tempfile

# These must be set before Qt is imported: no display, and none of the user's Orange settings.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
_SETTINGS_DIRECTORY = tempfile.TemporaryDirectory()
for _directory_type in "CONFIG", "DATA", "CACHE":
    os.environ[f"XDG_{_directory_type}_HOME"] = _SETTINGS_DIRECTORY.name

import pytest  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402
from orangewidget.settings import SettingsHandler, set_widget_settings_dir_components  # noqa: E402

set_widget_settings_dir_components(_SETTINGS_DIRECTORY.name, "")
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("EXAMPLES", 100)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _freeze_widget_defaults(monkeypatch):
    """Stop Orange from making a closed widget's settings the defaults of the next instance."""
    monkeypatch.setattr(SettingsHandler, "_prepare_defaults", lambda *_: None)


@pytest.fixture(scope="session")
def registry(qapp):
    """Return the registry of all installed Orange widgets."""
    from orangecontrib.intervalrough.widgets.utils.workflow_runner import discover_widgets

    return discover_widgets()


@pytest.fixture
def read_text_as_intervals(tmp_path):
    """Return a function that writes text to a file, and calls `read_intervals` on it."""
    from orangecontrib.intervalrough import read_intervals

    def read_text(text, target=None, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_intervals(tmp_path / name, target)

    return read_text
