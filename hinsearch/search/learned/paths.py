"""Which paths a learned ranking gets to weigh."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from hinsearch.engine import chains
from hinsearch.engine.arrays import spans
from hinsearch.engine.cache import cache_key
from hinsearch.engine.network import Network, memoize
from hinsearch.model.metapath import ANY, Metapath, Step, enumerate_paths, pair_wildcards
from hinsearch.search.candidates import affordable, coverage, known_steps, shared_part

MAX_SIMILARITIES = 8
MAX_HALVES_WEIGHED = 60
# From this many steps between the same two types on, `*` stands for them all.
MANY_STEPS = 5
# A node tells no others apart if most of their type reach it, and more than this share of those that reach any.
UNIVERSAL = 0.9
# A second step adds nothing unless this share of its edges ends at a node that has another. If no film has two
# directors, FDFDF only repeats FDF.
MIN_MERGING = 0.1
MIN_SHARED = 0.02
# Nor is it used if it reaches this many times more nodes than its steps have edges: it would join nearly everything.
MAX_GROWTH = 10
MAX_LINK_PATHS = 24
# How much less a path counts for each step, and how much less for a low chance that a walk along it arrives.
STEP_DISCOUNT = 0.5
CHANCE_POWER = 0.25


@memoize
def similarity_paths(network: Network, kind: str, max_steps: int) -> list[Metapath]:
    """The symmetric paths that can tell some nodes of a type from others, shortest first."""
    firsts = _steps(network, kind)
    # A few papers with two venues do not make VPV a way to compare venues.
    barren = {step for step in firsts if step.relation.name != ANY and shared_part(network.step(step)) < MIN_SHARED}
    halves: list[tuple[Step, ...]] = [(step,) for step in firsts if step not in barren]
    if max_steps >= 4:
        pairs = (
            (first, second)
            for first in firsts
            for second in _steps(network, first.end.type)
            if first not in barren or second != first.reversed()
        )
        named = islice((pair for pair in pairs if not Metapath(pair).uses([ANY])), MAX_HALVES_WEIGHED)
        halves += [pair for pair in named if _adds_to_its_first_step(network.counts(pair))]
    paths = [pair_wildcards(Metapath(half).then(Metapath(half).reversed()).steps) for half in halves if max_steps > 1]
    if len(paths) > MAX_SIMILARITIES:
        paths.sort(key=lambda path: (len(path), -coverage(network, path)))
    usable = (path for path in paths if affordable(network, path) and rarity_along(network, path))
    return list(islice(usable, MAX_SIMILARITIES))


def _steps(network: Network, kind: str) -> list[Step]:
    steps = known_steps(network, kind)
    ways = Counter(step.end.type for step in steps)
    stand_ins = [Step.built_in(ANY, kind, end) for end, count in ways.items() if count >= MANY_STEPS]
    return [*stand_ins, *(step for step in steps if ways[step.end.type] < MANY_STEPS)]


def _adds_to_its_first_step(half: chains.Chain) -> bool:
    edges = sum(len(step.rows.data) for step in half)
    return shared_part(half[1]) >= MIN_MERGING and chains.entries(half) <= MAX_GROWTH * edges


def rarity_along(network: Network, path: Metapath) -> float:
    """How rare the things are that nodes share along a symmetric path: zero if they share nothing, or all the same."""
    half = chains.product(network.counts(path.half()))

    def mean_rarity() -> float:
        size = half.rows.height
        reaching = np.count_nonzero(np.diff(half.rows.indptr))
        holders = np.bincount(half.rows.indices)
        shared = holders[holders > 1]
        if not (shared <= max(UNIVERSAL * reaching, size / 2)).any():
            return 0.0
        return float(np.average(np.log(size / shared), weights=shared))

    return float(half.cache.array(cache_key("mean rarity", half.key), mean_rarity))


def link_paths(network: Network, link: Metapath, pairs: Sequence[tuple[int, int]]) -> list[Metapath]:
    """The paths that may predict a link. Of a wide schema, those that most often join the `pairs` that have it."""
    every = enumerate_paths(network.schema, link.source, link.target, max(3, min(4, len(link) + 2)))
    paths = list(islice(every, MAX_LINK_PATHS + 1))
    if len(paths) > MAX_LINK_PATHS:
        paths = _Tracer(network).commonest(link.source, link.target, pairs)
    guessed = network.guessed - {step.relation.name for step in link.steps}
    return [path for path in paths if path != link and not path.uses(guessed)]


class _Tracer:
    """All the edges of a graph as one matrix, whose values are the numbers of their steps, from 1."""

    def __init__(self, network: Network) -> None:
        types = list(network.schema.types)
        self._steps = [step for kind in types for step in known_steps(network, kind)]
        ends = np.cumsum([0, *map(network.size, types)])
        self._first = dict(zip(types, ends.tolist(), strict=False))
        parts = []
        for number, step in enumerate(self._steps):
            edges = network.edges(step.relation)
            sources, targets = edges[:2] if step.forward else edges[1::-1]
            chances = 1 / np.bincount(sources)[sources]
            numbers = np.full(len(sources), number)
            parts.append(
                (sources + self._first[step.start.type], targets + self._first[step.end.type], numbers, chances)
            )
        sources, targets, numbers, chances = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((targets, sources))
        self._numbers = numbers[order]
        self._edges = np.searchsorted(sources[order], np.arange(ends[-1] + 1)), targets[order], chances[order]

    def commonest(self, source: str, target: str, pairs: Sequence[tuple[int, int]]) -> list[Metapath]:
        worth: defaultdict[tuple[int, ...], float] = defaultdict(float)
        for start, end in pairs:
            for numbers, chance in self._between(start + self._first[source], end + self._first[target]):
                worth[numbers] += chance**CHANCE_POWER * STEP_DISCOUNT ** len(numbers)
        best = sorted(worth, key=lambda numbers: (-worth[numbers], numbers))[:MAX_LINK_PATHS]
        return [Metapath(tuple(self._steps[number] for number in numbers)) for numbers in best]

    def _between(self, start: int, end: int) -> Iterator[tuple[tuple[int, ...], float]]:
        """The paths of up to three steps from one node to another, each with the chance that a walk on it arrives."""
        indptr, targets, chances = self._edges
        near_end = targets[indptr[end] : indptr[end + 1]]
        walks = np.empty((1, 0), int)
        nodes, odds = np.array([start]), np.ones(1)
        for left in (2, 1, 0):
            lengths = indptr[nodes + 1] - indptr[nodes]
            edges, owners = spans(indptr[nodes], lengths), np.repeat(np.arange(len(nodes)), lengths)
            if left < 2:
                useful = (targets[edges] == end) | (np.isin(targets[edges], near_end) if left else False)
                edges, owners = edges[useful], owners[useful]
            walks = np.column_stack([walks[owners], self._numbers[edges]])
            nodes, odds = targets[edges], odds[owners] * chances[edges]
            found, which = np.unique(walks[nodes == end], axis=0, return_inverse=True)
            yield from zip(map(tuple, found.tolist()), np.bincount(which.ravel(), odds[nodes == end]), strict=True)
            onward = (nodes != end) & (nodes != start)
            walks, nodes, odds = walks[onward], nodes[onward], odds[onward]
