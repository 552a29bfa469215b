"""What a search is given: who asks, the sparse vector that stands for them, and which results they accept."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from hinsearch.engine.arrays import Integers, Mask
from hinsearch.engine.sparse import Vector

# A search goes one result deeper for each excluded node. Beyond this many, a mask is cheaper.
FEW_EXCLUDED = 32


class Source(NamedTuple):
    """Who asks: the positions of some nodes of one type. A result's score is the mean of its scores with them."""

    members: Sequence[int]


class Query(NamedTuple):
    """A source carried to the middle of a path, and its term of the measure's normaliser."""

    vector: Vector
    term: float

    @staticmethod
    def mean(queries: "Sequence[Query]", size: int) -> "Query":
        """The query that gives the mean of these queries' scores, if the targets add no term of their own."""
        scaled = [query.vector.times(1 / query.term / len(queries)) for query in queries if query.term]
        return Query(Vector.total(scaled, size), 1.0)


class Filter(NamedTuple):
    """Which of a type's `size` nodes may be results: those that are allowed, and not excluded."""

    size: int
    allowed: Mask | None = None
    excluded: Collection[int] = ()

    def without(self, nodes: Sequence[int] | Integers) -> "Filter":
        if len(self.excluded) + len(nodes) <= FEW_EXCLUDED:
            return Filter(self.size, self.allowed, {*self.excluded, *nodes})
        allowed = np.ones(self.size, bool) if self.allowed is None else self.allowed.copy()
        allowed[np.asarray(nodes, int)] = False
        allowed.flags.writeable = False
        return Filter(self.size, allowed, self.excluded)
