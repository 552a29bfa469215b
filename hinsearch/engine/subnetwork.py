"""A network without some of its edges: for learning from links that are hidden, and for testing on them."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.cache import Arrays, Cache, Memo, cache_key, read_only
from hinsearch.engine.matrix import with_values
from hinsearch.engine.network import Network
from hinsearch.model.metapath import Stop
from hinsearch.model.schema import Relation
from hinsearch.store.reading import Keys, Snapshot
from hinsearch.store.vectors import Vectors

# Given a relation and the two ends of its edges, says which edges stay.
Keep = Callable[[Relation, Integers, Integers], Mask]

MAX_SCRATCH_ENTRIES = 100_000


class ScratchCache(Cache):
    """Keeps its entries in memory, as no later process will ask for them."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        self._entries = Memo(MAX_SCRATCH_ENTRIES)

    def arrays(self, key: str, build: Callable[[], Arrays]) -> Arrays:
        return self._entries.built(key, lambda: read_only(build()))


class Subnetwork(Network):
    """`keep` thins the `relations`. `label` must tell it from every other choice of edges."""

    def __init__(
        self,
        whole: Network,
        relations: Collection[Relation],
        label: str,
        keep: Keep,
        kept_nodes: Mapping[str, Mask] | None = None,
    ) -> None:
        super().__init__(whole.snapshot, ScratchCache(whole.snapshot), whole.options._replace(shared=False))
        self.whole = whole
        self._relations = set(relations)
        self._label = label
        self._keep = keep
        self._kept_nodes = kept_nodes or {}

    def keys(self, kind: str) -> Keys:
        return self.whole.keys(kind)

    def mask(self, stop: Stop) -> Mask:
        return self.whole.mask(stop) & self._kept_nodes.get(stop.type, True)

    def vectors(self, kind: str) -> Vectors | None:
        return self.whole.vectors(kind)

    def edges_key(self, relation: Relation) -> str:
        key = self.whole.edges_key(relation)
        return cache_key(self._label, key) if relation in self._relations else key

    def edges(self, relation: Relation) -> tuple[Integers, Integers, Floats]:
        return self.memo.built(("edges", relation), self._edges, relation)

    def _edges(self, relation: Relation) -> tuple[Integers, Integers, Floats]:
        rows = self.adjacency(relation).rows
        return np.repeat(np.arange(rows.height, dtype=np.int32), np.diff(rows.indptr)), rows.indices, rows.data

    def _read_adjacency(self, relation: Relation) -> Any:
        matrix = self.whole.adjacency(relation).scipy()
        if relation not in self._relations:
            return matrix
        return with_values(matrix, matrix.data * self._keep(relation, *matrix.tocoo().coords))


def without_edges(whole: Network, relations: Collection[Relation], share: float, seed: Any) -> Subnetwork:
    """The network without a random share of the edges of some relations."""
    numbers = {relation: number for number, relation in enumerate(relations)}

    def keep(relation: Relation, sources: Integers, targets: Integers) -> Mask:
        low, high = np.sort([sources, targets], axis=0) if relation.symmetric else (sources, targets)
        edges, edge_of = np.unique(low.astype(np.int64) << 32 | high, return_inverse=True)
        return draw_kept(len(edges), share, np.append(seed, 1 + numbers[relation]))[edge_of]

    return Subnetwork(whole, relations, cache_key("without edges", list(relations), share, seed), keep)


def without_nodes(whole: Network, kind: str, kept: Mask) -> Subnetwork:
    """The network in which only the `kept` nodes of one type have edges."""

    def keep(relation: Relation, sources: Integers, targets: Integers) -> Mask:
        ends = zip((sources, targets), (relation.source, relation.target), strict=True)
        return np.all([kept[nodes] for nodes, end in ends if end == kind], axis=0)

    touching = [relation for relation in whole.schema.relations.values() if kind in (relation.source, relation.target)]
    return Subnetwork(whole, touching, cache_key("without nodes", kind, kept), keep, {kind: kept})


def draw_kept(count: int, share: float, seed: Any) -> Mask:
    """Which of `count` things stay when a random share of them goes."""
    return np.random.default_rng(seed).permutation(count) >= round(share * count)
