"""The memory budget: work that would pass it is planned differently, or refused before it starts."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hinsearch.errors import QueryError, TooLargeError

UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}


def parse_size(size: str | int) -> int:
    """Read a number of bytes, such as `500MB` or `2G`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([KMGT]?)(?:I?B)?", str(size).strip().upper())
    if not match:
        raise QueryError(f"Cannot read the size {size!r}. Write it like 500MB or 4GB.")
    return int(float(match[1]) * UNITS[match[2]])


def format_size(size: float) -> str:
    unit = max((unit for unit in UNITS if UNITS[unit] <= max(size, 1)), key=UNITS.__getitem__)
    return f"{size / UNITS[unit]:,.1f} {unit}B"


def budget(chosen: str | int | None = None) -> int:
    """Bytes that one piece of work may hold: `chosen`, else `HINSEARCH_MEMORY`, else half of what there is."""
    if chosen is None:
        chosen = os.environ.get("HINSEARCH_MEMORY") or None
    if chosen is not None:
        return parse_size(chosen)
    import psutil

    return min([psutil.virtual_memory().total, *container_limits()]) // 2


def container_limits(root: Path = Path("/")) -> Iterator[int]:
    """The memory limits of this process's Linux control group, and of the groups above it."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text("utf-8").splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            # Version 2 names no controller. In a container, the process's own group is mounted as the top one.
            folder, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
            own = Path(group.lstrip("/"))
            for level in (own, *own.parents):
                with suppress(OSError, ValueError):
                    yield int((root / "sys/fs/cgroup" / folder / level / name).read_bytes())


def require(needed: float, work: str, hint: str, allowed: int | None = None) -> None:
    """Refuse `work` if its `needed` bytes pass the budget."""
    allowed = budget(allowed)
    if needed > allowed:
        raise TooLargeError(
            f"{work} needs about {format_size(needed)} of memory, and the budget is {format_size(allowed)}. "
            f"{hint}, or raise the budget with `memory=` or HINSEARCH_MEMORY."
        )
