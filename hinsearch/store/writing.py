"""Write a new store, or change one in a single transaction."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from sqlite_utils import Database

from hinsearch.errors import StoreError
from hinsearch.files import drafted, publish_new
from hinsearch.model.schema import NodeType, Relation
from hinsearch.progress import working
from hinsearch.store.contents import Contents, EdgeList
from hinsearch.store.layout import (
    APPLICATION_ID,
    FORMAT,
    KEY,
    LOCK_WAIT_SECONDS,
    RELATIONS,
    TYPES,
    connect,
    edge_table,
    node_table,
    overlooking_damage,
    quoted,
    store_errors,
)
from hinsearch.store.reading import read_schema
from hinsearch.store.triggers import ENDS, cascade, cascade_trigger, restore, watch

VALUES_PER_STATEMENT = 2000
STATEMENTS_PER_SLICE = 100
# Readers are shut out only once a change has outgrown this, or commits.
PAGE_CACHE_KB = 200_000

Advance = Callable[[float], None]


def check_destination(path: Path, replace: bool) -> None:
    """Refuse a place where a new store must not go."""
    if not path.parent.is_dir():
        raise StoreError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists():
        if not path.is_file():
            raise StoreError(f"Cannot write {path}: it is not a file.")
        # Only a store is ever replaced, so swapped arguments cannot destroy a data file.
        connect(path).close()
        if not replace:
            raise StoreError(f"{path} already exists. Use --replace to rebuild it, or `hinsearch add` to extend it.")


def write_store(path: Path, contents: Contents, replace: bool) -> None:
    """Build the store under a temporary name, so that a failure leaves `path` as it was."""
    with (
        store_errors(path),
        drafted(path.resolve(), partial(_publish, replace=replace)) as draft,
        closing(sqlite3.connect(draft)) as connection,
    ):
        _fill(Database(connection, execute_plugins=False), contents)


def _publish(draft: Path, path: Path, replace: bool) -> None:
    # SQLite would apply a journal that a deleted store left behind to the new one.
    for journal in (path.with_name(f"{path.name}-{suffix}") for suffix in ("journal", "wal")):
        if journal.exists() and not path.exists():
            journal.unlink(missing_ok=True)
    try:
        publish_new(draft, path)
    except FileExistsError:
        check_destination(path, replace)
        _copy_over(draft, path)


def _copy_over(draft: Path, path: Path) -> None:
    """Replace a store in one transaction.

    Renaming would leave other processes with the old file, whose locks no longer guard the journal of that name.
    """
    with closing(sqlite3.connect(draft)) as new, closing(connect(path)) as old, overlooking_damage(old):
        _begin_writing(old)
        old.rollback()
        with working("Replacing the store"):
            new.backup(old)


def _begin_writing(connection: sqlite3.Connection) -> None:
    """Wait for other writers in short spells, because Ctrl-C cannot interrupt SQLite's own wait."""
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    connection.execute("PRAGMA busy_timeout = 200")
    with working("Waiting for another writer"):
        while not connection.in_transaction:
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
    connection.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")


def count_rows(contents: Contents) -> int:
    return sum(map(len, contents.nodes.values())) + sum(len(edges.sources) for edges in contents.edges.values())


def _fill(database: Database, contents: Contents) -> None:
    # The draft is thrown away on any failure, so it needs no journal.
    pragmas = {"application_id": APPLICATION_ID, "user_version": FORMAT, "journal_mode": "OFF", "synchronous": "OFF"}
    for name, value in pragmas.items():
        database.execute(f"PRAGMA {name} = {value}")
    with database.atomic(), working("Writing the store", count_rows(contents)) as advance:
        database.table(TYPES).create({"name": str, "abbrev": str, "stamp": str}, pk="name")
        columns = {"name": str, "source": str, "target": str, "directed": bool, "weighted": bool, "stamp": str}
        database.table(RELATIONS).create(columns, pk="name")
        for kind, nodes in contents.nodes.items():
            create_type(database, kind, nodes, advance)
        for relation, edges in contents.edges.items():
            create_relation(database, relation, edges, advance)


@contextmanager
def changing(path: Path, keep: bool = True) -> Iterator[Database]:
    """An existing store, locked against other writers. All that the block does is kept, or none of it."""
    with store_errors(path), closing(connect(path)) as connection:
        database = Database(connection, execute_plugins=False)
        _begin_writing(connection)
        connection.execute(f"PRAGMA cache_size = -{PAGE_CACHE_KB}")
        restore(database, read_schema(connection))
        yield database
        if keep:
            connection.commit()


def create_type(database: Database, kind: NodeType, nodes: pa.Table, advance: Advance) -> None:
    """Add a type with its nodes, whose keys count from 1."""
    table = node_table(kind.name)
    columns = {column.name: python_type(column.type) for column in nodes.schema}
    database.table(table).create({KEY: int, **columns}, pk=KEY, not_null=["id"])
    insert_rows(database, table, nodes, advance)
    database.table(table).create_index(["id"], f"id_{table}", unique=True)
    _register(database, TYPES, table, asdict(kind))


def create_relation(database: Database, relation: Relation, edges: EdgeList, advance: Advance) -> None:
    """Add a relation with its edges, whose ends are node keys."""
    table = edge_table(relation.name)
    ends = {"source": node_table(relation.source), "target": node_table(relation.target)}
    columns = [f"{end} INTEGER NOT NULL REFERENCES {quoted(nodes)}({KEY})" for end, nodes in ends.items()]
    rows: dict[str, Any] = {"source": edges.sources, "target": edges.targets}
    if relation.weighted:
        columns.append("weight REAL NOT NULL DEFAULT 1 CHECK (weight BETWEEN 0 AND 1e308)")
        rows["weight"] = edges.weights
    # Without a rowid the edges are stored once, in the order of their key. sqlite-utils cannot declare that.
    database.execute(f"CREATE TABLE {quoted(table)} ({', '.join(columns)}, PRIMARY KEY (source, target)) WITHOUT ROWID")
    insert_rows(database, table, pa.table(rows), advance)
    _register(database, RELATIONS, table, asdict(relation))
    for end in ENDS:
        cascade(database, relation, end)


def drop_relation(database: Database, name: str) -> None:
    for end in ENDS:
        database.execute(f"DROP TRIGGER IF EXISTS {quoted(cascade_trigger(name, end))}")
    database.table(edge_table(name)).drop()
    database.execute(f"DELETE FROM {RELATIONS} WHERE name = ?", [name])


def drop_type(database: Database, name: str) -> None:
    """Drop a type that no relation joins."""
    database.table(node_table(name)).drop()
    database.execute(f"DELETE FROM {TYPES} WHERE name = ?", [name])


def _register(database: Database, catalogue: str, table: str, entry: dict[str, Any]) -> None:
    database.table(catalogue).insert(entry)
    watch(database, table)


def python_type(column: pa.DataType) -> type:
    return int if pa.types.is_integer(column) else float if pa.types.is_floating(column) else str


def insert_rows(database: Database, table: str, rows: pa.Table, advance: Advance) -> None:
    """Insert many rows to a statement, which is several times faster than one at a time."""
    width = rows.num_columns
    step = max(1, VALUES_PER_STATEMENT // width)

    def statement(count: int) -> str:
        values = ",".join([f"({','.join('?' * width)})"] * count)
        return f"INSERT INTO {quoted(table)} ({', '.join(map(quoted, rows.column_names))}) VALUES {values}"

    full = statement(step)
    for batch in rows.to_batches(step * STATEMENTS_PER_SLICE):
        values: list[Any] = [None] * (len(batch) * width)
        for place, column in enumerate(batch.columns):
            values[place::width] = _python_values(column)
        for first in range(0, len(values), step * width):
            part = values[first : first + step * width]
            database.conn.execute(full if len(part) == step * width else statement(len(part) // width), part)
        advance(len(batch))


def _python_values(column: pa.Array) -> Sequence[Any]:
    # numpy converts much faster, but would turn a missing number into NaN.
    return column.to_pylist() if column.null_count else column.to_numpy(zero_copy_only=False).tolist()
