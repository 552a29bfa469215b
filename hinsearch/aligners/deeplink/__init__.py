"""DeepLink. Only its use needs PyTorch, not this import."""

import numpy as np

from hinsearch.align.problem import Problem, require_anchors, require_at_least, require_links
from hinsearch.align.scores import FactorScores, Scores
from hinsearch.aligners.common.skipgram import Embedder
from hinsearch.aligners.common.walks import walk_embedding
from hinsearch.aligners.deeplink.maps import map_both_ways
from hinsearch.errors import import_extra


def align(
    problem: Problem,
    *,
    seed: int = 0,
    dimensions: int = 64,
    samples: int = 1000,
    negatives: int = 5,
    window: int = 5,
    hidden: int = 256,
    steps: int = 300,
) -> Scores:
    """DeepLink: embeds each network by random walks, then learns two neural maps between the spaces, one each way.

    Nodes up to `window` steps apart on a walk are drawn together by skip-gram, in `samples` draws for each node.
    The maps φ (left to right) and ψ (back) each have two layers of `hidden` units. They first learn to undo each other
    on all nodes. Then they also raise, for each anchor (u, v), the dual reward

        cos(φ(u), v) + mean of log(1 + cos(φ(u), w)) + mean of log(1 + cos(ψ(w), u))

    over the nodes w nearest to v, and the same from right to left. Each phase takes `steps` batches. The score is the
    mean of cos(φ(u), v) and cos(u, ψ(v)). It needs anchors and PyTorch, ignores directions, weights and attributes,
    and needs no n × n memory.

    Departures: the networks are smaller than the paper's. The reward is taken around the true partner, so it has a
    gradient, where the paper takes it around φ(u) and needs a policy gradient. Pairs are drawn from fresh walks.

    Zhou, Liu, Zhang, Trajcevski, Wu and Zhong, "DeepLink: A deep learning approach for user identity linkage",
    INFOCOM 2018.
    """
    require_anchors(problem, "DeepLink")
    require_links(problem, "DeepLink")
    require_at_least(1, window=window, hidden=hidden, steps=steps)
    # Without PyTorch, fail before the embedding and not after it.
    import_extra("torch", "neural", "The aligner deeplink")

    embedder = Embedder(dimensions, samples, negatives, np.random.default_rng(seed), problem.budget)
    left, right = (walk_embedding(side.adjacency(), embedder, window) for side in (problem.left, problem.right))
    mapped_left, mapped_right = map_both_ways(left, right, problem.anchors, hidden, steps, seed)
    return FactorScores(np.hstack([mapped_left, left]) / 2, np.hstack([right, mapped_right]))
