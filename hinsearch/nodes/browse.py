"""`info`, `find` and `paths`: what a graph holds."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypedDict, overload

from hinsearch.engine.cache import cache_key
from hinsearch.engine.network import Network
from hinsearch.errors import QueryError, TooLargeError
from hinsearch.model.metapath import enumerate_paths
from hinsearch.model.spelling import in_words, spell
from hinsearch.nodes.neighbours import degrees
from hinsearch.nodes.resolve import Match, NodeName, Place, about, node_at, resolve, search_names
from hinsearch.results import Node, Table
from hinsearch.store.vectors import Embedding, count_vectors, embedding_of
from hinsearch.support.arguments import whole_number

MAX_PATHS_LISTED = 20_000


class Part(NamedTuple):
    kind: str
    name: str
    size: int
    details: str


class TypeFacts(TypedDict):
    nodes: int
    letter: str | None
    attributes: list[str]


RelationFacts = TypedDict("RelationFacts", {"edges": int, "from": str, "to": str, "directed": bool, "weighted": bool})


class InfoDocument(NamedTuple):
    types: dict[str, TypeFacts]
    relations: dict[str, RelationFacts]


class Info(dict[str, Any]):
    """What `info --json` prints: `{"types": {NAME: {"nodes": N, …}}, "relations": {NAME: {"edges": N, …}}}`."""

    def document(self) -> InfoDocument:
        return InfoDocument(**self)

    def table(self) -> Table[Part]:
        return Table(Part._fields, list(self._parts()))

    def _parts(self) -> Iterator[Part]:
        for name, kind in self["types"].items():
            details = [kind["letter"] and f"letter {kind['letter']}", *kind["attributes"]]
            yield Part("type", name, kind["nodes"], ", ".join(filter(None, details)))
        for name, relation in self["relations"].items():
            joint = "-" if relation["from"] == relation["to"] and not relation["directed"] else "->"
            ends = f"{relation['from']} {joint} {relation['to']}"
            yield Part("relation", name, relation["edges"], f"{ends}, weighted" if relation["weighted"] else ends)
        for name, kind in self["types"].items():
            if vectors := kind.get("vectors"):
                embedding = Embedding(vectors["width"], vectors["model"], vectors["columns"])
                yield Part("vectors", name, vectors["nodes"], embedding.in_words)


class MatchRow(NamedTuple):
    type: str
    id: str
    name: str
    edges: int
    score: float
    about: str


class MatchesDocument(NamedTuple):
    results: Sequence[MatchRow]
    notes: Sequence[str]


class Matches(Table[Match]):
    """The result of `find`. As a table, in JSON and in pandas, it has `about` as its last column."""

    def __init__(self, matches: Sequence[Match], notes: Sequence[str]) -> None:
        self._matches = matches
        self._rows: list[Any] = [MatchRow(*match, match.about) for match in matches]
        super().__init__(MatchRow._fields, self._rows, notes)

    def document(self) -> MatchesDocument:
        return MatchesDocument(self._rows, self.notes)

    @overload
    def __getitem__(self, place: int) -> Match: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Match]: ...
    def __getitem__(self, place: int | slice) -> Match | Sequence[Match]:
        return self._matches[place]

    def __iter__(self) -> Iterator[Match]:
        return iter(self._matches)


class DescribedNode(NamedTuple):
    type: str
    id: str
    name: str
    about: str

    @property
    def key(self) -> str:
        return f"{self.type}:{self.id}"


class PathRow(NamedTuple):
    path: str
    steps: int
    symmetric: bool
    meaning: str


class PathsDocument(NamedTuple):
    paths: Sequence[PathRow]
    notes: Sequence[str]


class PathList(Table[PathRow]):
    def document(self) -> PathsDocument:
        return PathsDocument(self.rows, self.notes)


def info(network: Network) -> Info:
    schema = network.schema
    types: dict[str, dict[str, Any]] = {
        name: {"nodes": network.size(name), "letter": schema.letters.get(name), "attributes": list(attributes)}
        for name, attributes in schema.attributes.items()
    }
    for name, kind in types.items():
        if embedding := embedding_of(network.snapshot, name):
            count = partial(count_vectors, network.snapshot, name, embedding)
            nodes = int(network.cache.array(cache_key("embedded", network.vectors_version(name)), count))
            kind["vectors"] = {"nodes": nodes, **embedding._asdict(), "columns": list(embedding.columns)}
    relations = {
        name: {"edges": network.edge_count(name), "from": r.source, "to": r.target}
        | {"directed": r.directed, "weighted": r.weighted}
        for name, r in schema.relations.items()
    }
    return Info(types=types, relations=relations)


def find(network: Network, text: str, *, type: str | None, k: int) -> Matches:
    if not (text := str(text).strip()):
        raise QueryError("Give some text to look for.")
    types = [network.schema.type_named(type)] if type else network.schema.types
    matches = search_names(network, text, types, whole_number("k", k))
    return Matches(matches, [] if matches else [f"No name is like {text!r}."])


def paths(network: Network, from_type: str, to_type: str, *, max_steps: int) -> PathList:
    schema = network.schema
    source = schema.type_named(from_type)
    target = schema.type_named(to_type)
    every = enumerate_paths(schema, source, target, whole_number("max_steps", max_steps))
    paths = list(islice(every, MAX_PATHS_LISTED + 1))
    if len(paths) > MAX_PATHS_LISTED:
        hint = f"Use `max_steps={len(paths[-1]) - 1}`."
        raise TooLargeError(f"More than {MAX_PATHS_LISTED:,} paths lead from {source} to {target}. {hint}")
    rows = [PathRow(spell(path, schema), len(path), path.symmetric, in_words(path)) for path in paths]
    nothing = f"No path of up to {max_steps} steps leads from {source} to {target}."
    return PathList(PathRow._fields, rows, [] if rows else [nothing])


def nodes(network: Network, names: Sequence[NodeName]) -> Table[DescribedNode]:
    places = [resolve(network, name) for name in names]
    lines = zip(places, about(network, places), strict=True)
    return Table(DescribedNode._fields, [DescribedNode(*node_at(network, place), line) for place, line in lines])


def hubs(network: Network, kind: str, k: int) -> Table[Node]:
    kind = network.schema.type_named(kind)
    positions = degrees(network, kind)[1][: whole_number("k", k)].tolist()
    return Table(Node._fields, [node_at(network, Place(kind, position)) for position in positions])
