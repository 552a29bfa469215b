"""Read the tables that a schema names."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hinsearch.errors import InputError
from hinsearch.readers.checkins import CheckIns
from hinsearch.readers.columns import Column, Rows, Table, lengths
from hinsearch.readers.decimals import NumberColumn
from hinsearch.readers.doubts import doubts
from hinsearch.readers.matrices import matrix_edges
from hinsearch.readers.schema_file import EdgeSource, Listed, MatrixSource, NodeSource, SchemaFile, Words
from hinsearch.readers.words import words
from hinsearch.store.batches import Batch, Edges, Nodes


def read(source: Path | Mapping[str, Any]) -> Iterator[Batch]:
    """`source` is a TOML file, or a dict of the same shape."""
    notes: dict[str, None] = {}
    for batch in _batches(SchemaFile(source)):
        # Several relations may read one table, and a note about it is given once.
        if isinstance(batch, str):
            notes[batch] = None
        else:
            yield batch
    yield from notes


def _batches(schema: SchemaFile) -> Iterator[Batch]:
    for nodes in schema.node_sources.values():
        yield nodes.type
        if nodes.table:
            yield from _nodes(nodes, nodes.table)
    for edges in schema.edge_sources:
        if isinstance(edges, MatrixSource):
            ends = (_listed_ids(schema.node_sources[end]) for end in (edges.relation.source, edges.relation.target))
            yield matrix_edges(edges.relation, edges.matrix, *ends)
        else:
            yield edges.relation
            yield from _edges(edges, edges.table)


def _nodes(source: NodeSource, table: Table) -> Iterator[Batch]:
    name_place = table.place(source.name or "name")
    attributes = {
        name: NumberColumn(table, place + 1) for name, place in _attributes(source, table, name_place).items()
    }
    nameless = {name for name, column in attributes.items() if not table.names[int(column.column) - 1]}
    for rows in table.rows():
        columns = {"id": _ids(table, rows, source.id)}
        if name_place is not None:
            columns["name"] = table.text(rows, name_place + 1)
        for name, column in attributes.items():
            cells = column.attribute(rows)
            # Spreadsheets leave empty columns behind.
            if name not in nameless or lengths(cells).any():
                columns[name] = cells
        yield Nodes(source.type.name, pa.table(columns))
        yield from doubts(table, rows, [source.id])


def _attributes(source: NodeSource, table: Table, name_place: int | None) -> dict[str, int]:
    taken = (source.id and table.place(source.id), name_place)
    wanted = None if source.attributes is None else {table.place(column) for column in source.attributes}
    places: dict[str, int] = {}
    for place, heading in enumerate(table.names):
        if place not in taken and (wanted is None or place in wanted):
            attribute = heading or f"column{place + 1}"
            # The headings id and name may be left over where other columns play those parts.
            attribute += "_" * (attribute.lower() in ("id", "name"))
            if places.setdefault(attribute, place) != place:
                raise InputError(f"{table.label} has two columns called {attribute!r}. Rename one.")
    return places


def _ids(table: Table, rows: Rows, column: Column | None) -> pa.Array:
    return pa.array(rows.numbers + 1).cast(pa.string()) if column is None else table.ids(rows, column)


def _listed_ids(source: NodeSource) -> pa.Array | None:
    if source.table is None:
        return None
    batches = [_ids(source.table, rows, source.id) for rows in source.table.rows()]
    return pa.chunked_array(batches, pa.string()).combine_chunks()


def _edges(source: EdgeSource, table: Table) -> Iterator[Batch]:
    weight = None if source.weight is None else NumberColumn(table, source.weight)
    for rows in table.rows():
        sources = _ids(table, rows, source.source)
        target = source.target.column if isinstance(source.target, Listed) else source.target
        yield from doubts(table, rows, [end for end in (source.source, target) if isinstance(end, Column)])
        if isinstance(source.target, Column):
            yield Edges(
                source.relation, sources, table.ids(rows, source.target), weight.weights(rows) if weight else None
            )
            continue
        targets, owners = _targets(table, rows, source.target)
        weights = np.ones(len(owners)) if source.relation.weighted else None
        if weight:
            # A row that gives no edge needs no weight.
            giving, places = np.unique(owners, return_inverse=True)
            weights = weight.weights(Rows(rows.cells.take(giving), rows.numbers[giving]))[places]
        yield Edges(source.relation, sources.take(owners), targets, weights)


def _targets(table: Table, rows: Rows, target: Listed | Words | CheckIns) -> tuple[pa.Array, NDArray[np.intp]]:
    """The ids that the rows lead to, and the row of each."""
    if isinstance(target, CheckIns):
        ids, owners = target.ids(table, rows), np.arange(len(rows.numbers))
    else:
        column = target.column
        lists = (
            words(table.text(rows, column))
            if isinstance(target, Words)
            else table.lists(rows, column, target.separator)
        )
        ids, owners = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    filled = lengths(ids) > 0
    return ids.filter(filled), owners[filled]
