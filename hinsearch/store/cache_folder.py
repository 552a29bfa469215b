"""Where the cache lies, and what leaves it. Each store has a folder there, with a file that holds the store's path."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from hinsearch.errors import HinsearchError
from hinsearch.results import Table
from hinsearch.support.files import FilePath
from hinsearch.support.memory import format_size, parse_size

FOLDER = ".hinstore"
OWNER = "store-path"
ENTRY = ".hincache"
RECEIPT = ".hinchecked"
DRAFT = ".hindraft"
JOURNAL = "journal.json"
# An entry that was made from the names, attributes or vectors of nodes has their type's tag in its file's name.
TAG = re.compile("#[0-9a-f]{8}")
SEVERAL_TYPES = "#00000000"
MAX_ENTRIES = 20_000
ABANDONED_AFTER_SECONDS = 3600


class CachedStore(NamedTuple):
    """What the cache holds of one store, and in which folder."""

    store: str
    entries: int
    bytes: int
    folder: str


def cache(store: FilePath | None = None, *, clear: bool = False) -> Table[CachedStore]:
    """Show what the cache holds of each store, or clear it. The entries of stores that are gone are deleted.

    Parameters
    ----------
    store
        Only this store. By default all.
    clear
        Delete the entries. Queries build them again as they need them.

    Returns
    -------
    Table
        A row for each store that had entries, with their number and size.

    Raises
    ------
    HinsearchError
        Entries could not be deleted.

    Examples
    --------
    >>> _ = hinsearch.cache("demo.hin", clear=True)
    >>> len(hinsearch.cache("demo.hin"))
    0
    """
    gone = drop_orphans() + _drop_loose_entries()
    notes = [f"Deleted {format_size(gone)} that belonged to no store that still exists."] if gone else []
    folders = _folders() if store is None else [folder_of(Path(store))]
    rows = [
        CachedStore(str(_owner(folder)), len(sizes), sum(sizes), str(folder))
        for folder in folders
        if (sizes := _sizes(folder))
    ]
    total = format_size(sum(row.bytes for row in rows))
    if clear:
        for folder in folders:
            _delete(folder)
        if kept := next(filter(_sizes, folders), None):
            raise HinsearchError(f"Cannot delete the entries in {kept}. Check its permissions, and stop other queries.")
    notes.append(
        f"Deleted {total}." if clear else f"These entries take {total}. The cache may take {format_size(size_limit())}."
    )
    return Table(CachedStore._fields, sorted(rows, key=lambda row: -row.bytes), notes)


def root() -> Path:
    """A user without a home gets a place where nothing can be written, so that entries stay in memory."""
    if chosen := os.environ.get("HINSEARCH_CACHE"):
        return Path(chosen)
    with suppress(RuntimeError):
        if (folder := platformdirs.user_cache_path("hinsearch")).is_absolute():
            return folder
    return Path(os.devnull)


def size_limit() -> int:
    return parse_size(os.environ.get("HINSEARCH_CACHE_SIZE") or "20GB")


def folder_of(store: Path) -> Path:
    return root() / (hashlib.blake2b(os.fsencode(store.resolve()), digest_size=16).hexdigest() + FOLDER)


def make_folder(folder: Path, store: Path) -> None:
    """Entries hold the names of nodes, so only their owner may read them."""
    if not (folder / OWNER).exists():
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        drop_orphans()
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / OWNER).write_bytes(os.fsencode(store.resolve()))


def clear_store(store: Path) -> None:
    _delete(folder_of(store))


def tag_of(kind: str) -> str:
    return "#" + hashlib.blake2b(kind.encode(), digest_size=4).hexdigest()


def forget(store: Path, kinds: Iterable[str]) -> bool:
    """Delete all entries that may describe nodes of some types, under any name of the store. Says if that worked."""
    drop_orphans()
    _drop_loose_entries()
    tags = [SEVERAL_TYPES, *map(tag_of, kinds)]
    files = [file for file in _files(folder_of(store), ENTRY, RECEIPT, DRAFT) if any(tag in file.name for tag in tags)]
    for file in files:
        with suppress(OSError):
            file.unlink()
    return not any(file.exists() for file in files)


def drop_orphans() -> int:
    """Delete the folders of stores that are gone, and count their bytes."""
    orphans = [folder for folder in _folders() if not os.path.isfile(_owner(folder))]  # noqa: PTH113 - it never raises
    size = sum(sum(_sizes(folder)) for folder in orphans)
    for folder in orphans:
        _delete(folder)
    return size


def _drop_loose_entries() -> int:
    """Release 0.1 kept the entries of all stores in one folder, where none can be traced to its store."""
    size = sum(_sizes(root()))
    for file in _files(root(), ENTRY, RECEIPT, DRAFT):
        with suppress(OSError):
            file.unlink()
    return size


def charge(size: int, limit: int) -> float:
    """A small entry counts for more than its size, which bounds the number of files."""
    return max(size, limit / MAX_ENTRIES)


def make_room(size: int, limit: int) -> None:
    """Evict the entries that were used longest ago. A process that has one mapped keeps it."""
    drop_orphans()
    entries = []
    for file in (file for folder in [root(), *_folders()] for file in _files(folder, ENTRY, DRAFT)):
        with suppress(OSError):
            status = file.stat()
            if file.suffix == ENTRY:
                receipt = file.with_suffix(RECEIPT)
                entries.append(((receipt.stat() if receipt.exists() else status).st_mtime, status.st_size, file))
            elif time.time() - status.st_mtime > ABANDONED_AFTER_SECONDS:
                file.unlink()
    room = 0.9 * limit - size
    for _, entry_size, file in sorted(entries, reverse=True):
        room -= charge(entry_size, limit)
        if room < 0:
            file.unlink(missing_ok=True)
            file.with_suffix(RECEIPT).unlink(missing_ok=True)


def _files(folder: Path, *suffixes: str) -> Iterator[Path]:
    with suppress(OSError):
        yield from (file for file in folder.iterdir() if file.suffix in suffixes)


def _folders() -> list[Path]:
    return list(_files(root(), FOLDER))


def _owner(folder: Path) -> str:
    try:
        return os.fsdecode((folder / OWNER).read_bytes())
    except OSError:
        return ""


def _sizes(folder: Path) -> list[int]:
    sizes = []
    for file in _files(folder, ENTRY, DRAFT):
        with suppress(OSError):
            sizes.append(file.stat().st_size)
    return sizes


def _delete(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
