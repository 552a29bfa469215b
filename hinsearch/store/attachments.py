"""What nodes and edges cannot say in an export: vectors, and alignments' evidence and records.

Each is a Parquet table by ids, with its details as JSON in the table's metadata.
"""

import base64
import json
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlite_utils import Database

from hinsearch.errors import InputError
from hinsearch.store.alignments import ALIGNMENTS, EVIDENCE, Alignment, stored_alignments
from hinsearch.store.layout import KEY, all_tables, edge_table, node_table, quoted, stamp_trigger, vector_table
from hinsearch.store.reading import Snapshot, loaded_version, read_schema
from hinsearch.store.vectors import NUMBER, Embedding, NewVectors, Vectors, embedding_of, node_vectors, text_hash
from hinsearch.store.writing.triggers import suspended

DETAILS = b"hinsearch"
# In GraphML, the graph's data of this name and a number hold the pieces of `as_text`.
GRAPHML_KEY = "hinsearch_attachments_"


class AlignmentEvidence(NamedTuple):
    """`graph_rows` is the size of the exported graph, if the alignment was up to date with it."""

    record: Alignment
    pairs: pa.Table
    graph_rows: int | None

    def save(self, database: Database) -> None:
        """Make a relation that holds just these pairs an alignment again."""
        schema = read_schema(database.conn)
        relation = schema.relation_named(self.record.relation)
        table = database.table(edge_table(relation.name))
        if EVIDENCE in table.columns_dict or table.count != len(self.pairs):
            return
        table.add_column(EVIDENCE, str)
        source, target = (
            f"(SELECT {KEY} FROM {quoted(node_table(kind))} WHERE id = ?)"
            for kind in (relation.source, relation.target)
        )
        pair = f"source = {source} AND target = {target}"
        with suspended(database, [stamp_trigger(table.name, "update")]):
            for batch in self.pairs.select([EVIDENCE, "source", "target"]).to_batches(2**16):
                rows = zip(*batch.to_pydict().values(), strict=True)
                database.conn.executemany(f"UPDATE {quoted(table.name)} SET {EVIDENCE} = ? WHERE {pair}", rows)
        same_graph = self.graph_rows == sum(database.table(name).count for name in all_tables(schema))
        record = replace(self.record, inputs=loaded_version(database.conn, relation.name) if same_graph else "")
        database.execute(f"CREATE TABLE IF NOT EXISTS {ALIGNMENTS} (relation TEXT UNIQUE COLLATE NOCASE, details TEXT)")
        database.execute(f"REPLACE INTO {ALIGNMENTS} VALUES (?, ?)", [relation.name, json.dumps(asdict(record))])


def alignment_name(relation: str) -> str:
    return f"alignment_{relation}"


def attachments_of(snapshot: Snapshot, graph_rows: int, outdated: Collection[str]) -> dict[str, pa.Table]:
    """The tables to export, by name. `outdated` are the alignments that the graph has changed under."""
    tables = {}
    for kind in snapshot.schema.types:
        if embedding := embedding_of(snapshot, kind):
            tables[vector_table(kind)] = _vector_table(snapshot, kind, embedding)
    for made in stored_alignments(snapshot):
        details = {"alignment": asdict(made), "graph_rows": None if made.relation in outdated else graph_rows}
        tables[alignment_name(made.relation)] = _with_details(_evidence_table(snapshot, made), details)
    return tables


def _with_details(table: pa.Table, details: dict[str, Any]) -> pa.Table:
    return table.replace_schema_metadata({DETAILS: json.dumps(details)})


def _details(table: pa.Table) -> dict[str, Any]:
    return json.loads((table.schema.metadata or {}).get(DETAILS, "{}"))


def _vector_table(snapshot: Snapshot, kind: str, embedding: Embedding) -> pa.Table:
    nodes = [node for node in node_vectors(snapshot, kind, embedding) if node.vector is not None]
    values = np.array([node.vector for node in nodes], NUMBER).ravel()
    columns = {
        "id": pa.array([node.id for node in nodes], pa.string()),
        "vector": pa.FixedSizeListArray.from_arrays(values, embedding.width),
    }
    if embedding.model:
        columns["text_hash"] = pa.array([text_hash(node.text) for node in nodes], pa.binary())
    return _with_details(pa.table(columns), {"type": kind, **embedding._asdict()})


def _evidence_table(snapshot: Snapshot, made: Alignment) -> pa.Table:
    table = edge_table(made.relation)
    query = (
        f"SELECT a.id, b.id, pair.{EVIDENCE} FROM {quoted(table)} AS pair "
        f"JOIN {quoted(node_table(made.source))} AS a ON a.{KEY} = pair.source "
        f"JOIN {quoted(node_table(made.target))} AS b ON b.{KEY} = pair.target"
    )
    schema = pa.schema(dict.fromkeys(["source", "target", EVIDENCE], pa.string()))
    with snapshot.reading(table) as connection:
        cursor = connection.execute(query)
        pieces = iter(lambda: cursor.fetchmany(2**16), [])
        return pa.Table.from_batches(
            [pa.record_batch(list(zip(*rows, strict=True)), schema) for rows in pieces], schema
        )


def as_text(tables: Collection[pa.Table]) -> str:
    """For a format that is one file of text."""
    from pyarrow import parquet

    files = [pa.BufferOutputStream() for _ in tables]
    for table, file in zip(tables, files, strict=True):
        parquet.write_table(table, file)
    return " ".join(base64.b64encode(file.getvalue()).decode() for file in files)


def from_text(text: str, label: str) -> Iterator[NewVectors | AlignmentEvidence]:
    """The reverse of `as_text`. Messages call the text `label`."""
    try:
        for table in (read_parquet(pa.BufferReader(base64.b64decode(part)), label) for part in text.split()):
            details = _details(table)
            yield table_vectors(details["type"], table, label) if "type" in details else _table_evidence(table, label)
    except ValueError as error:
        raise InputError(f"Cannot read {label}: {error}. Export the store again.") from error


def read_parquet(source: Path | pa.NativeFile, label: str) -> pa.Table:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(source) as file:
            return file.read()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read {label} as Parquet: {error}") from error


def read_vectors_file(kind: str, path: Path) -> NewVectors:
    return table_vectors(kind, read_parquet(path, str(path)), str(path))


def read_alignment_file(path: Path) -> AlignmentEvidence:
    return _table_evidence(read_parquet(path, str(path)), str(path))


def _table_evidence(table: pa.Table, label: str) -> AlignmentEvidence:
    details = _details(table)
    if "alignment" not in details:
        raise InputError(f"{label} holds no alignment. Name a file that `hinsearch export` wrote.")
    return AlignmentEvidence(Alignment(**details["alignment"]), table, details["graph_rows"])


def table_vectors(kind: str, table: pa.Table, label: str) -> NewVectors:
    """A column `id`, and either a column of lists or a column for each number."""
    if (id_column := next((name for name in table.column_names if name.lower() == "id"), None)) is None:
        raise InputError(f"{label} needs a column id, with the id of each vector's node.")
    ids = [str(node_id) for node_id in table[id_column].to_pylist()]
    if len(set(ids)) < len(ids):
        raise InputError(f"{label} has several vectors for {kind}:{Counter(ids).most_common(1)[0][0]}. Keep one.")
    values = checked_vectors(_numbers(table.drop_columns([id_column]), ids, label), kind, ids, label)
    details = _details(table)
    embedding = Embedding(values.shape[1], details.get("model"), tuple(details.get("columns", ())))
    hashes = (
        table["text_hash"].to_pylist() if embedding.model and "text_hash" in table.column_names else [None] * len(ids)
    )
    return NewVectors(kind, embedding, ids, values, hashes)


def _numbers(table: pa.Table, ids: list[str], label: str) -> NDArray[Any]:
    lists = [column for column in table.columns if hasattr(column.type, "value_field")]
    # pandas may have written its index as a column.
    numeric = [
        table[field.name]
        for field in table.schema
        if (pa.types.is_floating(field.type) or pa.types.is_integer(field.type))
        and not field.name.startswith("__index")
    ]
    if len(lists) > 1 or not (lists or numeric):
        raise InputError(f"{label} needs one column that holds lists of numbers, or a column for each number.")
    if not lists:
        return np.column_stack([column.to_numpy() for column in numeric])
    widths = pc.list_value_length(lists[0]).fill_null(0).to_numpy()
    width = int(np.bincount(widths).argmax()) if len(widths) else getattr(lists[0].type, "list_size", 0)
    if len(odd := np.flatnonzero(widths != width)):
        found = f"the vector of {ids[odd[0]]!r} has {widths[odd[0]]} numbers, and most have {width}"
        raise InputError(f"In {label}, {found}. Give vectors of one width.")
    return pc.list_flatten(lists[0]).to_numpy().reshape(len(ids), width)


def checked_vectors(values: NDArray[Any], kind: str, ids: list[str], label: str) -> Vectors:
    """A row of finite numbers for each id."""
    if values.ndim != 2 or not values.shape[1] or values.dtype.kind not in "biuf":
        found = f"has the shape {values.shape} and holds {values.dtype}"
        raise InputError(f"{label} {found}. Give a row of real numbers for each node.")
    if len(values) != len(ids):
        hint = "Give one for each node, in the store's order, or a Parquet file with the columns id and vector."
        raise InputError(f"{label} has {len(values):,} vectors, and the store has {len(ids):,} nodes of {kind}. {hint}")
    with np.errstate(over="ignore"):
        vectors = values.astype(np.float32, copy=False)
    if len(bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        hint = "Give finite numbers, or all zeros for a node without a vector."
        raise InputError(f"In {label}, the vector of {kind}:{ids[bad[0]]} holds NaN, infinity or a gap. {hint}")
    return vectors
