"""Ranked pairs as Arrow tables and as files, with the columns source, target, rank and score."""

import re
from collections.abc import Iterable, Iterator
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
from hinsearch.support.text import FORMULA

DELIMITERS = {".csv": ",", ".tsv": "\t"}
SUFFIXES = (*DELIMITERS, ".parquet")
ROWS_PER_GROUP = 500_000


def labelled(
    network: Network, source: str, target: str, pairs: Pairs, names: bool = False, why: list[str] | None = None
) -> pa.Table:
    """Pairs between two types, with their nodes as `type:id`."""
    ends = {"source": source, "target": target}
    columns = {end: _labels(network, kind, 2 * pairs[end].astype(np.int64), f"{kind}:") for end, kind in ends.items()}
    columns |= {"rank": _arrow(pairs["rank"]), "score": _arrow(pairs["score"])}
    for end, kind in ends.items() if names else ():
        columns[f"{end}_name"] = _labels(network, kind, 2 * pairs[end].astype(np.int64) + 1, "")
    if why is not None:
        columns["why"] = pa.array(why, pa.large_string())
    return pa.table(list(columns.values()), names=list(columns))


def _labels(network: Network, kind: str, places: Integers, prefix: str) -> pa.Array:
    """A directory holds each node's id, and then its name."""
    text, starts = directory_of(network, kind).buffers
    marked = pa.Array.from_buffers(pa.large_binary(), len(starts) - 1, [None, pa.py_buffer(starts), pa.py_buffer(text)])
    return pc.binary_replace_slice(marked.take(_arrow(places)), 0, len(MARK), prefix).view(pa.large_string())


def _arrow(numbers: NDArray[Any]) -> pa.Array:
    """`pyarrow.array` would import pandas, which takes longer than a small join."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def write_pairs(path: Path, tables: Iterable[pa.Table]) -> None:
    """Write one table or more, in the format of the suffix. The file appears only when it is whole."""
    with drafted(path) as draft:
        if delimiter := DELIMITERS.get(path.suffix.lower()):
            _write_text(draft, tables, delimiter)
        else:
            _write_parquet(draft, iter(tables))


def _write_text(path: Path, tables: Iterable[pa.Table], delimiter: str) -> None:
    from pyarrow import csv

    special = f'["\r\n{re.escape(delimiter)}]'
    with path.open("wb") as file:
        for table in map(_for_spreadsheet, tables):
            if not file.tell():
                file.write(f"{delimiter.join(table.column_names)}\n".encode())
            # Arrow quotes every text or none, and plain ids are easier on line tools.
            texts = [column for column in table.columns if column.type == pa.large_string()]
            quote = any(pc.any(pc.match_substring_regex(column, special)).as_py() for column in texts)
            style = "needed" if quote else "none"
            csv.write_csv(table, file, csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style=style))


def _for_spreadsheet(table: pa.Table) -> pa.Table:
    """A name that a spreadsheet would run as a formula gets an apostrophe before it."""
    for place, name in enumerate(table.column_names):
        if name.endswith("_name"):
            table = table.set_column(place, name, pc.replace_substring_regex(table[name], f"(?s){FORMULA}", r"'\1"))
    return table


def _write_parquet(path: Path, tables: Iterator[pa.Table]) -> None:
    from pyarrow import parquet

    group = next(tables)
    with parquet.ParquetWriter(path, group.schema) as writer:
        for table in tables:
            group = pa.concat_tables([group, table])
            if len(group) >= ROWS_PER_GROUP:
                writer.write_table(group)
                group = group.slice(0, 0)
        writer.write_table(group)
