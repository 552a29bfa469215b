"""The instances of a path that add most to the score of two nodes, found without listing the others.

Each end is spread to the path's middle, keeping the best product that reaches each node. Those products are the exact
best completion of any partial instance, so a beam of k that grows outwards from the middle holds the k best.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hinsearch.engine.arrays import Floats, Integers
from hinsearch.engine.chains import Chain, backwards
from hinsearch.engine.factors import Factors
from hinsearch.engine.network import Network
from hinsearch.engine.order import rounded
from hinsearch.engine.query import Source
from hinsearch.engine.sparse import CSR, Vector, carry
from hinsearch.measures.base import PathMeasure, Settings
from hinsearch.measures.count import Count
from hinsearch.measures.tfidf import rarity
from hinsearch.model.metapath import Metapath
from hinsearch.search.routes import checked_measure, route

OUTSIDE = -1
RARITY_POWER = 3


class Layer(NamedTuple):
    """The nodes that some steps from one end reach: the sum, the greatest and the number of the products to each."""

    nodes: Integers
    sums: Floats
    greatest: Floats
    counts: Floats
    # The edges that lead here: their start as a place in the layer before, their end as a place in this one.
    starts: Integers
    ends: Integers
    weights: Floats


class Partial(NamedTuple):
    """An instance from the middle outwards: its places in each side's layers, and its best completion's product."""

    sides: tuple[tuple[int, ...], ...]
    product: float


class Trail(NamedTuple):
    """An instance: the position at each stop, and its share of the score. An outsider is at OUTSIDE."""

    positions: list[int]
    share: float


class Connection(NamedTuple):
    """How one path joins a source and a node."""

    path: Metapath
    measure: str
    score: float
    instance_count: int
    instances: list[Trail]
    # The stop at which the halves meet, its nodes with the greatest shares of the score, and those that say most.
    # Both lists are empty where the halves meet on an edge or at the end.
    middle: int
    through: list[tuple[int, float]]
    telling: list[int]
    members_joined: int
    # How many middle nodes join them, and the number of ways to each of `through` from either end.
    middle_count: int
    ways: list[tuple[int, int]]


class Meeting(NamedTuple):
    """What one member or outsider adds: its score, by middle node, and its instances with their own scores."""

    scores: Vector
    instance_count: int
    instances: list[Trail]
    # The number of ways to each middle node.
    ways: Vector


def connect(
    network: Network, path: Metapath, measure: str | None, settings: Settings, source: Source, target: int, k: int
) -> Connection | None:
    """None if no instance joins them. Under a measure that is no sum over instances, shares are of the count."""
    name, chosen = checked_measure(network, path, measure)
    factors = (chosen if isinstance(chosen, PathMeasure) else Count()).factors(network, path)
    halves = Halves(network, path, factors, target)
    each = [Source([member]) for member in source.members] or [source]
    meetings = [meeting for one in each if (meeting := halves.meet(one, k))]
    if not meetings:
        return None
    middles, scores = Vector.total([meeting.scores for meeting in meetings], halves.left[-1].stepper.width)
    total = float(scores.sum())
    score = np.array([total / len(each)])
    if not isinstance(chosen, PathMeasure) or path.uses(network.guessed):
        score = route(network, path, measure, settings).scorer.row(source).at(np.array([target]))
    # A member's instances stay together, so that the first instance starts at the member that adds most.
    meetings.sort(key=lambda meeting: -meeting.scores.values.sum())
    trails = [Trail(positions, own / total) for meeting in meetings for positions, own in meeting.instances]
    trails[1:] = sorted(trails[1:], key=lambda trail: -rounded(trail.share))
    shown = k if halves.at_node else 0
    through = [(int(middles[m]), float(scores[m] / total)) for m in np.argsort(-rounded(scores), kind="stable")[:shown]]
    telling = middles[np.argsort(-rounded(scores * halves.rarity(middles)), kind="stable")[:shown]].tolist()
    count = sum(meeting.instance_count for meeting in meetings)
    middle = len(halves.left)
    ways = halves.ways(meetings, np.array([position for position, _ in through], int))
    whole = path, name, float(rounded(score)[0]), count, trails[:k]
    return Connection(*whole, middle, through, telling, len(meetings), len(middles) if shown else 0, ways)


class Halves:
    """A path's steps from both ends to its middle, with those from one target already followed."""

    def __init__(self, network: Network, path: Metapath, factors: Factors, target: int) -> None:
        self._factors = factors
        self._steps = len(path)
        self._target = Source([target])
        if factors.middle is not None:
            self.left = network.counts(path.steps[: factors.middle])
            self._right = network.counts(path.reversed().steps[: len(path) - factors.middle])
        elif factors.right:
            self.left, self._right = list(factors.left), list(factors.right)
        else:
            on_demand = [place + 1 for place, matrix in enumerate(factors.left) if matrix.on_demand]
            cut = max(on_demand, default=(len(factors.left) + 1) // 2)
            self.left, self._right = list(factors.left[:cut]), backwards(factors.left[cut:])
        self.at_node = bool(self._right) and len(self.left) + len(self._right) == len(path)
        self._far = _layers(self._target, self._right)

    def rarity(self, middles: Integers) -> Floats:
        """Common nodes add much to a score and say little, such as the word "data" in a bibliography."""
        return rarity(self._right[-1])[middles] ** RARITY_POWER if self.at_node else np.ones(len(middles))

    def ways(self, meetings: Sequence[Meeting], middles: Integers) -> list[tuple[int, int]]:
        """The number of ways to some middle nodes, from the source and from the target."""
        near = np.sum([meeting.ways.at(middles) for meeting in meetings], axis=0)
        far = Vector(self._far[-1].nodes, self._far[-1].counts).at(middles)
        return [(int(ours), int(theirs)) for ours, theirs in zip(near, far, strict=True)]

    def meet(self, source: Source, k: int) -> Meeting | None:
        sides = [_layers(source, self.left), self._far]
        near, far = (layers[-1] for layers in sides)
        middles, here, there = np.intersect1d(near.nodes, far.nodes, assume_unique=True, return_indices=True)
        ours, theirs = Vector(near.nodes, near.sums), Vector(far.nodes, far.sums)
        if self._factors.middle is not None:
            ours, theirs = _reached(source, self._factors.left), _reached(self._target, self._factors.right)
        normaliser = self._factors.normaliser
        term = normaliser.source_term(float(ours.values @ ours.values))
        squares = np.full(len(middles), theirs.values @ theirs.values)
        scores = normaliser.scores(ours.at(middles) * theirs.at(middles), term, squares)
        if not scores.any():
            return None
        # The instances through a middle node share its score by their products.
        best = scores * (near.greatest[here] / near.sums[here]) * (far.greatest[there] / far.sums[there])
        leading = np.lexsort((-rounded(scores), -rounded(best)))[:k]
        beam = [Partial(((here[middle],), (there[middle],)), best[middle]) for middle in leading]
        trails = [Trail(_positions(each, sides, self._steps), float(each.product)) for each in _grown(beam, sides, k)]
        ways = Vector(middles, near.counts[here])
        return Meeting(Vector(middles, scores), int(ways.values @ far.counts[there]), trails, ways)


def _reached(source: Source, chain: Chain) -> Vector:
    return carry(chain[0].first_row(source), [matrix.stepper for matrix in chain[1:]])


def _layers(source: Source, chain: Chain) -> list[Layer]:
    """From an outsider, or from the only member."""
    one, none = np.ones(1), np.empty(0, int)
    layers = [Layer(np.array(source.members or [OUTSIDE]), one, one, one, none, none, np.empty(0))]
    for matrix in chain:
        outside = source.outsider and len(layers) == 1
        rows = (
            matrix.first_row(source).as_row(matrix.stepper.width) if outside else matrix.stepper.take(layers[-1].nodes)
        )
        layers.append(_next_layer(layers[-1], rows))
    return layers


def _next_layer(last: Layer, rows: CSR) -> Layer:
    """`rows` has a row for each node of the last layer."""
    starts = np.repeat(np.arange(rows.height), np.diff(rows.indptr))
    columns, weights = rows.indices, rows.data
    nodes, counts = Vector.summed(columns, last.counts[starts], rows.width)
    ends = np.searchsorted(nodes, columns)
    greatest = np.zeros(len(nodes))
    np.maximum.at(greatest, ends, last.greatest[starts] * weights)
    sums = np.bincount(ends, last.sums[starts] * weights).astype(np.float64)
    return Layer(nodes, sums, greatest, counts, starts, ends, weights)


def _grown(beam: list[Partial], sides: Sequence[Sequence[Layer]], k: int) -> list[Partial]:
    for side, layers in enumerate(sides):
        for depth in range(len(layers) - 1, 0, -1):
            children = [
                (-rounded(child.product), order, child)
                for partial in beam
                for order, child in enumerate(_children(partial, side, layers[depth], layers[depth - 1], k))
            ]
            # Among equals, each partial instance gets one child before any gets two: varied instances say more.
            beam = [child for *_, child in sorted(children, key=lambda entry: entry[:2])[:k]]
    return beam


def _children(partial: Partial, side: int, layer: Layer, before: Layer, k: int) -> list[Partial]:
    place = partial.sides[side][-1]
    edges = np.flatnonzero(layer.ends == place)
    starts = layer.starts[edges]
    products = partial.product * (before.greatest[starts] * layer.weights[edges] / layer.greatest[place])
    return [
        Partial(tuple((*p, starts[edge]) if s == side else p for s, p in enumerate(partial.sides)), products[edge])
        for edge in np.argsort(-rounded(products), kind="stable")[:k]
    ]


def _positions(instance: Partial, sides: Sequence[Sequence[Layer]], steps: int) -> list[int]:
    left, right = (
        [int(layer.nodes[place]) for layer, place in zip(layers, reversed(places), strict=True)]
        for layers, places in zip(sides, instance.sides, strict=True)
    )
    # HeteSim puts a node of its own on the middle edge of an odd path.
    real_middle = len(left) + len(right) - 2 == steps
    return (left if real_middle else left[:-1]) + right[-2::-1]
