"""Understand a schema: which types and relations there are, and which tables and columns hold them."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hinsearch.errors import InputError, unknown
from hinsearch.model.schema import NodeType, Relation
from hinsearch.readers.inputs import error_at, no_file
from hinsearch.readers.schemas.checkins import CheckIns, Grid
from hinsearch.readers.tables import Column, TableFile, TableReader, TypedTable, is_parquet


class Kind(NamedTuple):
    expected: str
    allows: Callable[[Any], bool]


def _number(low: float, high: float) -> Kind:
    return Kind(
        f"a number from {low:g} to {high:g}", lambda value: type(value) in (int, float) and low <= value <= high
    )


TEXT = Kind("text in quotes", lambda value: isinstance(value, str) and value != "")
FLAG = Kind("true or false", lambda value: isinstance(value, bool))
COLUMN = Kind(
    "a column name, or a number from 1", lambda value: TEXT.allows(value) or (type(value) is int and value > 0)
)
TEXT_FILE_KEYS = {
    "header": FLAG,
    "encoding": TEXT,
    "delimiter": Kind(
        "one character", lambda value: isinstance(value, str) and bool(re.fullmatch(r"[\t -!#-~]", value))
    ),
    "quoted": FLAG,
    "escaped": FLAG,
    "decimal": Kind('"." or ","', lambda value: value in (".", ",")),
    "skip": Kind("a number of lines", lambda value: type(value) is int and 0 <= value < 2**31),
}
TABLE_KEYS = {
    "file": Kind(TEXT.expected, lambda value: isinstance(value, str | os.PathLike)),
    "data": Kind("a frame, an Arrow table or a matrix, in Python", lambda value: hasattr(value, "shape")),
    **TEXT_FILE_KEYS,
}
GRID_KEYS = {"cell_degrees": _number(1e-6, 90), "slot_hours": _number(0.01, 1e6)}
RELATION_COLUMNS = ("source", "target", "weight", "column", "words", "latitude", "longitude", "time")
KEYS = {
    "types": {
        **TABLE_KEYS,
        **GRID_KEYS,
        "vectors": TABLE_KEYS["file"],
        **{"id": COLUMN, "name": COLUMN, "abbrev": TEXT, "numbered": FLAG, "id_prefix": TEXT},
        "attributes": Kind("a list of columns", lambda value: type(value) is list and all(map(COLUMN.allows, value))),
    },
    "relations": {
        **TABLE_KEYS,
        **dict.fromkeys(RELATION_COLUMNS, COLUMN),
        "alignment": TABLE_KEYS["file"],
        **{"from": TEXT, "to": TEXT, "directed": FLAG, "split": TEXT, "time_format": TEXT},
    },
}


class Document:
    """A schema from a TOML file or a dict, in which every key is known and has a value of the right kind."""

    def __init__(self, source: Path | Mapping[str, Any]) -> None:
        self._path = source if isinstance(source, Path) else None
        self.folder = self._path.parent if self._path else Path()
        try:
            self._text = self._path.read_text(encoding="utf-8-sig") if self._path else ""
            self.sections: Mapping[str, Any] = tomllib.loads(self._text) if isinstance(source, Path) else source
        except UnicodeError as error:
            raise InputError(f"The schema {source} is not UTF-8 text ({error}). Save it as UTF-8.") from error
        except (OSError, tomllib.TOMLDecodeError) as error:
            raise InputError(f"Cannot read the schema {source}: {error}") from error
        for section, entries in self.sections.items():
            self._check(str(section), entries)

    def _check(self, section: str, entries: object) -> None:
        if section not in KEYS:
            raise self.error([section], unknown("section", section, KEYS))
        if not isinstance(entries, Mapping) or not all(
            isinstance(name, str) and isinstance(entry, Mapping) for name, entry in entries.items()
        ):
            form = f"a table of its own: [{section}.NAME]" if self._path else 'a dict of its own: "NAME": {"data": …}'
            raise self.error([section], f"Write each entry as {form}.")
        for name, entry in entries.items():
            for key, value in entry.items():
                if (kind := KEYS[section].get(key)) is None:
                    raise self.error([section, name, str(key)], unknown("key", str(key), KEYS[section]))
                if not kind.allows(value):
                    raise self.error([section, name, key], f"{key} must be {kind.expected}, not {value!r:.80}.")

    def error(self, place: list[str], cause: str) -> InputError:
        """An error at a section, entry or key. tomllib keeps no positions, so the line is searched for."""
        if self._path is None:
            return InputError(f"In {'.'.join(place)}: {cause}")
        heading = r"""["']?\s*\.\s*["']?""".join(map(re.escape, place[:2]))
        match = re.search(rf"""^[ \t]*\[*\s*["']?{heading}\b""", self._text, re.MULTILINE)
        if match and len(place) > 2:
            key = re.compile(rf"""^[ \t]*["']?{re.escape(place[2])}["']?\s*=""", re.MULTILINE)
            match = key.search(self._text, match.end()) or match
        line = self._text.count("\n", 0, match.start()) + 1 if match else 1
        return error_at(str(self._path), line, cause)


Entry = Mapping[str, Any]

# A relation takes its targets from one of these keys.
TARGET_KEYS = ("target", "column", "words", "latitude")
NEEDS = {"latitude": "longitude", "longitude": "latitude", "time": "latitude", "time_format": "time"}


@dataclass(frozen=True)
class NodeSource:
    """Without `id`, the ids are the rows' numbers after `prefix`. Without `attributes`, all columns are kept."""

    type: NodeType
    table: TableReader | None = None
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
    table: TableReader
    source: Column | None
    target: Column | Listed | Words | CheckIns
    weight: Column | None


@dataclass(frozen=True)
class MatrixSource:
    relation: Relation
    matrix: Any


class SchemaSources:
    """The sources of a schema's types and relations. The schema is a TOML file, or a dict of the same shape."""

    def __init__(self, source: Path | Mapping[str, Any]) -> None:
        document = Document(source)
        self._error = document.error
        self._folder = document.folder
        self._types: Mapping[str, Entry] = document.sections.get("types", {})
        self.nodes = {name: self._node_source(name, entry) for name, entry in self._types.items()}
        self.edges = [self._edge_source(*entry) for entry in document.sections.get("relations", {}).items()]
        self.vectors = {
            name: self._folder / entry["vectors"] for name, entry in self._types.items() if "vectors" in entry
        }
        relations = document.sections.get("relations", {}).values()
        self.alignments = [self._folder / entry["alignment"] for entry in relations if "alignment" in entry]

    def _node_source(self, name: str, entry: Entry) -> NodeSource:
        kind = NodeType(name, entry.get("abbrev"))
        place = ["types", name]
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
        if _is_matrix(entry.get("data")):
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

    def _table(self, place: list[str], entry: Entry, columns: Sequence[Column | None]) -> TableReader:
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


def _is_matrix(data: object) -> bool:
    return hasattr(data, "tocoo") or isinstance(data, np.ndarray)


def _has_table(entry: Entry) -> bool:
    return "file" in entry or "data" in entry
