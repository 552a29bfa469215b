"""KGEUA's steps against literal versions of the paper's formulas, and the whole on made-up networks."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import sparse

from hinsearch.align.evaluation.metrics import ranking_metrics
from hinsearch.align.evaluation.populations import population
from hinsearch.align.problem import Link, Problem, Side
from hinsearch.align.scores import MatrixScores
from hinsearch.aligners.kgeua import adaptive_threshold, align, greedy_matches
from hinsearch.aligners.kgeua.embedding import FIRST_SQUARES, POSITIVE_LIMIT, Training, TransE, random_start
from hinsearch.aligners.kgeua.similarity import scaled, structural_similarity
from hinsearch.aligners.kgeua.triples import NegativeSampler, expand, joint_numbers, neighbours, network_triples
from hinsearch.errors import QueryError

LEFT, RIGHT = 12, 9
NODES = LEFT + RIGHT
ANCHORS = np.array([[0, 3], [5, 1], [7, 8]])


def follows(size, seed):
    edges = np.random.default_rng(seed).random((size, size)) < 0.25
    np.fill_diagonal(edges, False)
    return edges


def side(edges):
    return Side(len(edges), [Link("follows", sparse.csr_array(edges, dtype=float), directed=True)])


def dense(scores):
    return scores.block(np.arange(scores.shape[0]))


EDGES = follows(LEFT, 0), follows(RIGHT, 1)
SMALL = Problem(side(EDGES[0]), side(EDGES[1]), ANCHORS)


def test_expansion_gives_an_anchors_edges_to_its_counterpart():
    expected = [(i, NODES, j) for i, j in np.argwhere(EDGES[0])]
    expected += [(LEFT + i, NODES + 1, LEFT + j) for i, j in np.argwhere(EDGES[1])]
    for (head, relation, tail), (a, b) in product(list(expected), ANCHORS):
        for node, counterpart in (a, LEFT + b), (LEFT + b, a):
            expected += [(counterpart, relation, tail)] * int(head == node)
            expected += [(head, relation, counterpart)] * int(tail == node)
    found = expand(network_triples(SMALL), joint_numbers(SMALL, ANCHORS), NODES)
    assert sorted(map(tuple, found)) == sorted(expected)


@pytest.mark.parametrize("near", [0, 3, 100])
def test_negatives_come_from_the_nearest_nodes_without_an_edge(near):
    random, triples = np.random.default_rng(0), network_triples(SMALL)
    vectors, joined = random_start(NODES, 8, random), neighbours(triples, NODES)
    sampler = NegativeSampler(vectors, joined, LEFT, near)

    def pool(node):
        network = range(LEFT) if node < LEFT else range(LEFT, NODES)
        strangers = [other for other in network if other != node and not joined[node, other]]
        return sorted(strangers, key=lambda other: -vectors[node] @ vectors[other])[:near] if near else network

    for head, relation, tail in triples:
        drawn = sampler.corrupt(np.array([[head, relation, tail]]), 300, random)
        expected = {(head, relation, other) for other in pool(head)} | {(other, relation, tail) for other in pool(tail)}
        assert set(map(tuple, drawn)) == expected


def test_training_steps_are_adagrad_on_the_numerical_gradient_of_the_loss():
    random, positives = np.random.default_rng(0), network_triples(SMALL)
    negatives = positives.copy()
    negatives[:, 2] = random.integers(NODES, size=len(negatives))
    start = random_start(NODES, 4, random)
    model = TransE(start, 2, Training(1, learning_rate=0.1, negatives=1, negative_weight=0.3, negative_limit=2.0))

    def on_sphere(table):
        return np.vstack([table[:NODES] / np.linalg.norm(table[:NODES], axis=1, keepdims=True), table[NODES:]])

    def half_loss(table):
        table = on_sphere(table)
        good, bad = (((table[h] + table[r] - table[t]) ** 2).sum(axis=1) for h, r, t in (positives.T, negatives.T))
        return (np.maximum(good - POSITIVE_LIMIT, 0).sum() + 0.3 * np.maximum(2 - bad, 0).sum()) / 2

    table, squares = np.vstack([start, np.zeros((2, 4))]), FIRST_SQUARES
    for _ in range(3):
        nudges = 1e-7 * np.eye(table.size).reshape(-1, *table.shape)
        gradient = np.reshape([(half_loss(table + x) - half_loss(table - x)) / 2e-7 for x in nudges], table.shape)
        squares = squares + gradient**2
        table = on_sphere(table - 0.1 * gradient / np.sqrt(squares))
        model.step(positives, negatives)
        np.testing.assert_allclose(model.node_vectors, table[:NODES], atol=1e-4)


def test_structural_similarity_is_the_mean_influence_of_shared_anchors():
    left, right = (edges.astype(int) + edges.T for edges in EDGES)
    expected = np.zeros((LEFT, RIGHT))
    for i, j, (a, b) in product(range(LEFT), range(RIGHT), ANCHORS):
        if left[i, a] and right[j, b]:
            expected[i, j] += (left[i, a] / np.count_nonzero(left[a]) + right[j, b] / np.count_nonzero(right[b])) / 2
    found = structural_similarity(SMALL, ANCHORS)
    np.testing.assert_allclose(dense(found), expected, rtol=1e-5)
    np.testing.assert_allclose(dense(scaled(found, per_node=False)), expected / expected.max(), rtol=1e-5)
    best = np.sqrt(np.outer(expected.max(axis=1), expected.max(axis=0)))
    np.testing.assert_allclose(dense(scaled(found, per_node=True)) * best, expected, rtol=1e-5)


@pytest.mark.parametrize("threshold", [0.1, 0.8, 1.0])
def test_greedy_matching_takes_free_pairs_from_the_top(threshold):
    matrix = np.random.default_rng(0).random((LEFT, RIGHT))
    expected = ANCHORS.tolist()
    for i, j in sorted(np.ndindex(matrix.shape), key=lambda pair: -matrix[pair]):
        if matrix[i, j] >= threshold and all(i != a and j != b for a, b in expected):
            expected.append([i, j])
    assert greedy_matches(MatrixScores(matrix), ANCHORS, threshold).tolist() == expected


def test_threshold_only_rises_to_the_weakest_anchor():
    matrix = np.zeros((LEFT, RIGHT))
    matrix[*ANCHORS.T] = 0.9, 0.8, 0.95
    assert adaptive_threshold(MatrixScores(matrix), ANCHORS, 0.75) == 0.8
    assert adaptive_threshold(MatrixScores(matrix), ANCHORS, 0.85) == 0.85


@pytest.mark.parametrize("options", [{}, {"alpha": 1.0, "anchored_start": False, "learning_rate": 0.1}])
def test_finds_hidden_pairs_also_by_the_embedding_alone(options):
    problem, hidden = population(300, known=0.5, links_kept=0.9)
    assert ranking_metrics(align(problem, **options), hidden)["hits@1"] > 0.85


@pytest.mark.parametrize(
    "switch",
    [{"seed": 1}, {"near": 0}, {"alpha": 1.0}]
    + [{name: False} for name in ("expansion", "iterate", "anchored_start", "scale_per_node", "exclusive")],
)
def test_equal_options_give_equal_scores_and_each_switch_changes_them(switch):
    problem, _ = population(100, known=0.5)
    first, second, switched = (dense(align(problem, rounds=2, threshold=0.5, **each)) for each in ({}, {}, switch))
    assert np.array_equal(first, second)
    assert not np.allclose(first, switched)


def test_known_pairs_come_first_and_both_directions_agree():
    scores = align(SMALL, rounds=2)
    np.testing.assert_allclose(dense(scores.transposed()), dense(scores).T, atol=1e-6)
    assert ranking_metrics(scores, ANCHORS)["accuracy"] == 1


@pytest.mark.parametrize("edges", [np.eye(9, k=8), np.eye(9), np.ones((9, 9))], ids=["one edge", "loops", "complete"])
def test_scores_are_finite_where_the_networks_teach_nothing(edges):
    assert np.isfinite(dense(align(Problem(side(edges), side(edges), np.array([[2, 3]])), rounds=2))).all()


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        (replace(SMALL, anchors=ANCHORS[:0]), {}, "there are none"),
        (replace(SMALL, right=Side(RIGHT)), {}, "one has none"),
        (SMALL, {"rounds": 0}, "rounds"),
        (SMALL, {"near": -1}, "near"),
        (SMALL, {"alpha": 2}, "alpha"),
    ],
)
def test_bad_input_is_named(problem, options, message):
    with pytest.raises(QueryError, match=message):
        align(problem, **options)
