"""Read the vectors that a user brings: a Parquet or .npy file, a frame, or an array.

A table has a column `id`, and the numbers as one column of lists or as a column each. If it has every node, it replaces
the type's vectors. Otherwise it sets only those of its nodes, which must be as wide as the others. An array has a row
for every node in the store's order, which is that of the rows that `export` writes.

Only a vector's direction counts, and a row of zeros means that the node has none. Vectors of the wrong number or width,
or with NaN, are refused, and the stored ones stay.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hinsearch.engine.network import Network
from hinsearch.errors import InputError
from hinsearch.readers.inputs import no_file
from hinsearch.store.attachments import checked_vectors, read_parquet, table_vectors
from hinsearch.store.vectors import Embedding, NewVectors
from hinsearch.support.files import Frame


def read_vectors(network: Network, kind: str, source: object) -> tuple[NewVectors, bool]:
    """The vectors, and whether there is one for every node."""
    ids = [node_id for (node_id,) in network.snapshot.columns(kind, ["id"])]
    is_file = isinstance(source, str | os.PathLike)
    label = str(source) if is_file else "`vectors=`"
    given = _read_file(Path(label)) if is_file else _read_object(source)
    if isinstance(given, np.ndarray):
        values = checked_vectors(given, kind, ids, label)
        return NewVectors(kind, Embedding(values.shape[1]), ids, values, [None] * len(ids)), True
    new = table_vectors(kind, given, label)
    known = set(ids)
    if unknown := [node_id for node_id in new.ids if node_id not in known]:
        more = f", nor {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
        hint = "Add them first, or leave them out."
        raise InputError(f"The store lacks nodes of {label}: it has no {kind}:{unknown[0]}{more}. {hint}")
    return new, len(new.ids) == len(ids)


def _read_file(path: Path) -> NDArray[Any] | pa.Table:
    if not path.is_file():
        raise InputError(no_file(path))
    if path.suffix.lower() in (".parquet", ".pq"):
        return read_parquet(path, str(path))
    if path.suffix.lower() != ".npy":
        raise InputError(f"Cannot read vectors from {path}. Give a .parquet or .npy file.")
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise InputError(f"Cannot read {path} ({error}). Save an array of numbers with numpy.save.") from error


def _read_object(source: object) -> NDArray[Any] | pa.Table:
    try:
        return pa.table(source) if isinstance(source, Frame) else np.asarray(source)
    except (ValueError, TypeError) as error:
        raise InputError(f"Cannot read `vectors=` ({error}). Give rows of numbers, all of one width.") from error
