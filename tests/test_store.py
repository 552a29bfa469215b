"""Loading, the store's safety, and a cache that is never stale."""

import os
import re
import shutil
import sqlite3
from contextlib import closing

import networkx as nx
import pytest
import sqlite_utils

import hinsearch
from hinsearch.store.writing.triggers import FEW_ROWS
from tests.graphs import ROOT, random_graph, scores_of, write_schema
from tests.stores import run_sql

COAUTHORS = {"writes author paper": "a1-p1 a2-p1 a3-p2"}


def test_the_report_counts_what_was_met(tmp_path):
    relations = {"knows user user": [("a", "b", 1), ("b", "a", 2), ("c", "c", 1), ("c", "d", 1)]}
    report = hinsearch.load(tmp_path / "g.hin", write_schema(tmp_path, relations, {"user": [["id"], "a", "b", "a"]}))
    assert report.rows == [("type", "user", 4, 1, 2, None), ("relation", "knows", 3, 1, None, 1)]
    with hinsearch.open(tmp_path / "g.hin") as graph:
        assert scores_of(graph.similar("b", "UU", measure="count")) == {"a": 3}


def test_sqlite_utils_can_browse_a_store(sample):
    with closing(sqlite_utils.Database(sample)) as database:
        assert database["node_paper"].columns_dict == {"_key": int, "id": str, "name": str, "year": int}
        assert {key.other_table for key in database["edge_writes"].foreign_keys} == {"node_author", "node_paper"}


def test_an_existing_file_is_never_harmed(tmp_path):
    store, schema = tmp_path / "g.hin", write_schema(tmp_path, COAUTHORS)
    hinsearch.load(store, schema)
    before = store.read_bytes(), schema.read_bytes()
    with pytest.raises(hinsearch.StoreError, match="`replace=True`"):
        hinsearch.load(store, schema)
    with pytest.raises(hinsearch.StoreError, match="not a hinsearch store"):
        hinsearch.load(schema, store, replace=True)
    (tmp_path / "writes-edges.csv").write_text("source,target\nshort\n")
    with pytest.raises(hinsearch.InputError):
        hinsearch.load(store, schema, replace=True)
    assert (store.read_bytes(), schema.read_bytes()) == before


def test_only_a_store_of_a_known_format_opens(tmp_path, sample):
    with pytest.raises(hinsearch.StoreError, match="no store at"):
        hinsearch.open(tmp_path / "typo.hin")
    assert not list(tmp_path.iterdir())
    run_sql(tmp_path / "other.db", "CREATE TABLE t (x)")
    with pytest.raises(hinsearch.StoreError, match="not a hinsearch store"):
        hinsearch.open(tmp_path / "other.db")
    run_sql(shutil.copy(sample, tmp_path / "newer.hin"), "PRAGMA user_version = 99")
    with pytest.raises(hinsearch.StoreError, match="format 99"):
        hinsearch.open(tmp_path / "newer.hin")


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("INSERT INTO edge_writes VALUES (3, 1)", {"a2": 1.0, "a3": 2 / 3}),
        ("UPDATE edge_writes SET target = 2 WHERE source = 1", {"a3": 1.0}),
        ("DELETE FROM edge_writes", {}),
        ("UPDATE node_author SET id = 'b2' WHERE id = 'a2'", {"b2": 1.0}),
        ("DELETE FROM node_author WHERE id != 'a1'; INSERT INTO node_author (id) VALUES ('new')", {}),
        ("DELETE FROM node_author WHERE id = 'a2'; INSERT INTO edge_writes VALUES (3, 1), (9, 1)", {"a3": 2 / 3}),
        ("DROP TRIGGER stamp_insert_edge_writes; INSERT INTO edge_writes VALUES (3, 1)", {"a2": 1.0, "a3": 2 / 3}),
        ("PRAGMA journal_mode = WAL; INSERT INTO edge_writes VALUES (3, 1)", {"a2": 1.0, "a3": 2 / 3}),
    ],
)
def test_an_open_graph_sees_plain_sql(build, tmp_path, script, expected):
    graph = build(COAUTHORS)
    assert scores_of(graph.similar("a1", "APA")) == {"a2": 1.0}
    run_sql(tmp_path / "graph.hin", script)
    assert scores_of(graph.similar("a1", "APA")) == pytest.approx(expected)


def test_an_open_graph_sees_its_store_replaced(build):
    graph = build(COAUTHORS)
    assert scores_of(graph.similar("a1", "APA")) == {"a2": 1.0}
    build({"writes author paper": "a1-p1 a2-p2 a3-p1"})
    assert scores_of(graph.similar("a1", "APA")) == {"a3": 1.0}


def test_copies_that_go_different_ways_do_not_share_entries(build, tmp_path):
    graph = build(COAUTHORS)
    run_sql(shutil.copy(tmp_path / "graph.hin", tmp_path / "copy.hin"), "DELETE FROM edge_writes WHERE source = 2")
    run_sql(tmp_path / "graph.hin", "DELETE FROM edge_writes WHERE source = 3")
    with hinsearch.open(tmp_path / "copy.hin") as copy:
        assert (len(graph.similar("a1", "APA")), len(copy.similar("a1", "APA"))) == (1, 0)


@pytest.mark.parametrize("harm", ["delete", "truncate", "overwrite"])
def test_a_harmed_cache_is_rebuilt(sample, tmp_path, monkeypatch, harm):
    monkeypatch.setenv("HINSEARCH_CACHE", str(tmp_path))
    with hinsearch.open(sample) as graph:
        expected = graph.similar("Jennifer Widom", "APTPA").rows
    for entry in list(tmp_path.rglob("*.hincache")):
        content = entry.read_bytes()
        half = content[: len(content) // 2]
        entry.unlink() if harm == "delete" else entry.write_bytes(
            half.ljust(len(content) * (harm == "overwrite"), b"?")
        )
    with hinsearch.open(sample) as graph:
        assert graph.similar("Jennifer Widom", "APTPA").rows == expected


def test_the_cache_is_bounded_and_optional(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("HINSEARCH_CACHE_SIZE", "300KB")
    rankings = []
    for folder in (tmp_path, sample / "cannot-exist"):
        monkeypatch.setenv("HINSEARCH_CACHE", str(folder))
        with hinsearch.open(sample) as graph:
            rankings.append(graph.similar("Jennifer Widom").rows)
    assert rankings[0] == rankings[1] != []
    assert 0 < sum(entry.stat().st_size for entry in tmp_path.rglob("*.hincache")) < 310 * 1024


def test_a_graph_goes_to_networkx_and_back(build, tmp_path):
    graph = build(*random_graph(1))
    there = graph.to_networkx()
    hinsearch.load(tmp_path / "back.hin", there)
    with hinsearch.open(tmp_path / "back.hin") as back:
        assert back.info() == graph.info()
        assert nx.utils.graphs_equal(back.to_networkx(), there)
        assert back.similar("author:1").rows == graph.similar("author:1").rows != []


def test_a_plain_networkx_graph_loads(tmp_path):
    source = nx.davis_southern_women_graph()
    nx.set_node_attributes(source, {n: ["woman", "event"][side] for n, side in source.nodes(data="bipartite")}, "type")
    hinsearch.load(tmp_path / "g.hin", source)
    with hinsearch.open(tmp_path / "g.hin") as graph:
        best = graph.similar("Evelyn Jefferson", "WEW", measure="count")[0]
    assert best.score == len(nx.common_neighbors(source, "Evelyn Jefferson", best.id)) == 7


def test_the_sql_in_the_manual_runs(sample, tmp_path):
    store = shutil.copy(sample, tmp_path)
    run_sql(store, re.search(r"```sql\n(.*?)```", (ROOT / "docs" / "store.md").read_text("utf-8"), re.DOTALL)[1])
    with hinsearch.open(store) as graph:
        assert graph.similar("Mary Somerville", "APA")
        with pytest.raises(hinsearch.QueryError):
            graph.similar("Jennifer Widom", "APA")


@pytest.mark.parametrize("keep_time", [False, True])
def test_a_large_entry_with_zeroed_bytes_is_built_again(build, tmp_path, monkeypatch, keep_time):
    monkeypatch.setenv("HINSEARCH_CACHE", str(tmp_path / "cache"))
    build({"writes author paper": [(author, paper) for author in range(400) for paper in range(author, 900)]})

    def ask():
        with hinsearch.open(tmp_path / "graph.hin", one_shot=True) as graph:
            return graph.similar("author:200", "APA").rows

    expected = ask()
    large = [entry for entry in (tmp_path / "cache").rglob("*.hincache") if entry.stat().st_size > 2**20]
    assert large
    for entry in large:
        before = entry.stat()
        entry.write_bytes(entry.read_bytes()[:4096].ljust(before.st_size, b"\0"))
        if keep_time:
            os.utime(entry, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ask() == expected != []


@pytest.mark.parametrize("defensive", [False, True])
def test_the_triggers_of_a_new_store_are_those_that_sqlite_would_make(tmp_path, monkeypatch, defensive):
    connect = sqlite3.connect

    def without_writable_schema(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_authorizer(lambda _, name, *rest: sqlite3.SQLITE_IGNORE * (name == "writable_schema"))
        return connection

    if defensive:
        monkeypatch.setattr(sqlite3, "connect", without_writable_schema)
    (tmp_path / "facts.csv").write_text("head,relation,tail\na,likes,b\nb,knows,c\nc,knows,a\n")
    hinsearch.load(tmp_path / "g.hin", tmp_path / "facts.csv")
    with closing(connect(tmp_path / "g.hin")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        query = "SELECT * FROM sqlite_master WHERE type = 'trigger' ORDER BY name"
        written = connection.execute(query).fetchall()
        assert len(written) == 15
        connection.execute("DELETE FROM node_node WHERE id = 'b'")
        assert connection.execute("SELECT * FROM edge_likes UNION ALL SELECT * FROM edge_knows").fetchall() == [(3, 1)]
        for _, name, *_, sql in written:
            connection.execute(f"DROP TRIGGER {name}")
            connection.execute(sql)
        assert connection.execute(query).fetchall() == written


@pytest.mark.parametrize("removed", [3, FEW_ROWS + 1])
def test_a_removal_of_few_rows_or_many_leaves_no_stale_answer(build, removed):
    graph = build({"likes user item": [(user, "i") for user in range(FEW_ROWS + 5)]})
    assert len(graph.similar("item:i", "IU", k=2 * FEW_ROWS)) == FEW_ROWS + 5
    graph.remove(type="user", node=range(removed))
    assert {row.id for row in graph.similar("item:i", "IU", k=2 * FEW_ROWS)} == set(
        map(str, range(removed, FEW_ROWS + 5))
    )
    assert graph.info()["relations"]["likes"]["edges"] == FEW_ROWS + 5 - removed


def test_load_hands_large_relations_to_the_cache(build, monkeypatch):
    relations = {"writes author paper": [("b", 2, 0.5), ("a", 1, 2), ("a", 2, 1), ("c", 2, 0), ("d", 1, 3)]}
    expected = build(relations).similar("a", "APA").rows
    monkeypatch.setattr("hinsearch.ingest.warming.MIN_EDGES", 1)
    monkeypatch.delattr("hinsearch.store.reading.Snapshot.edges")
    assert build(relations, one_shot=True).similar("a", "APA").rows == expected != []
