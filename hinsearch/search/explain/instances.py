"""The instances of a path that add most to the score of two nodes, found without listing the others.

Each end is spread to the path's middle, keeping the best product that reaches each node. Those products are the exact
best completion of any partial instance, so a beam of k that grows outwards from the middle holds the k best.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, children
from hinsearch.engine.chains import Chain, backwards
from hinsearch.engine.factors import Factors
from hinsearch.engine.network import Network
from hinsearch.engine.order import rounded
from hinsearch.engine.query import Source
from hinsearch.engine.sparse import CSR, Vector
from hinsearch.measures.base import PathMeasure, Settings
from hinsearch.measures.count import Count
from hinsearch.model.metapath import Metapath
from hinsearch.search.routes import checked_measure, route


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


class Connection(NamedTuple):
    """How one path joins two nodes. Shares are parts of the score."""

    path: Metapath
    measure: str
    score: float
    instance_count: int
    # The positions of each instance's nodes, and its share.
    instances: list[tuple[list[int], float]]
    # The nodes in the middle of the path with the greatest shares. Empty if the middle is an edge.
    through: list[tuple[int, float]]


def connect(
    network: Network, path: Metapath, measure: str | None, settings: Settings, source: int, target: int, k: int
) -> Connection | None:
    """None if no instance joins the nodes. Under a measure that is no sum over instances, shares are of the count."""
    name, chosen = checked_measure(network, path, measure)
    factors = (chosen if isinstance(chosen, PathMeasure) else Count()).factors(network, path)
    left, right = _halves(factors)
    sides = [_layers(source, left), _layers(target, right)]
    near, far = (layers[-1] for layers in sides)
    middles, here, there = np.intersect1d(near.nodes, far.nodes, assume_unique=True, return_indices=True)
    sums = near.sums[here] * far.sums[there]
    if not (total := float(sums.sum())):
        return None
    if isinstance(chosen, PathMeasure):
        term = factors.normaliser.source_term(float(near.sums @ near.sums))
        score = factors.normaliser.scores(np.array([total]), term, np.array([far.sums @ far.sums]))
    else:
        score = route(network, path, measure, settings).scorer.row(Source([source])).at(np.array([target]))
    products = near.greatest[here] * far.greatest[there]
    leading = np.lexsort((-rounded(sums), -rounded(products)))[:k]
    beam = [Partial(((here[middle],), (there[middle],)), products[middle]) for middle in leading]
    instances = [(_positions(each, sides, len(path)), float(each.product / total)) for each in _grown(beam, sides, k)]
    heaviest = np.argsort(-rounded(sums), kind="stable")[: 0 if len(path) % 2 else k]
    through = [(int(middles[middle]), float(sums[middle] / total)) for middle in heaviest]
    count = int(near.counts[here] @ far.counts[there])
    return Connection(path, name, float(rounded(score)[0]), count, instances, through)


def _halves(factors: Factors) -> tuple[Chain, Chain]:
    if factors.right:
        return factors.left, factors.right
    cut = (len(factors.left) + 1) // 2
    return factors.left[:cut], backwards(factors.left[cut:])


def _layers(node: int, chain: Chain) -> list[Layer]:
    one, none = np.ones(1), np.empty(0, int)
    layers = [Layer(np.array([node]), one, one, one, none, none, np.empty(0))]
    for matrix in chain:
        layers.append(_next_layer(layers[-1], matrix.rows))
    return layers


def _next_layer(last: Layer, rows: CSR) -> Layer:
    entries, lengths = children(rows.indptr, last.nodes)
    starts = np.repeat(np.arange(len(lengths)), lengths)
    columns, weights = rows.indices[entries], rows.data[entries]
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
