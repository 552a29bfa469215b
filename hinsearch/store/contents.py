"""A graph's contents, ready to be written: each node and each edge once, by number."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hinsearch.model.schema import NodeType, Relation
from hinsearch.store.batches import Attachment
from hinsearch.store.numbering import Places


def paired(first: Places, second: Places) -> NDArray[np.int64]:
    """One number for each pair, which sorts as the pair does."""
    pairs = first.astype(np.int64)
    pairs <<= 32
    pairs |= second
    return pairs


def unpaired(pairs: NDArray[np.int64]) -> tuple[Places, Places]:
    return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)


class EdgeList(NamedTuple):
    """Edges between node keys, sorted, each once."""

    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    weights: NDArray[np.float64] | None

    def as_table(self) -> pa.Table:
        ends = {"source": self.sources, "target": self.targets}
        return pa.table(ends if self.weights is None else ends | {"weight": self.weights})


@dataclass
class Contents:
    """Nodes in the order in which they were first met, listed ones first. The first node of a type has key 1."""

    nodes: dict[NodeType, pa.Table] = field(default_factory=dict)
    edges: dict[Relation, EdgeList] = field(default_factory=dict)
    attachments: list[Attachment] = field(default_factory=list)
    # What was met on the way, by the name of the type or relation.
    listed_nodes: dict[str, int] = field(default_factory=dict)
    repeated_nodes: dict[str, int] = field(default_factory=dict)
    repeated_edges: dict[str, int] = field(default_factory=dict)
    # The types whose ids are the numbers of their rows, each with the text before those.
    numbered: dict[str, str] = field(default_factory=dict)
    # The types that were made from labels, not stated in a schema.
    guessed_types: set[str] = field(default_factory=set)
    # The relations whose weights only count their edges.
    counted: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return sum(map(len, self.nodes.values())) + sum(len(edges.sources) for edges in self.edges.values())

    def loops(self, relation: Relation) -> int:
        edges = self.edges[relation]
        return int((edges.sources == edges.targets).sum()) if relation.source == relation.target else 0


def distinct_edges(
    relation: Relation, sources: NDArray[np.int32], targets: NDArray[np.int32], weights: NDArray[np.float64] | None
) -> EdgeList:
    """A repeated edge counts once without weights, and adds up with them."""
    if relation.symmetric:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    pairs = paired(sources, targets)
    if weights is not None:
        pairs, inverse = np.unique(pairs, return_inverse=True)
        return EdgeList(*unpaired(pairs), np.bincount(inverse, weights, len(pairs)).astype(np.float64))
    # Sorting in place takes less time and memory than np.unique.
    pairs.sort()
    fresh = np.ones(len(pairs), bool)
    fresh[1:] = pairs[1:] != pairs[:-1]
    return EdgeList(*unpaired(pairs[fresh]), None)
