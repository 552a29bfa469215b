"""Read triples, SIF and Gephi's tables of edges, with or without a table of nodes."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hinsearch.readers.columns import Columns, headers_of
from hinsearch.readers.graphs.labelled import Direction, Identities, LabelledGraph
from hinsearch.readers.graphs.property_graph import PropertyGraph
from hinsearch.readers.inputs import Input
from hinsearch.readers.names import UNTYPED
from hinsearch.readers.tables.base import RowBatch, matches
from hinsearch.readers.tables.numbers import floats
from hinsearch.store.batches import Batch

HEADS = ("head", "source", "subject", "from", "participant_a", "h")
RELATIONS = ("relation", "predicate", "metaedge", "interaction", "interaction_type", "type", "label", "r")
TAILS = ("tail", "target", "object", "to", "participant_b", "t")
TYPE_HEADINGS = ("type", "kind", "category", "node_type")
# What Gephi writes in the column Type.
DIRECTION = r"(?i)^(un)?directed$"
# Cytoscape's protein-protein, and Hetionet's abbreviations without an arrow, such as GiG.
UNDIRECTED = re.compile(r"pp|([A-Z]+)[a-z]\1")
TYPE_PREFIX = r"^(?P<type>[^:]+)::."
NUMBER = re.compile(r"[-+.,\deE]*\d")


def recognises(file: Input) -> bool:
    return file.name.suffix == ".sif" or states_relations(file) or _look_like_triples(file)


def companions(edges: list[Input], others: list[Input]) -> list[Input]:
    """Tables of nodes go with triples. One that states the nodes' types makes plain tables of edges readable too."""
    nodes = list(filter(is_node_table, others))
    plain = [file for file in others if _headings(file, HEADS, TAILS)] if any(map(states_types, nodes)) else []
    return [*nodes, *plain] if edges or plain else []


def is_node_table(file: Input) -> bool:
    return not _headings(file, HEADS, TAILS) and bool(_headings(file, ["id"], ("name", "label", *TYPE_HEADINGS)))


def states_relations(file: Input) -> bool:
    return bool(_headings(file, HEADS, RELATIONS, TAILS))


def states_types(file: Input) -> bool:
    """In films.csv, a column called type tells kinds of films apart. In a table of all nodes, it holds their types."""
    of_all_nodes = re.search("node|vert|entit", str(file.name)) or _headings(file, ["label"])
    return is_node_table(file) and bool(of_all_nodes and _headings(file, ["id"], TYPE_HEADINGS))


def states_direction(file: Input) -> bool:
    return bool(_headings(file, ["source"], ["target"], ["type"]) and re.search(r"(?i)\b(un)?directed\b", file.head))


def _headings(file: Input, *parts: tuple[str, ...] | list[str]) -> list[str]:
    """What the file's header calls each of the parts, if it has them all."""
    for header in headers_of(file):
        found = [[name for name in names if name in header] for names in parts]
        if all(found):
            return [names[0] for names in found]
    return []


def _look_like_triples(file: Input) -> bool:
    """Three columns, where the middle one holds words and repeats itself the most. Most other tables fail this."""
    rows = [line.split("\t") for line in file.head_lines]
    other_header = any(not header.isdisjoint(("id", "source")) for header in headers_of(file))
    if not rows or other_header or any(len(row) != 3 for row in rows):
        return False
    heads, labels, tails = map(set, zip(*rows, strict=True))
    weighted = all(map(NUMBER.fullmatch, tails - {rows[0][2]})) and not any(map(NUMBER.fullmatch, heads))
    return not weighted and not any(map(NUMBER.fullmatch, labels)) and len(labels) <= max(len(heads), len(tails))


def read(files: list[Input]) -> Iterator[Batch]:
    graph = LabelledGraph(_typed_by_prefix)
    single_rows = PropertyGraph(graph)
    for file in files:
        if is_node_table(file):
            yield from _add_nodes(graph, Columns(file, ["id"]))
        elif ends := _headings(file, HEADS, RELATIONS, TAILS)[::2] or _headings(file, HEADS[:4], TAILS[:4]):
            yield from _add_edges(graph, Columns(file, ends), *ends)
        elif file.name.suffix == ".sif":
            graph.mention(pa.array(_add_sif(single_rows, file), pa.string()))
        else:
            yield from _add_bare_triples(graph, file)
    yield from single_rows.batches()


def _direction(label: str) -> Direction:
    return Direction.NEVER if UNDIRECTED.fullmatch(label) else Direction.WITHIN_TYPE


def _typed_by_prefix(ids: pa.Array) -> Identities:
    """Gene::2625 is a Gene."""
    return Identities(ids, ids, pc.fill_null(pc.struct_field(pc.extract_regex(ids, TYPE_PREFIX), "type"), UNTYPED))


def _add_nodes(graph: LabelledGraph, table: Columns) -> Iterator[str]:
    """Add the nodes, and yield notes on them."""
    identity = table.find("id") or 0
    kind = table.find(*TYPE_HEADINGS)
    name = table.find("name", "label")
    others = {heading: place for place, heading in enumerate(table.headings) if place not in (identity, kind, name)}
    for rows in table.rows():
        ids = table.ids(rows, identity)
        nodes = _typed_by_prefix(ids) if kind is None else Identities(ids, ids, table.ids(rows, kind))
        attributes = {heading: table.attribute(rows, place) for heading, place in others.items()}
        graph.add_nodes(nodes, attributes if name is None else attributes | {"name": rows.cells[name]})
        yield from table.table.warnings(rows)


def _add_edges(graph: LabelledGraph, table: Columns, head: str, tail: str) -> Iterator[str]:
    """Add the edges of a table with a header, and yield notes on them."""
    source, target, weight = table.find(head) or 0, table.find(tail) or 0, table.find("weight")
    stated = table.find("type") if states_direction(table.file) else None
    label = table.find(*(heading for heading in (*RELATIONS, "kind") if stated is None or heading != "type"))
    # In writes.csv, the file's name is that of the relation.
    unlabelled = re.sub(r"^(edge|link)s?(_?list)?[\W_\d]*$", "", table.file.name.stem)
    for rows in table.rows():
        labels = pa.repeat(unlabelled, len(rows.cells))
        if label is not None:
            given = table.table.ids(rows, label + 1, optional=stated is not None)
            labels = pc.if_else(pc.equal(given, ""), labels, given)
        ends = table.ids(rows, source), table.ids(rows, target)
        undirected = _undirected(labels) if stated is None else _stated_undirected(table, rows, stated)
        _add(graph, ends[0], labels, ends[1], table.weights(rows, weight), undirected)
        yield from table.table.warnings(rows)
    yield from table.unread_note([source, target, weight, stated, label])


def _stated_undirected(table: Columns, rows: RowBatch, place: int) -> NDArray[np.bool_]:
    cause = "the Type {} is neither Directed nor Undirected."
    table.table.refuse(rows, place + 1, ~matches(rows.cells[place], DIRECTION), cause)
    return matches(rows.cells[place], "^[uU]")


def _undirected(labels: pa.Array) -> NDArray[np.bool_]:
    encoded = pc.dictionary_encode(labels)
    flags = [_direction(label) is Direction.NEVER for label in encoded.dictionary.to_pylist()]
    return np.array(flags, bool)[encoded.indices.to_numpy()]


def _add(
    graph: LabelledGraph,
    heads: pa.Array,
    labels: pa.Array,
    tails: pa.Array,
    weights: NDArray[np.float64] | None,
    undirected: NDArray[np.bool_],
) -> None:
    for direction, rows in ((Direction.WITHIN_TYPE, ~undirected), (Direction.NEVER, undirected)):
        if rows.any():
            own = None if weights is None else weights[rows]
            graph.add_edges(heads.filter(rows), labels.filter(rows), tails.filter(rows), own, direction)


def _add_bare_triples(graph: LabelledGraph, file: Input) -> Iterator[str]:
    """Add the edges of a table without a header, and yield notes on them."""
    table = Columns(file, width=3, delimiter=None if re.match(r"[^\n]*[\t,;|]", file.head) else " ")
    first = None
    for rows in table.rows():
        if first is None:
            first = int(len(table.headings) > 3 and _numbers_the_rows(rows.cells[0]))
        heads, labels, tails = (table.ids(rows, first + place) for place in range(3))
        _add(graph, heads, labels, tails, None, _undirected(labels))
        yield from table.table.warnings(rows)
    columns = "its columns" if not first else "its first column was taken for row numbers, and the next three"
    yield f"{file.path} has no known header, so {columns} were read as head, relation and tail."
    yield from table.unread_note(range((first or 0) + 3))


def _numbers_the_rows(cells: pa.Array) -> bool:
    """A frame's index rises from row to row, also where rows were left out."""
    return bool(matches(cells, r"^\d+$").all() and (np.diff(floats(cells)) > 0).all())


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
                        graph.add_edge(source, label, target, _direction(label))
    return lone
