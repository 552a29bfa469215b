"""Maps, on a graph whose groups are known."""

import math
from itertools import permutations

import pytest

import hinsearch

TOPICS = ["joins", "proofs", "robots"]


@pytest.fixture
def graph(build):
    uses = [(f"{topic}{member}", word) for topic in TOPICS for member in range(6) for word in (topic, "the")]
    uses += [(f"{topic}{member}", f"{topic}_{member % 2}") for topic in TOPICS for member in range(6)]
    return build({"uses person word": uses}, {"person": [("id",), *((each,) for each in dict(uses)), ("loner",)]})


def test_near_means_alike_and_groups_are_named_by_what_marks_them_out(graph):
    points = graph.map([f"person:{topic}{member}" for member in range(6) for topic in TOPICS], "PWP")
    assert sorted({(point.id[:-1], point.traits.split(", ")[0]) for point in points}) == [(t, t) for t in TOPICS]
    assert len({point.group for point in points}) == len(TOPICS)
    assert all(0 <= value <= 1 for point in points for value in (point.x, point.y))
    distances = {True: [], False: []}
    for a, b in permutations(points, 2):
        distances[a.group == b.group].append(math.dist((a.x, a.y), (b.x, b.y)))
    assert max(distances[True]) < min(distances[False])


@pytest.mark.parametrize("nodes", [["loner"], ["loner", "joins0"], ["loner", "joins0", "joins1"]])
def test_few_or_unrelated_nodes_each_get_a_place(graph, nodes):
    points = graph.map(nodes, "PWP")
    assert [point.id for point in points] == nodes
    assert all((point.x, point.y) != (points[0].x, points[0].y) for point in points[1:])


def test_a_map_has_one_type(graph):
    with pytest.raises(hinsearch.QueryError, match="one type"):
        graph.map(["person:loner", "word:the"])
