from __future__ import annotations

import numpy as np
from scipy import sparse

from hinsearch.align.problem import Problem, require_anchors, require_at_least, require_links
from hinsearch.align.scores import FactorScores, Floats, Nodes, Scores
from hinsearch.aligners.common.joined import joined_network, joined_rows
from hinsearch.aligners.common.layers import mlp
from hinsearch.aligners.common.neural import Negatives, cross_entropy, fit, seeded, tensor, torch
from hinsearch.aligners.common.skipgram import Embedder
from hinsearch.aligners.common.walks import walk_embedding

NEGATIVES = 5
BATCH = 128
RATE = 0.01
# Walks count edges in whole numbers, so weights are rounded to a part in this many.
GRAIN = 8


def align(
    problem: Problem, *, seed: int = 0, dimensions: int = 128, samples: int = 1000, window: int = 5, steps: int = 200
) -> Scores:
    """After DeepMGGE: embeds the joined networks by random walks twice, the second time with walks that seek anchors.

    The ends of each anchor become one node. The first embedding is DeepWalk's. A small network then learns, in `steps`
    batches, to tell the anchors by their vectors, and an edge weighs 1 plus the mean of its outputs for the two ends.
    The second embedding walks by these weights. The score is the mean of the two cosines. It needs anchors and
    PyTorch, and ignores directions, given weights and attributes.

    This rests on the abstract and a survey's notes, which do not say how the weights are learned. That part, and all
    sizes, are our choices.

    Fu, Wang, Xia and Liu, "Deep multi-granularity graph embedding for user identity linkage across social networks",
    Knowledge-Based Systems, 2020.
    """
    require_anchors(problem, "DeepMGGE")
    require_links(problem, "DeepMGGE")
    require_at_least(1, window=window, steps=steps)
    network = joined_network(problem)
    with seeded(seed) as random:
        embedder = Embedder(dimensions, samples, NEGATIVES, random, problem.budget)
        coarse = walk_embedding(network, embedder, window)
        weighted = towards_anchors(network, coarse, problem.anchors[:, 0], steps, random)
        vectors = np.hstack([coarse, walk_embedding((GRAIN * weighted).rint(), embedder, window)])
    left_rows, right_rows = joined_rows(problem)
    return FactorScores(vectors[left_rows] / 2, vectors[right_rows])


def towards_anchors(
    network: sparse.csr_array, vectors: Floats, anchored: Nodes, steps: int, random: np.random.Generator
) -> sparse.csr_array:
    """The network with its edges up to twice as heavy, as far as their ends look like anchors."""
    inputs = tensor(vectors)
    classifier = mlp(vectors.shape[1], 1, vectors.shape[1])
    others = np.sign(network.sum(axis=1))
    others[anchored] = 0
    negatives = Negatives(others, random)

    def loss(_: int) -> torch.Tensor:
        return cross_entropy(*classifier(inputs[np.stack([random.choice(anchored, BATCH), negatives.draw(BATCH)])]))

    fit(classifier.parameters(), loss, steps, RATE)
    likeness = sparse.diags_array(classifier(inputs).sigmoid().detach().numpy().ravel())
    return sparse.csr_array(network + (likeness @ network + network @ likeness) / 2)
