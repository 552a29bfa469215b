"""Turn the nodes and edges that `add` and `remove` are given as values into batches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hinsearch.engine.network import Network
from hinsearch.errors import InputError, QueryError, UsageError
from hinsearch.ingest.validation import matching
from hinsearch.model.schema import Relation
from hinsearch.nodes.resolve import key_of, node_at, resolve
from hinsearch.store.batches import A_WEIGHT, Edges, Nodes, bad_weights
from hinsearch.store.changing.staging import as_stored
from hinsearch.support.arguments import as_tuple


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
    found = node_at(network, resolve(network, node))
    return found.type, {"id": found.id}


def edge_batch(network: Network, edges: Sequence[Sequence[Any]], relation: Relation) -> Edges:
    _refuse_swapped(network, edges, relation)
    sources = _texts(_ids(network, relation.source, [edge[0] for edge in edges]))
    targets = _texts(_ids(network, relation.target, [edge[1] for edge in edges]))
    return Edges(relation, sources, targets, _weights(edges) if relation.weighted else None)


def _refuse_swapped(network: Network, edges: Sequence[Sequence[Any]], relation: Relation) -> None:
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
    return pa.array([None if value is None or value != value else str(value) for value in values], pa.string())
