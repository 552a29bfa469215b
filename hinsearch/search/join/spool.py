"""The finished chunks of a join, kept beside its output until all are there. SQLite makes this safe against kills."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from hinsearch.engine.order import PAIR, Pairs
from hinsearch.errors import HinsearchError

SAVE_EVERY_SECONDS = 1.0


class Spool:
    def __init__(self, connection: sqlite3.Connection, fingerprint: str) -> None:
        self._connection, self._fingerprint, self._saved_at = connection, fingerprint, time.monotonic()
        # The lock is held to the end, so a second join to the same file is refused.
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        connection.execute("BEGIN EXCLUSIVE")
        connection.execute("CREATE TABLE IF NOT EXISTS chunks (fingerprint TEXT, pairs BLOB)")
        self.dropped_chunks = connection.execute("DELETE FROM chunks WHERE fingerprint != ?", [fingerprint]).rowcount
        self.resumed_chunks: int = connection.execute("SELECT count(*) FROM chunks").fetchone()[0]

    def append(self, pairs: Pairs) -> None:
        self._connection.execute("INSERT INTO chunks VALUES (?, ?)", [self._fingerprint, pairs.tobytes()])
        if time.monotonic() - self._saved_at > SAVE_EVERY_SECONDS:
            self._connection.commit()
            self._saved_at = time.monotonic()

    def rows(self) -> int:
        return int(self._connection.execute("SELECT total(length(pairs)) FROM chunks").fetchone()[0]) // PAIR.itemsize

    def __iter__(self) -> Iterator[Pairs]:
        self._connection.commit()
        for (pairs,) in self._connection.execute("SELECT pairs FROM chunks ORDER BY rowid"):
            yield np.frombuffer(pairs, PAIR)


@contextmanager
def spool_for(output: Path, fingerprint: str) -> Iterator[Spool]:
    """Chunks of a join with another fingerprint are dropped. The spool is deleted once the block ends well."""
    path = output.with_name(f"{output.name}.partial")
    try:
        path.touch(0o600)
        with closing(sqlite3.connect(path, timeout=0)) as connection:
            yield Spool(connection, fingerprint)
    except sqlite3.Error as error:
        busy = error.sqlite_errorname == "SQLITE_BUSY"
        raise HinsearchError(f"Cannot write {path}: {'another join is using it' if busy else error}.") from error
    path.unlink()
