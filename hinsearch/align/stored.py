"""Read a stored alignment, one node at a time. With a built cache this needs no scipy."""

from functools import cached_property
from typing import Any

import numpy as np

from hinsearch.align.task import Task, joins, starting_at
from hinsearch.engine.arrays import Integers
from hinsearch.engine.cache import digest
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.network import Network
from hinsearch.engine.sparse import CSR
from hinsearch.store.alignments import Alignment, evidence_for
from hinsearch.support.progress import working


class Matches:
    """An alignment as seen from the type `here`. The anchors are those that the store has now."""

    def __init__(self, network: Network, alignment: Alignment, here: str) -> None:
        self.network, self.alignment, self.here = network, alignment, here
        self._forward = here == alignment.source
        self.there = alignment.target if self._forward else alignment.source
        anchors = network.schema.relations.get(alignment.anchors or "")
        anchors = anchors if anchors and joins(anchors, here, self.there) else None
        self._task = Task(network, alignment.source, alignment.target, anchors)
        self._anchors = starting_at(network, anchors, here).rows if anchors else None

    @property
    def stale(self) -> bool:
        return self._task.inputs != self.alignment.inputs

    def known(self, node: int) -> list[int]:
        return self._anchors.row(node).nodes.tolist() if self._anchors else []

    def guessed(self, node: int, k: int, one_to_one: bool) -> list[tuple[int, float]]:
        """The best candidates with their weights, in the order of the file that align writes."""
        matrix = self.network.adjacency(self.network.schema.relations[self.alignment.relation])
        matrix = matrix.derive("one to one", _assigned) if one_to_one else matrix
        row = (matrix if self._forward else matrix.transposed).rows.row(node)
        best = np.argsort(-row.values, kind="stable")[:k]
        return list(zip(row.nodes[best].tolist(), row.values[best].tolist(), strict=True))

    def kinds(self, node: int, other: int) -> list[str]:
        keys = int(self.network.keys(self.here)[node]), int(self.network.keys(self.there)[other])
        return evidence_for(self.network.snapshot, self.alignment.relation, *(keys if self._forward else keys[::-1]))

    def shared_neighbours(self, node: int, other: int) -> list[tuple[int, int]]:
        """The known pairs that are linked to both nodes. Those with the fewest links say most, and come first."""
        if not self._anchors:
            return []
        here, there = self._neighbours
        near: Integers = here.row(node).nodes
        near = near[np.argsort(here.indptr[near + 1] - here.indptr[near], kind="stable")]
        anchored = near[(self._anchors.indptr[near + 1] > self._anchors.indptr[near]) & (near != node)]
        partners = self._anchors.indices[self._anchors.indptr[anchored]]
        shared = np.isin(partners, there.row(other).nodes)
        return list(zip(anchored[shared].tolist(), partners[shared].tolist(), strict=True))

    @cached_property
    def _neighbours(self) -> tuple[CSR, CSR]:
        return self._links(self.here, self.there), self._links(self.there, self.here)

    def _links(self, kind: str, other: str) -> CSR:
        @working("Finding neighbours")
        def build() -> Any:
            from hinsearch.align.problem import Side
            from hinsearch.align.sides import Surroundings

            links = Surroundings(self.network, kind, self._task.evidence, other).links()
            return Side(self.network.size(kind), links).adjacency()

        return Matrix(self.network.cache, digest("aligned neighbours", kind, self._task.inputs), build).rows


@working("Assigning")
def _assigned(weights: Any) -> Any:
    from hinsearch.align.assignment import only_assigned

    return only_assigned(weights)
