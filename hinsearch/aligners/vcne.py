from __future__ import annotations

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize, scale

from hinsearch.align.problem import Problem, require_links
from hinsearch.align.scores import FactorScores, Floats, Scores
from hinsearch.aligners.common.layers import Edges, convolution_matrix, product
from hinsearch.aligners.common.neural import Model, fit, require_training, seeded, tensor, torch

RATE = 0.001
DIVERGENCE_WEIGHT = 0.01


def align(problem: Problem, *, seed: int = 0, dimensions: int = 64, steps: int = 100) -> Scores:
    """After variational cross-network embedding: describes each node by a Gaussian, from its links alone.

    Graph convolutions turn a node's statistics into a mean m and a deviation s. They are trained as a variational
    autoencoder: samples of two nodes' Gaussians must tell whether the nodes are linked. The score is minus the squared
    2-Wasserstein distance, |m₁ − m₂|² + |s₁ − s₂|². It uses no anchors, so the networks must be much alike in shape.
    It needs PyTorch, and ignores directions, weights and attributes.

    This rests on a survey's outline. Our choices: the inputs are statistics of degrees, standardised in each network.
    Both networks pass through the same layers, as nothing else would tie their spaces together. Each layer also reads
    the node itself. The loss and all sizes are ours too.

    "Variational cross-network embedding for anonymized user identity linkage", CIKM 2021.
    """
    require_links(problem, "VCNE")
    require_training(problem, dimensions, dimensions=dimensions, steps=steps)
    networks = problem.left.adjacency(), problem.right.adjacency()
    inputs = [(convolution_matrix(network), tensor(_statistics(network))) for network in networks]
    with seeded(seed) as random:
        encoder = Encoder(inputs[0][1].shape[1], dimensions)
        edges = [Edges(network, random) for network in networks]

        def side_loss(side: int) -> torch.Tensor:
            mean, deviation = encoder(*inputs[side]).chunk(2, dim=1)
            divergence = ((mean**2 + deviation**2 - 1) / 2 - deviation.log()).mean()
            sample = mean + deviation * torch.randn_like(mean)
            return edges[side].loss(sample / dimensions**0.25) + DIVERGENCE_WEIGHT * divergence

        fit(encoder.parameters(), lambda _: side_loss(0) + side_loss(1), steps, RATE)
    return negative_distances(*(encoder(*each).detach().double().numpy() for each in inputs))


class Encoder(Model):
    def __init__(self, inputs: int, width: int) -> None:
        self.layers = [torch.nn.Linear(2 * inputs, width), torch.nn.Linear(2 * width, width)]
        self.last = torch.nn.Linear(2 * width, 2 * width)

    def __call__(self, smoothing: sparse.csr_array, vectors: torch.Tensor) -> torch.Tensor:
        """Each node's mean, followed by its deviation."""
        for layer in self.layers:
            vectors = layer(torch.hstack([vectors, product(smoothing, vectors)])).tanh()
        vectors = (vectors - vectors.mean(dim=0)) / (vectors.var(dim=0, correction=0) + 1e-5).sqrt()
        mean, spread = self.last(torch.hstack([vectors, product(smoothing, vectors)])).chunk(2, dim=1)
        return torch.hstack([mean, spread.sigmoid()])


def _statistics(network: sparse.csr_array) -> Floats:
    """Each node's log degree; its mean, spread and maximum over the neighbours; and their means in turn."""
    degrees = np.log1p(network.sum(axis=1))
    averaging = normalize(network, "l1")
    mean = averaging @ degrees
    spread = np.sqrt(np.maximum(averaging @ degrees**2 - mean**2, 0))
    own = np.column_stack([degrees, mean, spread, (network * degrees).max(axis=1).toarray()])
    return scale(np.hstack([own, averaging @ own[:, 1:]]))


def negative_distances(left: Floats, right: Floats) -> FactorScores:
    """−|a − b|², written as 2a·b − |a|² − |b|²."""
    return FactorScores(
        np.column_stack([2 * left, -(left**2).sum(axis=1), -np.ones(len(left))]),
        np.column_stack([right, np.ones(len(right)), (right**2).sum(axis=1)]),
    )
