"""Plugins, found by entry points and imported only when they are asked for, and the versions of their code."""

import hashlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hinsearch.errors import HinsearchError, QueryError, unknown

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


@cache
def installed(kind: str) -> "dict[str, EntryPoint]":
    """The plugins of one kind, `measure` or `aligner`, by name."""
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=f"hinsearch.{kind}s")}


def load(kind: str, name: str) -> Any:
    entry = installed(kind).get(name.lower())
    if entry is None:
        raise QueryError(unknown(kind, name, installed(kind)))
    try:
        return entry.load()
    except HinsearchError:
        raise
    except Exception as error:
        raise HinsearchError(f"The {kind} {name!r} is installed, but {entry.value} failed to load: {error}") from error


def version(kind: str, name: str) -> str:
    """Differs after an upgrade or an edit of a plugin's package."""
    entry = installed(kind)[name]
    return f"{entry.value} {entry.dist and entry.dist.version} {code_version(entry.module.partition('.')[0])}"


@cache
def code_version(package: str) -> str:
    """A hash of all the source of a top-level package or module, which is not imported for it."""
    hashed = hashlib.blake2b(digest_size=16)
    if spec := find_spec(package):
        files = [file for folder in spec.submodule_search_locations or () for file in Path(folder).rglob("*.py")]
        for file in sorted(files) or [Path(spec.origin or "")]:
            with suppress(OSError):
                hashed.update(file.read_bytes())
    return hashed.hexdigest()
