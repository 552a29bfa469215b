"""Scorers, and the choice of results that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Collection

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.order import Top, cut
from hinsearch.engine.sparse import Vector


class Scorer(ABC):
    """Scores the nodes of one type against those of another. It holds only arrays, so it can travel to a worker."""

    # Whether `top` and `at` cost much less than `scores`.
    prunes = False

    @abstractmethod
    def scores(self, source: int) -> Vector:
        """The source's score with every target."""

    def at(self, source: int, targets: Integers) -> Floats:
        return self.scores(source).at(targets)

    def add_scores(self, source: int, weight: float, totals: Floats) -> None:
        """Add `weight` times each target's score to its total."""
        nodes, scores = self.scores(source)
        totals[nodes] += weight * scores

    def top(self, source: int, k: int, allowed: Mask | None = None) -> Top:
        return cut(self.scores(source), k, allowed)

    def top_of_each(self, sources: Integers, k: int, allowed: Mask | None = None) -> Top:
        """`sources` is not empty."""
        tops = [self.top(source, k, allowed) for source in sources.tolist()]
        return Top(*map(np.concatenate, zip(*tops, strict=True)))

    def best(
        self, source: int, k: int, allowed: Mask | None = None, excluded: Collection[int] = ()
    ) -> tuple[list[int], list[float]]:
        """The k best targets that are allowed and not excluded, and their scores."""
        _, nodes, scores = self.top(source, k + len(excluded), allowed)
        best_nodes, best_scores = nodes.tolist(), scores.tolist()
        for node in set(excluded).intersection(best_nodes):
            place = best_nodes.index(node)
            del best_nodes[place], best_scores[place]
        return best_nodes[:k], best_scores[:k]
