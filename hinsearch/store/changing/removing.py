"""Remove nodes, edges, or whole types and relations from a store."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
from sqlite_utils import Database

from hinsearch.errors import QueryError, StoreError, unknown
from hinsearch.model.schema import Relation, Schema
from hinsearch.store import cache_folder
from hinsearch.store.batches import Advance
from hinsearch.store.changing import Change, Report
from hinsearch.store.changing.staging import (
    ABSENT,
    EDGES,
    KeysByType,
    as_stored,
    first_staged_edge,
    stage_edges,
    stage_nodes,
    staged_keys,
    stored_edges,
)
from hinsearch.store.contents import Contents, EdgeList
from hinsearch.store.journal import MAX_CHANGES, Journal, recording
from hinsearch.store.layout import ENDS, KEY, edge_table, has_table, node_table, quoted, vector_table
from hinsearch.store.reading import read_schema
from hinsearch.store.writing.tables import drop_relation, drop_type, insert_rows
from hinsearch.store.writing.transactions import compact, transaction
from hinsearch.store.writing.triggers import FEW_ROWS, change_rows, delete_rows, without_cascades
from hinsearch.support.progress import working

TO_REMOVE = "nodes_to_remove"
IF_MISSING = "Nothing was removed. Use `ignore_missing=True` to remove the rest."


def remove_from(path: Path, removal: Callable[[Database, Journal], Report], keep: bool) -> Report:
    """Make a removal. If it takes nodes, leave none of their texts in the store's file or in the cache."""
    with transaction(path, keep) as database, recording(path, database.conn, keep) as journal:
        report = removal(database, journal)
        kinds = [change.name for change in report.changes if keep and change.kind == "type" and change.removed]
        if kinds:
            # This is done again below. But after a kill between the two, the removal could not be repeated.
            cache_folder.forget(path, kinds)
    if kinds:
        if not cache_folder.forget(path, kinds):
            report.notes.append(f"The cache still holds the removed nodes. Delete {cache_folder.folder_of(path)}.")
        try:
            compact(path)
        except StoreError as error:
            hint = "Run VACUUM on it with SQL."
            report.notes.append(f"The nodes are removed, but the file may hold traces of them. {hint} {error}")
    return report


def remove_contents(
    database: Database, journal: Journal, contents: Contents, ignore_missing: bool, spare_connected: bool
) -> Report:
    """Remove the edges, and the nodes that are listed. Where there are edges, a node with others may be spared."""
    if bare := [kind for kind, prefix in contents.numbered.items() if not prefix]:
        raise QueryError(f"The rows of {bare[0]} are only numbered, which does not say what nodes they are. Give ids.")
    with working("Writing the change") as advance:
        return _Removal(database, journal, ignore_missing, advance).run(contents, spare_connected)


def remove_whole(database: Database, journal: Journal, kind: str | None, relation: str | None) -> Report:
    """Remove a relation, or a type with the relations that join it."""
    schema = read_schema(database.conn)
    changes = []
    names = [schema.relation_named(relation).name] if relation else []
    kind = kind and schema.type_named(kind)
    if [kind] == list(schema.types):
        raise QueryError(f"{kind} is the store's only type. Delete the store's file instead.")
    for name in dict.fromkeys([*names, *(joined.name for joined, _ in _ends_at(schema, kind))]):
        changes.append(Change("relation", name, removed=database.table(edge_table(name)).count))
        drop_relation(database, name)
    if kind:
        changes.insert(0, Change("type", kind, removed=database.table(node_table(kind)).count))
        drop_type(database, kind)
    return Report(changes)


def _ends_at(schema: Schema, kind: str | None) -> list[tuple[Relation, str]]:
    return [(each, end) for each in schema.relations.values() for end in ENDS if getattr(each, end) == kind]


class _Removal:
    def __init__(self, database: Database, journal: Journal, ignore_missing: bool, advance: Advance) -> None:
        self._database = database
        self._journal = journal
        self._ignore_missing = ignore_missing
        self._advance = advance
        self._schema = read_schema(database.conn)
        self._keys: KeysByType = {}
        self._removed: Counter[tuple[str, str]] = Counter()
        self._unchanged: Counter[tuple[str, str]] = Counter()
        self._notes: list[str] = []

    def run(self, contents: Contents, spare_connected: bool) -> Report:
        self._notes += contents.notes
        listed = dict(contents.listed_nodes)
        for kind, nodes in contents.nodes.items():
            if self._concerns("type", kind.name, len(nodes)):
                self._find_nodes(kind.name, nodes)
            else:
                self._keys[kind.name] = np.full(len(nodes), ABSENT, np.int32)
                listed[kind.name] = 0
        for relation, edges in contents.edges.items():
            if self._concerns("relation", relation.name, len(edges.sources)):
                self._remove_edges(relation, edges)
        spare_connected &= any(len(edges.sources) for edges in contents.edges.values())
        for name, count in listed.items():
            if count:
                self._remove_nodes(as_stored(name, self._schema.types), self._keys[name][:count], spare_connected)
        return self._report()

    def _concerns(self, what: str, name: str, size: int) -> bool:
        """Whether there is something to remove from a type or relation that the input names."""
        stored = self._schema.types if what == "type" else self._schema.relations
        known = as_stored(name, stored) in stored
        if size and not known and not self._ignore_missing:
            raise QueryError(f"{unknown(what, name, stored)} {IF_MISSING}")
        return known and size > 0

    def _report(self) -> Report:
        parts = sorted(self._removed, key=lambda part: part[0] != "type")
        changes = [Change(*part, removed=self._removed[part], unchanged=self._unchanged[part]) for part in parts]
        return Report(changes, self._notes)

    def _find_nodes(self, given: str, nodes: pa.Table) -> None:
        kind = as_stored(given, self._schema.types)
        stage_nodes(self._database, kind, nodes.select(["id"]), self._advance)
        keys = self._keys[given] = staged_keys(self._database, kind)
        missing = np.flatnonzero(keys == ABSENT)
        if len(missing) and not self._ignore_missing:
            first = f"{kind}:{nodes['id'][int(missing[0])].as_py()}"
            more = f", nor {len(missing) - 1:,} more of those given" if len(missing) > 1 else ""
            raise QueryError(f"There is no node {first!r}{more}. {IF_MISSING}")

    def _remove_edges(self, given: Relation, edges: EdgeList) -> None:
        relation = self._schema.relation_named(given.name)
        table = edge_table(relation.name)
        stage_edges(self._database, relation, stored_edges(given, edges, relation, self._keys), self._advance)
        lacking = not self._ignore_missing and first_staged_edge(self._database, relation, "stored.source IS NULL")
        if lacking:
            raise QueryError(f"There is no {relation.name} edge from {lacking[0]!r} to {lacking[1]!r}. {IF_MISSING}")
        self._journal.note_edges(self._database.conn, relation, f"SELECT source, target FROM {EDGES}")
        statement = f"DELETE FROM {quoted(table)} WHERE (source, target) IN"
        few = len(edges.sources) < FEW_ROWS
        removed = change_rows(self._database, table, f"{statement} (SELECT source, target FROM {EDGES})", few=few)
        if relation.symmetric:
            # Plain SQL may have stored an undirected edge both ways round.
            change_rows(self._database, table, f"{statement} (SELECT target, source FROM {EDGES})", few=few)
        self._removed["relation", relation.name] += removed
        self._unchanged["relation", relation.name] += len(edges.sources) - removed

    def _remove_nodes(self, kind: str, keys: np.ndarray, spare_connected: bool) -> None:
        """Each relation is gone through once for all the nodes, where its trigger would do so for each."""
        database = self._database
        database.execute(f"CREATE TEMP TABLE {TO_REMOVE} ({KEY} INTEGER PRIMARY KEY)")
        insert_rows(database, TO_REMOVE, pa.table({KEY: keys[keys != ABSENT]}), self._advance)
        spared = 0
        for relation, end in _ends_at(self._schema, kind):
            edges = edge_table(relation.name)
            touching = f"{end} IN {TO_REMOVE}"
            if spare_connected:
                connected = f"SELECT {end} FROM {quoted(edges)} WHERE {touching}"
                spared += database.execute(f"DELETE FROM {TO_REMOVE} WHERE {KEY} IN ({connected})").rowcount
                continue
            self._journal.note_edges(
                database.conn, relation, f"SELECT source, target FROM {quoted(edges)} WHERE {touching}"
            )
            if removed := delete_rows(database, edges, touching):
                self._removed["relation", relation.name] += removed
        if has_table(database.conn, vector_table(kind)):
            delete_rows(database, vector_table(kind), f"node IN {TO_REMOVE}")
        going = database.execute(f"SELECT {KEY} FROM {TO_REMOVE} LIMIT {MAX_CHANGES + 1}")
        self._journal.note_nodes(kind, removed=[key for (key,) in going])
        with without_cascades(database):
            removed = delete_rows(database, node_table(kind), f"{KEY} IN {TO_REMOVE}")
        database.execute(f"DROP TABLE temp.{TO_REMOVE}")
        self._removed["type", kind] += removed
        self._unchanged["type", kind] += len(keys) - removed
        if spared:
            self._notes.append(f"Nodes of {kind} that stay because they have other edges: {spared:,}.")
