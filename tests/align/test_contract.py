"""What every installed aligner must do, whatever its method."""

import inspect
from dataclasses import replace
from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest
from scipy import sparse

from hinsearch.align.evaluation.metrics import ranking_metrics
from hinsearch.align.evaluation.synthetic import Setting, generate, noisy_copy
from hinsearch.align.methods import method_named
from hinsearch.align.problem import Link, Problem, Side
from hinsearch.align.scores import Scores
from hinsearch.errors import QueryError
from hinsearch.support import plugins
from tests.align.timelines import with_events

SIZE = 90
QUICK_NEURAL_OPTIONS = {
    "abne": {"dimensions": 32, "samples": 500, "steps": 5},
    "ahgnet": {"dimensions": 16, "steps": 5},
    "charcnn": {"steps": 10},
    "crossmna": {"dimensions": 32, "steps": 40},
    "deeplink": {"steps": 30, "hidden": 64},
    "deepmgge": {"dimensions": 32, "samples": 300, "steps": 10},
    "dplink": {"dimensions": 16, "points": 8, "candidates": 5, "first_steps": 5, "steps": 5},
    "geotext": {"events": 4, "words": 2, "candidates": 5, "steps": 5},
    "graphuil": {"dimensions": 16, "samples": 500, "steps": 20},
    "infune": {"dimensions": 16, "steps": 20},
    "topicseq": {"dimensions": 16, "steps": 5},
    "usernet": {"dimensions": 16, "posts": 8, "steps": 5},
    "vcne": {"dimensions": 16, "steps": 10},
}
QUICK_OPTIONS = {**QUICK_NEURAL_OPTIONS, "hydra": {"topics": 4}, "kgeua": {"rounds": 2}}


@pytest.fixture(params=sorted(plugins.installed("aligner")))
def name(request):
    if request.param in QUICK_NEURAL_OPTIONS and not find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    return request.param


def run(name, problem):
    return method_named(name, QUICK_OPTIONS.get(name)).run(with_events(problem), seed=0)


def dense(scores):
    return scores.block(np.arange(scores.shape[0]))


def named_side():
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (SIZE, 8))
    return replace(generate(Setting(size=SIZE, density=6)), profile={"name": ["".join(row) for row in letters]})


@cache
def easy_pair():
    return noisy_copy(named_side(), structural_noise=0.05, imbalance=0.1, known=0.5)


@cache
def easy_scores(name):
    return run(name, easy_pair()[0])


def assert_sound(scores, problem):
    assert isinstance(scores, Scores)
    assert scores.shape == dense(scores).shape == (problem.left.size, problem.right.size)
    assert np.isfinite(dense(scores)).all()


def test_help_opens_with_one_sentence(name):
    summary, gap, *details = inspect.getdoc(plugins.load("aligner", name)).splitlines()
    assert summary.endswith(".") and not gap and details


def test_options_are_keywords_with_simple_defaults(name):
    _, *options = inspect.signature(plugins.load("aligner", name)).parameters.values()
    assert {option.name: option.default for option in options}.get("seed", 0) == 0
    for option in options:
        assert option.kind is option.KEYWORD_ONLY
        assert isinstance(option.default, int | float | str | None)


def test_scores_every_pair(name):
    assert_sound(easy_scores(name), easy_pair()[0])


def test_ranks_true_pairs_far_above_chance(name):
    assert ranking_metrics(easy_scores(name), easy_pair()[1])["auc"] > 0.75


def test_blocks_and_directions_agree(name):
    scores, rows = easy_scores(name), np.array([7, 2, 7, SIZE - 1])
    np.testing.assert_allclose(scores.block(rows), dense(scores)[rows], atol=1e-4)
    np.testing.assert_allclose(dense(scores.transposed()), dense(scores).T, atol=1e-4)


def test_equal_seeds_give_equal_scores(name):
    np.testing.assert_array_equal(dense(run(name, easy_pair()[0])), dense(easy_scores(name)))


def test_leaves_the_problem_as_it_was(name):
    easy_scores(name)
    used, fresh = easy_pair()[0], easy_pair.__wrapped__()[0]
    np.testing.assert_array_equal(used.anchors, fresh.anchors)
    for after, before in (used.left, fresh.left), (used.right, fresh.right):
        assert (after.links[0].matrix != before.links[0].matrix).nnz == 0
        assert (after.attributes() != before.attributes()).nnz == 0
        assert after.profile == before.profile


def test_row_order_is_no_evidence(name):
    """Two unrelated networks are anchored row to row. The other rows must not be matched in that way too."""
    same_rows = np.column_stack([np.arange(SIZE)] * 2)
    names = named_side().profile["name"]
    unrelated = replace(generate(Setting(size=SIZE, density=6), seed=1), profile={"name": names[::-1]})
    scores = run(name, Problem(named_side(), unrelated, same_rows[::3]))
    assert ranking_metrics(scores, np.delete(same_rows, np.s_[::3], axis=0))["hits@1"] < 0.15


def one_way(side):
    return replace(side, links=[Link("follows", sparse.triu(side.links[0].matrix, format="csr"), directed=True)])


def with_loops(side):
    return replace(side, links=[Link("links", side.links[0].matrix + sparse.eye_array(SIZE), directed=False)])


def half_blank(side):
    """Every other node has no edge, no attribute and no name."""
    mask = sparse.diags_array(np.arange(SIZE) % 2.0).tocsr()
    names = [name if node % 2 else "" for node, name in enumerate(side.profile["name"])]
    links = [Link("links", mask @ side.links[0].matrix @ mask, directed=False)]
    return Side(SIZE, links, {"trait": mask @ side.shared["trait"]}, {"name": names})


def no_attributes(side):
    return replace(side, shared={})


@pytest.mark.parametrize("change", [one_way, with_loops, half_blank, no_attributes])
def test_takes_any_kind_of_network(name, change):
    problem, _ = noisy_copy(change(named_side()), structural_noise=0.2, known=0.5)
    assert_sound(run(name, problem), problem)


LONE_NODE = Side(1, profile={"name": ["ada"]})
BARE_PROBLEMS = {
    "no anchors": lambda: noisy_copy(named_side(), known=0)[0],
    "one anchor": lambda: noisy_copy(named_side(), known=1 / SIZE)[0],
    "no names": lambda: noisy_copy(replace(named_side(), profile={}))[0],
    "no links": lambda: noisy_copy(replace(named_side(), links=[]))[0],
    "no evidence": lambda: noisy_copy(Side(SIZE))[0],
    "one node": lambda: Problem(LONE_NODE, LONE_NODE, np.array([[0, 0]])),
}


@pytest.mark.parametrize("case", BARE_PROBLEMS)
def test_scores_a_bare_problem_or_says_what_it_lacks(name, case):
    problem = BARE_PROBLEMS[case]()
    try:
        scores = run(name, problem)
    except QueryError as error:
        assert any(word in str(error) for word in ("anchor", "name", "link", "edge", "relation"))
    else:
        assert_sound(scores, problem)
