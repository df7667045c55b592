"""The example workflows, which Orange lists under Help → Example Workflows."""
