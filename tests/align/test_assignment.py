import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from hinsearch.align.candidates import assign


@pytest.mark.parametrize("shape", [(30, 20), (20, 30)])
@pytest.mark.parametrize("lowered", [0, 0.6])
def test_the_total_is_that_of_the_dense_optimum(shape, lowered):
    candidates = sparse.random_array(shape, density=0.15, format="csr", random_state=0)
    candidates.data -= lowered
    gains = np.maximum(candidates.toarray(), 0)
    left, right = assign(candidates).T
    assert len(set(left)) == len(set(right)) == len(left)
    assert gains[left, right].min() > 0
    assert gains[left, right].sum() == pytest.approx(gains[linear_sum_assignment(gains, maximize=True)].sum())


def test_one_strong_pair_beats_two_weak_ones():
    assert assign(sparse.csr_array([[0.9, 0.1], [0.1, 0]])).tolist() == [[0, 0]]


def test_no_candidates_give_no_pairs():
    assert assign(sparse.csr_array((3, 2))).shape == (0, 2)
