"""The layers that several neural aligners use: on graphs, and against a classifier of the network."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from hinsearch.align.problem import without_loops
from hinsearch.align.scores import Nodes
from hinsearch.aligners.common.neural import Model, Negatives, cross_entropy, dots, take, tensor, torch
from hinsearch.aligners.common.propagation import symmetric_normalised

# A step of training sees this share of the edges, so that time grows only as the network does.
EDGE_SHARE = 0.2
MIN_EDGES = 512


def mlp(inputs: int, outputs: int, hidden: int | None = None) -> torch.nn.Module:
    """Two layers with tanh between them, by default twice as wide inside as at the end."""
    hidden = hidden or 2 * outputs
    return torch.nn.Sequential(torch.nn.Linear(inputs, hidden), torch.nn.Tanh(), torch.nn.Linear(hidden, outputs))


def product(matrix: sparse.csr_array, vectors: torch.Tensor) -> torch.Tensor:
    """A sparse matrix times vectors, with their gradient."""
    columns, offsets = (torch.tensor(part, dtype=torch.int64) for part in (matrix.indices, matrix.indptr[:-1]))
    return torch.nn.functional.embedding_bag(
        columns, vectors, offsets, mode="sum", per_sample_weights=tensor(matrix.data)
    )


class Edges:
    """A network's edges, to be drawn in batches with their negatives."""

    def __init__(self, adjacency: sparse.csr_array, random: np.random.Generator) -> None:
        self.sources, self.targets = adjacency.nonzero()
        self._negatives = Negatives(adjacency.sum(axis=0), random)
        self._random = random

    def batch(self, negatives: int) -> tuple[Nodes, Nodes]:
        """Sources as a column, and beside each its target and then its negatives."""
        count = max(MIN_EDGES, round(EDGE_SHARE * len(self.sources)))
        drawn = self._random.integers(len(self.sources), size=count)
        return self.sources[drawn, None], np.column_stack([self.targets[drawn], self._negatives.draw(count, negatives)])

    def loss(self, vectors: torch.Tensor) -> torch.Tensor:
        """How badly the sigmoid of a dot product tells a batch of edges from one negative each."""
        sources, targets = self.batch(1)
        return cross_entropy(*dots(take(vectors, sources), take(vectors, targets)).T)


def convolution_matrix(adjacency: sparse.csr_array) -> sparse.csr_array:
    """D^-½ (A + I) D^-½, by which a graph convolution multiplies (Kipf and Welling, ICLR 2017)."""
    return symmetric_normalised(without_loops(adjacency) + sparse.eye_array(adjacency.shape[0]))


def edge_softmax(logits: torch.Tensor, sources: Nodes, size: int) -> torch.Tensor:
    """The softmax of the edges' logits, over the edges of each source."""
    # Cut off, so that the exponentials and their sums stay finite and above 0.
    weights = logits.clamp(-30, 30).exp()
    return weights / take(edge_sums(weights, sources, size), sources)


def edge_sums(values: torch.Tensor, sources: Nodes, size: int) -> torch.Tensor:
    return torch.zeros(size, *values.shape[1:]).index_add(0, torch.tensor(sources, dtype=torch.int64), values)


class GraphAttention(Model):
    """Each source takes a learned mean of its targets, once for each head (Veličković et al., ICLR 2018)."""

    def __init__(self, inputs: int, outputs: int, heads: int = 1) -> None:
        self.heads = heads
        self.values = torch.nn.Linear(inputs, heads * outputs, bias=False)
        self.queries = torch.nn.Parameter(0.1 * torch.randn(2, 1, heads, outputs))

    def __call__(self, vectors: torch.Tensor, sources: Nodes, targets: Nodes) -> torch.Tensor:
        values = self.values(vectors).unflatten(1, (self.heads, -1))
        asking, answering = dots(values, self.queries)
        logits = torch.nn.functional.leaky_relu(take(asking, sources) + take(answering, targets), 0.2)
        weights = edge_softmax(logits, sources, len(vectors))
        return edge_sums(weights[..., None] * take(values, targets), sources, len(vectors)).mean(dim=1)


class Adversary(Model):
    """Learns to tell left vectors from right ones, and teaches what made them the opposite (Ganin et al., 2016)."""

    def __init__(self, width: int) -> None:
        self.classifier = mlp(width, 1, width)

    def loss(self, left: torch.Tensor, right: torch.Tensor, strength: float) -> torch.Tensor:
        # The same values, but their gradient is multiplied by −strength.
        reversed_ = ((1 + strength) * side.detach() - strength * side for side in (left, right))
        return cross_entropy(*map(self.classifier, reversed_))
