"""The step `*`, which takes the edges of all the relations between two types."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hinsearch.engine.arrays import Integers
from hinsearch.engine.cache import Arrays, cache_key
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.query import Outsider
from hinsearch.engine.sparse import Vector
from hinsearch.model.metapath import Step, steps_from
from hinsearch.support.progress import track

if TYPE_CHECKING:
    from hinsearch.engine.network import Network


class Wildcard:
    """`apart` has a column for each pair of a step and a node that it reaches. `merged` adds the steps up."""

    def __init__(self, network: "Network", start: str, end: str) -> None:
        self._network = network
        self._height = network.size(start)
        self._width = network.size(end)
        leaving = steps_from(network.schema, start)
        self._steps = [step for step in leaving if step.end.type == end and step.relation.name not in network.guessed]
        self._key = cache_key(
            "any relation", [(network.edges_key(step.relation), step.forward) for step in self._steps]
        )

    def apart(self) -> Matrix:
        return Matrix(self._network.cache, cache_key("apart", self._key), self._build_apart, self._outside_pairs)

    def merged(self) -> Matrix:
        return Matrix(self._network.cache, cache_key("merged", self._key), self._build_merged, self._outside_nodes)

    def nodes(self) -> Integers:
        """The node of each column of `apart`."""
        return self._edges["pairs"] % self._width

    def pair(self, column: int) -> tuple[Step, int]:
        step, node = divmod(int(self._edges["pairs"][column]), self._width)
        return self._steps[step], node

    @cached_property
    def _edges(self) -> Arrays:
        return self._network.cache.arrays(self._key, self._read)

    def _read(self) -> Arrays:
        """A pair's code is its step's number times the number of nodes, plus its node."""
        parts: list[Any] = [(np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0))]
        numbers = {(step.relation, step.forward): number for number, step in enumerate(self._steps)}
        for relation in track(dict.fromkeys(step.relation for step in self._steps), "Reading the relations"):
            sources, targets, weights = self._network.edges(relation)
            for forward, starts, ends in (True, sources, targets), (False, targets, sources):
                if (relation, forward) in numbers:
                    parts.append((starts, numbers[relation, forward] * self._width + ends.astype(np.int64), weights))
        rows, codes, weights = map(np.concatenate, zip(*parts, strict=True))
        pairs, columns = np.unique(codes, return_inverse=True)
        return {"rows": rows, "columns": columns.astype(np.int32), "weights": weights, "pairs": pairs}

    def _build_apart(self) -> Any:
        return self._matrix(self._edges["columns"], len(self._edges["pairs"]))

    def _build_merged(self) -> Any:
        return self._matrix(self.nodes()[self._edges["columns"]], self._width)

    def _matrix(self, columns: Integers, width: int) -> Any:
        from scipy.sparse import csr_array

        return csr_array((self._edges["weights"], (self._edges["rows"], columns)), shape=(self._height, width))

    def _outside_nodes(self, outsider: Outsider) -> Vector:
        return Vector.total([outsider.links[step] for step in self._steps if step in outsider.links], self._width)

    def _outside_pairs(self, outsider: Outsider) -> Vector:
        """A pair that no stored node has is left out, as an unknown word is."""
        pairs, found = self._edges["pairs"], []
        for number, step in enumerate(self._steps):
            if links := outsider.links.get(step):
                _, columns, kept = np.intersect1d(pairs, number * self._width + links.nodes, True, True)
                found.append(Vector(columns, links.values[kept]))
        return Vector.total(found, len(pairs))
