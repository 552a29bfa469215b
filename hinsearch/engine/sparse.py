"""Sparse rows and vectors on plain arrays. scipy and numba take longer to import than a query to run."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from hinsearch.engine.arrays import Floats, Integers, Mask, children, reduce_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# From this many entries on, a compiled loop repays the start of numba.
ALWAYS_COMPILED_ENTRIES = 10_000_000


class Vector(NamedTuple):
    """The entries of a vector that are not zero, by ascending node."""

    nodes: Integers
    values: Floats

    @staticmethod
    def zero() -> "Vector":
        return Vector(np.empty(0, int), np.empty(0))

    @staticmethod
    def unit(node: int) -> "Vector":
        return Vector(np.array([node]), np.ones(1))

    @staticmethod
    def from_dense(dense: Floats) -> "Vector":
        nodes = np.flatnonzero(dense != 0)
        return Vector(nodes, dense[nodes])

    @staticmethod
    def summed(nodes: Integers, values: Floats, size: int) -> "Vector":
        """The vector in which the values of equal nodes are added up."""
        if len(nodes) * 32 > size:
            return Vector.from_dense(np.bincount(nodes, values).astype(np.float64, copy=False))
        distinct, inverse = np.unique(nodes, return_inverse=True)
        return Vector(distinct, np.bincount(inverse, values).astype(np.float64, copy=False))

    @staticmethod
    def total(vectors: "Sequence[Vector]", size: int) -> "Vector":
        nodes, values = map(np.concatenate, zip(Vector.zero(), *vectors, strict=True))
        return Vector.summed(nodes, values, size)

    def times(self, factor: float | Floats) -> "Vector":
        return Vector(self.nodes, self.values * factor)

    def dense(self, size: int) -> Floats:
        dense = np.zeros(size)
        dense[self.nodes] = self.values
        return dense

    def as_row(self, width: int) -> "CSR":
        """A copy, as a matrix of one row."""
        return CSR(
            np.array([0, len(self.nodes)], np.int32), self.nodes.astype(np.int32), self.values.astype(np.float64), width
        )

    def at(self, nodes: Integers) -> Floats:
        if not len(self.nodes):
            return np.zeros(len(nodes))
        places = np.minimum(np.searchsorted(self.nodes, nodes), len(self.nodes) - 1)
        return np.where(self.nodes[places] == nodes, self.values[places], 0.0)

    def where(self, keep: Mask) -> "Vector":
        kept = np.flatnonzero(keep)
        return Vector(self.nodes[kept], self.values[kept])


class Stepper(Protocol):
    """What carrying a vector along a path needs of a step's matrix."""

    @property
    def width(self) -> int: ...
    def row(self, node: int) -> Vector: ...
    def take(self, nodes: Integers) -> "CSR": ...
    def spread(self, vector: Vector, compiled: bool = False) -> Vector: ...


def carry(vector: Vector, steps: Iterable[Stepper], compiled: bool = False) -> Vector:
    """The product of a vector and some matrices."""
    for step in steps:
        vector = step.spread(vector, compiled)
    return vector


class CSR(NamedTuple):
    """A matrix in compressed sparse rows, with sorted columns and no stored zeros."""

    indptr: NDArray[np.int32]
    indices: NDArray[np.int32]
    data: Floats
    width: int

    @staticmethod
    def of(rows: Sequence[Vector], width: int) -> "CSR":
        nodes, values = map(np.concatenate, zip(Vector.zero(), *rows, strict=True))
        indptr = np.cumsum([0, *(len(row.nodes) for row in rows)], dtype=np.int32)
        return CSR(indptr, nodes.astype(np.int32), values, width)

    @staticmethod
    def from_scipy(matrix: Any) -> "CSR":
        matrix = matrix.tocsr()
        if not matrix.data.all():
            matrix = matrix.copy()
            matrix.eliminate_zeros()
        if not matrix.has_canonical_format:
            matrix = matrix if matrix.data.flags.writeable and matrix.indices.flags.writeable else matrix.copy()
            matrix.sum_duplicates()
        indptr, indices = (each.astype(np.int32, copy=False) for each in (matrix.indptr, matrix.indices))
        return CSR(indptr, indices, matrix.data.astype(np.float64, copy=False), matrix.shape[1])

    @property
    def height(self) -> int:
        return len(self.indptr) - 1

    def scipy(self) -> "csr_array":
        """The same arrays, as a scipy matrix."""
        from scipy.sparse import csr_array

        matrix = csr_array((self.data, self.indices, self.indptr), shape=(self.height, self.width))
        matrix.has_canonical_format = True
        return matrix

    def squared_norms(self) -> Floats:
        return reduce_rows(np.add, self.data**2, self.indptr)

    def row(self, node: int) -> Vector:
        entries = slice(self.indptr[node], self.indptr[node + 1])
        return Vector(self.indices[entries], self.data[entries])

    def take(self, nodes: Integers) -> "CSR":
        """A copy of some rows."""
        entries, lengths = children(self.indptr, nodes)
        indptr = np.append(0, np.cumsum(lengths)).astype(np.int32)
        return CSR(indptr, self.indices[entries], self.data[entries], self.width)

    def spread(self, vector: Vector, compiled: bool = False) -> Vector:
        """The product of `vector` and this matrix, in time that follows the rows that it touches.

        Without `compiled`, numba is started only for work that repays its half second. All ways give the same bits.
        """
        nodes = vector.nodes
        enough = self.width / 32 if compiled else ALWAYS_COMPILED_ENTRIES
        if len(nodes) > enough or (self.indptr[nodes + 1] - self.indptr[nodes]).sum() > enough:
            from hinsearch.engine.kernels import spread

            return Vector(*spread(self, nodes.astype(np.int64, copy=False), vector.values, np.zeros(self.width)))
        if len(nodes) * 3 > self.height:
            products = self.data * np.repeat(vector.dense(self.height), np.diff(self.indptr))
            return Vector.from_dense(np.bincount(self.indices, products).astype(np.float64, copy=False))
        entries, lengths = children(self.indptr, nodes)
        products = self.data[entries] * np.repeat(vector.values, lengths)
        return Vector.summed(self.indices[entries], products, self.width)
