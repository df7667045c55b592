"""Speed and accuracy benchmarks, and the papers' experiments. Run from the repository root."""
