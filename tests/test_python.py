"""Calls as they come from numpy and pandas."""

import pickle

import numpy as np
import pandas as pd
import pytest

import hinsearch

FILMS = [
    ("id", "name", "year", "zip", "thread"),
    (1, "Heat", 1995, "01234", 1500000000000000001),
    (2, "300", 2006, "1234", 1500000000000000002),
    (300, "Up", 2009, "x", ""),
]


@pytest.fixture
def graph(build):
    """Users have no names, and share their ids with films."""
    return build({"saw user film": "1-1 1-2 1-300 2-1 2-2", "knows user user": "2-3"}, {"film": FILMS})


def ids(ranking):
    return sorted(hit.id for hit in ranking)


def test_a_bare_id_is_of_the_type_that_is_meant(graph):
    assert ids(graph.similar("user:1", "UF", exclude=["1", "2"])) == ["300"]
    assert graph.similar("1", "FUF").query.key == "film:1"
    assert graph.similar(1, "UF").query.key == "user:1"
    assert {pair.source for pair in graph.join("FUF", nodes=np.array([1, 2]))} == {"film:1", "film:2"}


def test_a_number_is_an_id_and_a_text_is_a_name(graph):
    assert [graph.similar(node, "FUF").query.id for node in (300, np.int32(300), 300.0, "300")] == [*["300"] * 3, "2"]
    with pytest.raises(hinsearch.QueryError, match="fits 2 nodes"):
        graph.similar(1)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("thread=1500000000000000001", ["1"]),
        ("thread>1500000000000000001", ["2"]),
        ("zip=01234", ["1"]),
        ("year=01995", ["1"]),
        ("year<inf", ["1", "2", "300"]),
    ],
)
def test_conditions_on_long_numbers_and_codes(graph, where, expected):
    assert ids(graph.similar("user:1", "UF", where=where)) == expected


def test_weights_in_a_series_go_by_its_labels(graph):
    weights = {"UFU": 0.1, "UU": 0.9}
    assert graph.similar("user:2", pd.Series(weights)).paths == weights
    assert graph.similar("user:2", list(weights), weight=pd.Series([0.1, 0.9])).paths == weights


@pytest.mark.parametrize(
    ("method", "arguments", "cause"),
    [
        ("join", {"path": "UFU", "nodes": pd.DataFrame({1: [2]})}, "one of its columns"),
        ("similar", {"node": 1, "path": ["UFU", "UU"], "weight": pd.Series({"UU": 1, "UFU": 2})}, "weights by path"),
        ("similar", {"node": 1, "path": ["UFU", "UU"], "weight": {0: 1, 1: 2}}, "weights by path"),
        ("similar", {"node": 1, "path": pd.Series({"UU": 1, "UFU": 2}), "like": 2}, "either weights or examples"),
        ("similar", {"node": 1, "path": "UF", "where": "year>2k"}, "year holds numbers"),
        ("similar", {"node": "user:1", "measure": "isorank", "like": "user:2"}, "isorank is an aligner"),
        ("evaluate_ranking", {"qrels": [(1, 2, 1)]}, "as a file or a frame"),
        ("align", {"anchors": pd.DataFrame({"source": [1], "target": [2]})}, "names a relation"),
        ("train", {"labels": [("user:1", "user:2")], "output": "m.json"}, "query, examples, path"),
    ],
)
def test_what_would_be_misread_is_refused(graph, method, arguments, cause):
    with pytest.raises(hinsearch.HinsearchError, match=cause):
        getattr(graph, method)(**arguments)


def test_a_model_is_for_one_pair_of_types(graph, tmp_path):
    graph.train([("user:1", "user:2", "UFU")], tmp_path / "m.json")
    with pytest.raises(hinsearch.QueryError, match="no path from film to film"):
        graph.similar("Heat", like="Up", predictor=tmp_path / "m.json")


def test_an_empty_ranking_has_the_columns_of_a_full_one(graph):
    full, empty = (graph.similar(user, "UFU").to_pandas() for user in (1, 3))
    assert (len(full), len(empty)) == (1, 0)
    assert pd.concat([full, empty]).dtypes.equals(full.dtypes)


def test_a_graph_can_be_sent_to_another_process(graph):
    with pickle.loads(pickle.dumps(graph)) as copy:
        assert list(copy.similar(1, "UF")) == list(graph.similar(1, "UF"))
