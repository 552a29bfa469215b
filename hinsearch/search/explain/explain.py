"""`explain`: how a query and a node are related."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hinsearch.engine.network import Network
from hinsearch.errors import TooLargeError, UsageError
from hinsearch.model.metapath import Metapath, Step
from hinsearch.model.spelling import in_words, spell
from hinsearch.nodes.resolve import NodeName, Place, namesake_notes, node_at, resolve
from hinsearch.results import Node, Table, as_json
from hinsearch.search import limits
from hinsearch.search.askers import Asker, Question
from hinsearch.search.candidates import MAX_CANDIDATES, by_meaning
from hinsearch.search.explain.instances import OUTSIDE, Connection, Trail, connect
from hinsearch.search.plans import Scoring, check_ends, parsed
from hinsearch.search.routes import check_types, suits, walks_freely
from hinsearch.search.tracing import few_paths, trace
from hinsearch.support.arguments import whole_number

MAX_INSTANCES = 100


class Instance(NamedTuple):
    """A concrete path, and its part of the metapath's score."""

    nodes: list[Node]
    relations: list[str]
    share: float
    # For each step. Only a link that `align` guessed is under 1.
    confidences: list[float]

    def __str__(self) -> str:
        arrows = ["→" if sure == 1 else f"→ (guessed, {100 * sure:.3g}%)" for sure in self.confidences]
        steps = (f" {arrow} {node.name}" for arrow, node in zip(arrows, self.nodes[1:], strict=True))
        return "".join([self.nodes[0].name, *steps])


class PathExplanation(NamedTuple):
    """`shared` nodes in the path's middle join the two. `through` holds those that carry most of the score.

    `ways` has the number of ways to each of those from either end. `telling` holds the ones that are also rare.
    `through` is empty for an odd number of steps. `count` is the number of instances, whatever their weights, and an
    instance may visit a node twice, as it may under the measures.
    """

    path: str
    meaning: str
    measure: str
    score: float
    count: int  # type: ignore[assignment]  # Hides tuple.count, which nobody needs here.
    through: list[tuple[Node, float]]
    instances: list[Instance]
    shared: int
    ways: list[tuple[int, int]]
    telling: list[Node]

    def to_dict(self) -> dict[str, Any]:
        return as_json(self._document())

    def _document(self) -> "PathDocument":
        through = [NodeShare(*node, share, ways) for (node, share), ways in zip(self.through, self.ways, strict=True)]
        return PathDocument(*self[:5], through, self.instances, self.shared, self.telling)

    def in_short(self) -> str:
        """The path, and the nodes that matter most on it."""
        nodes = [node for node, _ in self.through] or self.instances[0].nodes[1:-1]
        return f"{self.path} via {'; '.join(node.name for node in nodes)}" if nodes else f"{self.path} directly"


class NodeShare(NamedTuple):
    type: str
    id: str
    name: str
    share: float
    ways: Sequence[int]


class PathDocument(NamedTuple):
    path: str
    meaning: str
    measure: str
    score: float
    count: int  # type: ignore[assignment]
    through: list[NodeShare]
    instances: list[Instance]
    shared: int
    telling: list[Node]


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


def explain(network: Network, question: Question, b: NodeName | None, scoring: Scoring, k: int) -> Explanation:
    if (k := whole_number("k", k)) > MAX_INSTANCES:
        raise TooLargeError(f"explain shows up to {MAX_INSTANCES} instances of a path, not {k:,}. Lower k.")
    if b is None:
        raise UsageError("Name the node that the query is to be related to.")
    measure = scoring.measure
    given = {parsed(network, text): text for text, _ in scoring.paths}
    source = question.asker(network, list(given))
    target = resolve(network, b, scoring.target(network) or source.type)
    for path, text in given.items():
        check_ends(text, path, source.type, target.type)
    if walks_freely(measure) and not given:
        limits.refuse(network, f"{measure} would walk a graph for every path. Give a path,")
    limits.check_paths(network, list(given), indexed=walks_freely(measure))
    limits.check_walks(network, list(given), measure)
    paths, notes = (list(given), []) if given else joining_paths(network, source, target, measure, scoring.max_steps)
    settings = scoring.settings(network)
    found = [
        _labelled(network, source, connection)
        for path in paths
        if (connection := connect(network, path, measure, settings, source.source, target.position, k))
    ]
    found.sort(key=lambda part: (len(part.instances[0].relations), -part.score))
    ends = source.label, node_at(network, target)
    if not found:
        tried = f"along {', '.join(given.values())}" if given else f"of up to {scoring.max_steps} steps"
        hint = "Try without `path=`." if given else "Try a greater `max_steps=`."
        notes = [f"No path {tried} was found between {ends[0]} and {ends[1]}. {hint}"]
        if walks_freely(measure):
            notes.append(f"{measure} also counts longer walks, so `similar` may still give the two a score.")
    warnings = [*source.notes, *namesake_notes(network, b, ends[1])]
    return Explanation(*ends, found, [*warnings, *notes])


def joining_paths(
    network: Network, source: Asker, target: Place, measure: str | None, max_steps: int
) -> tuple[list[Metapath], list[str]]:
    """The paths that may join two nodes, and a note if some were left out."""
    check_types(measure, source.type, target.type)
    max_steps = whole_number("max_steps", max_steps)
    paths = few_paths(network, source.type, target.type, max_steps, MAX_CANDIDATES)
    if paths is None:
        paths = trace(network, source.type, source.source, target.type, [target.position], max_steps)
    if source.source.outsider and source.source.outsider.meaning is not None:
        paths = [*paths, *by_meaning(network, source.type, target.type)]
    paths = [path for path in paths if suits(measure, path)]
    note = f"These are the {MAX_CANDIDATES} strongest of {len(paths)} paths traced. Name others with `path=`."
    return paths[:MAX_CANDIDATES], [note] if len(paths) > MAX_CANDIDATES else []


def middle_node(network: Network, step: Step, position: int) -> Node:
    """The node that a step reaches. Between two steps `*`, its name says by which relation."""
    if not step.end.paired:
        return node_at(network, Place(step.end.type, position))
    taken, position = network.wildcard(step.start.type, step.end.type).pair(position)
    node = node_at(network, Place(step.end.type, position))
    name = taken.relation.name
    return node._replace(name=f"{name}: {node.name}" if taken.forward else f"{name} (incoming): {node.name}")


def _labelled(network: Network, asker: Asker, connection: Connection) -> PathExplanation:
    path = connection.path
    to_middle = path.steps[connection.middle - 1]
    through = [(middle_node(network, to_middle, at), share) for at, share in connection.through]
    telling = [middle_node(network, to_middle, at) for at in connection.telling]
    instances = [_instance(network, asker, path, trail) for trail in connection.instances]
    named = spell(path, network.schema), in_words(path), connection.measure
    middles = connection.middle_count, connection.ways, telling
    return PathExplanation(*named, connection.score, connection.instance_count, through, instances, *middles)


def _instance(network: Network, asker: Asker, path: Metapath, trail: Trail) -> Instance:
    positions = list(trail.positions)
    relations = [step.relation.name for step in path.steps]
    for place, step in enumerate(path.steps):
        if step.end.paired:
            taken, positions[place + 1] = network.wildcard(step.start.type, step.end.type).pair(positions[place + 1])
            relations[place : place + 2] = [taken.relation.name] * 2
    places = [Place(stop.type, position) for stop, position in zip(path.stops, positions, strict=True)]
    nodes = [asker.label if place.position == OUTSIDE else node_at(network, place) for place in places]
    confidences = [
        float(network.step(step).rows.row(start).at(np.array([end]))[0])
        if step.relation.name in network.guessed
        else 1.0
        for step, (start, end) in zip(path.steps, pairwise(positions), strict=True)
    ]
    return Instance(nodes, relations, trail.share, confidences)
