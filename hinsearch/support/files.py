"""Write a file so that it appears whole or not at all."""

import os
import platform
import re
import secrets
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol, runtime_checkable
from zlib import crc32

from hinsearch.errors import HinsearchError, QueryError

FilePath = str | os.PathLike[str]


@runtime_checkable
class Frame(Protocol):
    """A table in memory, which may stand for a file: a pandas frame or an Arrow table."""

    @property
    def columns(self) -> Any: ...
    @property
    def shape(self) -> Any: ...


def check_output(path: Path, suffixes: Collection[str], store: Path | None = None) -> None:
    """Refuse, before any work is done, a file that could not be written or that would take the store's place."""
    if path.suffix.lower() not in suffixes:
        raise QueryError(f"Cannot tell the format of {path}. End its name with {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise QueryError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.is_dir() or (store and path.exists() and path.samefile(store)):
        raise QueryError(f"Cannot write {path}: it is a folder, or the store itself.")


@contextmanager
def drafted(
    path: Path, publish: Callable[[Path, Path], object] = Path.replace, like: Path | None = None, swept: bool = False
) -> Iterator[Path]:
    """A temporary file beside `path`. What the block writes there is published if the block ends well.

    It gets the permissions of the file that it replaces or, where there is none, of the file `like`.
    `swept` says that `delete_abandoned` has been called already, as it is once for a folder of many files.
    """
    draft = path.with_name(f".{path.name}.{_machine()}-{os.getpid()}-{secrets.token_hex(4)}.tmp")
    try:
        if not swept:
            delete_abandoned(path.parent, {path.name})
        model = path if path.exists() else like
        status = model.stat() if model else None
        draft.touch(0o600 if status else 0o666, exist_ok=False)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if status:
            _copy_permissions(status, draft)
        publish(draft, path)
    except OSError as error:
        raise HinsearchError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _copy_permissions(status: os.stat_result, draft: Path) -> None:
    mode = stat.S_IMODE(status.st_mode)
    if draft.stat().st_gid != status.st_gid:
        try:
            os.chown(draft, -1, status.st_gid)
        except OSError:
            # What one group was allowed must not pass to another.
            mode &= ~stat.S_IRWXG
    # Some file systems have no permissions. Only root may give a file to another user.
    with suppress(OSError):
        draft.chmod(mode)
        if draft.stat().st_uid != status.st_uid:
            os.chown(draft, status.st_uid, -1)


def _machine() -> str:
    return f"{crc32(platform.node().encode()):08x}"


def delete_abandoned(folder: Path, names: Collection[str]) -> None:
    """Delete the drafts of some files whose writers were killed. A draft's name holds its machine and process."""
    import psutil

    pattern = re.compile(rf"\.(?P<name>.+)\.{_machine()}-(?P<process>\d+)-\w+\.tmp", re.DOTALL)
    for draft in folder.glob(".*.tmp"):
        if (parts := pattern.fullmatch(draft.name)) and parts["name"] in names:
            with suppress(OSError, OverflowError):
                if not psutil.pid_exists(int(parts["process"])):
                    draft.unlink()


def publish_new(draft: Path, path: Path) -> None:
    """Give a draft its name, or raise FileExistsError. Of two processes that want one name, only one gets it."""
    try:
        path.hardlink_to(draft)
    except OSError:
        # Where a file system has no hard links, an empty file claims the name.
        path.touch(exist_ok=False)
        draft.replace(path)
