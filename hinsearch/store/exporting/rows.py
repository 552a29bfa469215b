"""Read all of a store in batches, with ids in place of keys."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from hinsearch.model.schema import Relation
from hinsearch.store.layout import edge_columns, edge_table, node_table
from hinsearch.store.reading import Keys, Snapshot

ROWS_PER_BATCH = 50_000


class Labels(NamedTuple):
    """The keys of a type's nodes, ascending, and what to call each."""

    keys: Keys
    texts: pa.Array

    def of(self, keys: Keys) -> pa.Array:
        """The text for each key, or null where no node has it."""
        places = np.searchsorted(self.keys, keys)
        found = places < len(self.keys)
        found[found] = self.keys[places[found]] == keys[found]
        return self.texts.take(pa.array(places, mask=~found))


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


def edge_batches(snapshot: Snapshot, relation: Relation, labels: dict[str, Labels]) -> Iterator[pa.RecordBatch]:
    """Sources, targets and perhaps weights. `labels` are by type."""
    source, target = labels[relation.source], labels[relation.target]
    sources, targets, weights = snapshot.edges(relation, source.keys)
    for first in range(0, len(sources), ROWS_PER_BATCH):
        part = slice(first, first + ROWS_PER_BATCH)
        columns = {"source": source.of(sources[part]), "target": target.of(targets[part]), "weight": weights[part]}
        # Plain SQL can add an edge to a node that does not exist, which no query sees either.
        yield pa.record_batch(columns).drop_null().select(edge_columns(relation.weighted))
