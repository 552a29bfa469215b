"""Write a store as a schema and CSV tables that load back to the same graph."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from hinsearch.model.schema import Schema
from hinsearch.store.attachments import alignment_name
from hinsearch.store.batches import Advance
from hinsearch.store.exporting.rows import Labels, edge_batches, node_batches, node_columns
from hinsearch.store.layout import all_tables, edge_columns, edge_table, node_table, vector_table
from hinsearch.store.reading import Snapshot
from hinsearch.store.schema_text import SCHEMA_FILE, Keys, entry_text
from hinsearch.support.files import delete_abandoned, drafted, publish_new
from hinsearch.support.text import FORMULA

# Taking one apostrophe off the start of a cell then always gives its text back.
NEEDS_APOSTROPHE = f"(?s)^'|{FORMULA}"


def file_of(table: str, suffix: str = ".csv") -> str:
    return f"{table.replace('/', '%2F')}{suffix}"


def write_tables(
    snapshot: Snapshot, attachments: Mapping[str, pa.Table], folder: Path, replace: bool, advance: Advance
) -> None:
    """No file appears until all are written. The schema comes last, so a folder that has it is whole."""
    publish = Path.replace if replace else publish_new
    names = {*map(file_of, all_tables(snapshot.schema)), *(file_of(name, ".parquet") for name in attachments)}
    with drafted(folder / SCHEMA_FILE, publish) as schema, ExitStack() as drafts:

        def draft(name: str) -> Path:
            return drafts.enter_context(drafted(folder / name, publish, swept=True))

        delete_abandoned(folder, names)
        schema.write_text("\n".join(_schema_entries(snapshot.schema, attachments)), encoding="utf-8")
        for table, header, batches in _tables(snapshot):
            with draft(file_of(table)).open("wb") as file:
                _write_csv(file, header, batches, advance)
        for name, attachment in attachments.items():
            parquet.write_table(attachment, draft(file_of(name, ".parquet")))
        if replace:
            # An earlier export's schema must not vouch for a mix of old and new tables.
            (folder / SCHEMA_FILE).unlink(missing_ok=True)


def _tables(snapshot: Snapshot) -> Iterator[tuple[str, list[str], Iterator[pa.RecordBatch]]]:
    ids = {}
    for kind in snapshot.schema.types:
        yield node_table(kind), _cells(node_columns(snapshot, kind)).to_pylist(), _node_cells(snapshot, kind)
        ids[kind] = Labels(snapshot.keys(kind), _cells(node_id for (node_id,) in snapshot.columns(kind, ["id"])))
    for name, relation in snapshot.schema.relations.items():
        yield edge_table(name), edge_columns(relation.weighted), edge_batches(snapshot, relation, ids)


def _write_csv(file: BinaryIO, header: list[str], batches: Iterable[pa.RecordBatch], advance: Advance) -> None:
    csv.write_csv(pa.table(dict.fromkeys(header, pa.array([], pa.string()))), file)
    for batch in batches:
        csv.write_csv(batch, file, csv.WriteOptions(include_header=False))
        advance(len(batch))


def _node_cells(snapshot: Snapshot, kind: str) -> Iterator[pa.RecordBatch]:
    for rows in node_batches(snapshot, kind):
        yield pa.record_batch([_cells(column) for column in zip(*rows, strict=True)], node_columns(snapshot, kind))


def _cells(values: Iterable[object]) -> pa.Array:
    texts = pa.array([None if value is None else str(value) for value in values], pa.large_string())
    return pc.replace_substring_regex(texts, NEEDS_APOSTROPHE, r"'\0")


def _schema_entries(schema: Schema, attachments: Collection[str]) -> Iterator[str]:
    def attached(name: str) -> str | None:
        return file_of(name, ".parquet") if name in attachments else None

    for name, kind in schema.types.items():
        yield entry_text(
            "types",
            name,
            {"abbrev": kind.abbrev, **_file_keys(node_table(name)), "vectors": attached(vector_table(name))},
        )
    for name, relation in schema.relations.items():
        keys = {"from": relation.source, "to": relation.target, "directed": relation.directed}
        weight = "weight" if relation.weighted else None
        yield entry_text(
            "relations",
            name,
            {**keys, "weight": weight, **_file_keys(edge_table(name)), "alignment": attached(alignment_name(name))},
        )


def _file_keys(table: str) -> Keys:
    return {"file": file_of(table), "delimiter": ",", "escaped": True}
