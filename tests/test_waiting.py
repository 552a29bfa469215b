"""Nobody waits for long: readers beside an export and a writer, and a child that was forked during a query."""

import os
import signal
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import hinsearch
from hinsearch.store import exporting
from hinsearch.store.reading import Snapshot
from tests.processes import Child
from tests.stores import dump

PATIENCE_SECONDS = 30


@pytest.fixture
def store(build, tmp_path):
    build({"writes author paper": "a1-p1 a2-p1 a3-p2"})
    return tmp_path / "graph.hin"


def ask(store):
    with hinsearch.open(store, one_shot=True) as graph:
        return [hit.id for hit in graph.similar("a1", "APA")]


def add(store):
    with hinsearch.open(store) as graph:
        graph.add(relation="writes", edge=("a3", "p1"))


def test_an_export_holds_up_neither_a_writer_nor_a_reader(store, tmp_path, monkeypatch):
    before = dump(store)
    write_tables = exporting.write_tables

    def amid_others(*arguments):
        assert Child(add, store).result() is None
        assert Child(ask, store).result() == ["a2", "a3"]
        write_tables(*arguments)

    monkeypatch.setattr(exporting, "write_tables", amid_others)
    with hinsearch.open(store) as graph:
        graph.export(tmp_path / "out")
    hinsearch.load(tmp_path / "back.hin", tmp_path / "out")
    assert dump(tmp_path / "back.hin") == before


def test_a_writer_that_waits_for_a_long_read_lets_other_readers_in(store):
    with ThreadPoolExecutor() as threads, closing(sqlite3.connect(store)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM edge_writes").fetchall()
        writer = threads.submit(add, store)
        for _ in range(3):
            time.sleep(0.2)
            assert threads.submit(ask, store).result(PATIENCE_SECONDS) == ["a2"]
        assert not writer.done()
    assert ask(store) == ["a2", "a3"]


def fork_during_a_query(store):
    """The other thread is in the midst of reading the edges, and holds every lock that this takes."""
    reading = threading.Event()
    edges = Snapshot.edges

    def slowly(snapshot, *arguments):
        with snapshot.reading("edge_writes"):
            reading.set()
            time.sleep(0.3)
            return edges(snapshot, *arguments)

    Snapshot.edges = slowly
    graph = hinsearch.open(store, one_shot=True)
    threading.Thread(target=graph.similar, args=("a1", "APA")).start()
    assert reading.wait(PATIENCE_SECONDS)
    if (child := os.fork()) == 0:
        signal.alarm(PATIENCE_SECONDS)
        before = len(graph.similar("a1", "APA"))
        graph.add(relation="writes", edge=("a3", "p1"))
        os._exit(10 * before + len(graph.similar("a1", "APA")))
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), len(graph.similar("a1", "APA"))


def test_a_child_that_is_forked_during_a_query_reads_and_writes(store):
    assert Child(fork_during_a_query, store).result() == (12, 2)
