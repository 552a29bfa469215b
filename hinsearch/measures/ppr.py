"""Personalised PageRank."""

from dataclasses import dataclass

import numpy as np

from hinsearch.engine.scorer import Scorer
from hinsearch.engine.sparse import Floats, Rows, Vector
from hinsearch.engine.walk_graph import WalkGraph
from hinsearch.measures.base import GraphMeasure

DAMPING = 0.9
# Scores are small, so a walk goes on past the tolerance for as long as that is cheap.
FINE_TOLERANCE = 1e-10
CHEAP_ENTRIES = 30_000_000


class PersonalisedPageRank(GraphMeasure):
    """The share of its time that a walk spends at y, if at each step it returns to x with chance 0.1: a baseline.

        r = 0.9·r·W + 0.1·eₓ, where W takes each outgoing edge in proportion to its weight

    A walk that meets a dead end returns to x too.

    Jeh and Widom, "Scaling Personalized Web Search", WWW 2003.
    """

    def on(self, graph: WalkGraph, tolerance: float) -> Scorer:
        return _Walk(graph.edges.transitions.rows, None if graph.directed else graph.strengths(), tolerance)


@dataclass(frozen=True)
class _Walk(Scorer):
    transitions: Rows
    # Of an undirected graph only.
    strengths: Floats | None
    tolerance: float

    def scores(self, source: int) -> Vector:
        step = self.transitions.scipy().T
        scores, chances = np.zeros(step.shape[0]), Vector.unit(source).dense(step.shape[0])
        remaining, work = 1.0, 0
        while (error := remaining * self._greatest_later_chance(chances)) > self.tolerance or (
            error > FINE_TOLERANCE and work < CHEAP_ENTRIES
        ):
            scores += (1 - DAMPING) * remaining * chances
            remaining *= DAMPING
            chances = step @ chances
            if (lost := 1 - chances.sum()) > 1e-12:
                chances[source] += lost
            work += step.nnz
        return Vector.from_dense(scores + remaining * chances)

    def _greatest_later_chance(self, chances: Floats) -> float:
        """On an undirected graph, the greatest ratio of a node's chance to its strength never grows."""
        if self.strengths is None:
            return 1.0
        ratios = np.divide(chances, self.strengths, out=np.zeros_like(chances), where=self.strengths > 0)
        return min(1.0, ratios.max() * self.strengths.max())
