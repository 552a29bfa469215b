"""Vectors are stored, follow their nodes, and load back."""

import os
import shutil
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import hinsearch
from hinsearch.embedding import embed_text
from hinsearch.embedding.embed import DEFAULT_MODEL
from hinsearch.embedding.model import local_model
from tests.stores import rows, run_sql

PAPERS = [
    ("id", "name", "topic"),
    ("p1", "Curing tumours with radiation", "medicine"),
    ("p2", "Fast joins in relational databases", "computing"),
    ("p3", "", ""),
]
GIVEN = np.array([[3.0, 4], [0, -2], [0, 0]])
UNIT = np.array([[0.6, 0.8], [0, -1], [0, 0]])


@pytest.fixture
def graph(build):
    return build({"writes author paper": "a1-p1 a1-p2 a2-p3"}, {"paper": PAPERS}, one_shot=True)


@pytest.fixture(scope="module")
def reference():
    """The model, straight from its library."""
    if not os.environ.get("HINSEARCH_REQUIRE_MODEL"):
        pytest.importorskip("sentence_transformers")
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(DEFAULT_MODEL)


def vectors(graph):
    return graph._network().vectors("paper")


def close_to(expected):
    return pytest.approx(np.asarray(expected), abs=1e-5)


@pytest.mark.parametrize("form", ["array", "lists", "npy", "parquet", "wide frame"])
def test_given_vectors_become_unit_rows(graph, tmp_path, form):
    assert vectors(graph) is graph._network().vectors_version("paper") is None
    np.save(tmp_path / "v.npy", GIVEN)
    parquet.write_table(pa.table({"ID": ["p2", "p1"], "embedding": GIVEN[[1, 0]].tolist()}), tmp_path / "v.parquet")
    frame = pd.DataFrame(GIVEN, index=[7, 5, 9], columns=["x", "y"]).assign(id=["p1", "p2", "p3"])
    files = {"npy": tmp_path / "v.npy", "parquet": tmp_path / "v.parquet"}
    report = graph.embed("paper", vectors={"array": GIVEN, "lists": GIVEN.tolist(), "wide frame": frame, **files}[form])
    assert (report[0].vectors, report[0].width) == (2, 2)
    assert vectors(graph) == close_to(UNIT)
    assert vectors(graph).dtype == np.float32
    assert not vectors(graph).flags.writeable
    assert embed_text(graph._network(), "paper", "anything") is None
    assert graph.info()["types"]["paper"]["vectors"] == {"nodes": 2, "width": 2, "model": None, "columns": []}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (GIVEN[:2], "has 2 vectors, and the store has 3 nodes of paper"),
        (GIVEN[:, 0], r"has the shape \(3,\)"),
        ([[1, 2], [3], [4, 5]], "all of one width"),
        ([["a"], ["b"], ["c"]], "real numbers"),
        ([[1, 2], [np.nan, 1], [4, 5]], "vector of paper:p2 holds NaN"),
        ([[1, 2], [3, 4], [1e300, 5]], "vector of paper:p3 holds NaN, infinity"),
        (pa.table({"id": ["p1", "p2", "p3"], "v": [[1, 2], [3], [4, 5]]}), "'p2' has 1 numbers, and most have 2"),
        (pa.table({"id": ["p1"], "v": [[1, None]]}), "vector of paper:p1 holds NaN"),
        (pa.table({"id": ["p1"], "v": [[1, 2, 3]]}), "are 2 numbers wide.* the new ones are 3 numbers wide"),
        (pa.table({"id": ["p1", "p1"], "v": [[1, 2], [3, 4]]}), "several vectors for paper:p1"),
        (pa.table({"id": ["p9"], "v": [[1, 2]]}), "has no paper:p9"),
        (pa.table({"v": [[1, 2]]}), "needs a column id"),
        (pa.table({"id": ["p1"], "v": ["[1, 2]"]}), "lists of numbers"),
        ("missing.npy", "missing.npy"),
        (__file__, "Give a .parquet or .npy file"),
    ],
)
def test_bad_vectors_are_refused_and_the_old_ones_stay(graph, given, message):
    graph.embed("paper", vectors=GIVEN)
    with pytest.raises(hinsearch.InputError, match=message):
        graph.embed("paper", vectors=given)
    assert vectors(graph) == close_to(UNIT)


def test_given_vectors_follow_changes(graph, tmp_path):
    store = tmp_path / "graph.hin"
    graph.embed("paper", vectors=GIVEN)
    graph.remove(node="paper:p1")
    assert "without a vector: 2" in graph.add(node="paper:p4").notes[-1]
    graph.embed("paper", vectors=pa.table({"id": ["p4"], "vector": [[5, 0]]}))
    assert vectors(graph) == close_to([[0, -1], [0, 0], [1, 0]])
    run_sql(store, "DELETE FROM node_paper WHERE id = 'p4'; REPLACE INTO node_paper (id, name) VALUES ('p2', 'New')")
    assert vectors(graph) == close_to([[0, -1], [0, 0]])
    assert rows(store, "SELECT count(*) FROM vector_paper") == [(2,)]
    with pytest.raises(hinsearch.UsageError, match="are your own"):
        graph.embed("paper")
    graph.remove(type="paper", all=True)
    assert not rows(store, "SELECT name FROM sqlite_master WHERE name LIKE '%paper'")


def test_the_commands_store_show_and_clear(cli, graph, tmp_path):
    store = tmp_path / "graph.hin"
    np.save(tmp_path / "v.npy", GIVEN)
    assert "paper,3,2,3,2," in cli("embed", store, "paper", "--vectors", tmp_path / "v.npy", "--csv").output
    assert "vectors,paper,2," in cli("info", store, "--csv").output
    assert "only one of these" in cli("embed", store, "paper", "--clear", "--column", "name", code=2).output
    assert "No node of author has any text in name" in cli("embed", store, "author", code=1).output
    cli("embed", store, "paper", "--clear")
    assert vectors(graph) is None


def test_dropping_the_table_removes_the_vectors(graph, tmp_path):
    graph.embed("paper", vectors=GIVEN)
    run_sql(tmp_path / "graph.hin", "DROP TABLE vector_paper")
    assert vectors(graph) is None
    graph.remove(node="paper:p3")
    assert graph.embed("paper", vectors=GIVEN[:2])[0].vectors == 2


@pytest.mark.parametrize("destination", ["out", "out.graphml"])
def test_vectors_load_back(graph, tmp_path, destination):
    # Too many for one text of XML.
    graph.embed("paper", vectors=np.random.default_rng(0).normal(size=(3, 800_000)))
    graph.export(tmp_path / destination)
    hinsearch.load(tmp_path / "back.hin", tmp_path / destination)
    with hinsearch.open(tmp_path / "back.hin") as back:
        assert back.info() == graph.info()
        assert np.array_equal(vectors(back), vectors(graph))


def test_a_missing_extra_is_named(graph, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(hinsearch.HinsearchError, match=r"pip install '\.\[text\]'"):
        graph.embed("paper")


def test_a_model_embeds_texts_and_follows_them(graph, reference, tmp_path, monkeypatch):
    def expected(*texts):
        return close_to([reference.encode(text) if text else np.zeros(384) for text in texts])

    first, second = (f"{name}. {topic}" for _, name, topic in PAPERS[1:3])
    report = graph.embed("paper", column=["name", "topic"])
    assert report.rows == [("paper", 3, 2, 2, 384, DEFAULT_MODEL)]
    assert vectors(graph) == expected(first, second, "")
    with monkeypatch.context() as offline:
        for way_out in ("socket.socket.connect", "ssl.SSLSocket.send"):
            offline.setattr(way_out, lambda *_: pytest.fail("only embed may use the network"))
        assert (vectors(graph) @ embed_text(graph._network(), "paper", "cancer therapy")).argmax() == 0
        graph.add(type="paper", node=[{"id": "p4", "name": "Bird song"}, {"id": "p2", "topic": "data"}])
    second = second.replace("computing", "data")
    assert vectors(graph) == expected(first, second, "", "Bird song")
    run_sql(tmp_path / "graph.hin", "UPDATE node_paper SET name = 'Whale song' WHERE id = 'p4'")
    assert vectors(graph) == expected(first, second, "", "")
    assert graph.embed("paper")[0].new == 1
    assert vectors(graph) == expected(first, second, "", "Whale song")

    graph.export(tmp_path / "out")
    table = tmp_path / "out" / "node_paper.csv"
    table.write_text(table.read_text().replace("Whale", "Wolf"))
    hinsearch.load(tmp_path / "back.hin", tmp_path / "out")
    with hinsearch.open(tmp_path / "back.hin") as back:
        assert vectors(back) == expected(first, second, "", "")
        assert embed_text(back._network(), "paper", "Wolf song") == close_to(reference.encode("Wolf song"))


def test_a_model_that_has_gone_or_changed_is_named(graph, reference, tmp_path):
    folder = tmp_path / "model"
    with pytest.raises(hinsearch.HinsearchError, match="Cannot load the model"):
        graph.embed("paper", model=folder)
    reference.save(str(folder), create_model_card=False)
    graph.embed("paper", model=folder)
    pooling = folder / "1_Pooling" / "config.json"
    pooling.write_text('{"word_embedding_dimension": 384, "pooling_mode": "max"}')
    with pytest.raises(hinsearch.HinsearchError, match="has changed since"):
        embed_text(graph._network(), "paper", "text")
    assert graph.embed("paper")[0].new == 2
    shutil.rmtree(folder)
    local_model.cache_clear()
    report = graph.add(node="paper:p4", set={"name": "Bird song"})
    assert report[0].added == 1
    assert "is not on this machine" in report.notes[-1]
