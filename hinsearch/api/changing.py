"""`add`, `remove` and `export`."""

from hinsearch.api.base import GraphBase


class Changing(GraphBase):
    pass
