"""What an aligner is given: two networks as matrices and their known anchors, with the common checks of them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hinsearch.align.events import Events
from hinsearch.align.scores import Floats, Nodes
from hinsearch.errors import QueryError

# With fewer, what an aligner learns is rough.
ENOUGH_ANCHORS = 30


@dataclass(frozen=True)
class Link:
    """One kind of edge within a network: a relation, or a round trip such as author-paper-author."""

    name: str
    matrix: sparse.csr_array
    directed: bool


class Edges(NamedTuple):
    """The edges of all links, from both ends and without loops, sorted by row and then by column."""

    rows: Nodes
    columns: Nodes
    # Twice the link's number, plus 1 where a directed edge is seen from its target.
    labels: Nodes
    weights: Floats


class Visits(NamedTuple):
    """Where and when the nodes have been."""

    # Nodes by points.
    counts: sparse.csr_array
    # A row for each point: latitude, longitude and seconds since 1970, with NaN for what is not known.
    points: Floats


@dataclass(frozen=True)
class Side:
    """One network. Its nodes are numbered from 0, in an order that means nothing."""

    size: int
    links: Sequence[Link] = ()
    # Nodes by the nodes of a type that both sides reach. Both have the same keys, and the same columns under each.
    shared: Mapping[str, sparse.csr_array] = field(default_factory=dict)
    # "name" and the profile attributes that both sides have, one text for each node. "" is a missing value.
    profile: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Dense vectors, a row for each node and zeros where it has none. Both sides have the same keys.
    vectors: Mapping[str, Floats] = field(default_factory=dict)
    visits: Visits | None = None

    def adjacency(self, directed: bool = False) -> sparse.csr_array:
        """All links as one matrix of ones, for methods that know a single kind of edge."""
        rows, columns, _, weights = self._stored_edges()
        total = sparse.csr_array((weights, (rows, columns)), shape=(self.size, self.size))
        return sparse.csr_array((total if directed else total + total.T) > 0, dtype=np.float64)

    @cached_property
    def edges(self) -> Edges:
        forward = self._stored_edges()
        directed = np.array([link.directed for link in self.links], bool)[forward.labels // 2]
        backward = Edges(forward.columns, forward.rows, forward.labels + directed, forward.weights)
        both = Edges._make(np.concatenate(parts) for parts in zip(forward, backward, strict=True))
        keys = both.rows.astype(np.int64) * self.size + both.columns
        order = np.lexsort((both.labels, keys))
        # An undirected link mostly holds its edges from both ends already.
        new = (np.diff(keys[order], prepend=-1) != 0) | (np.diff(both.labels[order], prepend=-1) != 0)
        kept = order[new & (both.rows != both.columns)[order] & (both.weights > 0)[order]]
        return Edges(*(part[kept] for part in both))

    def _stored_edges(self) -> Edges:
        parts = [link.matrix.tocoo() for link in self.links] or [sparse.coo_array((1, 1))]
        return Edges(
            np.concatenate([part.row for part in parts], dtype=np.int32),
            np.concatenate([part.col for part in parts], dtype=np.int32),
            np.repeat(2 * np.arange(len(parts), dtype=np.int32), [part.nnz for part in parts]),
            np.concatenate([part.data for part in parts], dtype=np.float32),
        )

    def attributes(self) -> sparse.csr_array:
        """All shared types as one matrix of nodes by features. It has no columns where nothing is shared."""
        blocks = [self.shared[name] for name in sorted(self.shared)]
        return sparse.hstack([sparse.csr_array((self.size, 0)), *blocks], format="csr")


def no_pairs() -> Nodes:
    return np.zeros((0, 2), np.int64)


@dataclass(frozen=True)
class Problem:
    left: Side
    right: Side
    # One row (left node, right node) for each known pair. No node is in two.
    anchors: Nodes
    # The bytes that an aligner may hold, for `hinsearch.support.memory.require`. None is the default budget.
    budget: int | None = None
    # Further known pairs, each of which shares a node with one of the anchors.
    extra_anchors: Nodes = field(default_factory=no_pairs)
    # Pairs that are known not to be the same.
    rejected: Nodes = field(default_factory=no_pairs)
    # The known pairs that are answers to a review. Those are the hard cases, and no fair sample of the true pairs.
    reviewed: Nodes = field(default_factory=no_pairs)
    # Whether both sides are one table, whose duplicates are sought. Each pair then stands in both orders.
    within: bool = False
    # Gives the left and the right events, or none. It is a function because most aligners need not read them.
    read_events: Callable[[], Sequence[Events]] = tuple

    @property
    def known(self) -> Nodes:
        """All pairs that are known to be the same."""
        return np.vstack([np.reshape(self.anchors, (-1, 2)), self.extra_anchors]).astype(np.int64)

    def knowing(self, pairs: Nodes) -> "Problem":
        """The problem with other known pairs, of which a node may be in several."""
        single = np.ones(len(pairs), bool)
        for nodes in pairs.T:
            kept = np.flatnonzero(single)
            single[np.delete(kept, np.unique(nodes[kept], return_index=True)[1])] = False
        return replace(self, anchors=pairs[single], extra_anchors=pairs[~single])

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.size, self.right.size

    def open_nodes(self) -> tuple[Nodes, Nodes]:
        """The nodes of each side that have no known counterpart. In one table, any node may have more duplicates."""
        left, right = (no_pairs() if self.within else self.known).T
        return np.setdiff1d(np.arange(self.left.size), left), np.setdiff1d(np.arange(self.right.size), right)


def marks(pairs: Nodes, shape: tuple[int, int]) -> sparse.csr_array:
    """A matrix with a 1 for each (left, right) row of `pairs`."""
    return sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=shape)


def without_loops(links: sparse.csr_array) -> sparse.csr_array:
    return links - sparse.diags_array(links.diagonal())


def require_anchors(problem: Problem, method: str) -> None:
    if not len(problem.anchors):
        raise QueryError(f"{method} learns from known anchors, and there are none. Give some, or use regal or final.")


def require_links(problem: Problem, method: str, or_attributes: bool = False) -> None:
    """Without them, all nodes look alike to a method, and its matches would be arbitrary."""
    for side in (problem.left, problem.right):
        matrices = [*(link.matrix for link in side.links), *(side.shared.values() if or_attributes else ())]
        if not any(matrix.nnz for matrix in matrices):
            evidence = "edges within two networks" + (", or their edges to shared types" if or_attributes else "")
            raise QueryError(f"{method} compares the {evidence}, and one has none. Use metapath, which reads names.")


def require_at_least(least: float, **options: float) -> None:
    for name, value in options.items():
        if not least <= value < math.inf:
            raise QueryError(f"The option {name} must be a number of at least {least}, not {value}.")


def require_share(**options: float) -> None:
    for name, value in options.items():
        if not 0 <= value <= 1:
            raise QueryError(f"The option {name} must be between 0 and 1, not {value}.")


def require_damping(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise QueryError(f"The option alpha must be above 0 and below 1, not {alpha}.")
