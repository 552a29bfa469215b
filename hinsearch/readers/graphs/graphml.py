"""Read GraphML whose nodes and edges carry their types as data."""

import json
from collections import defaultdict
from collections.abc import Iterator

from hinsearch.errors import InputError
from hinsearch.readers.graphs.labelled import Direction
from hinsearch.readers.graphs.property_graph import PropertyGraph
from hinsearch.readers.inputs import Input, Stream, streams_of
from hinsearch.readers.names import UNTYPED
from hinsearch.readers.xml_records import Element, required, xml_records
from hinsearch.store.attachments import GRAPHML_KEY, from_text
from hinsearch.store.batches import Batch

SCHEMA_KEYS = ("hinsearch_types", "hinsearch_relations")
TAGS = [f"{{*}}{tag}" for tag in ("key", "node", "edge", "hyperedge", "graph")]

Data = dict[str, str]


def recognises(file: Input) -> bool:
    return file.name.suffix == ".graphml" or (file.head.startswith("<") and "<graphml" in file.head)


def read(files: list[Input]) -> Iterator[Batch]:
    for stream in streams_of(files):
        yield from _Document(stream).batches()


class _Document:
    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.key_names: Data = {}
        self.float_keys: set[str] = set()
        self.drawn = False
        self.defaults: dict[str, Data] = defaultdict(dict)
        self.graph = PropertyGraph()

    def batches(self) -> Iterator[Batch]:
        properties: Data = {}
        for element in xml_records(self.stream, TAGS):
            try:
                match element.tag.rpartition("}")[2]:
                    case "key":
                        self._key(element)
                    case "node":
                        self._node(element)
                    case "edge":
                        self._edge(element)
                    case "graph":
                        properties |= self._data(element, "graph")
                    case _:
                        raise InputError("a hyperedge cannot be loaded. Make it a node, with an edge to each end.")
            except InputError as error:
                raise self.stream.error(element.sourceline, str(error)) from error
        try:
            schema = {key: json.loads(properties[key]) for key in SCHEMA_KEYS if key in properties}
            yield from self.graph.batches(schema)
        except (json.JSONDecodeError, TypeError, KeyError) as error:
            hint = f"Remove the data {' and '.join(SCHEMA_KEYS)}."
            raise InputError(f"The schema in {self.stream.name} is damaged ({error}). {hint}") from error
        attached = "".join(text for key, text in properties.items() if key.startswith(GRAPHML_KEY))
        yield from from_text(attached, f"the vectors and alignments in {self.stream.name}")

    def _key(self, key: Element) -> None:
        name = self.key_names[required(key, "id")] = key.get("attr.name") or key.get("id")
        self.drawn |= "yfiles.type" in key.attrib
        if key.get("attr.type") in ("float", "double") and name != "weight":
            self.float_keys.add(key.get("id"))
        if default := key.findtext("{*}default"):
            for owner in ("node", "edge") if key.get("for", "all") == "all" else (key.get("for"),):
                self.defaults[owner][name] = default

    def _data(self, element: Element, owner: str) -> Data:
        """Data with elements inside, such as an editor's drawings, are left out. So is NaN, a missing number."""
        data = dict(self.defaults[owner])
        for entry in element.iterchildren("{*}data"):
            if entry.text and not len(entry):
                key = required(entry, "key")
                if key not in self.float_keys or entry.text.lower() != "nan":
                    data[self.key_names.get(key, key)] = entry.text
        return data

    def _drawn_label(self, element: Element, owner: str) -> str:
        """yEd keeps a label in the drawing."""
        return element.findtext(f"{{*}}data//{{*}}{owner}Label", "").strip() if self.drawn else ""

    def _node(self, node: Element) -> None:
        key = required(node, "id")
        data = self._data(node, "node")
        if SCHEMA_KEYS[0] not in self.key_names.values():
            labels = {"labels": node.get("labels")} if "labels" in node.attrib else {}
            self.graph.add_described_node(key, labels | data, self._drawn_label(node, "Node"))
            return
        # Our own export, in which an attribute called type has an underscore added.
        kind = data.pop("type", UNTYPED)
        data = {name.removesuffix("_") if name.rstrip("_") == "type" else name: data[name] for name in data}
        self.graph.add_node(key, data.pop("id", key), kind, data)

    def _edge(self, edge: Element) -> None:
        data = self._data(edge, "edge")
        if label := edge.get("label") or self._drawn_label(edge, "Edge"):
            data.setdefault("label", label)
        self.graph.add_described_edge(required(edge, "source"), required(edge, "target"), data, _direction(edge))


def _direction(edge: Element) -> Direction:
    if (stated := edge.get("directed")) is not None:
        return Direction.ALWAYS if stated in ("true", "1") else Direction.NEVER
    return Direction.NEVER if edge.getparent().get("edgedefault") == "undirected" else Direction.WITHIN_TYPE
