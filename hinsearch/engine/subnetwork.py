"""A network without some of its edges: for learning from links that are hidden, and for testing on them."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.cache import digest
from hinsearch.engine.matrix import Matrix, with_values
from hinsearch.engine.network import Network
from hinsearch.model.schema import Relation

# Given a relation and the two ends of its edges, says which edges stay.
Keep = Callable[[Relation, Integers, Integers], Mask]


class Subnetwork(Network):
    """`keep` thins the `relations`. `label` must tell it from every other choice of edges."""

    def __init__(self, whole: Network, relations: Collection[Relation], label: str, keep: Keep) -> None:
        super().__init__(whole.snapshot, whole.cache, whole.options)
        self._whole = whole
        self._relations = set(relations)
        self._label = label
        self._keep = keep

    def edges_key(self, relation: Relation) -> str:
        key = self._whole.edges_key(relation)
        return digest(self._label, key) if relation in self._relations else key

    def adjacency(self, relation: Relation) -> Matrix:
        whole = self._whole.adjacency(relation)
        if relation not in self._relations:
            return whole

        def thin(matrix: Any) -> Any:
            return with_values(matrix, matrix.data * self._keep(relation, *matrix.tocoo().coords))

        thinned = whole.derive(self._label, thin)
        if relation.symmetric:
            thinned.transposed = thinned
        return thinned

    def edges(self, relation: Relation) -> tuple[Integers, Integers, Floats]:
        if relation not in self._relations:
            return self._whole.edges(relation)
        matrix = self.adjacency(relation).scipy().tocoo()
        return matrix.row, matrix.col, matrix.data


def without_edges(whole: Network, relations: Collection[Relation], share: float, seed: Any) -> Subnetwork:
    """The network without a random share of the edges of some relations."""
    numbers = {relation: number for number, relation in enumerate(relations)}

    def keep(relation: Relation, sources: Integers, targets: Integers) -> Mask:
        low, high = np.sort([sources, targets], axis=0) if relation.symmetric else (sources, targets)
        edges, edge_of = np.unique(low.astype(np.int64) << 32 | high, return_inverse=True)
        return draw_kept(len(edges), share, [seed, 1 + numbers[relation]])[edge_of]

    return Subnetwork(whole, relations, digest("without edges", list(relations), share, seed), keep)


def without_nodes(whole: Network, kind: str, kept: Mask) -> Subnetwork:
    """The network in which only the `kept` nodes of one type have edges."""

    def keep(relation: Relation, sources: Integers, targets: Integers) -> Mask:
        ends = zip((sources, targets), (relation.source, relation.target), strict=True)
        return np.all([kept[nodes] for nodes, end in ends if end == kind], axis=0)

    touching = [relation for relation in whole.schema.relations.values() if kind in (relation.source, relation.target)]
    return Subnetwork(whole, touching, digest("without nodes", kind, kept), keep)


def draw_kept(count: int, share: float, seed: Any) -> Mask:
    """Which of `count` things stay when a random share of them goes."""
    return np.random.default_rng(seed).permutation(count) >= round(share * count)
