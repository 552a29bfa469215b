"""After any series of changes, queries give what a fresh load gives, and the cache neither grows nor is built again."""

import random
import sqlite3
from contextlib import closing

import pytest

import hinsearch
from benchmarks import make_bibliography
from hinsearch.engine import chains, index
from hinsearch.engine.changes import matrix, overlay
from hinsearch.store import journal
from hinsearch.store.reading import Snapshot
from tests.graphs import random_graph
from tests.stores import run_sql

PATHS = [
    "author -writes- paper -writes- author",
    "author -writes- paper -appears- venue -appears- paper -writes- author",
    "author -knows- author -knows- author",
    "author -knows- author -reviews- paper -appears- venue",
    "author -writes- paper[year>=2015] -writes- author",
    "venue -appears- paper -reviews- author -writes- paper",
    "author -writes- paper -appears- venue",
    "author -reviews- paper",
]
MEASURES = ["pathsim", "hetesim", "pcrw", "count", "tfidf"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HINSEARCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def ids(graph, kind):
    with closing(sqlite3.connect(graph.store)) as sql:
        return [f"{kind}:{each}" for (each,) in sql.execute(f"SELECT id FROM node_{kind}")]


def change_something(graph, rng):
    name, relation = rng.choice(list(graph.info()["relations"].items()))
    ends = relation["from"], relation["to"]
    edges = [(rng.choice(ids(graph, ends[0])), rng.choice(ids(graph, ends[1]))) for _ in range(rng.choice([1, 3, 12]))]
    action = rng.choice(["add edges", "remove edges", "add node", "remove node", "edit node"])
    if action == "add node":
        edges = [(f"{ends[0]}:new{rng.randrange(99)}", edges[0][1]), (edges[0][0], f"{ends[1]}:new{rng.randrange(99)}")]
        graph.add(node=[edges[0][0], edges[1][1]])
    if action.startswith("add"):
        weighted = {"weight": rng.choice([0, 0.3, 2]), "merge": rng.choice(["sum", "replace"])}
        graph.add(relation=name, edge=edges[:3], **(weighted if relation["weighted"] else {}))
    elif action == "remove edges":
        graph.remove(relation=name, edge=edges, ignore_missing=True)
    elif action == "edit node":
        graph.add(node=edges[0][0], set={"year": rng.choice([2010, 2020]), "name": f"name {rng.random()}"})
    elif len(nodes := ids(graph, rng.choice(ends))) > 2:
        graph.remove(node=rng.choice([nodes[-1], rng.choice(nodes)]))


def answers(graph, rng):
    for path in rng.sample(PATHS, 4):
        for measure in MEASURES[path not in (*PATHS[:3], PATHS[4]) :]:
            nodes = ids(graph, path.split()[0])
            for node in [*rng.sample(nodes, 2), nodes[-1], nodes[:2]]:
                where = rng.choice([None, "year!=2010"])
                yield graph.similar(node, path, measure=measure, k=rng.choice([2, 20]), where=where).rows
    yield graph.similar(ids(graph, "author")[0], {PATHS[0]: 1, PATHS[1]: 2}, why=True).rows
    yield graph.similar(type="author", linked_to=f"writes={ids(graph, 'paper')[-1]}", path=PATHS[1]).rows
    if rng.random() < 0.2:
        yield list(graph.join(rng.choice(PATHS), measure="pcrw", names=True))


@pytest.mark.parametrize("seed", range(12))
def test_a_series_of_changes_gives_what_a_fresh_load_gives(build, tmp_path, monkeypatch, seed):
    if seed % 3:
        monkeypatch.setattr(overlay, "ENTRIES_PER_QUERY", 0.01)
    if seed % 6 == 1:
        monkeypatch.setattr(matrix, "MIN_LIMIT", 8)
    if seed % 6 == 2:
        monkeypatch.setattr(chains, "ALWAYS_WORTH_ENTRIES", 0)
    graph = build(*random_graph(seed, size=9), one_shot=seed % 4 == 3)
    rng = random.Random(seed)
    for step in range(6):
        for _ in range(rng.choice([1, 3])):
            change_something(graph, rng)
        graph.export(tmp_path / f"export{step}")
        hinsearch.load(tmp_path / "fresh.hin", tmp_path / f"export{step}" / "schema.toml", replace=True)
        with hinsearch.open(tmp_path / "fresh.hin", one_shot=True) as fresh:
            assert list(answers(graph, random.Random(step))) == list(answers(fresh, random.Random(step)))


@pytest.fixture
def bibliography(tmp_path):
    hinsearch.load(tmp_path / "graph.hin", make_bibliography.write(tmp_path, scale=0.002))
    with hinsearch.open(tmp_path / "graph.hin") as graph:
        yield graph


def five_changes(graph):
    yield graph.add(relation="writes", edge=("author:5", "paper:7"))
    graph.add(node="paper:new")
    graph.add(relation="mentions", edge=[("paper:new", f"term:{term}") for term in range(5)])
    yield graph.add(relation="writes", edge=[("author:5", "paper:new"), ("author:newcomer", "paper:new")])
    yield graph.remove(relation="writes", edge=("author:5", "paper:7"))
    yield graph.remove(node="paper:11")
    yield graph.add(relation="mentions", edge=("paper:12", "term:0"))


@pytest.mark.parametrize("measure", MEASURES[:4])
def test_a_small_change_reads_and_indexes_nothing_again(bibliography, monkeypatch, measure):
    before = bibliography.similar("author:5", "APTPA", measure=measure).rows
    bibliography.add(relation="writes", edge=("author:5", "paper:7"), dry_run=True)
    monkeypatch.delattr(Snapshot, "edges")
    monkeypatch.delattr(index, "_build")
    after = [bibliography.similar("author:5", "APTPA", measure=measure).rows for _ in five_changes(bibliography)]
    assert before != after[0] != after[1] != after[2]


@pytest.mark.parametrize("options", [{"path": "APTPA"}, {"path": "APVPA", "measure": "tfidf"}, {}], ids=str)
def test_changes_do_not_grow_the_cache(bibliography, options):
    bibliography.similar("author:5", **options)
    before = hinsearch.cache(bibliography.store)[0].bytes
    for _ in five_changes(bibliography):
        bibliography.similar("author:5", **options)
    assert hinsearch.cache(bibliography.store)[0].bytes < 1.05 * before


@pytest.mark.parametrize("trouble", ["plain SQL", "a trigger", "too many changes", "a lost journal", "a lost cache"])
def test_changes_that_the_journal_lacks_are_seen(build, cache, monkeypatch, trouble):
    graph = build({"writes author paper": "a-1 b-1 c-2 d-3"})
    insert = "INSERT INTO edge_writes VALUES (4, 1)"
    if trouble == "a trigger":
        run_sql(graph.store, f"CREATE TRIGGER own AFTER INSERT ON edge_writes WHEN new.source = 3 BEGIN {insert}; END")
    graph.add(node="author:e")
    assert [hit.id for hit in graph.similar("a", "APA")] == ["b"]
    if trouble == "too many changes":
        monkeypatch.setattr(journal, "MAX_CHANGES", 1)
    if trouble == "plain SQL":
        run_sql(graph.store, insert)
    graph.add(relation="writes", edge=[("c", "1"), ("d", "1")][: 1 if trouble in ("plain SQL", "a trigger") else 2])
    for file in cache.rglob({"a lost journal": "journal.json", "a lost cache": "*.hincache"}.get(trouble, "none")):
        file.unlink()
    assert [hit.id for hit in graph.similar("a", "APA")] == ["b", "c", "d"]
