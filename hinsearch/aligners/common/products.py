"""Similarities that are dot products of sparse rows, such as TF-IDF cosines: score given pairs, and find the best.

The search is approximate, at a bounded cost per row. The engine's search is exact, so its cost per row grows with
the network, and it breaks ties by position, which must be no evidence here.
"""

import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from hinsearch.align.scores import Floats, Nodes
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.engine.arrays import Mask
from hinsearch.engine.kernels import dots, unsigned
from hinsearch.engine.matrix import scale_rows
from hinsearch.engine.sparse import CSR
from hinsearch.support.jit import approximate_kernel, kernel, subroutine
from hinsearch.support.text import without_accents
from hinsearch.support.threads import in_threads

# Multiplications that one node may spend on finding candidates. The bound keeps hubs from making the work quadratic.
EFFORT = 3000
ROWS_PER_SEARCH = 4096
NGRAM_LENGTHS = (2, 4)
# Long texts, such as biographies, are compared by their beginning, since the cost grows with the length.
MAX_TEXT_LENGTH = 200


class DotProduct:
    def __init__(self, left: sparse.csr_array, right: sparse.csr_array) -> None:
        self.left, self.right = compact(left), compact(right)
        self.right.sort_indices()

    def dots(self, pairs: Pairs) -> Floats:
        return dots(csr_of(self.left), csr_of(self.right), pairs.rows, pairs.columns).astype(np.float32)

    def filled(self, pairs: Pairs) -> Floats:
        """1 where both nodes have features, and NaN, which stands for missing evidence, elsewhere."""
        left, right = (np.where(np.diff(side.indptr), np.float32(1), np.nan) for side in (self.left, self.right))
        return left[pairs.rows] * right[pairs.columns]

    def propose(self, k: int, nodes: tuple[Mask, Mask] | None = None) -> sparse.csr_array:
        """Marks the best `k` pairs of each left node and of each right node, or only of the `nodes` of each side."""
        found = []
        for side, (own, other) in enumerate([(self.left, self.right), (self.right, self.left)]):
            asking = scale_rows(own, nodes[side].astype(float)) if nodes else own
            found.append(top_product(asking, other.T.tocsr(), k, EFFORT).astype(bool))
        return found[0] + found[1].T

    def propose_equal(self, k: int) -> sparse.csr_array:
        """Marks the pairs of equal rows: a combination can be rare though its parts are too common to search."""
        probe = np.random.default_rng(0).random(self.left.shape[1])
        prints = np.concatenate([self.left @ probe, self.right @ probe])
        distinct, numbers = np.unique(prints, return_inverse=True)
        marks = sparse.csr_array((np.sign(prints), (np.arange(len(prints)), numbers)), (len(prints), len(distinct)))
        return DotProduct(marks[: self.left.shape[0]], marks[self.left.shape[0] :]).propose(k)


def compact(matrix: sparse.csr_array) -> sparse.csr_array:
    """The matrix in the narrow types that the kernels read."""
    indptr, columns, values, _ = csr_of(matrix)
    return sparse.csr_array((values, columns, indptr), shape=matrix.shape)


def scale_columns(matrix: sparse.csr_array, weights: Floats) -> sparse.csr_array:
    """A compact copy with each column multiplied by its weight, without the entries that become 0."""
    result = compact(matrix).copy()
    result.data *= weights[result.indices]
    result.eliminate_zeros()
    return result


def rarity_weighted(left: sparse.csr_array, right: sparse.csr_array) -> DotProduct:
    """TF-IDF over both sides, as unit rows: `log(1 + count) · log(1 + nodes / nodes with the feature)`."""
    holders = (left > 0).sum(axis=0) + (right > 0).sum(axis=0)
    rarity = np.log1p((left.shape[0] + right.shape[0]) / np.maximum(holders, 1))
    return DotProduct(*(normalize(scale_columns(side.maximum(0).log1p(), rarity)) for side in (left, right)))


def ngram_cosine(left: Iterable[list[str]], right: Iterable[list[str]]) -> DotProduct:
    """The TF-IDF cosine of the n-grams of texts, each given as its `words`."""
    return rarity_weighted(_ngrams(left), _ngrams(right))


def words(text: str) -> list[str]:
    """The words of a text in any script, without case, accents or punctuation."""
    letters = without_accents(text[:MAX_TEXT_LENGTH])
    return "".join(" " if unicodedata.category(char)[0] in "PZC" else char for char in letters).casefold().split()


def _ngrams(texts: Iterable[list[str]]) -> sparse.csr_array:
    """Counts of n-grams. Words are joined, as handles join them, and the ends are marked, so one letter is enough."""
    counter = HashingVectorizer(
        analyzer="char", ngram_range=NGRAM_LENGTHS, alternate_sign=False, norm=None, dtype=np.float32
    )
    joined = map("".join, texts)
    return sparse.csr_array(counter.transform(f" {text} " if text else "" for text in joined))


def top_product(left: sparse.csr_array, right: sparse.csr_array, k: int, effort: int) -> sparse.csr_array:
    """About `k` of the largest entries in each row of `left @ right`, for matrices without negative entries.

    A row spends at most `effort` multiplications. Where it would need more, it leaves out its commonest features, so
    its entries are lower bounds. Position never breaks a tie: entries that tie with the k-th are all kept if the row
    then has at most 2k, and all dropped otherwise.
    """
    own, other = csr_of(left), csr_of(right)

    def search(start: int) -> sparse.csr_array:
        rows = own.indptr[start : start + ROWS_PER_SEARCH + 1]
        indptr, columns, values = _top_rows(own._replace(indptr=rows), other, k, effort)
        top = sparse.csr_array((values, columns, indptr), shape=(len(rows) - 1, right.shape[1]))
        top.sort_indices()
        return top

    return sparse.vstack(in_threads(search, range(0, max(left.shape[0], 1), ROWS_PER_SEARCH)), format="csr")


def dense_dots(left: Floats, right: Floats, pairs: Pairs) -> Floats:
    """For each pair, the dot product of its row of `left` and its row of `right`."""
    return _dense_dots(left, right, pairs.rows, pairs.columns)


def csr_of(matrix: sparse.csr_array) -> CSR:
    """A matrix's arrays in fixed types, so that a kernel is compiled only once."""
    arrays: list[Any] = [
        np.asarray(matrix.indptr, np.int32),
        np.asarray(matrix.indices, np.int32),
        np.asarray(matrix.data, np.float32),
    ]
    return CSR(arrays[0], arrays[1], arrays[2], int(matrix.shape[1]))


@kernel
def _top_rows(left: CSR, right: CSR, k: int, effort: int) -> tuple[Nodes, Nodes, Floats]:
    indptr, features, weights, _ = left
    right_indptr, right_columns, right_weights, width = right
    top_indptr = np.zeros(len(indptr), np.int32)
    top_columns = np.empty((len(indptr) - 1) * 2 * k, np.int32)
    top_values = np.empty(len(top_columns), np.float32)
    sums = np.zeros(width)
    touched = np.empty(width + 1, np.int32)
    values = np.empty(width, np.float32)
    kept = 0
    for row in range(len(indptr) - 1):
        longest = _longest_affordable(features[indptr[row] : indptr[row + 1]], right_indptr, effort)
        count = 0
        for entry in range(indptr[row], indptr[row + 1]):
            first, last = right_indptr[features[entry]], right_indptr[features[entry] + 1]
            if last - first > longest:
                continue
            for other in range(unsigned(first), unsigned(last)):
                column = unsigned(right_columns[other])
                product = weights[entry] * right_weights[other]
                touched[unsigned(count)] = column
                count += (sums[column] == 0) & (product > 0)
                sums[column] += product
        for place in range(count):
            # Rounding to single precision keeps the order of a sum from splitting a tie.
            column = unsigned(touched[place])
            values[place] = sums[column]
            sums[column] = 0
        cut, keep_ties = _cut(values[:count], k)
        for place in range(count):
            if values[place] > cut or (keep_ties and values[place] == cut):
                top_columns[kept], top_values[kept] = touched[place], values[place]
                kept += 1
        top_indptr[row + 1] = kept
    return top_indptr, top_columns[:kept].copy(), top_values[:kept].copy()


@subroutine
def _longest_affordable(features: Nodes, indptr: Nodes, effort: int) -> int:
    """A length such that visiting every feature's list up to that length stays within `effort`."""
    longest = effort
    while True:
        cost = 0
        for feature in features:
            length = indptr[feature + 1] - indptr[feature]
            cost += length if length <= longest else 0
        if cost <= effort:
            return longest
        longest = longest * 3 // 4


@subroutine
def _cut(values: Floats, k: int) -> tuple[float, bool]:
    """The k-th largest value, and whether at most 2k values reach it."""
    best = np.zeros(k, np.float32)
    for value in values:
        if value > best[k - 1]:
            place = k - 1
            while place > 0 and best[place - 1] < value:
                best[place] = best[place - 1]
                place -= 1
            best[place] = value
    reaching = 0
    for value in values:
        reaching += value >= best[k - 1]
    return best[k - 1], reaching <= 2 * k


@approximate_kernel
def _dense_dots(left: Floats, right: Floats, rows: Nodes, columns: Nodes) -> Floats:
    products = np.empty(len(rows), np.float32)
    for pair in range(len(rows)):
        one, other = left[rows[pair]], right[columns[pair]]
        total = np.float32(0)
        for place in range(len(one)):
            total += one[place] * other[place]
        products[pair] = total
    return products
