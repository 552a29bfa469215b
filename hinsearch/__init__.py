"""Exact, fast similarity search in heterogeneous networks."""
