"""A list of candidate pairs, and the sums and maxima over each node's pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hinsearch.align.scores import Floats, Nodes
from hinsearch.engine.arrays import Mask


@dataclass(frozen=True)
class Pairs:
    """Distinct pairs of a left node (`rows`) and a right node (`columns`)."""

    rows: Nodes
    columns: Nodes
    shape: tuple[int, int]

    @classmethod
    def of(cls, pairs: Nodes, shape: tuple[int, int]) -> "Pairs":
        """From one (left, right) in each row."""
        rows, columns = np.asarray(pairs, np.int32).reshape(-1, 2).T.copy()
        return cls(rows, columns, shape)

    @classmethod
    def union(cls, matrices: Iterable[sparse.csr_array], shape: tuple[int, int]) -> "Pairs":
        """The pairs that any of the matrices holds, in row order."""
        held = sum((matrix.astype(bool) for matrix in matrices), sparse.csr_array(shape, dtype=bool))
        held.sort_indices()
        rows, columns = held.tocoo().coords
        return cls(rows.astype(np.int32), columns.astype(np.int32), shape)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Mask | Nodes | slice) -> "Pairs":
        return Pairs(self.rows[chosen], self.columns[chosen], self.shape)

    def matrix(self, values: Floats | float = 1.0) -> sparse.csr_array:
        data = np.broadcast_to(values, len(self)).astype(np.float32)
        return sparse.csr_array((data, (self.rows, self.columns)), shape=self.shape)

    def read(self, matrix: sparse.csr_array) -> Floats:
        """The entries of `matrix` at these pairs."""
        return matrix[self.rows, self.columns] if len(self) else np.zeros(0, matrix.dtype)

    def ends(self, values: Sequence[NDArray[Any]]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Given values for the left nodes and for the right nodes, those of each pair's two nodes."""
        return values[0].take(self.rows, axis=0), values[1].take(self.columns, axis=0)

    def sums(self, values: Floats) -> tuple[Floats, Floats]:
        """The sum of `values` for each left node, and for each right node."""
        left, right = np.bincount(self.rows, values, self.shape[0]), np.bincount(self.columns, values, self.shape[1])
        return left.astype(values.dtype), right.astype(values.dtype)

    def maxima(self, values: Floats) -> tuple[Floats, Floats]:
        """The largest of `values` and 0 for each left node, and for each right node. NaN is skipped."""
        left, right = (np.zeros(size, values.dtype) for size in self.shape)
        np.fmax.at(left, self.rows, values)
        np.fmax.at(right, self.columns, values)
        return left, right

    def ends_in(self, others: "Pairs") -> NDArray[np.int8]:
        """How many of each pair's two nodes are in one of the `others`."""
        left, right = (np.zeros(size, np.int8) for size in self.shape)
        left[others.rows] = right[others.columns] = 1
        return left[self.rows] + right[self.columns]

    def asked(self, nodes: tuple[Mask, Mask]) -> "Pairs":
        """The pairs with at least one of the left or right `nodes`."""
        return self[nodes[0][self.rows] | nodes[1][self.columns]]

    def outside(self, others: "Pairs") -> "Pairs":
        """The pairs that share no node with the `others`."""
        return self[self.ends_in(others) == 0]

    def among(self, others: "Pairs") -> Mask:
        """Which pairs are among the `others`."""
        found = self.ends_in(others) == 2
        found[found] = self[found].read(others.matrix()) > 0
        return found
