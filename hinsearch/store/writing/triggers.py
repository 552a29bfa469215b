"""The triggers that keep a store coherent under plain SQL: stamps for the cache, and no edge without its nodes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sqlite_utils import Database

from hinsearch.model.schema import Relation, Schema
from hinsearch.store.layout import (
    ENDS,
    EVENTS,
    KEY,
    RELATIONS,
    TYPES,
    all_tables,
    edge_table,
    node_table,
    quoted,
    stamp_trigger,
)


def cascade_trigger(relation: str, end: str) -> str:
    return f"cascade_{end}_{edge_table(relation)}"


def _new_stamp(database: Database, table: str) -> str:
    prefix, _, name = table.partition("_")
    catalogue = TYPES if prefix == "node" else RELATIONS
    return f"UPDATE {catalogue} SET stamp = hex(randomblob(16)) WHERE name = {database.quote(name)}"


def watch(database: Database, table: str) -> None:
    """Draw a stamp for a table, and have any later change draw it anew."""
    new_stamp = _new_stamp(database, table)
    database.execute(new_stamp)
    for event in EVENTS:
        database.execute(
            f"CREATE TRIGGER IF NOT EXISTS {quoted(stamp_trigger(table, event))} "
            f"AFTER {event.upper()} ON {quoted(table)} BEGIN {new_stamp}; END"
        )


def cascade(database: Database, relation: Relation, end: str) -> None:
    """SQLite may give a deleted node's key to the next new one, which must not inherit its edges."""
    database.execute(
        f"CREATE TRIGGER {quoted(cascade_trigger(relation.name, end))} "
        f"AFTER DELETE ON {quoted(node_table(getattr(relation, end)))} "
        f"BEGIN DELETE FROM {quoted(edge_table(relation.name))} WHERE {end} = old.{KEY}; END"
    )


def restore(database: Database, schema: Schema) -> None:
    """Put back the triggers that were dropped, and make up for what they may have missed."""
    present = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")}
    for table in all_tables(schema):
        if not all(stamp_trigger(table, event) in present for event in EVENTS):
            watch(database, table)
    for end in ENDS:
        cascades = {cascade_trigger(name, end): relation for name, relation in schema.relations.items()}
        for name in present - cascades.keys():
            if name.startswith(cascade_trigger("", end)):
                database.execute(f"DROP TRIGGER {quoted(name)}")
        for name in cascades.keys() - present:
            table = edge_table(cascades[name].name)
            nodes = node_table(getattr(cascades[name], end))
            dangling = f"DELETE FROM {quoted(table)} WHERE {end} NOT IN (SELECT {KEY} FROM {quoted(nodes)})"
            change_rows(database, table, dangling)
            cascade(database, cascades[name], end)


@contextmanager
def suspended(database: Database, names: Iterable[str]) -> Iterator[None]:
    """Do without some triggers. If the block fails, the transaction's rollback brings them back."""
    definitions = dict(database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'"))
    dropped = [name for name in names if name in definitions]
    for name in dropped:
        database.execute(f"DROP TRIGGER {quoted(name)}")
    yield
    for name in dropped:
        database.execute(definitions[name])


def change_rows(database: Database, table: str, statement: str) -> int:
    """Run a statement on a node or edge table, and count its rows. One stamp is drawn if there are any."""
    with suspended(database, [stamp_trigger(table, event) for event in EVENTS]):
        rows = database.execute(statement).rowcount
    if rows:
        database.execute(_new_stamp(database, table))
    return rows
