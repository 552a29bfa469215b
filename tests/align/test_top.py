import numpy as np
import pytest
from scipy import sparse

from hinsearch.align.scores import FactorScores, MatrixScores, top
from hinsearch.aligners.common.products import top_product


def best(matrix, k):
    return np.where(matrix >= np.sort(matrix, axis=1)[:, -k:][:, :1], matrix, 0)


@pytest.mark.parametrize("k", [1, 4, 50])
def test_top_of_dense_forms(k, monkeypatch):
    monkeypatch.setattr("hinsearch.align.scores.SCORES_PER_BLOCK", 100)
    left, right = np.random.default_rng(0).normal(size=(2, 30, 5))
    for scores in FactorScores(left, right), MatrixScores(left @ right.T):
        np.testing.assert_allclose(top(scores, k).toarray(), best(left @ right.T, k))


def test_top_of_a_huge_sparse_matrix_reads_only_its_entries():
    matrix = sparse.csr_array(([0.2, 0.9, 0.5, np.nan], ([7, 7, 7, 8], [1, 2, 3, 4])), shape=(10**6, 10**6))
    assert dict(top(MatrixScores(matrix), 2).todok().items()) == {(7, 2): 0.9, (7, 3): 0.5}


def test_top_product_agrees_with_the_whole_product():
    left = sparse.random_array((40, 25), density=0.2, format="csr", random_state=0)
    right = sparse.random_array((25, 60), density=0.2, format="csr", random_state=1)
    expected = best((left @ right).toarray(), 5)
    np.testing.assert_allclose(top_product(left, right, 5, effort=10_000).toarray(), expected, rtol=1e-5)


@pytest.mark.parametrize(("tied", "kept"), [(3, 4), (4, 1)])
def test_top_product_keeps_all_of_a_tie_or_none(tied, kept):
    right = sparse.csr_array([[2.0] + [1.0] * tied])
    assert top_product(sparse.csr_array([[1.0]]), right, 2, effort=100).nnz == kept


def test_top_product_leaves_out_features_that_are_too_common():
    right = sparse.csr_array(np.vstack([np.ones(100), np.eye(100)[42]]))
    found = top_product(sparse.csr_array([[5.0, 1.0]]), right, 3, effort=50)
    assert dict(found.todok().items()) == {(0, 42): 1}
