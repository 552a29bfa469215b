"""`explain` and `--why`, against a listing of every instance."""

import json
import math
import random

import pytest

from hinsearch import QueryError, TooLargeError
from tests.graphs import random_graph
from tests.oracle import Oracle, as_chances
from tests.test_contract import random_path

SMALL = {"writes author paper": "a-p1 b-p1 a-p2 b-p3 c-p4", "appears paper venue": "p1-v p2-w p3-w p4-x"}


def every_instance(step_edges, start):
    instances = {(start,): 1.0}
    for edges in step_edges:
        instances = {
            (*n, b): weight * w for n, weight in instances.items() for (a, b), w in edges.items() if a == n[-1]
        }
    return instances


def contributions(oracle, steps, measure):
    """For each step, the factor that each edge brings to an instance's part of the score."""
    edges = oracle.step_edges(steps)
    if measure != "hetesim":
        return [as_chances(each) for each in edges] if measure == "pcrw" else edges

    def backward(each):
        return {pair[::-1]: chance for pair, chance in as_chances({p[::-1]: w for p, w in each.items()}).items()}

    half = len(steps) // 2
    roots = {pair: math.sqrt(weight) for pair, weight in edges[half].items()}
    middle = [{pair: chance * backward(roots)[pair] for pair, chance in as_chances(roots).items()}] * (len(steps) % 2)
    return [*map(as_chances, edges[:half]), *middle, *map(backward, edges[len(steps) - half :])]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("measure", ["pathsim", "hetesim", "pcrw", "count"])
def test_scores_counts_and_best_instances(build, measure, seed):
    relations, nodes = random_graph(seed)
    graph, oracle, rng, checked = build(relations, nodes), Oracle(relations, nodes), random.Random(seed), 0
    for _ in range(8):
        text, source, target, steps = random_path(oracle, rng, measure == "pathsim")
        x = rng.choice(oracle.nodes(source))
        scores, instances = getattr(oracle, measure)(steps, x), every_instance(contributions(oracle, steps, measure), x)
        for y in oracle.nodes(target):
            found = graph.explain(":".join(x), ":".join(y), path=text, measure=measure, k=4).paths
            own = {way: weight for way, weight in instances.items() if way[-1] == y}
            assert len(found) == bool(own)
            for part in found:
                shares = {way: weight / sum(own.values()) for way, weight in own.items()}
                shown = {tuple(node[:2] for node in each.nodes): each.share for each in part.instances}
                assert (part.score, part.count) == (pytest.approx(scores[y]), len(own))
                assert list(shown.values()) == pytest.approx(sorted(shares.values(), reverse=True)[:4])
                assert shown == pytest.approx({way: shares[way] for way in shown})
                checked += 1
    assert checked


def test_json_and_text(build, cli, tmp_path):
    build(SMALL)
    found = json.loads(cli("explain", tmp_path / "graph.hin", "a", "b", "--json").stdout)
    assert found["source"] == {"type": "author", "id": "a", "name": "a"}
    assert [part["path"] for part in found["paths"]] == ["APA", "APVPA", "APAPA"]
    nodes = [{"type": kind, "id": n, "name": n} for kind, n in [("author", "a"), ("paper", "p1"), ("author", "b")]]
    instance = {"nodes": nodes, "relations": ["writes", "writes"], "share": 1.0, "confidences": [1.0, 1.0]}
    assert found["paths"][0]["instances"] == [instance]
    assert [(node["id"], node["share"]) for node in found["paths"][1]["through"]] == [("v", 0.5), ("w", 0.5)]
    assert "a → p2 → w → p3 → b" in cli("explain", tmp_path / "graph.hin", "a", "b").stdout
    assert "APA,pathsim,0.5,1,1.0,a → p1 → b" in cli("explain", tmp_path / "graph.hin", "a", "b", "--csv").stdout


def test_nodes_that_nothing_joins(build):
    explanation = build(SMALL).explain("a", "c")
    assert not explanation.paths
    assert "No path of up to 4 steps" in explanation.notes[0]


def test_bad_requests(build):
    graph = build(SMALL)
    with pytest.raises(QueryError, match="ends at venue"):
        graph.explain("a", "author:b", path="APV")
    with pytest.raises(TooLargeError, match="up to 100"):
        graph.explain("a", "b", k=101)


def test_a_hub_is_counted_without_being_listed(build):
    papers = range(20_000)
    graph = build(
        {"writes author paper": [("ab"[p % 2], p) for p in papers], "appears paper venue": [(p, "v") for p in papers]}
    )
    [part] = graph.explain("a", "b").paths
    assert (part.path, part.score, part.count, len(part.instances)) == ("APVPA", 1, 10**8, 3)


def test_a_wide_schema_is_traced_and_cut(build):
    graph = build({f"r{number} user item": "a-x b-x" if number % 2 else "c-y" for number in range(20)})
    explanation = graph.explain("a", "b")
    assert len(explanation.paths) == 12
    assert sum(part.measure == "pathsim" for part in explanation.paths) >= 10
    assert "12 strongest" in explanation.notes[0]


def test_why(build, cli, tmp_path):
    graph = build(SMALL)
    assert graph.similar("a", "APA", why=True)[0].why == "APA via p1"
    assert graph.similar("a", {"APA": 2, "APVPA": 3}, why=True)[0].why == "75% APVPA via v; w | 25% APA via p1"
    assert graph.similar("a", measure="ppr", why=True)[0].why.startswith("APA via p1")
    assert graph.similar("a", "AP", why=True)[0].why == "AP directly"
    printed = cli("similar", tmp_path / "graph.hin", "a", "--path", "APA", "--why", "--json").stdout
    assert json.loads(printed)["results"][0]["why"] == "APA via p1"
