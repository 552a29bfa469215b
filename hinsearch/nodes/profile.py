"""`show`: who a node is."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TextIO

from hinsearch.engine.network import Network
from hinsearch.model.metapath import Metapath, Step
from hinsearch.model.spelling import spell
from hinsearch.nodes.neighbours import Surroundings, attributes_of, edges_of, label
from hinsearch.nodes.resolve import NodeName, Place, about, namesake_notes, node_at, resolve
from hinsearch.results import Node, Table
from hinsearch.support.arguments import whole_number
from hinsearch.support.text import for_terminal


class Neighbour(NamedTuple):
    """`weight` is that of the edge, if it has one. Two steps away, it is the number of nodes in between."""

    type: str
    id: str
    name: str
    weight: float | None


class Neighbours(NamedTuple):
    """The neighbours of one kind: what to call them, the path to them, how many there are, and the main ones."""

    kind: str
    path: str
    steps: int
    total: int
    nodes: list[Neighbour]


class Fact(NamedTuple):
    """An attribute or a neighbour, as a row. An attribute has only a kind, which is its name, and a value."""

    kind: str
    value: Any
    type: str | None = None
    id: str | None = None
    weight: float | None = None
    total: int | None = None


class ProfileDocument(NamedTuple):
    node: Node
    edges: int
    about: str
    attributes: dict[str, Any]
    neighbours: Sequence[Neighbours]
    notes: Sequence[str]


class Profile(Table[Fact]):
    """The result of `show`: a row for each of `attributes`, and for each of the main `neighbours`."""

    def __init__(
        self,
        node: Node,
        edges: int,
        about: str,
        attributes: dict[str, Any],
        neighbours: Sequence[Neighbours],
        notes: Sequence[str],
    ) -> None:
        rows = [Fact(name, value) for name, value in attributes.items()]
        for group in neighbours:
            rows += [Fact(group.kind, each.name, each.type, each.id, each.weight, group.total) for each in group.nodes]
        super().__init__(Fact._fields, rows, notes)
        self.node = node
        self.edges = edges
        self.about = about
        self.attributes = attributes
        self.neighbours = neighbours

    def document(self) -> ProfileDocument:
        return ProfileDocument(self.node, self.edges, self.about, self.attributes, self.neighbours, self.notes)

    def draw(self, file: TextIO, max_rows: int | None = None) -> None:
        file.writelines(f"{for_terminal(line)}\n" for line in self._lines())

    def __repr__(self) -> str:
        return "\n".join(map(for_terminal, [*self._lines(), *self.notes]))

    def _lines(self) -> Iterator[str]:
        yield f"{self.node}, with {self.edges:,} {'edge' if self.edges == 1 else 'edges'}"
        yield from (f"  {name}: {value}" for name, value in self.attributes.items())
        for group in self.neighbours:
            yield ""
            shown = f"{len(group.nodes)} of " if len(group.nodes) < group.total else ""
            yield f"{group.kind} ({shown}{group.total:,})"
            weights = ["" if each.weight is None else f"{each.weight:,.10g}  " for each in group.nodes]
            for each, weight in zip(group.nodes, weights, strict=True):
                yield f"  {weight.rjust(max(map(len, weights)))}{Node(each.type, each.id, each.name)}"


def show(network: Network, node: NodeName, *, k: int) -> Profile:
    k = whole_number("k", k)
    place = resolve(network, node)
    around = Surroundings(network, *place)
    groups = [group for steps in around.kinds() if (group := _neighbours(network, around, steps, k)).total]
    found = node_at(network, place)
    edges = int(edges_of(network, place.type).degrees[place.position])
    (attributes,) = attributes_of(network, place.type, [place.position])
    (line,) = about(network, [place])
    return Profile(found, edges, line, attributes, groups, namesake_notes(network, node, found))


def _neighbours(network: Network, around: Surroundings, steps: tuple[Step, ...], k: int) -> Neighbours:
    reached = around.reached(steps)
    main = around.main(steps, reached, k)
    weighted = len(steps) == 2 or steps[0].relation.weighted
    nodes = [
        Neighbour(*node_at(network, Place(steps[-1].end.type, position)), weight if weighted else None)
        for position, weight in zip(main.nodes.tolist(), main.values.tolist(), strict=True)
    ]
    path = spell(Metapath(steps), network.schema)
    return Neighbours(label(network, steps, len(reached.nodes)), path, len(steps), len(reached.nodes), nodes)
