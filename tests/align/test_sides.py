"""What an aligner is shown of a store."""

import numpy as np
import pytest

from hinsearch.align.sides import problem_of, side_of
from hinsearch.align.task import given_relations, task_for

LIBRARIES = {
    "writes author paper": "1-p 2-p 2-q 3-q 3-r",
    "cites paper paper directed": "r-p",
    "mentions paper term": "p-s q-s q-t",
    "advises author author directed": "1-3",
    "by book writer": "k-x k-y",
    "uses writer term": "x-t",
    "same_as writer author": "y-2",
    "answer author writer": "1-x",
}
NODES = {
    "author": [("id", "name", "City", "age"), ("1", "Ann", "Oslo", "30"), ("2", "", "", "40"), ("3", "Cy", "", "")],
    "writer": [("id", "name", "city", "height"), ("x", "Anne", "Oslo", "170"), ("y", "Bo", "Rome", "")],
}


def dense(links):
    return {link.name: (link.matrix.toarray().tolist(), link.directed) for link in links}


def test_a_problem_holds_links_shared_types_and_common_fields(build):
    problem = problem_of(task_for(build(LIBRARIES, NODES)._network(), "same_as", None))
    writers, authors = problem.left, problem.right
    assert problem.anchors.tolist() == [[1, 1]]
    assert dense(writers.links) == {"by": ([[0, 1], [1, 0]], False)}
    assert dense(authors.links) == {
        "advises": ([[0, 0, 1], [0, 0, 0], [0, 0, 0]], True),
        "writes": ([[0, 1, 0], [1, 0, 1], [0, 1, 0]], False),
        "writes-cites": ([[0, 0, 0], [0, 0, 0], [1, 1, 0]], True),
    }
    assert list(authors.shared) == list(writers.shared) == ["term"]
    assert authors.shared["term"].toarray().tolist() == [[1, 0], [2, 1], [1, 1]]
    assert writers.shared["term"].toarray().tolist() == [[0, 1], [0, 0]]
    assert authors.profile == {"city": ["Oslo", "", ""], "name": ["Ann", "", "Cy"]}
    for matrix in [*(link.matrix for link in authors.links), *authors.shared.values()]:
        assert all((np.diff(row) > 0).all() for row in np.split(matrix.indices, matrix.indptr[1:-1]))


def test_known_pairs_of_papers_add_evidence_and_take_none_away(build):
    graph = build({**LIBRARIES, "same_work book paper": "k-p"}, NODES)
    problem = problem_of(task_for(graph._network(), "same_as", None))
    assert list(problem.left.shared) == ["book", "paper", "term"]
    assert "writes" in dense(problem.right.links)


def test_ids_are_no_names(build):
    graph = build({"knows a a": "1-2", "follows b b": "1-2", "same_as a b": "1-1"})
    assert problem_of(task_for(graph._network(), "same_as", None)).left.profile == {}


def test_a_hub_joins_nobody(build):
    members = [*((str(number), "hub") for number in range(2000)), ("0", "club"), ("1", "club")]
    graph = build({"member a group": members, "same_as a b": "0-0"})
    (link,) = problem_of(task_for(graph._network(), "same_as", None)).left.links
    assert np.column_stack(link.matrix.nonzero()).tolist() == [[0, 1], [1, 0]]


def test_stored_matches_are_no_evidence(build):
    graph = build({"writes author paper": "1-p 2-p 1-q", "by book writer": "k-x l-x", "one paper book": "p-k"})
    before = task_for(graph._network(), None, ["author", "writer"])
    graph.align("one", method="isorank")
    after = task_for(graph._network(), None, ["author", "writer"])
    assert (after.evidence, after.inputs) == (before.evidence, before.inputs)


@pytest.mark.parametrize(
    ("kind", "links", "shared"), [("author", ["advises"], ["paper", "writer"]), ("book", ["by"], ["author", "term"])]
)
def test_a_network_to_copy_has_links_and_attributes(build, kind, links, shared):
    network = build({**LIBRARIES, "by book writer": "k-x l-x"}, NODES)._network()
    side = side_of(network, kind, given_relations(network))
    assert ([link.name for link in side.links], list(side.shared)) == (links, shared)
