"""Write a new store or change one, so that all of it happens or none."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from sqlite_utils import Database

from hinsearch.errors import StoreError
from hinsearch.store.batches import Advance
from hinsearch.store.contents import Contents
from hinsearch.store.layout import APPLICATION_ID, FORMAT, LOCK_WAIT_SECONDS, connect, ignoring_corruption, store_errors
from hinsearch.store.writing.tables import create_catalogues, create_relation, create_type
from hinsearch.store.writing.triggers import mark_checked, repair, start_epoch
from hinsearch.support.files import drafted, publish_new
from hinsearch.support.progress import working

# Readers are shut out only once a change has outgrown this, or commits.
PAGE_CACHE_KB = 200_000


@contextmanager
def transaction(path: Path, keep: bool = True) -> Iterator[Database]:
    """An existing store, locked against other writers. All that the block does is kept, or none of it."""
    with store_errors(path), closing(connect(path)) as connection:
        database = Database(connection, execute_plugins=False)
        begin_writing(connection)
        connection.execute(f"PRAGMA cache_size = -{PAGE_CACHE_KB}")
        repair(database)
        yield database
        if keep:
            mark_checked(connection)
            connection.commit()


def begin_writing(connection: sqlite3.Connection) -> None:
    """Wait for other writers in short spells, because Ctrl-C cannot interrupt SQLite's own wait."""
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    connection.execute("PRAGMA busy_timeout = 200")
    with working("Waiting for another writer"):
        while not connection.in_transaction:
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
    connection.execute(f"PRAGMA busy_timeout = {LOCK_WAIT_SECONDS * 1000}")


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
            hint = "Use `replace=True` to rebuild it, or `hinsearch add` to extend it."
            raise StoreError(f"{path} already exists. {hint}")


def write_store(path: Path, contents: Contents, replace: bool) -> None:
    """Build the store under a temporary name, so that a failure leaves `path` as it was."""
    with (
        store_errors(path),
        working("Writing the store", contents.rows) as advance,
        drafted(path.resolve(), partial(_publish, replace=replace)) as draft,
        closing(sqlite3.connect(draft)) as connection,
    ):
        _fill(Database(connection, execute_plugins=False), contents, advance)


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


def _copy_over(draft: Path, path: Path) -> None:
    """Replace a store in one transaction.

    Renaming would leave other processes with the old file, whose locks no longer guard the journal of that name.
    """
    with closing(sqlite3.connect(draft)) as new, closing(connect(path)) as old, ignoring_corruption(old):
        begin_writing(old)
        old.rollback()
        new.backup(old)


def _fill(database: Database, contents: Contents, advance: Advance) -> None:
    # The draft is thrown away on any failure, so it needs no journal.
    pragmas = {"application_id": APPLICATION_ID, "user_version": FORMAT, "journal_mode": "OFF", "synchronous": "OFF"}
    for name, value in pragmas.items():
        database.execute(f"PRAGMA {name} = {value}")
    with database.atomic():
        create_catalogues(database)
        start_epoch(database)
        for kind, nodes in contents.nodes.items():
            create_type(database, kind, nodes, advance)
        for relation, edges in contents.edges.items():
            create_relation(database, relation, edges.as_table(), advance)
        for attachment in contents.attachments:
            attachment.save(database)
        mark_checked(database.conn)
