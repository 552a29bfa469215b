"""Add a graph's contents to a store. A table in which nothing changes keeps its stamp."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from sqlite_utils import Database
from sqlite_utils.db import TransformError

from hinsearch.errors import InputError
from hinsearch.model.schema import NodeType, Relation
from hinsearch.store.batches import MAX_WEIGHT, Advance, number_taken
from hinsearch.store.changing import Change, Report
from hinsearch.store.changing.staging import (
    ABSENT,
    EDGES,
    NODES,
    SAME_EDGE,
    KeysByType,
    as_stored,
    first_staged_edge,
    stage_edges,
    stage_nodes,
    staged_keys,
    stored_edges,
)
from hinsearch.store.contents import Contents, EdgeList
from hinsearch.store.journal import MAX_CHANGES, Journal
from hinsearch.store.layout import KEY, edge_columns, edge_table, node_table, quoted
from hinsearch.store.reading import read_schema
from hinsearch.store.writing.tables import create_relation, create_type, python_type
from hinsearch.store.writing.triggers import FEW_ROWS, change_rows, suspended
from hinsearch.support.progress import working

# The new weight of an edge that is in the store already.
NEW_WEIGHTS = {"keep": "stored.weight", "replace": "given.weight", "sum": "stored.weight + given.weight"}


def add_contents(database: Database, journal: Journal, contents: Contents, merge: str | None) -> Report:
    """`merge` is one of NEW_WEIGHTS, or None to refuse a weight that differs from the stored one."""
    with working("Writing the change", contents.rows) as advance:
        return _Addition(database, journal, merge, advance).run(contents)


class _Addition:
    def __init__(self, database: Database, journal: Journal, merge: str | None, advance: Advance) -> None:
        self._database = database
        self._journal = journal
        self._merge = merge
        self._advance = advance
        self._schema = read_schema(database.conn)
        self._keys: KeysByType = {}
        self._report = Report()

    def run(self, contents: Contents) -> Report:
        self._report.notes += contents.notes
        for kind, nodes in contents.nodes.items():
            name = as_stored(kind.name, self._schema.types)
            if name in self._schema.types:
                self._extend_type(kind.name, name, nodes, contents)
            else:
                self._create_type(kind, nodes)
        for relation, edges in contents.edges.items():
            if stored := self._schema.relations.get(as_stored(relation.name, self._schema.relations)):
                # A relation without weights has no use for the counts of words or check-ins.
                given = (
                    edges._replace(weights=None) if relation.name in contents.counted and not stored.weighted else edges
                )
                self._extend_relation(stored, stored_edges(relation, given, stored, self._keys))
            else:
                self._create_relation(relation, edges)
            if (
                relation.weighted
                and relation.name not in contents.counted
                and (repeats := contents.repeated_edges[relation.name])
            ):
                self._report.notes.append(
                    f"Repeated edges of {relation.name} whose weights were added up: {repeats:,}."
                )
        return self._report

    def _create_type(self, kind: NodeType, nodes: pa.Table) -> None:
        create_type(self._database, kind, nodes, self._advance)
        self._keys[kind.name] = np.arange(1, len(nodes) + 1, dtype=np.int32)
        self._report.changes.append(Change("type", kind.name, len(nodes)))
        self._report.notes.append(f"The type {kind.name} is new.")

    def _create_relation(self, given: Relation, edges: EdgeList) -> None:
        source, target = (as_stored(kind, self._schema.types) for kind in (given.source, given.target))
        relation = replace(given, source=source, target=target)
        rows = stored_edges(given, edges, relation, self._keys).as_table()
        create_relation(self._database, relation, rows, self._advance)
        self._report.changes.append(Change("relation", relation.name, len(edges.sources)))
        self._report.notes.append(f"The relation {relation.name} is new.")

    def _extend_type(self, given: str, kind: str, nodes: pa.Table, contents: Contents) -> None:
        # The other nodes were named only by an edge.
        table = node_table(kind)
        listed = contents.listed_nodes[given]
        nodes = self._fit_columns(kind, nodes)
        stage_nodes(self._database, kind, nodes, self._advance)
        keys = staged_keys(self._database, kind)
        if given in contents.numbered and len(taken := np.flatnonzero(keys[:listed] != ABSENT)):
            raise number_taken(kind, nodes["id"][taken[0]].as_py())
        updated = self._update_nodes(table, nodes.column_names[1:])
        columns = ", ".join(map(quoted, nodes.column_names))
        new = f"FROM {NODES} WHERE id NOT IN (SELECT id FROM {quoted(table)}) ORDER BY {KEY}"
        added = change_rows(self._database, table, f"INSERT INTO {quoted(table)} ({columns}) SELECT {columns} {new}")
        self._keys[given] = staged_keys(self._database, kind) if added else keys
        new_keys = self._keys[given][keys == ABSENT][: MAX_CHANGES + 1]
        self._journal.note_nodes(kind, added=new_keys.tolist(), edited=updated > 0)
        created = np.flatnonzero(keys[listed:] != self._keys[given][listed:])
        if added or listed:
            unchanged = listed + len(created) - added - updated
            self._report.changes.append(Change("type", kind, added, updated, 0, unchanged))
        if len(created):
            first = f"{kind}:{nodes['id'][listed + int(created[0])].as_py()}"
            self._report.notes.append(f"New nodes that only an edge named: {len(created):,}, such as {first}.")

    def _fit_columns(self, kind: str, nodes: pa.Table) -> pa.Table:
        """Make room in the store for the input's columns. Return those that hold a value, as the store names them."""
        table = self._database.table(node_table(kind))
        stored = table.columns_dict
        nodes = nodes.rename_columns([as_stored(name, stored) for name in nodes.column_names])
        filled = [name for name in nodes.column_names if name == "id" or nodes[name].null_count < len(nodes)]
        for name in filled:
            given = python_type(nodes[name].type)
            if name not in stored:
                table.add_column(name, given)
                self._report.notes.append(f"The attribute {name} of {kind} is new.")
            elif stored[name] is int and given is str:
                self._make_textual(kind, name)
        return nodes.select(filled)

    def _make_textual(self, kind: str, attribute: str) -> None:
        """SQLite would turn the text 007 into 7 in a column of numbers."""
        table = self._database.table(node_table(kind))
        try:
            with suspended(self._database, [trigger.name for trigger in table.triggers]):
                table.transform(types={attribute: str})
        except TransformError as error:
            raise InputError(f"Cannot make room for text in the attribute {attribute!r} of {kind}: {error}") from error
        self._report.notes.append(f"The attribute {attribute} of {kind} held whole numbers, and now holds text.")

    def _update_nodes(self, table: str, names: list[str]) -> int:
        """A value that is given replaces the stored one, and an empty cell leaves it."""
        if not names:
            return 0
        values = {name: f"coalesce(given.{name}, stored.{name})" for name in map(quoted, names)}
        settings = ", ".join(f"{name} = {value}" for name, value in values.items())
        differs = " OR ".join(f"{value} IS NOT stored.{name}" for name, value in values.items())
        statement = f"UPDATE {quoted(table)} AS stored SET {settings} FROM {NODES} AS given"
        return change_rows(self._database, table, f"{statement} WHERE stored.id = given.id AND ({differs})")

    def _extend_relation(self, relation: Relation, edges: EdgeList) -> None:
        if not len(edges.sources):
            return
        _check_weighting(relation, edges)
        table = edge_table(relation.name)
        stage_edges(self._database, relation, edges, self._advance)
        self._journal.note_edges(self._database.conn, relation, f"SELECT source, target FROM {EDGES}")
        updated = self._update_weights(relation) if relation.weighted else 0
        columns = ", ".join(edge_columns(relation.weighted))
        new = f"SELECT {columns} FROM {EDGES} WHERE true ON CONFLICT DO NOTHING"
        added = change_rows(
            self._database, table, f"INSERT INTO {quoted(table)} ({columns}) {new}", few=len(edges.sources) < FEW_ROWS
        )
        unchanged = len(edges.sources) - added - updated
        self._report.changes.append(Change("relation", relation.name, added, updated, 0, unchanged))
        if unchanged and relation.weighted and not self._merge:
            hint = "They keep their weights; `merge='sum'` would add to them."
            self._report.notes.append(f"Edges of {relation.name} that were there already: {unchanged:,}. {hint}")

    def _update_weights(self, relation: Relation) -> int:
        if not self._merge:
            hint = "Say what to do with `merge=`: sum, replace or keep."
            self._refuse_edges(relation, "stored.weight != given.weight", hint)
            return 0
        table = edge_table(relation.name)
        weight = NEW_WEIGHTS[self._merge]
        if self._merge == "sum":
            self._refuse_edges(relation, f"{weight} > {MAX_WEIGHT}", f"Their sum passes the limit of {MAX_WEIGHT:g}.")
        statement = f"UPDATE {quoted(table)} AS stored SET weight = {weight} FROM {EDGES} AS given"
        return change_rows(self._database, table, f"{statement} WHERE {SAME_EDGE} AND {weight} != stored.weight")

    def _refuse_edges(self, relation: Relation, condition: str, hint: str) -> None:
        if found := first_staged_edge(self._database, relation, condition):
            source, target, stored, given = found
            raise InputError(
                f"The {relation.name} edge from {source!r} to {target!r} has the weight {stored} in the store "
                f"and {given} in the input. {hint}"
            )


def _check_weighting(relation: Relation, edges: EdgeList) -> None:
    if relation.weighted and edges.weights is None:
        raise InputError(
            f"The relation {relation.name!r} has weights, and the input has none. "
            "Give `weight=` with `edge=`, or name a table's weight column with `columns=`."
        )
    if not relation.weighted and edges.weights is not None:
        raise InputError(
            f"The relation {relation.name!r} has no weights, and the input's would be lost. "
            "Leave them out, or add the edges as another relation."
        )
