"""The peers of the learned rankings, each with its best settings on validation data."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

# From a matrix of users by items: the function that gives some users' scores for all items.
Recommender = Callable[[sparse.csr_array], Callable[[np.ndarray], np.ndarray]]


def ease(regularisation: float, least_users: int = 2) -> Recommender:
    """Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", 2019. Rarer items are never recommended."""

    def fit(train: sparse.csr_array) -> Callable[[np.ndarray], np.ndarray]:
        items = np.flatnonzero(train.sign().sum(axis=0) >= least_users)
        seen = train.sign()[:, items].astype(np.float32)
        inverse = np.linalg.inv((seen.T @ seen).toarray() + regularisation * np.eye(len(items), dtype=np.float32))
        weights = -inverse / inverse.diagonal()
        np.fill_diagonal(weights, 0)

        def scores(users: np.ndarray) -> np.ndarray:
            result = np.full((len(users), train.shape[1]), -np.inf, np.float32)
            result[:, items] = seen[users] @ weights
            return result

        return scores

    return fit


def als(factors: int, regularisation: float, alpha: float, weighted: bool) -> Recommender:
    """implicit's ALS, with the logarithm of each weight as its confidence if `weighted`."""

    def fit(train: sparse.csr_array) -> Callable[[np.ndarray], np.ndarray]:
        from implicit.cpu.als import AlternatingLeastSquares
        from threadpoolctl import threadpool_limits

        confidence = sparse.csr_matrix(train.sign(), dtype=np.float32)
        if weighted:
            confidence.data = np.log2(1 + train.data / np.median(train.data)).astype(np.float32)
        with threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(factors, regularisation, alpha, random_state=0)
            model.fit(confidence, show_progress=False)
        return lambda users: model.user_factors[users] @ model.item_factors.T

    return fit


def ndcg(recommender: Recommender, train: sparse.csr_array, test: sparse.csr_array, k: int) -> float:
    """The mean over the users that have test items. Their training items are left out."""
    scores_of, discounts = recommender(train), 1 / np.log2(np.arange(k) + 2)
    users, values = np.flatnonzero(np.diff(test.indptr)), []
    for batch in np.array_split(users, 1 + len(users) // 1000):
        scores = scores_of(batch)
        scores[train[batch].nonzero()] = -np.inf
        top = np.argpartition(-scores, k, axis=1)[:, :k]
        top = np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1), axis=1), 1)
        relevant = test[batch].toarray() > 0
        ideal = discounts.cumsum()[np.minimum(relevant.sum(axis=1), k) - 1]
        values += list(np.take_along_axis(relevant, top, 1) @ discounts / ideal)
    return float(np.mean(values))


def metapath2vec(cycles: list[list[sparse.csr_array]], walks: int = 20, length: int = 48) -> np.ndarray:
    """A vector for each node at which the cycles of steps start, by gensim's skip-gram over walks along them.

    Dong, Chawla and Swami, 2017. A step's tokens are told apart by the number of nodes that it may reach.
    """
    from gensim.models import Word2Vec

    rng, size = np.random.default_rng(0), cycles[0][0].shape[0]

    def sentences(cycle: list[sparse.csr_array]) -> Iterator[list[str]]:
        nodes = np.tile(np.arange(size), walks)
        alive, columns = np.ones(len(nodes), bool), [np.char.add(f"{size}:", nodes.astype(str))]
        for step in (cycle[place % len(cycle)] for place in range(length)):
            degrees = np.diff(step.indptr)[nodes]
            alive &= degrees > 0
            nodes = step.indices[
                np.minimum(step.indptr[nodes] + (rng.random(len(nodes)) * degrees).astype(int), step.nnz - 1)
            ]
            columns.append(np.where(alive, np.char.add(f"{step.shape[1]}:", nodes.astype(str)), ""))
        return ([token for token in walk if token] for walk in np.column_stack(columns).tolist())

    corpus = [walk for cycle in cycles for walk in sentences(cycle)]
    corpus = [corpus[place] for place in rng.permutation(len(corpus))]
    model = Word2Vec(corpus, vector_size=64, window=7, negative=5, sg=1, min_count=0, epochs=1, workers=2, seed=0)
    return np.array([model.wv[f"{size}:{node}"] for node in range(size)])
