"""What `explain` returns, and the short form for `similar`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hinsearch.engine.network import Network
from hinsearch.model.spelling import in_words, spell
from hinsearch.nodes.resolve import Place, node_at
from hinsearch.results import Node, Table
from hinsearch.search.explain.instances import Connection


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
        through = [{**node._asdict(), "share": share} for node, share in self.through]
        instances = [{**each._asdict(), "nodes": [node._asdict() for node in each.nodes]} for each in self.instances]
        return {**self._asdict(), "through": through, "instances": instances}

    def in_short(self) -> str:
        """The path, and the nodes that matter most on it."""
        nodes = [node for node, _ in self.through] or self.instances[0].nodes[1:-1]
        return f"{self.path} via {'; '.join(node.name for node in nodes)}" if nodes else f"{self.path} directly"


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
        self.source, self.target, self.paths = source, target, paths

    def to_dict(self) -> dict[str, Any]:
        ends = {"source": self.source._asdict(), "target": self.target._asdict()}
        return {**ends, "paths": [part.to_dict() for part in self.paths], "notes": list(self.notes)}


def labelled(network: Network, connection: Connection) -> PathExplanation:
    path, measure, score, count, instances, through = connection
    types, relations = [stop.type for stop in path.stops], [step.relation.name for step in path.steps]
    middles = [(node_at(network, Place(types[len(path) // 2], position)), share) for position, share in through]
    named = [
        Instance([node_at(network, place) for place in map(Place, types, positions)], relations, share)
        for positions, share in instances
    ]
    return PathExplanation(spell(path, network.schema), in_words(path), measure, score, count, middles, named)
