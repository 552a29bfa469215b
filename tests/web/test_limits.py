"""The limits on cost, lowered so that a small graph meets them."""

import pytest

import hinsearch
from hinsearch import TooLargeError
from hinsearch.engine import chains
from hinsearch.search import limits


@pytest.fixture
def check(sample):
    with hinsearch.open(sample, shared=True) as graph:
        yield lambda **options: graph.similar("Jennifer Widom", **options)


def test_a_path_too_dense_to_index_is_served_only_while_it_is_quick(check, monkeypatch):
    monkeypatch.setattr(chains, "ALWAYS_WORTH_ENTRIES", 0)
    check(path=["APVPVPA"])
    monkeypatch.setattr(limits, "MAX_OPERATIONS", 1e4)
    check(path=["APVPA"])
    with pytest.raises(TooLargeError, match="APVPVPA reaches too many nodes"):
        check(path=["APVPA", "APVPVPA"])


def test_free_walks_are_limited_by_the_graph_that_they_walk(check, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EDGES_WALKED", 10_000)
    check(measure="simrank", path=["APA"])
    check(measure="hetesim", path=["APTPA"])
    for paths in ([], ["APTPA"]):
        with pytest.raises(TooLargeError, match="may walk 10,000"):
            check(measure="simrank", path=paths)
