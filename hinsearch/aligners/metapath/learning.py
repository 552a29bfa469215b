"""Learning from anchors: each chain hides some, grows a matching from the others, and teaches the ranker.

1. Up to four runs, called chains, each hide a different part of the anchors.
2. In each round, a chain scores its candidates with a logistic regression and a small hidden layer. Both are trained on
   the candidates of the hidden anchors.
3. Sinkhorn scaling turns the scores into a soft one-to-one matching. Its pairs are the matched neighbours of the next
   round, and they show which relations correspond.
4. At the end all anchors are revealed, the candidates are scored once more, and the chains' average is mixed in.
"""

from collections.abc import Sequence
from math import ceil

import numpy as np
from scipy import sparse
from scipy.special import expit

from hinsearch.align.problem import Problem
from hinsearch.align.scores import ExplainedScores, Floats
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.metapath.confidence import PLAUSIBLE, Calibration, Tally, scores_of, within_one
from hinsearch.aligners.metapath.links import Topology, link_signals
from hinsearch.aligners.metapath.ranker import Examples, Ranker, examples
from hinsearch.aligners.metapath.signals import MANY_NODES, Comparison, Search, Signal, explained
from hinsearch.engine.arrays import Mask
from hinsearch.support.progress import track, working

CHAINS = 4
# Fewer chains are run where they hide this many anchors between them.
ENOUGH_HIDDEN = 2500
# Candidates for each node and signal. A few are enough to grow the matching. The last round takes more, so that the
# ranker also learns to order the unlikely ones.
FEW_CANDIDATES, MORE_CANDIDATES = 5, 10
# The nodes of a pair with this share need no new candidates.
SURE = 0.97
# The rounds end early once the matching changes by less than this share.
MIN_GROWTH = 0.003
MIN_WITNESS_SHARE = 0.02
# The part of the confidence that comes from the chains, against the last scoring.
CHAINS_PART = 1 / 3


class Chain:
    def __init__(self, visible: Pairs, hidden: Pairs) -> None:
        self.visible = visible
        self.hidden = hidden
        self.matching = visible.matrix()
        self.pairs = visible[:0]
        self.scores: Floats = np.zeros((2, 0))

    def advance(self, comparison: Comparison, ranker: Ranker) -> None:
        self.pairs = comparison.pairs
        self.scores = scores_of(self.pairs, comparison.map(ranker.log_odds))
        shares = expit(self.scores[1])
        # Weak pairs are poor witnesses beside sure ones. But where few are sure, they hold most of what is known.
        recovered = shares[self.pairs.among(self.hidden)].sum() / len(self.hidden)
        witnesses = shares > np.clip(recovered / 3 - MIN_WITNESS_SHARE, MIN_WITNESS_SHARE, PLAUSIBLE)
        self.matching = self.visible.matrix() + self.pairs[witnesses].matrix(shares[witnesses])

    def orphaned(self, signals: Sequence[Signal], ranker: Ranker) -> Tally:
        """How the candidates would score if the hidden anchors had no counterparts."""
        pairs = self.pairs[~self.pairs.among(self.hidden)]
        return Tally.of(
            pairs, scores_of(pairs, Comparison(pairs, signals).map(ranker.log_odds)), self.visible, self.hidden
        )


class Chains:
    """A ranker and its calibration, learned from `anchors`, which should be a fair sample of the true pairs."""

    def __init__(
        self,
        problem: Problem,
        anchors: Pairs,
        signals: Sequence[Signal],
        networks: Sequence[Topology],
        rounds: int,
        random: np.random.Generator,
    ) -> None:
        self._known = Pairs.of(problem.known, problem.shape)
        self._rejected = Pairs.of(problem.rejected, problem.shape)
        self._signals = signals
        self._networks = networks
        self._random = random
        folds = max(CHAINS, len(anchors) // ENOUGH_HIDDEN)
        fold = random.permutation(len(anchors)) % folds
        everything = Pairs.union([anchors.matrix(), self._known.matrix()], problem.shape)
        count = min(CHAINS, ceil(ENOUGH_HIDDEN * folds / len(anchors)))
        hidden = [anchors[fold == number] for number in range(count)]
        self._chains = [Chain(everything.outside(each), each) for each in hidden]
        self._ranker, orphaned = self._learn(rounds)
        found = Tally.pooled(
            [Tally.of(chain.pairs, chain.scores, chain.visible, chain.hidden) for chain in self._chains]
        )
        self._calibration = Calibration(found, orphaned)
        # The share of the anchors that a chain matched again while they were hidden.
        self.recovered = float(
            np.mean(np.concatenate([each.hidden.read(each.matching) for each in self._chains]) > 0.5)
        )

    def _learn(self, rounds: int) -> tuple[Ranker, Tally]:
        # The chains take turns, so that one comparison is in memory at a time. The ranker pools their latest examples.
        batches: dict[Chain, Examples] = {}
        ranker = None
        orphaned = []
        growing = True
        for number in track(range(1, rounds + 1), "Learning from hidden anchors"):
            last = number == rounds or not growing
            before = self._sureness()
            for chain in self._chains:
                nodes = _doubtful(chain.matching)
                if last:
                    nodes[0][chain.hidden.rows] = nodes[1][chain.hidden.columns] = True
                search = Search(MORE_CANDIDATES if last else FEW_CANDIDATES, nodes)
                comparison = self._compare(chain.matching, chain.visible, search)
                batches[chain] = examples(comparison, chain.hidden, ranker, self._random)
                ranker = Ranker(list(batches.values()), self._random if number > 1 else None)
                chain.advance(comparison, ranker)
                if last:
                    orphaned.append(chain.orphaned(comparison.signals, ranker))
                del comparison
            if last:
                break
            growing = abs(self._sureness() - before) > MIN_GROWTH * before
        assert ranker is not None
        return ranker, Tally.pooled(orphaned)

    @working("Scoring candidates")
    def scores(self, candidates: int) -> ExplainedScores:
        """Score once more, with all known pairs in view and the chains' mean matching as witnesses."""
        known, chains = self._known, self._chains
        mean = sum(chain.matching for chain in chains) / len(chains)
        guesses = Pairs.union([mean], known.shape).outside(known)
        matching = known.matrix() + guesses.matrix(guesses.read(mean))
        nodes = _doubtful(matching if sum(known.shape) > MANY_NODES else known.matrix())
        comparison = self._compare(matching, known, Search(candidates, nodes))
        pairs, kinds = comparison.pairs, [signal.kind for signal in comparison.signals]
        log_odds, *terms = comparison.map(self._ranker.explain)
        del comparison
        earlier = sum(
            each.visible.matrix() + each.pairs.matrix(self._calibration.chances(each.scores)) for each in chains
        )
        last = self._calibration.chances(scores_of(pairs, log_odds))
        chances = (1 - CHAINS_PART) * last + CHAINS_PART * pairs.read(earlier) / len(chains)
        return explained(pairs, within_one(pairs, chances), zip(kinds, terms, strict=True))

    def _compare(self, matching: sparse.csr_array, settled: Pairs, search: Search) -> Comparison:
        """Weigh the pairs in `matching` and those that the signals propose, leaving out the settled nodes."""
        signals = [*link_signals(self._networks, matching, self._random), *self._signals]
        pairs = Pairs.union([matching, *(signal.propose(search) for signal in signals)], settled.shape).outside(settled)
        return Comparison(pairs[~pairs.among(self._rejected)], signals)

    def _sureness(self) -> float:
        return sum(chain.matching.power(2).sum() for chain in self._chains)


def _doubtful(matching: sparse.csr_array) -> tuple[Mask, Mask]:
    """The nodes of each side that are in no sure pair."""
    sure = matching >= SURE
    return sure.sum(axis=1) == 0, sure.sum(axis=0) == 0
