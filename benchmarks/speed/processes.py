"""Whole commands, as a user waits for them: loading, first queries, and a query on a built cache."""

import csv
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.timing import duration, timed, timed_process
from hinsearch.support.memory import format_size

LOAD_HEADER = ["Rows", "hinsearch load", "Peak memory", "csv and executemany", "Peer / hinsearch"]
GROWTH_HEADER = ["Step", "Growth of time", "Growth of peak memory"]
WARM_HEADER = ["Path", "Author", "Large graph", "dblp-4area", "Ratio"]
REPEATS = 9


def load_rows(schema: Path) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        ours, peak = timed_process("-m", "hinsearch", "load", f"{folder}/graph.hin", schema)
        theirs, rows = timed(_insert_plainly, Path(folder, "peer.db"), schema.parent)
    yield [f"{rows:,}", duration(ours), format_size(peak), duration(theirs), f"{theirs / ours:.1f}×"]


def _insert_plainly(file: Path, tables: Path) -> int:
    """Copy each table's rows as text, without keys, indexes or checks."""
    with closing(sqlite3.connect(file)) as database, database:
        for table in tables.glob("*.tsv"):
            with table.open(newline="") as lines:
                reader = csv.reader(lines, delimiter="\t")
                header = next(reader)
                database.execute(f"CREATE TABLE {table.stem} ({', '.join(header)})")
                database.executemany(f"INSERT INTO {table.stem} VALUES ({', '.join('?' * len(header))})", reader)
        return database.total_changes


def growth_rows(seed: int) -> Iterator[list[str]]:
    small, large = (dict(_cold_steps(data.generated_schema(scale, seed))) for scale in (0.1, 1))
    for step, figures in large.items():
        yield [step, *(f"{growth:.1f}×" for growth in np.divide(figures, small[step]))]


def _cold_steps(schema: Path) -> Iterator[tuple[str, tuple[float, float]]]:
    with tempfile.TemporaryDirectory() as folder:
        store, cache = f"{folder}/graph.hin", {"HINSEARCH_CACHE": f"{folder}/cache"}
        similar = ["-m", "hinsearch", "similar", store, "author:1"]
        steps = {
            "`load`": ["-m", "hinsearch", "load", store, schema],
            "First query, APVPA": [*similar, "--path", "APVPA"],
            "First query on a new path, APTPA": [*similar, "--path", "APTPA"],
            "First query on APVPAPVPA, whose half does not fit": [*similar, "--path", "APVPAPVPA"],
            "The next on APVPAPVPA": [*similar, "--path", "APVPAPVPA"],
            "First `simrank` on the whole graph": [*similar, "--measure", "simrank"],
            "`join` of all authors on APVPA, to Parquet": [
                *("-m", "hinsearch", "join", store, "--path", "APVPA", "-o", f"{folder}/all.parquet")
            ],
        }
        for step, command in steps.items():
            yield step, timed_process(*command, environment=cache)


def warm_rows(store: Path, authors: dict[str, str]) -> Iterator[list[str]]:
    for path in ("APVPA", "APTPA"):
        for kind, author in authors.items():
            queries = [(store, author), (data.real_store("dblp-4area"), "Christos Faloutsos")]
            runs = [
                [timed_process("-m", "hinsearch", "similar", *q, "--path", path)[0] for q in queries]
                for _ in range(REPEATS)
            ]
            large, small = np.median(runs, axis=0)
            yield [path, kind, duration(large), duration(small), f"{large / small:.2f}"]
