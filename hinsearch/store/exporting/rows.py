"""Read all of a store in batches, with ids in place of keys."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hinsearch.model.schema import Relation
from hinsearch.store.layout import edge_columns, edge_table, node_table
from hinsearch.store.reading import Snapshot

ROWS_PER_BATCH = 50_000


def sizes(snapshot: Snapshot) -> dict[str, int]:
    """The number of rows in each table."""
    nodes = {table: snapshot.count(table) for table in map(node_table, snapshot.schema.types)}
    return nodes | {edge_table(name): snapshot.edge_count(each) for name, each in snapshot.schema.relations.items()}


def node_columns(snapshot: Snapshot, kind: str) -> list[str]:
    return ["id", "name", *snapshot.schema.attributes[kind]]


def node_batches(snapshot: Snapshot, kind: str) -> Iterator[list[tuple[Any, ...]]]:
    """The values of `node_columns`, in the store's order."""
    rows = snapshot.columns(kind, node_columns(snapshot, kind))
    while batch := list(islice(rows, ROWS_PER_BATCH)):
        yield batch


def edge_batches(snapshot: Snapshot, relation: Relation, labels: dict[str, pa.Array]) -> Iterator[pa.RecordBatch]:
    """Sources, targets and perhaps weights. `labels` holds, for each type, what to call its nodes, in their order."""
    keys = [snapshot.keys(kind) for kind in (relation.source, relation.target)]
    *ends, weights = snapshot.edges(relation, keys[0])
    sources, targets = (pc.index_in(pa.array(end), pa.array(own)) for end, own in zip(ends, keys, strict=True))
    # Plain SQL can add an edge to a node that does not exist, which no query sees either.
    edges = pa.table({"source": sources, "target": targets, "weight": weights}).drop_null()
    for batch in edges.to_batches(ROWS_PER_BATCH):
        named = [labels[relation.source].take(batch["source"]), labels[relation.target].take(batch["target"])]
        yield pa.record_batch([*named, batch["weight"]], batch.column_names).select(edge_columns(relation.weighted))
