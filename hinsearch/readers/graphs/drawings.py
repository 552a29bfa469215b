"""Read the formats of programs that draw networks: GEXF, GML and Pajek."""

import re
from collections.abc import Iterator
from typing import Any

from hinsearch.errors import InputError
from hinsearch.readers.graphs.labelled import Direction
from hinsearch.readers.graphs.property_graph import PropertyGraph
from hinsearch.readers.inputs import Input, Stream, streams_of
from hinsearch.readers.xml_records import Element, required, xml_records
from hinsearch.store.batches import Batch

GEXF_TAGS = [f"{{*}}{tag}" for tag in ("attribute", "node", "edge")]
GML_START = re.compile(r"^[ \t]*graph\s*\[", re.MULTILINE)
PAJEK_START = re.compile(r"^[ \t]*\*vertices\s+\d", re.MULTILINE | re.IGNORECASE)
PAJEK_WORD = re.compile(r'"([^"]*)"|(\S+)')
# Pajek's nodes need no line each, so one short line could ask for any number.
MAX_PAJEK_NODES = 10**7


def recognises_gexf(file: Input) -> bool:
    return file.name.suffix == ".gexf" or (file.head.startswith("<") and "<gexf" in file.head)


def read_gexf(files: list[Input]) -> Iterator[Batch]:
    for stream in streams_of(files):
        yield from _Gexf().batches(stream)


class _Gexf:
    def __init__(self) -> None:
        self._graph = PropertyGraph()
        # By "node" and "edge", the titles and the default values of the attributes.
        self._titles: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self._defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}

    def batches(self, stream: Stream) -> Iterator[Batch]:
        for element in xml_records(stream, GEXF_TAGS):
            try:
                match element.tag.rpartition("}")[2]:
                    case "attribute":
                        self._declare(element)
                    case "node":
                        self._graph.add_described_node(required(element, "id"), self._data(element, "node", "label"))
                    case _:
                        self._edge(element)
            except InputError as error:
                raise stream.error(element.sourceline, str(error)) from error
        yield from self._graph.batches()

    def _declare(self, attribute: Element) -> None:
        owner = "edge" if attribute.getparent().get("class") == "edge" else "node"
        title = self._titles[owner][required(attribute, "id")] = attribute.get("title") or attribute.get("id")
        if default := attribute.findtext("{*}default"):
            self._defaults[owner][title] = default

    def _data(self, element: Element, owner: str, *own: str) -> dict[str, str]:
        """Of an attribute that changes with time, the last value is kept."""
        data = self._defaults[owner] | {name: value for name in own if (value := element.get(name))}
        for entry in element.iterfind("{*}attvalues/{*}attvalue"):
            key = entry.get("for") or required(entry, "id")
            data[self._titles[owner].get(key, key)] = entry.get("value", "")
        data.pop("networkx_key", None)
        return data

    def _edge(self, edge: Element) -> None:
        graph = next(edge.iterancestors("{*}graph"), edge)
        directed = edge.get("type", graph.get("defaultedgetype")) == "directed"
        data = self._data(edge, "edge", "label", "kind", "weight")
        direction = Direction.WITHIN_TYPE if directed else Direction.NEVER
        self._graph.add_described_edge(required(edge, "source"), required(edge, "target"), data, direction)


def recognises_gml(file: Input) -> bool:
    return not file.head.startswith("<") and bool(GML_START.search(file.head))


def read_gml(files: list[Input]) -> Iterator[Batch]:
    for stream in streams_of(files):
        source = _parse_gml(stream)
        graph = PropertyGraph()
        labels = {node: str(label) for node, label in source.nodes(data="label") if label not in (None, "")}
        # The ids only number the nodes of one file. networkx writes a node's own id as its label.
        by_label = len(set(labels.values())) == len(source)
        for node, data in source.nodes(data=True):
            graph.add_described_node(str(node), _texts(data) | ({"id": labels[node]} if by_label else {}))
        direction = Direction.WITHIN_TYPE if source.is_directed() else Direction.NEVER
        for start, end, data in source.edges(data=True):
            if "value" in data and "weight" not in data:
                data["weight"] = data.pop("value")
            graph.add_described_edge(str(start), str(end), _texts(data), direction)
        yield from graph.batches()


def _parse_gml(stream: Stream) -> Any:
    import networkx as nx

    # networkx takes only ASCII, and refuses a repeated edge unless the file allows it.
    text = "".join(line for _, line in stream.lines()).encode("ascii", "xmlcharrefreplace").decode()
    text = GML_START.sub(r"\g<0> multigraph 1 ", re.sub(r"(?m)^[ \t]*multigraph [01][ \t]*$", "", text), count=1)
    try:
        return nx.parse_gml(text, label=None)
    except (nx.NetworkXError, AttributeError, IndexError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{stream.name} is not GML, or is cut short: {error!s:.200}.") from error


def _texts(data: dict[str, Any]) -> dict[str, str]:
    """Values with parts, such as a node's graphics, are left out."""
    return {key: str(value) for key, value in data.items() if not isinstance(value, dict | list)}


def recognises_pajek(file: Input) -> bool:
    return bool(PAJEK_START.search(file.head))


def read_pajek(files: list[Input]) -> Iterator[Batch]:
    for stream in streams_of(files):
        network = _Pajek()
        for number, line in stream.lines():
            words = [quoted or bare for quoted, bare in PAJEK_WORD.findall(line)]
            try:
                if words and not line.lstrip().startswith("%"):
                    network.take(words)
            except (IndexError, ValueError) as error:
                raise stream.error(number, f"cannot read {line.strip()[:80]!r} as a line of Pajek.") from error
            except InputError as error:
                raise stream.error(number, str(error)) from error
        yield from network.batches()


class _Pajek:
    """networkx reads neither two-mode networks nor lists of neighbours, and joins nodes that share a label."""

    def __init__(self) -> None:
        self._graph = PropertyGraph()
        self._section = ""
        self._relation = ""
        self._size = 0
        self._first_mode = 0
        self._labels: dict[int, str] = {}
        self._matrix_row = 0

    def take(self, words: list[str]) -> None:
        if words[0].startswith("*"):
            self._start(words[0].lower(), words[1:])
        elif self._section == "*vertices":
            self._labels[self._node(words[0])] = words[1] if len(words) > 1 else ""
        elif self._section in ("*arcs", "*edges"):
            weight = words[2] if len(words) > 2 and not words[2].isalpha() else ""
            self._edge(words[0], words[1], weight)
        elif self._section in ("*arcslist", "*edgeslist"):
            for target in words[1:]:
                self._edge(words[0], target)
        elif self._section == "*matrix":
            self._matrix_row += 1
            for column, weight in enumerate(words, self._first_mode + 1):
                if float(weight):
                    self._edge(self._matrix_row, column, weight)

    def batches(self) -> Iterator[Batch]:
        by_label = len(set(filter(None, self._labels.values()))) == self._size
        for node in range(1, self._size + 1):
            label = self._labels.get(node, "")
            kind = "node" if not self._first_mode else "row" if node <= self._first_mode else "column"
            self._graph.add_node(str(node), label if by_label else str(node), kind, {"name": label})
        return self._graph.batches()

    def _start(self, section: str, words: list[str]) -> None:
        if section not in ("*network", "*vertices", "*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix"):
            raise InputError(f"the section {section} is not read. Save the network alone, as a .net file.")
        if section == "*vertices":
            if self._size or int(words[0]) > MAX_PAJEK_NODES:
                raise InputError(f"a file may hold one network, of up to {MAX_PAJEK_NODES:,} nodes.")
            self._size, self._first_mode = int(words[0]), int(words[1]) if words[1:] else 0
        self._section = section
        # Several relations are written as: *Arcs :1 "likes"
        self._relation = words[-1].lstrip(":") if words and words[0].startswith(":") else ""
        self._matrix_row = 0

    def _node(self, number: str | int) -> int:
        if not 1 <= int(number) <= self._size:
            raise InputError(f"there is no node {number}, as *Vertices gives {self._size:,}.")
        return int(number)

    def _edge(self, source: str | int, target: str | int, weight: str = "") -> None:
        direction = {"*edges": Direction.NEVER, "*edgeslist": Direction.NEVER, "*matrix": Direction.UNLESS_MIRRORED}
        data = {"relation": self._relation, "weight": weight}
        ends = str(self._node(source)), str(self._node(target))
        self._graph.add_described_edge(*ends, data, direction.get(self._section, Direction.WITHIN_TYPE))
