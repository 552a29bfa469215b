"""One row of SimRank from its linear form, `S = Σ cᵗ·Wᵗ·D·(Wᵗ)ᵀ`, where D is the diagonal correction.

The tolerance is shared between three errors: ending the series, dropping small entries, and the error of D.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from hinsearch.engine.arrays import Floats, inverse
from hinsearch.engine.cache import cache_key
from hinsearch.engine.scorer import Scorer
from hinsearch.engine.sparse import CSR, Vector
from hinsearch.engine.walk_graph import WalkGraph
from hinsearch.measures.simrank.correction import DECAY, Correction, Sampled, correction_of

# The series' share of the tolerance grows with the graph: its steps cost more then, and the walks for D no more.
MIN_SERIES_SHARE, MAX_SERIES_SHARE, HALF_SHARE_ENTRIES = 0.06, 0.8, 2.5e7
# On a graph this small, more digits cost nothing.
TINY_GRAPH, TINY_TOLERANCE = 200, 1e-7
MAX_BOUND_STEPS = 12


@dataclass(frozen=True)
class Series(Scorer):
    # W, which steps to a node that points here, and its transpose.
    walk: CSR
    walk_back: CSR
    correction: Correction
    # Two thirds are for ending the series, a twelfth for thinning the levels and a quarter for the way back.
    tolerance: float
    compiled: bool
    # Of an undirected graph only: 1 / strength, and for each t the greatest mean strength after t steps.
    inverse_strengths: Floats | None
    mean_strengths: Floats | None

    def scores(self, source: int) -> Vector:
        levels = self._levels(source)
        if not levels:
            return Vector.unit(source)
        weights = Vector.total(levels, self.walk.height)
        diagonal = self.correction.at(source, weights, partial(self._carry_back, source, levels))
        scores = self._carry_back(source, levels, diagonal, self.tolerance / 4)
        return Vector.total([scores.where(scores.values > 0), Vector.unit(source)], self.walk.height)

    def _levels(self, source: int) -> list[Vector]:
        """cᵗ times the chances of a walk from the source after t steps, from t = 1 until the rest cannot matter."""
        levels: list[Vector] = []
        level = Vector.unit(source)
        while len(level.nodes) and self._rest(level, len(levels)) > self.tolerance * 2 / 3:
            level = self.walk.spread(level.times(DECAY), self.compiled)
            levels.append(level)
        return [_significant(level, self.tolerance / 12 / len(levels)) for level in levels]

    def _rest(self, level: Vector, steps: int) -> float:
        """A bound on what the levels after this one add to any score."""
        # Two walks meet for the first time at most once.
        rest = DECAY * level.values.sum()
        if self.inverse_strengths is None or self.mean_strengths is None:
            return rest
        # Σₖ hₓ[k]·hᵧ[k] ≤ maxₖ(hₓ[k] / strength[k]) · Σₖ strength[k]·hᵧ[k], and neither factor grows with the steps.
        concentration = (level.values * self.inverse_strengths[level.nodes]).max()
        return min(rest, concentration * self.mean_strengths[min(steps + 1, MAX_BOUND_STEPS)] * DECAY / (1 - DECAY))

    def _carry_back(self, source: int, levels: list[Vector], diagonal: Vector, error: float) -> Vector:
        """Σ Wᵗ·diagonal·levelₜ by Horner's rule, without the source's own entry."""
        total = Vector.zero()
        for level in reversed(levels):
            total = Vector.total([total, level.times(diagonal.at(level.nodes))], self.walk.height)
            total = self.walk_back.spread(_significant(total, error / len(levels)), self.compiled)
        return total.where(total.nodes != source)


def _significant(vector: Vector, least: float) -> Vector:
    """W averages, so dropping the entries under some size costs any score at most that size."""
    return vector.where(np.abs(vector.values) > least)


def series_of(graph: WalkGraph, tolerance: float) -> Series:
    walk = (graph.edges.transposed if graph.directed else graph.edges).transitions
    if walk.rows.height <= TINY_GRAPH:
        tolerance = min(tolerance, TINY_TOLERANCE)
    share = min(max(len(walk.rows.data) / HALF_SHARE_ENTRIES / 2, MIN_SERIES_SHARE), MAX_SERIES_SHARE)
    correction = correction_of(walk, (1 - share) * tolerance, graph.budget)
    # Sampling starts numba in any case.
    compiled = graph.compiled or isinstance(correction, Sampled)
    series = partial(Series, walk.rows, walk.transposed.rows, correction, share * tolerance, compiled)
    if graph.directed:
        return series(None, None)

    def greatest_mean_strengths() -> list[float]:
        means, greatest = graph.strengths(), []
        for _ in range(MAX_BOUND_STEPS + 1):
            greatest.append(means.max())
            means = walk.scipy() @ means
        return greatest

    mean_strengths = walk.cache.array(cache_key("mean strengths", walk.key), greatest_mean_strengths)
    return series(inverse(graph.strengths()), mean_strengths)
