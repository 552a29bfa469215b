"""What every signal provides, and how the signals become the ranker's features."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy import sparse

from hinsearch.align.scores import Floats, Nodes, PairScorer
from hinsearch.aligners.common.pairs import Pairs

PAIRS_PER_BLOCK = 100_000
# Similarities well under this count as none, in logarithms and ratios.
FAINT = 0.01
MAX_MEMOIZED = 1_000_000


class Signal(ABC):
    """One reason to think that two nodes are the same. `kind` is its name in explanations."""

    kind: str

    @abstractmethod
    def similarity(self, pairs: Pairs) -> Floats:
        """From 0 to about 1, and NaN where a node lacks this evidence."""

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        """More features for the ranker."""
        return []

    def propose(self, k: int) -> list[sparse.csr_array]:
        """Matrices that mark about `k` candidates for each node."""
        return []


class Comparison:
    """Candidate pairs in the light of all evidence. Features are made on demand, as all of them would not fit."""

    def __init__(self, pairs: Pairs, evidence: Sequence[Signal]) -> None:
        self.pairs, self.evidence = pairs, evidence
        self.similarities = [piece.similarity(pairs) for piece in evidence]
        self.bests = [pairs.maxima(similarity) for similarity in self.similarities]

    def blocks(self) -> Iterator[slice]:
        return (slice(start, start + PAIRS_PER_BLOCK) for start in range(0, len(self.pairs), PAIRS_PER_BLOCK))

    def features(self, chosen: Nodes | slice) -> list[Floats]:
        """For each piece of evidence, a table of features by chosen pairs. Its first row says where it is present."""
        pairs = self.pairs[chosen]
        return [
            _features(piece, pairs, similarity[chosen], left_best[pairs.rows], right_best[pairs.columns])
            for piece, similarity, (left_best, right_best) in zip(
                self.evidence, self.similarities, self.bests, strict=True
            )
        ]


def _features(piece: Signal, pairs: Pairs, similarity: Floats, left_best: Floats, right_best: Floats) -> Floats:
    missing = np.isnan(similarity)
    curves = [similarity, np.sqrt(similarity), np.log(similarity + FAINT)]
    rivalry = [similarity / (left_best + FAINT), similarity / (right_best + FAINT)]
    table = np.array([~missing, *curves, *rivalry, *piece.details(pairs, similarity)], np.float32)
    table[1:, missing] = np.nan
    return table


class Memoized:
    """Wraps a function that gives a table of features by pairs. Once it is full, new pairs are not kept."""

    def __init__(self, function: Callable[[Pairs], Floats]) -> None:
        self._function = function
        self._keys = np.zeros(0, np.int64)
        self._table: Floats | None = None

    def __call__(self, pairs: Pairs) -> Floats:
        keys = pairs.rows.astype(np.int64) * pairs.shape[1] + pairs.columns
        if self._table is None or not len(self._keys):
            table = self._function(pairs).astype(np.float32)
            self._keys, self._table = np.sort(keys), table[:, np.argsort(keys)]
            return table
        places = np.searchsorted(self._keys, keys)
        table = self._table.take(places, axis=1, mode="clip")
        new = self._keys.take(places, mode="clip") != keys
        if new.any():
            table[:, new] = self._function(pairs[new])
            if len(self._keys) < MAX_MEMOIZED:
                merged = np.concatenate([self._keys, keys[new]])
                order = np.argsort(merged, kind="stable")
                self._keys, self._table = merged[order], np.hstack([self._table, table[:, new]])[:, order]
        return table


class Scored(Signal):
    """A caller's own scoring function. It proposes nothing, and judges what the other evidence proposes."""

    def __init__(self, kind: str, scorer: PairScorer) -> None:
        self.kind = kind
        self._scores = Memoized(lambda pairs: np.clip(scorer(pairs.rows, pairs.columns), 0, 1)[np.newaxis])

    def similarity(self, pairs: Pairs) -> Floats:
        return self._scores(pairs)[0]
