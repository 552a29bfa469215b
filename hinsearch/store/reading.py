"""Read a store, as it was at one moment."""

import json
import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import wraps
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from hinsearch.errors import StoreError
from hinsearch.model.schema import NodeType, Relation, Schema
from hinsearch.store.layout import (
    CATALOGUES,
    CHECKED,
    EVENTS,
    KEY,
    REBUILD,
    RELATIONS,
    TYPES,
    all_tables,
    connect,
    edge_columns,
    edge_table,
    has_table,
    node_table,
    quoted,
    schema_version,
    stamp_trigger,
    store_errors,
)
from hinsearch.support.files import FilePath
from hinsearch.support.threads import no_fork

# One piece of concatenated keys must stay under SQLite's limit of 1 GB for a value.
SOURCES_PER_READ = 20_000
# File times are coarse. Once one is this old, any further write is sure to change it.
SETTLED_AFTER_NS = 3 * 10**9

Keys = NDArray[np.int64]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

ATTEMPTS = 5


class StoreChangedError(StoreError):
    """A table changed after its snapshot was taken. The caller starts again from a new one."""


class Store:
    """An open store. Threads may share it."""

    def __init__(self, path: FilePath, copy: sqlite3.Connection | None = None) -> None:
        """With a `copy`, that is read in place of the file."""
        self.path = Path(path).absolute()
        self._lock = threading.RLock()
        self._connection = copy or connect(Path(path))
        self._process = os.getpid()
        self._closed = False
        self._identity = self._file_identity()
        self._data_version: int | None = None
        self._snapshot: Snapshot
        # While the file keeps this identity, SQLite need not be asked whether it has changed.
        self._settled_identity: object = ()

    def snapshot(self) -> "Snapshot":
        """The store as it is now. The same object comes back until the store changes."""
        # This takes no lock, so that a query that is answered from the cache waits for nobody.
        if self._file_identity() == self._settled_identity:
            return self._snapshot
        with no_fork, self._lock:
            if self._closed:
                raise StoreError(f"The store {self.path} is closed. Open it again with hinsearch.open.")
            identity = self._file_identity()
            if identity != self._identity and not self._connection.in_transaction:
                # The file may have been replaced, and the old connection would go on reading the old one.
                self._reconnect()
            with self.reading():
                snapshot = self.current()
                if self._is_settled(identity) and identity == self._identity:
                    self._settled_identity = identity
            return snapshot

    def _reconnect(self) -> None:
        identity = self._file_identity()
        connection = connect(self.path)
        self._connection.close()
        self._connection = connection
        self._process = os.getpid()
        self._identity = identity
        self._data_version = None

    def current(self) -> "Snapshot":
        """The snapshot of the read transaction that is open."""
        (data_version,) = self._connection.execute("PRAGMA data_version").fetchone()
        if data_version != self._data_version:
            identity = self._file_identity()
            known = self._is_settled(identity) and identity == self._identity
            self._snapshot = _read_snapshot(self, self._connection, str(identity) if known else secrets.token_hex())
            self._data_version = data_version
        return self._snapshot

    def _is_settled(self, identity: tuple[int, int] | None) -> bool:
        """Whether any write would change the file's identity. In WAL mode, which a user may have set, it need not."""
        in_wal_mode = self._connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal"
        return identity is not None and time.time_ns() - identity[1] > SETTLED_AFTER_NS and not in_wal_mode

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """The connection, within one read transaction. Nested blocks share the outermost one's."""
        with no_fork, self._lock, store_errors(self.path):
            if self._connection.in_transaction:
                yield self._connection
                return
            if self._process != os.getpid():
                # SQLite's locks do not pass to a forked child.
                self._reconnect()
            self._connection.execute("BEGIN")
            try:
                yield self._connection
            finally:
                self._connection.rollback()

    def close(self) -> None:
        with no_fork, self._lock:
            self._closed = True
            self._settled_identity = ()
            self._connection.close()

    def _file_identity(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, max(status.st_ctime_ns, status.st_mtime_ns)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A schema, and a version for each table. Reads fail with StoreChangedError rather than mix two moments."""

    store: Store
    schema: Schema
    # None for a table that has lost its triggers: nothing says whether it has changed.
    versions: dict[str, str | None]
    # Changes with whatever triggers cannot see, such as a table that was made anew. It is in every key of the cache.
    epoch: str
    # The tables that are as hinsearch last left them, which is without an edge to a node that does not exist.
    unedited: frozenset[str]

    def version(self, table: str) -> str:
        """Text that, within one epoch, differs whenever the table's contents do."""
        return self.versions[table] or f"{table}:{self.epoch}"

    @contextmanager
    def reading(self, table: str) -> Iterator[sqlite3.Connection]:
        with self.store.reading() as connection:
            now = self.store.current()
            altered = now.epoch != self.epoch and table not in now.unedited
            if altered or now.versions.get(table, "") != self.versions[table]:
                raise StoreChangedError(f"The store {self.store.path} keeps changing during the query. Try again.")
            yield connection

    def count(self, table: str) -> int:
        with self.reading(table) as connection:
            return connection.execute(f"SELECT count(*) FROM {quoted(table)}").fetchone()[0]

    def edge_count(self, relation: Relation) -> int:
        """Plain SQL can leave an edge without its node, which no query sees and which is not counted."""
        edges = edge_table(relation.name)
        sources, targets = node_table(relation.source), node_table(relation.target)
        if {edges, sources, targets} <= self.unedited:
            return self.count(edges)
        with self.reading(edges) as connection, self.reading(sources), self.reading(targets):
            whole = f"{is_key(connection, 'source', sources)} AND {is_key(connection, 'target', targets)}"
            return connection.execute(f"SELECT count(*) FROM {quoted(edges)} WHERE {whole}").fetchone()[0]

    def keys(self, kind: str) -> Keys:
        """The keys of a type's nodes, ascending. A node's place here is its position in every matrix."""
        with self.reading(node_table(kind)) as connection:
            if run := _run_of_keys(connection, node_table(kind)):
                return np.arange(run.start, run.stop)
            (text,) = connection.execute(f"SELECT group_concat({KEY}) FROM {quoted(node_table(kind))}").fetchone()
        return np.sort(_integers(text))

    def columns(self, kind: str, names: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        """Some columns of a type's nodes, in the order of their keys."""
        selected = ", ".join(map(quoted, names))
        with self.reading(node_table(kind)) as connection:
            yield from connection.execute(f"SELECT {selected} FROM {quoted(node_table(kind))} ORDER BY {KEY}")

    def rows(self, kind: str, names: Sequence[str], keys: Keys) -> list[tuple[Any, ...]]:
        """Some columns of a few nodes."""
        query = f"SELECT {', '.join(map(quoted, names))} FROM {quoted(node_table(kind))} WHERE {KEY} = ?"
        with self.reading(node_table(kind)) as connection:
            return [connection.execute(query, [key]).fetchone() for key in keys.tolist()]

    def labels(self, kind: str, keys: Keys, mark: bytes) -> bytes:
        """The id and the name of a run of nodes as UTF-8, each after `mark`. A node without a name has its id there."""
        label = "?1 || id || ?1 || coalesce(nullif(name, ''), id)"
        rows = f"FROM {quoted(node_table(kind))} WHERE {KEY} BETWEEN ?2 AND ?3 ORDER BY {KEY}"
        with self.reading(node_table(kind)) as connection:
            query = f"SELECT CAST(group_concat(label, '') AS BLOB) FROM (SELECT {label} AS label {rows})"
            (text,) = connection.execute(query, [mark, *keys[[0, -1]].tolist()]).fetchone()
        if text.count(mark) != 2 * len(keys):
            raise StoreError(f"An id or a name of {kind} is not UTF-8 text. Fix it with SQL. {REBUILD}")
        return text

    def edges(self, relation: Relation, source_keys: Keys) -> tuple[Keys, Keys, NDArray[np.float64]]:
        """The sources, targets and weights of a relation's edges."""
        table = edge_table(relation.name)
        rows = f"FROM {quoted(table)} WHERE source BETWEEN ? AND ?"
        sources, targets, weights = [_integers(None)], [_integers(None)], [np.empty(0)]
        with self.reading(table) as connection:
            for first in range(0, len(source_keys), SOURCES_PER_READ):
                span = source_keys[first : first + SOURCES_PER_READ][[0, -1]].tolist()
                # Text is several times faster than rows of Python objects, but would round the weights.
                texts = connection.execute(f"SELECT group_concat(source), group_concat(target) {rows}", span).fetchone()
                sources.append(_integers(texts[0]))
                targets.append(_integers(texts[1]))
                if relation.weighted:
                    cursor = connection.execute(f"SELECT CAST(weight AS REAL) {rows}", span)
                    weights.append(np.fromiter((weight for (weight,) in cursor), np.float64))
        ends = np.concatenate(sources), np.concatenate(targets)
        return *ends, np.concatenate(weights) if relation.weighted else np.ones(len(ends[0]))

    def weights(self, relation: Relation, ends: Iterable[tuple[int, int]]) -> NDArray[np.float64]:
        """The weights of a few edges, and 0 for those that do not exist."""
        table = edge_table(relation.name)
        with self.reading(table) as connection:
            return read_weights(connection, relation, ends)


def read_weights(
    connection: sqlite3.Connection, relation: Relation, ends: Iterable[tuple[int, int]]
) -> NDArray[np.float64]:
    rows = f"FROM {quoted(edge_table(relation.name))} WHERE source = ? AND target = ?"
    query = f"SELECT total({'weight' if relation.weighted else 1}) {rows}"
    return np.array([connection.execute(query, pair).fetchone()[0] for pair in ends], np.float64)


@contextmanager
def frozen_snapshot(path: Path) -> Iterator[Snapshot]:
    """A snapshot of a private copy, which cannot go stale and keeps no writer waiting."""
    # SQLite keeps a database without a name in a temporary file, which is gone even if the process is killed.
    with closing(Store(path)) as store, closing(sqlite3.connect("")) as copy:
        with store.reading() as connection:
            store.current()
            connection.backup(copy)
        frozen = Store(path, copy)
        with frozen.reading():
            yield frozen.current()


def is_key(connection: sqlite3.Connection, column: str, nodes: str) -> str:
    """The SQL condition that a column holds the key of a node. For keys without gaps there is a much quicker one."""
    if run := _run_of_keys(connection, nodes):
        return f"{column} BETWEEN {run[0]} AND {run[-1]}"
    # The plus keeps SQLite from looking up every node, or every pair of nodes, among the edges.
    return f"+{column} IN (SELECT {KEY} FROM {quoted(nodes)})"


def _run_of_keys(connection: sqlite3.Connection, nodes: str) -> range | None:
    """The keys of a table of nodes, if they have no gaps."""
    parts = ", ".join(f"(SELECT {part} FROM {quoted(nodes)})" for part in ("count(*)", f"min({KEY})", f"max({KEY})"))
    count, first, last = connection.execute(f"SELECT {parts}").fetchone()
    return range(first, last + 1) if count and count == last - first + 1 else None


def _integers(text: str | None) -> Keys:
    try:
        return np.fromstring(text or "", np.int64, sep=",")
    except ValueError as error:
        raise StoreError(f"An edge in the store refers to a node by something other than its {KEY}.") from error


def read_schema(connection: sqlite3.Connection) -> Schema:
    types = [NodeType(*row) for row in connection.execute(f"SELECT name, abbrev FROM {TYPES} ORDER BY rowid")]
    rows = connection.execute(f"SELECT name, source, target, directed, weighted FROM {RELATIONS} ORDER BY rowid")
    relations = [Relation(name, a, b, bool(directed), bool(weighted)) for name, a, b, directed, weighted in rows]
    attributes = {}
    for kind in types:
        columns = _columns(connection, node_table(kind.name), [KEY, "id", "name"])
        attributes[kind.name] = tuple(name for name in columns if name not in (KEY, "id", "name"))
    for relation in relations:
        _columns(connection, edge_table(relation.name), edge_columns(relation.weighted))
        if not {relation.source, relation.target} <= attributes.keys():
            raise StoreError(f"The store's relation {relation.name!r} joins a type that {TYPES} lacks. {REBUILD}")
    return Schema({kind.name: kind for kind in types}, {r.name: r for r in relations}, attributes)


def _columns(connection: sqlite3.Connection, table: str, required: Sequence[str]) -> list[str]:
    columns = [name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", [table])]
    if not columns:
        hint = f"To do without it, delete its row from {TYPES} or {RELATIONS}."
        raise StoreError(f"The store has lost its table {table!r}. {REBUILD} {hint}")
    if lost := [name for name in required if name not in columns]:
        raise StoreError(f"The store's table {table!r} has lost its column {lost[0]!r}. {REBUILD}")
    return columns


class Checked(NamedTuple):
    """What hinsearch recorded when it last wrote to a store."""

    epoch: str
    stamps: dict[str, str]


def read_checked(connection: sqlite3.Connection) -> Checked | None:
    """None if there is no record, or if another program has since altered the store's tables or triggers."""
    if not has_table(connection, CHECKED):
        return None
    query = f"SELECT epoch, stamps FROM {CHECKED} WHERE schema_version = ?"
    row = connection.execute(query, [schema_version(connection)]).fetchone()
    return Checked(row[0], json.loads(row[1])) if row else None


def read_catalogues(connection: sqlite3.Connection) -> dict[str, list[Any]]:
    """What the catalogues say of each table, after its name. The last value is its stamp."""
    return {
        f"{prefix}_{name}": entry
        for prefix, catalogue in CATALOGUES.items()
        if has_table(connection, catalogue)
        for name, *entry in connection.execute(f"SELECT * FROM {catalogue}")
    }


def loaded_version(connection: sqlite3.Connection, alignment: str) -> str:
    """What an alignment that was loaded, not made, has for its inputs: the stamps of all other nodes and edges."""
    stamps = {table: entry[-1] for table, entry in read_catalogues(connection).items()}
    others = [stamps[table] for table in sorted(all_tables(read_schema(connection))) if table != edge_table(alignment)]
    return blake2b(repr(others).encode(), digest_size=16).hexdigest()


def unedited_tables(catalogues: dict[str, list[Any]], checked: Checked | None) -> frozenset[str]:
    return frozenset(table for table, entry in catalogues.items() if checked and checked.stamps.get(table) == entry[-1])


def read_versions(connection: sqlite3.Connection, catalogues: dict[str, list[Any]]) -> dict[str, str | None]:
    definitions = dict(connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'"))
    # A trigger follows its table through a rename.
    triggers = dict(connection.execute("SELECT name, tbl_name FROM sqlite_master WHERE type = 'trigger'"))
    versions: dict[str, str | None] = {}
    for table, entry in catalogues.items():
        if table not in definitions:
            # Only a table of vectors may be missing: dropping it removes them.
            continue
        watched = all(triggers.get(stamp_trigger(table, event)) == table for event in EVENTS)
        versions[table] = f"{entry}{definitions[table]}" if watched else None
    return versions


def _read_snapshot(store: Store, connection: sqlite3.Connection, file_version: str) -> Snapshot:
    """Stamps are trusted only while the tables are as hinsearch made them. Otherwise each write starts an epoch."""
    schema = read_schema(connection)
    catalogues = read_catalogues(connection)
    versions = read_versions(connection, catalogues)
    checked = read_checked(connection)
    return Snapshot(
        store, schema, versions, checked.epoch if checked else file_version, unedited_tables(catalogues, checked)
    )


def retry_on_change(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a reading method again if the store changed under it, so that its result is of one moment."""

    @wraps(method)
    def retrying(*args: Arguments.args, **options: Arguments.kwargs) -> Result:
        with no_fork:
            for _ in range(ATTEMPTS - 1):
                try:
                    return method(*args, **options)
                except StoreChangedError:
                    continue
            return method(*args, **options)

    return retrying
