"""The matrix methods against literal, dense versions of their formulas. The learned ones on a relabelled copy."""

import sys
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from hinsearch.align.evaluation.metrics import ranking_metrics
from hinsearch.align.evaluation.synthetic import Setting, generate, make_pair, noisy_copy
from hinsearch.align.problem import Link, Problem, Side
from hinsearch.aligners import bigalign, deeplink, final, ione, isorank, pale, regal
from hinsearch.aligners.common import propagation
from hinsearch.aligners.common.skipgram import Embedder, Objective
from hinsearch.aligners.common.walks import walk_on
from hinsearch.errors import HinsearchError, QueryError, TooLargeError


def dense(scores):
    return scores.block(np.arange(scores.shape[0]))


def side_of(graph, **shared):
    matrix = nx.to_scipy_sparse_array(graph, nodelist=sorted(graph), dtype=float)
    return Side(len(graph), [Link("links", matrix, graph.is_directed())], shared)


def bare(problem):
    return replace(problem, left=replace(problem.left, shared={}), right=replace(problem.right, shared={}))


@pytest.fixture
def small(monkeypatch):
    """Unequal sides with isolated nodes and weighted attributes, larger than one panel and one search."""
    monkeypatch.setattr(propagation, "PANEL", 5)
    monkeypatch.setattr(regal, "NODES_PER_SEARCH", 7)
    random = np.random.default_rng(0)
    graph = nx.disjoint_union(nx.powerlaw_cluster_graph(22, 2, 0.5, seed=0), nx.empty_graph(2))
    traits = random.random((24, 4)) * (random.random((24, 4)) < 0.5)
    traits[traits.sum(axis=1) == 0, 0] = 1
    side = side_of(graph, trait=sparse.csr_array(traits))
    return noisy_copy(side, structural_noise=0.1, attribute_noise=0.1, imbalance=0.15, known=0.3)[0]


def product_graph(problem):
    return np.kron(problem.left.adjacency().toarray(), problem.right.adjacency().toarray())


def fixed_point(step, problem, alpha):
    """Solve s = α·step·s + (1 − α)·h over all pairs of nodes."""
    prior = np.full((problem.left.size, problem.right.size), float(not len(problem.anchors)))
    prior[tuple(problem.anchors.T)] = 1
    return np.linalg.solve(np.eye(prior.size) - alpha * step, (1 - alpha) * prior.ravel()).reshape(prior.shape)


@pytest.mark.parametrize("anchors", [None, 0])
def test_isorank_is_pagerank_on_the_product_graph(small, anchors):
    problem = replace(small, anchors=small.anchors[:anchors])
    expected = fixed_point(normalize(product_graph(problem), "l1", axis=0), problem, 0.7)
    np.testing.assert_allclose(dense(isorank.align(problem, alpha=0.7, iterations=60)), expected, atol=1e-5)


@pytest.mark.parametrize("anchors", [None, 0])
@pytest.mark.parametrize("attributed", [True, False])
def test_final_solves_its_linear_system(small, attributed, anchors):
    problem = replace(small if attributed else bare(small), anchors=small.anchors[:anchors])
    cosines = (normalize(small.left.attributes()) @ normalize(small.right.attributes()).T).toarray()
    agreement = np.diag(cosines.ravel()) if attributed else np.eye(cosines.size)
    weights = agreement @ product_graph(problem) @ agreement
    scale = np.sqrt(np.linalg.pinv(np.diag(weights.sum(axis=1)), hermitian=True))
    expected = fixed_point(scale @ weights @ scale, problem, 0.7)
    np.testing.assert_allclose(dense(final.align(problem, alpha=0.7, iterations=60)), expected, atol=1e-5)


def test_final_lets_nodes_without_attributes_agree(small):
    left, right = (replace(side, shared={"trait": 0 * side.shared["trait"]}) for side in (small.left, small.right))
    blank = Problem(left, right, small.anchors)
    np.testing.assert_allclose(dense(final.align(blank)), dense(final.align(bare(small))), atol=1e-6)


def test_final_refuses_only_the_dense_form_beyond_the_budget(small, monkeypatch):
    monkeypatch.setenv("HINSEARCH_MEMORY", "1KB")
    with pytest.raises(TooLargeError, match=r"24 × 20 nodes .* about 3\.8 KB"):
        final.align(small)
    assert final.align(bare(small)).shape == (24, 20)


def literal_features(side):
    graph = nx.from_scipy_sparse_array(side.adjacency())
    own = np.array([[graph.degree[node], nx.clustering(graph, node)] for node in graph])
    around = [own[list(graph[node])].mean(axis=0) if graph[node] else [0, 0] for node in graph]
    return np.hstack([own, around, side.attributes().toarray()])


def test_bigalign_is_the_closed_form_of_uni_align(small):
    left, right = literal_features(small.left), literal_features(small.right)
    largest = np.vstack([left, right]).max(axis=0)
    left, right = left / largest, right / largest
    expected = (right @ left.T - 0.3 / 2) @ np.linalg.pinv(left @ left.T, rcond=1e-12)
    np.testing.assert_allclose(dense(bigalign.align(small, sparsity=0.3)), expected.T, atol=1e-8)


def literal_identities(side, hops, discount):
    graph = nx.from_scipy_sparse_array(side.adjacency())
    identities = np.zeros((side.size, 8))
    for node, distances in nx.all_pairs_shortest_path_length(graph, cutoff=hops):
        for other in distances.keys() - {node}:
            identities[node, graph.degree[other].bit_length() - 1] += discount ** (distances[other] - 1)
    return identities


def test_regal_with_every_node_a_landmark_gives_its_similarity_exactly(small):
    def squared_distances(describe):
        return ((describe(small.left)[:, None] - describe(small.right)) ** 2).sum(axis=2)

    structure = squared_distances(lambda side: literal_identities(side, 3, 0.5))
    attributes = squared_distances(lambda side: normalize(side.attributes().toarray()))
    scores = regal.align(small, hops=3, discount=0.5, structure_weight=0.05, attribute_weight=0.7, landmarks=44)
    np.testing.assert_allclose(dense(scores), np.exp(-0.05 * structure - 0.7 * attributes), atol=1e-6)


def test_regal_recovers_a_copy_from_few_landmarks():
    problem, hidden = noisy_copy(side_of(nx.barabasi_albert_graph(200, 4, seed=0)), known=0)
    assert ranking_metrics(regal.align(problem, landmarks=30), hidden)["hits@1"] > 0.95


@pytest.mark.parametrize(("method", "options"), [(pale, {}), (deeplink, {"steps": 100, "hidden": 128}), (ione, {})])
def test_learned_methods_recover_a_copy_through_its_anchors(method, options):
    if method is deeplink:
        pytest.importorskip("torch")
    problem, hidden = make_pair(Setting(size=200, structural_noise=0.05), known=0.5)
    assert ranking_metrics(method.align(problem, **options), hidden)["hits@1"] > 0.8
    misled = replace(problem, anchors=np.column_stack([problem.anchors[:, 0], np.roll(problem.anchors[:, 1], 1)]))
    assert ranking_metrics(method.align(misled, **options), hidden)["hits@1"] < 0.1


def test_pale_copies_edges_between_anchored_nodes_only():
    left, right = side_of(nx.path_graph(4)), side_of(nx.Graph([(0, 2), (1, 3)]))
    extended = pale.extended_networks(Problem(left, right, np.array([[0, 2], [1, 1], [2, 0]])))
    left_edges, right_edges = (set(nx.from_scipy_sparse_array(network).edges) for network in extended)
    assert left_edges == {(0, 1), (1, 2), (2, 3), (0, 2)}
    assert right_edges == {(0, 2), (1, 3), (1, 2), (0, 1)}


def test_ione_tells_followers_from_followed():
    """Each anchored group has one node that follows it and one that it follows. Only direction tells the two apart."""
    graph = nx.DiGraph()
    for group, members in enumerate(np.arange(60).reshape(20, 3).tolist()):
        graph.add_edges_from(edge for member in members for edge in [(60 + group, member), (member, 80 + group)])
    pairs = np.column_stack([np.arange(100)] * 2)
    scores = ione.align(Problem(side_of(graph), side_of(graph), pairs[:60]))
    assert ranking_metrics(scores, pairs[60:])["hits@1"] > 0.95


def test_deeplink_walks_stay_on_edges_and_within_the_window():
    path, starts = side_of(nx.path_graph(21)).adjacency(), np.full(2000, 21 + 10)
    ends = walk_on(path, 4, starts, np.random.default_rng(0))
    assert set(ends - starts) == set(range(-3, 4))


def test_deeplink_says_how_to_install_pytorch(small, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(HinsearchError, match=r"pip install .*\[neural\]"):
        deeplink.align(small)


def test_embedding_separates_neighbours_from_strangers_and_leaves_loners_at_zero():
    network = generate(Setting(size=100, density=4)).adjacency()
    embedder = Embedder(dimensions=32, samples=1000, negatives=5, random=np.random.default_rng(0))
    (vectors,) = embedder.embed([Objective(*network.nonzero())], 101)
    products = vectors[:100] @ vectors[:100].T
    assert products[network.nonzero()].mean() > 0 > np.median(products)
    assert not vectors[100].any()


@pytest.mark.parametrize("method", [pale, deeplink, ione])
def test_learned_methods_ask_for_anchors(small, method):
    with pytest.raises(QueryError, match="known anchors"):
        method.align(replace(small, anchors=small.anchors[:0]))


@pytest.mark.parametrize(
    ("method", "option", "value"),
    [
        (isorank, "alpha", 1),
        (final, "iterations", 0),
        (bigalign, "rank", 0),
        (regal, "discount", 2),
        (pale, "ridge", float("nan")),
        (deeplink, "window", 0),
        (ione, "dimensions", -1),
    ],
)
def test_a_bad_option_is_named(small, method, option, value):
    with pytest.raises(QueryError, match=f"{option} must be"):
        method.align(small, **{option: value})


@pytest.mark.parametrize("method", [bigalign, deeplink, final, ione, isorank, pale, regal])
def test_a_network_with_nothing_to_compare_is_refused(small, method):
    with pytest.raises(QueryError, match="and one has none"):
        method.align(replace(bare(small), right=Side(small.right.size)))
