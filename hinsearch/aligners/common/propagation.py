"""Scaling by degrees, and what IsoRank and FINAL share: a prior from the anchors, spread over both networks at once."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hinsearch.align.problem import Problem
from hinsearch.align.scores import Floats, Nodes, Scores

# So few columns that a panel of them stays in the cache while a sparse matrix multiplies it.
PANEL = 64


def prior_factors(problem: Problem) -> tuple[sparse.csr_array, sparse.csr_array]:
    """L and R of the prior H = L·Rᵀ, which is 1 at each anchor, or everywhere if there are no anchors."""
    left, right = (
        sparse.eye_array(side.size, format="csr")[:, nodes] if len(nodes) else np.ones((side.size, 1))
        for side, nodes in zip((problem.left, problem.right), problem.anchors.reshape(-1, 2).T, strict=True)
    )
    return sparse.csr_array(left, dtype=np.float32), sparse.csr_array(right, dtype=np.float32)


def inverse_degrees(adjacency: sparse.csr_array, power: float = 1) -> sparse.dia_array:
    return sparse.diags_array(np.maximum(adjacency.sum(axis=1), 1) ** -power)


def symmetric_normalised(adjacency: sparse.csr_array) -> sparse.csr_array:
    """D^-½ A D^-½, where D holds the degrees."""
    scale = inverse_degrees(adjacency, 0.5)
    return sparse.csr_array(scale @ adjacency @ scale)


def panels(size: int) -> list[slice]:
    return [slice(start, start + PANEL) for start in range(0, size, PANEL)]


@dataclass(frozen=True)
class Walker:
    """One network's part in a spread: its step matrix W, and its factor of the prior."""

    step: sparse.csr_array
    prior: sparse.csr_array


@dataclass(frozen=True)
class SpreadScores(Scores):
    """The result of repeating S ← α·W₁·S·W₂ᵀ + (1 − α)·H from S = (1 − α)·H, worked out only for the rows asked for.

    It equals (1 − α)·Σₜ αᵗ·(W₁ᵗ·L)·(W₂ᵗ·R)ᵀ, so a row is a walk out to the anchors, and a walk back from them.
    """

    left: Walker
    right: Walker
    alpha: float
    iterations: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.step.shape[0], self.right.step.shape[0]

    def block(self, rows: Nodes) -> Floats:
        block = np.empty((len(rows), self.shape[1]), np.float32)
        for panel in panels(len(rows)):
            block[panel] = self._walk_back(self._walk_out(rows[panel])).T
        return block

    def transposed(self) -> "SpreadScores":
        return SpreadScores(self.right, self.left, self.alpha, self.iterations)

    def _walk_out(self, rows: Nodes) -> list[Floats]:
        """The weight that each of `rows` puts on each anchor after 0, 1, 2, … steps."""
        position = np.zeros((self.shape[0], len(rows)), np.float32)
        position[rows, np.arange(len(rows))] = 1
        arrivals = [self.left.prior.T @ position]
        for _ in range(self.iterations):
            position = self.left.step.T @ position
            arrivals.append(self.left.prior.T @ position)
        return arrivals

    def _walk_back(self, arrivals: list[Floats]) -> Floats:
        """Horner's rule: the longest walks start first, and the shorter ones join them on the way."""
        total = self.right.prior @ arrivals[-1]
        for arrival in reversed(arrivals[:-1]):
            total = self.alpha * (self.right.step @ total) + self.right.prior @ arrival
        return (1 - self.alpha) * total


def spread(problem: Problem, steps: list[sparse.csr_array], alpha: float, iterations: int) -> SpreadScores:
    """Spread the prior with the left and the right step matrix."""
    left, right = (
        Walker(sparse.csr_array(step, dtype=np.float32), prior)
        for step, prior in zip(steps, prior_factors(problem), strict=True)
    )
    return SpreadScores(left, right, alpha, iterations)
