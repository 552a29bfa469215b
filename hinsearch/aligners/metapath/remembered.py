"""Costly scores of pairs, worked out once though every round asks for them."""

from collections.abc import Callable

import numpy as np

from hinsearch.align.scores import Floats, PairScorer
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.metapath.evidence import Evidence

MAX_REMEMBERED = 1_000_000


class Remembered:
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
            if len(self._keys) < MAX_REMEMBERED:
                merged = np.concatenate([self._keys, keys[new]])
                order = np.argsort(merged, kind="stable")
                self._keys, self._table = merged[order], np.hstack([self._table, table[:, new]])[:, order]
        return table


class Scored(Evidence):
    """A caller's own scoring function. It proposes nothing, and judges what the other evidence proposes."""

    def __init__(self, kind: str, scorer: PairScorer) -> None:
        self.kind = kind
        self._scores = Remembered(lambda pairs: np.clip(scorer(pairs.rows, pairs.columns), 0, 1)[np.newaxis])

    def similarity(self, pairs: Pairs) -> Floats:
        return self._scores(pairs)[0]
