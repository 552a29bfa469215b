"""How a store is laid out and opened. docs/store.md describes the format."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from urllib.parse import quote

from hinsearch.errors import StoreError
from hinsearch.model.schema import Schema

APPLICATION_ID = int.from_bytes(b"HINS")
FORMAT = 1
TYPES = "hin_types"
RELATIONS = "hin_relations"
# These tables are made when they are first needed.
VECTORS = "hin_vectors"
CHECKED = "hin_checked"
REPLACED = "hin_replaced"
# Where the tables with each prefix are listed and stamped.
CATALOGUES = {"node": TYPES, "edge": RELATIONS, "vector": VECTORS}
KEY = "_key"
ENDS = ("source", "target")
EVENTS = ("insert", "update", "delete")
LOCK_WAIT_SECONDS = 600
REBUILD = (
    "Restore a backup with `hinsearch copy BACKUP STORE --replace`, or build it again with `hinsearch load --replace`."
)
# By the start of SQLite's name for the error. The first that fits is given.
HINTS = {
    "SQLITE_CORRUPT": f"The file is damaged, as by copying another over it after a write was killed. {REBUILD}",
    "SQLITE_FULL": "Make room on its disk and in the temporary folder, and try again.",
    "SQLITE_IOERR": "Check that its disk has room and works, and try again.",
    "SQLITE_BUSY": "Another program keeps it locked. Try again when that has finished.",
    "SQLITE_READONLY_ROLLBACK": "A write was cut short. Open it once as a user who may write to it and its folder.",
    "SQLITE_READONLY": "A change needs the right to write to the file and its folder.",
    "SQLITE_CANTOPEN": "Check the permissions of the file and its folder.",
}


def node_table(kind: str) -> str:
    return f"node_{kind}"


def edge_table(relation: str) -> str:
    return f"edge_{relation}"


def vector_table(kind: str) -> str:
    return f"vector_{kind}"


def edge_columns(weighted: bool) -> list[str]:
    return [*ENDS, "weight"] if weighted else list(ENDS)


def all_tables(schema: Schema) -> list[str]:
    return [*map(node_table, schema.types), *map(edge_table, schema.relations)]


def stamp_trigger(table: str, event: str) -> str:
    return f"stamp_{event}_{table}"


# How the names of our triggers begin.
OUR_TRIGGERS = (
    *(stamp_trigger(f"{prefix}_", event) for prefix in CATALOGUES for event in EVENTS),
    *("cascade_source_edge_", "cascade_target_edge_", "cascade_node_vector_", "note_key_node_", "keep_key_node_"),
)


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def has_table(connection: sqlite3.Connection, table: str) -> bool:
    return bool(connection.execute("SELECT 1 FROM pragma_table_info(?)", [table]).fetchall())


def schema_version(connection: sqlite3.Connection) -> int:
    """SQLite raises this number whenever a table, column, index or trigger is made, altered or dropped."""
    return connection.execute("PRAGMA schema_version").fetchone()[0]


def uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so the host of a Windows share goes into the path."""
    return "file://" + quote(
        os.fsencode(path.as_posix() if path.as_posix().startswith("/") else f"/{path.as_posix()}"), safe="/:"
    )


def connect(path: Path) -> sqlite3.Connection:
    """Open an existing store, and never create one."""
    if not path.is_file():
        nearby = sorted(store.name for store in path.parent.glob("*.hin") if store.is_file())
        hint = f"Stores in that folder: {', '.join(nearby)}." if nearby else "Build one with `hinsearch load`."
        raise StoreError(f"There is no store at {path}. {hint}")
    with store_errors(path):
        # Not mode=ro: a reader must be able to roll back what a killed writer left. A read-only file still opens.
        address = f"{uri(path.resolve())}?mode=rw"
        connection = sqlite3.connect(address, timeout=LOCK_WAIT_SECONDS, uri=True, check_same_thread=False)
        try:
            _check_format(connection, path)
        except BaseException:
            connection.close()
            raise
    return connection


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    with ignoring_corruption(connection):
        application = connection.execute("PRAGMA application_id").fetchone()[0]
        version = connection.execute("PRAGMA user_version").fetchone()[0]
    # A copy that was made by way of SQL text, as by `.dump`, has lost the id.
    if application != APPLICATION_ID and (application or not has_table(connection, TYPES)):
        raise _not_a_store(path)
    if version > FORMAT:
        raise StoreError(
            f"{path} has store format {version}, and this hinsearch reads up to format {FORMAT}. Upgrade hinsearch."
        )


@contextmanager
def ignoring_corruption(connection: sqlite3.Connection) -> Iterator[None]:
    """Let a store that was cut short be recognised and replaced, which SQLite would otherwise refuse."""
    connection.execute("PRAGMA writable_schema = ON")
    yield
    connection.execute("PRAGMA writable_schema = OFF")


def _not_a_store(path: Path) -> StoreError:
    return StoreError(f"{path} is not a hinsearch store. Build one with `hinsearch load STORE SOURCE`.")


@contextmanager
def store_errors(path: Path) -> Iterator[None]:
    """Turn SQLite's errors, such as a full disk, into ones that name the store."""
    try:
        yield
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_NOTADB":
            raise _not_a_store(path) from error
        hint = next((hint for start, hint in HINTS.items() if name.startswith(start)), "")
        if str(error).startswith("no such "):
            hint = f"A part of it has been dropped. {REBUILD}"
        raise StoreError(f"Cannot use the store {path}: {error}. {hint}".rstrip()) from error
