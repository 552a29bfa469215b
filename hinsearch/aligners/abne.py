from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import normalize

from hinsearch.align.problem import Problem, require_anchors, require_links
from hinsearch.align.scores import FactorScores, Floats, Nodes, Scores
from hinsearch.aligners.common.joined import joined_rows
from hinsearch.aligners.common.layers import edge_softmax, edge_sums
from hinsearch.aligners.common.neural import Model, Negatives, dots, fit, require_training, seeded, take, tensor, torch
from hinsearch.aligners.common.skipgram import Embedder, follow_objectives

NEGATIVES = 5
# The embedding draws evenly from a list of edges. This many copies of the mean edge make that list weighted.
COPIES = 20
RATE = 0.1


def align(
    problem: Problem, *, seed: int = 0, dimensions: int = 100, samples: int = 2000, rounds: int = 2, steps: int = 50
) -> Scores:
    """ABNE: embeds both networks as IONE does, with attention that learns which of a node's links matter.

    The first of the `rounds` embeds the networks with equal weights. Then the weight of i → j becomes the softmax,
    over those whom i follows, of Σ a·hᵢ·hⱼ, with the nodes' unit vectors h. Each network's vector a is fitted so that
    the weighted means of the neighbours agree for the ends of an anchor, and not for random pairs. The next round
    embeds from scratch, drawing edges by these weights. The score is the cosine of the nodes' own vectors. It needs
    anchors and PyTorch, and ignores given weights and attributes.

    This rests on notes on the code. Departures: a is fitted by `steps` of Adam down the true gradient, where that
    code seems to go up it, against as many random pairs as anchors. The embedding draws `samples` terms for each node.
    On the validation pairs of Cora the attention gains nothing: one round has a hits@10 of 86%, and the default 85%.

    Liu, Zhang, Fu, Zhong, Hu and Zhang, "ABNE: an attention-based network embedding for user alignment across social
    networks", IEEE Access 7, 2019.
    """
    require_anchors(problem, "ABNE")
    require_links(problem, "ABNE")
    require_training(problem, dimensions, rounds=rounds, steps=steps)
    size, rows = sum(problem.shape), joined_rows(problem)
    edges = [side.adjacency(directed=True).nonzero() for side in (problem.left, problem.right)]
    weights: list[Floats] = [np.ones(len(sources)) for sources, _ in edges]
    with seeded(seed) as random:
        embedder = Embedder(dimensions, samples, NEGATIVES, random, problem.budget)
        for remaining in reversed(range(rounds)):
            objectives = []
            for own, ends, weight in zip(rows, edges, weights, strict=True):
                copies = np.ceil(COPIES * weight / weight.mean()).astype(int)
                sources, targets = (np.repeat(own[end], copies) for end in ends)
                objectives += follow_objectives(sources, targets, size)
            joined = normalize(embedder.embed(objectives, size, roles=3)[0])
            vectors = [joined[own] for own in rows]
            if remaining:
                weights = attention_weights(vectors, edges, problem.anchors, steps, random)
    return FactorScores(*vectors)


class Attention(Model):
    def __init__(self, vectors: Floats, sources: Nodes, targets: Nodes) -> None:
        self.sources = sources
        self.followed = tensor(vectors[targets])
        self.agreement = tensor(vectors[sources]) * self.followed
        # One who follows nobody stands for themselves.
        self.alone = tensor(vectors * ~np.isin(np.arange(len(vectors)), sources)[:, None])
        self.importance = torch.nn.Parameter(torch.rand(vectors.shape[1]))

    def weights(self) -> torch.Tensor:
        return edge_softmax(self.agreement @ self.importance, self.sources, len(self.alone))

    def means(self) -> torch.Tensor:
        return self.alone + edge_sums(self.weights()[:, None] * self.followed, self.sources, len(self.alone))


def attention_weights(
    vectors: Sequence[Floats],
    edges: Sequence[tuple[Nodes, Nodes]],
    anchors: Nodes,
    steps: int,
    random: np.random.Generator,
) -> list[Floats]:
    """For each network, the fitted weight of each edge."""
    left, right = (Attention(own, *ends) for own, ends in zip(vectors, edges, strict=True))
    negatives = Negatives(np.ones(len(vectors[1])), random)

    def loss(_: int) -> torch.Tensor:
        others = np.stack([anchors[:, 1], negatives.draw(len(anchors))])
        true, false = dots(take(left.means(), anchors[:, 0]), take(right.means(), others)).sigmoid()
        return ((1 - true) ** 2 + false**2).mean()

    fit([left.importance, right.importance], loss, steps, RATE)
    return [side.weights().detach().numpy() for side in (left, right)]
