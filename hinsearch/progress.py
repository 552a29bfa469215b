"""Progress bars on standard error. They appear only on a terminal, and only once the work has taken a moment."""

import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

QUIET_SECONDS = 0.4
_one_bar_at_a_time = threading.Lock()


@contextmanager
def working(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show a bar while the block runs, and yield the function that advances it. Without `total` the bar pulses."""
    if not sys.stderr.isatty() or not _one_bar_at_a_time.acquire(blocking=False):
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(escape(description), total=total)
    delayed_start = threading.Timer(QUIET_SECONDS, bar.start)
    delayed_start.start()
    try:
        yield lambda amount: bar.advance(task, amount)
    finally:
        delayed_start.cancel()
        delayed_start.join()
        bar.stop()
        _one_bar_at_a_time.release()


def track(items: Collection[Item], description: str) -> Iterator[Item]:
    """Yield `items` under a progress bar."""
    with working(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
