"""Read the tables and matrices that a schema names, and estimate the memory that this takes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hinsearch.errors import InputError
from hinsearch.model.schema import Relation
from hinsearch.readers.schemas.checkins import CheckIns, iso_dates
from hinsearch.readers.schemas.entries import EdgeSource, Listed, MatrixSource, NodeSource, SchemaSources, Words
from hinsearch.readers.tables.base import Column, RowBatch, TableReader, folded, lengths, lists_of_one
from hinsearch.readers.tables.numbers import NumberColumn
from hinsearch.readers.words import words
from hinsearch.store.attachments import read_alignment_file, read_vectors_file
from hinsearch.store.batches import A_WEIGHT, Advance, Batch, Edges, Nodes, bad_weights

# Headings of a column that was likely meant as a weight.
WEIGHT_HEADINGS = ("weight", "count", "plays", "rating", "score", "strength")


def read_schema_tables(entries: SchemaSources, advance: Advance) -> Iterator[Batch]:
    """`advance` is told the progress, in shares of `schema_needs`."""
    for nodes in entries.nodes.values():
        yield nodes.type
        yield from _nodes(nodes, advance)
    for edges in entries.edges:
        if isinstance(edges, MatrixSource):
            ends = (_listed_ids(entries.nodes[end]) for end in (edges.relation.source, edges.relation.target))
            yield matrix_edges(edges.relation, edges.matrix, *ends)
            advance(source_needs(edges))
        else:
            yield from _edges(edges, advance, entries.nodes[edges.relation.source].prefix)
    yield from (read_vectors_file(kind, path) for kind, path in entries.vectors.items())
    yield from map(read_alignment_file, entries.alignments)


def _rows(source: NodeSource | EdgeSource, advance: Advance) -> Iterator[tuple[TableReader, RowBatch]]:
    """The rows of all parts of a table, numbered right through."""
    first = 0
    for table in source.tables:
        end = 0
        for rows in table.rows():
            yield table, rows._replace(numbers=rows.numbers + first)
            end = int(rows.numbers.max(initial=end - 1)) + 1
            advance(_row_needs(source, table) * len(rows.numbers))
        first += end


def _among(texts: pa.Array, values: Sequence[str]) -> NDArray[np.bool_]:
    if not values:
        return np.zeros(len(texts), bool)
    return pc.is_in(texts, pa.array(values, texts.type)).to_numpy(zero_copy_only=False)


def _nodes(source: NodeSource, advance: Advance) -> Iterator[Batch]:
    # A column remembers its decimal sign from batch to batch.
    numbers = cache(NumberColumn)
    for table, rows in _rows(source, advance):
        columns = {"id": _ids(table, rows, source.id, source.prefix)}
        if (name_place := table.place(source.name or "name")) is not None:
            columns["name"] = table.text(rows, name_place + 1)
        for name, place in _attribute_places(source, table, name_place).items():
            missing = _among(table.text(rows, place + 1), source.missing) if source.missing else False
            cells = numbers(table, place + 1).attribute(rows, missing)
            cells = pc.if_else(missing, "", cells) if source.missing else cells
            # Spreadsheets leave behind columns with neither a heading nor a value.
            if table.names[place] or lengths(cells).any():
                columns[name] = iso_dates(cells, source.date_format) if source.date_format else cells
        yield Nodes(source.type.name, pa.table(columns), numbered=source.prefix if source.id is None else None)
        yield from table.warnings(rows, source.id)


def _attribute_places(source: NodeSource, table: TableReader, name_place: int | None) -> dict[str, int]:
    taken = (source.id and table.place(source.id), name_place)
    wanted = None if source.attributes is None else {table.place(column) for column in source.attributes}
    # The parts of a table may spell a heading differently.
    spellings = {} if table is source.tables[0] else {folded(name): name for name in source.tables[0].names}
    places: dict[str, int] = {}
    for place, heading in enumerate(table.names):
        if place in taken or (wanted is not None and place not in wanted):
            continue
        attribute = spellings.get(folded(heading), heading) or f"column{place + 1}"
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
    if not source.tables:
        return None
    batches = [_ids(table, rows, source.id, source.prefix) for table, rows in _rows(source, lambda amount: None)]
    return pa.chunked_array(batches, pa.string()).combine_chunks()


def _edges(source: EdgeSource, advance: Advance, prefix: str) -> Iterator[Batch]:
    """`prefix` stands before the numbers of the rows, where those are the ids."""
    yield source.relation
    yield from _forgotten_weight_note(source)
    reader = _EdgeReader(source, prefix)
    for table, rows in _rows(source, advance):
        yield from reader.batches(table, rows)
    for what, (count, example) in reader.left_out.items():
        yield f"Edges of {source.relation.name} left out for a missing {what}: {count:,}, such as {example}."


def _forgotten_weight_note(source: EdgeSource) -> Iterator[str]:
    table = source.tables[0]
    if source.own_tables and not source.relation.weighted:
        ends = (source.source, source.target.column if isinstance(source.target, Listed) else source.target)
        used = [table.place(end) for end in ends if isinstance(end, Column)]
        for place, heading in enumerate(table.names):
            if folded(heading) in WEIGHT_HEADINGS and place not in used:
                hint = f'To use it, give the relation weight = "{heading}".'
                yield f"{source.relation.name} has no weights, though {table.label} has the column {heading!r}. {hint}"


class _EdgeReader:
    def __init__(self, source: EdgeSource, prefix: str) -> None:
        self._source = source
        self._prefix = prefix
        self._numbers = cache(NumberColumn)
        # By what they lack, the number of edges that were left out and where the first one stands.
        self.left_out: dict[str, tuple[int, str]] = {}

    def batches(self, table: TableReader, rows: RowBatch) -> Iterator[Batch]:
        source, relation = self._source, self._source.relation
        # In the table of a type, the source is that type's id, whatever it looks like.
        for what, column in (("weight", source.weight), ("end", source.source if source.own_tables else None)):
            if source.missing and column is not None:
                rows = rows.only(np.flatnonzero(~self._leave_out(what, table, rows.lines, table.text(rows, column))))
        sources = _ids(table, rows, source.source, self._prefix)
        if source.source_name is not None:
            yield _named(relation.source, sources, table.text(rows, source.source_name))
        target = source.target
        if isinstance(target, Column) and not source.missing and source.target_name is None:
            yield Edges(relation, sources, table.ids(rows, target), self._weights(table, rows))
        else:
            yield from self._listed_edges(table, rows, sources)
        target = target.column if isinstance(target, Listed) else target
        yield from table.warnings(rows, source.source, target if isinstance(target, Column) else None)

    def _listed_edges(self, table: TableReader, rows: RowBatch, sources: pa.Array) -> Iterator[Batch]:
        """The edges of rows that may each give any number of them."""
        source = self._source
        lists = self._lists(table, rows)
        targets, owners = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
        kept = lengths(targets) > 0
        if not isinstance(source.target, Words):
            kept[kept] = ~self._leave_out("end", table, rows.lines[owners[kept]], targets.filter(kept))
        if source.target_name is not None:
            yield from self._target_names(table, rows, lists, kept, source.target_name)
        targets, owners = targets.filter(kept), owners[kept]
        counted = source.relation.weighted and source.weight is None
        # A row that gives no edge needs no weight.
        giving, places = np.unique(owners, return_inverse=True) if source.weight else (owners[:0], None)
        weights = np.ones(len(owners)) if counted else self._weights(table, rows.only(giving), places)
        yield Edges(source.relation, sources.take(owners), targets, weights, counted)

    def _lists(self, table: TableReader, rows: RowBatch) -> pa.ListArray:
        match self._source.target:
            case CheckIns() as checkins:
                return lists_of_one(checkins.ids(table, rows))
            case Words(column):
                texts = table.text(rows, column)
                return words(pc.if_else(_among(texts, self._source.missing), "", texts))
            case Listed(column, separator):
                return table.lists(rows, column, separator)
            case column:
                return lists_of_one(table.ids(rows, column, optional="" in self._source.missing))

    def _target_names(
        self, table: TableReader, rows: RowBatch, ids: pa.ListArray, kept: NDArray[np.bool_], column: Column
    ) -> Iterator[Nodes]:
        """A row whose lists of ids and names differ in length cannot say which name is whose."""
        target = self._source.target
        names = table.lists(rows, column, target.separator if isinstance(target, Listed) else None)
        even = pc.equal(pc.list_value_length(ids), pc.list_value_length(names))
        kept = kept[even.take(pc.list_parent_indices(ids)).to_numpy(zero_copy_only=False)]
        yield _named(self._source.relation.target, *(each.filter(even).flatten().filter(kept) for each in (ids, names)))

    def _weights(
        self, table: TableReader, rows: RowBatch, places: NDArray[np.intp] | None = None
    ) -> NDArray[np.float64] | None:
        if self._source.weight is None:
            return None
        weights = self._numbers(table, self._source.weight).weights(rows)
        return weights if places is None else weights[places]

    def _leave_out(self, what: str, table: TableReader, lines: NDArray[np.intp], texts: pa.Array) -> NDArray[np.bool_]:
        """Which of the texts are missing values. They are counted for a note."""
        if (missing := _among(texts, self._source.missing)).any():
            first = int(missing.argmax())
            count, example = self.left_out.get(what, (0, f"{texts[first].as_py()!r} in {table.origin(lines[first])}"))
            self.left_out[what] = count + int(missing.sum()), example
        return missing


def _named(kind: str, ids: pa.Array, names: pa.Array) -> Nodes:
    pairs = pa.table({"id": ids, "name": names}).group_by(["id", "name"], use_threads=False).aggregate([])
    return Nodes(kind, pairs.select(["id", "name"]), recurring=True)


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
    return sum(_row_needs(source, table) * table.estimated_size.rows for table in source.tables)


def _row_needs(source: NodeSource | EdgeSource, table: TableReader) -> float:
    return _node_row(source, table) if isinstance(source, NodeSource) else _edge_row(source, table)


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
