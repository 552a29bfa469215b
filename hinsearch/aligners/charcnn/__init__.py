"""A character CNN as an aligner, and as evidence for another. Only its use needs PyTorch, not this import.

`python -m benchmarks.charcnn` makes the tables below, in percent, with one seed. The data is the Twitter and Facebook
handles of US officials (congress-legislators and Open States), which are easier than ordinary users' names. It is split
by person into 1,264 pairs for training and 317 for testing.

By the paper's protocol, each true pair has one random false pair:

    Method                                  Precision  Recall  F1
    charcnn, alphabet of 96                 99.3       88.6    93.7
    charcnn, alphabet of 70                 99.6       88.6    93.8
    Random forest, embeddings side by side  88.6       83.0    85.7
    SVM, embeddings side by side            82.8       91.2    86.8
    Boosted trees, embeddings side by side  93.3       87.4    90.2
    Random forest, embeddings compared      98.2       84.2    90.7
    SVM, embeddings compared                88.7       94.3    91.4
    Boosted trees, embeddings compared      95.6       89.6    92.5

The baselines' embeddings are 100 singular vectors of n-gram TF-IDF, where the paper uses word2vec. "Compared" gives the
classifier their difference and product. The paper's baseline of dense layers on embeddings is not run.

As an aligner, over both directions, with all 1,581 names as candidates and ties counted against it:

    Method                         hits@1  hits@10  MRR
    charcnn, all pairs             86.3    96.8     90.0
    charcnn, handles differ        76.5    94.5     82.8
    n-gram TF-IDF, all pairs       85.8    95.3     89.3
    n-gram TF-IDF, handles differ  75.4    91.8     81.5

With 317 test pairs, a gap of a point or two is within chance: the network is about level with n-grams here.
"""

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
    trained and saved there. To evaluate kept weights, use pairs that they were not trained on.

    Departures: the paper reads the two names as one text. Here the same layers read each name, and the dense layers
    get the difference and the product of the results. Half of the negatives are look-alikes, not random. Accents are
    dropped, and other characters outside the alphabet get a stand-in, not a blank. Names are cut at 32 characters. The
    layer sizes, the optimiser, the varied pairs and the candidates are ours.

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
