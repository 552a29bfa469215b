"""Read GraphML whose nodes and edges carry their types as data."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hinsearch.errors import InputError
from hinsearch.readers.graphs.labelled import Direction, LabelledGraph
from hinsearch.readers.graphs.property_graph import PropertyGraph, parse_weight
from hinsearch.readers.inputs import Input, Stream, streams_of
from hinsearch.readers.names import UNTYPED
from hinsearch.readers.xml_records import Element, xml_records
from hinsearch.store.attachments import GRAPHML_KEY, from_text
from hinsearch.store.batches import Batch

# In each list, the first key that a node or an edge has is used.
TYPE_KEYS = ("labelV", "type", "node_type", "kind")
NAME_KEYS = ("name", "label", "title")
RELATION_KEYS = ("labelE", "relation", "edge_type", "label", "Edge Label", "type", "kind", "interaction")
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
        self.directions: dict[str, Direction] = {}
        self.graph = PropertyGraph(LabelledGraph(self.directions.__getitem__))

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
        name = self.key_names[_required(key, "id")] = key.get("attr.name") or key.get("id")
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
                key = _required(entry, "key")
                if key not in self.float_keys or entry.text.lower() != "nan":
                    data[self.key_names.get(key, key)] = entry.text
        return data

    def _drawn_label(self, element: Element, owner: str) -> str:
        """yEd keeps a label in the drawing."""
        return element.findtext(f"{{*}}data//{{*}}{owner}Label", "").strip() if self.drawn else ""

    def _node(self, node: Element) -> None:
        key = _required(node, "id")
        data = self._data(node, "node")
        if SCHEMA_KEYS[0] in self.key_names.values():
            # Our own export, in which an attribute called type has an underscore added.
            kind = data.pop("type", UNTYPED)
            data = {name.removesuffix("_") if name.rstrip("_") == "type" else name: data[name] for name in data}
        else:
            # Neo4j writes :Person:Actor.
            kind = _take(data, TYPE_KEYS).strip() or data.get("labels", "").lstrip(":").partition(":")[0] or UNTYPED
            data["name"] = _take(data, NAME_KEYS) or self._drawn_label(node, "Node")
        self.graph.add_node(key, data.pop("id", key), kind, data)

    def _edge(self, edge: Element) -> None:
        source = _required(edge, "source")
        target = _required(edge, "target")
        data = self._data(edge, "edge")
        label = _take(data, RELATION_KEYS).strip() or self._drawn_label(edge, "Edge")
        direction = _direction(edge)
        if (self.directions.setdefault(label, direction) is Direction.NEVER) != (direction is Direction.NEVER):
            raise InputError(f"the label {label!r} is on directed and undirected edges. Give each kind its own.")
        self.graph.add_edge(source, label, target, parse_weight(_take(data, ["weight"]) or None, source, target))


def _direction(edge: Element) -> Direction:
    if (stated := edge.get("directed")) is not None:
        return Direction.ALWAYS if stated in ("true", "1") else Direction.NEVER
    return Direction.NEVER if edge.getparent().get("edgedefault") == "undirected" else Direction.WITHIN_TYPE


def _required(element: Element, attribute: str) -> str:
    if not (value := element.get(attribute)):
        raise InputError(f"the <{element.tag.rpartition('}')[2]}> needs the attribute {attribute!r}.")
    return value


def _take(data: Data, keys: Sequence[str]) -> str:
    return next((data.pop(spelled) for key in keys for spelled in (key, key.capitalize()) if spelled in data), "")
