from __future__ import annotations

import numpy as np
from scipy import sparse

from hinsearch.align.problem import Problem, require_anchors, require_at_least, require_links
from hinsearch.align.scores import FactorScores, Floats, Scores
from hinsearch.aligners.common.layers import Edges, GraphAttention, convolution_matrix, mlp
from hinsearch.aligners.common.neural import (
    Model,
    Negatives,
    dots,
    fit,
    require_training,
    seeded,
    take,
    tensor,
    torch,
    unit,
)
from hinsearch.aligners.common.skipgram import Embedder
from hinsearch.aligners.common.walks import walk_embedding

NEGATIVES = 5
WINDOW = 5
# Unit vectors would be lost beside the outputs of tanh.
FEATURE_LENGTH = 3
ATTENTION_SHARE = 0.1
GLOBAL_WEIGHT = 10
BATCH = 256
RATE = 0.005


def align(
    problem: Problem, *, seed: int = 0, dimensions: int = 64, samples: int = 1000, steps: int = 200, match: float = 1.0
) -> Scores:
    """GraphUIL: encodes each network with a graph neural network, and maps both into one space at the same time.

    A node's vector z joins its features x to tanh(GCN(x) + 0.1·GAT(x)). The loss has three parts. The global one,
    of weight 10, fits σ(zᵢ·zⱼ) to edges and five negatives each. The local one draws the ends of an edge together.
    The third, of weight `match`, fits the cosine of the mapped vectors to 1 for anchors and to 0 for negatives. That
    cosine is the score. It needs anchors and PyTorch, and ignores directions, weights and attributes.

    This rests on notes on a third party's code. Departures: features are each network's DeepWalk vectors, of `samples`
    draws for each node, where that code has vectors of text. There is no dropout, and the `steps` are fewer and larger.

    Zhang, Shu, Liu and Wang, "Graph neural networks for user identity linkage", arXiv 1903.02174, 2019.
    """
    require_anchors(problem, "GraphUIL")
    require_links(problem, "GraphUIL")
    require_at_least(0, match=match)
    require_training(problem, 2 * dimensions, steps=steps)
    with seeded(seed) as random:
        embedder = Embedder(dimensions, samples, NEGATIVES, random, problem.budget)
        networks = problem.left.adjacency(), problem.right.adjacency()
        left, right = (
            Encoder(each, FEATURE_LENGTH * walk_embedding(each, embedder, WINDOW), random) for each in networks
        )
        negatives = Negatives(np.ones(problem.right.size), random)

        def loss(_: int) -> torch.Tensor:
            ours, theirs = left.encode(), right.encode()
            rows, columns = random.choice(problem.anchors, BATCH).T
            others = np.column_stack([columns, negatives.draw(BATCH, NEGATIVES)])
            cosine = dots(left.mapped(take(ours, rows[:, None])), right.mapped(take(theirs, others)))
            # A true pair with a negative cosine would have no gradient if it were cut off too.
            matching = _squared_error(torch.column_stack([cosine[:, :1], cosine[:, 1:].relu()]))
            return left.loss(ours) + right.loss(theirs) + match * matching

        fit([*left.parameters(), *right.parameters()], loss, steps, RATE)
    return FactorScores(*(side.mapped(side.encode()).detach().numpy() for side in (left, right)))


class Encoder(Model):
    def __init__(self, network: sparse.csr_array, features: Floats, random: np.random.Generator) -> None:
        width = features.shape[1]
        smoothing = convolution_matrix(network)
        self.edges = Edges(network, random)
        self.neighbourhoods = smoothing.nonzero()
        self.features = tensor(features)
        self.smoothed = tensor(smoothing @ features)
        self.convolution = torch.nn.Linear(width, width)
        self.attention = GraphAttention(width, width)
        self.map = mlp(2 * width, 2 * width)

    def encode(self) -> torch.Tensor:
        attended = self.attention(self.features, *self.neighbourhoods)
        return torch.hstack([self.features, (self.convolution(self.smoothed) + ATTENTION_SHARE * attended).tanh()])

    def mapped(self, vectors: torch.Tensor) -> torch.Tensor:
        return unit(self.map(vectors))

    def loss(self, vectors: torch.Tensor) -> torch.Tensor:
        sources, targets = (take(vectors, nodes) for nodes in self.edges.batch(NEGATIVES))
        local = ((sources - targets[:, :1]) ** 2).mean()
        return GLOBAL_WEIGHT * _squared_error((sources @ targets.mT)[:, 0].sigmoid()) + local


def _squared_error(values: torch.Tensor) -> torch.Tensor:
    """From 1 in the first column, and from 0 in the others."""
    return ((values - torch.eye(1, values.shape[1])) ** 2).mean()
