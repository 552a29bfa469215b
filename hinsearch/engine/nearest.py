"""The step `~`, which joins each node to those whose vectors are closest to its own.

Rows are found when a query needs them, by comparing its vectors with all others, so the search is exact.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hinsearch.engine.arrays import Integers, Mask, inverse, reduce_rows
from hinsearch.engine.cache import Cache, cache_key
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.order import contenders, cut
from hinsearch.engine.query import Outsider
from hinsearch.engine.sparse import CSR, Vector
from hinsearch.errors import TooLargeError
from hinsearch.store.vectors import Vectors
from hinsearch.support.progress import track

NEIGHBOURS = 200
# An edge weighs its cosine to this power, so that a few close nodes outweigh many that are loosely related.
POWER = 4
# Single precision finds the neighbours and this many more. Double precision then decides, in the same way each time.
SPARE = 20
COSINES_AT_ONCE = 2**24
# About ten minutes.
MAX_OPERATIONS = 3e13


@dataclass(frozen=True)
class Nearest:
    """Stands in for the matrix of the step. `starts` and `ends` say which nodes meet the path's conditions."""

    vectors: Vectors
    starts: Mask
    ends: Mask
    as_chances: bool = False

    @property
    def width(self) -> int:
        return len(self.vectors)

    def row(self, node: int) -> Vector:
        return self.take(np.array([node])).row(0)

    def take(self, nodes: Integers) -> CSR:
        if len(nodes) * self.vectors.size > MAX_OPERATIONS:
            raise TooLargeError(
                f"The step ~ would compare {len(nodes):,} vectors with {self.width:,} others. "
                "Put it first in the path, and use the measure count or pcrw, which compare only one."
            )
        return self.around(self.vectors[nodes] * self.starts[nodes, None])

    def spread(self, vector: Vector, compiled: bool = False) -> Vector:
        return self.take(vector.nodes).spread(Vector(np.arange(len(vector.nodes)), vector.values), compiled)

    def around(self, points: Vectors) -> CSR:
        """A row of neighbours for each point."""
        batch = max(1, COSINES_AT_ONCE // max(self.width, 1))
        rows = [
            self._neighbours(point, cosines)
            for first in track(range(0, len(points), batch), "Comparing vectors")
            for point, cosines in zip(points[first:], points[first : first + batch] @ self.vectors.T, strict=False)
        ]
        found = CSR.of(rows, self.width)
        if not self.as_chances:
            return found
        totals = reduce_rows(np.add, found.data, found.indptr)
        return found._replace(data=found.data * np.repeat(inverse(totals), np.diff(found.indptr)))

    def _neighbours(self, point: Vectors, cosines: Vectors) -> Vector:
        near = contenders(cosines * self.ends, NEIGHBOURS + SPARE)
        exact = self.vectors[near].astype(np.float64) @ point.astype(np.float64)
        nodes, scores = cut(Vector(near, exact), NEIGHBOURS, None)
        order = np.argsort(nodes)
        return Vector(nodes[order], np.minimum(scores[order], 1) ** POWER)


class NearestMatrix(Matrix):
    """Its `rows` compare every node with every other, so a search uses its `stepper` where it can."""

    on_demand = True

    def __init__(self, cache: Cache, key: str, nearest: Nearest) -> None:
        super().__init__(cache, key, lambda: nearest.take(np.arange(nearest.width)).scipy(), self._outside_row)
        self._nearest = nearest

    @property
    def stepper(self) -> Nearest:
        return self._nearest

    @cached_property
    def transitions(self) -> Matrix:
        return NearestMatrix(self.cache, cache_key("transitions", self.key), replace(self._nearest, as_chances=True))

    def _outside_row(self, outsider: Outsider) -> Vector:
        return Vector.zero() if outsider.meaning is None else self._nearest.around(outsider.meaning[None]).row(0)
