"""After any edit by plain SQL, the answers are those of a store that was loaded with the edited graph."""

import shutil
import signal
import sqlite3
import time
from contextlib import closing

import pytest
import sqlite_utils

import hinsearch
from hinsearch.store import reading
from tests.graphs import ROOT, scores_of
from tests.processes import Child, killed_at
from tests.stores import dump, rows, run_sql, triggers

AUTHORS = [("id", "name", "city"), ("a1", "Ada", "Oslo"), ("a2", "Bo", "Oslo"), ("a3", "Cy", "Rome")]
RELEASED = ROOT / "tests" / "released" / "9506f29.sqlite"


@pytest.fixture(params=["just written", "long settled"])
def store(build, tmp_path, request, monkeypatch):
    """Its cache is warm."""
    build({"writes author paper": "a1-p1 a2-p1 a3-p2"}, {"author": AUTHORS})
    if request.param == "long settled":
        monkeypatch.setattr(reading, "SETTLED_AFTER_NS", 0)
    assert coauthors(tmp_path / "graph.hin", where="city=Oslo") == ["Bo"]
    return tmp_path / "graph.hin"


def coauthors(store, node="author:a1", **options):
    with hinsearch.open(store, one_shot=True) as graph:
        names = [hit.name for hit in graph.similar(node, "APA", **options)]
    # The next write must get another time than the last.
    time.sleep(0.02)
    return names


def edges(store):
    with hinsearch.open(store) as graph:
        return graph.info()["relations"]["writes"]["edges"]


def any_change(store):
    with hinsearch.open(store) as graph:
        graph.add(node="paper:unrelated")


def definition(store, table):
    return rows(store, f"SELECT sql FROM sqlite_master WHERE name = '{table}'")[0][0]


@pytest.mark.parametrize("recursive", ["ON", "OFF"])
def test_a_replaced_node_keeps_its_edges_and_passes_none_on(store, recursive):
    run_sql(
        store, f"PRAGMA recursive_triggers = {recursive}; REPLACE INTO node_author (id, name) VALUES ('a3', 'Cyril')"
    )
    assert rows(store, "SELECT _key, name FROM node_author WHERE id = 'a3'") == [(3, "Cyril")]
    assert dump(store)["writes"]["edges"].keys() == {("a1", "p1"), ("a2", "p1"), ("a3", "p2")}
    run_sql(store, "DELETE FROM node_author WHERE id = 'a3'; INSERT INTO node_author (id) VALUES ('new')")
    assert dump(store)["writes"]["edges"].keys() == {("a1", "p1"), ("a2", "p1")}
    assert edges(store) == 2


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT OR IGNORE INTO node_author (id) VALUES ('a2')",
        "INSERT INTO node_author (id) VALUES ('a2') ON CONFLICT (id) DO UPDATE SET name = 'B'",
        "REPLACE INTO node_author (_key, id) VALUES (2, 'a2'), (1, 'a1'), (NULL, 'a4'), (NULL, 'a2')",
    ],
)
def test_other_inserts_of_a_known_id_leave_deletion_as_it_was(store, statement):
    run_sql(store, f"{statement}; INSERT INTO node_author (id) VALUES ('a5'); DELETE FROM node_author WHERE id = 'a2'")
    assert dump(store)["writes"]["edges"].keys() == {("a1", "p1"), ("a3", "p2")}


def test_edges_without_a_node_are_not_counted_and_never_inherited(store):
    run_sql(store, "UPDATE OR REPLACE node_author SET id = 'a3' WHERE id = 'a2'; INSERT INTO edge_writes VALUES (5, 1)")
    assert edges(store) == 2
    run_sql(store, "INSERT INTO node_author (id) VALUES ('by SQL')")
    with hinsearch.open(store, one_shot=True) as graph:
        graph.add(node="author:by add")
        assert scores_of(graph.similar("paper:p1", "PA", measure="count")) == {"a1": 1, "a3": 1}
        assert not graph.similar("paper:p2", "PA")
    assert rows(store, "SELECT count(*) FROM edge_writes") == [(2,)]


def test_an_edge_table_that_is_made_anew(store):
    before = triggers(store)
    create = definition(store, "edge_writes")
    run_sql(store, f"ALTER TABLE edge_writes RENAME TO old; {create}; INSERT INTO edge_writes VALUES (1, 1), (3, 1)")
    assert coauthors(store) == ["Cy"]
    run_sql(store, "UPDATE edge_writes SET source = 2 WHERE source = 3")
    assert coauthors(store) == ["Bo"]
    any_change(store)
    assert triggers(store) == before
    assert coauthors(store) == ["Bo"]
    run_sql(store, "DELETE FROM node_author WHERE id = 'a2'")
    assert (coauthors(store), edges(store)) == ([], 1)


def test_a_transform_that_keeps_the_old_table(store):
    with closing(sqlite_utils.Database(store)) as database:
        database["node_author"].transform(keep_table="kept", column_order=["_key", "id", "name", "city"])
    for name in ("Bob", "Bobby"):
        run_sql(store, f"UPDATE node_author SET name = '{name}' WHERE id = 'a2'")
        assert coauthors(store) == [name]
        any_change(store)
        assert coauthors(store) == [name]


def test_a_column_that_is_dropped_and_added_again(store):
    for _ in range(2):
        run_sql(store, "UPDATE node_author SET city = 'Oslo'")
        assert coauthors(store, where="city=Oslo") == ["Bo"]
        run_sql(store, "ALTER TABLE node_author DROP COLUMN city; ALTER TABLE node_author ADD COLUMN city TEXT")
        assert coauthors(store, where="city=Oslo") == []
        any_change(store)
        assert coauthors(store, where="city=Oslo") == []


def test_triggers_that_are_dropped_for_an_edit_and_put_back(store):
    name = "stamp_update_node_author"
    run_sql(store, f"DROP TRIGGER {name}; UPDATE node_author SET name = 'X'; {definition(store, name)}")
    assert coauthors(store) == ["X"]
    any_change(store)
    assert coauthors(store) == ["X"]


def test_a_dump_that_is_edited_and_restored_in_place(store):
    with closing(sqlite3.connect(store)) as connection:
        script = "\n".join(connection.iterdump())
    for name in ("Bob", "Bea"):
        store.unlink()
        run_sql(store, script.replace("'Bo'", f"'{name}'"))
        assert coauthors(store) == [name]
    any_change(store)
    assert coauthors(store) == ["Bea"]


def test_a_released_store_is_repaired_before_a_key_is_used_again(tmp_path):
    store = shutil.copyfile(RELEASED, tmp_path / "old.hin")
    lost = rows(store, "SELECT count(*) FROM edge_writes WHERE source = 12")[0][0]
    run_sql(store, "REPLACE INTO node_author (id, name) VALUES ('11', 'Ines')")
    assert edges(store) == 44 - lost < 44
    with hinsearch.open(store) as graph:
        graph.remove(node="author:11")
        graph.add(node="author:new")
    assert coauthors(store, "author:new") == []


def add_relation(store):
    with hinsearch.open(store) as graph:
        graph.add(relation="same", edge=("author:1", "user:1"))


def test_a_kill_during_the_first_change_to_a_released_store(tmp_path):
    moments = Child(killed_at, None, add_relation, shutil.copyfile(RELEASED, tmp_path / "new.hin")).result()
    wholes = [(dump(store), triggers(store)) for store in (RELEASED, tmp_path / "new.hin")]
    for moment in [*range(1, moments, moments // 6), moments - 1]:
        store = shutil.copyfile(RELEASED, tmp_path / f"{moment}.hin")
        assert Child(killed_at, moment, add_relation, store).result() == signal.SIGKILL
        assert edges(store) == 44
        assert (dump(store), triggers(store)) in wholes
