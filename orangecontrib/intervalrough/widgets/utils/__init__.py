"""Qt code that several widgets share: base classes, controls, table views and charts."""
