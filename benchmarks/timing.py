"""Clocks, and Markdown tables of what they read."""

import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    """As in timeit, without garbage collection, whose pauses follow the benchmark's own objects."""
    gc.disable()
    try:
        start = time.perf_counter()
        result = work(*arguments, **options)
        return time.perf_counter() - start, result
    finally:
        gc.enable()


# A child's peak memory starts from its parent's, so a small process starts the measured one.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def timed_process(*arguments: object, environment: Mapping[str, str] | None = None) -> tuple[float, float]:
    """The seconds and the peak bytes of `python ARGUMENTS`, on Linux."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    run = subprocess.run(
        command, env={**os.environ, **(environment or {})}, capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stderr
    seconds, peak = map(float, run.stdout.split())
    return seconds, peak


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
