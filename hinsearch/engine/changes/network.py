"""A network whose matrices are patches on those of an earlier moment."""

import numpy as np

from hinsearch.engine.cache import Arrays, Cache
from hinsearch.engine.changes.matrix import PatchedMatrix
from hinsearch.engine.changes.patch import Patch, Renumbering
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.network import Network, Options, numbering, positions
from hinsearch.model.schema import Relation
from hinsearch.store import journal
from hinsearch.store.journal import EarlierSnapshot, NodeChanges
from hinsearch.store.reading import Snapshot


def network_of(snapshot: Snapshot, options: Options) -> Network:
    cache = Cache(snapshot, preload=not options.one_shot)
    earlier = journal.earlier(snapshot)
    return ChangedNetwork(snapshot, earlier, cache, options) if earlier else Network(snapshot, cache, options)


class ChangedNetwork(Network):
    def __init__(self, snapshot: Snapshot, earlier: EarlierSnapshot, cache: Cache, options: Options) -> None:
        super().__init__(snapshot, cache, options)
        self._earlier = Network(earlier, cache, options)
        self._journal = earlier.journal

    def before_additions(self, kind: str) -> Network | None:
        changes = self._changes(kind)
        return None if changes.removed or changes.edited else self._earlier

    def adjacency(self, relation: Relation) -> Matrix:
        base = self._earlier.adjacency(relation)
        key = self.edges_key(relation)
        if key == base.key and not any(self._changes(kind).removed for kind in (relation.source, relation.target)):
            return base
        matrix = PatchedMatrix(key, base, lambda: self._patch(relation, base))
        if relation.symmetric:
            matrix.transposed = matrix
        return matrix

    def _patch(self, relation: Relation, base: Matrix) -> Patch:
        ends = [edge[:2] for edge in self._journal.edges.get(relation.name, [])]
        sources, targets = np.array(ends, np.int64).reshape(-1, 2).T
        noted = self._matrix_of(relation, *self._placed(relation, sources, targets, np.ones(len(ends))))
        now = self._placed(relation, sources, targets, self.snapshot.weights(relation, ends))
        # A row has also changed if it had an edge to a node that is gone.
        touched = positions(self.keys(relation.source), sources)
        numberings = self._renumbering(relation.source), self._renumbering(relation.target)
        return Patch.edited(
            base.rows, *numberings, touched[touched >= 0], noted.tocoo(), self._matrix_of(relation, *now).tocoo()
        )

    def _changes(self, kind: str) -> NodeChanges:
        return self._journal.nodes.get(kind, NodeChanges())

    def _renumbering(self, kind: str) -> Renumbering:
        keys = self._earlier.keys(kind)
        changes = self._changes(kind)
        return Renumbering(len(keys), np.searchsorted(keys, changes.removed), len(changes.added))

    def _numbering(self, kind: str) -> Arrays:
        changes = self._changes(kind)
        if not (changes.removed or changes.added):
            return self._earlier._numbering(kind)

        def build() -> Arrays:
            kept = np.split(self._earlier.keys(kind), self._renumbering(kind).removed)
            runs = [kept[0], *(run[1:] for run in kept[1:]), np.array(changes.added, np.int64)]
            return numbering(kind, np.concatenate(runs))

        return self.cache.in_memory(("keys", kind), build)
