"""The character CNN, on made-up names."""

import sys
from dataclasses import replace

import numpy as np
import pytest

from hinsearch.align.evaluation.metrics import ranking_metrics
from hinsearch.align.evaluation.populations import population
from hinsearch.align.problem import Side
from hinsearch.aligners import metapath
from hinsearch.aligners.charcnn import align, impartial_scorer
from hinsearch.aligners.charcnn.model import PairModel, negative_rows
from hinsearch.aligners.charcnn.names import ALPHABETS, WIDTH, Variation, character_numbers, replace_words, shared_words
from hinsearch.errors import HinsearchError, InputError, QueryError

PROBLEM, HIDDEN = population(400, evidence=["name"], known=0.5)
LEFT, RIGHT = PROBLEM.left.profile["name"], PROBLEM.right.profile["name"]
KNOWN = [(LEFT[i], RIGHT[j]) for i, j in PROBLEM.anchors]


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def model(torch):
    return PairModel.train(KNOWN, steps=60)


def spelled(name, alphabet):
    return "".join(ALPHABETS[alphabet][place] for place in character_numbers([name], alphabet)[0] if place < alphabet)


def test_alphabets_have_their_size_and_only_the_larger_keeps_capitals():
    assert [len(set(characters)) for characters in ALPHABETS.values()] == [70, 96]
    assert spelled("José_B 7", 96) == "Jose_B 7"
    assert spelled("José_B 7", 70) == "jose_b 7"
    assert spelled("x" * 100, 70) == "x" * WIDTH


def test_other_scripts_stay_distinct():
    assert spelled("Иван", 70) == spelled("иван", 70) != spelled("Олег", 70)
    assert spelled("李明", 96) != spelled("王芳", 96)


def test_variation_replaces_the_shared_words_alike_in_both_names():
    pair = "RepToddYoung", "toddyoungIN"
    assert shared_words(*pair) == ["toddyoung", "young", "todd"]
    assert replace_words(pair[0], {"todd": "maria", "young": "lopez"}) == "RepMariaLopez"
    assert replace_words("İTodd", {"todd": "maria"}) == "İMaria"
    variation = Variation([pair, ("SenMaria", "MariaForUs")], seed=0)
    varied = {variation.vary(pair) for _ in range(50)}
    assert len(varied) > 10
    assert all(left.lower().removeprefix("rep") == right.lower().removesuffix("in") for left, right in varied)


def test_without_torch_use_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(HinsearchError, match=r"pip install '\.\[neural\]'"):
        align(PROBLEM)


def test_a_negative_is_never_the_positive(torch):
    features = torch.eye(50)
    assert (negative_rows(features, features) != torch.arange(50)).all()


def test_tells_unseen_true_pairs_from_false_ones(model):
    false_pairs = np.column_stack([HIDDEN[:, 0], np.roll(HIDDEN[:, 1], 1)])
    true_scores, false_scores = model.score(LEFT, RIGHT, HIDDEN), model.score(LEFT, RIGHT, false_pairs)
    assert (true_scores > false_scores).mean() > 0.95
    assert (false_scores > 0.5).mean() < 0.1


def test_scoring_in_batches_equals_scoring_each_pair_alone(model, monkeypatch):
    alone = [model.score([LEFT[i]], [RIGHT[j]], np.array([[0, 0]]))[0] for i, j in HIDDEN[:20]]
    monkeypatch.setattr("hinsearch.aligners.charcnn.model.NAMES_AT_ONCE", 70)
    monkeypatch.setattr("hinsearch.aligners.charcnn.model.PAIRS_AT_ONCE", 7)
    np.testing.assert_allclose(model.score(LEFT, RIGHT, HIDDEN[:20]), alone, atol=1e-4)


def test_empty_names_score_nothing_and_other_scripts_are_compared(model):
    names = ["", "Иванов", "Сергей"]
    empty, same, other = model.score(names, names, np.array([[0, 0], [1, 1], [1, 2]]))
    assert empty == 0
    assert same > 0.5 > other


def test_equal_seeds_give_equal_models_and_leave_the_callers_generator_alone(torch):
    before = torch.get_rng_state()
    first, second, other = (PairModel.train(KNOWN, steps=3, seed=s).score(LEFT, RIGHT, HIDDEN) for s in (0, 0, 1))
    assert np.array_equal(first, second)
    assert not np.array_equal(first, other)
    assert torch.equal(before, torch.get_rng_state())


def test_weights_are_saved_without_pickle(model, tmp_path):
    model.save(tmp_path / "weights")
    with np.load(tmp_path / "weights", allow_pickle=False) as archive:
        assert all(array.dtype.kind in "if" for array in archive.values())
    assert np.array_equal(model.load(tmp_path / "weights").score(LEFT, RIGHT, HIDDEN), model.score(LEFT, RIGHT, HIDDEN))


def test_files_without_weights_are_refused(model, tmp_path):
    (tmp_path / "text").write_text("hello")
    np.savez(tmp_path / "other.npz", alphabet=70)
    np.save(tmp_path / "array.npy", np.ones(3))
    for name in "text", "other.npz", "array.npy":
        with pytest.raises(InputError, match="holds no charcnn weights"):
            model.load(tmp_path / name)
    with pytest.raises(InputError, match="Cannot read"):
        model.load(tmp_path / "absent")


@pytest.mark.usefixtures("torch")
def test_aligner_ranks_a_few_candidates_for_each_node():
    scores = align(PROBLEM, alphabet=70, steps=60, candidates=10)
    assert scores.matrix.nnz < 0.1 * len(LEFT) * len(RIGHT)
    figures = ranking_metrics(scores, HIDDEN)
    assert figures["hits@1"] > 0.6
    assert figures["hits@10"] > 0.85


@pytest.mark.usefixtures("torch")
def test_kept_weights_are_reused_without_anchors(tmp_path):
    weights = str(tmp_path / "names.npz")
    trained = align(PROBLEM, steps=3, candidates=2, weights=weights)
    reused = align(replace(PROBLEM, anchors=PROBLEM.anchors[:0]), candidates=2, weights=weights)
    assert trained.matrix.nnz and (trained.matrix != reused.matrix).nnz == 0


@pytest.mark.usefixtures("torch")
def test_it_is_one_more_piece_of_evidence_for_the_default_aligner(monkeypatch):
    monkeypatch.setattr("hinsearch.aligners.charcnn.EVIDENCE_STEPS", 30)
    scores = metapath.align(PROBLEM, charcnn=True)
    assert ranking_metrics(scores, HIDDEN)["hits@1"] > 0.7
    assert np.mean(scores.evidence["charcnn"][tuple(HIDDEN.T)] > 0) > 0.5
    with pytest.raises(QueryError, match="needs 20 anchors"):
        metapath.align(replace(PROBLEM, anchors=PROBLEM.anchors[:19]), charcnn=True)


def test_as_evidence_no_anchor_is_judged_by_a_model_that_trained_on_it(monkeypatch):
    class Memory(set):
        def scorer(self, left, right):
            return lambda rows, columns: [(left[i], right[j]) in self for i, j in zip(rows, columns, strict=True)]

    monkeypatch.setattr(PairModel, "train", lambda pairs, **options: Memory(pairs))
    side = Side(400, profile={"name": list(map(str, range(400)))})
    assert not impartial_scorer(replace(PROBLEM, left=side, right=side), seed=0)(*PROBLEM.anchors.T).any()


@pytest.mark.usefixtures("torch")
@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        (replace(PROBLEM, left=Side(400)), {}, "have none"),
        (replace(PROBLEM, left=Side(400, profile={"name": [""] * 400})), {}, "there are 0"),
        (replace(PROBLEM, anchors=PROBLEM.anchors[:3]), {}, "there are 3"),
        (PROBLEM, {"alphabet": 26}, "70, 96"),
        (PROBLEM, {"steps": 0}, "steps"),
        (PROBLEM, {"candidates": 0}, "candidates"),
    ],
)
def test_bad_input_is_named(problem, options, message):
    with pytest.raises(QueryError, match=message):
        align(problem, **options)
