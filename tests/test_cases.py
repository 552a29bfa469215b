"""Published values, and faults that users of similar tools have met."""

import tracemalloc

import pytest

import hinsearch
from tests.graphs import scores_of, write_schema

PAPERS = {"Mike": [2, 1, 0, 0], "Jim": [50, 20, 0, 0], "Mary": [2, 0, 1, 0], "Bob": [2, 1, 0, 0], "Ann": [0, 0, 1, 1]}


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("pathsim", {"Jim": 0.0826, "Mary": 0.8, "Bob": 1}),
        ("pcrw", {"Jim": 0.8983, "Mary": 0.0238, "Bob": 0.0390}),
        ("simrank", {"Jim": 0.7156, "Mary": 0.5724, "Bob": 0.7125, "Ann": 0.1844}),
        ("ppr", {"Jim": 0.3761, "Mary": 0.0133, "Bob": 0.0162, "Ann": 0.0046}),
    ],
)
def test_table_3_of_the_pathsim_paper(build, measure, expected):
    edges = [(author, venue, count) for author, counts in PAPERS.items() for venue, count in enumerate(counts) if count]
    ranking = build({"publishes author venue": edges}).similar("Mike", "author-venue-author", measure=measure)
    assert scores_of(ranking) == pytest.approx(expected, abs=5e-5)


def test_figure_5_of_the_hetesim_paper(build):
    graph = build({"r a b": "a1-b1 a1-b2 a2-b2 a2-b3 a2-b4 a3-b4"})
    rows = {"a1": {"b1": 0.71, "b2": 0.5}, "a2": {"b2": 0.41, "b3": 0.58, "b4": 0.41}, "a3": {"b4": 0.71}}
    for node, row in rows.items():
        assert scores_of(graph.similar(node, "AB")) == pytest.approx(row, abs=0.005)
    assert scores_of(graph.similar("a1", "ABA", measure="hetesim")) == pytest.approx({"a2": 0.41}, abs=0.005)
    assert scores_of(graph.similar("a3", "ABA", measure="hetesim")) == pytest.approx({"a2": 0.58}, abs=0.005)


def test_figure_1_of_the_simrank_paper(build):
    links = "Univ-ProfA Univ-ProfB ProfA-StudentA StudentA-Univ ProfB-StudentB StudentB-ProfB"
    graph = build({"links page page directed": links})
    published = [("ProfA", "ProfB", 0.414), ("StudentA", "StudentB", 0.331), ("Univ", "ProfB", 0.132)]
    for a, b, score in [*published, ("ProfA", "StudentB", 0.106)]:
        assert scores_of(graph.similar(a, measure="simrank"))[b] == pytest.approx(score, abs=5e-4)
    assert "ProfA" not in scores_of(graph.similar("Univ", measure="simrank"))


DOAN = {"Jignesh M. Patel": 0.9218, "Amol Deshpande": 0.9003, "Jun Yang": 0.8645, "Renée J. Miller": 0.8603}
FALOUTSOS = {
    ("APVPA", "pathsim"): {"Jiawei Han": 0.9058, "Rakesh Agrawal": 0.9009, "Hans-Peter Kriegel": 0.8391},
    ("APA", "pathsim"): {"Spiros Papadimitriou": 0.1961, "Jimeng Sun": 0.1379, "Jure Leskovec": 0.1370},
    ("APV", "hetesim"): {"KDD": 0.0625, "VLDB": 0.0447, "SIGMOD Conference": 0.0362},
    ("APVPA", "pcrw"): {"Philip S. Yu": 0.0057, "Jiawei Han": 0.0052},
}


@pytest.mark.parametrize(
    ("data", "node", "path", "measure", "expected"),
    [
        ("dbis", "AnHai Doan", "APVPA", "pathsim", DOAN),
        ("dbis", "DASFAA", "VPAPV", "pathsim", {"DEXA": 0.3427, "WAIM": 0.3054, "APWeb": 0.2593}),
        *(("dblp-4area", "Christos Faloutsos", *query, expected) for query, expected in FALOUTSOS.items()),
    ],
)
def test_rankings_on_real_data(real_store, data, node, path, measure, expected):
    with hinsearch.open(real_store(data)) as graph:
        ranking = graph.similar(node, path, measure=measure, k=len(expected))
    assert [hit.name for hit in ranking] == list(expected)
    assert [hit.score for hit in ranking] == pytest.approx(list(expected.values()), abs=5e-5)


def with_peak_memory(query):
    tracemalloc.start()
    try:
        return query(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("path", ["PVP", "PVPVP"])
def test_100_000_papers_in_one_venue(build, path):
    graph = build({"appears paper venue": [(paper, "v") for paper in range(100_000)]}, one_shot=True)
    ranking, peak = with_peak_memory(lambda: graph.similar("paper:1", path, k=3))
    assert scores_of(ranking) == {"0": 1.0, "2": 1.0, "3": 1.0}
    assert peak < 200e6


def test_simrank_among_150_000_leaves(build):
    graph = build({"points node node directed": [("hub", leaf) for leaf in range(150_000)]})
    ranking, peak = with_peak_memory(lambda: graph.similar("node:7", measure="simrank"))
    assert [hit.score for hit in ranking] == [0.8] * 10
    assert peak < 300e6


def test_simrank_on_a_line_reaches_even_distances_only(build):
    ranking = build({"next node node": "0-1 1-2 2-3 3-4"}).similar("node:0", measure="simrank")
    assert scores_of(ranking) == pytest.approx({"2": 0.6118, "4": 0.4235}, abs=5e-5)


def test_an_undirected_loop_counts_once(build):
    assert scores_of(build({"binds gene gene": "g1-g1 g1-g2"}).similar("g1", "GG", measure="pcrw")) == {"g2": 0.5}


def test_a_repeated_unweighted_edge_counts_once(tmp_path):
    report = hinsearch.load(tmp_path / "g.hin", write_schema(tmp_path, {"writes author paper": "a1-p1 a1-p1 a2-p1"}))
    assert [(row.size, row.repeated) for row in report if row.name == "writes"] == [(2, 1)]
    with hinsearch.open(tmp_path / "g.hin") as graph:
        assert scores_of(graph.similar("a1", "APA")) == {"a2": 1.0}


def test_direction_within_one_type(build):
    graph = build({"cites paper paper directed": "p1-p3 p2-p3 p4-p1"})
    assert scores_of(graph.similar("p1", "paper -cites-> paper <-cites- paper", measure="pathsim")) == {"p2": 1.0}
    assert not graph.similar("p1", "paper <-cites- paper -cites-> paper", measure="pathsim")
    with pytest.raises(hinsearch.QueryError, match=r"ambiguous.*paper -cites-> paper <-cites- paper"):
        graph.similar("p1", "PPP")
    with pytest.raises(hinsearch.QueryError, match="hetesim"):
        graph.similar("p4", "paper -cites-> paper -cites-> paper", measure="pathsim")


def test_paths_are_listed_once_each(build):
    graph = build({"writes author paper": "a-p", "appears paper venue": "p-v"})
    assert [row.path for row in graph.paths("author", "A")] == ["APA", "APAPA", "APVPA"]


def test_few_results_and_none(build):
    graph = build({"writes author paper": "a1-p1 a2-p1"}, {"author": [["id"], ["a1"], ["a2"], ["a3"]]})
    assert len(graph.similar("a1", "APA")) == 1
    empty = graph.similar("a3", "APA")
    assert not empty
    assert "author:a3 has no writes edge" in empty.notes[0]
    assert "filtered out" in graph.similar("a1", "APA", exclude="a2").notes[0]
    with pytest.raises(hinsearch.QueryError, match="no node 'a9'"):
        graph.similar("a9", "APA")


@pytest.mark.parametrize(("weight", "path"), [(1e-200, "APA"), (1e18, "AP" * 8 + "A")])
def test_weights_beyond_floating_point_are_refused(build, weight, path):
    graph = build({"writes author paper": [("a", "p", weight), ("b", "p", weight)]})
    with pytest.raises(hinsearch.TooLargeError, match="Rescale the weights"):
        graph.similar("a", path)
    assert scores_of(graph.similar("a", path, measure="hetesim")) == {"b": 1}


def test_ids_stay_text(build):
    ids = ["007", "7", "7.0", "NA", "null"]
    graph = build({"writes author paper": [(each, "p") for each in ["me", *ids]]})
    assert [hit.id for hit in graph.similar("me", "APA")] == ids
    assert [graph.similar(f"author:{each}", "APA").query.id for each in ids] == ids


def test_a_shared_name_lists_its_nodes(build):
    graph = build({"writes author paper": "1-p 2-p"}, {"author": [("id", "name"), (1, "Wei Wang"), (2, "Wei Wang")]})
    with pytest.raises(hinsearch.QueryError, match=r"fits 2 nodes.*author:1.*author:2"):
        graph.similar("Wei Wang", "APA")


def test_titles_that_start_with_a_quotation_mark(real_store, real_data):
    rows = [line.split("\t") for line in (real_data / "dblp-4area/papers.tsv").read_text("utf-8").splitlines()[1:]]
    quoted = {paper: title for paper, title in rows if title.startswith('"')}
    with hinsearch.open(real_store("dblp-4area")) as graph:
        assert graph.info()["types"]["paper"]["nodes"] == len(rows)
        assert {paper: graph.similar(f"paper:{paper}", "PV").query.name for paper in quoted} == quoted
    assert len(quoted) == 13
