"""The widgets' help pages as HTML, for F1. `python -m tools.build_help` makes them."""
