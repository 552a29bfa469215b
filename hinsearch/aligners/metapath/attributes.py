"""Signals from what a node has itself: texts, numbers, dates, vectors, visits and the nodes of shared types."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import JaroWinkler, LCSseq, Postfix, Prefix
from scipy import sparse
from sklearn.cluster import MiniBatchKMeans
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from hinsearch.align.problem import Problem, Visits
from hinsearch.align.scores import FactorScores, Floats, MatrixScores, top
from hinsearch.align.values import quantities
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.common.products import (
    EFFORT,
    DotProduct,
    dense_dots,
    ngram_cosine,
    rarity_weighted,
    top_product,
    words,
)
from hinsearch.aligners.metapath.links import Topology
from hinsearch.aligners.metapath.signals import FAINT, Search, Signal
from hinsearch.engine.arrays import spans

NEIGHBOURS_FEATURES = 30
MAX_LETTERS = 64
MAX_RECORD_LENGTH = 2000
# Texts with hardly an n-gram in common are most of the pairs, and not worth the string similarities.
MIN_COSINE_EDITED = 0.05
# A word with a digit and at least three signs, such as a model number.
CODE = re.compile(r"(?=.*\d).{3}")
MIN_SHARE_WITH_CODES = 0.2
# Up to this many pairs of vectors are all compared. With more, a vector is compared with those of its nearest clusters.
MAX_VECTOR_PAIRS = 10**8
CLUSTERS_SEARCHED = 4
EARTH_RADIUS_KM = 6371
# The distances in kilometres and in hours at which visits are compared. None leaves out the place or the time.
SCALES = (1, None), (10, None), (100, None), (2, 3), (20, 48), (100, 168)
SCALES_WITHOUT_PLACES = (None, 1), (None, 24)


class Fixed(Signal):
    """A signal that does not depend on the matching, so that its candidates are searched for only once."""

    def __init__(self, kind: str, shape: tuple[int, int]) -> None:
        self.kind = kind
        self._shape = shape
        self._found: dict[int, Pairs] = {}

    def propose(self, search: Search) -> sparse.csr_array:
        if search.k not in self._found:
            self._found = {search.k: Pairs.union(self._search(search.k), self._shape)}
        return self._found[search.k].asked(search.nodes).matrix()

    @abstractmethod
    def _search(self, k: int) -> list[sparse.csr_array]:
        """Matrices that mark about `k` candidates for each node."""


class Cosine(Fixed):
    """The cosine of two nodes' sparse unit vectors."""

    def __init__(self, kind: str, product: DotProduct) -> None:
        super().__init__(kind, (product.left.shape[0], product.right.shape[0]))
        self.product = product
        self._log_lengths = [np.log1p(np.diff(side.indptr), dtype=np.float32) for side in (product.left, product.right)]

    def similarity(self, pairs: Pairs) -> Floats:
        return np.minimum(self.product.dots(pairs), 1) * self.product.filled(pairs)

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        # A cosine of 1 says more between long vectors, and much more than a cosine of 0.95.
        shorter = np.minimum(*pairs.ends(self._log_lengths))
        return [-np.log(1 + FAINT / 10 - similarity), similarity * shorter]

    def _search(self, k: int) -> list[sparse.csr_array]:
        return [self.product.propose(k), self.product.propose_equal(k)]


class SharedType(Cosine):
    """The TF-IDF cosine over a shared type, with what a cosine leaves out: how much of it each node has."""

    def __init__(self, name: str, left: sparse.csr_array, right: sparse.csr_array) -> None:
        super().__init__(name, rarity_weighted(left, right))
        self._log_totals = [np.log1p(side.maximum(0).sum(axis=1), dtype=np.float32) for side in (left, right)]

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        left, right = pairs.ends(self._log_totals)
        gap = np.abs(left - right)
        return [*super().details(pairs, similarity), gap, np.sqrt(gap), left, right]


class Text(Cosine):
    """A name or another field, by its character n-grams and by string similarities."""

    def __init__(self, field: str, left: Sequence[str], right: Sequence[str]) -> None:
        split = [[words(text) for text in side] for side in (left, right)]
        super().__init__(field, ngram_cosine(*split))
        self._joined = [np.array(["".join(text)[:MAX_LETTERS] for text in side], object) for side in split]
        self._sorted = [np.array(["".join(sorted(text))[:MAX_LETTERS] for text in side], object) for side in split]
        self._lengths = [np.array([len(text) for text in side], np.float32) for side in self._joined]
        self._log_namesakes = [np.log(_repeats(side.tolist()), dtype=np.float32) for side in self._joined]

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        alike = similarity > MIN_COSINE_EDITED
        edits = np.zeros((5, len(pairs)), np.float32)
        edits[:, alike] = self._string_similarities(pairs[alike])
        # A value that many nodes have says little, however well it agrees.
        common = np.maximum(*pairs.ends(self._log_namesakes)) * similarity
        return [*super().details(pairs, similarity), *edits, common]

    def _string_similarities(self, pairs: Pairs) -> list[Floats]:
        texts = pairs.ends(self._joined)
        scorers = JaroWinkler.similarity, Prefix.normalized_similarity, Postfix.normalized_similarity
        return [
            *(process.cpdist(*texts, scorer=scorer) for scorer in scorers),
            # 1 where one text abbreviates the other.
            process.cpdist(*texts, scorer=LCSseq.similarity) / np.minimum(*pairs.ends(self._lengths)),
            process.cpdist(*pairs.ends(self._sorted), scorer=fuzz.ratio) / 100,
        ]


class Quantity(Fixed):
    """Numbers or dates. Two are close if few others lie as near: so the unit, and a long tail, do not matter."""

    def __init__(self, field: str, values: Sequence[Floats], texts: Sequence[Sequence[str]]) -> None:
        super().__init__(field, (len(values[0]), len(values[1])))
        self._values = values
        self._texts = [np.array(side, object) for side in texts]
        known = np.sort(np.concatenate(values))
        known = known[~np.isnan(known)]
        self._count = len(known)
        self._firsts, self._lasts = (
            [np.searchsorted(known, side, end) for side in values] for end in ("left", "right")
        )

    def similarity(self, pairs: Pairs) -> Floats:
        between = np.maximum(*pairs.ends(self._lasts)) - np.minimum(*pairs.ends(self._firsts))
        closeness = 1 - np.log(np.maximum(between - 1, 1)) / np.log(self._count + 1)
        return np.where(np.isnan(np.add(*pairs.ends(self._values))), np.nan, closeness).astype(np.float32)

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        left, right = pairs.ends(self._values)
        relative = np.abs(left - right) / (np.abs(left) + np.abs(right) + 1e-30)
        # A mistyped digit makes a number far off, and leaves its text alike.
        typed = process.cpdist(*pairs.ends(self._texts), scorer=fuzz.ratio) / 100
        return [left == right, np.sqrt(relative), typed]

    def _search(self, k: int) -> list[sparse.csr_array]:
        left, right = self._values
        return [_nearest_values(left, right, k), _nearest_values(right, left, k).T]


def _nearest_values(own: Floats, other: Floats, k: int) -> sparse.csr_array:
    """Marks up to `k` values around each of `own`. Equal values are taken all or not at all."""
    order = np.argsort(other)[: np.count_nonzero(~np.isnan(other))]
    ordered = np.r_[other[order], np.inf]
    middle = (np.searchsorted(ordered[:-1], own, "left") + np.searchsorted(ordered[:-1], own, "right")) // 2
    below, above = middle - k // 2 - 1, np.minimum(middle + k // 2, len(order))
    firsts = np.where(below < 0, 0, np.searchsorted(ordered, ordered[np.maximum(below, 0)], "right"))
    counts = np.maximum(np.searchsorted(ordered, ordered[above]) - firsts, 0) * ~np.isnan(own)
    return Pairs(np.repeat(np.arange(len(own)), counts), order[spans(firsts, counts)], (len(own), len(other))).matrix()


class Vectors(Fixed):
    """The cosine of dense vectors, around the mean of all: a text model makes any two texts a little alike."""

    def __init__(self, kind: str, left: Floats, right: Floats) -> None:
        super().__init__(kind, (len(left), len(right)))
        self._given = [np.count_nonzero(side, axis=1) > 0 for side in (left, right)]
        left, right = normalize(left), normalize(right)
        mean = (left.sum(axis=0) + right.sum(axis=0)) / max(sum(map(np.sum, self._given)), 1)
        sides = zip((left, right), self._given, strict=True)
        self._vectors = [normalize((side - mean) * given[:, np.newaxis]).astype(np.float32) for side, given in sides]

    def similarity(self, pairs: Pairs) -> Floats:
        cosines = np.clip(dense_dots(self._vectors[0], self._vectors[1], pairs), 0, 1)
        return np.where(np.logical_and(*pairs.ends(self._given)), cosines, np.nan)

    def details(self, pairs: Pairs, similarity: Floats) -> list[Floats]:
        return [-np.log(1 + FAINT - similarity)]

    def _search(self, k: int) -> list[sparse.csr_array]:
        left, right = map(np.flatnonzero, self._given)
        forward = _nearest_vectors(self._vectors[0][left], self._vectors[1][right], k)
        backward = _nearest_vectors(self._vectors[1][right], self._vectors[0][left], k).T
        rows, columns = (forward + backward).nonzero()
        return [Pairs(left[rows], right[columns], self._shape).matrix()]


def _nearest_vectors(own: Floats, other: Floats, k: int) -> sparse.csr_array:
    if len(own) * len(other) <= MAX_VECTOR_PAIRS:
        return top(FactorScores(own, other), k)
    clusters = MiniBatchKMeans(int(len(other) ** 0.5), max_iter=3, random_state=0).fit(other)
    asking = top(FactorScores(own, normalize(clusters.cluster_centers_)), CLUSTERS_SEARCHED).T.tocsr()
    found = []
    for cluster, rows in enumerate(np.split(asking.indices, asking.indptr[1:-1])):
        members = np.flatnonzero(clusters.labels_ == cluster)
        best = top(FactorScores(own[rows], other[members]), k).tocoo()
        found.append((best.data, rows[best.row], members[best.col]))
    cosines, *ends = map(np.concatenate, zip(*found, strict=True))
    return top(MatrixScores(sparse.csr_array((cosines, tuple(ends)), shape=(len(own), len(other)))), k)


def own_signals(problem: Problem) -> list[Signal]:
    left, right = problem.left, problem.right
    signals: list[Signal] = []
    texts = []
    for field in sorted(left.profile):
        values = left.profile[field], right.profile[field]
        if not all(map(any, values)):
            continue
        if field != "name" and (numbers := quantities(values)):
            signals.append(Quantity(field, numbers, values))
        else:
            signals.append(Text(field, *values))
            texts.append(values)
    if texts:
        signals += _across_fields(
            *([" ".join(row) for row in zip(*side, strict=True)] for side in zip(*texts, strict=True))
        )
    signals += [SharedType(name, left.shared[name], right.shared[name]) for name in sorted(left.shared)]
    signals += [Vectors(name, left.vectors[name], right.vectors[name]) for name in sorted(left.vectors)]
    if left.visits and right.visits:
        signals += _by_visits(left.visits, right.visits)
    return signals


def of_neighbours(own: Cosine, left: Topology, right: Topology) -> Cosine:
    """The same features summed over each node's neighbours, which needs no matching."""
    sums = (
        normalize(top_product(network.near, vectors, NEIGHBOURS_FEATURES, 10 * EFFORT))
        for network, vectors in ((left, own.product.left), (right, own.product.right))
    )
    return Cosine(f"neighbours' {own.kind}", DotProduct(*sums))


def _across_fields(left: Sequence[str], right: Sequence[str]) -> Iterator[Signal]:
    """The words and the codes of whole records: one shop puts in the name what another puts in the description."""
    split = [
        [re.sub(r"[^\w\s]", "", text[:MAX_RECORD_LENGTH].casefold()).split() for text in side] for side in (left, right)
    ]
    if min(np.mean([len(record) for record in side]) for side in split) < 4:
        return
    counter = HashingVectorizer(analyzer=set, alternate_sign=False, norm=None, dtype=np.float32)
    yield Cosine("words", rarity_weighted(*(sparse.csr_array(counter.transform(side)) for side in split)))
    codes = [[list(filter(CODE.match, record)) for record in side] for side in split]
    if min(np.mean([bool(record) for record in side]) for side in codes) >= MIN_SHARE_WITH_CODES:
        counter.set_params(analyzer=_parts_of_codes)
        yield Cosine("codes", rarity_weighted(*(sparse.csr_array(counter.transform(side)) for side in codes)))


def _parts_of_codes(codes: Sequence[str]) -> set[str]:
    marked = [f" {code} " for code in codes]
    return {
        code[start : start + size] for code in marked for size in (4, 5, 6) for start in range(len(code) - size + 1)
    }


def _by_visits(left: Visits, right: Visits) -> Iterator[Signal]:
    """Each visit is shared out among the corners of its cell in a grid, so that closeness fades without borders."""
    counts = sparse.block_diag([left.counts, right.counts], format="csr")
    north, east, seconds = np.vstack([left.points, right.points]).T
    north, east = np.radians(north), np.radians(east)
    space = EARTH_RADIUS_KM * np.array([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    for km, hours in SCALES_WITHOUT_PLACES if np.isnan(space).all() else SCALES:
        corners = counts @ _corners(
            np.array([*(space / km if km else []), *([seconds / 3600 / hours] if hours else [])])
        )
        sides = corners[: left.counts.shape[0]], corners[left.counts.shape[0] :]
        if all(side.nnz for side in sides):
            yield SharedType("close in time" if hours else "close in space", *sides)


def _corners(axes: Floats) -> sparse.csr_array:
    """Points by grid corners. A point's row has length 1, and is empty if the point lacks an axis."""
    known = np.flatnonzero(~np.isnan(axes).any(axis=0))
    cells, offsets = np.divmod(axes[:, known].T, 1)
    hashing = np.random.default_rng(0).integers(2**62, size=len(axes))
    steps = np.array(list(product((0, 1), repeat=len(axes))))
    distinct, columns = np.unique([(cells.astype(np.int64) + step) @ hashing for step in steps], return_inverse=True)
    weights = np.sqrt([np.where(step, offsets, 1 - offsets).prod(axis=1) for step in steps])
    return sparse.csr_array(
        (weights.ravel(), (np.tile(known, len(steps)), columns.ravel())), shape=(axes.shape[1], len(distinct))
    )


def _repeats(texts: Sequence[str]) -> list[int]:
    counts = Counter(texts)
    return [counts[text] for text in texts]
