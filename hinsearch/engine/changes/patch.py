"""Sparse rows of which a few have been replaced, added or removed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hinsearch.engine.arrays import Integers
from hinsearch.engine.sparse import CSR, Vector

GONE = -1
NO_NODES = np.empty(0, np.int64)


class Renumbering(NamedTuple):
    """How the positions of a type's nodes have moved: some were `removed`, and the `added` ones follow the rest."""

    before: int
    removed: Integers = NO_NODES
    added: int = 0

    @property
    def size(self) -> int:
        return self.before - len(self.removed) + self.added

    @property
    def moved(self) -> bool:
        return bool(len(self.removed) or self.added)

    def new(self, old: Integers) -> Integers:
        if not len(self.removed):
            return old
        return np.where(np.isin(old, self.removed), GONE, old - np.searchsorted(self.removed, old))

    def old(self, new: Integers) -> Integers:
        old = new + np.searchsorted(self.removed - np.arange(len(self.removed)), new, side="right")
        return np.where(old < self.before, old, GONE)


@dataclass(frozen=True)
class Patch:
    """The rows of `base`, but with those of `fresh` in place of the `changed` ones.

    All new rows count as changed, and so do those that had an entry in a removed column.
    """

    base: CSR
    rows: Renumbering
    columns: Renumbering
    changed: Integers
    fresh: CSR

    @staticmethod
    def none(base: CSR) -> "Patch":
        return Patch(base, Renumbering(base.height), Renumbering(base.width), NO_NODES, CSR.of([], base.width))

    @staticmethod
    def edited(
        base: CSR, rows: Renumbering, columns: Renumbering, touched: Integers, cleared: Any, values: Any
    ) -> "Patch":
        """Empty the places of one scipy COO matrix, and add another. The `touched` rows have lost a column."""
        changed = np.unique(np.concatenate([touched, cleared.row, np.arange(rows.size - rows.added, rows.size)]))

        def of_changed(matrix: Any, data: Any) -> Any:
            places = np.searchsorted(changed, matrix.row), matrix.col
            return type(matrix)((data, places), shape=(len(changed), columns.size)).tocsr()

        old = _old_rows(base, rows, columns, changed)
        fresh = old - old.multiply(of_changed(cleared, np.ones(cleared.nnz))) + of_changed(values, values.data)
        return Patch(base, rows, columns, changed, CSR.from_scipy(fresh))

    @property
    def width(self) -> int:
        return self.columns.size

    def row(self, node: int) -> Vector:
        place = int(np.searchsorted(self.changed, node))
        if place < len(self.changed) and self.changed[place] == node:
            return self.fresh.row(place)
        nodes, values = self.base.row(int(self.rows.old(np.array(node))))
        return Vector(self.columns.new(nodes), values)

    def take(self, nodes: Integers) -> CSR:
        is_fresh = np.isin(nodes, self.changed)
        kept = self.base.take(self.rows.old(nodes[~is_fresh]))
        kept = CSR(kept.indptr, self.columns.new(kept.indices).astype(np.int32), kept.data, self.width)
        if not is_fresh.any():
            return kept
        both = _stacked([kept, self.fresh.take(np.searchsorted(self.changed, nodes[is_fresh]))], self.width)
        return both.take(np.argsort(np.argsort(is_fresh, kind="stable")))

    def spread(self, vector: Vector, compiled: bool = False) -> Vector:
        return self.take(vector.nodes).spread(Vector(np.arange(len(vector.nodes)), vector.values), compiled)

    def whole(self) -> CSR:
        """All the rows, copied in runs."""
        base = self.base
        if len(self.columns.removed):
            base = base._replace(indices=self.columns.new(np.arange(base.width)).astype(np.int32)[base.indices])
        old = self.rows.old(self.changed)
        places = dict(zip(old.tolist(), range(len(old)), strict=True))
        runs = []
        first = 0
        for row in np.union1d(old[old != GONE], self.rows.removed).tolist():
            runs.append(_run(base, first, row))
            runs += [_run(self.fresh, places[row], places[row] + 1)] if row in places else []
            first = row + 1
        runs += [_run(base, first, base.height), _run(self.fresh, len(old) - self.rows.added, len(old))]
        return _stacked(runs, self.width)

    def transposed(self, base: CSR) -> "Patch":
        """The patch on the base's transpose."""
        fresh = self.fresh.scipy()
        differences = fresh != _old_rows(self.base, self.rows, self.columns, self.changed)

        def turned(matrix: Any) -> Any:
            entries = matrix.tocoo()
            places = entries.col, self.changed[entries.row]
            return type(entries)((entries.data, places), shape=(self.width, self.rows.size))

        touched = self.columns.new(self.base.take(self.rows.removed).indices)
        cleared, values = turned(differences), turned(fresh.multiply(differences))
        return Patch.edited(base, self.columns, self.rows, touched[touched != GONE], cleared, values)

    def rows_reaching(self, columns: Integers) -> Integers:
        """The rows that have changed, or that have an entry in one of some columns."""
        old = self.columns.old(columns)
        if not len(old := old[old != GONE]):
            return self.changed
        wanted = np.zeros(self.base.width, bool)
        wanted[old] = True
        entries = np.flatnonzero(wanted.take(self.base.indices)).astype(np.int32)
        rows = self.rows.new(np.searchsorted(self.base.indptr, entries, side="right") - 1)
        return np.union1d(self.changed, rows[rows != GONE])


def changed_product(chain: Sequence[Patch], most: float) -> tuple[Integers, CSR] | None:
    """The changed rows of a product, or None if they take more than `most` multiplications."""
    changed = chain[-1].changed
    for patch in reversed(chain[:-1]):
        changed = patch.rows_reaching(changed)
    rows = chain[0].take(changed)
    for patch in chain[1:]:
        needed, columns = np.unique(rows.indices, return_inverse=True)
        onward = patch.take(needed)
        if np.diff(onward.indptr)[columns].sum() > most:
            return None
        rows = CSR.from_scipy(
            CSR(rows.indptr, columns.astype(np.int32), rows.data, len(needed)).scipy() @ onward.scipy()
        )
    return changed, rows


def _old_rows(base: CSR, rows: Renumbering, columns: Renumbering, nodes: Integers) -> Any:
    """What is left of the base's rows for some ascending nodes, in today's columns."""
    old = rows.old(nodes)
    taken = base.take(old[old != GONE])
    indptr = np.pad(taken.indptr, (0, len(nodes) - taken.height), "edge")
    indices = columns.new(taken.indices)
    kept = indices != GONE
    if not kept.all():
        indptr = np.append(0, np.cumsum(kept))[indptr].astype(np.int32)
    return CSR(indptr, indices[kept].astype(np.int32), taken.data[kept], columns.size).scipy()


def _run(rows: CSR, first: int, end: int) -> CSR:
    """Some consecutive rows, for `_stacked` alone: their `indptr` need not start at 0."""
    entries = slice(rows.indptr[first], rows.indptr[end])
    return CSR(rows.indptr[first : end + 1], rows.indices[entries], rows.data[entries], rows.width)


def _stacked(parts: Sequence[CSR], width: int) -> CSR:
    indptr = np.concatenate([[0], *(np.diff(part.indptr) for part in parts)]).cumsum(dtype=np.int32)
    indices, data = np.concatenate([part.indices for part in parts]), np.concatenate([part.data for part in parts])
    return CSR(indptr, indices, data, width)
