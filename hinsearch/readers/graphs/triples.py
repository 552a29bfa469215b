"""Read triples and SIF, with or without a table of nodes."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.readers.graphs.columns import Columns
from hinsearch.readers.graphs.labelled import Direction, Identities, LabelledGraph
from hinsearch.readers.graphs.property_graph import PropertyGraph
from hinsearch.readers.inputs import Input
from hinsearch.readers.names import UNTYPED
from hinsearch.readers.tables.base import folded
from hinsearch.readers.tables.layouts import possible_headers
from hinsearch.store.batches import Batch

HEADINGS = (
    ("head", "source", "subject", "from", "participant_a", "h"),
    ("relation", "predicate", "metaedge", "interaction", "interaction_type", "type", "label", "r"),
    ("tail", "target", "object", "to", "participant_b", "t"),
)
TYPE_HEADINGS = ("type", "kind", "category")
# Cytoscape's protein-protein, and Hetionet's abbreviations without an arrow, such as GiG.
UNDIRECTED = re.compile(r"pp|([A-Z]+)[a-z]\1")
TYPE_PREFIX = r"^(?P<type>[^:]+)::."
NUMBER = re.compile(r"[-+.,\deE]*\d")


def recognises(file: Input) -> bool:
    return file.name.suffix == ".sif" or bool(_headings(file)) or _look_like_triples(file)


def is_node_table(file: Input) -> bool:
    return not _headings(file) and any(
        "id" in header and not header.isdisjoint(("name", *TYPE_HEADINGS)) for header in _headers(file)
    )


def _headers(file: Input) -> list[set[str]]:
    return [set(map(folded, cells)) for cells in possible_headers(file.head)]


def _headings(file: Input) -> list[str]:
    """What the file's header calls the head, the relation and the tail, if it has such a header."""
    for header in _headers(file):
        found = [[name for name in names if name in header] for names in HEADINGS]
        if all(found):
            return [names[0] for names in found]
    return []


def _look_like_triples(file: Input) -> bool:
    """Three columns, where the middle one holds words and repeats itself the most. Most other tables fail this."""
    lines = file.head.splitlines()
    # The last line may be cut short.
    rows = [line.split("\t") for line in lines[: max(len(lines) - 1, 2)] if line.strip()]
    other_header = any(not header.isdisjoint(("id", "source")) for header in _headers(file))
    if not rows or other_header or any(len(row) != len(HEADINGS) for row in rows):
        return False
    heads, labels, tails = map(set, zip(*rows, strict=True))
    # N-Triples end each line with a full stop, and have literals.
    if all(tail.endswith(" .") for tail in tails):
        return False
    weighted = all(map(NUMBER.fullmatch, tails - {rows[0][2]})) and not any(map(NUMBER.fullmatch, heads))
    return not weighted and not any(map(NUMBER.fullmatch, labels)) and len(labels) <= max(len(heads), len(tails))


def read(files: list[Input]) -> Iterator[Batch]:
    graph = LabelledGraph(_direction, _typed_by_prefix)
    single_rows = PropertyGraph(graph)
    for file in files:
        if is_node_table(file):
            yield from _add_nodes(graph, Columns(file, ["id"]))
        elif headings := _headings(file):
            table = Columns(file, headings)
            yield from _add_triples(graph, table, [table.find(heading) or 0 for heading in headings])
        elif file.name.suffix == ".sif":
            graph.mention(pa.array(_add_sif(single_rows, file), pa.string()))
        else:
            delimiter = None if re.match(r"[^\n]*[\t,;|]", file.head) else " "
            yield from _add_triples(graph, Columns(file, width=len(HEADINGS), delimiter=delimiter), [0, 1, 2])
            yield f"{file.path} has no known header, so its columns were read as head, relation and tail."
    yield from single_rows.batches({})


def _direction(label: str) -> Direction:
    return Direction.NEVER if UNDIRECTED.fullmatch(label) else Direction.WITHIN_TYPE


def _typed_by_prefix(ids: pa.Array) -> Identities:
    """Gene::2625 is a Gene."""
    return Identities(ids, ids, pc.fill_null(pc.struct_field(pc.extract_regex(ids, TYPE_PREFIX), "type"), UNTYPED))


def _add_nodes(graph: LabelledGraph, table: Columns) -> Iterator[str]:
    """Add the nodes, and yield notes on them."""
    identity = table.find("id") or 0
    kind = table.find(*TYPE_HEADINGS)
    name = table.find("name")
    others = {heading: place for place, heading in enumerate(table.headings) if place not in (identity, kind, name)}
    for rows in table.rows():
        ids = table.ids(rows, identity)
        nodes = _typed_by_prefix(ids) if kind is None else Identities(ids, ids, table.ids(rows, kind))
        attributes = {heading: table.attribute(rows, place) for heading, place in others.items()}
        graph.add_nodes(nodes, attributes if name is None else attributes | {"name": rows.cells[name]})
        yield from table.row_warnings(rows)


def _add_triples(graph: LabelledGraph, table: Columns, places: list[int]) -> Iterator[str]:
    """Add the edges, and yield notes on them."""
    for rows in table.rows():
        heads, labels, tails = (table.ids(rows, place) for place in places)
        graph.add_edges(heads, labels, tails, table.weights(rows, table.find("weight")))
        yield from table.row_warnings(rows)


def _add_sif(graph: PropertyGraph, file: Input) -> list[str]:
    """Add lines of a node, a label and any number of nodes. Return the nodes that stand alone on a line."""
    delimiter = "\t" if "\t" in file.head else None
    lone = []
    for stream in file.streams():
        for number, line in stream.lines():
            match [cell for text in line.split(delimiter) if (cell := text.strip())]:
                case [node]:
                    lone.append(node)
                case [_, label]:
                    raise stream.error(number, f"the label {label!r} needs a node after it.")
                case [source, label, *targets]:
                    for target in targets:
                        graph.add_edge(source, label, target)
    return lone
