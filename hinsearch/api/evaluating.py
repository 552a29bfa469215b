"""`evaluate ranking`."""

from hinsearch.api.base import GraphBase


class Evaluating(GraphBase):
    pass
