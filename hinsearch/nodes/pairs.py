"""Ranked pairs as Arrow tables and as files, with the columns source, target, rank and score."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hinsearch.engine.arrays import Integers
from hinsearch.engine.network import Network
from hinsearch.engine.order import Pairs
from hinsearch.nodes.directory import MARK, directory_of
from hinsearch.support.files import drafted

SCHEMA = pa.schema(
    {"source": pa.large_string(), "target": pa.large_string(), "rank": pa.int32(), "score": pa.float64()}
)
DELIMITERS = {".csv": ",", ".tsv": "\t"}
SUFFIXES = (*DELIMITERS, ".parquet")
ROWS_PER_GROUP = 500_000


def labelled(network: Network, source: str, target: str, pairs: Pairs) -> pa.Table:
    """Pairs between two types, with their nodes as `type:id`."""
    nodes = [_keys(network, source, pairs["source"]), _keys(network, target, pairs["target"])]
    return pa.table([*nodes, *(_arrow(pairs[column]) for column in ("rank", "score"))], schema=SCHEMA)


def _keys(network: Network, kind: str, positions: Integers) -> pa.Array:
    text, starts = directory_of(network, kind).buffers
    marked = pa.Array.from_buffers(pa.large_binary(), len(starts) - 1, [None, pa.py_buffer(starts), pa.py_buffer(text)])
    ids = marked.take(_arrow(2 * positions.astype(np.int64)))
    return pc.binary_replace_slice(ids, 0, len(MARK), f"{kind}:").view(pa.large_string())


def _arrow(numbers: NDArray[Any]) -> pa.Array:
    """`pyarrow.array` would import pandas, which takes longer than a small join."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def write_pairs(path: Path, tables: Iterable[pa.Table]) -> None:
    """Write in the format of the suffix. The file appears only when it is whole."""
    with drafted(path) as draft:
        if delimiter := DELIMITERS.get(path.suffix.lower()):
            _write_text(draft, tables, delimiter)
        else:
            _write_parquet(draft, tables)


def _write_text(path: Path, tables: Iterable[pa.Table], delimiter: str) -> None:
    from pyarrow import csv

    special = f'["\r\n{re.escape(delimiter)}]'
    with path.open("wb") as file:
        file.write(f"{delimiter.join(SCHEMA.names)}\n".encode())
        for table in tables:
            # Arrow quotes every text or none, and plain ids are easier on line tools.
            quote = any(pc.any(pc.match_substring_regex(column, special)).as_py() for column in table.columns[:2])
            style = "needed" if quote else "none"
            csv.write_csv(table, file, csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style=style))


def _write_parquet(path: Path, tables: Iterable[pa.Table]) -> None:
    from pyarrow import parquet

    with parquet.ParquetWriter(path, SCHEMA) as writer:
        group = pa.Table.from_batches([], SCHEMA)
        for table in tables:
            group = pa.concat_tables([group, table])
            if len(group) >= ROWS_PER_GROUP:
                writer.write_table(group)
                group = pa.Table.from_batches([], SCHEMA)
        writer.write_table(group)
