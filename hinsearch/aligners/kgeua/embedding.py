"""Both networks in one space: TransE with unit-length nodes, trained on the limit-based loss by Adagrad."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from hinsearch.align.problem import Problem
from hinsearch.align.scores import FactorScores, Floats, Nodes
from hinsearch.aligners.kgeua.triples import NegativeSampler, expand, joint_numbers, neighbours, network_triples
from hinsearch.support.jit import approximate_kernel

# The length of a node's own noise, next to an anchor's 1. It parts nodes that no anchor tells apart.
OWN_NOISE = 0.01
POSITIVE_LIMIT = 0.01
BATCH = 20_000
MIN_BATCHES = 10
# Adagrad's sum of squares starts here, which keeps the first steps short.
FIRST_SQUARES = 0.1


@dataclass(frozen=True)
class Training:
    epochs: int
    learning_rate: float
    negatives: int
    negative_weight: float
    negative_limit: float


class TransE:
    """One table of vectors, nodes first and then relations, in which head + relation ≈ tail."""

    def __init__(self, start: Floats, relations: int, training: Training) -> None:
        self._nodes = len(start)
        self._table = np.vstack([start, np.zeros((relations, start.shape[1]))], dtype=np.float32)
        self._gradient = np.zeros_like(self._table)
        self._squares = np.full_like(self._table, FIRST_SQUARES)
        self._training = training

    @property
    def node_vectors(self) -> Floats:
        return self._table[: self._nodes]

    def train(self, triples: Nodes, sampler: NegativeSampler, random: np.random.Generator) -> Floats:
        """Run the epochs, and return each node's mean direction after them, which is steadier than its last."""
        total = np.zeros_like(self.node_vectors)
        for _ in range(self._training.epochs):
            self._epoch(triples, sampler, random)
            total += self.node_vectors
        return normalize(total)

    def _epoch(self, triples: Nodes, sampler: NegativeSampler, random: np.random.Generator) -> None:
        batches = max(MIN_BATCHES, len(triples) // BATCH)
        for rows in np.array_split(random.permutation(len(triples)), batches):
            positives = triples[np.sort(rows)]  # In order, triples in a row share vectors, which stay in the cache.
            self.step(positives, sampler.corrupt(positives, self._training.negatives, random))

    def step(self, positives: Nodes, negatives: Nodes) -> None:
        """One step down Σ [S(positive) − λ₁]₊ + μ Σ [λ₂ − S(negative)]₊, with S = ‖head + relation − tail‖²."""
        weight = np.float32(self._training.negative_weight)
        limit = np.float32(self._training.negative_limit)
        _add_gradient(self._table, self._gradient, positives, np.float32(1), np.float32(POSITIVE_LIMIT))
        _add_gradient(self._table, self._gradient, negatives, -weight, limit)
        _descend(self._table, self._gradient, self._squares, self._nodes, np.float32(self._training.learning_rate))


class Embedding:
    def __init__(
        self, problem: Problem, training: Training, *, seed: int, dimensions: int, expansion: bool, anchored_start: bool
    ) -> None:
        self._problem, self._expansion = problem, expansion
        self._random = np.random.default_rng(seed)
        self._edges = network_triples(problem)
        self._nodes = problem.left.size + problem.right.size
        start = random_start(self._nodes, dimensions, self._random)
        if anchored_start:
            joined = neighbours(self._positives(problem.anchors), self._nodes)
            start = spread_from_anchors(start, joined, joint_numbers(problem, problem.anchors))
        self._model = TransE(start, len(problem.left.links) + len(problem.right.links), training)
        self._directions: Floats = np.zeros_like(start)

    def train(self, pairs: Nodes, near: int) -> FactorScores:
        """Train for one round, and return the cosines. Earlier rounds count for half of each direction."""
        split = self._problem.left.size
        positives = self._positives(pairs)
        sampler = NegativeSampler(self._model.node_vectors, neighbours(positives, self._nodes), split, near)
        self._directions = normalize(self._directions + self._model.train(positives, sampler, self._random))
        return FactorScores(self._directions[:split], self._directions[split:])

    def _positives(self, pairs: Nodes) -> Nodes:
        return expand(self._edges, joint_numbers(self._problem, pairs), self._nodes) if self._expansion else self._edges


def random_start(nodes: int, dimensions: int, random: np.random.Generator) -> Floats:
    return normalize(random.standard_normal((nodes, dimensions), dtype=np.float32))


def spread_from_anchors(noise: Floats, neighbours: sparse.csr_array, anchors: Nodes) -> Floats:
    """Give the two ends of an anchor one vector, and each node the sum of its neighbours' vectors, hubs counting less.

    Started from `noise` itself, a node with few edges keeps much of it, and its counterpart does not share that part.
    """
    own = OWN_NOISE * noise
    own[anchors] = noise[anchors[:, :1]]
    weights = 1 / np.log(2 + neighbours.sum(axis=1))
    return normalize(neighbours @ (weights[:, np.newaxis] * own) + OWN_NOISE * own)


@approximate_kernel
def _add_gradient(table: Floats, gradient: Floats, triples: Nodes, weight: np.float32, limit: np.float32) -> None:
    """Add half the gradient of Σ [weight · (S − limit)]₊. Adagrad cancels the factor."""
    gap = np.empty(table.shape[1], dtype=np.float32)
    for row in range(len(triples)):
        head, relation, tail = triples[row, 0], triples[row, 1], triples[row, 2]
        score = np.float32(0)
        for axis in range(len(gap)):
            gap[axis] = table[head, axis] + table[relation, axis] - table[tail, axis]
            score += gap[axis] * gap[axis]
        if weight * (score - limit) > 0:
            for vector, factor in ((head, weight), (relation, weight), (tail, -weight)):
                for axis in range(len(gap)):
                    gradient[vector, axis] += factor * gap[axis]


@approximate_kernel
def _descend(table: Floats, gradient: Floats, squares: Floats, nodes: int, rate: np.float32) -> None:
    """Take an Adagrad step and clear the gradient. The first `nodes` vectors move along the unit sphere."""
    for row in range(len(table)):
        outwards = length = np.float32(0)
        if row < nodes:
            for axis in range(table.shape[1]):
                outwards += gradient[row, axis] * table[row, axis]
        for axis in range(table.shape[1]):
            slope = gradient[row, axis] - outwards * table[row, axis]
            gradient[row, axis] = 0
            squares[row, axis] += slope * slope
            table[row, axis] -= rate * slope / np.sqrt(squares[row, axis])
            length += table[row, axis] * table[row, axis]
        if row < nodes and length > 0:
            shrink = np.float32(1) / np.sqrt(length)
            for axis in range(table.shape[1]):
                table[row, axis] *= shrink
