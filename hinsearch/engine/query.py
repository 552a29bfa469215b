"""What a search is given: who asks, the sparse vector that stands for them, and which results they accept."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hinsearch.engine.arrays import Integers, Mask
from hinsearch.engine.sparse import Vector
from hinsearch.model.metapath import Step
from hinsearch.store.vectors import Vectors

# A search goes one result deeper for each excluded node. Beyond this many, a mask is cheaper.
FEW_EXCLUDED = 32


class Outsider(NamedTuple):
    """A node that is not in the store: its edges by the step that takes them, and its vector for the step `~`."""

    links: Mapping[Step, Vector]
    meaning: Vectors | None = None


class Source(NamedTuple):
    """Who asks: an outsider, or some nodes of one type. A result's score is the mean of its scores with these."""

    members: Sequence[int]
    outsider: Outsider | None = None


class Query(NamedTuple):
    """A source carried to the middle of a path, and its term of the measure's normaliser."""

    vector: Vector
    term: float


class Filter(NamedTuple):
    """Which of a type's `size` nodes may be results: those that are allowed, and not excluded."""

    size: int
    allowed: Mask | None = None
    excluded: Collection[int] = ()

    def without(self, nodes: Sequence[int] | Integers) -> "Filter":
        if len(self.excluded) + len(nodes) <= FEW_EXCLUDED:
            return Filter(self.size, self.allowed, {*self.excluded, *nodes})
        return self.masking(nodes)

    def masking(self, nodes: Sequence[int] | Integers) -> "Filter":
        """The filter whose mask also leaves out these nodes."""
        if not len(nodes):
            return self
        allowed = np.ones(self.size, bool) if self.allowed is None else self.allowed.copy()
        allowed[np.asarray(nodes, int)] = False
        return Filter(self.size, allowed, self.excluded)
