"""Read the CSV files of Neo4j's import tool."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.errors import InputError
from hinsearch.readers.formats.columns import Columns
from hinsearch.readers.formats.inputs import Input
from hinsearch.readers.labelled import UNTYPED, Direction, Identities, LabelledGraph
from hinsearch.readers.tables import Rows
from hinsearch.store.batches import Batch

# name:ROLE(space){options}
HEADING = re.compile(r"(.*?)(?::(\w+(?:\[\])?)(?:\((.*?)\))?(?:\{(.*)\})?)?", re.DOTALL)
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
    return bool(re.match(r"[^\n]*:(START_)?ID\b", file.head, re.IGNORECASE)) and not file.head.startswith(("<", "{"))


def read(files: list[Input]) -> Iterator[Batch]:
    types_by_space: dict[str, set[str]] = {}
    graph = LabelledGraph(lambda label: Direction.WITHIN_TYPE, partial(_unlisted, types_by_space))
    for file in files:
        table = Columns(file)
        fields = [_field(place, heading) for place, heading in enumerate(table.headings)]
        roles = {field.role: field for field in reversed(fields)}
        if "START_ID" in roles and "END_ID" in roles:
            _add_edges(graph, table, fields, roles)
        elif sum(field.role == "ID" for field in fields) == 1:
            types_by_space.setdefault(roles["ID"].space, set()).update(_add_nodes(graph, table, fields, roles))
        else:
            raise InputError(f"{file.path} needs a header with one :ID column, or with :START_ID and :END_ID.")
    yield from graph.batches()


def _field(place: int, heading: str) -> Field:
    name, role, space, options = HEADING.fullmatch(heading).groups("")  # type: ignore[union-attr]
    return Field(place, name, role.upper(), space, options)


def _keys(table: Columns, rows: Rows, field: Field) -> pa.Array:
    return pc.binary_join_element_wise(f"({field.space})", table.filled(rows, field.place), "")


def _add_nodes(graph: LabelledGraph, table: Columns, fields: list[Field], roles: dict[str, Field]) -> set[str]:
    """Add a file's nodes, and return their types."""
    identity, met = roles["ID"], set()
    places = {field.name: field.place for field in fields if field.role not in NOT_ATTRIBUTES and field.name}
    if name := next((given for wanted in ("name", "title") for given in places if given.lower() == wanted), None):
        places["name"] = places.pop(name)
    stated = re.search(r"label\s*:\s*(\w+)", identity.options)
    default = stated[1] if stated else identity.space or table.file.name.stem
    for rows in table.rows():
        attributes = {heading: rows.cells[place] for heading, place in places.items()}
        types = pa.repeat(default, len(rows.cells))
        if "LABEL" in roles:
            labels = pc.extract_regex(rows.cells[roles["LABEL"].place], r"(?s)^;*(?P<first>[^;]*);?(?P<others>.*)")
            types = pc.if_else(pc.equal(labels.field("first"), ""), types, labels.field("first"))
            attributes.setdefault("labels", labels.field("others"))
        graph.add_nodes(Identities(_keys(table, rows, identity), rows.cells[identity.place], types), attributes)
        met.update(pc.unique(types).to_pylist())
    return met


def _add_edges(graph: LabelledGraph, table: Columns, fields: list[Field], roles: dict[str, Field]) -> None:
    weight = next((field.place for field in fields if field.name.lower() == "weight" and field.role != "IGNORE"), None)
    for rows in table.rows():
        by_file = pa.repeat(table.file.name.stem, len(rows.cells))
        labels = table.filled(rows, roles["TYPE"].place) if "TYPE" in roles else by_file
        sources, targets = _keys(table, rows, roles["START_ID"]), _keys(table, rows, roles["END_ID"])
        graph.add_edges(sources, labels, targets, table.weights(rows, weight))


def _unlisted(types_by_space: dict[str, set[str]], keys: pa.Array) -> Identities:
    """A node that no file lists has the one type of its id space, or else the space's name."""
    parts = pc.extract_regex(keys, KEY)
    spaces = pc.dictionary_encode(parts.field("space"))
    types = [
        min(known) if len(known := types_by_space.get(space, ())) == 1 else space or UNTYPED
        for space in spaces.dictionary.to_pylist()
    ]
    return Identities(keys, parts.field("id"), pa.array(types, pa.string()).take(spaces.indices))
