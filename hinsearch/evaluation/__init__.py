"""`evaluate ranking`: ground truth, metrics, and the comparison of several rankings."""
