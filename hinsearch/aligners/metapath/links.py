"""Signals from links: two nodes are alike if their neighbours, near and far, are matched to each other.

A *witness* of a pair (i, j) is a matched pair (u, v) with an edge from i to u and an edge from j to v. Counting them is
from Korula and Lattanzi, "An efficient reconciliation algorithm for social networks", VLDB 2014.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from scipy.stats import rankdata
from sklearn.preprocessing import normalize

from hinsearch.align.problem import Side, without_loops
from hinsearch.align.scores import Floats, Nodes
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.common.products import (
    EFFORT,
    DotProduct,
    compact,
    csr_of,
    dense_dots,
    rarity_weighted,
    scale_columns,
    top_product,
)
from hinsearch.aligners.metapath.signals import FAINT, Search, Signal
from hinsearch.engine.kernels import LOPSIDED, unsigned
from hinsearch.engine.matrix import scale_rows
from hinsearch.engine.sparse import CSR
from hinsearch.support.jit import kernel
from hinsearch.support.threads import in_threads

TWO_STEP_NEIGHBOURS, TWO_STEP_CANDIDATES = 15, 6
# Added to each node's matched mass, so that a single witness proves little.
SMOOTHING = 0.5
# Several relations between the same two nodes, as in a mutual follow, get a label of their own if they are this common.
MIN_COMBINATION = 20
# With more labels than this, a node's mix of them is a signal. With fewer, each label's degree is a feature.
FEW_LABELS = 4
# A label's chance of being in both networks starts from the usual one, as if seen on so many edges, and has a bound.
PRIOR_EDGES, MAX_KEPT = 3, 0.95
# The weights of two edges agree if their ranks, from 0 to 1, are about this near.
STRENGTH_TOLERANCE = 0.125
DIMENSIONS = 64
# Shorter vectors are rounding errors, and must not be scaled up into evidence.
NEGLIGIBLE = 1e-5


class Topology:
    """One side's links, merged into one edge from each node to each neighbour. Arrays over edges are in CSR order."""

    def __init__(self, side: Side) -> None:
        self.edges, self.labels, self.strengths = _merged(side)
        self.adjacency = compact(self.edges.matrix())
        self.degrees = np.diff(self.adjacency.indptr).astype(np.float32)
        self.weighted = bool(np.ptp(self.strengths) > 0)
        # Hubs are poor witnesses.
        self.near = scale_columns(self.adjacency, 1 / np.sqrt(np.log(2 + self.degrees)))
        steps = normalize(self.near)
        self.far = normalize(without_loops(top_product(steps, steps.T.tocsr(), TWO_STEP_NEIGHBOURS + 1, EFFORT)))
        self.label_counts = sparse.csr_array(
            (self.adjacency.data, (self.edges.rows, self.labels)), shape=(side.size, self.labels.max() + 1)
        )
        triangles = DotProduct(self.adjacency, self.adjacency).dots(self.edges)
        # The share of their neighbours that an edge's two ends have in common.
        self.closeness = (triangles + 1) / np.sqrt(self.degrees[self.edges.rows] * self.degrees[self.edges.columns])
        # Ways to weigh an edge as a witness, a column each. The last two count only as far as the labels correspond.
        self.weights = np.sqrt(
            np.column_stack(
                [
                    1 / np.log(2 + self.degrees[self.edges.columns]),
                    1 / self.degrees[self.edges.columns],
                    self.closeness,
                    1 / (1 + triangles),
                    1 / self._same_label(self.edges.columns),
                    1 / self._same_label(self.edges.rows),
                ]
            ),
            dtype=np.float32,
        )
        self.mean_squares = np.mean(self.weights**2, axis=0, dtype=np.float64).astype(np.float32)
        averaging = _summing(self.adjacency.indptr, 1 / self.degrees[self.edges.rows])
        means = averaging @ triangles, averaging @ np.log1p(self.degrees)[self.edges.columns]
        few = self.label_counts.toarray().T if 1 < self.label_counts.shape[1] <= FEW_LABELS else []
        # What each node looks like, whatever is matched.
        self.statistics = np.log1p(np.column_stack([self.degrees, *means, *few]), dtype=np.float32)

    def _same_label(self, ends: Nodes) -> Nodes:
        """For each edge, how many have its label and this end. A country has one capital, and many citizens."""
        keys = ends.astype(np.int64) * self.label_counts.shape[1] + self.labels
        _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        return sizes[groups]


def _merged(side: Side) -> tuple[Pairs, Nodes, Floats]:
    """The linked pairs, each with one label, and with its weight as a rank from 0 to 1 within its relation."""
    edges = side.edges
    ranks = np.ones(len(edges.rows), np.float32)
    order = np.argsort(edges.labels, kind="stable")
    for part in np.split(order, np.flatnonzero(np.diff(edges.labels[order])) + 1):
        if np.ptp(edges.weights[part]):
            ranks[part] = rankdata(edges.weights[part]) / len(part)
    # The edges are sorted, so those between the same two nodes are in a run.
    keys = edges.rows.astype(np.int64) * side.size + edges.columns
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    by_frequency = np.argsort(np.argsort(np.bincount(edges.labels), kind="stable"))
    commonest = np.maximum.reduceat(by_frequency[edges.labels], firsts)
    codes = np.random.default_rng(0).integers(2**40, size=len(by_frequency))
    _, combination, counts = np.unique(
        np.add.reduceat(codes[edges.labels], firsts), return_inverse=True, return_counts=True
    )
    combined = (np.diff(firsts, append=len(keys)) > 1) & (counts[combination] >= MIN_COMBINATION)
    _, labels = np.unique(np.where(combined, len(by_frequency) + combination, commonest), return_inverse=True)
    pairs = Pairs(edges.rows[firsts], edges.columns[firsts], (side.size, side.size))
    return pairs, labels.astype(np.int32), np.maximum.reduceat(ranks, firsts)


def link_signals(networks: Sequence[Topology], matching: sparse.csr_array, random: np.random.Generator) -> list[Signal]:
    if not networks:
        return []
    left, right = networks
    matching = compact(matching)
    builders: list[Callable[[], Signal]] = [
        lambda: Spread(left, right, matching, random),
        lambda: DirectWitnesses(left, right, matching),
        lambda: Witnesses(left.far, right.far, matching, TWO_STEP_CANDIDATES),
    ]
    if left.weighted or right.weighted:
        builders.append(lambda: Witnesses(_strong(left), _strong(right), matching, TWO_STEP_CANDIDATES))
    return in_threads(lambda build: build(), builders)


def _strong(network: Topology) -> sparse.csr_array:
    return network.edges.matrix(network.near.data * network.strengths**2)


class Witnesses(Signal):
    """The metapath link–match–link: `Σ L[i, u] · P[u, v] · R[j, v] / √((mass(i) + ½) · (mass(j) + ½))`.

    P is the soft matching, and a node's mass is the squared weight of its matched neighbours.
    """

    kind = "neighbours"

    def __init__(
        self, left: sparse.csr_array, right: sparse.csr_array, matching: sparse.csr_array, max_proposed: int
    ) -> None:
        """It proposes at most `max_proposed` counterparts for a node, as more would crowd out better ones."""
        self._max_proposed = max_proposed
        self.matched = matching.sum(axis=1), matching.sum(axis=0)
        masses = [
            side.power(2) @ matched + SMOOTHING for side, matched in zip((left, right), self.matched, strict=True)
        ]
        self.product = DotProduct(
            scale_rows(left, masses[0] ** -0.5) @ matching,
            scale_rows(scale_columns(right, np.sign(self.matched[1])), masses[1] ** -0.5),
        )

    def similarity(self, pairs: Pairs) -> Floats:
        return self.product.dots(pairs)

    def propose(self, search: Search) -> sparse.csr_array:
        return self.product.propose(min(2 * search.k, self._max_proposed), search.nodes)


class Labels:
    """What the witnesses of the matched pairs tell about the labels of the two networks."""

    def __init__(self, networks: Sequence[Topology], together: sparse.csr_array, matched: Sequence[Floats]) -> None:
        """`together` counts how often each left label met each right label. `matched` is each node's matched share."""
        self._together = together
        self._seen = together.sum(axis=1), together.sum(axis=0)
        # For each side and label: how surprising it is when an edge between matched nodes has no counterpart.
        self.surprises = []
        for network, seen, shares in zip(networks, self._seen, matched, strict=True):
            possible = np.bincount(network.labels, shares[network.edges.rows] * shares[network.edges.columns])
            usual = (seen.sum() + 1) / (possible.sum() + 2)
            kept = np.minimum((seen + PRIOR_EDGES * usual) / (possible + PRIOR_EDGES), MAX_KEPT)
            self.surprises.append(-np.log1p(-kept).astype(np.float32))
        # Compares two nodes' mixes of labels, the left ones translated into the right ones.
        self.mixes = None
        if min(together.shape) > FEW_LABELS:
            repeated = scale_columns(together * (together > 1), (self._seen[1] + 1) ** -0.5)
            translated = networks[0].label_counts @ scale_rows(repeated, (self._seen[0] + 1) ** -0.5)
            self.mixes = rarity_weighted(translated, networks[1].label_counts)

    def agreement(self, left: Nodes, right: Nodes) -> Floats:
        """How far pairs of labels correspond, from 0 to 1. Two labels that were never seen get a fifth."""
        pairs = Pairs(left, right, self._together.shape)
        return (pairs.read(self._together) + 0.2) / (np.minimum(*pairs.ends(self._seen)) + 1)


class DirectWitnesses(Witnesses):
    """Witnesses one step away, weighed in several ways, and those that were to be expected but are missing."""

    def __init__(self, left: Topology, right: Topology, matching: sparse.csr_array) -> None:
        super().__init__(left.near, right.near, matching, max(matching.shape))
        self._networks = left, right
        self._matching = matching
        matches = Pairs.union([matching], matching.shape)
        shares, here, there = self._witnesses(matches)
        together = sparse.csr_array(
            (shares.T @ matches.read(matching), (left.labels[here], right.labels[there])),
            shape=(left.label_counts.shape[1], right.label_counts.shape[1]),
        )
        self._labels = Labels(self._networks, together, self.matched)
        # For each side: what each node would reach if all its matched neighbours were witnesses.
        self._masses, self._surprises = [], []
        for network, matched, surprises in zip(self._networks, self.matched, self._labels.surprises, strict=True):
            summing = _summing(network.adjacency.indptr, matched[network.edges.columns])
            self._masses.append(summing @ network.weights**2)
            self._surprises.append(summing @ surprises[network.labels])
        # What one ordinary witness adds under each weighting.
        self._units = np.sqrt(left.mean_squares * right.mean_squares)[:, np.newaxis]

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        left, right = self._networks
        shares, here, there = self._witnesses(pairs)
        labels = left.labels[here], right.labels[there]
        agreement = self._labels.agreement(*labels)
        weights = left.weights.take(here, axis=0) * right.weights.take(there, axis=0)
        weights[:, -2:] *= agreement[:, np.newaxis]
        found = (shares @ weights).T.copy()
        masses = [mass.T.copy() for mass in pairs.ends(self._masses)]
        # The first weighting's cosine is the similarity itself.
        cosines = (found / np.sqrt((masses[0] + self._units) * (masses[1] + self._units)))[1:]
        features = [*np.log1p(found / self._units), *np.sqrt(cosines), *cosines]

        for side, (mass, surprise) in enumerate(zip(masses, pairs.ends(self._surprises), strict=True)):
            missed = np.maximum(surprise - shares @ self._labels.surprises[side][labels[side]], 0)
            features += [np.log1p(missed), np.sqrt(missed), np.log1p(np.maximum(mass[0] - found[0], 0))]
            features += [found[0] / (mass[0] + SMOOTHING), np.log(mass[0] + SMOOTHING)]

        # How good each witness is: its labels agree, it is sure, its edges are equally close, or it is rare.
        closeness = _ratio(left.closeness[here], right.closeness[there])
        qualities = [agreement, shares.data**2, closeness, np.log1p(100 * weights[:, -2])]
        if left.weighted and right.weighted:
            qualities.append(np.exp(-np.abs(left.strengths[here] - right.strengths[there]) / STRENGTH_TOLERANCE))
        count = shares.sum(axis=1) + SMOOTHING
        for quality in qualities:
            total = shares @ quality
            features += [np.log1p(total), total / count]

        if self._labels.mixes:
            cosine = self._labels.mixes.dots(pairs)
            features += [cosine, np.sqrt(cosine)]
        return features + _compared(*(each.T for each in pairs.ends([left.statistics, right.statistics])))

    def _witnesses(self, pairs: Pairs) -> tuple[sparse.csr_array, Nodes, Nodes]:
        """A matrix of pairs by witnesses, which holds their shares in the matching, and each witness's two edges."""
        left, right, matching = map(csr_of, [*(network.adjacency for network in self._networks), self._matching])
        most = np.minimum(*pairs.ends([np.diff(self.product.left.indptr), np.diff(right.indptr)])).sum()
        indptr, shares, here, there = _list_witnesses(left, right, matching, pairs.rows, pairs.columns, int(most))
        return _summing(indptr, shares), here, there


def _summing(indptr: Nodes, weights: Floats) -> sparse.csr_array:
    """The matrix that sums runs of values, each times its weight."""
    places = np.arange(len(weights), dtype=np.int32)
    return sparse.csr_array((weights, places, indptr), shape=(len(indptr) - 1, len(weights)))


def _compared(left: Floats, right: Floats) -> list[Floats]:
    """Features from which a linear model can learn how the statistics of counterparts relate."""
    products = [one * other for one, other in zip(left, right, strict=False)]
    return [*left, *right, *products, *left[:3] ** 2, *right[:3] ** 2, np.abs(left[0] - right[0])]


def _ratio(one: Floats, other: Floats) -> Floats:
    return np.minimum(one, other) / np.maximum(one, other)


@kernel
def _list_witnesses(
    left: CSR, right: CSR, matching: CSR, rows: Nodes, columns: Nodes, most: int
) -> tuple[Nodes, Floats, Nodes, Nodes]:
    """Several neighbours of a left node that are matched to one right node are one witness, by the surest edge."""
    # For the present left node: the right nodes that its neighbours are matched to, how surely, and by which edge.
    reached = np.empty(right.width, np.int32)
    mass = np.zeros(right.width, np.float32)
    surest = np.empty(right.width, np.float32)
    via = np.empty(right.width, np.int32)
    indptr = np.zeros(len(rows) + 1, np.int32)
    # One spare place, as the inner loops write before they know whether they have found a witness.
    here, there = np.empty(most + 1, np.int32), np.empty(most + 1, np.int32)
    shares = np.empty(most + 1, np.float32)
    neighbours = right.indices
    count = found = 0
    for pair in range(len(rows)):
        if pair == 0 or rows[pair] != rows[pair - 1]:
            for place in range(count):
                mass[reached[place]] = 0
            count = 0
            for edge in range(left.indptr[rows[pair]], left.indptr[rows[pair] + 1]):
                for entry in range(matching.indptr[left.indices[edge]], matching.indptr[left.indices[edge] + 1]):
                    node, share = matching.indices[entry], matching.data[entry]
                    if mass[node] == 0:
                        reached[count] = node
                        count += 1
                    if mass[node] == 0 or share > surest[node]:
                        surest[node] = share
                        via[node] = edge
                    mass[node] += share
        first, last = right.indptr[columns[pair]], right.indptr[columns[pair] + 1]
        if last - first > LOPSIDED * count:
            for node in reached[:count]:
                there[found] = first + np.searchsorted(neighbours[first:last], node)
                found += there[found] < last and neighbours[there[found]] == node
        else:
            for other in range(unsigned(first), unsigned(last)):
                there[unsigned(found)] = other
                found += mass[unsigned(neighbours[other])] > 0
        for witness in range(indptr[pair], found):
            shares[witness] = mass[neighbours[there[witness]]]
            here[witness] = via[neighbours[there[witness]]]
        indptr[pair + 1] = found
    return indptr, shares[:found], here[:found], there[:found]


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
        vectors = random.random((matching.shape[1], DIMENSIONS), np.float32) - 0.5
        reached = _spread(left, sure @ vectors), _spread(right, sure.sum(axis=0)[:, np.newaxis] * vectors)
        self._two_steps, self._three_steps = zip(*reached, strict=True)

    def similarity(self, pairs: Pairs) -> Floats:
        return np.maximum(dense_dots(*self._two_steps, pairs), 0)

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        wider = dense_dots(*self._three_steps, pairs)
        return [wider, *(-np.log(1 + FAINT - cosine) for cosine in (similarity, wider))]


def _spread(network: Topology, vectors: Floats) -> tuple[Floats, Floats]:
    """Unit vectors after two steps and after three."""
    inverse_roots = np.maximum(network.degrees, 1) ** -0.5
    walk = scale_rows(scale_columns(network.adjacency, inverse_roots), inverse_roots)
    steady = np.sqrt(network.degrees / network.degrees.sum())

    def step(vectors: Floats) -> Floats:
        # Without the steady state, in which all walks end alike.
        moved = walk @ vectors
        moved -= np.outer(steady, steady @ moved)
        return moved

    two_steps = step(step(vectors))
    # Walks that only go there and back are left out, or a guessed match would be evidence for itself.
    two_steps -= walk.power(2).sum(axis=1)[:, np.newaxis] * vectors
    three_steps = step(two_steps)
    for moved in two_steps, three_steps:
        moved /= np.maximum(np.sqrt(np.einsum("ij,ij->i", moved, moved)), NEGLIGIBLE)[:, np.newaxis]
    return two_steps, three_steps
