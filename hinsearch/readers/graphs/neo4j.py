"""Read the CSV files of Neo4j's import tool."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.errors import InputError
from hinsearch.readers.graphs.columns import Columns
from hinsearch.readers.graphs.labelled import Direction, Identities, LabelledGraph
from hinsearch.readers.inputs import Input
from hinsearch.readers.names import UNTYPED
from hinsearch.readers.tables import RowBatch
from hinsearch.readers.tables.layouts import possible_headers
from hinsearch.store.batches import Batch

# name:ROLE(space){options}
HEADING = re.compile(r"(.*?)(?::(\w+(?:\[\])?)(?:\((.*?)\))?(?:\{(.*)\})?)?", re.DOTALL)
ID_HEADING = re.compile(r":(START_)?ID\b", re.IGNORECASE)
NOT_ATTRIBUTES = ("ID", "LABEL", "IGNORE")
# A key is the id space in brackets, and then the id.
KEY = r"(?s)^\((?P<space>[^)]*)\)(?P<id>.*)"


class Field(NamedTuple):
    place: int
    name: str
    role: str
    space: str
    options: str


def recognises(file: Input) -> bool:
    return not file.head.startswith(("<", "{")) and bool(_id_headings(file))


def _id_headings(file: Input) -> list[str]:
    return [cell for header in possible_headers(file.head) for cell in header if ID_HEADING.search(cell)]


def read(files: list[Input]) -> Iterator[Batch]:
    types_by_space: dict[str, set[str]] = defaultdict(set)
    graph = LabelledGraph(lambda label: Direction.WITHIN_TYPE, partial(_unlisted, types_by_space))
    for file in files:
        table = Columns(file, _id_headings(file))
        fields = [_field(place, heading) for place, heading in enumerate(table.headings)]
        roles = {field.role: field for field in reversed(fields)}
        holds_edges = "START_ID" in roles and "END_ID" in roles
        if not holds_edges and sum(field.role == "ID" for field in fields) != 1:
            raise InputError(f"{file.path} needs a header with one :ID column, or with :START_ID and :END_ID.")
        for rows in table.rows():
            if holds_edges:
                _add_edges(graph, table, rows, fields, roles)
            else:
                types_by_space[roles["ID"].space].update(_add_nodes(graph, table, rows, fields, roles))
            yield from table.row_warnings(rows)
    yield from graph.batches()


def _field(place: int, heading: str) -> Field:
    name, role, space, options = HEADING.fullmatch(heading).groups("")  # type: ignore[union-attr]
    return Field(place, name, role.upper(), space, options)


def _keys(table: Columns, rows: RowBatch, field: Field) -> pa.Array:
    return pc.binary_join_element_wise(f"({field.space})", table.ids(rows, field.place), "")


def _add_nodes(
    graph: LabelledGraph, table: Columns, rows: RowBatch, fields: list[Field], roles: dict[str, Field]
) -> list[str]:
    """Add the nodes, and return their types."""
    identity = roles["ID"]
    kept = [field for field in fields if field.role not in NOT_ATTRIBUTES and field.name]
    attributes = {field.name: table.attribute(rows, field.place) for field in kept}
    if name := next((field for wanted in ("name", "title") for field in kept if field.name.lower() == wanted), None):
        del attributes[name.name]
        attributes["name"] = rows.cells[name.place]
    stated = re.search(r"label\s*:\s*(\w+)", identity.options)
    types = pa.repeat(stated[1] if stated else identity.space or table.file.name.stem, len(rows.cells))
    if "LABEL" in roles:
        labels = pc.extract_regex(rows.cells[roles["LABEL"].place], r"(?s)^;*(?P<first>[^;]*);?(?P<others>.*)")
        types = pc.if_else(pc.equal(labels.field("first"), ""), types, labels.field("first"))
        attributes.setdefault("labels", labels.field("others"))
    graph.add_nodes(Identities(_keys(table, rows, identity), rows.cells[identity.place], types), attributes)
    return pc.unique(types).to_pylist()


def _add_edges(
    graph: LabelledGraph, table: Columns, rows: RowBatch, fields: list[Field], roles: dict[str, Field]
) -> None:
    weight = next((field.place for field in fields if field.name.lower() == "weight" and field.role != "IGNORE"), None)
    by_file = pa.repeat(table.file.name.stem, len(rows.cells))
    labels = table.ids(rows, roles["TYPE"].place) if "TYPE" in roles else by_file
    sources, targets = _keys(table, rows, roles["START_ID"]), _keys(table, rows, roles["END_ID"])
    graph.add_edges(sources, labels, targets, None if weight is None else table.optional_weights(rows, weight))


def _unlisted(types_by_space: dict[str, set[str]], keys: pa.Array) -> Identities:
    """A node that no file lists has the one type of its id space, or else the space's name."""
    parts = pc.extract_regex(keys, KEY)
    spaces = pc.dictionary_encode(parts.field("space"))
    types = []
    for space in spaces.dictionary.to_pylist():
        known = types_by_space[space]
        types.append(min(known) if len(known) == 1 else space or UNTYPED)
    return Identities(keys, parts.field("id"), pa.array(types, pa.string()).take(spaces.indices))
