"""Read a TOML schema: which types and relations there are, and which files hold them."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hinsearch.errors import InputError, unknown
from hinsearch.model.schema import NodeType, Relation
from hinsearch.readers.tables import Column, TableFile

COLUMN = (str, int)
FILE_KEYS: dict[str, tuple[type, ...]] = {"file": (str,), "header": (bool,), "encoding": (str,), "delimiter": (str,)}
KEYS = {
    "types": {**FILE_KEYS, "id": COLUMN, "name": COLUMN, "abbrev": (str,)},
    "relations": {
        **FILE_KEYS,
        **{"from": (str,), "to": (str,), "directed": (bool,)},
        **{"source": COLUMN, "target": COLUMN, "weight": COLUMN},
    },
}
EXPECTED: dict[tuple[type, ...], str] = {
    COLUMN: "a column name, or a number from 1",
    (str,): "text in quotes",
    (bool,): "true or false",
}


@dataclass(frozen=True)
class NodeSource:
    type: NodeType
    table: TableFile | None
    id: Column
    name: Column | None


@dataclass(frozen=True)
class EdgeSource:
    relation: Relation
    table: TableFile | None
    source: Column
    target: Column
    weight: Column | None


class SchemaFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.text = path.read_text(encoding="utf-8-sig")
            document = tomllib.loads(self.text)
        except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
            raise InputError(f"Cannot read the schema {path}: {error}") from error
        self._check_keys(document)
        self.node_sources = [self._node_source(*entry) for entry in document.get("types", {}).items()]
        self.edge_sources = [self._edge_source(*entry) for entry in document.get("relations", {}).items()]

    def _check_keys(self, document: dict[str, Any]) -> None:
        for section, entries in document.items():
            if section not in KEYS:
                raise self._error([section], unknown("section", section, KEYS))
            if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
                raise self._error([section], f"Write each entry as a table of its own: [{section}.NAME].")
            for name, entry in entries.items():
                for key, value in entry.items():
                    allowed = KEYS[section].get(key)
                    if allowed is None:
                        raise self._error([section, name, key], unknown("key", key, KEYS[section]))
                    if type(value) not in allowed or (type(value) is int and value < 1):
                        raise self._error([section, name, key], f"{key} must be {EXPECTED[allowed]}, not {value!r}.")

    def _node_source(self, name: str, entry: dict[str, Any]) -> NodeSource:
        columns = {"id": entry.get("id", "id"), "name": entry.get("name")}
        return NodeSource(NodeType(name, entry.get("abbrev")), self._table(["types", name], entry, columns), **columns)

    def _edge_source(self, name: str, entry: dict[str, Any]) -> EdgeSource:
        place = ["relations", name]
        types = [source.type.name for source in self.node_sources]
        for end in ("from", "to"):
            if end not in entry:
                raise self._error(place, f'The relation {name!r} needs {end} = "TYPE".')
            if entry[end] not in types:
                mend = f"Declare a new type with [types.{entry[end]}]."
                raise self._error([*place, end], f"{unknown('type', entry[end], types)} {mend}")
        if entry["from"] == entry["to"] and "directed" not in entry:
            raise self._error(place, f"The relation {name!r} stays within one type: state directed = true or false.")
        relation = Relation(name, entry["from"], entry["to"], entry.get("directed", False), "weight" in entry)
        columns: dict[str, Any] = {"source": "source", "target": "target", "weight": None}
        columns |= {key: entry[key] for key in columns if key in entry}
        return EdgeSource(relation, self._table(place, entry, columns), **columns)

    def _table(self, place: list[str], entry: dict[str, Any], columns: dict[str, Any]) -> TableFile | None:
        if "file" not in entry:
            if place[0] == "relations":
                raise self._error(place, f'The relation {place[1]!r} needs file = "FILE".')
            return None
        path = self.path.parent / entry["file"]
        if not path.is_file():
            beside = [file.name for file in path.parent.glob("*") if file.is_file()]
            raise self._error([*place, "file"], f"There is no file {path}. {unknown('file', path.name, beside)}")
        required = [column for column in columns.values() if column is not None]
        named = [column for column in required if isinstance(column, str)]
        header = entry.get("header", len(named) == len(required))
        if named and not header:
            mend = "Give every column by number, or set header = true."
            raise self._error(place, f"The column {named[0]!r} is given by name, which needs a header row. {mend}")
        if len(entry.get("delimiter", ",")) != 1:
            raise self._error([*place, "delimiter"], "The delimiter must be one character.")
        return TableFile(path, required, header, entry.get("encoding", "utf-8"), entry.get("delimiter"))

    def _error(self, place: list[str], cause: str) -> InputError:
        """An error at a section, entry or key. tomllib keeps no positions, so the line is searched for."""
        heading = r"""["']?\s*\.\s*["']?""".join(map(re.escape, place[:2]))
        match = re.search(rf"""^[ \t]*\[*\s*["']?{heading}\b""", self.text, re.MULTILINE)
        if match and len(place) > 2:
            key = re.compile(rf"""^[ \t]*["']?{re.escape(place[2])}["']?\s*=""", re.MULTILINE)
            match = key.search(self.text, match.end()) or match
        line = self.text.count("\n", 0, match.start()) + 1 if match else 1
        return InputError(f"{self.path}, line {line}: {cause}")
