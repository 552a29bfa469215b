"""The store: one SQLite file, which is the only truth about a graph."""
