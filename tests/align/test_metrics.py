import numpy as np
import pytest
from scipy import sparse

from hinsearch.align.evaluation.metrics import assignment_metrics, ranking_metrics, ranks
from hinsearch.align.scores import MatrixScores
from hinsearch.errors import HinsearchError

DIAGONAL = np.array([[0, 0], [1, 1]])


def test_a_worked_example():
    # The ranks are 1 and 3 among three right nodes, then 1 and 1 among two left nodes.
    scores = MatrixScores(np.array([[0.9, 0.1, 0.0], [0.5, 0.2, 0.3]]))
    assert ranking_metrics(scores, DIAGONAL, ks=(1, 3)) == pytest.approx(
        {"hits@1": 3 / 4, "hits@3": 1, "accuracy": 1 / 2, "mrr": 5 / 6, "auc": 3 / 4, "hit_precision": 5 / 6}
    )


@pytest.mark.parametrize("matrix", [np.ones((2, 5)), np.full((2, 5), np.nan), sparse.csr_array((2, 5))])
def test_ties_and_nan_rank_last(matrix):
    assert ranks(MatrixScores(matrix), DIAGONAL).tolist() == [5, 5]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_ranks_agree_with_counting(form, monkeypatch):
    monkeypatch.setattr("hinsearch.align.scores.SCORES_PER_BLOCK", 100)
    random = np.random.default_rng(0)
    matrix = random.integers(-2, 3, (40, 30)).astype(float)
    truth = np.column_stack([random.permutation(40)[:30], random.permutation(30)])
    counted = [(matrix[left] >= matrix[left, right]).sum() for left, right in truth]
    assert ranks(MatrixScores(form(matrix)), truth).tolist() == counted


def test_no_true_pairs_is_an_error():
    with pytest.raises(HinsearchError, match="no true pairs"):
        ranking_metrics(MatrixScores(np.ones((2, 2))), DIAGONAL[:0])


def test_an_assignment_is_judged_where_it_touches_the_truth():
    truth = np.array([[0, 0], [1, 1], [2, 2], [3, 3]])
    assigned = np.array([[0, 0], [9, 1], [7, 7]])
    assert assignment_metrics(assigned, truth) == pytest.approx({"precision": 1 / 2, "recall": 1 / 4, "f1": 1 / 3})
    assert assignment_metrics(assigned[:0], truth) == {"precision": 0, "recall": 0, "f1": 0}
