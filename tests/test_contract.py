"""Every measure, by every plan, against a brute-force enumeration of paths on random typed graphs."""

import random

import pytest

from hinsearch.support import plugins
from tests.graphs import random_graph, scores_of
from tests.oracle import Oracle, totals

MEASURES = ["count", "hetesim", "pathsim", "pcrw", "ppr", "simrank", "tfidf"]
EXACT = ["count", "hetesim", "pathsim", "pcrw", "tfidf"]
SYMMETRIC_ONLY = {"pathsim", "simrank", "ppr"}
ERRORS = {"simrank": 1e-6, "ppr": 1e-6}
PLANS = {"pruned": {}, "one-shot": {"one_shot": True}, "step by step": {"memory": 1}, "tight": {"memory": 1500}}


def random_path(oracle, rng, symmetric):
    """A path's text, its first and last types, and its steps for the oracle."""
    types, steps = [rng.choice(["author", "paper", "venue"])], []
    for _ in range(rng.randint(1, 3 if symmetric else 5)):
        leaving = [(name, way) for name, ends in oracle.ends.items() for way in (0, 1) if ends[way] == types[-1]]
        name, way = rng.choice(leaving)
        steps.append((name, not way, rng.choice([None, None, None, 2015])))
        types.append(oracle.ends[name][1 - way])
    if symmetric:
        years = [None, *(year for _, _, year in steps)]
        steps += [
            (name, not forward, year) for (name, forward, _), year in zip(steps[::-1], years[-2::-1], strict=True)
        ]
        types += types[-2::-1]
    text = types[0]
    for (name, forward, year), kind in zip(steps, types[1:], strict=True):
        text += (f" -{name}-> " if forward else f" <-{name}- ") + kind + (f"[year>={year}]" if year else "")
    return text, types[0], types[-1], steps


def assert_scores(ranking, expected, error=0.0):
    assert all(hit.score > 0 for hit in ranking)
    found = scores_of(ranking)
    assert set(found) <= set(expected)
    assert {key: found.get(key, 0) for key in expected} == pytest.approx(expected, rel=1e-10, abs=error)
    order = [(-hit.score, int(hit.id)) for hit in ranking]
    assert order == sorted(order)


def expected_of(scores, query, kind):
    return {node[1]: score for node, score in scores.items() if node[0] == kind and node != query and score}


def test_every_bundled_measure_is_under_contract():
    assert [
        name for name, entry in sorted(plugins.installed("measure").items()) if "hinsearch." in entry.value
    ] == MEASURES


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("measure", "plan"), [(m, plan) for m in MEASURES for plan in PLANS if m not in ERRORS or plan == "pruned"]
)
def test_scores_along_a_path(build, measure, plan, seed):
    rng, (relations, nodes) = random.Random(seed), random_graph(seed)
    graph, oracle = build(relations, nodes, **PLANS[plan]), Oracle(relations, nodes)
    for _ in range(5):
        text, source, target, steps = random_path(oracle, rng, measure in SYMMETRIC_ONLY or rng.random() < 0.3)
        for query in oracle.nodes(source)[:4]:
            expected = expected_of(getattr(oracle, measure)(steps, query), query, target)
            assert_scores(graph.similar(":".join(query), text, measure=measure, k=99), expected, ERRORS.get(measure, 0))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("measure", ERRORS)
def test_scores_on_the_whole_graph(build, measure, seed):
    graph, oracle = build(*random_graph(seed)), Oracle(*random_graph(seed))
    for query in [*oracle.nodes("author")[:3], *oracle.nodes("paper")[:3]]:
        for target in ("author", "paper"):
            expected = expected_of(getattr(oracle, measure)([], query), query, target)
            assert_scores(graph.similar(":".join(query), to=target, measure=measure, k=99), expected, ERRORS[measure])


@pytest.mark.parametrize("plan", ["pruned", "one-shot"])
@pytest.mark.parametrize("measure", MEASURES)
def test_filters_apply_before_the_cut_and_k_only_cuts(build, measure, plan):
    relations, nodes = random_graph(8, size=40)
    graph, path = build(relations, nodes, **PLANS[plan]), "paper-venue-paper"
    recent = {node_id for node_id, year in nodes["paper"][1:] if year and year >= 2015}
    queries = [f"paper:{edge[0]}" for edge in relations["appears paper venue"][:5]]
    for query in queries:
        whole = [(hit.id, hit.score) for hit in graph.similar(query, path, measure=measure, k=99)]
        kept = [pair for pair in whole[1:] if pair[0] in recent]
        assert len(kept) > 2
        for k in (1, 2, 5):
            assert [(hit.id, hit.score) for hit in graph.similar(query, path, measure=measure, k=k)] == whole[:k]
            filtered = graph.similar(
                query, path, measure=measure, k=k, where="year>=2015", exclude=f"paper:{whole[0][0]}"
            )
            assert [(hit.id, hit.score) for hit in filtered] == kept[:k]


@pytest.mark.parametrize("plan", PLANS)
def test_a_mix_is_the_weighted_sum(build, plan):
    graph, oracle = build(*random_graph(5), **PLANS[plan]), Oracle(*random_graph(5))
    weights = {"author -writes-> paper <-writes- author": 0.7, "author -knows- author": 0.3}
    for query in oracle.nodes("author"):
        coauthors = oracle.pathsim([("writes", True, None), ("writes", False, None)], query)
        friends = oracle.hetesim([("knows", True, None)], query)
        mixed = {node: 0.7 * coauthors.get(node, 0) + 0.3 * friends.get(node, 0) for node in oracle.years}
        assert_scores(graph.similar(":".join(query), weights, k=99), expected_of(mixed, query, "author"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("measure", "plan"), [(m, plan) for m in MEASURES for plan in PLANS if m in EXACT or plan == "pruned"]
)
def test_a_set_scores_the_mean_of_its_members(build, measure, plan, seed):
    rng, (relations, nodes) = random.Random(seed), random_graph(seed)
    graph, oracle = build(relations, nodes, **PLANS[plan]), Oracle(relations, nodes)
    for _ in range(4):
        text, source, target, steps = random_path(oracle, rng, measure in SYMMETRIC_ONLY or rng.random() < 0.3)
        members = rng.sample(oracle.nodes(source), 2 if source == "venue" else 3)
        each = [getattr(oracle, measure)(steps, member) for member in members]
        mean = {node: sum(scores.get(node, 0) for scores in each) / len(each) for node in oracle.years}
        expected = expected_of({node: score for node, score in mean.items() if node not in members}, None, target)
        names = [":".join(member) for member in members]
        ranking = graph.similar(names, text, measure=measure, k=99)
        assert_scores(ranking, expected, ERRORS.get(measure, 0))
        assert graph.similar([*names[::-1], names[0]], text, measure=measure, k=99).rows == ranking.rows
        if measure in EXACT and ranking:
            (part,) = graph.explain(names, ranking[0], path=text, measure=measure).paths
            assert part.score == pytest.approx(ranking[0].score)


@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("measure", EXACT)
def test_a_copy_outside_the_store_scores_as_the_node_does(build, measure, plan, seed):
    rng, (relations, nodes) = random.Random(seed), random_graph(seed)
    graph, oracle = build(relations, nodes, **PLANS[plan]), Oracle(relations, nodes)
    for _ in range(6):
        text, source, target, steps = random_path(oracle, rng, measure in SYMMETRIC_ONLY or rng.random() < 0.3)
        name, forward, _ = steps[0]
        for node in oracle.nodes(source)[:3] if forward or name != "cites" else ():
            links = {
                f"{name}={':'.join(b)}": weight for (a, b), weight in oracle.one_way(name, forward).items() if a == node
            }
            if links:
                ranking = graph.similar(linked_to=links, path=text, measure=measure, k=99)
                assert_scores(ranking, expected_of(getattr(oracle, measure)(steps, node), None, target))
                for part in (
                    graph.explain(None, ranking[0], linked_to=links, path=text, measure=measure).paths
                    if ranking
                    else ()
                ):
                    assert part.score == pytest.approx(ranking[0].score)


def any_relation(oracle, start, end):
    """Each edge between two types, by its start, its relation and direction, and its end."""
    ways = [(name, True) for name in oracle.ends]
    ways += [(name, False) for name, (a, b) in oracle.ends.items() if a != b or oracle.directed[name]]
    return {
        (a, way, b): w for way in ways for (a, b), w in oracle.one_way(*way).items() if (a[0], b[0]) == (start, end)
    }


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("measure", EXACT)
@pytest.mark.parametrize(("kind", "middle"), [("author", "paper"), ("paper", "paper"), ("paper", "author")])
def test_any_relation_keeps_the_relations_apart(build, measure, plan, kind, middle):
    graph, oracle = build(*random_graph(1), **PLANS[plan]), Oracle(*random_graph(1))
    there = {(a, (way, b)): weight for (a, way, b), weight in any_relation(oracle, kind, middle).items()}
    steps, path = [there, {pair[::-1]: weight for pair, weight in there.items()}], f"{kind} -*- {middle} -*- {kind}"
    for query in oracle.nodes(kind):
        ranking = graph.similar(":".join(query), path, measure=measure, k=99)
        assert_scores(ranking, expected_of(getattr(oracle, measure)(steps, query), query, kind))
        assert ranking.paths == {path: 1}


def test_a_lone_wildcard_adds_the_relations_up(build):
    graph, oracle = build(*random_graph(1)), Oracle(*random_graph(1))
    step = totals(((a, b), weight) for (a, _, b), weight in any_relation(oracle, "author", "paper").items())
    for query in oracle.nodes("author"):
        expected = expected_of(oracle.count([step, ("appears", True, None)], query), query, "venue")
        assert_scores(graph.similar(":".join(query), "author -*- paper-venue", measure="count"), expected)


@pytest.mark.parametrize("measure", MEASURES)
def test_a_condition_on_edges_is_a_smaller_graph(build, measure):
    graph, oracle = build(*random_graph(1, 12)), Oracle(*random_graph(1, 12))
    heavy = {pair: weight for pair, weight in oracle.edges["writes"].items() if weight >= 2}
    steps = [heavy, {pair[::-1]: weight for pair, weight in heavy.items()}]
    path = "author -writes[weight>=2]-> paper <-writes[weight>=2]- author"
    for query in oracle.nodes("author"):
        ranking = graph.similar(":".join(query), path, measure=measure, k=99)
        assert_scores(
            ranking, expected_of(getattr(oracle, measure)(steps, query), query, "author"), ERRORS.get(measure, 0)
        )
        assert ranking.paths == {path: 1}


@pytest.mark.parametrize("few", [0, 99], ids=["as a mask", "as a list"])
@pytest.mark.parametrize("measure", MEASURES)
def test_filters_along_paths_apply_before_the_cut(build, monkeypatch, measure, few):
    monkeypatch.setattr("hinsearch.engine.query.FEW_EXCLUDED", few)
    graph, oracle = build(*random_graph(8, size=40)), Oracle(*random_graph(8, size=40))
    options = {"path": "paper-venue-paper", "measure": measure}
    filters = {
        "exclude_path": "paper <-writes- author -writes-> paper",
        "having": "paper <-reviews- author[year>=2015]",
    }
    reviewed = {paper[1] for paper in oracle.nodes("paper") if oracle.count([("reviews", False, 2015)], paper)}
    joined = graph.join(k=2, **options, **filters)
    for paper in oracle.nodes("paper")[:12]:
        key = ":".join(paper)
        by_its_authors = {node[1] for node in oracle.count([("writes", False, None), ("writes", True, None)], paper)}
        kept = [
            (hit.id, hit.score) for hit in graph.similar(key, k=99, **options) if hit.id in reviewed - by_its_authors
        ]
        assert [(hit.id, hit.score) for hit in graph.similar(key, k=2, **options, **filters)] == kept[:2]
        assert [(pair.target[6:], pair.score) for pair in joined if pair.source == key] == kept[:2]
