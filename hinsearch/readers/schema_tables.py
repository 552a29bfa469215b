"""Read the tables that a schema names."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hinsearch.errors import InputError
from hinsearch.readers.schema_file import EdgeSource, NodeSource, SchemaFile
from hinsearch.readers.tables import Column, Rows, TableFile
from hinsearch.store.batches import MOST_WEIGHT, Batch, Edges, Nodes, first_bad_weight

NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def read(path: Path) -> Iterator[Batch]:
    schema = SchemaFile(path)
    for nodes in schema.node_sources:
        yield nodes.type
        if nodes.table:
            yield from _nodes(nodes, nodes.table)
    for edges in schema.edge_sources:
        yield edges.relation
        if edges.table:
            yield from _edges(edges, edges.table)


def _nodes(source: NodeSource, table: TableFile) -> Iterator[Nodes]:
    name_place = table.place(source.name or "name")
    places = {} if name_place is None else {"name": name_place}
    for place, heading in enumerate(table.layout.names):
        if place not in (table.place(source.id), name_place):
            attribute = heading or f"column{place + 1}"
            # The headings id and name may be left over where other columns play those parts.
            attribute += "_" * (attribute.lower() in ("id", "name"))
            if attribute in places:
                raise InputError(f"{table.path} has two columns called {attribute!r}. Rename one.")
            places[attribute] = place
    for rows in table.rows():
        columns = {attribute: rows.cells[place] for attribute, place in places.items()}
        yield Nodes(source.type.name, pa.table({"id": _ids(table, rows, source.id), **columns}))


def _edges(source: EdgeSource, table: TableFile) -> Iterator[Edges]:
    for rows in table.rows():
        weights = None if source.weight is None else _weights(table, rows, source.weight)
        yield Edges(source.relation, _ids(table, rows, source.source), _ids(table, rows, source.target), weights)


def _ids(table: TableFile, rows: Rows, column: Column) -> pa.Array:
    ids = rows.cells[table.place(column)]
    if (empty := pc.index(ids, "").as_py()) >= 0:
        raise table.error(rows.numbers[empty], f"column {column!r} is empty, and must hold an id.")
    return ids


def _weights(table: TableFile, rows: Rows, column: Column) -> NDArray[np.float64]:
    texts = rows.cells[table.place(column)]
    readable = pc.if_else(pc.match_substring_regex(texts, NUMBER), texts, "nan")
    weights = readable.cast(pa.float64()).to_numpy()
    if (bad := first_bad_weight(weights)) is not None:
        cause = f"the weight {texts[bad].as_py()!r} is not a number from 0 to {MOST_WEIGHT:g}."
        raise table.error(rows.numbers[bad], cause)
    return weights
