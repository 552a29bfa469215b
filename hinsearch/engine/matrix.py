"""Lazy matrices: each is built on first use, and then kept in the cache under a key that says how it was derived."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hinsearch.engine.arrays import Floats, inverse, reduce_rows
from hinsearch.engine.cache import Arrays, Cache, digest
from hinsearch.engine.sparse import CSR
from hinsearch.errors import TooLargeError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_ENTRIES = 2**31 - 1


class Matrix:
    def __init__(self, cache: Cache, key: str, build: Callable[[], Any]) -> None:
        """`build` returns a scipy sparse matrix. `key` must name all that the result depends on."""
        self.cache, self.key, self._build = cache, key, build

    @cached_property
    def rows(self) -> CSR:
        arrays = self.cache.arrays(self.key, self._arrays)
        return CSR(arrays["starts"], arrays["columns"], arrays["values"], int(arrays["width"]))

    def scipy(self) -> "csr_array":
        """The matrix, read-only."""
        return self.rows.scipy()

    def derive(self, label: str, change: Callable[["csr_array"], Any]) -> "Matrix":
        """The matrix that `change` makes of this one. `label` must tell it from every other change."""
        return Matrix(self.cache, digest(label, self.key), lambda: change(self.scipy()))

    @cached_property
    def transposed(self) -> "Matrix":
        transposed = self.derive("transposed", lambda matrix: matrix.T)
        transposed.transposed = self
        return transposed

    @cached_property
    def transitions(self) -> "Matrix":
        """Each row divided by its sum: the chances of a walk's next node. A row without edges stays empty."""
        return self.derive("transitions", lambda matrix: scale_rows(matrix, inverse(matrix.sum(axis=1))))

    def squared_norms(self) -> Floats:
        key = digest("squared norms", self.key)
        return self.cache.array(key, lambda: reduce_rows(np.add, self.rows.data**2, self.rows.indptr))

    def _arrays(self) -> Arrays:
        matrix = self._build().tocsr()
        if matrix.nnz > MAX_ENTRIES:
            raise TooLargeError(f"A matrix may have up to {MAX_ENTRIES:,} entries, and this has {matrix.nnz:,}.")
        if not matrix.data.all():
            matrix = matrix.copy()
            matrix.eliminate_zeros()
        if not matrix.has_canonical_format:
            matrix = matrix if matrix.data.flags.writeable and matrix.indices.flags.writeable else matrix.copy()
            matrix.sum_duplicates()
        return {
            "starts": matrix.indptr.astype(np.int32, copy=False),
            "columns": matrix.indices.astype(np.int32, copy=False),
            "values": matrix.data.astype(np.float64, copy=False),
            "width": np.array(matrix.shape[1]),
        }


def with_values(matrix: "csr_array", values: Floats) -> "csr_array":
    """The entries of `matrix`, with other values."""
    return type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def scale_rows(matrix: "csr_array", factors: Floats) -> "csr_array":
    return with_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))
