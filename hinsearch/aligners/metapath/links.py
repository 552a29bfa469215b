"""Signals from links: two nodes are alike if their neighbours, near and far, are matched to each other."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from hinsearch.align.problem import Side, without_loops
from hinsearch.align.scores import Floats, Nodes
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.common.products import EFFORT, DotProduct, compact, scale_columns, top_product
from hinsearch.aligners.metapath.signals import FAINT, Signal
from hinsearch.engine.matrix import scale_rows
from hinsearch.support.jit import approximate_kernel

TWO_STEP_NEIGHBOURS, TWO_STEP_CANDIDATES = 15, 6
# Added to each node's matched mass, so that a single witness proves little.
SMOOTHING = 0.5
DIMENSIONS = 64
# Shorter vectors are rounding errors, and must not be scaled up into evidence.
NEGLIGIBLE = 1e-5


class Topology:
    """One side's links, with each neighbour weighted by `1 / √log(2 + degree)`: hubs are poor witnesses."""

    def __init__(self, side: Side) -> None:
        adjacency = compact(without_loops(side.adjacency()))
        degrees = adjacency.sum(axis=1)
        weights = 1 / np.sqrt(np.log(2 + degrees))
        self.log_degrees = np.log1p(degrees)
        self.near = scale_columns(adjacency, weights)
        self.directions = [scale_columns(without_loops(matrix), weights) for matrix in _directions(side)]
        inverse_roots = np.maximum(degrees, 1) ** -0.5
        self._walk = scale_rows(scale_columns(adjacency, inverse_roots), inverse_roots)
        # The part of a node's own vector that two steps bring back to it.
        self.echo = self._walk.power(2).sum(axis=1)[:, np.newaxis]
        self._steady = np.sqrt(degrees / max(degrees.sum(), 1))
        steps = normalize(self.near)
        self.far = normalize(without_loops(top_product(steps, steps.T.tocsr(), TWO_STEP_NEIGHBOURS + 1, EFFORT)))

    def step(self, vectors: Floats) -> Floats:
        """Move each node's vector to its neighbours, and drop the steady state, in which all walks end alike."""
        moved = self._walk @ vectors
        moved -= np.outer(self._steady, self._steady @ moved)
        return moved


class Witnesses(Signal):
    """The metapath link–match–link: `Σ L[i, u] · P[u, v] · R[j, v] / √((mass(i) + ½) · (mass(j) + ½))`.

    P is the soft matching, and a node's mass is the squared weight of its matched neighbours. Counting witnesses is
    from Korula and Lattanzi, "An efficient reconciliation algorithm for social networks", VLDB 2014.
    """

    kind = "neighbours"

    def __init__(self, left: sparse.csr_array, right: sparse.csr_array, matching: sparse.csr_array) -> None:
        self.matching = matching
        self.left_mass = left.power(2) @ matching.sum(axis=1) + SMOOTHING
        self.right_mass = right.power(2) @ matching.sum(axis=0) + SMOOTHING
        self.product = DotProduct(self._carried(left), self._matched(right))

    def similarity(self, pairs: Pairs) -> Floats:
        return self.product.dots(pairs)

    def _carried(self, left: sparse.csr_array) -> sparse.csr_array:
        return scale_rows(left, self.left_mass**-0.5) @ self.matching

    def _matched(self, right: sparse.csr_array) -> sparse.csr_array:
        return scale_rows(scale_columns(right, np.sign(self.matching.sum(axis=0))), self.right_mass**-0.5)


class FarWitnesses(Witnesses):
    """Witnesses two steps away."""

    def __init__(self, left: Topology, right: Topology, matching: sparse.csr_array) -> None:
        super().__init__(left.far, right.far, matching)

    def propose(self, k: int) -> list[sparse.csr_array]:
        # A few let the matching cross gaps, and more would crowd out better candidates.
        return [self.product.propose(min(k, TWO_STEP_CANDIDATES))]


class DirectWitnesses(Witnesses):
    """Witnesses one step away, with those that were missed, and those of each pair of a left and a right link."""

    def __init__(self, left: Topology, right: Topology, matching: sparse.csr_array) -> None:
        super().__init__(left.near, right.near, matching)
        self.left, self.right = left, right
        self.by_direction: list[DotProduct] = []
        if len(left.directions) * len(right.directions) > 1:
            carried, matched = list(map(self._carried, left.directions)), list(map(self._matched, right.directions))
            self.by_direction = [DotProduct(one, other) for one in carried for other in matched]

    def propose(self, k: int) -> list[sparse.csr_array]:
        # Twice as many, since the other evidence from links proposes few.
        return [self.product.propose(2 * k)]

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        masses = self.left_mass[pairs.rows], self.right_mass[pairs.columns]
        found = similarity * np.sqrt(masses[0] * masses[1])
        missed = [np.log1p(np.maximum(mass - found, 0)) for mass in masses]
        one, other = self.left.log_degrees[pairs.rows], self.right.log_degrees[pairs.columns]
        degrees = [one, other, np.abs(one - other), one * other, one**2, other**2]
        directed = [np.sqrt(product.dots(pairs)) for product in self.by_direction]
        shares = [found / mass for mass in masses]
        return [np.log1p(found), *missed, *shares, *map(np.log, masses), *degrees, *directed]


def _directions(side: Side) -> list[sparse.csr_array]:
    """Each link as ones, and each directed link backwards too."""
    backwards = [link.matrix.T.tocsr() for link in side.links if link.directed]
    return [(matrix > 0).astype(np.float32) for matrix in [*(link.matrix for link in side.links), *backwards]]


class Spread(Signal):
    """Both nodes of each match get one random vector, which spreads along the links. Nodes compare what reaches them.

    The cosines estimate those of the walks of two and of three steps to the matches, which would not fit in memory.
    """

    kind = "neighbours"

    def __init__(
        self, left: Topology, right: Topology, matching: sparse.csr_array, random: np.random.Generator
    ) -> None:
        # Squaring lets sure matches outweigh the many doubtful ones.
        sure = matching.power(2)
        vectors = random.standard_normal((matching.shape[1], DIMENSIONS), np.float32)
        reached = _spread(left, sure @ vectors), _spread(right, sure.sum(axis=0)[:, np.newaxis] * vectors)
        self._two_steps, self._three_steps = zip(*reached, strict=True)

    def similarity(self, pairs: Pairs) -> Floats:
        return np.maximum(_dots(*self._two_steps, pairs.rows, pairs.columns), 0)

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        wider = _dots(*self._three_steps, pairs.rows, pairs.columns)
        return [wider, *(-np.log(1 + FAINT - cosine) for cosine in (similarity, wider))]


def _spread(network: Topology, vectors: Floats) -> tuple[Floats, Floats]:
    # Walks that only go there and back are left out, or a guessed match would be evidence for itself.
    two_steps = network.step(network.step(vectors)) - network.echo * vectors
    return _unit_rows(two_steps), _unit_rows(network.step(two_steps))


def _unit_rows(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), NEGLIGIBLE)


@approximate_kernel
def _dots(left: Floats, right: Floats, rows: Nodes, columns: Nodes) -> Floats:
    dots = np.empty(len(rows), np.float32)
    for pair in range(len(rows)):
        one = left[rows[pair]]
        other = right[columns[pair]]
        total = np.float32(0)
        for place in range(len(one)):
            total += one[place] * other[place]
        dots[pair] = total
    return dots
