"""Read triples and SIF, with or without a table of nodes."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.readers.formats.columns import Columns
from hinsearch.readers.formats.inputs import Input
from hinsearch.readers.labelled import UNTYPED, Direction, Identities, LabelledGraph
from hinsearch.readers.property_graph import PropertyGraph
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
    return file.name.suffix == ".sif" or _has_header(file) or _look_like_triples(file)


def is_node_table(file: Input) -> bool:
    headings = _first_row(file)
    return "id" in headings and not headings.isdisjoint(("name", *TYPE_HEADINGS)) and not _has_header(file)


def _first_row(file: Input) -> set[str]:
    return {cell.strip('" ') for cell in re.split(r"[\t,;|]", re.split(r"[\r\n]", file.head)[0].lower())}


def _has_header(file: Input) -> bool:
    cells = _first_row(file)
    return all(not cells.isdisjoint(headings) for headings in HEADINGS)


def _look_like_triples(file: Input) -> bool:
    """Three columns, where the middle one holds words and repeats itself the most. Most other tables fail this."""
    lines = file.head.splitlines()
    rows = [line.split("\t") for line in lines[: max(len(lines) - 1, 2)] if line.strip()]
    if not rows or any(len(row) != len(HEADINGS) for row in rows) or not _first_row(file).isdisjoint(("id", "source")):
        return False
    heads, labels, tails = map(set, zip(*rows, strict=True))
    weighted = all(map(NUMBER.fullmatch, tails - {rows[0][2]})) and not any(map(NUMBER.fullmatch, heads))
    return not weighted and not any(map(NUMBER.fullmatch, labels)) and len(labels) <= max(len(heads), len(tails))


def read(files: list[Input]) -> Iterator[Batch]:
    graph = LabelledGraph(_direction, _typed_by_prefix)
    single_rows = PropertyGraph(graph)
    lone: list[str] = []
    for file in files:
        if is_node_table(file):
            _add_nodes(graph, Columns(file))
        elif file.name.suffix == ".sif" and not _has_header(file):
            lone += _add_sif(single_rows, file)
        else:
            _add_triples(graph, file)
            if not _has_header(file):
                yield f"{file.path} has no known header, so its columns were read as head, relation and tail."
    graph.mention(pa.array(lone, pa.string()))
    yield from single_rows.batches({})


def _direction(label: str) -> Direction:
    return Direction.NEVER if UNDIRECTED.fullmatch(label) else Direction.WITHIN_TYPE


def _typed_by_prefix(ids: pa.Array) -> Identities:
    """Gene::2625 is a Gene."""
    return Identities(ids, ids, pc.fill_null(pc.struct_field(pc.extract_regex(ids, TYPE_PREFIX), "type"), UNTYPED))


def _add_nodes(graph: LabelledGraph, table: Columns) -> None:
    identity, kind, name = table.find(["id"]), table.find(TYPE_HEADINGS), table.find(["name"])
    headings = {place: "name" if place == name else heading for place, heading in enumerate(table.headings)}
    for rows in table.rows():
        ids = table.filled(rows, identity or 0)
        nodes = _typed_by_prefix(ids) if kind is None else Identities(ids, ids, table.filled(rows, kind))
        graph.add_nodes(nodes, {text: rows.cells[at] for at, text in headings.items() if at not in (identity, kind)})


def _add_triples(graph: LabelledGraph, file: Input) -> None:
    header = _has_header(file)
    spaced = not re.match(r"[^\n]*[\t,;|]", file.head)
    table = Columns(file, len(HEADINGS), header, " " if spaced else None)
    places = [table.find(headings) or 0 for headings in HEADINGS] if header else [0, 1, 2]
    for rows in table.rows():
        heads, labels, tails = (table.filled(rows, place) for place in places)
        graph.add_edges(heads, labels, tails, table.weights(rows, table.find(["weight"])))


def _add_sif(graph: PropertyGraph, file: Input) -> Iterator[str]:
    """Add lines of a node, a label and any number of nodes. Yield the nodes that stand alone on a line."""
    delimiter = "\t" if "\t" in file.head else None
    for stream in file.streams():
        for number, line in stream.lines():
            match [cell for text in line.split(delimiter) if (cell := text.strip())]:
                case [node]:
                    yield node
                case [_, label]:
                    raise stream.error(number, f"the label {label!r} needs a node after it.")
                case [source, label, *targets]:
                    for target in targets:
                        graph.add_edge(source, label, target)
