"""The editor, the dialog and the messages of the Interval Table widget."""
