"""The rankings that are learned: the default, its adaptation to examples, and `recommend`."""

import json
import math
import random

import numpy as np
import pytest

import hinsearch
from hinsearch import QueryError
from hinsearch.search.learned import softmax
from tests.graphs import random_graph, scores_of
from tests.oracle import Oracle
from tests.stores import run_sql

WIDOM = "Jennifer Widom"


@pytest.fixture(scope="module")
def dblp(sample):
    with hinsearch.open(sample) as graph:
        yield graph


def tastes(seed=0, users=150):
    """Users and films fall into five genres. A user's badges say nothing."""
    rng = random.Random(seed)
    rated = [(user, user % 5 + 5 * film) for user in range(users) for film in rng.sample(range(20), 6)]
    return {"rated user film": rated, "wears user badge": [(user, rng.randrange(30)) for user in range(users)]}


@pytest.mark.parametrize(
    ("model", "truth"), [(softmax.linear, [2.0, -1.0, 0.5]), (softmax.mixture, [0.0, math.log(3), -3.0, 2.0])]
)
def test_the_learner_recovers_a_known_softmax(model, truth):
    rng, truth, queries = np.random.default_rng(0), np.array(truth), []
    for _ in range(2000):
        features = rng.random((8, 3))
        logits, _ = model(truth, features)
        queries.append(softmax.TrainingQuery(features, np.eye(8)[np.argmax(logits + rng.gumbel(size=8))]))
    found = softmax.fit(model, queries, np.ones(len(truth)), 1e-3)
    errors = model(found, features)[0] - logits
    assert np.ptp(errors) < 0.25 < np.ptp(logits) / 4


def test_the_default_finds_the_informative_path(build):
    graph = build(tastes())
    rankings = [graph.similar(f"user:{user}", k=5) for user in range(20)]
    assert np.mean([int(hit.id) % 5 == user % 5 for user, ranking in enumerate(rankings) for hit in ranking]) > 0.95
    assert sum(rankings[0].paths.values()) == pytest.approx(1)


def test_paths_that_say_nothing_or_the_same_are_left_out(build, dblp):
    assert set(dblp.similar("VLDB").paths) == {"VPAPV", "VPTPV"}
    graph = build({"by film director": "a-x b-x c-y d-y e-z", "in film language": "a-en b-en c-en d-en e-en"})
    ranking = graph.similar("a")
    assert (list(ranking.paths), [hit.id for hit in ranking]) == (["FDF"], ["b"])


def test_on_triples_a_person_is_like_people(build):
    rng = random.Random(0)
    facts = {
        f"r{r} node node directed": [(f"person{p}", f"thing{r}.{rng.randrange(4)}") for p in range(30)]
        for r in range(6)
    }
    ranking = build(facts).similar("person0", why=True)
    assert [hit.id[:6] for hit in ranking] == ["person"] * 10
    assert ": thing" in ranking[0].why


def test_the_default_is_the_same_with_any_memory_cache_and_search(dblp, sample, tmp_path, monkeypatch):
    expected = dblp.similar(WIDOM)
    monkeypatch.setenv("HINSEARCH_CACHE", str(tmp_path))
    with hinsearch.open(sample, memory="1MB", one_shot=True) as graph:
        assert scores_of(graph.similar(WIDOM)) == pytest.approx(scores_of(expected))
    assert dblp.similar(WIDOM, k=3).rows == expected.rows[:3]
    assert [pair.score for pair in dblp.join(nodes=WIDOM)] == [hit.score for hit in expected]


def test_a_copy_gets_the_default_of_the_node(dblp):
    papers = list(dblp.similar(WIDOM, "AP", k=99))
    copy = dblp.similar(type="author", linked_to=papers, k=11)
    assert copy[0].name == WIDOM
    assert {hit.id: hit.score for hit in copy[1:]} == pytest.approx(scores_of(dblp.similar(WIDOM)), rel=1e-4)


def test_own_links_are_left_out_with_a_pointer(build):
    graph = build(tastes())
    ranking = graph.similar("user:0", to="film")
    assert not scores_of(ranking).keys() & scores_of(graph.similar("user:0", "UF")).keys()
    assert int(ranking[0].id) % 5 == 0
    assert "`hinsearch recommend` with the link rated" in ranking.notes[0]


@pytest.mark.parametrize("seed", range(6))
def test_tiny_graphs_get_sound_answers(build, seed):
    graph, oracle = build(*random_graph(seed, 4)), Oracle(*random_graph(seed, 4))
    for node in oracle.years:
        rankings = [graph.similar(":".join(node), to=kind) for kind in ("author", "paper", "venue")]
        for name, ends in oracle.ends.items():
            if node[0] in ends:
                rankings.append(graph.recommend(":".join(node), link=name, why=True))
                linked = oracle.count([(name, node[0] == ends[0], None)], node)
                assert not {(hit.type, hit.id) for hit in rankings[-1]} & {node, *linked}
        assert all(0 < hit.score < math.inf for ranking in rankings for hit in ranking)


@pytest.fixture
def doubtful(build):
    """a is surely x. b may be y, but hardly."""
    graph = build(
        {"writes author paper": "a-p b-q c-q", "posts user post": "x-s y-t z-t z-s", "same author user": "a-x"}
    )
    graph.align("same", method="isorank")
    pairs = "SELECT a._key, u._key, iif(a.id = 'a', 1, 0.001) FROM node_author a, node_user u"
    pairs += " WHERE a.id || u.id IN ('ax', 'by', 'cy')"
    run_sql(graph.store, f"DELETE FROM edge_matches; INSERT INTO edge_matches (source, target, weight) {pairs}")
    return graph


@pytest.mark.parametrize("measure", ["count", "pcrw", "hetesim", "tfidf"])
@pytest.mark.parametrize(
    "path", ["author -matches-> user", "author -matches-> user-post", "author -matches-> user-post-user"]
)
def test_a_guessed_link_counts_as_its_confidence(doubtful, measure, path):
    sure, guessed = (doubtful.similar(f"author:{author}", path, measure=measure)[0].score for author in "ab")
    assert guessed == pytest.approx(sure / 1000, rel=0.5)


def test_guesses_are_marked_and_stay_out_of_the_default(doubtful):
    through = "author -matches-> user <-matches- author"
    assert scores_of(doubtful.similar("b", through)) == {"c": pytest.approx(1e-6)}
    assert "guessed, 0.1%" in doubtful.explain("b", "y", path="author -matches-> user")[0].instance
    for ranking in doubtful.similar("b"), doubtful.similar("b", like="c"), doubtful.similar("b", measure="hetesim"):
        assert ranking.paths
        assert not any("matches" in path for path in ranking.paths)


def test_closeness_to_the_examples_counts(dblp):
    first, second = (dblp.similar(WIDOM, like=name, why=True) for name in ("Janet L. Wiener", "Stefano Ceri"))
    assert scores_of(first).keys() - {"Stefano Ceri"} != scores_of(second).keys()
    assert any("like the examples" in hit.why for hit in first)


@pytest.mark.parametrize("predictor", [None, "ranks"])
def test_unlike_alone_neither_fails_nor_shortens(build, predictor):
    graph = build({"writes author paper": "a-p1 b-p1 b-p2 c-p2 d-p1 z-p9", "appears paper venue": "p1-v p2-v p9-w"})
    assert scores_of(graph.similar("a", unlike="z", predictor=predictor)).keys() == {"b", "c", "d"}
    assert scores_of(graph.similar("a", unlike="b", predictor=predictor)).keys() == {"c", "d"}
    assert not graph.similar("z", unlike="a", predictor=predictor)


def test_an_example_among_hundreds_that_tie_does_not_name_their_path(dblp):
    tied = dblp.similar("author:1494", "APVPA", k=600)
    assert tied[0].score == tied[-1].score
    assert dblp.similar("author:1494", like=tied[300], predictor="ranks").paths["APVPA"] > 0.75
    assert dblp.similar("author:1494", like=tied[300]).paths["APVPA"] < 0.2


def test_recommend_learns_the_link_in_both_directions_and_for_anyone(build, cli):
    graph = build(tastes())
    films = [f"film:{film}" for film in (0, 5, 10)]
    for asked in {"node": "user:0"}, {"node": ["user:0", "user:5"]}, {"node": "film:0"}, {"linked_to": films}:
        ranking = graph.recommend(**asked, link="rated", k=5, why=True)
        assert [int(hit.id) % 5 for hit in ranking] == [0] * 5
        assert all(" via " in hit.why for hit in ranking)
    assert not {f"film:{hit.id}" for hit in ranking} & set(films)
    ranking = graph.recommend("user:0", link="rated", k=5)
    assert "UFUF" in next(iter(ranking.paths))
    assert (
        json.loads(cli("recommend", graph.store, "user:0", "--link", "rated", "-k", 5, "--json").stdout)
        == ranking.to_dict()
    )
    joined = [(pair.target, pair.score) for pair in graph.join(link="rated", k=5) if pair.source == "user:0"]
    assert joined == [(f"film:{hit.id}", hit.score) for hit in ranking]
    assert graph.recommend("user:0", link="rated", k=4, exclude=ranking[0], where="id!=x").rows[0][1:] == pytest.approx(
        ranking[1][1:]
    )
    found = {
        row["system"]: row["ndcg"]
        for row in graph.evaluate_ranking(hide="rated", system=["recommend", "popularity"]).records()
    }
    assert found["recommend"] > 3 * found["popularity"]


def test_a_node_that_lacks_no_link_is_told_so(build):
    graph = build(tastes())
    films = [f"film:{film}" for film in {film for _, film in tastes()["rated user film"]}]
    for ranking in (
        graph.recommend(linked_to=films, link="rated"),
        graph.similar(linked_to=films, type="user", to="film"),
    ):
        assert not ranking.rows
        assert "is already linked to every film" in ranking.notes[-1]


def test_recommend_finds_a_rule_on_a_wide_schema(build):
    rng = random.Random(0)
    born = [(f"person{person}", f"town{rng.randrange(40)}") for person in range(200)]
    country = {f"town{town}": f"land{town % 8}" for town in range(40)}
    noise = {
        f"r{r} node node directed": [(f"person{p}", f"thing{rng.randrange(9)}") for p in range(200)] for r in range(4)
    }
    facts = {"born node node directed": born, "within node node directed": list(country.items())}
    graph = build(
        {**facts, **noise, "citizen node node directed": [(person, country[town]) for person, town in born[20:]]}
    )
    rankings = [graph.recommend(person, link="citizen", k=1, why=True) for person, _ in born[:20]]
    assert [ranking[0].id for ranking in rankings] == [country[town] for _, town in born[:20]]
    assert next(iter(rankings[0].paths)) == "node -born-> node -within-> node"
    assert f"via {born[0][1]}" in rankings[0][0].why


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("ratd", "Did you mean 'rated'"),
        ("FU", "starts at film"),
        ("user -*- film", "cannot take"),
        ("UX", "Cannot read"),
    ],
)
def test_bad_links(build, link, message):
    with pytest.raises(QueryError, match=message):
        build(tastes(users=10)).recommend("user:0", link=link)


def test_a_handful_of_links_does_not_turn_the_weights_round(build):
    rated = "a-alien a-solaris b-alien b-solaris b-stalker c-amelie c-chocolat d-solaris d-stalker d-moon e-amelie"
    graph = build({"rated user film": rated})
    assert {hit.id for hit in graph.recommend(linked_to="moon", link="rated", k=2)} == {"solaris", "stalker"}


def test_an_excluded_path_gets_no_share(sample):
    with hinsearch.open(sample) as graph:
        assert "APA" in graph.similar("Jennifer Widom").paths
        paths = graph.similar("Jennifer Widom", exclude_path="APA").paths
    assert "APA" not in paths
    assert sum(paths.values()) == pytest.approx(1)
