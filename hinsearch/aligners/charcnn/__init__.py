"""A character CNN as an aligner, and as evidence for another. Only its use needs PyTorch, not this import."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from hinsearch.align.problem import Problem, require_at_least
from hinsearch.align.scores import Floats, MatrixScores, Nodes, PairScorer, Scores
from hinsearch.aligners.charcnn.model import MIN_PAIRS, PairModel, is_named
from hinsearch.aligners.common.products import ngram_cosine, words
from hinsearch.errors import QueryError

EVIDENCE_STEPS = 500


def align(
    problem: Problem,
    *,
    seed: int = 0,
    alphabet: int = 96,
    steps: int = 1000,
    vary: bool = True,
    candidates: int = 20,
    weights: str | None = None,
) -> Scores:
    """CharCNN: a convolutional network reads two names, character by character, and judges if they are one person's.

    It has three layers of convolution and pooling, and three dense layers with dropout. The `alphabet` has 70
    characters, or 96 with capitals. It trains for `steps` batches on the names of the known pairs, with one negative
    for each positive; with `vary`, also on pairs made by replacing the words that both names share. It then scores
    each node's `candidates` nearest names by n-grams, so it never compares all pairs. Other pairs score 0. It needs
    names, ten anchors and the `neural` extra, and uses no edges.

    `weights` names a file. If it exists, the network is read from it and needs no anchors. Otherwise the network is
    trained and saved there.

    Departures: the paper reads the two names as one text. Here the same layers read each name, and the dense layers
    get the difference and the product of the results. Half of the negatives are look-alikes, not random. Characters
    outside the alphabet get a stand-in, not a blank. Names are cut at 32 characters. The layer sizes, the optimiser,
    the varied pairs and the candidates are ours.

    Liu Tiantian, "基于卷积神经网络的字符级用户名嵌入跨社交网络身份匹配算法" (identity matching across social networks
    by character-level username embedding with a convolutional network).
    """
    require_at_least(1, candidates=candidates)
    left, right = names_of(problem)
    if weights and Path(weights).exists():
        model = PairModel.load(weights)
    else:
        known = [(left[i], right[j]) for i, j in problem.anchors]
        model = PairModel.train(known, seed=seed, alphabet=alphabet, steps=steps, vary=vary)
        if weights:
            model.save(weights)
    ngrams = ngram_cosine(map(words, left), map(words, right))
    proposed = (ngrams.propose(candidates) + ngrams.propose_equal(candidates)).nonzero()
    scores = model.score(left, right, np.column_stack(proposed))
    return MatrixScores(sparse.csr_array((scores, proposed), shape=problem.shape))


def names_of(problem: Problem) -> tuple[Sequence[str], Sequence[str]]:
    if not all(side.size and "name" in side.profile for side in (problem.left, problem.right)):
        raise QueryError("charcnn compares names, and these nodes have none. Give both types names, or do without it.")
    return problem.left.profile["name"], problem.right.profile["name"]


def impartial_scorer(problem: Problem, seed: int) -> PairScorer:
    """Two models, each trained on half of the anchors. An anchor is judged by the model that has not seen it.

    A model is too sure of the pairs that it was trained on, and would teach a ranker to trust it too much.
    """
    left, right = names_of(problem)
    named = [(i, j) for i, j in problem.anchors if left[i] and right[j]]
    if len(named) < 2 * MIN_PAIRS:
        raise QueryError(
            f"As evidence, charcnn needs {2 * MIN_PAIRS} anchors with both names, and there are {len(named)}. "
            "Give more, or leave it out."
        )
    halves = np.array_split(np.random.default_rng(seed).permutation(named), 2)
    first, second = (
        PairModel.train([(left[i], right[j]) for i, j in half], seed=seed, steps=EVIDENCE_STEPS).scorer(left, right)
        for half in halves
    )
    left_named, right_named = is_named(left), is_named(right)

    def score(rows: Nodes, columns: Nodes) -> Floats:
        seen = np.isin(rows, halves[0][:, 0]) | np.isin(columns, halves[0][:, 1])
        scores = np.empty(len(rows))
        scores[seen], scores[~seen] = second(rows[seen], columns[seen]), first(rows[~seen], columns[~seen])
        return np.where(left_named[rows] & right_named[columns], scores, np.nan)

    return score
