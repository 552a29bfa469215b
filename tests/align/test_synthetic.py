from dataclasses import fields, replace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from hinsearch.align.evaluation.synthetic import (
    LEVELS,
    TRAITS_PER_NODE,
    Setting,
    generate,
    make_pair,
    noisy_copy,
    sweep,
)
from hinsearch.align.problem import Link, Side
from hinsearch.errors import QueryError

SIZE = 200


@pytest.fixture(scope="module")
def side():
    """An undirected link, a directed and weighted one, attributes and names."""
    base = generate(Setting(size=SIZE))
    follows = sparse.csr_array(np.random.default_rng(0).random((SIZE, SIZE)) > 0.98).multiply(np.arange(1.0, SIZE + 1))
    links = [*base.links, Link("follows", follows.tocsr(), directed=True)]
    return replace(base, links=links, profile={"name": [str(node) for node in range(SIZE)]})


def originals(problem, hidden):
    """The left node of each right node."""
    pairs = np.vstack([problem.anchors, hidden])
    assert sorted(pairs[:, 1]) == list(range(problem.right.size)) and len(set(pairs[:, 0])) == len(pairs)
    return pairs[np.argsort(pairs[:, 1]), 0]


def graph_of(**factors):
    return nx.from_scipy_sparse_array(generate(Setting(size=SIZE, **factors)).adjacency())


@pytest.mark.parametrize(("imbalance", "size"), [(0, 200), (0.3, 140)])
def test_a_clean_copy_is_the_network_in_another_order(side, imbalance, size):
    problem, hidden = noisy_copy(side, imbalance=imbalance, known=0.25)
    nodes = originals(problem, hidden)
    assert (problem.right.size, len(problem.anchors)) == (size, size / 4)
    assert abs(np.corrcoef(nodes, np.arange(size))[0, 1]) < 0.3
    for link, copy in zip(side.links, problem.right.links, strict=True):
        assert (copy.name, copy.directed) == (link.name, link.directed)
        assert (copy.matrix != link.matrix[nodes][:, nodes]).nnz == 0
    assert (problem.right.attributes() != side.attributes()[nodes]).nnz == 0
    assert problem.right.profile["name"] == [str(node) for node in nodes]


def test_structural_noise_drops_that_share_of_each_link(side):
    problem, hidden = noisy_copy(side, structural_noise=0.3)
    nodes = originals(problem, hidden)
    for link, copy in zip(side.links, problem.right.links, strict=True):
        assert copy.matrix.nnz == pytest.approx(0.7 * link.matrix.nnz, abs=1)
        assert (copy.matrix > link.matrix[nodes][:, nodes]).nnz == 0
        assert link.directed or (copy.matrix != copy.matrix.T).nnz == 0


def test_more_noise_adds_to_the_same_damage(side):
    (light, _), (heavy, _) = (noisy_copy(side, structural_noise=noise) for noise in (0.1, 0.4))
    np.testing.assert_array_equal(light.anchors, heavy.anchors)
    assert (heavy.right.adjacency() > light.right.adjacency()).nnz == 0


def test_attribute_noise_gives_that_share_of_nodes_another_description(side):
    problem, hidden = noisy_copy(side, attribute_noise=0.4)
    described_by = np.array(problem.right.profile["name"], int)
    assert (described_by != originals(problem, hidden)).mean() == pytest.approx(0.4, abs=0.02)
    assert (problem.right.attributes() != side.attributes()[described_by]).nnz == 0


def test_the_seed_decides_the_pair():
    (first, hidden), (again, hidden_again), (other, _) = (make_pair(Setting(size=SIZE), seed=s) for s in (1, 1, 2))
    np.testing.assert_array_equal(hidden, hidden_again)
    assert (first.right.adjacency() != again.right.adjacency()).nnz == 0
    assert (first.left.adjacency() != other.left.adjacency()).nnz > 0


def test_a_generated_network_has_the_size_density_and_components_asked_for():
    graph = graph_of(density=6, components=7)
    assert (len(graph), graph.number_of_edges()) == (SIZE, 3 * SIZE)
    assert sorted(map(len, nx.connected_components(graph))) == [28] * 3 + [29] * 4
    assert (generate().attributes().sum(axis=1) == TRAITS_PER_NODE).all()


def test_connectivity_shortens_the_paths():
    ring, mixed, random = (nx.average_shortest_path_length(graph_of(connectivity=level)) for level in (0, 0.05, 1))
    assert ring > mixed > random


def test_row_numbers_do_not_give_the_ring_away():
    assert np.median([abs(one - other) for one, other in graph_of(connectivity=0).edges]) > SIZE / 10


@pytest.mark.parametrize("factor", [field.name for field in fields(Setting)])
def test_every_default_level_makes_a_pair(factor):
    settings = sweep(factor)
    assert tuple(getattr(setting, factor) for setting in settings) == LEVELS[factor]
    for setting in settings:
        problem, _ = make_pair(setting)
        assert problem.right.size == round(setting.size * (1 - setting.imbalance))


def test_a_sweep_keeps_the_other_factors_and_whole_numbers():
    (setting,) = sweep("size", (50.0,), Setting(density=4))
    assert setting == Setting(size=50, density=4) and isinstance(setting.size, int)


def test_a_given_network_is_the_left_side(side):
    problem, _ = make_pair(Setting(imbalance=0.5), side)
    assert problem.left is side and problem.right.size == SIZE / 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sweep("densty"), "Did you mean 'density'"),
        (lambda: sweep("components", (1.5,)), "whole numbers"),
        (lambda: make_pair(Setting(structural_noise=1.5)), "structural_noise must be between 0 and 1"),
        (lambda: make_pair(Setting(density=5)), "even number"),
        (lambda: make_pair(Setting(size=100, components=10)), "cannot have 10 neighbours"),
        (lambda: make_pair(known=1), "no pair is left"),
        (lambda: make_pair(Setting(size=50), Side(10)), "has its own size"),
    ],
)
def test_impossible_requests_are_explained(call, message):
    with pytest.raises(QueryError, match=message):
        call()
