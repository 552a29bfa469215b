import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from hinsearch.align.problem import Problem, marks, require_anchors, require_at_least, require_links
from hinsearch.align.scores import FactorScores, Scores
from hinsearch.aligners.common.skipgram import Embedder, Objective


def align(
    problem: Problem,
    *,
    seed: int = 0,
    dimensions: int = 100,
    samples: int = 1000,
    negatives: int = 1,
    ridge: float = 0.1,
) -> Scores:
    """PALE: embeds each network on its own, then learns from the anchors a linear map between the two spaces.

    First an edge between two anchored nodes is copied to the other network. Then each edge raises log σ(zᵢ·zⱼ)
    against `negatives` random nodes, in `samples` draws for each node. The map M minimises

        Σ ‖zᵢ·M − zⱼ‖² + `ridge` · ‖M‖²

    over the anchors (i, j), and the score is the cosine of zᵢ·M and zⱼ. It needs anchors, ignores directions, weights
    and attributes, and needs no n × n memory.

    Departures: this is the linear variant, solved exactly. Vectors have length 1, and the ridge term is added so that
    fewer anchors than dimensions still fix a map.

    Man, Shen, Liu, Jin and Cheng, "Predict anchor links across social networks via an embedding approach", IJCAI 2016.
    """
    require_anchors(problem, "PALE")
    require_links(problem, "PALE")
    require_at_least(0, ridge=ridge)
    embedder = Embedder(dimensions, samples, negatives, np.random.default_rng(seed), problem.budget)
    left, right = (
        normalize(embedder.embed([Objective(*network.nonzero())], network.shape[0])[0])
        for network in extended_networks(problem)
    )
    mapping = Ridge(ridge, fit_intercept=False, solver="svd")
    mapping.fit(left[problem.anchors[:, 0]], right[problem.anchors[:, 1]])
    return FactorScores(normalize(mapping.predict(left).reshape(left.shape)), right)


def extended_networks(problem: Problem) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Both networks, each with the edges that the other has between anchored nodes."""
    left, right = problem.left.adjacency(), problem.right.adjacency()
    anchors = marks(problem.anchors, problem.shape)
    return left.maximum(anchors @ right @ anchors.T), right.maximum(anchors.T @ left @ anchors)
