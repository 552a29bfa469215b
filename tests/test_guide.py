"""Guided queries: exact sums, the path that examples mean, and training."""

import json
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import hinsearch
from hinsearch import InputError, QueryError
from hinsearch.engine.query import Source
from hinsearch.measures.base import Settings
from hinsearch.model.metapath import enumerate_paths
from hinsearch.search.guided import trainer as training
from hinsearch.search.guided.features import Survey
from hinsearch.search.guided.model import TrainingExample, fit
from hinsearch.search.plans import parsed
from hinsearch.search.routes import route
from hinsearch.search.tracing import trace
from tests.graphs import random_graph, scores_of
from tests.oracle import Oracle

WIDOM = "Jennifer Widom"
ISLANDS = {"writes author paper": "a-p1 b-p1 b-p2 c-p2 z-p9", "appears paper venue": "p1-v p2-v p9-w"}
STEPS = {
    "author -writes-> paper <-writes- author": [("writes", True, None), ("writes", False, None)],
    "author -reviews-> paper <-writes- author": [("reviews", True, None), ("writes", False, None)],
    "AA": [("knows", True, None)],
}


@pytest.fixture
def brief_training(monkeypatch):
    monkeypatch.setattr(training, "RANKINGS", 100)


@pytest.fixture(scope="module")
def dblp(sample):
    with hinsearch.open(sample) as graph:
        yield graph


def heaviest(ranking):
    return next(iter(ranking.paths))


@pytest.mark.parametrize("predictor", ["ranks", "paper"])
@pytest.mark.parametrize("seed", range(3))
def test_scores_are_the_exact_weighted_sum(build, brief_training, seed, predictor):
    relations, nodes = random_graph(seed, 12)
    graph, oracle = build(relations, nodes), Oracle(relations, nodes)
    query = max(oracle.nodes("author"), key=lambda node: len(oracle.count(STEPS["AA"], node)))
    example = min(set(oracle.count(STEPS["AA"], query)) - {query})
    ranking = graph.similar(":".join(query), list(STEPS), like=":".join(example), predictor=predictor, k=99)
    expected = Counter()
    for use in ranking.used:
        for node, score in getattr(oracle, use.measure)(STEPS[use.path], query).items():
            expected[node[1]] += use.weight * score
    del expected[query[1]], expected[example[1]]
    assert scores_of(ranking) == pytest.approx(dict(expected))
    assert sum(ranking.paths.values()) == pytest.approx(1)
    assert list(ranking.paths.values()) == sorted(ranking.paths.values(), reverse=True)


def test_the_normalised_path_count(build):
    network = build(ISLANDS)._network()
    survey = Survey(network, [route(network, parsed(network, "APV"), None, Settings())], Source([1]), Settings())
    # b has two instances, both to v, which four instances reach.
    assert survey.standing(np.array([0, 1]), "paper").counts.tolist() == [[pytest.approx(2 * 2 / (2 + 4)), 0]]


def test_the_order_of_ties_does_not_push_an_example_off_the_page(build):
    network = build({"writes author paper": [(author, "p") for author in range(80)] + [(80, "q")]})._network()
    survey = Survey(network, [route(network, parsed(network, "APA"), None, Settings())], Source([0]), Settings())
    assert survey.standing(np.array([1, 30, 79, 80]), "ranks").ranks.tolist() == [[1, 10, 10, 51]]


def test_a_free_walk_uses_the_model_of_the_default_measure(dblp, monkeypatch):
    dblp.similar(WIDOM, like="Dan Suciu")
    monkeypatch.setattr(training, "fit", None)
    assert dblp.similar(WIDOM, like="Dan Suciu", measure="ppr").measure == "ppr"


def test_the_regression_recovers_a_known_softmax():
    rng, truth = np.random.default_rng(0), np.array([[1.5, 0.0], [1.5, 1.0], [1.5, -1.0]])
    cases = [np.column_stack([rng.normal(size=3), np.ones(3)]) for _ in range(6000)]
    cases = [TrainingExample(x, int(np.argmax((x * truth).sum(axis=1) + rng.gumbel(size=3))), 1) for x in cases]
    table = fit(cases, 3, "paper")
    assert table[0] + table[1:] == pytest.approx(truth, abs=0.12)


def test_tracing_finds_just_the_paths_that_join(build):
    graph = build(*random_graph(1))
    network = graph._network()
    every = enumerate_paths(network.schema, "author", "paper", 3)
    joining = {
        path for path in every if route(network, path, "count", Settings()).scorer.scores(0).at(np.array([1]))[0]
    }
    assert joining
    assert set(trace(network, "author", Source([0]), "paper", [1], 3)) == joining


@pytest.mark.parametrize("path", ["APA", "APVPA", "APTPA"])
def test_examples_from_a_paths_results_name_it(dblp, path):
    like = dblp.similar(WIDOM, path)[3:9:2]
    ranking = dblp.similar(WIDOM, like=like)
    assert heaviest(ranking) == path
    assert not {hit.id for hit in like} & {hit.id for hit in ranking}


def test_unlike_lowers_the_path_that_ranks_it_high(dblp):
    rejected, like = dblp.similar(WIDOM, "APVPA")[1], dblp.similar(WIDOM, "APVPA")[0]
    ranking = dblp.similar(WIDOM, like=like, unlike=rejected)
    assert ranking.paths.get("APVPA", 0) < dblp.similar(WIDOM, like=like).paths["APVPA"]
    assert rejected.id not in scores_of(ranking)
    assert heaviest(dblp.similar(WIDOM, unlike=rejected)) != "APVPA"


def test_results_have_the_examples_type(dblp):
    assert {hit.type for hit in dblp.similar(WIDOM, like="VLDB")} == {"venue"}


def test_examples_that_no_path_reaches(build, brief_training):
    graph = build(ISLANDS)
    with pytest.raises(QueryError, match="No candidate path of up to 4 steps leads from author:a to author:z"):
        graph.similar("a", like="z")
    with pytest.raises(QueryError, match="of up to 2 steps"):
        graph.similar("a", like="c", max_steps=2)
    partly = graph.similar("a", like=["b", "z"])
    assert partly.paths == graph.similar("a", like="b").paths
    assert "reaches author:z" in partly.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"like": "a"}, "the query itself"),
        ({"like": ["b", "v"]}, "of one type"),
        ({"like": "b", "to": "venue"}, "not of type venue"),
        ({"like": "b", "unlike": "b"}, "both"),
        ({"like": "b", "path": {"APA": 1}}, "either weights or examples"),
        ({"like": "b", "predictor": "papr"}, "Did you mean 'paper'"),
        ({"like": "v", "measure": "pathsim"}, "use the measure hetesim"),
        ({"predictor": "paper"}, "`like=`"),
    ],
)
def test_bad_requests(build, options, message):
    with pytest.raises(QueryError, match=message):
        build(ISLANDS).similar("a", **options)


def test_a_wide_schema_is_pruned_and_says_so(build):
    rng = random.Random(0)
    edges = {f"r{r} user item{r % 2}": [(rng.randrange(60), rng.randrange(40)) for _ in range(90)] for r in range(10)}
    graph, path = build(edges), "user -r9-> item1 <-r9- user"
    query = max((f"user:{user}" for user, _ in edges["r9 user item1"]), key=lambda q: len(graph.similar(q, path)))
    ranking = graph.similar(query, like=graph.similar(query, path, k=3))
    assert heaviest(ranking) == path
    assert "pruned" in ranking.notes[0]


def test_a_kept_model_needs_no_scikit_learn(dblp, sample):
    expected = dblp.similar(WIDOM, like="VLDB").paths
    code = (
        f"import hinsearch, sys; graph = hinsearch.open({str(sample)!r}, one_shot=True); "
        f"print(*graph.similar({WIDOM!r}, like='VLDB').paths, 'sklearn' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.split() == [*expected, "False"]


def test_labels_change_what_an_example_means(dblp, sample, cli, tmp_path):
    labels, model, rows = tmp_path / "labels.csv", tmp_path / "model.json", ["query,like,path"]
    for author in dblp.similar(WIDOM, "APVPA", k=30):
        rows += [f"author:{author.id},author:{hit.id},APTPA" for hit in dblp.similar(author, "APA", k=1)]
    labels.write_text("\n".join(rows))
    cli("train", sample, labels, "-o", model)
    like = dblp.similar(WIDOM, "APA")[0]
    assert heaviest(dblp.similar(WIDOM, like=like)) != "APTPA"
    printed = cli("similar", sample, WIDOM, "--like", like.name, "--predictor", model, "--json").stdout
    assert json.loads(printed)["paths"][0]["path"] == "APTPA"
    dblp.train(pd.read_csv(labels), tmp_path / "from_frame.json")
    assert (tmp_path / "from_frame.json").read_text() == model.read_text()


@pytest.mark.parametrize("content", ["", "[]", "query,like\na,b", '{"predictor": "paper", "shared": [1], "paths": {}}'])
def test_bad_labels_and_models(build, tmp_path, content):
    graph, file = build(ISLANDS), tmp_path / "bad.txt"
    file.write_text(content)
    with pytest.raises(InputError, match=r"bad.txt.*(is empty|Unknown column)"):
        graph.train(file, tmp_path / "model.json")
    with pytest.raises(InputError, match="not a model"):
        graph.similar("a", like="b", predictor=file)


def test_what_the_papers_examples_mean(real_store):
    meant = {"Spiros Papadimitriou": "APA", "Jiawei Han": "APVPA", "KDD": "APV"}
    with hinsearch.open(real_store("dblp-4area")) as graph:
        assert {like: heaviest(graph.similar("Christos Faloutsos", like=like)) for like in meant} == meant
