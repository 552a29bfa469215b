"""The command `evaluate alignment`."""

from hinsearch.cli.aligning import alignment

__all__ = ["alignment"]
