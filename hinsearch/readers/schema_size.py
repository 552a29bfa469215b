"""Judge how many rows the files of a schema hold, without reading them through."""

import tomllib
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from hinsearch.errors import InputError
from hinsearch.readers.formats.inputs import Input


def estimate_rows(schema: Path) -> float:
    """Zero for a faulty schema, whose reader names the fault."""
    try:
        sections = tomllib.loads(schema.read_text(encoding="utf-8-sig")).values()
        files = {schema.parent / entry["file"] for entries in sections for entry in entries.values() if "file" in entry}
        return sum(map(_rows, files))
    except (OSError, ValueError, AttributeError, TypeError, InputError, pa.ArrowException):
        return 0


def _rows(path: Path) -> float:
    if path.suffix.lower() == ".parquet":
        return parquet.read_metadata(path).num_rows
    return Input(path).estimate_count(b"\n")
