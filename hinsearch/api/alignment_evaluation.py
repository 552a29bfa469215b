"""`evaluate alignment`."""

from hinsearch.api.base import GraphBase


class EvaluatingAlignment(GraphBase):
    pass
