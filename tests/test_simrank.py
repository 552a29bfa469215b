"""SimRank and ppr on graphs large enough that the correction is sampled and small entries are dropped."""

import networkx as nx
import numpy as np
import pytest

import hinsearch
from hinsearch.measures import ppr
from hinsearch.measures.simrank import correction
from tests.graphs import scores_of
from tests.oracle import dense_simrank

SIZE = 600
SHAPES = {
    "scale-free": lambda: nx.barabasi_albert_graph(SIZE, 2, seed=1),
    "tree": lambda: nx.barabasi_albert_graph(SIZE, 1, seed=2),
    "many parts": lambda: nx.gnm_random_graph(SIZE, SIZE * 2 // 3, seed=3),
    "directed": lambda: nx.gnm_random_graph(SIZE, SIZE * 2, seed=4, directed=True),
}


@pytest.fixture(params=[(shape, weighted) for shape in SHAPES for weighted in (False, True)], ids=str)
def both(request, tmp_path):
    """A graph in networkx, and in a store."""
    shape, weighted = request.param
    source, rng = SHAPES[shape](), np.random.default_rng(0)
    if weighted:
        nx.set_edge_attributes(source, {edge: rng.lognormal() for edge in source.edges}, "weight")
    hinsearch.load(tmp_path / "graph.hin", source)
    with hinsearch.open(tmp_path / "graph.hin") as graph:
        yield source, graph


def greatest_error(graph, query, expected, **options):
    found = scores_of(graph.similar(f"node:{query}", k=SIZE, **options))
    return max(abs(found.get(str(node), 0) - expected[node]) for node in range(SIZE) if node != query)


def test_sampled_simrank_is_within_its_tolerance(both, monkeypatch):
    source, graph = both
    monkeypatch.setattr(correction, "BYTES_PER_PAIR", 10**12)
    exact = dense_simrank(nx.to_numpy_array(source), rounds=45)
    for query, tolerance in [(0, 0.01), (17, 0.003), (300, 0.003), (599, 0.001)]:
        assert greatest_error(graph, query, exact[query], measure="simrank", tolerance=tolerance) <= tolerance
    assert graph.similar("node:5", measure="simrank").rows == graph.similar("node:5", measure="simrank").rows


def test_ppr_is_within_its_tolerance(both, monkeypatch):
    source, graph = both
    monkeypatch.setattr(ppr, "CHEAP_ENTRIES", 0)
    for query, tolerance in [(0, 1e-3), (599, 1e-6)]:
        exact = nx.pagerank(source, 0.9, {query: 1}, max_iter=1000, tol=1e-13, nstart={query: 1})
        assert greatest_error(graph, query, exact, measure="ppr", tolerance=tolerance) <= tolerance


def test_a_fine_tolerance_is_solved_for(tmp_path):
    source = SHAPES["scale-free"]()
    hinsearch.load(tmp_path / "graph.hin", source)
    exact = dense_simrank(nx.to_numpy_array(source))
    with hinsearch.open(tmp_path / "graph.hin") as graph:
        assert greatest_error(graph, 9, exact[9], measure="simrank", tolerance=1e-7) <= 1e-7
    with (
        hinsearch.open(tmp_path / "graph.hin", memory="1MB") as graph,
        pytest.raises(hinsearch.TooLargeError, match="MB"),
    ):
        graph.similar("node:9", measure="simrank", tolerance=1e-7)
