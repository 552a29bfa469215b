"""Readers turn files and Python objects into batches of nodes and edges."""
