"""What every signal provides, and how the signals become the ranker's features."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hinsearch.align.scores import ExplainedScores, Floats, Nodes, PairScorer
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.engine.arrays import Mask
from hinsearch.support.threads import in_threads

PAIRS_PER_BLOCK = 16_384
# Similarities well under this count as none, in logarithms and ratios.
FAINT = 0.01
# With more nodes than this, the last scoring spares itself the unlikely candidates.
MANY_NODES = 50_000
# The rows in a signal's features that compare a pair with the best pairs of its two nodes.
RIVALRY = 4, 5
MAX_MEMOIZED = 1_000_000


class Search(NamedTuple):
    """A request for about `k` candidates for each of some left and right `nodes`."""

    k: int
    nodes: tuple[Mask, Mask]


class Signal(ABC):
    """One reason to think that two nodes are the same. `kind` is its name in explanations."""

    kind: str

    @abstractmethod
    def similarity(self, pairs: Pairs) -> Floats:
        """From 0 to about 1, and NaN where a node lacks this evidence."""

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        """More features for the ranker."""
        return []

    def propose(self, search: Search) -> sparse.csr_array:
        """A matrix that marks candidates."""
        return sparse.csr_array((len(search.nodes[0]), len(search.nodes[1])), dtype=bool)


class Comparison:
    """Candidate pairs in the light of all signals. Features are made on demand, as all of them would not fit."""

    def __init__(self, pairs: Pairs, signals: Sequence[Signal]) -> None:
        self.pairs = pairs
        self.signals = signals
        self.similarities = [signal.similarity(pairs) for signal in signals]
        self._bests = [pairs.maxima(similarity) for similarity in self.similarities]

    def map(self, function: Callable[[list[Floats]], Floats]) -> Floats:
        """Apply a function to the features of all pairs, block by block. The last axis of its result is the pairs."""
        blocks = [slice(start, start + PAIRS_PER_BLOCK) for start in range(0, len(self.pairs) or 1, PAIRS_PER_BLOCK)]
        return np.concatenate(in_threads(lambda block: function(self.features(block)), blocks), axis=-1)

    def features(self, chosen: Nodes | slice) -> list[Floats]:
        """For each signal, a table of features by chosen pairs. Its first row says where the signal is present."""
        pairs = self.pairs[chosen]
        return [
            _features(signal, pairs, similarity[chosen], left_best[pairs.rows], right_best[pairs.columns])
            for signal, similarity, (left_best, right_best) in zip(
                self.signals, self.similarities, self._bests, strict=True
            )
        ]


def terms(weights: Floats, centred: Floats, tables: list[Floats]) -> list[Floats]:
    """What each signal adds to a linear model, against the average candidate. A missing one adds nothing."""
    ends = np.cumsum([len(table) for table in tables])
    parts = zip(np.split(weights, ends), np.split(centred, ends), tables, strict=False)
    return [np.where(table[0], own @ features, 0) for own, features, table in parts]


def explained(pairs: Pairs, chances: Floats, added: Iterable[tuple[str, Floats]]) -> ExplainedScores:
    """The scores of pairs in row order, with the log-odds that each kind of evidence adds."""
    matrix = pairs.matrix(chances)
    by_kind: dict[str, Floats] = {}
    for kind, term in added:
        by_kind[kind] = by_kind.get(kind, 0) + term
    # All matrices share the positions of their entries.
    layout = matrix.indices, matrix.indptr
    evidence = {kind: sparse.csr_array((term, *layout), shape=pairs.shape) for kind, term in by_kind.items()}
    return ExplainedScores(matrix, evidence)


def _features(signal: Signal, pairs: Pairs, similarity: Floats, left_best: Floats, right_best: Floats) -> Floats:
    missing = np.isnan(similarity)
    curves = [similarity, np.sqrt(similarity), np.log(similarity + FAINT)]
    rivalry = [similarity / (left_best + FAINT), similarity / (right_best + FAINT)]
    table = np.array([~missing, *curves, *rivalry, *signal.details(pairs, similarity)], np.float32)
    table[1:, missing] = np.nan
    return table


class Scored(Signal):
    """A caller's own scoring function. It proposes nothing, and judges what the other signals propose."""

    def __init__(self, kind: str, scorer: PairScorer) -> None:
        self.kind = kind
        self._scorer = scorer
        # Every round asks for much the same pairs. The scores are kept plus 1, so that 0 stands for a new pair.
        self._memo: sparse.csr_array | None = None

    def similarity(self, pairs: Pairs) -> Floats:
        memo = pairs[:0].matrix() if self._memo is None else self._memo
        scores = pairs.read(memo)
        if len(new := pairs[scores == 0]):
            fresh = np.clip(self._scorer(new.rows, new.columns), 0, 1) + 1
            scores[scores == 0] = fresh
            self._memo = memo + new.matrix(fresh) if memo.nnz < MAX_MEMOIZED else memo
        return scores - 1
