"""`explain`."""

from hinsearch.api.base import GraphBase


class Explaining(GraphBase):
    pass
