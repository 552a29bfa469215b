"""Threads for work that releases the GIL, as numpy, scipy and our kernels do, and forks beside them."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

GIVE_WAY_SECONDS = 1


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The function's result for each item, worked out on all cores."""
    if len(items) < 2:
        return [function(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, items))


class _ForkGuard:
    """A fork waits until no other thread is inside a `with` block of this.

    The child has only the thread that forked. It would wait for ever for any lock that another held: ours, SQLite's,
    numba's, or that of an import.
    """

    def __init__(self) -> None:
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._close, after_in_parent=self._open, after_in_child=self._open_in_child)

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._waiting_forks = 0
        # A thread is here once for each block that it is in.
        self._inside: list[int] = []

    def __enter__(self) -> None:
        thread = threading.get_ident()
        with self._lock:
            if self._waiting_forks and thread not in self._inside:
                # Not for long, because the fork may be waiting for a query that waits for this thread.
                self._changed.wait_for(lambda: not self._waiting_forks, GIVE_WAY_SECONDS)
            self._inside.append(thread)

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._inside.remove(threading.get_ident())
            if self._waiting_forks:
                self._changed.notify_all()

    def _close(self) -> None:
        self._lock.acquire()
        self._waiting_forks += 1
        self._changed.wait_for(lambda: set(self._inside) <= {threading.get_ident()})

    def _open(self) -> None:
        self._waiting_forks -= 1
        self._changed.notify_all()
        self._lock.release()

    def _open_in_child(self) -> None:
        depth = len(self._inside)
        self._reset()
        self._inside += [threading.get_ident()] * depth


no_fork = _ForkGuard()
