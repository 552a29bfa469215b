"""`explain`, which tells how two nodes are related, and the one-line reasons of `similar --why`."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from hinsearch.defaults import MAX_STEPS
from hinsearch.engine.network import Network
from hinsearch.engine.query import Source
from hinsearch.errors import TooLargeError
from hinsearch.model.metapath import Metapath
from hinsearch.model.spelling import in_words, spell
from hinsearch.nodes.resolve import NodeName, Place, namesake_notes, node_at, resolve
from hinsearch.results import Node, Table, as_json
from hinsearch.search import limits
from hinsearch.search.candidates import MAX_CANDIDATES
from hinsearch.search.explain.instances import Connection, connect
from hinsearch.search.plans import Plan, Scoring, check_ends, parsed
from hinsearch.search.routes import check_types, suits, walks_freely
from hinsearch.search.tracing import few_paths, trace
from hinsearch.support.arguments import whole_number
from hinsearch.support.progress import track

MAX_INSTANCES = 100
# A reason names this many paths, and this many nodes on each.
SHORT = 2
MIN_PART = 0.05


class Instance(NamedTuple):
    """A concrete path, and its part of the metapath's score."""

    nodes: list[Node]
    relations: list[str]
    share: float

    def __str__(self) -> str:
        return " → ".join(node.name for node in self.nodes)


class PathExplanation(NamedTuple):
    """`through` holds the nodes in the path's middle that carry most of the score, with their shares."""

    path: str
    meaning: str
    measure: str
    score: float
    count: int  # type: ignore[assignment]  # Hides tuple.count, which nobody needs here.
    through: list[tuple[Node, float]]
    instances: list[Instance]

    def to_dict(self) -> dict[str, Any]:
        return as_json(self._document())

    def _document(self) -> "PathDocument":
        return PathDocument(*self[:5], [NodeShare(*node, share) for node, share in self.through], self.instances)

    def in_short(self) -> str:
        """The path, and the nodes that matter most on it."""
        nodes = [node for node, _ in self.through] or self.instances[0].nodes[1:-1]
        return f"{self.path} via {'; '.join(node.name for node in nodes)}" if nodes else f"{self.path} directly"


class NodeShare(NamedTuple):
    type: str
    id: str
    name: str
    share: float


class PathDocument(NamedTuple):
    path: str
    meaning: str
    measure: str
    score: float
    count: int  # type: ignore[assignment]
    through: list[NodeShare]
    instances: list[Instance]


class ExplanationDocument(NamedTuple):
    source: Node
    target: Node
    paths: list[PathDocument]
    notes: Sequence[str]


class InstanceRow(NamedTuple):
    path: str
    measure: str
    score: float
    instances: int
    share: float
    instance: str


class Explanation(Table[InstanceRow]):
    """A row for each instance that is shown. `paths` holds the same, by metapath."""

    def __init__(self, source: Node, target: Node, paths: Sequence[PathExplanation], notes: Sequence[str]) -> None:
        rows = [
            InstanceRow(part.path, part.measure, part.score, part.count, instance.share, str(instance))
            for part in paths
            for instance in part.instances
        ]
        super().__init__(InstanceRow._fields, rows, notes)
        self.source = source
        self.target = target
        self.paths = paths

    def document(self) -> ExplanationDocument:
        return ExplanationDocument(self.source, self.target, [part._document() for part in self.paths], self.notes)


def explain(network: Network, a: NodeName, b: NodeName, scoring: Scoring, k: int) -> Explanation:
    if (k := whole_number("k", k)) > MAX_INSTANCES:
        raise TooLargeError(f"explain shows up to {MAX_INSTANCES} instances of a path, not {k:,}. Lower k.")
    measure = scoring.measure
    given = {parsed(network, text): text for text, _ in scoring.paths}
    source = resolve(network, a, scoring.source(network))
    target = resolve(network, b, scoring.target(network) or source.type)
    for path, text in given.items():
        check_ends(text, path, source.type, target.type)
    if walks_freely(measure) and not given:
        limits.refuse(network, f"{measure} would walk a graph for every path. Give a path,")
    limits.check_paths(network, list(given), indexed=walks_freely(measure))
    limits.check_walks(network, list(given), measure)
    paths, notes = (list(given), []) if given else _joining_paths(network, source, target, measure, scoring.max_steps)
    settings = scoring.settings(network)
    found = [
        _labelled(network, connection)
        for path in paths
        if (connection := connect(network, path, measure, settings, source.position, target.position, k))
    ]
    found.sort(key=lambda part: (len(part.instances[0].relations), -part.score))
    ends = node_at(network, source), node_at(network, target)
    if not found:
        tried = f"along {', '.join(given.values())}" if given else f"of up to {scoring.max_steps} steps"
        hint = "Try without `path=`." if given else "Try a greater `max_steps=`."
        notes = [f"No path {tried} was found between {ends[0]} and {ends[1]}. {hint}"]
        if walks_freely(measure):
            notes.append(f"{measure} also counts longer walks, so `similar` may still give the two a score.")
    warnings = [*namesake_notes(network, a, ends[0]), *namesake_notes(network, b, ends[1])]
    return Explanation(*ends, found, [*warnings, *notes])


def _joining_paths(
    network: Network, source: Place, target: Place, measure: str | None, max_steps: int
) -> tuple[list[Metapath], list[str]]:
    """The paths that may join two nodes, and a note if some were left out."""
    check_types(measure, source.type, target.type)
    max_steps = whole_number("max_steps", max_steps)
    paths = few_paths(network, source.type, target.type, max_steps, MAX_CANDIDATES)
    if paths is None:
        paths = trace(network, *source, target.type, [target.position], max_steps)
    paths = [path for path in paths if suits(measure, path)]
    note = f"These are the {MAX_CANDIDATES} strongest of {len(paths)} paths traced. Name others with `path=`."
    return paths[:MAX_CANDIDATES], [note] if len(paths) > MAX_CANDIDATES else []


def _labelled(network: Network, connection: Connection) -> PathExplanation:
    path, measure, score, count, instances, through = connection
    types = [stop.type for stop in path.stops]
    relations = [step.relation.name for step in path.steps]
    middles = [(node_at(network, Place(types[len(path) // 2], position)), share) for position, share in through]
    named = [
        Instance([node_at(network, place) for place in map(Place, types, positions)], relations, share)
        for positions, share in instances
    ]
    return PathExplanation(spell(path, network.schema), in_words(path), measure, score, count, middles, named)


def reasons(network: Network, plan: Plan, scoring: Scoring, query: Place, results: Sequence[int]) -> Iterator[str]:
    """For each result, the paths that add most to its score, each with its part of the score and its main nodes."""
    if len(results) > limits.MAX_EXPLAINED:
        limits.refuse(network, f"why explains up to {limits.MAX_EXPLAINED} results. Lower k,")
    limits.check_walks(network, [route.path for route in plan.routes], scoring.measure, 1 + len(results))
    settings = scoring.settings(network)
    for result in track(results, "Explaining the results"):
        texts = (
            part + _labelled(network, connection).in_short()
            for part, path, measure in _main_paths(network, plan, query, result)
            if (connection := connect(network, path, measure, settings, query.position, result, SHORT))
        )
        yield " | ".join(islice(texts, SHORT)) or "only by longer walks"


def _main_paths(network: Network, plan: Plan, query: Place, result: int) -> list[tuple[str, Metapath, str | None]]:
    if not plan.routes:
        # A measure on the whole graph has no paths of its own, so those that join the nodes stand in.
        paths, _ = _joining_paths(network, query, Place(plan.target, result), None, MAX_STEPS)
        return [("", path, None) for path in paths]
    if len(plan.routes) == 1:
        return [("", plan.routes[0].path, plan.routes[0].measure)]
    scores = [route.scorer.row(Source([query.position])).at(np.array([result]))[0] for route in plan.routes]
    added = np.multiply(scores, [use.weight for use in plan.used])
    parts = sorted(zip(added / added.sum(), plan.routes, strict=True), key=lambda pair: -pair[0])
    least = min(MIN_PART, parts[0][0])
    return [(f"{part:.0%} ", route.path, route.measure) for part, route in parts if part >= least]
