"""Create, fill and drop the tables of types and relations."""

from dataclasses import astuple
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlite_utils import Database

from hinsearch.model.schema import NodeType, Relation
from hinsearch.store.batches import Advance
from hinsearch.store.contents import Contents
from hinsearch.store.layout import (
    KEY,
    RELATIONS,
    TYPES,
    VECTORS,
    edge_table,
    has_table,
    node_table,
    quoted,
    vector_table,
)
from hinsearch.store.writing.triggers import drop_table, edge_references, vector_reference, watch, watch_all

VALUES_PER_STATEMENT = 2000
STATEMENTS_PER_SLICE = 100


def create_all(database: Database, contents: Contents, advance: Advance) -> None:
    """Give an empty store its catalogues, types and relations."""
    database.table(TYPES).create({"name": str, "abbrev": str, "stamp": str}, pk="name")
    columns = {"name": str, "source": str, "target": str, "directed": bool, "weighted": bool, "stamp": str}
    database.table(RELATIONS).create(columns, pk="name")
    for kind, nodes in contents.nodes.items():
        _write_type(database, kind, nodes, advance)
    for relation, edges in contents.edges.items():
        _write_relation(database, relation, edges.as_table(), advance)
    tables = [node_table(kind.name) for kind in contents.nodes] + [edge_table(each.name) for each in contents.edges]
    watch_all(database, tables, [each for relation in contents.edges for each in edge_references(relation)])


def create_type(database: Database, kind: NodeType, nodes: pa.Table, advance: Advance) -> None:
    """Add a type with its nodes, whose keys count from 1."""
    _write_type(database, kind, nodes, advance)
    watch(database, node_table(kind.name))


def create_relation(database: Database, relation: Relation, edges: pa.Table, advance: Advance) -> None:
    """Add a relation with its edges, whose ends are node keys. Columns after the ends and the weight hold text."""
    _write_relation(database, relation, edges, advance)
    watch(database, edge_table(relation.name), edge_references(relation))


def _write_type(database: Database, kind: NodeType, nodes: pa.Table, advance: Advance) -> None:
    table = node_table(kind.name)
    # Without AUTOINCREMENT a new node may get the key of a deleted one, and any edges that were left behind with it.
    columns = [f"{KEY} INTEGER PRIMARY KEY AUTOINCREMENT"]
    for column in nodes.schema:
        sql_type = "INTEGER" if python_type(column.type) is int else "TEXT"
        columns.append(f"{quoted(column.name)} {sql_type}{' NOT NULL' if column.name == 'id' else ''}")
    database.execute(f"CREATE TABLE {quoted(table)} ({', '.join(columns)})")
    insert_rows(database, table, nodes, advance)
    database.table(table).create_index(["id"], f"id_{table}", unique=True)
    database.execute(f"INSERT INTO {TYPES} (name, abbrev) VALUES (?, ?)", astuple(kind))


def _write_relation(database: Database, relation: Relation, edges: pa.Table, advance: Advance) -> None:
    table = edge_table(relation.name)
    ends = {"source": node_table(relation.source), "target": node_table(relation.target)}
    columns = [f"{end} INTEGER NOT NULL REFERENCES {quoted(nodes)}({KEY})" for end, nodes in ends.items()]
    if relation.weighted:
        columns.append("weight REAL NOT NULL DEFAULT 1 CHECK (weight BETWEEN 0 AND 1e308)")
    columns += [f"{quoted(name)} TEXT" for name in edges.column_names[len(columns) :]]
    # Without a rowid the edges are stored once, in the order of their key. sqlite-utils cannot declare that.
    database.execute(f"CREATE TABLE {quoted(table)} ({', '.join(columns)}, PRIMARY KEY (source, target)) WITHOUT ROWID")
    insert_rows(database, table, edges, advance)
    names = "name, source, target, directed, weighted"
    database.execute(f"INSERT INTO {RELATIONS} ({names}) VALUES (?, ?, ?, ?, ?)", astuple(relation))


def drop_relation(database: Database, name: str) -> None:
    source, target = database.execute(f"SELECT source, target FROM {RELATIONS} WHERE name = ?", [name]).fetchone()
    drop_table(database, edge_table(name), edge_references(Relation(name, source, target)))


def drop_vectors(database: Database, kind: str) -> None:
    if has_table(database.conn, VECTORS):
        drop_table(database, vector_table(kind), [vector_reference(kind)])


def drop_type(database: Database, name: str) -> None:
    """Drop a type that no relation joins."""
    drop_vectors(database, name)
    drop_table(database, node_table(name))


def python_type(column: pa.DataType) -> type:
    return int if pa.types.is_integer(column) else str


def insert_rows(database: Database, table: str, rows: pa.Table, advance: Advance) -> None:
    """Insert many rows to a statement, which is several times faster than one at a time."""
    width = rows.num_columns
    step = max(1, VALUES_PER_STATEMENT // width)
    start = f"INSERT INTO {quoted(table)} ({', '.join(map(quoted, rows.column_names))}) VALUES "
    statement = cache(lambda count: start + ",".join([f"({','.join('?' * width)})"] * count))
    for batch in rows.to_batches(step * STATEMENTS_PER_SLICE):
        columns = [_as_numpy(column) for column in batch.columns]
        for first in range(0, len(batch), step):
            # Python's numbers are made for one statement at a time, and so stay in the processor's cache.
            count = min(step, len(batch) - first)
            values: list[Any] = [None] * (count * width)
            for place, column in enumerate(columns):
                values[place::width] = column[first : first + step].tolist()
            database.conn.execute(statement(count), values)
        advance(len(batch))


def _as_numpy(column: pa.Array) -> NDArray[Any]:
    # numpy converts much faster, but would turn a missing number into NaN.
    return np.array(column.to_pylist(), object) if column.null_count else column.to_numpy(zero_copy_only=False)
