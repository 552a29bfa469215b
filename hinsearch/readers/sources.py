"""Choose the reader for a source."""

import os
from collections.abc import Iterator
from pathlib import Path

from hinsearch.errors import InputError, unknown
from hinsearch.readers import networkx_graph, schema_tables
from hinsearch.store.batches import Batch


def read(source: object) -> Iterator[Batch]:
    if hasattr(source, "is_multigraph"):
        return networkx_graph.read(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Cannot load a {type(source).__name__}. Give a file's path or a networkx graph.")
    path = Path(source)
    if not path.is_file():
        beside = [file.name for file in path.parent.glob("*") if file.is_file()]
        raise InputError(f"There is no file {path}. {unknown('file', path.name, beside)}")
    if path.suffix.lower() != ".toml":
        raise InputError(f"Cannot tell the format of {path}. Describe it in a schema (.toml), and load that.")
    return schema_tables.read(path)
