"""The default aligner: metapaths that cross the anchors, names and shared types, weighed by one learned ranker.

`links` and `attributes` hold the signals. With enough anchors, `learning` weighs them; without, `mixture` does.

With 30 anchors or more, it hides some and tries to find them again. If under 5% are found, a note says so. It then also
proposes the nodes whose degrees are most like the anchors', at a low confidence, since prominent nodes are often in
both networks.

With fewer anchors, it learns from the candidates alone. Where names and fields are too weak for that, it hides anchors
after all. If there are links, it first adds the pairs that are far ahead of every rival. With fewer than four pairs in
all, it stops with an error.

What each kind of evidence is worth
-----------------------------------
`python -m benchmarks.names` makes these tables. The figures are in percent, over both directions, with 20% of the pairs
known and ties counted against the method. A ± gives the standard deviation over five splits. These sets have no
separate training part, so all of them were seen while the settings were chosen.

The first set is the Twitter and Facebook handles of US officials, split by person. They are easier than ordinary
users'.

    Method                         hits@1      hits@10     MRR
    metapath, all pairs            94.4 ± 0.6  97.0 ± 0.3  95.5 ± 0.5
    metapath, handles differ       90.2 ± 1.1  94.7 ± 0.5  92.0 ± 0.9
    n-gram TF-IDF, all pairs       86.5 ± 0.5  95.6 ± 0.4  89.9 ± 0.4
    n-gram TF-IDF, handles differ  76.2 ± 0.8  92.2 ± 0.6  82.2 ± 0.8

The second is check-ins on Twitter and Foursquare, rounded to about 1 km and the hour. The baseline is scikit-learn's
TF-IDF with sublinear counts.

    Method                          hits@1      hits@10     MRR
    metapath, places and times      40.0 ± 1.1  59.8 ± 1.5  46.6 ± 1.1
    metapath, places                38.8 ± 0.7  59.8 ± 1.3  46.2 ± 0.8
    metapath, the cells' ids alone  32.6 ± 1.2  47.0 ± 1.1  37.4 ± 1.1
    TF-IDF of the cells             28.8 ± 1.4  45.7 ± 0.9  34.4 ± 1.2

The third is generated: networks of 2,000 nodes with misspelled names and namesakes. 70% of the nodes are in both, and
each network keeps 60% of the links.

    Evidence  hits@1  hits@10  MRR
    names     83.5    95.7     88.5
    links     74.5    87.4     79.1
    both      98.6    99.6     99.0

The fourth is generated too: 1,000 nodes with 42,000 edges in one network and 4,600 in the other. Unequal density is no
obstacle in itself. What matters is how many of the thin network's edges the dense one has too. Where it has few, hardly
any pair is sure, so much weaker pairs count as matched neighbours.

    The thin network's edges that are in both  hits@1      hits@10     MRR
    80%                                        83.2 ± 0.9  93.7 ± 0.8  86.9 ± 0.8
    45%                                        26.5 ± 3.1  56.4 ± 3.7  36.4 ± 3.3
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

    Each kind of evidence proposes about `candidates` counterparts for each node, and links propose twice as many. Where
    a node lacks a kind, that kind is neutral. `lookup` names the kinds as follows.

        neighbours      How many of one node's neighbours are matched to the other's, and how many are not. Nodes two
                        and three steps away count too, and hubs count less. A matched neighbour counts more if the
                        two edges to it have corresponding relations, or weights of a like rank.
        a shared type   The TF-IDF cosine over the words, places or traits that both nodes reach.
        neighbours' …   The same, or the vectors, summed over each node's neighbours.
        a text field    Character n-grams and string similarities of its first 200 characters, in any script, without
                        case, accents or punctuation. Texts are not transliterated. The name is such a field.
        a number, date  How few other values lie between the two. Currency signs, decimal commas and the common forms
                        of dates are understood.
        words, codes    The words in the first 2,000 characters of all text fields together, and the parts of words
                        with digits, such as model numbers.
        vectors         The cosine of the vectors from `embed`.
        close in space  Visits within about 1, 10 and 100 km of each other. Closeness fades with distance.
        close in time   Visits that are also within hours, days or a week.
        charcnn         With the option `charcnn`, a character CNN's judgement of the names. It needs the `neural`
                        extra and 20 anchors with names.

    The weights are learned by hiding anchors and finding them again or, without anchors, from the candidates alone.
    Matches spread one link further in each of the `rounds`, which end sooner once the matching stops changing. It uses
    all cores, and holds no n × n matrix.

    A score is the probability that the two nodes are one entity. Known pairs score 1. Between two types, a node's other
    scores add up to at most 1, so two true counterparts share their confidence unless both are anchors.

    The search for candidates is not exact. A node spends a bounded effort, on its rarest features first, and a large
    group of equally good candidates is left out whole. A pair that nothing proposes scores 0. With more than 50,000
    nodes in all, the last scoring leaves out the unlikely candidates, so a node with a sure match gets few others or
    none. Results vary a little with the seed, which also decides between nodes that links cannot tell apart.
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
    """`align` with more evidence: named functions from arrays of left and right nodes to scores from 0 to 1.

    A function gives NaN where it cannot tell. In the result, `matrix` holds each pair's confidence, `evidence[name]`
    the log-odds that this evidence adds, and `notes` any warnings.
    """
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
