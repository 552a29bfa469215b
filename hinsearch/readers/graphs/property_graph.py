"""Collect nodes and edges that come one at a time with properties of their own, as networkx gives them."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from hinsearch.errors import InputError
from hinsearch.model.schema import NodeType, Relation
from hinsearch.readers.graphs.labelled import Direction, Identities, LabelledGraph
from hinsearch.readers.names import UNTYPED
from hinsearch.store.batches import A_WEIGHT, MAX_WEIGHT, Batch

ROWS_PER_BATCH = 2**16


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
    def __init__(self, graph: LabelledGraph) -> None:
        self._graph = graph
        self._nodes: list[tuple[str, str, str, Mapping[str, str]]] = []
        self._edges: list[tuple[str, str, str, float]] = []

    def add_node(self, key: str, node_id: str, kind: str, attributes: Mapping[str, str]) -> None:
        self._nodes.append((key, node_id, kind, attributes))
        if len(self._nodes) == ROWS_PER_BATCH:
            self._hand_over()

    def add_edge(self, source: str, label: str, target: str, weight: float = math.nan) -> None:
        self._edges.append((source, label, target, weight))
        if len(self._edges) == ROWS_PER_BATCH:
            self._hand_over()

    def batches(self, properties: Mapping[str, Any]) -> Iterator[Batch]:
        """A graph that hinsearch wrote carries its schema in its `properties`, so that it loads back as it was."""
        self._hand_over()
        yield from (NodeType(**entry) for entry in properties.get("hinsearch_types", ()))
        self._graph.declared = {entry["name"]: Relation(**entry) for entry in properties.get("hinsearch_relations", ())}
        yield from self._graph.declared.values()
        yield from self._graph.batches()

    def _hand_over(self) -> None:
        if self._nodes:
            *identities, rows = zip(*self._nodes, strict=True)
            headings = dict.fromkeys(heading for row in rows for heading in row)
            attributes = {heading: pa.array([row.get(heading) for row in rows], pa.string()) for heading in headings}
            self._graph.add_nodes(Identities(*map(pa.array, identities)), attributes)
        if self._edges:
            sources, labels, targets, weights = zip(*self._edges, strict=True)
            self._graph.add_edges(pa.array(sources), pa.array(labels), pa.array(targets), np.array(weights))
        self._nodes = []
        self._edges = []


def read_networkx(source: Any) -> Iterator[Batch]:
    """Nodes may carry `type`, `id` and `name`, and edges `relation` and `weight`. Other node data become attributes."""
    direction = Direction.ALWAYS if source.is_directed() else Direction.NEVER
    graph = PropertyGraph(LabelledGraph(lambda label: direction))
    # Two nodes may print alike.
    keys = {node: f"{node!r} (number {number})" for number, node in enumerate(source, 1)}
    for node, data in source.nodes(data=True):
        texts = {str(key): str(value) for key, value in data.items() if not _is_missing(value)}
        graph.add_node(keys[node], texts.pop("id", str(node)), texts.pop("type", UNTYPED), texts)
    for start, end, data in source.edges(data=True):
        label = "" if _is_missing(data.get("relation")) else str(data["relation"])
        graph.add_edge(keys[start], label, keys[end], parse_weight(data.get("weight"), start, end))
    yield from graph.batches(source.graph)


def _is_missing(value: object) -> bool:
    """Data that came from a frame may hold its marks for a missing value."""
    return not isinstance(value, str) and str(value) in ("None", "nan", "<NA>", "NaT")
