from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import hinsearch
from benchmarks.names import reliability
from hinsearch.align.evaluation.metrics import ranking_metrics, ranks
from hinsearch.align.evaluation.populations import population
from hinsearch.align.problem import Link, Problem, Side
from hinsearch.aligners.metapath import align, align_with
from hinsearch.errors import HinsearchError
from tests.graphs import ROOT

NO_ANCHORS = np.zeros((0, 2), np.int64)


def hits(scores, truth):
    return ranking_metrics(scores, truth)["hits@1"]


def named(left, right):
    return Problem(Side(len(left), profile={"name": left}), Side(len(right), profile={"name": right}), NO_ANCHORS)


@pytest.mark.parametrize("kind", ["links", "name", "place"])
def test_each_kind_of_evidence_works_alone_and_explains_its_matches(kind):
    problem, truth = population(400, [kind], known=0.3)
    scores = align(problem)
    assert hits(scores, truth) > 0.7
    assert not scores.notes
    ((reason, added),) = scores.evidence.items()
    assert reason == ("neighbours" if kind == "links" else kind)
    assert np.mean(added[tuple(truth.T)] > 0) > 0.8


def test_names_and_links_together_beat_each_alone():
    problem, truth = population(1200, ["links", "name"], in_both=0.7, links_kept=0.6)

    def without(**dropped):
        return Problem(replace(problem.left, **dropped), replace(problem.right, **dropped), problem.anchors)

    alone = hits(align(without(links=())), truth), hits(align(without(profile={})), truth)
    assert hits(align(problem), truth) > max(alone) + 0.03


def test_the_sides_may_have_different_links():
    problem, truth = population(400, known=0.3)
    knows = problem.right.links[0].matrix
    links = [
        Link("follows", sparse.triu(knows, format="csr"), directed=True),
        Link("unused", sparse.csr_array(knows.shape), directed=False),
    ]
    assert hits(align(replace(problem, right=replace(problem.right, links=links))), truth) > 0.8


def test_equal_seeds_give_equal_results():
    problem, _ = population(150, ["links", "name", "place"])
    assert (align(problem, seed=3, rounds=2).matrix != align(problem, seed=3, rounds=2).matrix).nnz == 0


def test_scores_are_probabilities_with_the_anchors_at_one():
    problem, _ = population(300, ["links", "name"], in_both=0.6)
    scores = align(problem, rounds=2)
    matrix = scores.matrix
    assert matrix.data.min() > 0
    assert max(matrix.sum(axis=0).max(), matrix.sum(axis=1).max()) < 1.0001
    assert (matrix[tuple(problem.anchors.T)] == 1).all()
    assert np.median(np.diff(matrix.indptr)) >= 30


@pytest.mark.parametrize(
    ("evidence", "in_both", "links_kept"),
    [
        *(([kind], in_both, 0) for kind in ("name", "place") for in_both in (1.0, 0.5, 0.25)),
        (["links"], 1.0, 0.5),
        (["links"], 0.5, 0.7),
        (["links", "name"], 0.5, 0.5),
    ],
)
def test_confidence_is_neither_too_high_nor_too_low(evidence, in_both, links_kept):
    problem, truth = population(2500, evidence, in_both, known=0.3, links_kept=links_kept)
    scores = align(problem)
    for low, high in (0.1, 0.5), (0.5, 0.9), (0.5, 1.1):
        band = reliability(scores, problem, truth, low, high)
        # A band of some hundred guesses is itself off by about 0.03, by chance.
        assert band.confidence == pytest.approx(band.true_share, abs=0.13), band


def test_an_author_of_the_sample_under_another_spelling_is_a_good_match(tmp_path):
    hinsearch.load(tmp_path / "both.hin", ROOT / "schemas/sample-dblp.toml", ROOT / "schemas/sample-acm.toml")
    with hinsearch.open(tmp_path / "both.hin") as graph:
        graph.align("same_as", k=3)
        found = graph.lookup("Xiaoyang Sean Wang")
    assert found[0].name == "X. Sean Wang"
    assert found[0].confidence > 0.7
    assert not found.notes


def test_a_hub_that_links_to_everyone_does_no_harm():
    problem, truth = population(400, known=0.3)

    def with_hub(side, hub):
        star = sparse.csr_array((np.ones(side.size), ([hub] * side.size, range(side.size))), (side.size, side.size))
        return replace(side, links=[Link("knows", side.links[0].matrix + star + star.T, directed=False)])

    sides = map(with_hub, (problem.left, problem.right), problem.anchors[0])
    assert hits(align(Problem(*sides, problem.anchors), rounds=4), truth) > 0.8


def test_anchors_that_teach_nothing_give_low_confidence_and_say_so():
    problem, _ = population(400)
    unrelated, _ = population(400, seed=1)
    scores = align(replace(problem, right=unrelated.right))
    guesses = np.delete(scores.matrix.toarray(), problem.anchors[:, 0], axis=0)
    assert guesses.max() < 0.2
    assert "taught next to nothing" in scores.notes[0]


def test_where_links_teach_nothing_nodes_as_prominent_as_the_anchors_are_guessed():
    # Unrelated stars, whose centres are the true pairs.
    stars = sparse.block_diag([nx.to_scipy_sparse_array(nx.star_graph(8), dtype=float)] * 60, format="csr")
    side, centres = Side(540, [Link("knows", sparse.csr_array(stars), directed=False)]), np.arange(0, 540, 9)
    truth = np.column_stack([centres, np.random.default_rng(0).permutation(centres)])
    scores = align(Problem(side, side, truth[:40]), rounds=2)
    assert ranking_metrics(scores, truth[40:])["hits@30"] == 1
    assert "taught next to nothing" in scores.notes[0]


def test_row_order_is_no_evidence():
    size = 200
    side = Side(size, [Link("knows", sparse.csr_array((size, size)), False)], profile={"name": ["Kim"] * size})
    same_rows = np.column_stack([np.arange(size)] * 2)
    scores = align(Problem(side, side, same_rows[:50]))
    assert np.isfinite(scores.matrix.data).all()
    assert ranks(scores, same_rows[50:]).min() >= 150


def test_without_anchors_it_starts_from_certain_matches_and_says_so():
    problem, truth = population(400, ["links", "name"], known=0)
    scores = align(problem, rounds=4)
    assert hits(scores, truth) > 0.9
    assert scores.notes[0].startswith("No anchors were known")


def test_names_in_any_script_with_empty_and_repeated_ones():
    left = ["李", "Наталья Иванова", "محمد علي", "José Núñez", "अनिल कुमार", "🦊", "", "Sam Lee", "Sam Lee"]
    right = ["李", "наталья_иванова", "محمد علي", "JoseNunez", "अनिल कुमार", "🦊", "", "Sam Lee", "Sam Lee"]
    confidence = align(named(left, right[::-1])).matrix.toarray()[:, ::-1]
    assert confidence[:6].argmax(axis=1).tolist() == list(range(6))
    assert not confidence[6].any()
    assert confidence[7, 7] == pytest.approx(confidence[7, 8])


def test_a_missing_name_is_neutral():
    problem, truth = population(400, ["links", "name"], known=0.3)
    names = ["" if node % 2 else name for node, name in enumerate(problem.left.profile["name"])]
    scores = align(replace(problem, left=replace(problem.left, profile={"name": names})), rounds=4)
    nameless = truth[truth[:, 0] % 2 == 1]
    assert hits(scores, nameless) > 0.9
    assert not scores.evidence["name"][tuple(nameless.T)].any()


def test_a_scoring_function_is_one_more_piece_of_evidence():
    problem, truth = population(400, ["name"])
    partner = dict(np.vstack([problem.anchors, truth]).tolist())

    def oracle(left, right):
        return np.array([partner[one] == other for one, other in zip(left, right, strict=True)], float)

    scores = align_with(problem, {"oracle": oracle})
    assert hits(scores, truth) > hits(align(problem), truth)
    assert scores.evidence["oracle"][tuple(truth[0])] > 0


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        (population(100, known=0.02)[0], {}, "Too few anchors"),
        (named(["", ""], ["", ""]), {}, "nothing to match nodes by"),
        (population(100, [])[0], {}, "nothing to match nodes by"),
        (named([], ["Kim"]), {}, "no nodes"),
        (population(100)[0], {"rounds": 0}, "at least 1"),
    ],
)
def test_a_hopeless_problem_gets_a_clear_message(problem, options, message):
    with pytest.raises(HinsearchError, match=message):
        align(problem, **options)


def test_a_problem_that_is_already_solved_returns_its_anchors():
    problem, _ = population(40, ["links", "name", "place"], known=1)
    assert align(problem, rounds=1).matrix.nnz == 40
