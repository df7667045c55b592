"""The controls, tab pages, charts and messages of the Entropy Reduct widget."""
