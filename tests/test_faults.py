"""Kills, full disks and races, with real processes; and damaged stores."""

import os
import shutil
import signal
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import hinsearch
from hinsearch.store.writing import transactions
from hinsearch.support.files import drafted
from tests.graphs import write_schema
from tests.processes import PATIENCE_SECONDS, Child, context, give_up_root, killed_at, together, with_room_for
from tests.stores import ESCAPE, dump, rows, run_sql

KILLS = 8


def two_networks(size):
    ring = [(node, (node + step) % size) for node in range(size) for step in (1, 2 + node % 5)]
    return {"friends a a": ring, "follows b b": ring, "same a b": [(node, node) for node in range(0, size, 3)]}


@pytest.fixture(scope="module")
def schemas(tmp_path_factory):
    return [write_schema(tmp_path_factory.mktemp("source"), two_networks(size)) for size in (120, 1000)]


@pytest.fixture
def store(tmp_path, schemas):
    hinsearch.load(tmp_path / "g.hin", schemas[0])
    return tmp_path / "g.hin"


def load(store, schema, replace=True):
    hinsearch.load(store, schema, replace=replace)


def load_anew(store, schema):
    load(store, schema, replace=False)


def add(store, schema):
    with hinsearch.open(store) as graph:
        graph.add(schema)


def remove(store, schema):
    with hinsearch.open(store) as graph:
        graph.remove(type="a", node=range(50))


def align(store, schema):
    with hinsearch.open(store, one_shot=True) as graph:
        graph.align(anchors="same", method="isorank")


def export(store, destination):
    with hinsearch.open(store) as graph:
        graph.export(destination, replace=True)


def ask(store):
    with hinsearch.open(store, one_shot=True) as graph:
        return graph.similar("a:0", "AAA", measure="count").rows


class Trials:
    """Runs a write again and again, each time from the old store, and tells what it left."""

    def __init__(self, write, store, schema):
        self.job, self.store = (write, store, schema), store
        self.start = None if write is load_anew else store.read_bytes()
        self.old = self.start and dump(store)
        self.moments = self.run(killed_at, None)
        self.new, self.size = dump(store), store.stat().st_size
        assert self.new != self.old

    def run(self, fault, *settings):
        for file in self.store.parent.iterdir():
            file.unlink()
        if self.start:
            self.store.write_bytes(self.start)
        return Child(fault, *settings, *self.job).result()

    def left(self):
        # hinsearch itself must be the first to meet a journal that was left behind.
        if self.store.exists():
            hinsearch.open(self.store).close()
        found = dump(self.store) if self.store.exists() else None
        return "old" if found == self.old else "new" if found == self.new else "neither"


@pytest.mark.parametrize("write", [load_anew, load, add, remove, align])
def test_a_kill_leaves_the_old_store_or_the_new(store, schemas, write):
    trials, left = Trials(write, store, schemas[1]), []
    # The moments crowd towards the end, where the change takes effect.
    for moment in sorted({trials.moments - round(trials.moments ** (step / KILLS)) for step in range(KILLS + 1)}):
        assert trials.run(killed_at, moment) == signal.SIGKILL
        left.append(trials.left())
    assert left == ["old"] * left.count("old") + ["new"] * left.count("new")
    assert (left[0], left[-1]) == ("old", "new")


@pytest.mark.parametrize("fatal", [False, True], ids=["fails", "kills"])
@pytest.mark.parametrize("write", [load_anew, load, add, align])
def test_a_full_disk_leaves_the_old_store(store, schemas, write, fatal):
    trials = Trials(write, store, schemas[1])
    for size in (1000, trials.size // 2, trials.size - 5000):
        outcome = trials.run(with_room_for, size, fatal)
        assert outcome == signal.SIGXFSZ if fatal else "room" in str(outcome)
        assert trials.left() == "old"
        assert fatal or set(store.parent.iterdir()) <= {store}


def test_a_kill_within_the_copy_of_a_replacement_is_rolled_back(store, schemas):
    load(store, schemas[1])
    run_sql(store, "UPDATE node_a SET name = 'old' WHERE id = '0'")
    before, size = dump(store), store.stat().st_size
    # The new store fits, but the journal of the old one is a little larger.
    assert Child(with_room_for, size, True, load, store, schemas[1]).result() == signal.SIGXFSZ
    assert store.with_name("g.hin-journal").exists()
    assert ask(store)
    assert dump(store) == before


def test_the_next_load_deletes_abandoned_drafts_but_no_live_one(tmp_path, schemas):
    store = tmp_path / "g[1].hin"
    assert Child(with_room_for, 9000, True, load, store, schemas[0]).result() == signal.SIGXFSZ
    assert len(list(tmp_path.iterdir())) == 1
    with drafted(store, publish=lambda draft, path: None) as live:
        live.touch()
        Child(load, store, schemas[0]).result()
        assert set(tmp_path.iterdir()) == {store, live}


def test_an_export_that_is_cut_short_never_looks_whole(store, schemas, tmp_path):
    out = tmp_path / "out"
    assert "Cannot write" in str(Child(with_room_for, 1000, False, export, store, out).result())
    assert not out.exists()
    other = tmp_path / "other.hin"
    load(other, schemas[1])
    moments, wholes = Child(killed_at, None, export, other, out).result(), [dump(store), dump(other)]
    for moment in range(0, moments, moments // KILLS):
        export(store, out)
        assert Child(killed_at, moment, export, other, out).result() == signal.SIGKILL
        if (out / "schema.toml").exists():
            load(tmp_path / "back.hin", out / "schema.toml")
            assert dump(tmp_path / "back.hin") in wholes


def add_to_hub(store, name, count):
    """Each change adds a node with edges in two relations, which readers must see together."""
    with hinsearch.open(store) as graph:
        for node in (f"{name}{number}" for number in range(count)):
            folder = Path(tempfile.mkdtemp(dir=store.parent))
            graph.add(write_schema(folder, {"left hub x": [("h", node)], "right x end": [(node, "e", 1)]}))
            graph.add(relation="right", edge=("shared", "e", 1), merge="sum")


def watch_hub(store, until):
    seen = []
    with hinsearch.open(store, one_shot=True) as graph:
        while not seen or seen[-1][0] < until:
            info = graph.info()
            paths = graph.similar("hub:h", "HXE", measure="count")[0].score
            seen.append((info["relations"]["left"]["edges"], info["relations"]["right"]["edges"], paths))
    return seen


def test_two_writers_lose_nothing_and_a_reader_sees_whole_changes(build, tmp_path):
    build({"left hub x": "h-first", "right x end": [("first", "e", 1), ("shared", "e", 0)]})
    store = tmp_path / "graph.hin"
    *writers, seen = together((add_to_hub, store, "p", 12), (add_to_hub, store, "q", 12), (watch_hub, store, 25))
    assert writers == [None, None]
    assert all(left == right - 1 <= paths for left, right, paths in seen)
    assert seen == sorted(seen)
    assert len(dump(store)["left"]["edges"]) == 25
    assert dump(store)["right"]["edges"]["shared", "e"] == 24


def test_a_reader_is_answered_while_a_write_is_open(store):
    expected = ask(store)
    with closing(sqlite3.connect(store)) as writer:
        writer.execute("DELETE FROM edge_friends")
        assert Child(ask, store).result() == expected != []


def test_of_two_loads_to_a_new_path_one_is_refused(tmp_path, schemas):
    sources = [schemas[0], write_schema(tmp_path, two_networks(121))]
    for attempt in range(4):
        store = tmp_path / f"{attempt}.hin"
        outcomes = together(*((load_anew, store, source) for source in sources))
        winner = outcomes.index(None)
        assert "already exists" in str(outcomes[1 - winner])
        assert len(dump(store)["a"]["nodes"]) == 120 + winner


def add_late(store, connected, replaced):
    """Be held up between opening the store for a write and locking it."""
    lock = transactions.begin_writing

    def held_up(connection):
        connected.set()
        assert replaced.wait(PATIENCE_SECONDS)
        lock(connection)

    transactions.begin_writing = held_up
    with hinsearch.open(store) as graph:
        graph.add(relation="same", edge=("late", "b:1"))


def test_a_write_that_waited_for_a_replacement_lands_in_the_new_store(store, schemas):
    connected, replaced = context.Event(), context.Event()
    writer = Child(add_late, store, connected, replaced)
    assert connected.wait(PATIENCE_SECONDS)
    load(store, schemas[1])
    replaced.set()
    assert writer.result() is None
    assert len(dump(store)["a"]["nodes"]) == 1001
    assert ("late", "1") in dump(store)["same"]["edges"]


def add_numbered(store, count):
    with hinsearch.open(store) as graph:
        for number in range(count):
            graph.add(node=f"a:n{number}")


def test_writes_that_race_a_replacement_come_wholly_before_or_after_it(store, schemas):
    assert together((add_numbered, store, 30), (load, store, schemas[1])) == [None, None]
    late = [node["id"] for node in dump(store)["a"]["nodes"][1000:]]
    assert late == [f"n{number}" for number in range(30 - len(late), 30)]
    assert len(dump(store)["b"]["nodes"]) == 1000


def test_two_processes_build_the_same_cache_entries(store, tmp_path, monkeypatch):
    expected = ask(store)
    for cache in (tmp_path / str(attempt) for attempt in range(3)):
        monkeypatch.setenv("HINSEARCH_CACHE", str(cache))
        assert together((ask, store), (ask, store)) == [expected, expected]
        assert {entry.suffix for entry in cache.glob("*/*.*")} == {".hincache"}
        assert ask(store) == expected


def test_a_query_needs_no_room_for_the_cache(store, tmp_path, monkeypatch):
    expected = ask(store)
    monkeypatch.setenv("HINSEARCH_CACHE", str(tmp_path / "cache"))
    assert Child(with_room_for, 100, False, ask, store).result() == expected
    assert not list((tmp_path / "cache").glob("*/*.*"))


def use_without_rights(store, writable):
    # Another user may not be able to read Python's own files, so the code is run once before.
    ask(writable), add_numbered(writable, 1)
    os.environ["HINSEARCH_CACHE"] = str(store.parent / "cache")
    give_up_root()
    with pytest.raises(hinsearch.StoreError, match="right to write"):
        add_numbered(store, 1)
    return ask(store)


def test_a_store_in_a_read_only_folder_answers_and_refuses_changes(store):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(store, folder))
        copy.chmod(0o444)
        copy.parent.chmod(0o555)
        assert Child(use_without_rights, copy, store).result() == ask(store)
        assert list(copy.parent.iterdir()) == [copy]


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda content: content[: len(content) // 2], "damaged"),
        (lambda content: content[:100].ljust(len(content), b"?"), "damaged"),
        (lambda content: content[:-12288].ljust(len(content), b"?"), "damaged"),
        ("DROP TABLE edge_same", "lost its table 'edge_same'"),
        ("DROP TABLE node_b", "lost its table 'node_b'"),
        ("DROP TABLE hin_relations", "hin_relations. A part of it has been dropped"),
        ("ALTER TABLE node_a DROP COLUMN name", "lost its column 'name'"),
        ("DELETE FROM hin_types WHERE name = 'b'", "joins a type that hin_types lacks"),
    ],
)
def test_a_damaged_store_is_named_and_can_be_replaced(cli, store, schemas, harm, message):
    before = dump(store)
    run_sql(store, harm) if isinstance(harm, str) else store.write_bytes(harm(store.read_bytes()))
    for command in (["info"], ["add", schemas[1]], ["export", store.parent / "out"]):
        output = cli(command[0], store, *command[1:], code=1).output
        assert message in output
        assert "load --replace" in output
    cli("load", store, schemas[0], "--replace")
    assert dump(store) == before


def test_a_dropped_relation_can_be_struck_from_the_catalogue(cli, store):
    run_sql(store, "DROP TABLE edge_same; DELETE FROM hin_relations WHERE name = 'same'")
    cli("remove", store, "--node", "a:1")
    assert rows(store, "SELECT count(*) FROM node_a") == [(119,)]


def test_names_stay_text_in_the_terminal_and_in_spreadsheets(cli, build, tmp_path):
    names = [ESCAPE, "[bold]x[/bold]", "=1+1", 'O\'Brien "Bob"']
    build({"writes author paper": [(n, "p") for n in range(5)]}, {"author": [("id", "name"), *enumerate(names, 1)]})
    store = tmp_path / "graph.hin"
    table = cli("similar", store, "author:0", "--path", "APA").output
    assert all(name in table for name in [r"\x1b[31mred\x07", *names[1:]])
    assert ",'=1+1," in cli("similar", store, "author:0", "--path", "APA", "--csv").output
    note = cli("add", store, "--relation", "writes", "--edge", "author:0", ESCAPE).output
    error = cli("remove", store, "--type", "paper", "--node", ESCAPE + "?", code=1).output
    assert all(r"\x1b[31mred" in text and "\x07" not in text for text in (table, note, error))
