"""The HTTP API and the explorer page: a thin layer on the Python API."""
