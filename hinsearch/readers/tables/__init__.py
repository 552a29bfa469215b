"""Tables as columns of text: CSV and TSV files, Parquet files, frames and Arrow tables."""

import os
from collections.abc import Sequence
from pathlib import Path

from hinsearch.errors import InputError
from hinsearch.readers.inputs import input_at
from hinsearch.readers.tables.base import Column, RowBatch, TableReader
from hinsearch.readers.tables.text import TableFile
from hinsearch.readers.tables.typed import TypedTable, is_parquet
from hinsearch.support.files import Frame

__all__ = ["Column", "RowBatch", "TableFile", "TableReader", "TypedTable", "is_parquet", "table_of"]


def table_of(source: object, columns: Sequence[str], what: str) -> TableReader:
    """A file or a frame with these columns. Messages call a frame `what`."""
    if isinstance(source, Frame):
        return TypedTable(source, columns, what)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give {what} as a file or a frame, with the columns {', '.join(columns)}.")
    path = Path(source)
    return TypedTable(path, columns, str(path)) if is_parquet(path) else TableFile(input_at(path), columns)
