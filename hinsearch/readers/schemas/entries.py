"""Understand a schema: which types and relations there are, and which tables and columns hold them."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hinsearch.errors import InputError, unknown
from hinsearch.model.schema import NodeType, Relation
from hinsearch.readers.inputs import error_at, input_at
from hinsearch.readers.schemas.checkins import CheckIns, Grid
from hinsearch.readers.tables import Column, TableFile, TableReader, TypedTable, is_parquet


class Kind(NamedTuple):
    expected: str
    allows: Callable[[Any], bool]


def _number(low: float, high: float) -> Kind:
    return Kind(
        f"a number from {low:g} to {high:g}", lambda value: type(value) in (int, float) and low <= value <= high
    )


def _one_or_more(kind: Kind) -> Kind:
    return Kind(
        f"{kind.expected}, or a list of them", lambda value: value != [] and all(map(kind.allows, _as_list(value)))
    )


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


TEXT = Kind("text in quotes", lambda value: isinstance(value, str) and value != "")
FLAG = Kind("true or false", lambda value: isinstance(value, bool))
COLUMN = Kind(
    "a column name, or a number from 1", lambda value: TEXT.allows(value) or (type(value) is int and value > 0)
)
FILE = Kind(TEXT.expected, lambda value: isinstance(value, str | os.PathLike))
LINES = Kind("a number of lines", lambda value: type(value) is int and 0 <= value < 2**31)
MISSING = Kind(
    'a list of texts, such as ["NA"]', lambda value: type(value) is list and all(type(each) is str for each in value)
)
TEXT_FILE_KEYS = {
    "header": FLAG,
    "delimiter": Kind(
        "one character", lambda value: isinstance(value, str) and bool(re.fullmatch(r"[\t -!#-~]", value))
    ),
    "quoted": FLAG,
    "escaped": FLAG,
    "decimal": Kind('"." or ","', lambda value: value in (".", ",")),
    "skip": LINES,
    "skip_below_header": LINES,
}
TABLE_KEYS = {
    "file": _one_or_more(FILE),
    "encoding": TEXT,
    "data": Kind("a frame, an Arrow table or a matrix, in Python", lambda value: hasattr(value, "shape")),
    **TEXT_FILE_KEYS,
}
GRID_KEYS = {"cell_degrees": _number(1e-6, 90), "slot_hours": _number(0.01, 1e6)}
RELATION_COLUMNS = ("source", "source_name", "target", "weight", "words", "latitude", "longitude", "time")
KEYS = {
    "types": {
        **TABLE_KEYS,
        **GRID_KEYS,
        "vectors": FILE,
        **{"id": COLUMN, "name": COLUMN, "abbrev": TEXT, "numbered": FLAG, "id_prefix": TEXT},
        **{"missing": MISSING, "date_format": TEXT},
        "attributes": Kind("a list of columns", lambda value: type(value) is list and all(map(COLUMN.allows, value))),
    },
    "relations": {
        **TABLE_KEYS,
        **dict.fromkeys(RELATION_COLUMNS, COLUMN),
        "alignment": FILE,
        **{"from": TEXT, "to": TEXT, "directed": FLAG, "split": TEXT, "time_format": TEXT},
        **{"column": _one_or_more(COLUMN), "target_name": _one_or_more(COLUMN), "missing": MISSING},
    },
    "sources": {"file": TABLE_KEYS["file"], "encoding": TEXT, "format": TEXT},
}


class Document:
    """A schema from a TOML file or a dict, in which every key is known and has a value of the right kind."""

    def __init__(self, source: Path | Mapping[str, Any], folder: Path = Path()) -> None:
        self._path = source if isinstance(source, Path) else None
        self.folder = self._path.parent if self._path else folder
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
    tables: Sequence[TableReader] = ()
    id: Column | None = None
    name: Column | None = None
    attributes: Sequence[Column] | None = None
    prefix: str = ""
    missing: Sequence[str] = ()
    date_format: str | None = None


@dataclass(frozen=True)
class Listed:
    """Any number of ids in a cell."""

    column: Column
    separator: str | None


@dataclass(frozen=True)
class Words:
    column: Column


Target = Column | Listed | Words | CheckIns


@dataclass(frozen=True)
class EdgeSource:
    """Without `source`, the rows' numbers are the ids."""

    relation: Relation
    tables: Sequence[TableReader]
    source: Column | None
    target: Target
    weight: Column | None = None
    source_name: Column | None = None
    target_name: Column | None = None
    missing: Sequence[str] = ()
    # Whether the tables are the relation's alone, and not those of a type.
    own_tables: bool = True


@dataclass(frozen=True)
class MatrixSource:
    relation: Relation
    matrix: Any


class FormatSource(NamedTuple):
    """Files of a known format."""

    paths: list[Path]
    format: str | None
    encoding: str


class SchemaSources:
    """The sources of a schema's types and relations. The schema is a TOML file, or a dict of the same shape.

    The files that a dict names are relative to `folder`.
    """

    def __init__(self, source: Path | Mapping[str, Any], folder: Path = Path()) -> None:
        document = Document(source, folder)
        self._error = document.error
        self._folder = document.folder
        # Several entries may name one workbook, which is slow to open.
        self._input_at = cache(input_at)
        self._types: Mapping[str, Entry] = document.sections.get("types", {})
        self.nodes = {name: self._node_source(name, entry) for name, entry in self._types.items()}
        relations = document.sections.get("relations", {})
        self.edges = [source for name, entry in relations.items() for source in self._edge_sources(name, entry)]
        self.formats = [self._format_source(*entry) for entry in document.sections.get("sources", {}).items()]
        self.vectors = {
            name: self._folder / entry["vectors"] for name, entry in self._types.items() if "vectors" in entry
        }
        self.alignments = [self._folder / entry["alignment"] for entry in relations.values() if "alignment" in entry]

    def _format_source(self, name: str, entry: Entry) -> FormatSource:
        if "file" not in entry:
            raise self._error(["sources", name], f'The source {name!r} needs file = "FILE".')
        paths = [self._folder / file for file in _as_list(entry["file"])]
        return FormatSource(paths, entry.get("format"), entry.get("encoding", "utf-8"))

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
        tables = self._tables(place, entry, [id_column, entry.get("name"), *entry.get("attributes", ())])
        options = {key: entry[key] for key in ("name", "attributes", "missing", "date_format") if key in entry}
        return NodeSource(kind, tables, id_column, prefix=entry.get("id_prefix", ""), **options)

    def _edge_sources(self, name: str, entry: Entry) -> Iterator[EdgeSource | MatrixSource]:
        """One source, or one for each of several columns."""
        place = ["relations", name]
        relation = self._relation(place, entry)
        if _is_matrix(entry.get("data")):
            if extra := sorted(entry.keys() - {"from", "to", "directed", "data"}):
                raise self._error([*place, extra[0]], f"A matrix takes no {extra[0]}.")
            yield MatrixSource(relation, entry["data"])
            return
        targets = self._targets(place, entry)
        names = _as_list(entry.get("target_name", [None] * len(targets)))
        if len(names) != len(targets):
            raise self._error([*place, "target_name"], "Give as many columns in target_name as in column.")
        columns = [*(entry.get(key) for key in RELATION_COLUMNS), *_as_list(entry.get("column")), *names]
        if own_tables := _has_table(entry):
            source = entry.get("source", "source")
            if entry.keys().isdisjoint(TARGET_KEYS):
                columns.append("target")
        elif isinstance(targets[0], Column) or not (owner := self.nodes[relation.source]).tables:
            hint = f'or column = "COLUMN" where the type {relation.source!r} has a file'
            raise self._error(place, f'The relation {name!r} needs file = "FILE", {hint}.')
        else:
            source = entry.get("source", owner.id)
            own = self._types[relation.source]
            header = {"header": first.header} if isinstance(first := owner.tables[0], TableFile) else {}
            entry = {**header, **{key: own[key] for key in TABLE_KEYS if key in own}, **entry}
        tables = self._tables(place, entry, [source, *columns])
        options = {key: entry[key] for key in ("weight", "source_name", "missing") if key in entry}
        for target, target_name in zip(targets, names, strict=True):
            yield EdgeSource(
                relation, tables, source, target, target_name=target_name, own_tables=own_tables, **options
            )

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

    def _targets(self, place: list[str], entry: Entry) -> Sequence[Target]:
        for key, needed in NEEDS.items():
            if key in entry and needed not in entry:
                raise self._error([*place, key], f'{key} needs {needed} = "COLUMN" beside it.')
        given = [key for key in TARGET_KEYS if key in entry]
        if len(given) > 1:
            raise self._error([*place, given[1]], f"Give either {given[0]} or {given[1]}, or make two relations.")
        for key in ("split", "target_name"):
            if key in entry and given in (["words"], ["latitude"]):
                raise self._error([*place, key], f"{key} goes with column or target, not with {given[0]}.")
        if "words" in entry:
            return [Words(entry["words"])]
        if "latitude" in entry:
            grid = Grid(**{key: value for key, value in self._types[entry["to"]].items() if key in GRID_KEYS})
            return [CheckIns(grid, entry["latitude"], entry["longitude"], entry.get("time"), entry.get("time_format"))]
        columns = _as_list(entry.get("column", entry.get("target", "target")))
        if entry.keys().isdisjoint(("column", "split")):
            return columns
        return [Listed(column, entry.get("split")) for column in columns]

    def _tables(self, place: list[str], entry: Entry, columns: Sequence[Column | None]) -> list[TableReader]:
        required = list(dict.fromkeys(column for column in columns if column is not None))
        if "data" not in entry:
            return [self._table(place, entry, self._folder / file, required) for file in _as_list(entry["file"])]
        if "file" in entry:
            raise self._error(place, "Give either file or data.")
        return [TypedTable(entry["data"], required, f"the data of {'.'.join(place)}")]

    def _table(self, place: list[str], entry: Entry, path: Path, required: list[Column]) -> TableReader:
        if is_parquet(path):
            return TypedTable(path, required, str(path))
        try:
            file = self._input_at(path, entry.get("encoding", "utf-8"))
        except InputError as error:
            raise self._error([*place, "file"], str(error)) from error
        named = [column for column in required if isinstance(column, str)]
        options = {key: entry[key] for key in TEXT_FILE_KEYS if key in entry}
        options.setdefault("header", len(named) == len(required))
        if named and not options["header"]:
            hint = "Give every column by number, or set header = true."
            raise self._error(place, f"The column {named[0]!r} is given by name, which needs a header row. {hint}")
        return TableFile(file, required, **options)


def _is_matrix(data: object) -> bool:
    return hasattr(data, "tocoo") or isinstance(data, np.ndarray)


def _has_table(entry: Entry) -> bool:
    return "file" in entry or "data" in entry
