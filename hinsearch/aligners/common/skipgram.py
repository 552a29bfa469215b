"""Embedding by negative sampling, as in skip-gram. The aligners that use it differ in the pairs that they draw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from hinsearch.align.problem import require_at_least
from hinsearch.align.scores import Floats, Nodes
from hinsearch.support import memory
from hinsearch.support.jit import approximate_kernel
from hinsearch.support.progress import track

FIRST_RATE = 0.05
# The aligners go on to normalise, map or reorder the vectors.
COPIES_HELD = 3
NOISE_POWER = 0.75
NOISE_SLOTS_PER_TARGET = 32
# Objectives take turns of at most this many pairs, so that none pulls the shared vectors far on its own.
PAIRS_PER_TURN = 4096


@dataclass(frozen=True)
class Objective:
    """Pairs of vectors, by their rows. Training draws a source to its target, and pushes it from random targets."""

    sources: Nodes
    targets: Nodes
    # Exchanges the targets that were drawn for others, such as those further along a walk.
    onward: Callable[[Nodes, np.random.Generator], Nodes] = lambda targets, random: targets


def follow_objectives(sources: Nodes, targets: Nodes, size: int) -> list[Objective]:
    """IONE's two objectives for directed edges: whom a node follows, and who follows it. They need three roles."""
    return [Objective(sources, size + targets), Objective(targets, 2 * size + sources)]


@dataclass(frozen=True)
class Embedder:
    """Raises log σ(source·target) + Σ log σ(−source·noise) by stochastic gradients, at a rate that falls to 0."""

    dimensions: int
    # Pairs drawn for each node, evenly from the objectives.
    samples: int
    negatives: int
    random: np.random.Generator
    budget: int | None = None

    def __post_init__(self) -> None:
        require_at_least(1, dimensions=self.dimensions, samples=self.samples, negatives=self.negatives)

    def embed(self, objectives: Sequence[Objective], size: int, roles: int = 1) -> Floats:
        """Vectors as an array of roles × nodes × dimensions. One that is in no pair is zero, as nothing is known of it.

        In the objectives, row i is node i, and the rows size + i, 2·size + i, … are its further roles, as a context.
        """
        needed = 4 * self.dimensions * size * roles * COPIES_HELD
        memory.require(needed, "The embedding", "Use fewer dimensions", self.budget)
        vectors = np.zeros((roles * size, self.dimensions), np.float32)
        objectives = [objective for objective in objectives if len(objective.sources)]
        for objective in objectives:
            rows = np.union1d(objective.sources, objective.targets)
            vectors[rows] = (self.random.random((len(rows), self.dimensions), np.float32) - 0.5) / self.dimensions
        if objectives:
            self._train(vectors, objectives, size)
        return vectors.reshape(roles, size, self.dimensions)

    def _train(self, vectors: Floats, objectives: Sequence[Objective], size: int) -> None:
        noises = [_noise_table(objective.targets) for objective in objectives]
        pairs_each = self.samples * size // len(objectives)
        turn = min(PAIRS_PER_TURN, 4 * size)
        for done in track(range(0, pairs_each, turn), "Embedding"):
            rate = np.float32(FIRST_RATE * (1 - done / pairs_each))
            for objective, noise in zip(objectives, noises, strict=True):
                drawn = self.random.integers(len(objective.sources), size=turn)
                targets = noise[self.random.integers(len(noise), size=(turn, 1 + self.negatives))]
                targets[:, 0] = objective.onward(objective.targets[drawn], self.random)
                _descend(vectors, objective.sources[drawn].astype(np.int32), targets, rate)


def _noise_table(targets: Nodes) -> Nodes:
    """Each target, repeated in proportion to a power of its frequency."""
    distinct, counts = np.unique(targets, return_counts=True)
    weights = counts**NOISE_POWER
    return np.repeat(distinct.astype(np.int32), np.ceil(NOISE_SLOTS_PER_TARGET * weights / weights.mean()).astype(int))


@approximate_kernel
def _descend(vectors: Floats, sources: Nodes, targets: Nodes, rate: np.float32) -> None:
    """One step for each source: towards the first in its row of `targets`, and away from the others."""
    change = np.empty(vectors.shape[1], np.float32)
    for pair in range(len(sources)):
        source = vectors[sources[pair]]
        change[:] = 0
        for place in range(targets.shape[1]):
            row = targets[pair, place]
            if place and (row == targets[pair, 0] or row == sources[pair]):
                continue
            target = vectors[row]
            product = np.float32(0)
            for axis in range(len(source)):
                product += source[axis] * target[axis]
            # The floor keeps the exponential finite, which reordered arithmetic takes for granted.
            step = np.float32(rate * ((place == 0) - 1 / (1 + np.exp(-max(product, np.float32(-30))))))
            for axis in range(len(source)):
                change[axis] += step * target[axis]
                target[axis] += step * source[axis]
        for axis in range(len(source)):
            source[axis] += change[axis]
