"""The vectors of a type's nodes. One that a model made counts only while its node's text stays the same."""

import json
import sqlite3
from collections.abc import Generator, Iterator, Sequence
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hinsearch.errors import InputError, StoreError
from hinsearch.store.layout import KEY, TYPES, VECTORS, has_table, node_table, quoted, vector_table
from hinsearch.store.reading import Snapshot
from hinsearch.support.memory import require
from hinsearch.support.progress import working

if TYPE_CHECKING:
    from sqlite_utils import Database

NUMBER = np.dtype("<f4")

Vectors = NDArray[np.float32]


class Embedding(NamedTuple):
    """How long a type's vectors are and, if a model made them, which one and from which columns."""

    width: int
    model: str | None = None
    columns: tuple[str, ...] = ()

    @property
    def in_words(self) -> str:
        origin = f"made by {self.model} from {', '.join(self.columns)}" if self.model else "made by no model"
        return f"{self.width} numbers wide, {origin}"


class NodeVector(NamedTuple):
    id: str
    text: str
    vector: Vectors | None


class NewVectors(NamedTuple):
    """A row of `values` for each id, and the hash of the text that it was made from, if any."""

    type: str
    embedding: Embedding
    ids: Sequence[str]
    values: Vectors
    text_hashes: Sequence[bytes | None]

    def save(self, database: "Database") -> None:
        """Store these beside the type's others, which must be of the same embedding."""
        from hinsearch.store.writing.triggers import change_rows, vector_reference, watch

        (kind,) = database.execute(f"SELECT name FROM {TYPES} WHERE name = ? COLLATE NOCASE", [self.type]).fetchone()
        table = vector_table(kind)
        embedding = self.embedding
        stored = read_embedding(database.conn, kind)
        if stored is None:
            columns = "name TEXT PRIMARY KEY, width INTEGER, model TEXT, columns TEXT, stamp TEXT"
            database.execute(f"CREATE TABLE IF NOT EXISTS {VECTORS} ({columns})")
            entry = [kind, embedding.width, embedding.model, json.dumps(embedding.columns)]
            database.execute(f"INSERT INTO {VECTORS} VALUES (?, ?, ?, ?, NULL)", entry)
            node = f"node INTEGER PRIMARY KEY REFERENCES {quoted(node_table(kind))}({KEY})"
            database.execute(f"CREATE TABLE {quoted(table)} ({node}, vector BLOB NOT NULL, text_hash BLOB)")
            watch(database, table, [vector_reference(kind)])
        elif stored != embedding:
            raise InputError(
                f"The vectors of {kind} are {stored.in_words}, but the new ones are {embedding.in_words}. "
                "Give one for every node, or first remove the old ones: `hinsearch embed` with `clear=True`."
            )
        statement = f"REPLACE INTO {quoted(table)} SELECT {KEY}, ?2, ?3 FROM {quoted(node_table(kind))} WHERE id = ?1"
        blobs = (vector.astype(NUMBER).tobytes() for vector in self.values)
        change_rows(database, table, statement, zip(self.ids, blobs, self.text_hashes, strict=True))


def read_embedding(connection: sqlite3.Connection, kind: str) -> Embedding | None:
    if not (has_table(connection, VECTORS) and has_table(connection, vector_table(kind))):
        return None
    row = connection.execute(f"SELECT width, model, columns FROM {VECTORS} WHERE name = ?", [kind]).fetchone()
    return Embedding(row[0], row[1], tuple(json.loads(row[2]))) if row else None


def embedding_of(snapshot: Snapshot, kind: str) -> Embedding | None:
    if vector_table(kind) not in snapshot.versions:
        return None
    with snapshot.reading(vector_table(kind)) as connection:
        return read_embedding(connection, kind)


def text_hash(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=8).digest()


def node_texts(snapshot: Snapshot, kind: str, columns: Sequence[str]) -> Iterator[NodeVector]:
    """Each node with the text of some columns, in the store's order. A column that was dropped counts as empty."""
    present = [name for name in columns if name in ("id", "name", *snapshot.schema.attributes[kind])]
    for node_id, *cells in snapshot.columns(kind, ["id", *present]):
        parts = (str(cell).strip() for cell in cells if cell is not None)
        yield NodeVector(node_id, ". ".join(filter(None, parts)), None)


def node_vectors(snapshot: Snapshot, kind: str, embedding: Embedding) -> Generator[NodeVector, None, None]:
    """Each node with its text and its vector, if it has one, in the store's order."""
    table = vector_table(kind)
    joined = f"{quoted(node_table(kind))} AS nodes LEFT JOIN {quoted(table)} AS own ON own.node = nodes.{KEY}"
    with snapshot.reading(table) as connection:
        rows = connection.execute(f"SELECT own.vector, own.text_hash FROM {joined} ORDER BY nodes.{KEY}")
        for node, (blob, made_from) in zip(node_texts(snapshot, kind, embedding.columns), rows, strict=True):
            if blob is None or made_from not in (None, text_hash(node.text)):
                yield node
            elif isinstance(blob, bytes) and len(blob) == embedding.width * NUMBER.itemsize:
                # A vector of zeros stands for none.
                yield node._replace(vector=np.frombuffer(blob, NUMBER)) if any(blob) else node
            else:
                hint = f"Delete its row from {table}."
                raise StoreError(f"The stored vector of {kind}:{node.id} is not {embedding.width} numbers. {hint}")


def unit_vectors(snapshot: Snapshot, kind: str, budget: int) -> Vectors:
    """A row of length 1 for each node, and of zeros for one without a vector."""
    embedding = embedding_of(snapshot, kind) or Embedding(0)
    size = snapshot.count(node_table(kind))
    require(size * embedding.width * NUMBER.itemsize, f"Reading the vectors of {kind}", "Use narrower ones", budget)
    rows = np.zeros((size, embedding.width), np.float32)
    with working(f"Reading the vectors of {kind}"):
        for position, node in enumerate(node_vectors(snapshot, kind, embedding)):
            if node.vector is not None:
                rows[position] = node.vector
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))[:, None]
    return np.divide(rows, lengths, out=rows, where=lengths > 0)


def count_vectors(snapshot: Snapshot, kind: str, embedding: Embedding) -> int:
    return sum(node.vector is not None for node in node_vectors(snapshot, kind, embedding))
