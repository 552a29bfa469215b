"""The store as a property graph, in GraphML or networkx. Nodes are `type:id`."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict
from typing import Any, BinaryIO

import pyarrow as pa
from lxml import etree

from hinsearch.errors import StoreError
from hinsearch.model.schema import Schema
from hinsearch.store.attachments import GRAPHML_KEY, as_text
from hinsearch.store.batches import Advance
from hinsearch.store.exporting.rows import Labels, edge_batches, node_batches, node_columns
from hinsearch.store.layout import node_table, quoted
from hinsearch.store.reading import Snapshot

NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
# XML parsers refuse a text of more than 10 MB.
MAX_TEXT_LENGTH = 2**22
EDGE_KEYS = {"relation": "string", "weight": "double"}

Properties = dict[str, Any]


def to_networkx(snapshot: Snapshot, advance: Advance) -> Any:
    import networkx

    graph = networkx.MultiDiGraph(**_graph_properties(snapshot.schema))
    graph.add_nodes_from(_nodes(snapshot, advance))
    graph.add_edges_from((*ends, data["relation"], data) for *ends, data in _edges(snapshot, advance))
    return graph


def write_graphml(snapshot: Snapshot, attachments: Collection[pa.Table], file: BinaryIO, advance: Advance) -> None:
    """Few programs read a mix of directions, so one directed relation makes the graph directed."""
    directed = any(relation.directed for relation in snapshot.schema.relations.values())
    node_keys = _node_keys(snapshot)
    schema = {name: json.dumps(value) for name, value in _graph_properties(snapshot.schema).items()}
    text = as_text(attachments)
    for number, first in enumerate(range(0, len(text), MAX_TEXT_LENGTH)):
        schema[f"{GRAPHML_KEY}{number}"] = text[first : first + MAX_TEXT_LENGTH]
    key_ids = {name: f"n{place}" for place, name in enumerate(node_keys)}
    keys = [
        *(_key("graph", name, name, "string") for name in schema),
        *(_key("node", key_ids[name], name, kind) for name, kind in node_keys.items()),
        *(_key("edge", name, name, kind) for name, kind in EDGE_KEYS.items()),
    ]
    with etree.xmlfile(file, encoding="utf-8") as xml:
        xml.write_declaration()
        with xml.element("graphml", xmlns=NAMESPACE):
            xml.write(*keys, pretty_print=True)
            with xml.element("graph", edgedefault="directed" if directed else "undirected"):
                xml.write(*_element("graph", {}, schema), pretty_print=True)
                for element in _elements(snapshot, key_ids, advance):
                    xml.write(element, "\n")


def _node_keys(snapshot: Snapshot) -> dict[str, str]:
    """The name and GraphML type of each key. One is a number only if all its values are, in every type."""
    keys = dict.fromkeys(["type", "id", "name"], "string")
    for kind, attributes in snapshot.schema.attributes.items():
        for attribute in attributes:
            with snapshot.reading(node_table(kind)) as connection:
                others = f"WHERE typeof({quoted(attribute)}) NOT IN ('integer', 'null') LIMIT 1"
                textual = connection.execute(f"SELECT 1 FROM {quoted(node_table(kind))} {others}").fetchone()
            name = _property_name(attribute)
            keys[name] = "string" if textual else keys.get(name, "long")
    return keys


def _key(domain: str, key_id: str, name: str, kind: str) -> Any:
    return _element("key", {"id": key_id, "for": domain, "attr.name": name, "attr.type": kind}, {})


def _elements(snapshot: Snapshot, key_ids: Mapping[str, str], advance: Advance) -> Iterator[Any]:
    for node, data in _nodes(snapshot, advance):
        yield _element("node", {"id": node}, {key_ids[name]: value for name, value in data.items()})
    for source, target, data in _edges(snapshot, advance):
        yield _element("edge", {"source": source, "target": target}, data)


def _element(tag: str, attributes: Mapping[str, str], data: Mapping[str, object]) -> Any:
    try:
        element = etree.Element(tag, attributes)
        for key, value in data.items():
            etree.SubElement(element, "data", key=key).text = str(value)
    except ValueError as error:
        named = attributes.get("attr.name") or attributes["id"]
        raise StoreError(f"XML cannot hold the control characters in {named!r}. Export tables instead.") from error
    return element


def _graph_properties(schema: Schema) -> Properties:
    """What the nodes and edges cannot say, and `load` reads back: abbrevs, directions, and empty relations."""
    return {
        "hinsearch_types": [asdict(kind) for kind in schema.types.values()],
        "hinsearch_relations": [asdict(relation) for relation in schema.relations.values()],
    }


def _property_name(column: str) -> str:
    """`type` holds the node's type, so an attribute of that name gives way."""
    return f"{column}_" if column.rstrip("_") == "type" else column


def _nodes(snapshot: Snapshot, advance: Advance) -> Iterator[tuple[str, Properties]]:
    for kind in snapshot.schema.types:
        names = ["type", *map(_property_name, node_columns(snapshot, kind))]
        for rows in node_batches(snapshot, kind):
            for row in rows:
                values = zip(names, (kind, *row), strict=True)
                yield f"{kind}:{row[0]}", {name: value for name, value in values if value is not None}
            advance(len(rows))


def _edges(snapshot: Snapshot, advance: Advance) -> Iterator[tuple[str, str, Properties]]:
    labels = {}
    for kind in snapshot.schema.types:
        texts = [f"{kind}:{node_id}" for (node_id,) in snapshot.columns(kind, ["id"])]
        labels[kind] = Labels(snapshot.keys(kind), pa.array(texts, pa.large_string()))
    for name, relation in snapshot.schema.relations.items():
        for batch in edge_batches(snapshot, relation, labels):
            for edge in batch.to_pylist():
                yield edge.pop("source"), edge.pop("target"), {"relation": name, **edge}
            advance(len(batch))
