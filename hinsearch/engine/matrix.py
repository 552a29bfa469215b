"""Lazy matrices: each is built on first use, and then kept in the cache under a key that says how it was derived."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hinsearch.engine.arrays import Floats, inverse
from hinsearch.engine.cache import Arrays, Cache, cache_key, versioned
from hinsearch.engine.query import Outsider, Source
from hinsearch.engine.sparse import CSR, Stepper, Vector
from hinsearch.errors import QueryError, TooLargeError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_ENTRIES = 2**31 - 1

OutsideRow = Callable[[Outsider], Vector]


def refuse_outsider(outsider: Outsider) -> Vector:
    raise QueryError("This measure takes only nodes that are in the store. Use tfidf, hetesim, pathsim, pcrw or count.")


class Matrix:
    # Whether `stepper` finds rows as they are asked for, because all `rows` would cost too much.
    on_demand = False
    # The same matrix before a few changes, if this one is only a patch on that.
    base: "Matrix | None" = None

    def __init__(
        self, cache: Cache, key: str, build: Callable[[], Any], outside_row: OutsideRow = refuse_outsider
    ) -> None:
        """`build` returns a scipy sparse matrix. `key` must name all that the result depends on.

        `outside_row` gives the row that a node would have if it were in the store.
        """
        self.cache = cache
        self.key = key
        self.outside_row = outside_row
        self._build = build

    @property
    def stepper(self) -> Stepper:
        return self.rows

    @cached_property
    def rows(self) -> CSR:
        arrays = self.cache.arrays(self.key, self._arrays)
        return CSR(arrays["indptr"], arrays["indices"], arrays["data"], int(arrays["width"]))

    def first_row(self, source: Source) -> Vector:
        """The outsider's row, or the mean of the members' rows."""
        if source.outsider:
            return self.outside_row(source.outsider)
        rows = self.stepper.take(np.array(source.members))
        return Vector.summed(rows.indices, rows.data / len(source.members), rows.width)

    def scipy(self) -> "csr_array":
        """The matrix, read-only."""
        return self.rows.scipy()

    def derive(self, label: str, change: Callable[["csr_array"], Any], by_row: bool = False) -> "Matrix":
        """The matrix that `change` makes of this one. `label` must tell it from every other change.

        With `by_row`, each new row depends on the old row alone, so a node outside the store can have one too.
        """

        def outside_row(outsider: Outsider) -> Vector:
            changed = change(self.outside_row(outsider).as_row(self.stepper.width).scipy())
            return Vector(changed.indices, changed.data).where(changed.data != 0)

        key = cache_key(label, self.key)
        return Matrix(self.cache, key, lambda: change(self.scipy()), outside_row if by_row else refuse_outsider)

    @cached_property
    def transposed(self) -> "Matrix":
        transposed = self.derive("transposed", lambda matrix: matrix.T)
        transposed.transposed = self
        return transposed

    @cached_property
    def transitions(self) -> "Matrix":
        """Each row divided by its sum: the chances of a walk's next node. A row without edges stays empty."""
        return self.derive("transitions", by_sums, by_row=True)

    def patched_product(self, chain: "Sequence[Matrix]", whole: "Matrix") -> "Matrix":
        """The `whole` product of a chain that holds this matrix, as a patch on an earlier product if it can be one."""
        return whole

    def squared_norms(self) -> Floats:
        key = cache_key("squared norms", self.key)
        return self.cache.array(key, lambda: self.rows.squared_norms())

    def _arrays(self) -> Arrays:
        matrix = self._build().tocsr()
        if matrix.nnz > MAX_ENTRIES:
            raise TooLargeError(f"A matrix may have up to {MAX_ENTRIES:,} entries, and this has {matrix.nnz:,}.")
        return {name: np.asarray(part) for name, part in CSR.from_scipy(matrix)._asdict().items()}


def diagonal(cache: Cache, name: str, values: Floats) -> Matrix:
    nodes = np.arange(len(values) + 1, dtype=np.int32)
    key = cache_key("diagonal", versioned(name, values))
    return Matrix(cache, key, CSR(nodes, nodes[:-1], values, len(values)).scipy)


def with_values(matrix: "csr_array", values: Floats) -> "csr_array":
    """The entries of `matrix`, with other values."""
    return type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def scale_rows(matrix: "csr_array", factors: Floats) -> "csr_array":
    return with_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def by_sums(matrix: "csr_array") -> "csr_array":
    return scale_rows(matrix, inverse(matrix.sum(axis=1)))
