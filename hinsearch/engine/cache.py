"""A disposable cache of arrays on disk, read by memory mapping.

An entry's key names everything that it was derived from, including the versions of the store's tables and of the code.
So an entry is never stale. Its file is named after the key without the versions, so a new version replaces the old.
"""

import hashlib
import json
import mmap
import os
import random
import re
import secrets
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from hinsearch.errors import StoreError
from hinsearch.store import cache_folder
from hinsearch.store.layout import node_table
from hinsearch.store.reading import Snapshot
from hinsearch.support.plugins import code_version
from hinsearch.support.threads import no_fork

Arrays = dict[str, NDArray[Any]]
Value = TypeVar("Value")

ALIGNMENT = 64
# Each mapping holds a file open, so small entries are read instead.
MIN_MAPPED_BYTES = 2**20
# A key is a name, perhaps the tag of the type whose nodes it has read, and a version: `9f…#a1…@07…`.
VERSION = re.compile("@[0-9a-f]{32}")


class Memo(dict[Hashable, Any]):
    """The values most recently built. Threads that want the same one wait for the first to build it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._building: dict[Hashable, threading.RLock] = {}

    def built(self, key: Hashable, build: Callable[..., Value], *arguments: Any) -> Value:
        if (value := self.get(key)) is not None:
            return value
        try:
            with no_fork, self._building.setdefault(key, threading.RLock()):
                if (value := self.get(key)) is None:
                    value = self[key] = build(*arguments)
        finally:
            self._building.pop(key, None)
        for oldest in list(self)[: -self._size] if len(self) > self._size else ():
            self.pop(oldest, None)
        return value


class Cache:
    """The entries for one snapshot of a store."""

    def __init__(self, snapshot: Snapshot, preload: bool = False) -> None:
        """With `preload`, entries are paged in whole when they are opened, so that no later query waits for a page."""
        self._snapshot = snapshot
        self._preload = preload
        self._folder = cache_folder.folder_of(snapshot.store.path)
        self._limit = cache_folder.size_limit()
        self._open = Memo(200)
        self._opened_bytes = 0
        self._bytes_when_asked = 0
        # The part of every key that the versions of tables leave out.
        self.version = digest(code_version("hinsearch"), snapshot.epoch)

    def has_outgrown(self, limit: Callable[[], float]) -> bool:
        """Whether the last query added to the entries of earlier ones, and took their size past a limit."""
        before = self._bytes_when_asked
        self._bytes_when_asked = self._opened_bytes
        return 0 < before < self._opened_bytes and self._opened_bytes > limit()

    def arrays(self, key: str, build: Callable[[], Arrays]) -> Arrays:
        """The read-only arrays kept under `key`, which `build` makes if they are missing or damaged."""
        return self._open.built(key, self._read_or_build, key, build)

    def array(self, key: str, build: Callable[[], Any]) -> NDArray[Any]:
        return self.arrays(key, lambda: {"value": np.asarray(build())})["value"]

    def in_memory(self, key: Hashable, build: Callable[[], Value]) -> Value:
        """A value that is quicker to build again than to write."""
        return self._open.built(("in memory", key), build)

    def has(self, key: str) -> bool:
        with suppress(OSError, ValueError, KeyError, TypeError), self._path(key).open("rb") as file:
            return bool(json.loads(file.readline())["version"] == digest(self.version, key))
        return False

    def _path(self, key: str) -> Path:
        return self._folder / (VERSION.sub("", key) + cache_folder.ENTRY)

    def _read_or_build(self, key: str, build: Callable[[], Arrays]) -> Arrays:
        path, version = self._path(key), digest(self.version, key)
        arrays = _read(path, version, self._preload)
        if arrays is None:
            arrays = self._build(path, version, build)
        self._opened_bytes += sum(array.nbytes for array in arrays.values())
        return arrays

    def _build(self, path: Path, version: str, build: Callable[[], Arrays]) -> Arrays:
        built = read_only(build())
        # Without room or the right to write, the arrays serve this process from memory.
        with suppress(OSError):
            self._write(path, version, built)
            # `remove` may just have cleared the folder, and the entry may hold the names that it removed.
            if self._nodes_have_changed():
                path.unlink()
        return _read(path, version, self._preload) or built

    def _nodes_have_changed(self) -> bool:
        then = self._snapshot
        try:
            now = then.store.snapshot()
        except StoreError:
            return True
        tables = map(node_table, then.schema.types)
        return now is not then and any(now.versions.get(table, "") != then.versions[table] for table in tables)

    def _write(self, path: Path, version: str, arrays: Arrays) -> None:
        layout = {}
        size = 0
        body: list[bytes | memoryview] = []
        for name, array in arrays.items():
            layout[name] = (array.dtype.str, array.shape, size)
            body += [array.data, bytes(_padding(array.nbytes))]
            size += array.nbytes + _padding(array.nbytes)
        if size > self._limit:
            return
        cache_folder.make_folder(self._folder, self._snapshot.store.path)
        # Listing the folder is slow, so it is done at random, about once for each 200th of the limit that is written.
        if random.SystemRandom().random() < 200 * cache_folder.charge(size, self._limit) / self._limit:
            cache_folder.make_room(size, self._limit)
        checksum = reduce(lambda so_far, part: crc32(part, so_far), body, 0)
        header = json.dumps({"version": version, "checksum": checksum, "arrays": layout}).encode() + b"\n"
        draft = path.with_suffix(f".{secrets.token_hex(4)}{cache_folder.DRAFT}")
        try:
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                file.writelines([header, bytes(_padding(len(header))), *body])
                if file.tell() >= MIN_MAPPED_BYTES:
                    # After a power cut, a receipt must not vouch for contents that never reached the disk.
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def read_only(arrays: Arrays) -> Arrays:
    views = {name: np.require(array, requirements="C").view() for name, array in arrays.items()}
    for array in views.values():
        array.flags.writeable = False
    return views


def cache_key(*parts: object) -> str:
    """The key of what is derived from `parts`, which may hold other keys."""
    text = repr([digest(part) if isinstance(part, np.ndarray) else part for part in parts])
    tags = set(cache_folder.TAG.findall(text))
    tag = cache_folder.SEVERAL_TYPES if len(tags) > 1 else "".join(tags)
    return f"{digest(VERSION.sub('', text))}{tag}@{digest(text)}"


def versioned(name: str, *version: object) -> str:
    """A part of a key. Entries that differ only in its version replace each other."""
    return f"{name}@{digest(*version)}"


def digest(*parts: object) -> str:
    """A short text that stands for all of `parts`."""
    hashed = hashlib.blake2b(digest_size=16)
    for part in parts:
        hashed.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
        hashed.update(b"\0")
    return hashed.hexdigest()


def _padding(size: int) -> int:
    return -size % ALIGNMENT


def _read(path: Path, version: str, preload: bool) -> Arrays | None:
    """The entry's arrays, or None if it is missing, damaged or of another version."""
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            mapped = status.st_size >= MIN_MAPPED_BYTES
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mapped else file.read()
        end = content.find(b"\n") + 1
        header = json.loads(content[:end])
        if header["version"] != version:
            return None
        body = memoryview(content)[end + _padding(end) :]
        # A large entry's checksum is tested once. A receipt then vouches for it, until anything touches the file.
        receipt = path.with_suffix(cache_folder.RECEIPT)
        state = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode()
        vouched = mapped and receipt.exists() and receipt.read_bytes() == state
        if not vouched and crc32(body) != header["checksum"]:
            return None
        if vouched and preload:
            np.frombuffer(body, np.uint8)[:: mmap.PAGESIZE].max()
        with suppress(OSError):
            if mapped and not vouched:
                receipt.write_bytes(state)
            os.utime(receipt if mapped else path)
        return {name: np.ndarray(shape, dtype, body, at) for name, (dtype, shape, at) in header["arrays"].items()}
    except (OSError, ValueError, KeyError, TypeError):
        return None
