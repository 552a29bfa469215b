"""Keep a store coherent under plain SQL: stamps for the cache, and no edge or vector without its node."""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from sqlite_utils import Database

from hinsearch.model.schema import Relation
from hinsearch.store.layout import (
    CATALOGUES,
    CHECKED,
    ENDS,
    EVENTS,
    KEY,
    OUR_TRIGGERS,
    REPLACED,
    VECTORS,
    edge_table,
    has_table,
    node_table,
    quoted,
    schema_version,
    stamp_trigger,
    vector_table,
)
from hinsearch.store.reading import is_key, read_catalogues, read_checked, read_schema, unedited_tables

# The key of the node that INSERT OR REPLACE is replacing, and otherwise NULL.
REPLACED_KEY = f"(SELECT key FROM {REPLACED})"

# For fewer rows, firing a trigger costs less than dropping it and making it again.
FEW_ROWS = 1000

# The SQL of triggers, by their names.
Triggers = dict[str, str]


class Reference(NamedTuple):
    """A column of `table` that holds keys of the table `nodes`."""

    table: str
    column: str
    nodes: str

    @property
    def trigger(self) -> str:
        return f"cascade_{self.column}_{self.table}"


def edge_references(relation: Relation) -> list[Reference]:
    return [Reference(edge_table(relation.name), end, node_table(getattr(relation, end))) for end in ENDS]


def vector_reference(kind: str) -> Reference:
    return Reference(vector_table(kind), "node", node_table(kind))


def watch(database: Database, table: str, references: Iterable[Reference] = ()) -> None:
    """Give a new table its first stamp and its triggers."""
    database.execute(_new_stamp(table))
    for statement in (_table_triggers(table) | _cascades(references)).values():
        database.execute(statement)


def watch_all(database: Database, tables: Iterable[str], references: Iterable[Reference]) -> None:
    """`watch` for all tables of a new store.

    Each CREATE TRIGGER reads all of sqlite_master, which is quadratic in a wide schema. A trigger is no more than its
    row there, so the rows are written directly.
    """
    rows = []
    for table in tables:
        database.execute(_new_stamp(table))
        rows += [(name, table, sql) for name, sql in _table_triggers(table).items()]
    rows += [(name, each.nodes, sql) for each in references for name, sql in _cascades([each]).items()]
    database.execute("PRAGMA writable_schema = ON")
    try:
        database.conn.executemany("INSERT INTO sqlite_master VALUES ('trigger', ?, ?, 0, ?)", rows)
    except sqlite3.OperationalError as error:
        # SQLite may be built to forbid this, in its defensive mode.
        if "may not be modified" not in str(error):
            raise
        for *_, sql in rows:
            database.execute(sql)
    # This also makes the connection read the schema again.
    database.execute("PRAGMA writable_schema = RESET")


def _new_stamp(table: str) -> str:
    prefix, _, name = table.partition("_")
    literal = name.replace("'", "''")
    return f"UPDATE {CATALOGUES[prefix]} SET stamp = hex(randomblob(16)) WHERE name = '{literal}'"


def _trigger(name: str, occasion: str, body: str) -> Triggers:
    return {name: f"CREATE TRIGGER {quoted(name)} {occasion} BEGIN {body}; END"}


def _table_triggers(table: str) -> Triggers:
    """Any change draws the table's stamp anew."""
    triggers = _key_keepers(table) if table.startswith(node_table("")) else {}
    for event in EVENTS:
        triggers |= _trigger(
            stamp_trigger(table, event), f"AFTER {event.upper()} ON {quoted(table)}", _new_stamp(table)
        )
    return triggers


def _key_keepers(table: str) -> Triggers:
    """INSERT OR REPLACE gives a node a new key. These give it back its old one, and so its edges.

    A trigger's statements take on the OR REPLACE of the statement that fires it. So only then does the second of the
    two rows, which holds the old key, replace the first.
    """
    nodes = quoted(table)
    old_key = f"(SELECT {KEY} FROM {nodes} WHERE id = new.id)"
    note = f"INSERT OR IGNORE INTO {REPLACED} VALUES (1, NULL), (1, {old_key})"
    keep = f"UPDATE {nodes} SET {KEY} = {REPLACED_KEY} WHERE {KEY} = new.{KEY}; DELETE FROM {REPLACED}"
    before = _trigger(f"note_key_{table}", f"BEFORE INSERT ON {nodes} WHEN {old_key} IS NOT NULL", note)
    return before | _trigger(f"keep_key_{table}", f"AFTER INSERT ON {nodes} WHEN {REPLACED_KEY} IS NOT NULL", keep)


def _cascades(references: Iterable[Reference]) -> Triggers:
    """What refers to a node is deleted with it, unless the node is only being replaced."""
    triggers: Triggers = {}
    for each in references:
        occasion = f"AFTER DELETE ON {quoted(each.nodes)} WHEN {REPLACED_KEY} IS NULL"
        triggers |= _trigger(
            each.trigger, occasion, f"DELETE FROM {quoted(each.table)} WHERE {each.column} = old.{KEY}"
        )
    return triggers


def repair(database: Database) -> None:
    """Before a change, make good what other programs and earlier releases have left since our last one."""
    connection = database.conn
    schema = read_schema(connection)
    checked = read_checked(connection)
    if not checked:
        start_epoch(database)
        _drop_stray_vectors(database, schema.types)
    catalogues = read_catalogues(connection)
    references = [each for relation in schema.relations.values() for each in edge_references(relation)]
    references += [each for each in map(vector_reference, schema.types) if each.table in catalogues]
    if not checked:
        _restore_triggers(database, catalogues, references)
    unedited = unedited_tables(catalogues, checked)
    for table, column, nodes in references:
        if not {table, nodes} <= unedited:
            delete_rows(database, table, f"NOT {is_key(connection, column, nodes)}")


def _drop_stray_vectors(database: Database, kinds: Iterable[str]) -> None:
    """Vectors may have lost their type or their table."""
    for row in list(database.table(VECTORS).rows):
        if row["name"] not in kinds or not has_table(database.conn, vector_table(row["name"])):
            drop_table(database, vector_table(row["name"]))


def _restore_triggers(database: Database, tables: Iterable[str], references: list[Reference]) -> None:
    present = dict(database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'"))
    wanted = _cascades(references)
    for table in tables:
        wanted |= _table_triggers(table)
        if any(present.get(name) != wanted[name] for name in (stamp_trigger(table, event) for event in EVENTS)):
            database.execute(_new_stamp(table))
    for name, statement in present.items():
        if name.startswith(OUR_TRIGGERS) and wanted.get(name) != statement:
            database.execute(f"DROP TRIGGER {quoted(name)}")
    for name, statement in wanted.items():
        if present.get(name) != statement:
            database.execute(statement)


def start_epoch(database: Database) -> None:
    """Disown all that the cache holds of this store."""
    database.execute(f"CREATE TABLE IF NOT EXISTS {REPLACED} (one INTEGER PRIMARY KEY, key INTEGER)")
    database.execute(f"CREATE TABLE IF NOT EXISTS {CHECKED} (schema_version INTEGER, epoch TEXT, stamps TEXT)")
    database.execute(f"DELETE FROM {CHECKED}")
    database.execute(f"INSERT INTO {CHECKED} (epoch) VALUES (?)", [secrets.token_hex(16)])
    _draw_schema_version(database.conn)


def _draw_schema_version(connection: sqlite3.Connection) -> None:
    """SQLite counts from 0, so a copy that is made by running the same statements would reach the same number."""
    connection.execute(f"PRAGMA schema_version = {2**20 + secrets.randbelow(2**30)}")


def keep_checked(connection: sqlite3.Connection, before: int, after: int) -> None:
    """VACUUM and a backup move the schema's version from `before` to `after`, though they alter nothing."""
    # If this fails, the cache is merely built again.
    with suppress(sqlite3.Error), connection:
        connection.execute("BEGIN IMMEDIATE")
        if schema_version(connection) == after:
            _draw_schema_version(connection)
            statement = f"UPDATE {CHECKED} SET schema_version = ? WHERE schema_version = ?"
            connection.execute(statement, [schema_version(connection), before])


def mark_checked(connection: sqlite3.Connection) -> None:
    """After a change, record the store's state, by which any other program's edits will be told."""
    stamps = json.dumps({table: entry[-1] for table, entry in read_catalogues(connection).items()})
    connection.execute(f"UPDATE {CHECKED} SET schema_version = ?, stamps = ?", [schema_version(connection), stamps])


def drop_table(database: Database, table: str, references: Iterable[Reference] = ()) -> None:
    """Drop a table with its triggers and its row in the catalogue."""
    for reference in references:
        database.execute(f"DROP TRIGGER IF EXISTS {quoted(reference.trigger)}")
    database.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
    prefix, _, name = table.partition("_")
    database.execute(f"DELETE FROM {CATALOGUES[prefix]} WHERE name = ?", [name])


@contextmanager
def suspended(database: Database, names: Iterable[str]) -> Iterator[None]:
    """Do without some triggers. If the block fails, the transaction's rollback brings them back."""
    query = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND name IN (SELECT value FROM json_each(?))"
    definitions = dict(database.execute(query, [json.dumps(list(names))]))
    for name in definitions:
        database.execute(f"DROP TRIGGER {quoted(name)}")
    yield
    for statement in definitions.values():
        database.execute(statement)


@contextmanager
def without_cascades(database: Database) -> Iterator[None]:
    """Let nodes be deleted alone, as they are while one is being replaced."""
    database.execute(f"REPLACE INTO {REPLACED} VALUES (1, 0)")
    yield
    database.execute(f"DELETE FROM {REPLACED}")


def delete_rows(database: Database, table: str, condition: str) -> int:
    """Counting first spares most tables of a wide schema the cost of suspending their triggers."""
    rows = f"FROM {quoted(table)} WHERE {condition}"
    (found,) = database.execute(f"SELECT count(*) FROM (SELECT 1 {rows} LIMIT {FEW_ROWS})").fetchone()
    return change_rows(database, table, f"DELETE {rows}", few=found < FEW_ROWS) if found else 0


def change_rows(
    database: Database, table: str, statement: str, values: Iterable[Sequence[Any]] = ((),), few: bool = False
) -> int:
    """Run a statement on a table for each of `values`, and count its rows. The stamp changes if there are any.

    `few` says that it changes fewer than FEW_ROWS, for which the triggers stay in place.
    """
    if few:
        return database.conn.executemany(statement, values).rowcount
    with suspended(database, _table_triggers(table)):
        rows = database.conn.executemany(statement, values).rowcount
    if rows:
        database.execute(_new_stamp(table))
    return rows
