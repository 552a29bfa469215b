"""Evidence from features that both networks share: words, places, traits, the n-grams of a name."""

import numpy as np
from scipy import sparse

from hinsearch.align.factors import EFFORT, Factors, rarity_weighted, unit_rows
from hinsearch.align.pairs import Pairs
from hinsearch.align.scores import Floats
from hinsearch.align.top_product import top_product
from hinsearch.aligners.metapath.evidence import FAINT, Evidence
from hinsearch.aligners.metapath.neighbours import Network

NEIGHBOURS_FEATURES = 30


class Cosine(Evidence):
    """The cosine of two nodes' unit vectors. It does not change from round to round, so proposals are kept."""

    def __init__(self, kind: str, factors: Factors) -> None:
        self.kind, self.factors = kind, factors
        self._proposals: dict[int, list[sparse.csr_array]] = {}

    def similarity(self, pairs: Pairs) -> Floats:
        return np.minimum(self.factors.dots(pairs), 1) * self.factors.filled(pairs)

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        # A cosine of 1 says more between long vectors, and much more than a cosine of 0.95.
        fewest = np.minimum(
            np.diff(self.factors.left.indptr)[pairs.rows], np.diff(self.factors.right.indptr)[pairs.columns]
        )
        return [-np.log(1 + FAINT / 10 - similarity), similarity * np.log1p(fewest)]

    def propose(self, k: int) -> list[sparse.csr_array]:
        if k not in self._proposals:
            self._proposals[k] = [self.factors.propose(k), self.factors.fingerprints().propose(k)]
        return self._proposals[k]


class SharedType(Cosine):
    """The TF-IDF cosine over a shared type, with what a cosine leaves out: how much of it each node has."""

    def __init__(self, name: str, left: sparse.csr_array, right: sparse.csr_array) -> None:
        super().__init__(name, rarity_weighted(left, right))
        self._log_totals = [np.log1p(side.maximum(0).sum(axis=1)) for side in (left, right)]

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        gap = np.abs(self._log_totals[0][pairs.rows] - self._log_totals[1][pairs.columns])
        return [*super().details(pairs, similarity), gap, np.sqrt(gap)]


def of_neighbours(own: Cosine, left: Network, right: Network) -> Cosine:
    """The same features summed over each node's neighbours, which needs no matching."""
    sums = (
        unit_rows(top_product(network.near, vectors, NEIGHBOURS_FEATURES, 10 * EFFORT))
        for network, vectors in ((left, own.factors.left), (right, own.factors.right))
    )
    return Cosine(f"neighbours' {own.kind}", Factors(*sums))
