"""Matrices that differ from cached ones in a few rows, and so do their transposes, transitions and products."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from hinsearch.engine import chains
from hinsearch.engine.arrays import Floats, Integers, inverse
from hinsearch.engine.cache import Arrays, cache_key, read_only
from hinsearch.engine.chains import Chain
from hinsearch.engine.changes.patch import GONE, Patch, changed_product
from hinsearch.engine.matrix import Matrix, OutsideRow, by_sums, refuse_outsider, scale_rows
from hinsearch.engine.sparse import CSR, Vector

# A product is patched while that takes at most this share of the work of building it, within these limits.
MAX_CHANGED_SHARE = 0.1
MIN_LIMIT, MAX_LIMIT = 200_000, 10_000_000


class PatchedMatrix(Matrix):
    """Its `rows` are put together in memory for whoever needs them all, and are never written to the cache."""

    base: Matrix

    def __init__(
        self, key: str, base: Matrix, patch: Callable[[], Patch], outside_row: OutsideRow = refuse_outsider
    ) -> None:
        super().__init__(base.cache, key, self.scipy, outside_row)
        self.base = base
        self._patch = patch

    @cached_property
    def patch(self) -> Patch:
        return self.cache.in_memory(("patch", self.key), self._patch)

    @cached_property
    def rows(self) -> CSR:
        def build() -> Arrays:
            return read_only(dict(zip(CSR._fields[:3], self.patch.whole()[:3], strict=True)))

        return CSR(**self.cache.in_memory(("rows", self.key), build), width=self.patch.width)

    @cached_property
    def transposed(self) -> Matrix:
        base = self.base.transposed
        matrix = PatchedMatrix(cache_key("transposed", self.key), base, lambda: self.patch.transposed(base.rows))
        matrix.transposed = self
        return matrix

    @cached_property
    def transitions(self) -> Matrix:
        return Transitions(self, self.derive("transitions", by_sums, by_row=True))

    def patched_product(self, chain: Chain, whole: Matrix) -> Matrix:
        if not (found := product_patch(chain)):
            return whole
        base = chains.product(bases(chain))
        rows, columns = patch_of(chain[0]).rows, patch_of(chain[-1]).columns
        return PatchedMatrix(whole.key, base, lambda: Patch(base.rows, rows, columns, *found), whole.outside_row)


class Transitions(PatchedMatrix):
    def __init__(self, counts: PatchedMatrix, whole: Matrix) -> None:
        super().__init__(whole.key, counts.base.transitions, lambda: self._divided(self._sums()), whole.outside_row)
        self._counts = counts

    def split(self) -> tuple[Vector, Matrix]:
        """Factors for the changed rows, and the matrix whose rows they turn into this one's.

        That matrix keeps the old divisors. So one more edge at a hub changes one entry, and not the hub's whole row.
        """
        counts = self._counts.patch
        old = counts.rows.old(counts.changed)
        divisors = np.ones(len(old))
        divisors[old != GONE] = counts.base.take(old[old != GONE]).scipy().sum(axis=1)
        divisors[divisors == 0] = 1
        matrix = PatchedMatrix(cache_key("by old sums", self.key), self.base, lambda: self._divided(divisors))
        return Vector(counts.changed, divisors * inverse(self._sums())), matrix

    def _sums(self) -> Floats:
        return self._counts.patch.fresh.scipy().sum(axis=1)

    def _divided(self, divisors: Floats) -> Patch:
        counts = self._counts.patch
        fresh = scale_rows(counts.fresh.scipy(), inverse(divisors))
        return replace(counts, base=self.base.rows, fresh=CSR.from_scipy(fresh))


def bases(chain: Chain) -> list[Matrix]:
    return [matrix.base or matrix for matrix in chain]


def patch_of(matrix: Matrix) -> Patch:
    return matrix.patch if isinstance(matrix, PatchedMatrix) else Patch.none(matrix.rows)


def has_bases(chain: Chain) -> bool:
    """Whether the bases can be multiplied. A matrix that was built anew does not fit them where nodes came or went."""
    if any(matrix.on_demand for matrix in chain):
        return False
    return all(one.columns.moved == other.rows.moved for one, other in pairwise(map(patch_of, chain)))


def product_patch(chain: Chain) -> tuple[Integers, CSR] | None:
    """The rows in which a chain's product differs from that of its bases, unless those are too many."""
    if not has_bases(chain):
        return None
    most = np.clip(MAX_CHANGED_SHARE * chains.entries(bases(chain)), MIN_LIMIT, MAX_LIMIT)
    return changed_product(list(map(patch_of, chain)), most)
