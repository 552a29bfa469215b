"""How a store is laid out and opened. docs/store.md describes the format."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hinsearch.errors import StoreError

APPLICATION_ID = int.from_bytes(b"HINS")
FORMAT = 1
TYPES = "hin_types"
RELATIONS = "hin_relations"
KEY = "_key"
EVENTS = ("insert", "update", "delete")
LOCK_WAIT_SECONDS = 600

FilePath = str | os.PathLike[str]


def node_table(kind: str) -> str:
    return f"node_{kind}"


def edge_table(relation: str) -> str:
    return f"edge_{relation}"


def stamp_trigger(table: str, event: str) -> str:
    return f"stamp_{event}_{table}"


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def connect(path: Path) -> sqlite3.Connection:
    """Open an existing store, and never create one."""
    if not path.is_file():
        nearby = sorted(store.name for store in path.parent.glob("*.hin") if store.is_file())
        mend = f"Stores in that folder: {', '.join(nearby)}." if nearby else "Build one with `hinsearch load`."
        raise StoreError(f"There is no store at {path}. {mend}")
    with store_errors(path):
        # Not mode=ro: a reader must be able to roll back what a killed writer left. A read-only file still opens.
        address = f"{path.resolve().as_uri()}?mode=rw"
        connection = sqlite3.connect(address, LOCK_WAIT_SECONDS, uri=True, check_same_thread=False)
        try:
            _check_format(connection, path)
        except BaseException:
            connection.close()
            raise
    return connection


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise _not_a_store(path)
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise StoreError(
            f"{path} has store format {version}, and this hinsearch reads up to format {FORMAT}. Upgrade hinsearch."
        )


def _not_a_store(path: Path) -> StoreError:
    return StoreError(f"{path} is not a hinsearch store. Build one with `hinsearch load STORE SOURCE`.")


@contextmanager
def store_errors(path: Path) -> Iterator[None]:
    """Turn SQLite's errors, such as a full disk, into ones that name the store."""
    try:
        yield
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", None) == "SQLITE_NOTADB":
            raise _not_a_store(path) from error
        raise StoreError(f"Cannot use the store {path}: {error}.") from error
