"""Personalised PageRank."""

from dataclasses import dataclass

import numpy as np

from hinsearch.engine.arrays import Floats, inverse
from hinsearch.engine.scorer import Scorer
from hinsearch.engine.sparse import CSR, Vector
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
        strengths = graph.strengths()
        relative = None if graph.directed else inverse(strengths) * strengths.max(initial=0)
        return _Walk(graph.edges.transitions.rows, relative, tolerance, graph.compiled)


@dataclass(frozen=True)
class _Walk(Scorer):
    transitions: CSR
    # Of an undirected graph only: the greatest strength over each node's.
    weakness: Floats | None
    tolerance: float
    compiled: bool

    def scores(self, source: int) -> Vector:
        size = self.transitions.height
        scores = np.zeros(size)
        chances = Vector.unit(source)
        remaining = 1.0
        work = 0
        while (error := remaining * self._greatest_later_chance(chances)) > self.tolerance or (
            error > FINE_TOLERANCE and work < CHEAP_ENTRIES
        ):
            scores[chances.nodes] += (1 - DAMPING) * remaining * chances.values
            remaining *= DAMPING
            chances = self.transitions.spread(chances, self.compiled)
            if (lost := 1 - chances.values.sum()) > 1e-12:
                chances = Vector.summed(np.append(chances.nodes, source), np.append(chances.values, lost), size)
            work += len(self.transitions.data)
        scores[chances.nodes] += remaining * chances.values
        return Vector.from_dense(scores)

    def _greatest_later_chance(self, chances: Vector) -> float:
        """On an undirected graph, the greatest ratio of a node's chance to its strength never grows."""
        return 1.0 if self.weakness is None else min(1.0, (chances.values * self.weakness[chances.nodes]).max())
