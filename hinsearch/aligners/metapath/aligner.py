"""The aligner's steps: find anchors if need be, learn from them, and score once more with all of them in view."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from hinsearch.align.checks import require_at_least
from hinsearch.align.problem import ENOUGH_ANCHORS, Problem
from hinsearch.align.scores import ExplainedScores, Floats, PairScorer
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.metapath.chains import Learned, learn
from hinsearch.aligners.metapath.confidence import scores_of, sharpened
from hinsearch.aligners.metapath.evidence import Comparison
from hinsearch.aligners.metapath.prominence import prominent_pairs
from hinsearch.aligners.metapath.ranker import Ranker
from hinsearch.aligners.metapath.seeds import with_seeds
from hinsearch.aligners.metapath.sources import Sources
from hinsearch.errors import QueryError
from hinsearch.support.progress import working

ROUNDS, CANDIDATES = 9, 30
# Without links nothing spreads, and a second round only lets every chain use the pooled ranker.
ROUNDS_WITHOUT_LINKS = 2
FEWEST_ANCHORS = 4
# The part of the confidence that comes from the chains, against the last scoring.
CHAINS_PART = 1 / 3
# With links the chains err in different places, so their mean is surer than the single chains that were calibrated.
# This power makes up for it. It was chosen on generated networks.
SHARPNESS = 1.2
MIN_RECOVERED = 0.05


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
        from hinsearch.aligners.charcnn.judge import impartial_scorer  # Late, as it needs PyTorch.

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
    if len(anchors) < FEWEST_ANCHORS:
        raise QueryError(
            f"Too few anchors to learn from: {len(known)} known, and {len(anchors) - len(known)} made certain by names "
            f"or shared types. Give at least {FEWEST_ANCHORS}; {ENOUGH_ANCHORS} or more work much better."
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
