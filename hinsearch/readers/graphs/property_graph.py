"""Collect nodes and edges that come one at a time with properties of their own, as networkx gives them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from hinsearch.errors import InputError
from hinsearch.model.schema import NodeType, Relation
from hinsearch.readers.graphs.labelled import Direction, Identities, LabelledGraph
from hinsearch.readers.names import UNTYPED, listing
from hinsearch.store.batches import A_WEIGHT, MAX_WEIGHT, Batch

ROWS_PER_BATCH = 2**16
# In each list, the first key that a node or an edge has is used.
TYPE_KEYS = ("labelV", "type", "node_type", "kind")
NAME_KEYS = ("name", "label", "title")
RELATION_KEYS = ("labelE", "relation", "edge_type", "label", "Edge Label", "type", "kind", "interaction")


def parse_weight(weight: Any, source: object, target: object) -> float:
    """An edge's weight as a number, and NaN if it has none."""
    if weight is None:
        return math.nan
    try:
        number = float(weight)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number <= MAX_WEIGHT:
        raise InputError(f"The edge from {source!r} to {target!r} has the weight {weight!r}, which is not {A_WEIGHT}.")
    return number


class PropertyGraph:
    """`graph` may hold further nodes and edges, which came in batches."""

    def __init__(self, graph: LabelledGraph | None = None) -> None:
        self._graph = graph or LabelledGraph()
        self._unread: dict[str, None] = {}
        self._nodes: list[tuple[str, str, str, Mapping[str, str]]] = []
        self._edges: dict[Direction, list[tuple[str, str, str, float]]] = {direction: [] for direction in Direction}

    def add_node(self, key: str, node_id: str, kind: str, attributes: Mapping[str, str]) -> None:
        self._nodes.append((key, node_id, kind, attributes))
        if len(self._nodes) == ROWS_PER_BATCH:
            self._hand_over()

    def add_edge(self, source: str, label: str, target: str, direction: Direction, weight: float = math.nan) -> None:
        (edges := self._edges[direction]).append((source, label, target, weight))
        if len(edges) == ROWS_PER_BATCH:
            self._hand_over()

    def add_described_node(self, key: str, data: dict[str, str], name: str = "") -> None:
        """Add a node whose type, name and id may be among its `data`."""
        if data.get("labels", "").startswith(":"):
            # Neo4j writes :Person:Actor, and a property called type is then the user's own.
            kind = data["labels"][1:].partition(":")[0]
        else:
            kind = _take(data, TYPE_KEYS).strip() or data.get("labels", "").partition(":")[0]
        data["name"] = _take(data, NAME_KEYS) or name
        self.add_node(key, data.pop("id", key), kind or UNTYPED, data)

    def add_described_edge(self, source: str, target: str, data: dict[str, str], direction: Direction) -> None:
        """Add an edge whose relation and weight may be among its `data`."""
        weight = parse_weight(_take(data, ["weight"]) or None, source, target)
        self.add_edge(source, _take(data, RELATION_KEYS).strip(), target, direction, weight)
        self._unread |= dict.fromkeys(data)

    def batches(self, properties: Mapping[str, Any] | None = None) -> Iterator[Batch]:
        """A graph that hinsearch wrote carries its schema in its `properties`, so that it loads back as it was."""
        self._hand_over()
        if unread := [key for key in self._unread if key != "id"]:
            yield f"Data of the edges that were not read: {listing(unread)}."
        schema = properties or {}
        yield from (NodeType(**entry) for entry in schema.get("hinsearch_types", ()))
        self._graph.declared = {entry["name"]: Relation(**entry) for entry in schema.get("hinsearch_relations", ())}
        yield from self._graph.declared.values()
        yield from self._graph.batches()

    def _hand_over(self) -> None:
        if self._nodes:
            *identities, rows = zip(*self._nodes, strict=True)
            headings = dict.fromkeys(heading for row in rows for heading in row)
            attributes = {heading: pa.array([row.get(heading) for row in rows], pa.string()) for heading in headings}
            self._graph.add_nodes(Identities(*map(pa.array, identities)), attributes)
            self._nodes.clear()
        for direction, edges in self._edges.items():
            if edges:
                sources, labels, targets, weights = zip(*edges, strict=True)
                self._graph.add_edges(
                    pa.array(sources), pa.array(labels), pa.array(targets), np.array(weights), direction
                )
                edges.clear()


def _take(data: dict[str, str], keys: Sequence[str]) -> str:
    return next((data.pop(spelled) for key in keys for spelled in (key, key.capitalize()) if spelled in data), "")


def read_networkx(source: Any) -> Iterator[Batch]:
    """Nodes may carry `type`, `id` and `name`, and edges `relation` and `weight`. Other node data become attributes."""
    direction = Direction.ALWAYS if source.is_directed() else Direction.NEVER
    graph = PropertyGraph()
    # Two nodes may print alike.
    keys = {node: f"{node!r} (number {number})" for number, node in enumerate(source, 1)}
    for node, data in source.nodes(data=True):
        texts = {str(key): str(value) for key, value in data.items() if not _is_missing(value)}
        graph.add_node(keys[node], texts.pop("id", str(node)), texts.pop("type", UNTYPED), texts)
    for start, end, data in source.edges(data=True):
        label = "" if _is_missing(data.get("relation")) else str(data["relation"])
        graph.add_edge(keys[start], label, keys[end], direction, parse_weight(data.get("weight"), start, end))
    yield from graph.batches(source.graph)


def _is_missing(value: object) -> bool:
    """Data that came from a frame may hold its marks for a missing value."""
    return not isinstance(value, str) and str(value) in ("None", "nan", "<NA>", "NaT")
