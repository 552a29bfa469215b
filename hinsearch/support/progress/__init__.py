"""Progress bars on standard error. They appear only on a terminal, and only for work that has taken a moment."""

import os
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from hinsearch.support.progress.bars import Bars

Item = TypeVar("Item")

_first_use = threading.Lock()
_wanted = ContextVar("progress", default=True)


@contextmanager
def no_progress() -> Iterator[None]:
    """Show no progress bars within a block. `HINSEARCH_PROGRESS=0` switches them off for a whole process.

    Examples
    --------
    >>> with hinsearch.no_progress():
    ...     pairs = graph.join("APA")
    """
    token = _wanted.set(False)
    try:
        yield
    finally:
        _wanted.reset(token)


@contextmanager
def working(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show a bar while the block runs, and yield the function that advances it. Without `total` the bar pulses.

    Blocks may nest, and each gets a line of its own.
    """
    if not (_wanted.get() and sys.stderr.isatty()) or os.environ.get("HINSEARCH_PROGRESS") == "0":
        yield lambda amount: None
        return
    with _first_use:
        bars = _bars()
    with bars.shown(description, total) as task:
        yield lambda amount: bars.advance(task, amount)


def track(items: Collection[Item], description: str) -> Iterator[Item]:
    """Yield `items` under a progress bar."""
    with working(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)


@cache
def _bars() -> "Bars":
    from hinsearch.support.progress.bars import Bars

    return Bars()
