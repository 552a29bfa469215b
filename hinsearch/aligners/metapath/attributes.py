"""Signals from what a node has itself: its name, its profile, and the words, places or traits of shared types."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from rapidfuzz.distance import JaroWinkler, LCSseq, Postfix, Prefix
from scipy import sparse
from sklearn.preprocessing import normalize

from hinsearch.align.scores import Floats
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.common.products import EFFORT, DotProduct, ngram_cosine, rarity_weighted, top_product, words
from hinsearch.aligners.metapath.links import Topology
from hinsearch.aligners.metapath.signals import FAINT, Memoized, Signal

NEIGHBOURS_FEATURES = 30
MAX_LETTERS = 64
# Texts with hardly an n-gram in common are most of the pairs, and not worth the string similarities.
MIN_COSINE_EDITED = 0.05


class Cosine(Signal):
    """The cosine of two nodes' unit vectors. It does not change from round to round, so proposals are kept."""

    def __init__(self, kind: str, product: DotProduct) -> None:
        self.kind, self.product = kind, product
        self._proposals: dict[int, list[sparse.csr_array]] = {}

    def similarity(self, pairs: Pairs) -> Floats:
        return np.minimum(self.product.dots(pairs), 1) * self.product.filled(pairs)

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        # A cosine of 1 says more between long vectors, and much more than a cosine of 0.95.
        fewest = np.minimum(
            np.diff(self.product.left.indptr)[pairs.rows], np.diff(self.product.right.indptr)[pairs.columns]
        )
        return [-np.log(1 + FAINT / 10 - similarity), similarity * np.log1p(fewest)]

    def propose(self, k: int) -> list[sparse.csr_array]:
        if k not in self._proposals:
            self._proposals[k] = [self.product.propose(k), self.product.propose_equal(k)]
        return self._proposals[k]


class SharedType(Cosine):
    """The TF-IDF cosine over a shared type, with what a cosine leaves out: how much of it each node has."""

    def __init__(self, name: str, left: sparse.csr_array, right: sparse.csr_array) -> None:
        super().__init__(name, rarity_weighted(left, right))
        self._log_totals = [np.log1p(side.maximum(0).sum(axis=1)) for side in (left, right)]

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        gap = np.abs(self._log_totals[0][pairs.rows] - self._log_totals[1][pairs.columns])
        return [*super().details(pairs, similarity), gap, np.sqrt(gap)]


def of_neighbours(own: Cosine, left: Topology, right: Topology) -> Cosine:
    """The same features summed over each node's neighbours, which needs no matching."""
    sums = (
        normalize(top_product(network.near, vectors, NEIGHBOURS_FEATURES, 10 * EFFORT))
        for network, vectors in ((left, own.product.left), (right, own.product.right))
    )
    return Cosine(f"neighbours' {own.kind}", DotProduct(*sums))


class ProfileField(Cosine):
    def __init__(self, field: str, left: Sequence[str], right: Sequence[str]) -> None:
        super().__init__(field, ngram_cosine(left, right))
        split = [[words(text) for text in side] for side in (left, right)]
        self._joined = [np.array(["".join(text)[:MAX_LETTERS] for text in side], object) for side in split]
        self._sorted = [np.array(["".join(sorted(text))[:MAX_LETTERS] for text in side], object) for side in split]
        self._edits = Memoized(self._string_similarities)

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        alike = similarity > MIN_COSINE_EDITED
        worked_out = self._edits(pairs[alike])
        edits = np.zeros((len(worked_out), len(pairs)), np.float32)
        edits[:, alike] = worked_out
        return [*super().details(pairs, similarity), *edits]

    def _string_similarities(self, pairs: Pairs) -> Floats:
        left, right = self._joined[0][pairs.rows], self._joined[1][pairs.columns]
        shorter = np.maximum(np.minimum(_lengths(left), _lengths(right)), 1)
        scorers = JaroWinkler.similarity, Prefix.normalized_similarity, Postfix.normalized_similarity
        return np.array(
            [
                *(process.cpdist(left, right, scorer=scorer) for scorer in scorers),
                # 1 where one text abbreviates the other.
                process.cpdist(left, right, scorer=LCSseq.similarity) / shorter,
                process.cpdist(self._sorted[0][pairs.rows], self._sorted[1][pairs.columns], scorer=fuzz.ratio) / 100,
            ]
        )


def _lengths(texts: NDArray[np.object_]) -> Floats:
    return np.fromiter(map(len, texts), np.float32, len(texts))
