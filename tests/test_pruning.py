"""The pruned search on a graph large enough to have many blocks, ties and repeated rows."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hinsearch
from benchmarks import make_bibliography
from hinsearch.engine import chains, index, scorer
from hinsearch.engine.path_scorer import StepScorer

MIX = {"APA": 0.2, "APVPA": 0.3, "APTPA": 0.5}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bibliography")
    hinsearch.load(folder / "graph.hin", make_bibliography.write(folder, scale=0.02, seed=3))
    return folder / "graph.hin"


@pytest.fixture(scope="module")
def authors():
    """Drawn by their papers, so that prolific authors are among them."""
    _, edges = make_bibliography.generate(scale=0.02, seed=3)
    return [f"author:{author}" for author in np.random.default_rng(0).choice(edges["writes"][0], 25)]


@pytest.mark.parametrize("path", ["APA", "APVPA", "APTPA", pytest.param(MIX, id="mix")])
@pytest.mark.parametrize("measure", ["pathsim", "hetesim", "pcrw", "count"])
def test_all_plans_give_identical_rankings(store, authors, measure, path):
    with (
        hinsearch.open(store) as pruned,
        hinsearch.open(store, one_shot=True) as one_shot,
        hinsearch.open(store, memory="300KB") as stepwise,
    ):
        for author, k in zip(authors, [1, 3, 10, 10, 200] * 5, strict=True):
            expected = stepwise.similar(author, path, measure=measure, k=k).rows
            assert pruned.similar(author, path, measure=measure, k=k).rows == expected
            assert one_shot.similar(author, path, measure=measure, k=k).rows == expected


@pytest.mark.parametrize("where", [None, "id~7"])
@pytest.mark.parametrize("path", [MIX, {"APVPAPVPA": 0.5, "APTPA": 0.5}], ids=["indexed", "one half too large"])
def test_a_mix_that_stops_early_equals_one_that_scores_all(store, authors, path, where, monkeypatch):
    with hinsearch.open(store) as graph:
        expected = [graph.similar(author, path, where=where).rows for author in authors]
        monkeypatch.setattr(scorer, "FEW_TARGETS", 0)
        monkeypatch.setattr(scorer, "DEPTHS", (5, 200))
        assert [graph.similar(author, path, where=where).rows for author in authors] == expected


@pytest.mark.parametrize("memory", ["64MB", "4MB"])
def test_a_half_that_does_not_fit_is_still_answered(store, authors, memory, tmp_path, monkeypatch):
    monkeypatch.setenv("HINSEARCH_CACHE", str(tmp_path))
    sizes, edges = make_bibliography.generate(scale=0.02, seed=3)
    venues = np.zeros((sizes["author"], sizes["venue"]))
    writers, papers = np.unique(edges["writes"], axis=1)
    np.add.at(venues, (writers, edges["published_in"][1][papers]), 1)
    through_authors = venues @ (venues.T @ venues)
    own = (through_authors * venues).sum(axis=1)
    with hinsearch.open(store, memory=memory) as graph:
        for author in authors[:5]:
            query = int(author.removeprefix("author:"))
            expected = np.delete(2 * (through_authors @ venues[query]) / (own[query] + own), query)
            found = [hit.score for hit in graph.similar(author, "APVPAPVPA")]
            assert found == pytest.approx(np.sort(expected)[:-11:-1], rel=1e-10)


def test_threads_share_a_graph(store, authors):
    with hinsearch.open(store) as graph, ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda author: graph.similar(author, "APTPA").rows, authors * 4))
        assert together == [graph.similar(author, "APTPA").rows for author in authors] * 4


@pytest.mark.parametrize("measure", ["pathsim", "hetesim", "count"])
def test_ties_around_a_hub_keep_their_order(build, tmp_path, measure):
    rng = np.random.default_rng(0)
    edges = [*((user, "hub") for user in rng.permutation(3000)), *rng.integers(3000, size=(4000, 2)).tolist()]
    graph = build({"rated user item": edges})
    users = [f"user:{user}" for user in range(0, 3000, 60)]
    with hinsearch.open(tmp_path / "graph.hin", one_shot=True) as unindexed:
        expected = [hit.id for user in users for hit in unindexed.similar(user, "UIU", measure=measure)]
    assert [hit.id for user in users for hit in graph.similar(user, "UIU", measure=measure)] == expected
    assert [pair.target[5:] for pair in graph.join("UIU", measure=measure, nodes=users)] == expected


@pytest.mark.parametrize("measure", ["pathsim", "pcrw"])
def test_a_large_path_is_indexed_for_its_second_query(store, authors, measure, tmp_path, monkeypatch):
    monkeypatch.setenv("HINSEARCH_CACHE", str(tmp_path))
    monkeypatch.setattr(chains, "ALWAYS_WORTH_ENTRIES", 0)
    built, build = [], index._build
    monkeypatch.setattr(index, "_build", lambda *parts: built.append(parts) or build(*parts))
    with hinsearch.open(store) as graph:
        first = graph.similar(authors[0], "APTPA", measure=measure).rows
        assert not built
        assert graph.similar(authors[0], "APTPA", measure=measure).rows == first
        assert len(built) == 1


def test_a_join_whose_sources_walk_their_half_equals_single_queries(store, authors, monkeypatch):
    monkeypatch.setattr(chains, "worth_building", lambda chain, budget: len(chain) == 1)
    with hinsearch.open(store) as graph:
        pairs = graph.join("APAP", measure="pcrw", nodes=authors)
        hits = [hit for author in dict.fromkeys(authors) for hit in graph.similar(author, "APAP", measure="pcrw")]
    assert [(pair.target, pair.score) for pair in pairs] == [(f"paper:{hit.id}", hit.score) for hit in hits] != []


@pytest.mark.parametrize("measure", ["hetesim", "pcrw", "tfidf"])
def test_coarse_values_give_the_exact_rankings(store, authors, measure, tmp_path, monkeypatch):
    monkeypatch.setenv("HINSEARCH_CACHE", str(tmp_path))
    monkeypatch.setattr(index, "MIN_ENTRIES_FOR_COARSE", 0)
    with hinsearch.open(store) as coarse, hinsearch.open(store, one_shot=True) as unindexed:
        for path, author, k in zip(["APTPA", "APVPA"] * 12, authors, [1, 10, 200] * 8, strict=False):
            for options in {}, {"where": "id~7"}:
                expected = unindexed.similar(author, path, measure=measure, k=k, **options).rows
                assert coarse.similar(author, path, measure=measure, k=k, **options).rows == expected


def test_the_join_command_uses_the_index(cli, store, tmp_path, monkeypatch):
    monkeypatch.delattr(StepScorer, "search")
    cli("join", store, "--path", "APVPA", "-o", tmp_path / "pairs.csv")
    assert len((tmp_path / "pairs.csv").read_text().splitlines()) > 10_000
