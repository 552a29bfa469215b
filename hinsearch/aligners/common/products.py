"""Similarities that are dot products of sparse rows, such as TF-IDF cosines: score given pairs, and find the best.

The search is approximate, at a bounded cost per row. The engine's search is exact, so its cost per row grows with
the network, and it breaks ties by position, which must be no evidence here.
"""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from hinsearch.align.scores import Floats, Nodes
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.engine.kernels import dots
from hinsearch.engine.sparse import CSR
from hinsearch.support.jit import kernel, subroutine
from hinsearch.support.text import without_accents

# Multiplications that one node may spend on finding candidates. The bound keeps hubs from making the work quadratic.
EFFORT = 3000
NGRAM_LENGTHS = (2, 4)
# Long texts, such as biographies, are compared by their beginning, since the cost grows with the length.
MAX_TEXT_LENGTH = 200


class DotProduct:
    def __init__(self, left: sparse.csr_array, right: sparse.csr_array) -> None:
        self.left, self.right = compact(left), compact(right)
        self.right.sort_indices()

    def dots(self, pairs: Pairs) -> Floats:
        left, right = (CSR(*csr_parts(side), side.shape[1]) for side in (self.left, self.right))
        return dots(left, right, pairs.rows, pairs.columns).astype(np.float32)

    def filled(self, pairs: Pairs) -> Floats:
        """1 where both nodes have features, and NaN, which stands for missing evidence, elsewhere."""
        left, right = (np.where(np.diff(side.indptr), np.float32(1), np.nan) for side in (self.left, self.right))
        return left[pairs.rows] * right[pairs.columns]

    def propose(self, k: int) -> sparse.csr_array:
        """Marks the best `k` pairs of each left node and of each right node."""
        forward = top_product(self.left, self.right.T.tocsr(), k, EFFORT).astype(bool)
        return forward + top_product(self.right, self.left.T.tocsr(), k, EFFORT).astype(bool).T

    def propose_equal(self, k: int) -> sparse.csr_array:
        """Marks the pairs of equal rows: a combination can be rare though its parts are too common to search."""
        probe = np.random.default_rng(0).random(self.left.shape[1])
        prints = np.concatenate([self.left @ probe, self.right @ probe])
        distinct, numbers = np.unique(prints, return_inverse=True)
        marks = sparse.csr_array((np.sign(prints), (np.arange(len(prints)), numbers)), (len(prints), len(distinct)))
        return DotProduct(marks[: self.left.shape[0]], marks[self.left.shape[0] :]).propose(k)


def compact(matrix: sparse.csr_array) -> sparse.csr_array:
    """The matrix in the narrow types that the kernels read."""
    indptr, columns, values = csr_parts(matrix)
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


def ngram_cosine(left: Sequence[str], right: Sequence[str]) -> DotProduct:
    """The TF-IDF cosine of the texts' n-grams."""
    return rarity_weighted(_ngrams(left), _ngrams(right))


def words(text: str) -> list[str]:
    """The words of a text in any script, without case, accents or punctuation."""
    letters = without_accents(text[:MAX_TEXT_LENGTH])
    return "".join(" " if unicodedata.category(char)[0] in "PZC" else char for char in letters).casefold().split()


def _ngrams(texts: Sequence[str]) -> sparse.csr_array:
    """Counts of n-grams. Words are joined, as handles join them, and the ends are marked, so one letter is enough."""
    counter = HashingVectorizer(
        analyzer="char", ngram_range=NGRAM_LENGTHS, alternate_sign=False, norm=None, dtype=np.float32
    )
    joined = ("".join(words(text)) for text in texts)
    return sparse.csr_array(counter.transform(f" {text} " if text else "" for text in joined))


def top_product(left: sparse.csr_array, right: sparse.csr_array, k: int, effort: int) -> sparse.csr_array:
    """About `k` of the largest entries in each row of `left @ right`, for matrices without negative entries.

    A row spends at most `effort` multiplications. Where it would need more, it leaves out its commonest features, so
    its entries are lower bounds. Position never breaks a tie: entries that tie with the k-th are all kept if the row
    then has at most 2k, and all dropped otherwise.
    """
    indptr, columns, values = _top_rows(*csr_parts(left), *csr_parts(right), right.shape[1], k, effort)
    top = sparse.csr_array((values, columns, indptr), shape=(left.shape[0], right.shape[1]))
    top.sort_indices()
    return top


def csr_parts(matrix: sparse.csr_array) -> tuple[Any, Any, Any]:
    """A matrix's arrays in fixed types, so that a kernel is compiled only once."""
    return (
        np.asarray(matrix.indptr, np.int32),
        np.asarray(matrix.indices, np.int32),
        np.asarray(matrix.data, np.float32),
    )


@kernel
def _top_rows(
    indptr: Nodes,
    features: Nodes,
    weights: Floats,
    right_indptr: Nodes,
    right_columns: Nodes,
    right_weights: Floats,
    width: int,
    k: int,
    effort: int,
) -> tuple[Nodes, Nodes, Floats]:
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
            for other in range(first, last):
                column = right_columns[other]
                product = weights[entry] * right_weights[other]
                touched[count] = column
                count += (sums[column] == 0) & (product > 0)
                sums[column] += product
        for place in range(count):
            # Rounding to single precision keeps the order of a sum from splitting a tie.
            values[place], sums[touched[place]] = sums[touched[place]], 0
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
