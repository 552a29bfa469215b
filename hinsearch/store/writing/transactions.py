"""Write a new store or change one, so that all of it happens or none."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sqlite_utils import Database

from hinsearch.errors import StoreError
from hinsearch.results import Table
from hinsearch.store import cache_folder
from hinsearch.store.batches import Advance
from hinsearch.store.contents import Contents
from hinsearch.store.layout import (
    APPLICATION_ID,
    FORMAT,
    LOCK_WAIT_SECONDS,
    REBUILD,
    connect,
    ignoring_corruption,
    schema_version,
    store_errors,
)
from hinsearch.store.reading import read_catalogues, read_schema, read_versions
from hinsearch.store.writing.tables import create_all
from hinsearch.store.writing.triggers import keep_checked, mark_checked, repair, start_epoch
from hinsearch.support.files import FilePath, drafted, publish_new
from hinsearch.support.progress import working
from hinsearch.support.threads import cores, no_fork

# Readers are shut out only once a change has outgrown this, or commits.
PAGE_CACHE_KB = 200_000
LOCK_SPELL_SECONDS = 0.1


@contextmanager
def transaction(path: Path, keep: bool = True) -> Iterator[Database]:
    """An existing store, locked against other writers. All that the block does is kept, or none of it."""
    with no_fork, store_errors(path), closing(connect(path)) as connection:
        database = Database(connection, execute_plugins=False)
        begin_writing(connection)
        connection.execute(f"PRAGMA cache_size = -{PAGE_CACHE_KB}")
        connection.execute("PRAGMA secure_delete = ON")
        repair(database)
        yield database
        if keep:
            mark_checked(connection)
            connection.commit()


def begin_writing(connection: sqlite3.Connection) -> None:
    """Wait for other writers and for long reads, in short spells.

    Ctrl-C cannot interrupt SQLite's own wait, and a commit that waits for a reader shuts out all the other readers.
    """
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    connection.execute(f"PRAGMA busy_timeout = {LOCK_SPELL_SECONDS * 1000:.0f}")
    with working("Waiting for another program"):
        while not connection.in_transaction:
            try:
                connection.execute("BEGIN EXCLUSIVE").connection.rollback()
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
                time.sleep(2 * LOCK_SPELL_SECONDS)
    connection.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")


def compact(path: Path) -> None:
    """Write the file anew. Nothing less clears the copies of rows that SQLite leaves in the unused parts of pages."""
    with no_fork, store_errors(path), closing(connect(path)) as connection, working("Compacting the store"):
        begin_writing(connection)
        version = schema_version(connection)
        connection.rollback()
        connection.execute("VACUUM")
        keep_checked(connection, version, version + 1)
        connection.execute("PRAGMA busy_timeout = 1000")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def check_destination(path: Path, replace: bool) -> None:
    """Refuse a place where a new store must not go."""
    if not path.parent.is_dir():
        raise StoreError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.exists():
        if not path.is_file():
            raise StoreError(f"Cannot write {path}: it is not a file.")
        # Only a store is ever replaced, so swapped arguments cannot destroy a data file.
        connect(path).close()
        if not replace:
            hint = "Use `replace=True` to replace it, or `hinsearch add` to extend it."
            raise StoreError(f"{path} already exists. {hint}")


def write_store(path: Path, contents: Contents, replace: bool) -> dict[str, str | None]:
    """Build the store under a temporary name, so that a failure leaves `path` as it was. Returns its versions."""
    with (
        no_fork,
        store_errors(path),
        working("Writing the store", contents.rows) as advance,
        drafted(path.resolve(), partial(_publish, replace=replace)) as draft,
        closing(sqlite3.connect(draft)) as connection,
    ):
        _fill(Database(connection, execute_plugins=False), contents, advance)
        return read_versions(connection, read_catalogues(connection))


class Copied(NamedTuple):
    file: str
    bytes: int


def copy(source: FilePath, destination: FilePath, *, replace: bool = False) -> Table[Copied]:
    """Back up a store, or restore one from its backup.

    Unlike a copy of the file, this is safe while others use either store, and after a write to either was killed.

    Parameters
    ----------
    source, destination
        The store to copy, and the path of the copy.
    replace
        Overwrite a store at `destination`. No other kind of file is ever overwritten.

    Returns
    -------
    Table
        One row, with the copy and its size.

    Raises
    ------
    StoreError
        The source is damaged or no store, or the destination exists or cannot be written.

    Examples
    --------
    >>> hinsearch.copy("demo.hin", "backup.hin")[0].file
    'backup.hin'
    >>> hinsearch.copy("backup.hin", "demo.hin", replace=True)[0].file
    'demo.hin'
    """
    source, path = Path(source), Path(destination)
    with no_fork, closing(connect(source)) as original, working("Copying the store"):
        check_destination(path, replace)
        with (
            store_errors(path),
            drafted(path.resolve(), partial(_publish, replace=replace), like=source) as draft,
            closing(sqlite3.connect(draft)) as copied,
        ):
            copied.execute("PRAGMA journal_mode = OFF")
            with store_errors(source):
                read_schema(original)
            _copy_pages(original, copied)
            with store_errors(source):
                if copied.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    raise StoreError(f"The store {source} is damaged, so it was not copied. {REBUILD}")
    return Table(Copied._fields, [Copied(str(path), path.stat().st_size)])


def _copy_pages(source: sqlite3.Connection, destination: sqlite3.Connection) -> None:
    source.execute("BEGIN")
    version = schema_version(source)
    replaced_version = schema_version(destination)
    source.backup(destination)
    source.rollback()
    keep_checked(destination, version, replaced_version + 1)


def _publish(draft: Path, path: Path, replace: bool) -> None:
    # SQLite would apply a journal that a deleted store left behind to the new one.
    for journal in (path.with_name(f"{path.name}-{suffix}") for suffix in ("journal", "wal")):
        if journal.exists() and not path.exists():
            journal.unlink(missing_ok=True)
    try:
        publish_new(draft, path)
    except FileExistsError:
        check_destination(path, replace)
        _copy_over(draft, path)
    cache_folder.clear_store(path)


def _copy_over(draft: Path, path: Path) -> None:
    """Replace a store in one transaction.

    Renaming would leave other processes with the old file, whose locks no longer guard the journal of that name.
    """
    with closing(sqlite3.connect(draft)) as new, closing(connect(path)) as old, ignoring_corruption(old):
        begin_writing(old)
        old.rollback()
        _copy_pages(new, old)


def _fill(database: Database, contents: Contents, advance: Advance) -> None:
    # The draft is thrown away on any failure, so it needs no journal.
    pragmas = {"application_id": APPLICATION_ID, "user_version": FORMAT, "journal_mode": "OFF", "synchronous": "OFF"}
    for name, value in pragmas.items():
        database.execute(f"PRAGMA {name} = {value}")
    # SQLite sorts the ids for their index on these.
    database.execute(f"PRAGMA threads = {cores()}")
    with database.atomic():
        start_epoch(database)
        create_all(database, contents, advance)
        for attachment in contents.attachments:
            attachment.save(database)
        mark_checked(database.conn)
