"""The default aligner: metapaths that cross the anchors, names and shared types, weighed by one learned ranker.

`links` and `attributes` hold the signals. With enough anchors, `learning` weighs them; without, `mixture` does.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from hinsearch.align.problem import ENOUGH_ANCHORS, Problem, Side, marks, require_at_least
from hinsearch.align.scores import ExplainedScores, Floats, Nodes, PairScorer
from hinsearch.aligners.charcnn import impartial_scorer
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.metapath.attributes import SharedType, of_neighbours, own_signals
from hinsearch.aligners.metapath.learning import Chains
from hinsearch.aligners.metapath.links import Topology, link_signals
from hinsearch.aligners.metapath.mixture import Mixture, leaders
from hinsearch.aligners.metapath.signals import Scored, Signal
from hinsearch.errors import QueryError
from hinsearch.support.progress import working
from hinsearch.support.threads import in_threads

ROUNDS, CANDIDATES = 9, 30
# Without links nothing spreads, and a second round only lets every chain use the pooled ranker.
ROUNDS_WITHOUT_LINKS = 2
MIN_ANCHORS = 4
MIN_RECOVERED = 0.05
# Learning without anchors needs signals that put this share of the few known pairs ahead of all rivals and, where
# links could do better, that match this share of the nodes. Links then join in for some rounds.
MIN_LEADING, MIN_MATCHED = 0.6, 0.15
ROUNDS_WITHOUT_ANCHORS = 2
SEED_PASSES, MIN_SEED_SIMILARITY = 4, 0.5


def align(
    problem: Problem, *, seed: int = 0, rounds: int = ROUNDS, candidates: int = CANDIDATES, charcnn: bool = False
) -> ExplainedScores:
    """Match nodes by their matched neighbours, names, profiles and shared types, weighed by one learned ranker.

    The weights are learned by hiding anchors and finding them again or, without anchors, from the candidates alone. A
    score is the probability that the two nodes are one entity. Matches spread one link further in each of at most so
    many `rounds`. Each kind of evidence proposes about `candidates` counterparts for each node. With `charcnn`, a
    character CNN judges the names too, which needs the `neural` extra.
    """
    scorers = {"charcnn": impartial_scorer(problem, seed)} if charcnn else {}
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
    with working("Gathering evidence"):
        sides = problem.left, problem.right
        networks = in_threads(Topology, sides) if all(len(side.edges.rows) for side in sides) else []
        own = own_signals(problem)
    if not own and not networks:
        raise QueryError("There is nothing to match nodes by. Both networks need links, names or a shared type.")
    own += [Scored(kind, scorer) for kind, scorer in scorers.items()]
    # The work is spread over the cores in blocks. Threads of BLAS within each block would only wait for each other.
    with threadpool_limits(1):
        scores = _scores(problem, own, networks, rounds, candidates, np.random.default_rng(seed))
    return replace(scores, matrix=scores.matrix.maximum(marks(problem.known, problem.shape).astype(np.float32)))


def _scores(
    problem: Problem,
    own: list[Signal],
    networks: list[Topology],
    rounds: int,
    candidates: int,
    random: np.random.Generator,
) -> ExplainedScores:
    anchors = Pairs.of(problem.anchors, problem.shape)
    notes = []
    fair = anchors.outside(Pairs.of(problem.reviewed, problem.shape))
    if own and (problem.within or len(fair) < ENOUGH_ANCHORS):
        few = f"Only {len(anchors):,} pairs" if len(anchors) else "No anchors"
        if mixture := _mixture(problem, fair, own, networks, random):
            note = f"{few} were known, so the confidence is estimated from how alike the candidates are."
            return replace(mixture.scores(candidates), notes=[note])
        anchors = _with_seeds(problem, own, networks, random) if networks else anchors
        if seeds := len(anchors) - len(problem.anchors):
            notes.append(
                f"{few} were known, so the search started from {seeds:,} pairs that are more alike than any rival. "
                "The confidence takes those for true, so it is rough."
            )
    if len(anchors) < MIN_ANCHORS:
        raise QueryError(
            f"Too few anchors to learn from: {len(problem.anchors)} known, and "
            f"{len(anchors) - len(problem.anchors)} made certain by names or shared types. "
            f"Give at least {MIN_ANCHORS}; {ENOUGH_ANCHORS} or more work much better."
        )
    shared = [signal for signal in own if isinstance(signal, SharedType) and signal.kind in problem.left.shared]
    signals = [*own, *(of_neighbours(signal, *networks) for signal in shared if networks)]
    chains = Chains(problem, anchors, signals, networks, rounds if networks else ROUNDS_WITHOUT_LINKS, random)
    scores = chains.scores(candidates)
    if len(anchors) < ENOUGH_ANCHORS:
        notes.append(f"With only {len(anchors)} pairs to learn from, the confidence is rough.")
    if chains.recovered < MIN_RECOVERED:
        notes.append(
            f"The anchors taught next to nothing: when they were hidden, {chains.recovered:.0%} of them were found "
            "again. Treat every match as a guess. Names, shared types, or anchors that are linked to each other would "
            "help."
        )
        if networks:
            scores = replace(scores, matrix=scores.matrix.maximum(_prominent_pairs(problem, candidates)))
    return replace(scores, notes=notes)


def _mixture(
    problem: Problem, anchors: Pairs, own: list[Signal], networks: list[Topology], random: np.random.Generator
) -> Mixture | None:
    """What can be learned without anchors. None if the nodes' own signals are too weak for that."""
    if len(anchors) >= MIN_ANCHORS and not problem.within and anchors.among(leaders(problem, own)).mean() < MIN_LEADING:
        return None
    mixture = Mixture(problem, own, random)
    if networks and mixture.matching.sum() < MIN_MATCHED * min(problem.shape):
        return None
    for _ in range(ROUNDS_WITHOUT_ANCHORS if networks else 0):
        mixture = Mixture(problem, [*own, *link_signals(networks, mixture.matching, random)], random, mixture.matching)
    return mixture


def _with_seeds(problem: Problem, own: list[Signal], networks: list[Topology], random: np.random.Generator) -> Pairs:
    """The anchors, and the pairs that are far ahead of their rivals.

    Links get a say after the first pass. Otherwise all seeds would look the same, and teach that nothing else counts.
    """
    known, anchors = Pairs.of(problem.known, problem.shape), Pairs.of(problem.anchors, problem.shape).matrix()
    matching = anchors
    for number in range(SEED_PASSES):
        signals = [*own, *link_signals(networks if number else [], matching, random)]
        matching = anchors + leaders(problem, signals, MIN_SEED_SIMILARITY).outside(known).matrix()
    return Pairs.union([matching], problem.shape)


def _prominent_pairs(problem: Problem, k: int) -> sparse.csr_array:
    """About `k` pairs for each node, each with the chance that it would be an anchor if those were paired at random."""
    known = Pairs.of(problem.known, problem.shape)
    left, right = _chances(problem.left, known.rows), _chances(problem.right, known.columns)
    likeliest = [_likeliest(len(left), right, k), _likeliest(len(right), left, k).T.tocsr()]
    pairs = Pairs.union(likeliest, known.shape).outside(known)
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
