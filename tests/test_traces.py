"""Data stays only where the user wants it: the cache, free pages, permissions and backups."""

import shutil
import signal
import stat

import pytest

import hinsearch
from hinsearch.store.reading import Snapshot
from tests.graphs import ROOT
from tests.processes import Child, with_room_for
from tests.stores import dump, run_sql

SECRET = "Zebulon Quixote"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HINSEARCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def store(build, cache, tmp_path):
    authors = [("id", "name"), *((f"a{n}", SECRET if n == 700 else f"Author {n}") for n in range(1500))]
    build({"writes author paper": [(f"a{n}", n // 2) for n in range(1500)]}, {"author": authors})
    for source in tmp_path.glob("*.csv"):
        source.unlink()
    return tmp_path / "graph.hin"


def ask(store):
    with hinsearch.open(store, one_shot=True) as graph:
        graph.find("zebulon")
        return graph.similar("author:a701", "APA").rows


def holders(folder):
    return [file.name for file in folder.rglob("*") if file.is_file() and b"zebulon" in file.read_bytes().lower()]


def mode(file):
    return stat.S_IMODE(file.stat().st_mode)


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
@pytest.mark.parametrize("removal", [{"node": "author:a700"}, {"type": "author", "all": True}])
def test_a_removed_name_is_left_nowhere(store, cache, tmp_path, removal, journal):
    # Free pages hold the name, and so do an entry of the last release and the entries from before the store was moved.
    spread = "CREATE TABLE t AS SELECT a.name FROM node_author a, node_author b WHERE b._key < 40; DROP TABLE t"
    run_sql(store, f"PRAGMA journal_mode = {journal}; PRAGMA secure_delete = OFF; {spread}")
    ask(store)
    store = store.rename(tmp_path / "moved.hin")
    assert ask(store)[0].name == SECRET
    (cache / "0123.hincache").write_text(SECRET)
    with hinsearch.open(store) as graph:
        graph.remove(**removal, dry_run=True)
        assert len(holders(cache)) > 1
        assert not graph.remove(**removal).notes
        assert holders(tmp_path) == []


def test_a_query_that_a_removal_overtakes_leaves_no_entry_with_the_name(store, cache, monkeypatch):
    labels = Snapshot.labels

    def overtaken(*arguments):
        text = labels(*arguments)
        if SECRET.encode() in text:
            monkeypatch.setattr(Snapshot, "labels", labels)
            with hinsearch.open(store) as graph:
                graph.remove(node="author:a700")
        return text

    monkeypatch.setattr(Snapshot, "labels", overtaken)
    ask(store)
    assert holders(cache) == []


def test_the_cache_is_shown_and_cleared_by_store(cli, store, cache, tmp_path):
    others = [shutil.copy(store, tmp_path / name) for name in ("second.hin", "gone.hin")]
    for each in (store, *others):
        ask(each)
    (cache / "notes.txt").write_text("Not ours")
    others[1].unlink()
    listed = hinsearch.cache()
    assert {row.store for row in listed} == {str(store), str(others[0])}
    assert "no store that still exists" in listed.notes[0]
    assert sum(row.bytes for row in listed) == sum(file.stat().st_size for file in cache.rglob("*.hincache"))
    assert "Deleted" in cli("cache", store, "--clear").output
    assert [row.store for row in hinsearch.cache()] == [str(others[0])]
    cli("cache", "--clear")
    assert [file.name for file in cache.iterdir()] == ["notes.txt"]


def test_the_entries_of_a_deleted_store_go_when_another_is_first_used(store, cache, sample):
    ask(store)
    store.unlink()
    with hinsearch.open(sample) as graph:
        graph.info()
    assert holders(cache) == []


def test_a_replaced_store_leaves_no_entries_and_its_stamps_are_trusted(store, cache, tmp_path):
    ask(store)
    hinsearch.load(store, ROOT / "schemas" / "sample-dblp.toml", replace=True)
    assert holders(tmp_path) == []
    with hinsearch.open(store) as graph:
        epoch = graph._network().snapshot.epoch
        graph.remove(node="Jennifer Widom")
        graph.add(node="author:new")
        assert graph._network().snapshot.epoch == epoch


def test_a_replaced_file_keeps_its_permissions(cli, store, tmp_path):
    out = tmp_path / "out"
    commands = [
        ["export", store, out, "--replace"],
        ["export", store, out / "g.graphml", "--replace"],
        ["join", store, "--path", "APA", "-o", out / "pairs.tsv"],
    ]
    for command in commands:
        cli(*command)
    modes = {file: (0o600, 0o640)[place % 2] for place, file in enumerate(sorted(out.iterdir()))}
    for file, wanted in modes.items():
        assert mode(file) == mode(tmp_path / "schema.toml")
        file.chmod(wanted)
    for command in commands:
        cli(*command)
    assert {file: mode(file) for file in out.iterdir()} == modes


def add_many(store):
    with hinsearch.open(store) as graph:
        graph.add(relation="writes", edge=[(f"author:new{n}", f"paper:{n % 700}") for n in range(4000)])


def test_a_backup_is_restored_over_a_store_whose_write_was_killed(cli, store, tmp_path):
    backup = tmp_path / "backup.hin"
    store.chmod(0o600)
    cli("copy", store, backup)
    saved = dump(store)
    assert (dump(backup), mode(backup)) == (saved, 0o600)
    with hinsearch.open(store) as graph:
        graph.remove(type="author", node=[f"a{n}" for n in range(0, 1500, 2)])
    for by_hand in (True, False):
        assert Child(with_room_for, store.stat().st_size + 20_000, True, add_many, store).result() == signal.SIGXFSZ
        assert store.with_name("graph.hin-journal").exists()
        if by_hand:
            shutil.copyfile(backup, store)
            assert "hinsearch copy BACKUP STORE --replace" in cli("export", store, tmp_path / "out", code=1).output
        assert "--replace" in cli("copy", backup, store, code=1).output
        cli("copy", backup, store, "--replace")
        assert dump(store) == saved


def test_a_damaged_backup_or_another_file_is_never_copied(cli, store, tmp_path):
    before = store.read_bytes()
    damaged = tmp_path / "damaged.hin"
    damaged.write_bytes(before[:-4096] + bytes(4096))
    assert "damaged.hin" in cli("copy", damaged, store, "--replace", code=1).output
    assert "not a hinsearch store" in cli("copy", store, tmp_path / "schema.toml", "--replace", code=1).output
    assert store.read_bytes() == before
