"""Queries that are not one stored node: texts, links and sets, and the step ~."""

import json

import numpy as np
import pandas as pd
import pytest

import hinsearch
from hinsearch import QueryError
from hinsearch.engine import nearest
from tests.graphs import random_graph, scores_of
from tests.oracle import Oracle
from tests.test_contract import EXACT, PLANS, assert_scores, expected_of

TITLES = {"p1": "Graphs of GRAPHS, and trees", "p2": "Trees in the forest", "p3": "Fast graphs", "p4": "Ocean tides"}
SCHEMA = """
[types.paper]
file = "papers.csv"
[types.term]
[types.author]
[relations.mentions]
from = "paper"
to = "term"
file = "papers.csv"
source = "id"
words = "name"
[relations.writes]
from = "author"
to = "paper"
file = "writes.csv"
"""


@pytest.fixture
def library(tmp_path):
    pd.DataFrame({"id": list(TITLES), "name": list(TITLES.values())}).to_csv(tmp_path / "papers.csv", index=False)
    (tmp_path / "writes.csv").write_text("source,target\nann,p1\nbob,p1\nbob,p2\ncy,p3\ntides,p4\n")
    (tmp_path / "schema.toml").write_text(SCHEMA)
    hinsearch.load(tmp_path / "graph.hin", tmp_path / "schema.toml")
    with hinsearch.open(tmp_path / "graph.hin") as graph:
        yield graph


@pytest.mark.parametrize("measure", EXACT)
def test_a_text_is_split_as_the_stores_words_were(library, measure):
    before = library.store.read_bytes()
    copy = scores_of(library.similar(text=TITLES["p1"], path="PTP", measure=measure))
    assert copy.pop("p1") > 0
    assert copy == scores_of(library.similar("p1", "PTP", measure=measure))
    assert library.store.read_bytes() == before


def test_a_text_links_to_words_alone(library):
    assert list(library.similar(type="paper", text="tides").paths) == ["PTP", "PTPTP"]


def test_a_text_needs_no_type_if_only_one_has_words(library):
    assert library.similar(text="trees", to="author").records() == (
        library.similar(type="paper", text="trees", to="author").records()
    )
    assert library.similar(text="trees").query.type == "paper"


def test_a_text_needs_a_type_if_several_have_words(tmp_path):
    texts = pd.DataFrame({"id": list(TITLES), "name": list(TITLES.values())})
    types = {"paper": {"data": texts}, "book": {"data": texts}, "term": {}}
    relations = {f"{kind}_words": {"from": kind, "to": "term", "words": "name"} for kind in ("paper", "book")}
    hinsearch.load(tmp_path / "graph.hin", {"types": types, "relations": relations})
    with hinsearch.open(tmp_path / "graph.hin") as graph, pytest.raises(QueryError, match="`type=`"):
        graph.similar(text="trees")


def test_the_scores_of_texts_can_be_compared(library):
    close, loose = (
        scores_of(library.similar(type="paper", text=text, to="author")) for text in ("fast graphs", "fast tides")
    )
    assert close["cy"] > loose["cy"] > 0


def test_one_command_finds_reviewers(library, cli):
    asked = ["--type", "paper", "--text", "Trees and graphs", "--linked-to", "ann", "--to", "author", "--why", "--json"]
    answer = json.loads(
        cli("similar", library.store, *asked, "--exclude-path", "PAPA", "--having", "AP[name~fast]").stdout
    )
    assert [(hit["id"], "via Fast graphs" in hit["why"]) for hit in answer["results"]] == [("cy", True)]


def test_a_reason_says_which_members_share_what(library):
    why = {hit.id: hit.why for hit in library.similar(["p2", "p3"], "PTP", measure="tfidf", why=True)}
    assert why["p1"].startswith("PTP via graphs; trees (with all 2, most with ")


def test_a_reason_names_the_rare_before_the_common(build):
    edges = [(paper, "data", 3) for paper in range(20)] + [(0, "lineage", 1), (1, "lineage", 1)]
    assert build({"mentions paper term": edges}).similar("paper:0", "PTP", why=True)[0].why == "PTP via lineage; data"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"node": ["p1", "ann"]}, "must be of one type"),
        ({"type": "paper", "text": "the zebra"}, "No word of the text is in the store"),
        ({"type": "term", "linked_to": "ann"}, "No relation links a term to author:ann"),
        ({"type": "paper", "linked_to": {"ann": 2}}, "writes has no weights"),
        ({"linked_to": "ann"}, "`type=`"),
        ({"node": "p1", "text": "trees"}, "either nodes of the store"),
        ({"text": "trees", "path": "PTP", "measure": "ppr"}, "only nodes that are in the store"),
        ({"node": "p1", "path": "paper ~ paper"}, "`hinsearch embed`"),
        ({"node": "p1", "path": "paper ~ author"}, "nodes of one type"),
        ({"node": "p1", "having": "AP"}, "must start at the results' type"),
        ({"node": "p1", "exclude_path": "PA"}, "ends at author"),
        ({"node": "p1", "path": "paper <-writes[weight>1]- author"}, "writes has no weights"),
        ({"node": "p1", "path": "paper -mentions[year>1]-> term"}, "only its weight"),
        ({"node": "p1", "measure": ["count"]}, "one name"),
        ({"node": "p1", "where": 3}, "must be text"),
    ],
)
def test_bad_questions_get_their_cause(library, options, message):
    with pytest.raises(QueryError, match=message):
        library.similar(**options)


def test_a_link_that_two_relations_allow_must_name_one(build):
    graph = build(*random_graph(1))
    with pytest.raises(QueryError, match="writes and reviews could each link"):
        graph.similar(type="author", linked_to="paper:1")
    assert graph.similar(type="author", linked_to=[f"writes=paper:{paper}" for paper in range(5)])


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("measure", ["count", "pcrw", "hetesim", "tfidf"])
def test_the_step_by_meaning(build, monkeypatch, measure, plan):
    monkeypatch.setattr(nearest, "NEIGHBOURS", 4)
    vectors = np.random.default_rng(0).normal(size=(9, 3))
    # Even the smallest budget must hold the vectors.
    options = {"memory": vectors.astype(np.float32).nbytes} if plan == "step by step" else PLANS[plan]
    graph, oracle = build(*random_graph(1), **options), Oracle(*random_graph(1))
    papers = oracle.nodes("paper")
    with hinsearch.open(graph.store) as writer:
        writer.embed("paper", vectors=vectors)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    near = {
        (papers[one], papers[other]): cosines[other] ** 4
        for one, cosines in enumerate(unit @ unit.T)
        for other in np.argsort(-cosines)[:4]
        if cosines[other] > 0
    }
    for query in papers:
        expected = expected_of(getattr(oracle, measure)([near, ("writes", False, None)], query), query, "author")
        ranking = graph.similar(":".join(query), "paper ~ paper <-writes- author", measure=measure, k=99)
        assert scores_of(ranking) == pytest.approx(expected, abs=1e-5)
    path = "author -writes-> paper ~ paper"
    for query in oracle.nodes("author") if measure in ("count", "pcrw") else ():
        expected = expected_of(getattr(oracle, measure)([("writes", True, None), near], query), query, "paper")
        ranking = graph.similar(":".join(query), path, measure=measure, k=99, why=True)
        assert_scores(ranking, expected, 1e-5)


def test_a_text_is_also_read_for_its_meaning(library):
    pytest.importorskip("sentence_transformers")
    library.embed("paper")
    ranking = library.similar(type="paper", text="waves at the sea", to="author", why=True)
    assert (ranking[0].id, list(ranking.paths)) == ("tides", ["paper ~ paper-author"])
    assert "via Ocean tides" in ranking[0].why


def test_a_join_writes_names_and_reasons_as_text(build, tmp_path):
    graph = build({"writes author paper": "a-p b-p"}, {"author": [("id", "name"), ("a", "=1+1"), ("b", "Bo, B.")]})
    graph.join("APA", names=True, why=True, output=tmp_path / "pairs.csv")
    first = pd.read_csv(tmp_path / "pairs.csv").iloc[0]
    assert list(first[["source_name", "target_name", "why"]]) == ["'=1+1", "Bo, B.", "APA via p"]
    assert graph.join("APA", names=True)[0].source_name == "=1+1"
