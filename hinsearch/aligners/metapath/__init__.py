"""The default aligner: metapaths that cross the anchors, names and shared types, weighed by one learned ranker."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from hinsearch.align.problem import ENOUGH_ANCHORS, Problem, Side, require_at_least
from hinsearch.align.scores import ExplainedScores, Floats, Nodes, PairScorer
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.metapath.confidence import scores_of, sharpened
from hinsearch.aligners.metapath.learning import Learned, Sources, learn
from hinsearch.aligners.metapath.ranker import Ranker
from hinsearch.aligners.metapath.signals import Comparison, Signal
from hinsearch.errors import QueryError
from hinsearch.support.progress import working

ROUNDS, CANDIDATES = 9, 30
# Without links nothing spreads, and a second round only lets every chain use the pooled ranker.
ROUNDS_WITHOUT_LINKS = 2
MIN_ANCHORS = 4
# The part of the confidence that comes from the chains, against the last scoring.
CHAINS_PART = 1 / 3
# With links the chains err in different places, so their mean is surer than the single chains that were calibrated.
# This power makes up for it. It was chosen on generated networks.
SHARPNESS = 1.2
MIN_RECOVERED = 0.05
RIVALS = 15
MIN_SIMILARITY = 0.5
# A seed is this many times as similar as any other pair of either of its nodes.
LEAD = 1.2
PASSES_WITH_LINKS = 2


def align(
    problem: Problem, *, seed: int = 0, rounds: int = ROUNDS, candidates: int = CANDIDATES, charcnn: bool = False
) -> ExplainedScores:
    """Match nodes by their matched neighbours, names, profiles and shared types, weighed by one learned ranker.

    The weights are learned by hiding anchors and finding them again. A score is the probability that the two nodes are
    one entity. Matches spread one link further in each of the `rounds`. Each kind of evidence proposes about
    `candidates` counterparts for each node. With `charcnn`, a character CNN judges the names too, which needs the
    `neural` extra.
    """
    scorers = {}
    if charcnn:
        from hinsearch.aligners.charcnn import impartial_scorer  # Late, as it needs PyTorch.

        scorers["charcnn"] = impartial_scorer(problem, seed)
    return align_with(problem, scorers, seed=seed, rounds=rounds, candidates=candidates)


def align_with(
    problem: Problem,
    scorers: Mapping[str, PairScorer],
    *,
    seed: int = 0,
    rounds: int = ROUNDS,
    candidates: int = CANDIDATES,
) -> ExplainedScores:
    """`align` with more evidence: named functions from arrays of left and right nodes to scores from 0 to 1."""
    require_at_least(1, rounds=rounds, candidates=candidates)
    if 0 in problem.shape:
        raise QueryError("One of the two networks has no nodes, so there is nothing to align.")
    left, right = np.asarray(problem.anchors, np.int32).reshape(-1, 2).T.copy()
    known = Pairs(left, right, problem.shape)
    random = np.random.default_rng(seed)
    with working("Gathering evidence"):
        sources = Sources(problem, scorers, random)
        anchors = _starting_pairs(sources, known)
    learned = learn(sources, anchors, rounds if sources.networks else ROUNDS_WITHOUT_LINKS, random)
    with working("Scoring candidates"):
        confidence, evidence = _score(sources, learned, known, candidates)
    if learned.recovered < MIN_RECOVERED and sources.networks:
        confidence = confidence.maximum(prominent_pairs(problem, anchors, candidates))
    return ExplainedScores(confidence, evidence, _notes(len(known), len(anchors), learned.recovered))


def _starting_pairs(sources: Sources, known: Pairs) -> Pairs:
    """The known anchors, and where they are few, the matches that the evidence makes certain."""
    if not sources.own and not sources.networks:
        raise QueryError("There is nothing to match nodes by. Both networks need links, names or a shared type.")
    if len(known) >= ENOUGH_ANCHORS:
        return known
    anchors = with_seeds(sources, known)
    if len(anchors) < MIN_ANCHORS:
        raise QueryError(
            f"Too few anchors to learn from: {len(known)} known, and {len(anchors) - len(known)} made certain by names "
            f"or shared types. Give at least {MIN_ANCHORS}; {ENOUGH_ANCHORS} or more work much better."
        )
    return anchors


def _score(
    sources: Sources, learned: Learned, known: Pairs, candidates: int
) -> tuple[sparse.csr_array, dict[str, sparse.csr_array]]:
    guesses = Pairs.union([learned.matching], known.shape).outside(known)
    comparison = sources.compare(known.matrix() + guesses.matrix(guesses.read(learned.matching)), known, candidates)
    pairs = comparison.pairs
    log_odds, contributions = _explain(comparison, learned.ranker)
    del comparison
    last = learned.calibration.chances(scores_of(pairs, log_odds))
    mean = (1 - CHAINS_PART) * last + CHAINS_PART * pairs.read(learned.chances)
    confidence = pairs.matrix(sharpened(pairs, mean, SHARPNESS if sources.networks else 1))
    # The pairs are in row order, so the matrices of evidence can share the positions of their entries.
    layout = confidence.indices, confidence.indptr
    evidence = {kind: sparse.csr_array((added, *layout), shape=pairs.shape) for kind, added in contributions.items()}
    return confidence + known.matrix(), evidence


def _explain(comparison: Comparison, ranker: Ranker) -> tuple[Floats, dict[str, Floats]]:
    """Each pair's log-odds, and what each kind of evidence adds to them."""
    log_odds = np.zeros(len(comparison.pairs), np.float32)
    contributions: dict[str, Floats] = {piece.kind: np.zeros_like(log_odds) for piece in comparison.evidence}
    for block in comparison.blocks():
        features = comparison.features(block)
        log_odds[block] = ranker.log_odds(features)
        for piece, table, added in zip(comparison.evidence, features, ranker.terms(features), strict=True):
            # Missing evidence is no reason for a match.
            contributions[piece.kind][block] += np.where(table[0], added, 0)
    return log_odds, contributions


def _notes(known: int, used: int, recovered: float) -> list[str]:
    notes = []
    if used > known:
        few = f"Only {known} anchors" if known else "No anchors"
        notes.append(
            f"{few} were known, so the search started from "
            f"{used - known:,} matches that the evidence alone made certain. The confidence takes those for true, so "
            "it is rough: too high for namesakes, and too low for true pairs that look less alike."
        )
    if used < ENOUGH_ANCHORS:
        notes.append(f"With only {used} pairs to learn from, the confidence is rough.")
    if recovered < MIN_RECOVERED:
        notes.append(
            f"The anchors taught next to nothing: when they were hidden, {recovered:.0%} of them were found again. "
            "Treat every match as a guess. Names, shared types, or anchors that are linked to each other would help."
        )
    return notes


def with_seeds(sources: Sources, known: Pairs) -> Pairs:
    """The known anchors, and the pairs that names and shared types make certain.

    Links then get a say. Otherwise all seeds would have near-equal names, and teach that nothing else counts.
    """
    anchors = _with_certain(sources.own, known)
    for _ in range(PASSES_WITH_LINKS if sources.networks and len(anchors) > len(known) else 0):
        anchors = _with_certain(sources.evidence(anchors.matrix()), known)
    return anchors


def _with_certain(evidence: Sequence[Signal], known: Pairs) -> Pairs:
    """Add the pairs that are alike in some respect, and far ahead of all rivals in the sum of their similarities."""
    pairs = Pairs.union((marks for piece in evidence for marks in piece.propose(RIVALS)), known.shape)
    total, strongest = np.zeros((2, len(pairs)))
    for piece in evidence:
        similarity = np.nan_to_num(piece.similarity(pairs))
        total = total + similarity
        strongest = np.maximum(strongest, similarity)
    certain = (strongest >= MIN_SIMILARITY) & (pairs.ends_in(known) == 0)
    for nodes, best in zip((pairs.rows, pairs.columns), pairs.maxima(total), strict=True):
        close = LEAD * total > best[nodes]
        certain &= close & (np.bincount(nodes, close)[nodes] == 1)
    return Pairs.union([known.matrix(), pairs[certain].matrix()], known.shape)


def prominent_pairs(problem: Problem, known: Pairs, k: int) -> sparse.csr_array:
    """About `k` pairs for each node, each with the chance that it would be an anchor if those were paired at random."""
    left, right = _chances(problem.left, known.rows), _chances(problem.right, known.columns)
    marks = [_likeliest(len(left), right, k), _likeliest(len(right), left, k).T.tocsr()]
    pairs = Pairs.union(marks, known.shape).outside(known)
    return pairs.matrix(left[pairs.rows] * right[pairs.columns] / max(left.sum(), right.sum(), 1))


def _chances(side: Side, anchors: Nodes) -> Floats:
    """Each open node's chance of being an anchor, judged by its degree and its neighbours' degrees."""
    links = side.adjacency()
    degrees = links.sum(axis=1)
    features = np.log1p(np.column_stack([degrees, links @ degrees]))
    is_anchor = np.isin(np.arange(side.size), anchors)
    if is_anchor.all():
        return np.zeros(side.size)
    return LogisticRegression().fit(features, is_anchor).predict_proba(features)[:, 1] * ~is_anchor


def _likeliest(rows: int, theirs: Floats, k: int) -> sparse.csr_array:
    """Marks, in each row, the other side's `k` likeliest nodes. Nodes that tie with the next one are left out."""
    bar = np.sort(theirs)[::-1][k] if len(theirs) > k else 0
    return sparse.csr_array(np.ones((rows, 1))) @ sparse.csr_array(theirs[None] > bar)
