from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.preprocessing import StandardScaler, normalize

from hinsearch.align.events import Events
from hinsearch.align.problem import Problem, require_anchors, require_at_least
from hinsearch.align.scores import Floats, MatrixScores, Nodes, Scores
from hinsearch.aligners.common.histories import DAY, both_have, by_period, mean_images, require_events, time_step
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.common.products import DotProduct, ngram_cosine, rarity_weighted, scale_columns, words
from hinsearch.aligners.common.shortlist import Shortlist, SparseFactorScores, best, best_matches, closest_friends

BUCKETS = (1, 2, 4, 8, 16, 32)
RAREST = (1, 3, 5)
IMAGE_WIDTH = 32
EXAMPLES_PER_ANCHOR = 5
# The second objective is estimated from a sample of the candidates.
MAX_SAMPLE = 20_000
DECAY = 0.001


def align(
    problem: Problem,
    *,
    seed: int = 0,
    topics: int = 20,
    friends: int = 3,
    structure: float = 0.01,
    candidates: int = 50,
) -> Scores:
    """After HYDRA: a linear classifier of pairs, on how alike two users behave over several spans of time.

    A pair's features are the likeness of its profiles and images; that of its LDA `topics` and of its places in buckets
    of 1 to 32 days; and the share of their 1, 3 and 5 rarest words that both use. A user who lacks a feature takes the
    mean of their closest `friends`. The classifier lowers a hinge loss on the anchors, plus `structure` times the
    squared difference between the scores of pairs whose members are linked in both networks. It needs anchors and
    dated posts with words, and no PyTorch.

    This rests on a survey's notes, and on memory for the second objective. Departures: there is no sentiment and no
    face recognition. Buckets are compared by one cosine, not pooled, and are of the data's own unit if that is over a
    day. The hinge is squared. The `candidates` are those with the most alike words and profiles, and structure ties
    them only to the anchors and to the mutually best candidates. The image feature has not been tested.

    Liu, Wang, Zhu, Zhang and Krishnan, "HYDRA: large-scale social identity linkage via heterogeneous behavior
    modeling", SIGMOD 2014.
    """
    require_anchors(problem, "HYDRA")
    require_at_least(1, topics=topics)
    require_at_least(0, friends=friends, structure=structure)
    both = require_events(problem, "HYDRA", "words")
    random = np.random.default_rng(seed)
    profiles = [
        ngram_cosine(map(words, texts), map(words, problem.right.profile[field]))
        for field, texts in problem.left.profile.items()
    ]
    vocabulary = rarity_weighted(*(events.owned @ events.words for events in both))
    circles = [closest_friends(side, friends) for side in (problem.left, problem.right)]
    cheap = [_filled(each, circles) for each in (vocabulary, *profiles)]
    first = SparseFactorScores(
        sparse.hstack([each.left for each in cheap], "csr"), sparse.hstack([each.right for each in cheap], "csr")
    )
    shortlist = Shortlist(problem, first, candidates, random)
    compared = cheap + [_filled(each, circles) for each in _behaviour(both, topics, seed)]

    def raw(rows: Nodes, columns: Nodes) -> Floats:
        pairs = Pairs.of(np.column_stack([rows, columns]), problem.shape)
        return np.column_stack([np.ones(len(pairs)), *(each.dots(pairs) for each in compared)])

    examples = raw(*shortlist.examples(EXAMPLES_PER_ANCHOR * len(problem.anchors)))
    scale = StandardScaler().fit(examples).scale_
    pairs = shortlist.pairs[random.permutation(len(shortlist.pairs))[:MAX_SAMPLE]]
    ties = best_matches(problem, first)
    # Each candidate (i, j) with each matched pair of a neighbour of i and a neighbour of j.
    own, columns = ((problem.left.adjacency()[pairs.rows] @ ties) * problem.right.adjacency()[pairs.columns]).nonzero()
    partners = ties.argmax(axis=0)
    differences = raw(pairs.rows[own], pairs.columns[own]) - raw(partners[columns], columns)
    weights = laplacian_svm(examples / scale, differences / scale, structure) / scale
    return shortlist.scored(lambda rows, columns: expit(raw(rows, columns) @ weights))


def laplacian_svm(examples: Floats, differences: Floats, structure: float) -> Floats:
    """Weights that part the true pairs in the first half of `examples` from the rest, and keep `differences` small."""
    signed = examples * np.repeat([1, -1], len(examples) // 2)[:, None]
    penalty = DECAY * np.eye(examples.shape[1]) + structure * differences.T @ differences / max(len(differences), 1)

    def objective(weights: Floats) -> tuple[float, Floats]:
        slack = np.maximum(1 - signed @ weights, 0)
        return (slack**2).mean() + weights @ penalty @ weights, 2 * (penalty @ weights - slack @ signed / len(slack))

    return minimize(objective, np.zeros(examples.shape[1]), jac=True, method="L-BFGS-B").x


def _behaviour(both: Sequence[Events], topics: int, seed: int) -> Iterator[DotProduct]:
    used = [(events.owned @ events.words).sign() for events in both]
    model = LatentDirichletAllocation(topics, max_iter=5, max_doc_update_iter=20, random_state=seed)
    word_topics = normalize(model.fit(sparse.vstack(used)).components_.T, "l1")
    timed = [[sparse.csr_array(normalize(events.words @ word_topics, "l1") ** 2) for events in both]]
    if both_have(both, "places"):
        timed.append([events.places for events in both])
    days = [np.rint(events.times / time_step(both, DAY)) for events in both]
    for features in timed:
        for length in BUCKETS:
            yield rarity_weighted(*by_period(both, features, [each // length for each in days]))

    holders = [each.sum(axis=0) for each in used]
    rarity = np.sign(holders[0] * holders[1]) / np.maximum(holders[0] + holders[1], 1)
    for k in RAREST:
        left, right = (best(MatrixScores(scale_columns(each, rarity)), k).sign() / (2 * k) for each in used)
        yield DotProduct(sparse.hstack([left, used[0]], "csr"), sparse.hstack([used[1], right], "csr"))
    if both_have(both, "images"):
        yield DotProduct(*map(sparse.csr_array, mean_images(both, IMAGE_WIDTH)))


def _filled(feature: DotProduct, friends: Sequence[sparse.csr_array]) -> DotProduct:
    """With the mean of a user's friends in each empty row."""
    filled = []
    for rows, circle in zip((feature.left, feature.right), friends, strict=True):
        empty = sparse.diags_array((np.diff(rows.indptr) == 0).astype(float))
        filled.append(sparse.csr_array(rows + normalize(empty @ circle, "l1") @ rows))
    return DotProduct(*filled)
