"""Understand a schema: which types and relations there are, and which tables and columns hold them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hinsearch.errors import unknown
from hinsearch.model.schema import NodeType, Relation
from hinsearch.readers.inputs import no_file
from hinsearch.readers.schemas.checkins import CheckIns, Grid
from hinsearch.readers.schemas.document import GRID_KEYS, RELATION_COLUMNS, TABLE_KEYS, TEXT_FILE_KEYS, Document
from hinsearch.readers.schemas.matrices import is_matrix
from hinsearch.readers.tables import Column, Table, TableFile, TypedTable, is_parquet

Entry = Mapping[str, Any]

# A relation takes its targets from one of these keys.
TARGET_KEYS = ("target", "column", "words", "latitude")
NEEDS = {"latitude": "longitude", "longitude": "latitude", "time": "latitude", "time_format": "time"}


@dataclass(frozen=True)
class NodeSource:
    """Without `id`, the ids are the rows' numbers after `prefix`. Without `attributes`, all columns are kept."""

    type: NodeType
    table: Table | None = None
    id: Column | None = None
    name: Column | None = None
    attributes: Sequence[Column] | None = None
    prefix: str = ""


@dataclass(frozen=True)
class Listed:
    """Any number of ids in a cell."""

    column: Column
    separator: str | None


@dataclass(frozen=True)
class Words:
    column: Column


@dataclass(frozen=True)
class EdgeSource:
    """Without `source`, the rows' numbers are the ids."""

    relation: Relation
    table: Table
    source: Column | None
    target: Column | Listed | Words | CheckIns
    weight: Column | None


@dataclass(frozen=True)
class MatrixSource:
    relation: Relation
    matrix: Any


class Entries:
    """The sources of a schema's types and relations. The schema is a TOML file, or a dict of the same shape."""

    def __init__(self, source: Path | Mapping[str, Any]) -> None:
        document = Document(source)
        self._error, self._folder = document.error, document.folder
        self._types: Mapping[str, Entry] = document.sections.get("types", {})
        self.nodes = {name: self._node_source(name, entry) for name, entry in self._types.items()}
        self.edges = [self._edge_source(*entry) for entry in document.sections.get("relations", {}).items()]

    def _node_source(self, name: str, entry: Entry) -> NodeSource:
        kind, place = NodeType(name, entry.get("abbrev")), ["types", name]
        if not _has_table(entry):
            return NodeSource(kind)
        if entry.get("numbered") and "id" in entry:
            raise self._error([*place, "numbered"], "Give either id or numbered = true.")
        if "id_prefix" in entry and not entry.get("numbered"):
            raise self._error([*place, "id_prefix"], "id_prefix goes with numbered = true.")
        id_column = None if entry.get("numbered") else entry.get("id", "id")
        table = self._table(place, entry, [id_column, entry.get("name"), *entry.get("attributes", ())])
        return NodeSource(
            kind, table, id_column, entry.get("name"), entry.get("attributes"), entry.get("id_prefix", "")
        )

    def _edge_source(self, name: str, entry: Entry) -> EdgeSource | MatrixSource:
        place = ["relations", name]
        relation = self._relation(place, entry)
        if is_matrix(entry.get("data")):
            if extra := sorted(entry.keys() - {"from", "to", "directed", "data"}):
                raise self._error([*place, extra[0]], f"A matrix takes no {extra[0]}.")
            return MatrixSource(relation, entry["data"])
        target = self._target(place, entry)
        columns = [entry[key] for key in RELATION_COLUMNS if key in entry]
        if _has_table(entry):
            source = entry.get("source", "source")
            if entry.keys().isdisjoint(TARGET_KEYS):
                columns.append("target")
        elif isinstance(target, Column) or (owner := self.nodes[relation.source]).table is None:
            hint = f'or column = "COLUMN" where the type {relation.source!r} has a file'
            raise self._error(place, f'The relation {name!r} needs file = "FILE", {hint}.')
        else:
            source = entry.get("source", owner.id)
            own = self._types[relation.source]
            header = {"header": owner.table.header} if isinstance(owner.table, TableFile) else {}
            entry = {**header, **{key: own[key] for key in TABLE_KEYS if key in own}, **entry}
        return EdgeSource(relation, self._table(place, entry, [source, *columns]), source, target, entry.get("weight"))

    def _relation(self, place: list[str], entry: Entry) -> Relation:
        name = place[1]
        for end in ("from", "to"):
            if end not in entry:
                raise self._error(place, f'The relation {name!r} needs {end} = "TYPE".')
            if entry[end] not in self._types:
                hint = f"Declare a new type with [types.{entry[end]}]."
                raise self._error([*place, end], f"{unknown('type', entry[end], self._types)} {hint}")
        if entry["from"] == entry["to"] and "directed" not in entry:
            raise self._error(place, f"The relation {name!r} stays within one type: state directed = true or false.")
        weighted = not entry.keys().isdisjoint(("weight", "words", "latitude"))
        return Relation(name, entry["from"], entry["to"], entry.get("directed", False), weighted)

    def _target(self, place: list[str], entry: Entry) -> Column | Listed | Words | CheckIns:
        for key, needed in NEEDS.items():
            if key in entry and needed not in entry:
                raise self._error([*place, key], f'{key} needs {needed} = "COLUMN" beside it.')
        given = [key for key in TARGET_KEYS if key in entry]
        if len(given) > 1:
            raise self._error([*place, given[1]], f"Give either {given[0]} or {given[1]}, or make two relations.")
        if "split" in entry and given in (["words"], ["latitude"]):
            raise self._error([*place, "split"], f"split goes with column or target, not with {given[0]}.")
        if "words" in entry:
            return Words(entry["words"])
        if "latitude" in entry:
            grid = Grid(**{key: value for key, value in self._types[entry["to"]].items() if key in GRID_KEYS})
            return CheckIns(grid, entry["latitude"], entry["longitude"], entry.get("time"), entry.get("time_format"))
        column = entry.get("column", entry.get("target", "target"))
        return Listed(column, entry.get("split")) if "column" in entry or "split" in entry else column

    def _table(self, place: list[str], entry: Entry, columns: Sequence[Column | None]) -> Table:
        required = list(dict.fromkeys(column for column in columns if column is not None))
        if "data" in entry:
            if "file" in entry:
                raise self._error(place, "Give either file or data.")
            return TypedTable(entry["data"], required, f"the data of {'.'.join(place)}")
        path = self._folder / entry["file"]
        if is_parquet(path):
            return TypedTable(path, required, str(path))
        if not path.is_file():
            raise self._error([*place, "file"], no_file(path))
        named = [column for column in required if isinstance(column, str)]
        options = {key: entry[key] for key in TEXT_FILE_KEYS if key in entry}
        options.setdefault("header", len(named) == len(required))
        if named and not options["header"]:
            hint = "Give every column by number, or set header = true."
            raise self._error(place, f"The column {named[0]!r} is given by name, which needs a header row. {hint}")
        return TableFile(path, required, **options)


def _has_table(entry: Entry) -> bool:
    return "file" in entry or "data" in entry
