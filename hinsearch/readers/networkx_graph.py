"""Read a networkx graph."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from hinsearch.errors import InputError
from hinsearch.model.schema import NodeType, Relation
from hinsearch.store.batches import MOST_WEIGHT, Batch, Edges, Nodes, first_bad_weight

Data = dict[str, Any]


def read(graph: Any) -> Iterator[Batch]:
    """Nodes may carry `type`, `id` and `name`, and edges `relation` and `weight`. Other node data become attributes.

    A graph from `Graph.to_networkx` also carries its schema, so that it loads back as it was.
    """
    yield from (NodeType(**entry) for entry in graph.graph.get("hinsearch_types", ()))
    declared = {entry["name"]: Relation(**entry) for entry in graph.graph.get("hinsearch_relations", ())}
    yield from declared.values()
    identity = {node: _identity(node, data) for node, data in graph.nodes(data=True)}
    _refuse_shared_ids(identity)
    yield from _nodes(graph, identity)
    yield from _edges(graph, identity, declared)


def _identity(node: Hashable, data: Data) -> tuple[str, str]:
    return str(data.get("type", "node")), str(data.get("id", node))


def _refuse_shared_ids(identity: dict[Hashable, tuple[str, str]]) -> None:
    owners: dict[tuple[str, str], Hashable] = {}
    for node, key in identity.items():
        if owners.setdefault(key, node) is not node:
            raise InputError(f"The nodes {owners[key]!r} and {node!r} would both be {':'.join(key)}. Rename one.")


def _nodes(graph: Any, identity: dict[Hashable, tuple[str, str]]) -> Iterator[Nodes]:
    by_type: dict[str, list[Data]] = defaultdict(list)
    for node, data in graph.nodes(data=True):
        kind, node_id = identity[node]
        texts = {str(key): str(value) for key, value in data.items() if key != "type" and value is not None}
        by_type[kind].append({**texts, "id": node_id})
    for kind, rows in by_type.items():
        columns = dict.fromkeys((key for row in rows for key in row), pa.string())
        yield Nodes(kind, pa.Table.from_pylist(rows, pa.schema(columns)))


def _edges(graph: Any, identity: dict[Hashable, tuple[str, str]], declared: dict[str, Relation]) -> Iterator[Edges]:
    groups: dict[tuple[str | None, str, str], list[tuple[str, str, Any]]] = defaultdict(list)
    for a, b, data in graph.edges(data=True):
        (start, source), (end, target), label = identity[a], identity[b], data.get("relation")
        if not graph.is_directed() and start != end and (label, end, start) in groups:
            start, source, end, target = end, target, start, source
        groups[label, start, end].append((source, target, data.get("weight")))
    labels = [label for label, _, _ in groups]
    for (label, start, end), edges in groups.items():
        # A relation joins one pair of types, so a label that spans several is split.
        name = (
            f"{start}_{end}" if label is None else str(label) if labels.count(label) == 1 else f"{start}_{label}_{end}"
        )
        sources, targets, given = zip(*edges, strict=True)
        weighted = any(weight is not None for weight in given)
        relation = declared.get(name) or Relation(name, start, end, graph.is_directed(), weighted)
        weights = np.array([_number(weight) for weight in given])
        if (bad := first_bad_weight(weights)) is not None:
            edge = f"The edge from {sources[bad]!r} to {targets[bad]!r}"
            raise InputError(f"{edge} has the weight {given[bad]!r}, which is not a number from 0 to {MOST_WEIGHT:g}.")
        yield Edges(relation, pa.array(sources), pa.array(targets), weights if relation.weighted else None)


def _number(weight: Any) -> float:
    try:
        return 1.0 if weight is None else float(weight)
    except (TypeError, ValueError):
        return np.nan
