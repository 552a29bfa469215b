"""What `add` and `remove` are given: sources as for `load`, plain tables, or nodes and edges as values."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hinsearch.engine.network import Network
from hinsearch.errors import InputError, QueryError, UsageError, unknown
from hinsearch.ingest.validation import matching
from hinsearch.model.schema import Relation, Schema
from hinsearch.nodes.resolve import key_of, node_at, resolve
from hinsearch.readers.schemas.entries import EdgeSource, SchemaSources
from hinsearch.readers.sources import UnknownFormatError, read_all
from hinsearch.readers.tables.base import MAX_FIELD_BYTES, lengths
from hinsearch.store.batches import A_WEIGHT, Batch, Edges, Nodes, bad_weights
from hinsearch.store.changing.staging import as_stored
from hinsearch.support.arguments import as_tuple, flattened

ATTRIBUTE = re.compile(r"[^\r\n\ud800-\udfff]{1,1000}")


class NewRelation(NamedTuple):
    from_type: str | None = None
    to_type: str | None = None
    directed: bool | None = None


@dataclass(frozen=True)
class ChangeInput:
    sources: Sequence[object]
    type: str | None
    relation: str | None
    nodes: Sequence[Any] | None
    edges: Sequence[Sequence[Any]] | None
    columns: Sequence[str | int] | None
    format: str | None
    values: Mapping[str, Any] = field(default_factory=dict)
    # None where no relation can be new.
    new: NewRelation | None = None

    def __post_init__(self) -> None:
        names = {"type": self.type, "relation": self.relation, "format": self.format}
        if self.new:
            names |= {"from_type": self.new.from_type, "to_type": self.new.to_type}
        for option, value in names.items():
            if not isinstance(value, str | None):
                raise UsageError(f"`{option}=` takes one name, not {value!r:.80}.")
        if not isinstance(self.values, Mapping):
            raise UsageError(f"`set=` takes a dict of values by attribute, not {self.values!r:.80}.")
        if not isinstance(self.columns, list | tuple | None):
            raise UsageError(f"`columns=` takes a list of columns, not {self.columns!r:.80}.")

    @property
    def holds_something(self) -> bool:
        return bool(self.sources or self.nodes or self.edges)

    @property
    def is_empty_list(self) -> bool:
        """A program may well have nothing to change this time, which is no mistake."""
        return not self.holds_something and (self.nodes is not None or self.edges is not None)

    def batches(self, network: Network) -> Iterator[Batch]:
        self._check()
        sources = flattened(self.sources)
        if self.type or self.relation:
            sources = [self._schema_of(table, network.schema) for table in sources]
        try:
            yield from read_all(sources, self.format, network.budget)
        except UnknownFormatError as error:
            raise InputError(f"{error} A plain table needs no schema: give its `type=` or `relation=`.") from error
        yield from node_batches(network, self.nodes or (), self.type, self.values)
        if self.edges:
            weighted = any(len(edge) == 3 for edge in self.edges)
            yield edge_batch(network, self.edges, replace(self._relation(network.schema), weighted=weighted))

    def _check(self) -> None:
        plain = self.sources and (self.type or self.relation)
        or_all = "" if self.new else " To remove a whole `type=` or `relation=`, add `all=True`."
        faults = {
            f"Give a source, a `node=` or an `edge=`.{or_all}": not self.holds_something,
            "Give either sources, or `node=` and `edge=`.": self.sources and (self.nodes or self.edges),
            "A plain table holds either a `type=` or a `relation=`.": self.sources and self.type and self.relation,
            "`edge=` needs the `relation=` that it belongs to.": self.edges and not self.relation,
            "`relation=` needs a table or an `edge=`.": self.relation and not (self.sources or self.edges is not None),
            "`set=` needs a `node=`.": self.values and self.nodes is None,
            "`set=` cannot change a node's id.": "id" in self.values,
            "`columns=` needs a table, with `type=` or `relation=`.": self.columns and not plain,
            "`format=` is for sources that describe themselves, without `type=` or `relation=`.": self.format and plain,
            "`from_type=`, `to_type=` and `directed=` need a `relation=`.": any(self.new or ()) and not self.relation,
        }
        for hint, found in faults.items():
            if found:
                raise UsageError(hint)

    def _relation(self, schema: Schema) -> Relation:
        """The relation as the options describe it, with the rest from the store. Its weights are left open."""
        name = as_stored(str(self.relation), schema.relations)
        new = self.new or NewRelation()
        stored = schema.relations.get(name)
        source = new.from_type or (stored and stored.source)
        target = new.to_type or (stored and stored.target)
        if not source or not target:
            hint = " For a new relation, give `from_type=` and `to_type=`." if self.new else ""
            raise InputError(unknown("relation", name, schema.relations) + hint)
        source = as_stored(source, schema.types)
        target = as_stored(target, schema.types)
        directed = stored.directed if stored and new.directed is None else new.directed
        if source == target and directed is None:
            raise InputError(f"The relation {name!r} stays within one type: state `directed=True` or `directed=False`.")
        return Relation(name, source, target, bool(directed))

    def _schema_of(self, table: object, schema: Schema) -> dict[str, Any]:
        """The schema, as a dict, that describes a plain table."""
        keys = ("id", "name") if self.type else ("source", "target", "weight")
        if self.columns and not len(keys) - 1 <= len(self.columns) <= len(keys):
            raise InputError(f"`columns=` takes the columns of {', '.join(keys[:-1])}, and perhaps that of {keys[-1]}.")
        entry: dict[str, Any] = {"file" if isinstance(table, str | os.PathLike) else "data": table}
        entry |= zip(keys, self.columns or (), strict=False)
        if self.type:
            return {"types": {self.type: entry}}
        relation = self._relation(schema)
        entry |= {"from": relation.source, "to": relation.target, "directed": relation.directed}
        described = {"types": {relation.source: {}, relation.target: {}}, "relations": {relation.name: entry}}
        if self.new and not self.columns and _has_weights(described):
            entry["weight"] = "weight"
        return described


def _has_weights(schema: Mapping[str, Any]) -> bool:
    (edges,) = SchemaSources(schema).edges
    return isinstance(edges, EdgeSource) and edges.tables[0].place("weight") is not None


def _listed(values: Any) -> tuple[Any, ...]:
    if hasattr(values, "columns") and hasattr(values, "shape"):
        raise InputError("Give a frame or an Arrow table as a source, with `type=` or `relation=`.")
    return (values,) if isinstance(values, Mapping) else as_tuple(values)


def listed_nodes(nodes: Any) -> tuple[Any, ...] | None:
    return None if nodes is None else _listed(nodes)


def node_batches(
    network: Network, nodes: Sequence[Any], kind: str | None, values: Mapping[str, Any]
) -> Iterator[Nodes]:
    """`kind` is the type of the nodes that state none, and `values` go to every node."""
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for node in nodes:
        own_kind, row = _described(node, kind) if isinstance(node, Mapping) else _named(network, node, kind)
        rows[as_stored(own_kind, [*network.schema.types, *rows])].append({**values, **row})
    for name, given in rows.items():
        columns = dict.fromkeys(column for row in given for column in row)
        if bad := [column for column in map(str, columns) if not ATTRIBUTE.fullmatch(column)]:
            raise InputError(f"{bad[0]!r:.80} cannot name an attribute. Use 1 to 1,000 characters, on one line.")
        yield Nodes(name, pa.table({str(column): _texts(row.get(column) for row in given) for column in columns}))


def _described(node: Mapping[str, Any], kind: str | None) -> tuple[str, dict[str, Any]]:
    row = dict(node)
    kind = kind or row.pop("type", None)
    if not kind:
        raise InputError(f"The node {node!r} needs a type. Give it the key 'type', or pass `type=`.")
    return str(kind), row | {"id": _id(row.get("id"))}


def _named(network: Network, node: Any, kind: str | None) -> tuple[str, dict[str, Any]]:
    if kind:
        return kind, {"id": _ids(network, kind, [node])[0]}
    prefix, _, rest = _text(node).partition(":")
    if rest and prefix.lower() in network.schema.types_by_lower:
        return prefix, {"id": _ids(network, prefix, [node])[0]}
    found = node_at(network, resolve(network, node, guess=False))
    return found.type, {"id": found.id}


def edge_batch(network: Network, edges: Sequence[Sequence[Any]], relation: Relation) -> Edges:
    _refuse_swapped_names(network, edges, relation)
    sources = _texts(_ids(network, relation.source, [edge[0] for edge in edges]))
    targets = _texts(_ids(network, relation.target, [edge[1] for edge in edges]))
    return Edges(relation, sources, targets, _weights(edges) if relation.weighted else None)


def _refuse_swapped_names(network: Network, edges: Sequence[Sequence[Any]], relation: Relation) -> None:
    """Names in each other's places would be taken for the ids of two new nodes."""
    if relation.source == relation.target or not {relation.source, relation.target} <= network.schema.types.keys():
        return

    def named_only_in(kind: str, other: str, end: int) -> set[str]:
        found = {name for _, name in matching(network, kind, "name", {_text(edge[end]) for edge in edges})}
        return found.difference(*(row for key in ("id", "name") for row in matching(network, other, key, found)))

    firsts = named_only_in(relation.target, relation.source, 0)
    seconds = named_only_in(relation.source, relation.target, 1) if firsts else set()
    for first, second, *_ in edges:
        if _text(first) in firsts and _text(second) in seconds:
            raise QueryError(
                f"{relation.name} leads from {relation.source} to {relation.target}, but {first!r} is a "
                f"{relation.target} and {second!r} a {relation.source}. Swap them, or give new nodes as type:id."
            )


def listed_edges(edges: Any, weight: float | None) -> list[tuple[Any, ...]] | None:
    """One edge or several, each as a pair or with its weight. `weight` goes to the pairs."""
    if edges is None:
        if weight is not None:
            raise UsageError("`weight=` needs an `edge=`. A table gives its weights in a column.")
        return None
    given = _listed(edges)
    listed = [_listed(edge) for edge in given]
    if listed and all(len(edge) == 1 for edge in listed):
        listed = [given]
    for edge in listed:
        if len(edge) not in (2, 3) or any(isinstance(end, Mapping) for end in edge):
            raise InputError(f"An edge is (source, target) or (source, target, weight), not {edge!r:.200}.")
    return [(*edge, weight) if len(edge) == 2 and weight is not None else edge for edge in listed]


def _weights(edges: Sequence[Sequence[Any]]) -> NDArray[np.float64]:
    try:
        weights = np.array([float(edge[2]) for edge in edges])
    except (IndexError, TypeError, ValueError, OverflowError) as error:
        raise InputError("Give every edge a number as its weight, or none of them.") from error
    if (bad := bad_weights(weights)).any():
        raise InputError(f"The weight of the edge {edges[int(bad.argmax())]!r} is not {A_WEIGHT}.")
    return weights


def _ids(network: Network, kind: str, nodes: Sequence[Any]) -> list[str]:
    """The id of each node of a type, given as type:id, by its id, or by its exact name. Other text is a new id."""
    kind = as_stored(kind, network.schema.types)
    given = [_text(node) for node in nodes]
    bare = [_without_type(kind, text) for text in given]
    if kind not in network.schema.types:
        return bare
    # SQL finds these without the directory of names, which each change to the type would have to rebuild.
    known = {node_id for node_id, _ in matching(network, kind, "id", {*given, *bare})}
    names = {text for text, own in zip(given, bare, strict=True) if text == own and text not in known}
    by_name: dict[str, str] = {}
    for node_id, name in matching(network, kind, "name", names):
        if (other := by_name.setdefault(name, node_id)) != node_id:
            raise QueryError(f"{name!r} fits {kind}:{other} and {kind}:{node_id}. Give the one you mean as type:id.")
    for text in names - by_name.keys():
        _refuse_other_type(network, kind, text)
    # An id may itself start like type:id, and is meant only if no node has the rest as its id.
    found = by_name | {text: text for text in known}
    return [own if own in known else found.get(text, own) for text, own in zip(given, bare, strict=True)]


def _without_type(kind: str, text: str) -> str:
    prefix, _, rest = text.partition(":")
    return rest if rest and prefix.lower() == kind.lower() else text


def _refuse_other_type(network: Network, kind: str, text: str) -> None:
    prefix, _, rest = text.partition(":")
    if rest and prefix.lower() in network.schema.types_by_lower:
        raise QueryError(f"{text!r} stands where a node of {kind} belongs. If that is its id, write {kind}:{text}.")


def _text(node: Any) -> str:
    return key_of(node) or _id(node)


def _id(value: Any) -> str:
    if value is None or not str(value):
        raise InputError("A node's id cannot be empty.")
    return str(value)


def _texts(values: Iterable[Any]) -> pa.Array:
    # NaN, which alone differs from itself, is how pandas says that a value is missing.
    given = [None if value is None or value != value else str(value) for value in values]
    try:
        texts = pa.array(given, pa.string())
    except UnicodeError as error:
        raise InputError(f"An id, a name or a value is not valid text: {error}.") from error
    if (lengths(texts.drop_null()) > MAX_FIELD_BYTES).any():
        raise InputError(f"An id, a name or a value is longer than the limit of {MAX_FIELD_BYTES:,} bytes.")
    return texts
