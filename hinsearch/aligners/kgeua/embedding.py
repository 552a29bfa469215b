"""Both networks in one space, trained further in each round on the pairs matched so far."""

import numpy as np
from sklearn.preprocessing import normalize

from hinsearch.align.problem import Problem
from hinsearch.align.scores import FactorScores, Floats, Nodes
from hinsearch.aligners.kgeua.negatives import NegativeSampler
from hinsearch.aligners.kgeua.start import random_start, spread_from_anchors
from hinsearch.aligners.kgeua.transe import Training, TransE
from hinsearch.aligners.kgeua.triples import expand, joint_numbers, neighbours, network_triples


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
        split, positives = self._problem.left.size, self._positives(pairs)
        sampler = NegativeSampler(self._model.node_vectors, neighbours(positives, self._nodes), split, near)
        self._directions = normalize(self._directions + self._model.train(positives, sampler, self._random))
        return FactorScores(self._directions[:split], self._directions[split:])

    def _positives(self, pairs: Nodes) -> Nodes:
        return expand(self._edges, joint_numbers(self._problem, pairs), self._nodes) if self._expansion else self._edges
