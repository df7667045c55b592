"""Render the user manual's Markdown as the HTML that F1 opens: python -m tools.build_help"""

import re
from pathlib import Path

import markdown

DOC_DIRECTORY = Path(__file__).parents[1] / "doc"
_WIDGET_PAGES = sorted(DOC_DIRECTORY.glob("widgets/*.md"))
_GUIDE_PAGES = [
    DOC_DIRECTORY / name for name in ("preparing-data.md", "choosing.md", "glossary.md")
]
# Orange parses the index strictly, so every tag is closed.
_PAGE_TEMPLATE = """<!DOCTYPE html>
<!-- Made by tools/build_help.py from the Markdown in doc/. -->
<html lang="en"><head><meta charset="utf-8" /><title>{title}</title><style>
body {{ font: 15px/1.5 sans-serif; max-width: 56em; margin: 1em auto; padding: 0 1em }}
img {{ max-width: 100% }} table {{ border-collapse: collapse }}
td, th {{ border: 1px solid #bbb; padding: .3em .6em; text-align: left }}
</style></head><body>
{body}
</body></html>
"""


def render_pages() -> dict[str, str]:
    """Return the HTML of each help page and of the index, by file name."""
    pages = {f"{path.stem}.html": _render_page(path) for path in _WIDGET_PAGES + _GUIDE_PAGES}
    widgets, guides = _render_links(_WIDGET_PAGES), _render_links(_GUIDE_PAGES)
    index = f'<h1>Interval Rough</h1>\n<ul id="widgets">\n{widgets}\n</ul>\n<ul>\n{guides}\n</ul>'
    return pages | {"index.html": _PAGE_TEMPLATE.format(title="Interval Rough", body=index)}


def _render_page(path: Path) -> str:
    body = markdown.markdown(path.read_text("utf-8"), extensions=["tables", "fenced_code"])
    # All pages are written to doc/help, so links and image paths become relative to it.
    body = re.sub(r'href="(?:[^"]*/)?([^"/]+)\.md(?:#[^"]*)?"', r'href="\1.html"', body)
    body = body.replace('src="../help/', 'src="')
    return _PAGE_TEMPLATE.format(title=_read_title(path), body=body)


def _render_links(paths: list[Path]) -> str:
    return "\n".join(
        f'<li><a href="{path.stem}.html">{_read_title(path)}</a></li>' for path in paths
    )


def _read_title(path: Path) -> str:
    return path.read_text("utf-8").partition("\n")[0].removeprefix("# ")


def main() -> None:
    """Write all pages to doc/help."""
    for file_name, html in render_pages().items():
        (DOC_DIRECTORY / "help" / file_name).write_text(html, "utf-8")


if __name__ == "__main__":
    main()
