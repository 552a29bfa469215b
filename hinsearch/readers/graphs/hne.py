"""Read node.dat and link.dat, with the names that info.dat gives, as in the HNE and HGB benchmarks."""

import json
import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.errors import InputError
from hinsearch.readers.columns import Columns
from hinsearch.readers.graphs.labelled import Direction, LabelledGraph
from hinsearch.readers.graphs.property_graph import PropertyGraph
from hinsearch.readers.inputs import Input
from hinsearch.store.batches import Batch

PARTS = ("node.dat", "link.dat", "info.dat")
TASK_FILE = re.compile(r"(label|meta|url|record)\.dat|.*\.dat\.test")
# The rows of the tables TYPE MEANING and LINK START END MEANING.
TYPE_ROW = re.compile(r"^\s*(\d+)[ \t]+([^\d\s].*?)\s*$", re.MULTILINE)
LINK_ROW = re.compile(r"^\s*(\d+)[ \t]+\d+[ \t]+\d+[ \t]+(\S.*?)\s*$", re.MULTILINE)

Names = dict[str, str]


def recognises(file: Input) -> bool:
    return str(file.name) in PARTS


def with_companions(given: list[Input]) -> list[Input]:
    """The files, and the parts beside them that were not given. Those of the benchmarks' tasks are passed over."""
    files = [file for file in given if not TASK_FILE.match(str(file.name))] or given
    if stray := next((file for file in files if not recognises(file)), None):
        raise InputError(f"{stray.path} must be called {', '.join(PARTS[:-1])} or {PARTS[-1]}.")
    if len({file.name for file in files}) < len(files):
        raise InputError("Load one node.dat and one link.dat at a time, as their numbers would mix.")
    beside = (Input(path, encoding=files[0].encoding) for path in sorted(files[0].path.parent.glob("*")))
    return list({file.name: file for file in (*beside, *files) if recognises(file)}.values())


def read(files: list[Input]) -> Iterator[Batch]:
    by_name = {str(file.name): file for file in files}
    nodes, links, info = (by_name.get(part) for part in PARTS)
    if not nodes or not links:
        lacking = "link.dat" if nodes else "node.dat"
        raise InputError(f"Give both node.dat and link.dat. There is no {lacking} beside {files[0].path}.")
    types, relations = _names(info) if info else ({}, {})
    graph = LabelledGraph()
    listed = PropertyGraph(graph)
    _add_nodes(listed, nodes, types)
    table = Columns(links, width=3)
    for rows in table.rows():
        labels = _link_names(table.ids(rows, 2), relations)
        weights = table.weights(rows, 3 if len(table.headings) > 3 else None)
        graph.add_edges(table.ids(rows, 0), labels, table.ids(rows, 1), weights, Direction.UNLESS_MIRRORED)
    yield from listed.batches()


def _add_nodes(graph: PropertyGraph, file: Input, types: Names) -> None:
    """Only some types may have features in a fourth column, so the file is no even table."""
    for stream in file.streams():
        for number, line in stream.lines():
            match [cell.strip() for cell in line.split("\t", 3)[:3]]:
                case [node_id, name, kind] if node_id and kind:
                    graph.add_node(node_id, node_id, types.get(kind, f"type{kind}"), {"name": name})
                case cells if any(cells):
                    raise stream.error(number, "a node needs an id, a name and a type, with tabs between them.")


def _names(info: Input) -> tuple[Names, Names]:
    """The names of the numbered types and links. HNE writes tables, and HGB writes JSON."""
    text = "".join(line for stream in info.streams() for _, line in stream.lines())
    if not text.lstrip().startswith("{"):
        text = text.partition("label.dat")[0]
        return dict(TYPE_ROW.findall(text)), dict(LINK_ROW.findall(text))
    try:
        nodes, links = (json.loads(text)[part] for part in PARTS[:2])
        types = {number: str(name) for number, name in nodes.get("node type", nodes).items()}
        return types, {number: str(link["meaning"]) for number, link in links.get("link type", links).items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"Cannot read the names in {info.path} ({error}). Remove it to load without them.") from error


def _link_names(numbers: pa.Array, names: Names) -> pa.Array:
    encoded = pc.dictionary_encode(numbers)
    distinct = [names.get(number, f"link{number}") for number in encoded.dictionary.to_pylist()]
    return pa.array(distinct, pa.string()).take(encoded.indices)
