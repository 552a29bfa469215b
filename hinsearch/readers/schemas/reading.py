"""Read the tables and matrices that a schema names, and estimate the memory that this takes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hinsearch.errors import InputError
from hinsearch.model.schema import Relation
from hinsearch.readers.schemas.checkins import CheckIns
from hinsearch.readers.schemas.entries import EdgeSource, Listed, MatrixSource, NodeSource, SchemaSources, Words
from hinsearch.readers.tables.base import Column, RowBatch, TableReader, lengths, lists_of_one
from hinsearch.readers.tables.numbers import NumberColumn
from hinsearch.readers.tables.text import row_warnings
from hinsearch.readers.words import words
from hinsearch.store.attachments import read_alignment_file, read_vectors_file
from hinsearch.store.batches import A_WEIGHT, Advance, Batch, Edges, Nodes, bad_weights


def read_schema_tables(entries: SchemaSources, advance: Advance) -> Iterator[Batch]:
    """`advance` is told the progress, in shares of `schema_needs`."""
    for nodes in entries.nodes.values():
        yield nodes.type
        if nodes.table:
            yield from _nodes(nodes, nodes.table, advance)
    for edges in entries.edges:
        if isinstance(edges, MatrixSource):
            ends = (_listed_ids(entries.nodes[end]) for end in (edges.relation.source, edges.relation.target))
            yield matrix_edges(edges.relation, edges.matrix, *ends)
            advance(source_needs(edges))
        else:
            yield edges.relation
            yield from _edges(edges, edges.table, entries.nodes[edges.relation.source].prefix, advance)
    yield from (read_vectors_file(kind, path) for kind, path in entries.vectors.items())
    yield from map(read_alignment_file, entries.alignments)


def _tracked_rows(table: TableReader, needs: float, advance: Advance) -> Iterator[RowBatch]:
    for rows in table.rows():
        yield rows
        advance(needs * len(rows.numbers) / max(table.estimated_size.rows, 1))


def _nodes(source: NodeSource, table: TableReader, advance: Advance) -> Iterator[Batch]:
    name_place = table.place(source.name or "name")
    places = _attribute_places(source, table, name_place)
    attributes = {name: NumberColumn(table, place + 1) for name, place in places.items()}
    for rows in _tracked_rows(table, source_needs(source), advance):
        columns = {"id": _ids(table, rows, source.id, source.prefix)}
        if name_place is not None:
            columns["name"] = table.text(rows, name_place + 1)
        for name, column in attributes.items():
            cells = column.attribute(rows)
            # Spreadsheets leave behind columns with neither a heading nor a value.
            if table.names[places[name]] or lengths(cells).any():
                columns[name] = cells
        yield Nodes(source.type.name, pa.table(columns), numbered=source.prefix if source.id is None else None)
        yield from row_warnings(table, rows, source.id)


def _attribute_places(source: NodeSource, table: TableReader, name_place: int | None) -> dict[str, int]:
    taken = (source.id and table.place(source.id), name_place)
    wanted = None if source.attributes is None else {table.place(column) for column in source.attributes}
    places: dict[str, int] = {}
    for place, heading in enumerate(table.names):
        if place in taken or (wanted is not None and place not in wanted):
            continue
        attribute = heading or f"column{place + 1}"
        # The headings id and name may be left over where other columns play those parts.
        if attribute.lower() in ("id", "name"):
            attribute += "_"
        if places.setdefault(attribute, place) != place:
            raise InputError(f"{table.label} has two columns called {attribute!r}. Rename one.")
    return places


def _ids(table: TableReader, rows: RowBatch, column: Column | None, prefix: str) -> pa.Array:
    if column is not None:
        return table.ids(rows, column)
    return pc.utf8_replace_slice(pa.array(rows.numbers + 1).cast(pa.string()), 0, 0, prefix)


def _listed_ids(source: NodeSource) -> pa.Array | None:
    if source.table is None:
        return None
    batches = [_ids(source.table, rows, source.id, source.prefix) for rows in source.table.rows()]
    return pa.chunked_array(batches, pa.string()).combine_chunks()


def _edges(source: EdgeSource, table: TableReader, prefix: str, advance: Advance) -> Iterator[Batch]:
    weight = None if source.weight is None else NumberColumn(table, source.weight)
    for rows in _tracked_rows(table, source_needs(source), advance):
        sources = _ids(table, rows, source.source, prefix)
        target = source.target
        if isinstance(target, Column):
            yield Edges(source.relation, sources, table.ids(rows, target), weight.weights(rows) if weight else None)
            yield from row_warnings(table, rows, source.source, target)
            continue
        targets, owners = _targets(table, rows, target)
        weights = np.ones(len(owners)) if source.relation.weighted else None
        if weight:
            # A row that gives no edge needs no weight.
            giving, places = np.unique(owners, return_inverse=True)
            weights = weight.weights(rows.only(giving))[places]
        yield Edges(source.relation, sources.take(owners), targets, weights)
        yield from row_warnings(table, rows, source.source, target.column if isinstance(target, Listed) else None)


def _targets(
    table: TableReader, rows: RowBatch, target: Listed | Words | CheckIns
) -> tuple[pa.Array, NDArray[np.intp]]:
    """The ids that the rows lead to, and the row of each."""
    match target:
        case CheckIns():
            lists = lists_of_one(target.ids(table, rows))
        case Words(column):
            lists = words(table.text(rows, column))
        case Listed(column, separator):
            lists = table.lists(rows, column, separator)
    ids = lists.flatten()
    owners = pc.list_parent_indices(lists).to_numpy()
    filled = lengths(ids) > 0
    return ids.filter(filled), owners[filled]


def matrix_edges(relation: Relation, matrix: Any, row_ids: pa.Array | None, column_ids: pa.Array | None) -> Edges:
    """An edge for each entry that is not zero. Without ids, rows and columns go by their numbers from 0."""
    from scipy import sparse

    where = f"The matrix of the relation {relation.name!r}"
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"{where} must have two dimensions, and hold real numbers.")
    entries = sparse.coo_array(matrix.filled(0) if np.ma.isMaskedArray(matrix) else matrix, dtype=np.float64, copy=True)
    entries.eliminate_zeros()
    if (bad := bad_weights(entries.data)).any():
        weight, row, column = (values[bad.argmax()] for values in (entries.data, entries.row, entries.col))
        raise InputError(f"{where} holds {weight} at [{row}, {column}], not {A_WEIGHT}.")
    if relation.source == relation.target and entries.shape[0] != entries.shape[1]:
        raise InputError(f"{where} stays within one type, and so must be square.")
    if relation.symmetric and (entries.row < entries.col).any() and (entries.row > entries.col).any():
        if (entries != entries.T).nnz:
            raise InputError(f"{where} is neither symmetric nor triangular. Make it so, or set directed to true.")
        entries = sparse.triu(entries, format="coo")
    sources = _axis_ids(row_ids, entries.shape[0], f"{where} has {entries.shape[0]:,} rows", relation.source)
    targets = _axis_ids(column_ids, entries.shape[1], f"{where} has {entries.shape[1]:,} columns", relation.target)
    weights = None if matrix.dtype == bool else entries.data
    weighted = replace(relation, weighted=weights is not None)
    return Edges(weighted, sources.take(entries.row), targets.take(entries.col), weights)


def _axis_ids(listed: pa.Array | None, size: int, found: str, kind: str) -> pa.Array:
    if listed is None:
        return pa.array(np.arange(size)).cast(pa.string())
    if len(listed) != size:
        raise InputError(f"{found}, but the table of the type {kind!r} has {len(listed):,} rows. They must match.")
    return listed


BYTES_PER_NODE = 50
BYTES_PER_EDGE = 16
BYTES_PER_WEIGHTED_EDGE = 70
# A node's text is held as it was read, and again once the nodes are merged.
COPIES_OF_NODE_TEXT = 2
# The length of a word, or of an item in a list.
BYTES_PER_ITEM = 7


def schema_needs(entries: SchemaSources) -> float:
    return sum(map(source_needs, [*entries.nodes.values(), *entries.edges]))


def source_needs(source: NodeSource | EdgeSource | MatrixSource) -> float:
    if isinstance(source, MatrixSource):
        return source.matrix.size * BYTES_PER_WEIGHTED_EDGE
    if source.table is None:
        return 0
    row = _node_row(source, source.table) if isinstance(source, NodeSource) else _edge_row(source, source.table)
    return row * source.table.estimated_size.rows


def _node_row(source: NodeSource, table: TableReader) -> float:
    kept = range(1, len(table.names) + 1) if source.attributes is None else [source.id, source.name, *source.attributes]
    return BYTES_PER_NODE + COPIES_OF_NODE_TEXT * _width(table, *kept)


def _edge_row(source: EdgeSource, table: TableReader) -> float:
    edge = BYTES_PER_WEIGHTED_EDGE if source.relation.weighted else BYTES_PER_EDGE
    match source.target:
        case Words(column) | Listed(column):
            edges = max(1, _width(table, column) / BYTES_PER_ITEM)
            return edges * edge + _width(table, source.source, column)
        case CheckIns(_, latitude, longitude, time):
            return edge + _width(table, source.source, latitude, longitude, time)
        case column:
            return edge + _width(table, source.source, column)


def _width(table: TableReader, *columns: Column | None) -> float:
    places = (table.place(column) for column in columns if column is not None)
    return sum(table.estimated_size.widths[place] for place in places if place is not None)
