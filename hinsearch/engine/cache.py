"""A disposable cache of arrays on disk, read by memory mapping.

An entry's key names everything that it was derived from, versions of the store's tables included, so an entry is
never stale: after a change it is no longer asked for, and in time it is evicted.
"""

import hashlib
import json
import mmap
import os
import random
import secrets
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import numpy as np
import platformdirs
from numpy.typing import NDArray

from hinsearch.support.memory import parse_size

Arrays = dict[str, NDArray[Any]]
Value = TypeVar("Value")

# Raise this when the meaning of any entry changes.
VERSION = 9
ALIGNMENT = 64
MAX_ENTRIES = 20_000
# Each mapping holds a file open, so small entries are read instead.
MIN_MAPPED_BYTES = 2**20
ABANDONED_AFTER_SECONDS = 3600


class Memo(dict[Hashable, Any]):
    """The values most recently built. Threads that want the same one wait for the first to build it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._building: dict[Hashable, threading.RLock] = {}

    def built(self, key: Hashable, build: Callable[..., Value], *arguments: Any) -> Value:
        if (value := self.get(key)) is not None:
            return value
        try:
            with self._building.setdefault(key, threading.RLock()):
                if (value := self.get(key)) is None:
                    value = self[key] = build(*arguments)
        finally:
            self._building.pop(key, None)
        for oldest in list(self)[: -self._size]:
            self.pop(oldest, None)
        return value


class Cache:
    def __init__(self, preload: bool = False) -> None:
        """With `preload`, entries are paged in whole when they are opened, so that no later query waits for a page."""
        self._preload = preload
        self.folder = Path(os.environ.get("HINSEARCH_CACHE") or platformdirs.user_cache_dir("hinsearch"))
        self.limit = parse_size(os.environ.get("HINSEARCH_CACHE_SIZE") or "20GB")
        self._open = Memo(200)

    def arrays(self, key: str, build: Callable[[], Arrays]) -> Arrays:
        """The read-only arrays kept under `key`, which `build` makes if they are missing or damaged."""
        return self._open.built(key, self._read_or_build, key, build)

    def array(self, key: str, build: Callable[[], Any]) -> NDArray[Any]:
        return self.arrays(key, lambda: {"value": np.asarray(build())})["value"]

    def _read_or_build(self, key: str, build: Callable[[], Arrays]) -> Arrays:
        path = self.folder / f"{digest(VERSION, key)}.hincache"
        if (kept := _read(path, self._preload)) is not None:
            return kept
        built = {name: np.require(array, requirements="C").view() for name, array in build().items()}
        for array in built.values():
            array.flags.writeable = False
        # Without room or the right to write, the arrays serve this process from memory.
        with suppress(OSError):
            self._write(path, built)
        return _read(path, self._preload) or built

    def _write(self, path: Path, arrays: Arrays) -> None:
        layout = {}
        size = 0
        body: list[bytes | memoryview] = []
        for name, array in arrays.items():
            layout[name] = (array.dtype.str, array.shape, size)
            body += [array.data, bytes(_padding(array.nbytes))]
            size += array.nbytes + _padding(array.nbytes)
        if size > self.limit:
            return
        # Entries hold the names of nodes, so only their owner may read them.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Listing the folder is slow, so it is done at random, about once for each 200th of the limit that is written.
        if random.SystemRandom().random() < 200 * self._charge(size) / self.limit:
            self._make_room(size)
        checksum = reduce(lambda so_far, part: crc32(part, so_far), body, 0)
        header = json.dumps({"checksum": checksum, "arrays": layout}).encode() + b"\n"
        draft = path.with_suffix(f".{secrets.token_hex(4)}.hindraft")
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

    def _charge(self, size: int) -> float:
        return max(size, self.limit / MAX_ENTRIES)

    def _make_room(self, size: int) -> None:
        """Evict the entries that were used longest ago. A process that has one mapped keeps it."""
        entries = []
        for entry in os.scandir(self.folder):
            with suppress(OSError):
                status = entry.stat()
                if entry.name.endswith(".hincache"):
                    entries.append((_last_use(Path(entry.path)), status.st_size, Path(entry.path)))
                elif entry.name.endswith(".hindraft") and time.time() - status.st_ctime > ABANDONED_AFTER_SECONDS:
                    Path(entry.path).unlink()
        room = 0.9 * self.limit - size
        for _, entry_size, path in sorted(entries, reverse=True):
            room -= self._charge(entry_size)
            if room < 0:
                path.unlink(missing_ok=True)
                _receipt(path).unlink(missing_ok=True)


def digest(*parts: object) -> str:
    """A short key that stands for all of `parts`."""
    hashed = hashlib.blake2b(digest_size=16)
    for part in parts:
        hashed.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
        hashed.update(b"\0")
    return hashed.hexdigest()


def _padding(size: int) -> int:
    return -size % ALIGNMENT


def _receipt(entry: Path) -> Path:
    return entry.with_suffix(".hinchecked")


def _last_use(entry: Path) -> float:
    return (_receipt(entry) if _receipt(entry).exists() else entry).stat().st_mtime


def _read(path: Path, preload: bool) -> Arrays | None:
    """The entry's arrays, or None if it is missing or damaged."""
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            mapped = status.st_size >= MIN_MAPPED_BYTES
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mapped else file.read()
        end = content.find(b"\n") + 1
        header = json.loads(content[:end])
        body = memoryview(content)[end + _padding(end) :]
        # A large entry's checksum is tested once. A receipt then vouches for it, until anything touches the file.
        receipt = _receipt(path)
        version = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode()
        vouched = mapped and receipt.exists() and receipt.read_bytes() == version
        if not vouched and crc32(body) != header["checksum"]:
            return None
        if vouched and preload:
            np.frombuffer(body, np.uint8)[:: mmap.PAGESIZE].max()
        with suppress(OSError):
            if mapped and not vouched:
                receipt.write_bytes(version)
            os.utime(receipt if mapped else path)
        return {name: np.ndarray(shape, dtype, body, at) for name, (dtype, shape, at) in header["arrays"].items()}
    except (OSError, ValueError, KeyError, TypeError):
        return None
