"""A similarity that is the dot product of two sparse rows: it scores given pairs, and proposes the best ones."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from hinsearch.align.scores import Floats
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.common.top_product import csr_parts, top_product
from hinsearch.engine.kernels import dots
from hinsearch.engine.sparse import CSR

# Multiplications that one node may spend on finding candidates. The bound keeps hubs from making the work quadratic.
EFFORT = 3000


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
    starts, columns, values = csr_parts(matrix)
    return sparse.csr_array((values, columns, starts), shape=matrix.shape)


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
