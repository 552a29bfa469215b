"""What lies around a node: its edges, its main neighbours of each kind, and a line that tells it from others."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hinsearch.engine.arrays import Integers, children
from hinsearch.engine.cache import Arrays, cache_key
from hinsearch.engine.network import Network, memoize
from hinsearch.engine.sparse import CSR, Vector
from hinsearch.model.metapath import Step, steps_from
from hinsearch.model.spelling import plural, singular
from hinsearch.nodes.directory import directory_of

MAX_DISTANT_KINDS = 6
# Those who share a paper with an author say something about her. Those who share a venue with a paper do not.
MAX_SHARERS = 20
# How many of a node's neighbours are looked at, where an estimate will do.
SAMPLE = 200
# The short form has this many attributes, kinds of neighbours, and neighbours of each kind.
SHORT = 2
MAX_CHARACTERS = 32


class Edges:
    """Which kinds of edge each node of a type has, and how many edges in all."""

    def __init__(self, network: Network, kind: str) -> None:
        # An alignment's guesses are left out: obscure nodes get most of them.
        self.steps = [step for step in steps_from(network.schema, kind) if step.relation.name not in network.guessed]
        sources = [(network.adjacency(step.relation).key, step.forward) for step in self.steps]
        key = cache_key("edge counts", network.node_version(kind), sources)
        arrays = network.cache.arrays(key, lambda: self._count(network, network.size(kind)))
        self.degrees: Integers = arrays["degrees"]
        self.best_connected: Integers = arrays["best connected"]
        # A step tells more about a node if most nodes have it, and few edges of it: a paper's venue, not its words.
        self.telling = dict(zip(self.steps, arrays["telling"].tolist(), strict=True))
        # The steps that no node has two edges of, as from a paper to its venue.
        self.single = {step for step, most in zip(self.steps, arrays["most"], strict=True) if most <= 1}
        self._has_step = arrays["has step"]

    def steps_at(self, nodes: Integers) -> dict[Step, int]:
        """The steps that any of the nodes can take, each with the number that can. No matrix is opened for this."""
        counts = (self._has_step[:, nodes // 8] >> (nodes % 8) & 1).sum(axis=1)
        return {self.steps[place]: int(counts[place]) for place in np.flatnonzero(counts)}

    def _count(self, network: Network, size: int) -> Arrays:
        total = np.zeros(size, np.int64)
        telling = np.zeros(len(self.steps))
        most = np.zeros(len(self.steps), np.int64)
        has_step = np.zeros((len(self.steps), (size + 7) // 8), np.uint8)
        for place, step in enumerate(self.steps):
            rows = network.adjacency(step.relation).rows
            counts = np.diff(rows.indptr) if step.forward else np.bincount(rows.indices, minlength=size)
            total += counts
            most[place] = counts.max(initial=0)
            having = np.count_nonzero(counts)
            telling[place] = having / max(size, 1) * having / max(counts.sum(), 1)
            has_step[place] = np.packbits(counts > 0, bitorder="little")
        order = np.argsort(-total, kind="stable")
        return {"degrees": total, "best connected": order, "telling": telling, "most": most, "has step": has_step}


@memoize
def edges_of(network: Network, kind: str) -> Edges:
    return Edges(network, kind)


def degrees(network: Network, kind: str) -> tuple[Integers, Integers]:
    """The number of edges at each node of a type, and the nodes from the most edges to the fewest."""
    edges = edges_of(network, kind)
    return edges.degrees, edges.best_connected


class Surroundings:
    """The neighbours of one node. A kind of neighbour is a path of one or two steps."""

    def __init__(self, network: Network, kind: str, position: int) -> None:
        self._network = network
        self._kind = kind
        self._position = position
        steps = edges_of(network, kind).steps_at(np.array([position]))
        ordered = sorted(steps, key=self._telling, reverse=True)
        self.direct = {step: _rows(network, step).row(position) for step in ordered}

    def kinds(self) -> Iterator[tuple[Step, ...]]:
        """Direct neighbours first, and the most telling first."""
        yield from ((step,) for step in self.direct)
        yield from sorted(self._distant_kinds(), key=lambda steps: self._telling(steps[1]), reverse=True)

    def reached(self, steps: Sequence[Step], *, estimate: bool = False) -> Vector:
        """The neighbours of a kind, with the weight of the edge or, after two steps, the number of nodes between."""
        near = self.direct[steps[0]]
        if len(steps) == 1:
            return near
        rows = _rows(self._network, steps[1])
        entries, _ = children(rows.indptr, _sample(near.nodes) if estimate else near.nodes)
        far = Vector.summed(rows.indices[entries], np.ones(len(entries)), rows.width)
        return far.where(far.nodes != self._position) if steps[1].end.type == self._kind else far

    def main(self, steps: Sequence[Step], reached: Vector, k: int) -> Vector:
        """The k heaviest. Of equals, the best connected lead."""
        edges = edges_of(self._network, steps[-1].end.type).degrees[reached.nodes]
        best = np.lexsort((-edges, -reached.values))[:k]
        return Vector(reached.nodes[best], reached.values[best])

    def _distant_kinds(self) -> list[tuple[Step, Step]]:
        """Paths to the types that are not linked directly, and back to those with which the node shares something."""
        linked = {self._kind, *(step.end.type for step in self.direct)}
        counts = {}
        for first, near in self.direct.items():
            if first.end.type == self._kind:
                continue
            middles = _sample(near.nodes)
            for second, count in edges_of(self._network, first.end.type).steps_at(middles).items():
                returns = second.relation == first.relation
                if second.end.type not in linked or (returns and self._shared_by_few(second, middles)):
                    counts[first, second] = count
        return sorted(counts, key=lambda steps: -counts[steps])[:MAX_DISTANT_KINDS]

    def _shared_by_few(self, back: Step, middles: Integers) -> bool:
        indptr = _rows(self._network, back).indptr
        return bool((indptr[middles + 1] - indptr[middles] <= MAX_SHARERS).mean() >= 0.5)

    def _telling(self, step: Step) -> float:
        return edges_of(self._network, step.start.type).telling[step]


@memoize
def _rows(network: Network, step: Step) -> CSR:
    return network.step(step).rows


def _sample(nodes: Integers) -> Integers:
    return nodes[:: len(nodes) // SAMPLE + 1]


def attributes_of(network: Network, kind: str, positions: Sequence[int]) -> list[dict[str, Any]]:
    """Each node's attributes that have a value."""
    names = network.schema.attributes[kind]
    if not names:
        return [{} for _ in positions]
    rows = network.snapshot.rows(kind, names, network.keys(kind)[list(positions)])
    return [{name: value for name, value in zip(names, row, strict=True) if value not in (None, "")} for row in rows]


def label(network: Network, steps: Sequence[Step], count: int = 2) -> str:
    """What to call a kind of neighbours, such as `papers` or `venues of its papers`."""
    if len(steps) == 1:
        return _step_label(network, steps[0], count)
    first, second = steps
    middles = plural(first.end.type)
    way = _step_label(network, first)
    through = f"its {middles}" if way == middles else f"its {middles} ({way})"
    if second.relation == first.relation:
        return f"other {plural(second.end.type)} of {through}"
    return f"{_step_label(network, second)} of {through}"


def _step_label(network: Network, step: Step, count: int = 2) -> str:
    """By the neighbours' type if that says it all, otherwise by the relation."""
    if step.end.type in _linked_in_one_way(network, step.start.type):
        return noun(step.end.type, count)
    relation = step.relation.name.replace("_", " ")
    return relation if step.forward else f"{relation} (incoming)"


@memoize
def _linked_in_one_way(network: Network, kind: str) -> set[str]:
    ways = Counter(step.end.type for step in edges_of(network, kind).steps)
    return {other for other, count in ways.items() if count == 1 and other != kind}


def abouts(network: Network, kind: str, positions: Sequence[int]) -> list[str]:
    """For each node a line such as `75 papers · venues: ICDE, VLDB · with Xuemin Lin, Ying Zhang`."""
    lines = []
    for position, attributes in zip(positions, attributes_of(network, kind, positions), strict=True):
        values = [f"{name.replace('_', ' ')}: {_shortened(str(value))}" for name, value in attributes.items()]
        lines.append(" · ".join([*values[:SHORT], *_main_links(network, kind, position)]))
    return lines


def _main_links(network: Network, kind: str, position: int) -> list[str]:
    around = Surroundings(network, kind, position)
    own_name = directory_of(network, kind).name(position)
    named = []
    for steps in around.kinds():
        end = steps[-1].end.type
        if has_long_names(network, end):
            continue
        main = around.main(steps, around.reached(steps, estimate=True), SHORT)
        names = directory_of(network, end).labels_at(main.nodes.tolist())[1]
        # The same person in another network adds nothing.
        if names and names != [own_name]:
            heading = "with" if len(steps) == 2 and end == kind else f"{_step_label(network, steps[-1], len(names))}:"
            named.append(f"{heading} {', '.join(map(_shortened, names))}")
        if len(named) == SHORT:
            break
    sizes = [(len(near.nodes), step.end.type) for step, near in around.direct.items()]
    titles = sorted((size for size in sizes if has_long_names(network, size[1])), reverse=True)
    return [*(f"{count:,} {noun(end, count)}" for count, end in titles[:1]), *named]


def noun(kind: str, count: int) -> str:
    return singular(kind) if count == 1 else plural(kind)


@memoize
def has_long_names(network: Network, kind: str) -> bool:
    """Titles are too long for the short form, which counts such neighbours instead."""
    names = directory_of(network, kind).names(0, SAMPLE)
    return sum(map(len, names)) > MAX_CHARACTERS * len(names)


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= MAX_CHARACTERS else f"{line[: MAX_CHARACTERS - 1].rstrip()}…"
