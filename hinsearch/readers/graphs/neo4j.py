"""Read the CSV files of Neo4j's import tool, and the one file that APOC exports."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.errors import InputError
from hinsearch.readers.columns import Columns, has_headings, possible_headers
from hinsearch.readers.graphs.labelled import Identities, LabelledGraph
from hinsearch.readers.inputs import Input
from hinsearch.readers.names import UNTYPED, listing
from hinsearch.readers.tables import RowBatch
from hinsearch.readers.tables.base import lengths
from hinsearch.store.batches import Batch

# name:ROLE(space){options}, perhaps with a type after it
HEADING = re.compile(r"(.*?)(?::(\w+(?:\[\])?)(?:\((.*?)\))?(?::(?:int|long|string))?(?:\{(.*)\})?)?", re.DOTALL)
ID_HEADING = re.compile(r":(START_)?ID\b", re.IGNORECASE)
APOC_HEADINGS = {"_id": ":ID", "_labels": ":LABEL", "_start": ":START_ID", "_end": ":END_ID", "_type": ":TYPE"}
EDGE_ROLES = ("START_ID", "END_ID", "TYPE")
NOT_ATTRIBUTES = ("ID", "LABEL", "IGNORE")
# A key is the id space in brackets, and then the id.
KEY = r"(?s)^\((?P<space>[^)]*)\)(?P<id>.*)"


class Field(NamedTuple):
    place: int
    name: str
    role: str
    space: str = ""
    options: str = ""


class _Part(NamedTuple):
    """A table and its fields. `stem` is the name of the file that has its header."""

    table: Columns
    fields: list[Field]
    stem: str

    def with_role(self, role: str) -> list[Field]:
        return [field for field in self.fields if field.role == role]

    def ids(self, rows: RowBatch, role: str) -> pa.Array:
        """An id of several columns is their values in a row."""
        return pc.binary_join_element_wise(*(self.table.ids(rows, each.place) for each in self.with_role(role)), "")

    def keys(self, rows: RowBatch, role: str) -> pa.Array:
        return pc.binary_join_element_wise(f"({self.with_role(role)[0].space})", self.ids(rows, role), "")


def recognises(file: Input) -> bool:
    return bool(_id_headings(file))


def companions(headed: list[Input], others: list[Input]) -> list[Input]:
    """The files without a header, where some file is a header alone."""
    return [file for file in others if _header_for(file, headed)]


def _is_apoc(file: Input) -> bool:
    return has_headings(file, *APOC_HEADINGS)


def _id_headings(file: Input) -> list[str]:
    if file.head.startswith(("<", "{")):
        return []
    if _is_apoc(file):
        return ["_id"]
    # An id of several columns repeats its heading.
    return [cell for header in possible_headers(file.head) for cell in header if ID_HEADING.search(cell)][:1]


def _stem(file: Input) -> str:
    return re.sub(r"[-_. ]*headers?[-_. ]*", "", file.name.stem) or file.name.stem


def _header_for(file: Input, files: list[Input]) -> Input | None:
    """The header whose name starts that of the file, as knows_header.csv does for knows_part1.csv."""
    headers = [each for each in files if len(each.head_lines) == 1 and recognises(each)]
    fitting = [each for each in headers if file.name.stem.startswith(_stem(each))]
    beside = [each for each in headers if each.path.parent == file.path.parent and _stem(each) in ("header", "headers")]
    return max(fitting or beside, key=lambda each: len(_stem(each)), default=None)


def read(files: list[Input]) -> Iterator[Batch]:
    types_by_space: dict[str, set[str]] = defaultdict(set)
    graph = LabelledGraph(partial(_unlisted, types_by_space))
    for file in files:
        for part, rows in _rows(_part(file, files)):
            if part.with_role("START_ID"):
                yield from _add_edges(graph, part, rows)
            else:
                types_by_space[part.with_role("ID")[0].space].update(_add_nodes(graph, part, rows))
            yield from part.table.table.warnings(rows)
    used = {_header_for(file, files) for file in files if not recognises(file)}
    for file in files:
        if len(file.head_lines) == 1 and recognises(file) and file not in used:
            yield f"{file.path} is a header without rows. Give its rows in files whose names start with {_stem(file)}."
    yield from graph.batches()


def _part(file: Input, files: list[Input]) -> _Part:
    header = file if recognises(file) else _header_for(file, files) or file
    headings = Columns(header, _id_headings(header)).headings
    table = Columns(file, _id_headings(file), len(headings))
    spelled = APOC_HEADINGS if _is_apoc(header) else {}
    part = _Part(
        table,
        [_field(place, spelled.get(heading.lower(), heading)) for place, heading in enumerate(headings)],
        _stem(header),
    )
    if len(table.headings) != len(headings):
        raise InputError(
            f"{file.path} has {len(table.headings)} columns, and its header {header.path} {len(headings)}."
        )
    ends = part.with_role("START_ID"), part.with_role("END_ID")
    if not all(ends) and (any(ends) or not part.with_role("ID")):
        raise InputError(f"{file.path} needs a header with an :ID column, or with :START_ID and :END_ID.")
    return part


def _field(place: int, heading: str) -> Field:
    name, role, space, options = HEADING.fullmatch(heading).groups("")  # type: ignore[union-attr]
    return Field(place, name, role.upper(), space, options)


def _rows(part: _Part) -> Iterator[tuple[_Part, RowBatch]]:
    """APOC writes the columns of nodes and then those of edges, and each row fills one of the two."""
    if not _is_apoc(part.table.file):
        yield from ((part, rows) for rows in part.table.rows())
        return
    start, identity = (part.with_role(role)[0].place for role in ("START_ID", "ID"))
    of_edges = [field for field in part.fields if field.role in EDGE_ROLES or field.place > start > identity]
    nodes = part._replace(fields=[field for field in part.fields if field not in of_edges], stem=UNTYPED)
    for rows in part.table.rows():
        is_edge = lengths(rows.cells[start]) > 0
        yield nodes, rows.only(np.flatnonzero(~is_edge))
        yield part._replace(fields=of_edges), rows.only(np.flatnonzero(is_edge))


def _add_nodes(graph: LabelledGraph, part: _Part, rows: RowBatch) -> list[str]:
    """Add the nodes, and return their types."""
    identity = part.with_role("ID")[0]
    kept = [field for field in part.fields if field.role not in NOT_ATTRIBUTES and field.name]
    attributes = {field.name: part.table.attribute(rows, field.place) for field in kept}
    spelled = {field.name.lower(): field.name for field in kept}
    name, title = (attributes.pop(spelled.get(wanted, ""), None) for wanted in ("name", "title"))
    if name is not None and title is not None:
        # One file may hold persons with a name and films with a title.
        nameless = pc.equal(name, "")
        attributes |= {"name": pc.if_else(nameless, title, name), spelled["title"]: pc.if_else(nameless, "", title)}
    elif name is not None or title is not None:
        attributes["name"] = title if name is None else name
    stated = re.search(r"label\s*:\s*(\w+)", identity.options)
    types = pa.repeat(stated[1] if stated else identity.space or part.stem, len(rows.cells))
    for field in part.with_role("LABEL")[:1]:
        texts = rows.cells[field.place]
        texts = pc.if_else(pc.starts_with(texts, ":"), pc.replace_substring(texts, ":", ";"), texts)
        labels = pc.extract_regex(texts, r"(?s)^;*(?P<first>[^;]*);?(?P<others>.*)")
        types = pc.if_else(pc.equal(labels.field("first"), ""), types, labels.field("first"))
        attributes.setdefault("labels", labels.field("others"))
    graph.add_nodes(Identities(part.keys(rows, "ID"), part.ids(rows, "ID"), types), attributes)
    return pc.unique(types).to_pylist()


def _add_edges(graph: LabelledGraph, part: _Part, rows: RowBatch) -> Iterator[str]:
    """Add the edges, and yield a note on their properties."""
    weight = next((each.place for each in part.fields if each.name.lower() == "weight" and each.role != "IGNORE"), None)
    labels = part.ids(rows, "TYPE") if part.with_role("TYPE") else pa.repeat(part.stem, len(rows.cells))
    weights = part.table.optional_weights(rows, weight)
    graph.add_edges(part.keys(rows, "START_ID"), labels, part.keys(rows, "END_ID"), weights)
    if unread := [
        each.name for each in part.fields if each.role not in (*EDGE_ROLES, "IGNORE") and each.place != weight
    ]:
        yield f"Properties of the edges that were not read: {listing(unread)}."


def _unlisted(types_by_space: dict[str, set[str]], keys: pa.Array) -> Identities:
    """A node that no file lists has the one type of its id space, or else the space's name."""
    parts = pc.extract_regex(keys, KEY)
    spaces = pc.dictionary_encode(parts.field("space"))
    types = []
    for space in spaces.dictionary.to_pylist():
        known = types_by_space[space]
        types.append(min(known) if len(known) == 1 else space or UNTYPED)
    return Identities(keys, parts.field("id"), pa.array(types, pa.string()).take(spaces.indices))
