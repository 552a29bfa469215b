"""What an aligner is given: two networks as matrices and their known anchors, with the common checks of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from hinsearch.align.scores import Nodes
from hinsearch.errors import QueryError

# With fewer, what an aligner learns is rough.
ENOUGH_ANCHORS = 30


@dataclass(frozen=True)
class Link:
    """One kind of edge within a network: a relation, or a round trip such as author-paper-author."""

    name: str
    matrix: sparse.csr_array
    directed: bool


@dataclass(frozen=True)
class Side:
    """One network. Its nodes are numbered from 0, in an order that means nothing."""

    size: int
    links: Sequence[Link] = ()
    # Nodes by the nodes of a type that both sides reach. Both have the same keys, and the same columns under each.
    shared: Mapping[str, sparse.csr_array] = field(default_factory=dict)
    # "name" and the profile attributes that both sides have, one text for each node. "" is a missing value.
    profile: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def adjacency(self, directed: bool = False) -> sparse.csr_array:
        """All links as one matrix of ones, for methods that know a single kind of edge."""
        total = sum((link.matrix for link in self.links), sparse.csr_array((self.size, self.size)))
        return sparse.csr_array((total if directed else total + total.T) > 0, dtype=np.float64)

    def attributes(self) -> sparse.csr_array:
        """All shared types as one matrix of nodes by features. It has no columns where nothing is shared."""
        blocks = [self.shared[name] for name in sorted(self.shared)]
        return sparse.hstack([sparse.csr_array((self.size, 0)), *blocks], format="csr")


@dataclass(frozen=True)
class Problem:
    left: Side
    right: Side
    # One row (left node, right node) for each known pair. No node is in two.
    anchors: Nodes
    # The bytes that an aligner may hold, for `hinsearch.support.memory.require`. None is the default budget.
    budget: int | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.size, self.right.size

    def open_nodes(self) -> tuple[Nodes, Nodes]:
        """The nodes of each side that have no known counterpart."""
        left, right = self.anchors.T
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
