"""A store as cached sparse matrices, and the exact top-k search over their products."""
