"""`align`, `lookup` and `evaluate alignment`."""

from hinsearch.api.base import GraphBase


class Aligning(GraphBase):
    pass
