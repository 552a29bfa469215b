"""Questions about a graph: `similar`, `explain` and `join`."""
