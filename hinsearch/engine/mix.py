"""The exact top k of a weighted sum of scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.order import SAFE_MARGIN, Top, contenders, cut
from hinsearch.engine.scorer import Scorer
from hinsearch.engine.sparse import Vector

# Up to this many targets, scoring them all is quicker than searching each part.
FEW_TARGETS = 200_000
# How deep a mix reads its parts' rankings, beyond k, before it scores every node instead.
DEPTHS = (50, 500, 3000)


@dataclass(frozen=True)
class Mix(Scorer):
    """A weighted sum of scores. The weights are positive."""

    parts: Sequence[tuple[Scorer, float]]
    targets: int

    def scores(self, source: int) -> Vector:
        return Vector.from_dense(self._totals(source))

    def at(self, source: int, targets: Integers) -> Floats:
        return sum((weight * part.at(source, targets) for part, weight in self.parts), np.zeros(len(targets)))

    def top(self, source: int, k: int, allowed: Mask | None = None) -> Top:
        if self.targets > FEW_TARGETS and (found := self._by_threshold(source, k, allowed)):
            return found
        totals = self._totals(source)
        if allowed is not None:
            totals *= allowed
        nodes = contenders(totals, k)
        return cut(Vector(nodes, totals[nodes]), k, None)

    def _totals(self, source: int) -> Floats:
        totals = np.zeros(self.targets)
        for part, weight in self.parts:
            part.add_scores(source, weight, totals)
        return totals

    def _by_threshold(self, source: int, k: int, allowed: Mask | None) -> Top | None:
        """Fagin's threshold algorithm: a node in no part's top scores at most the weighted sum of their last scores."""
        pruning = Mix([(part, weight) for part, weight in self.parts if part.prunes], self.targets)
        if not pruning.parts:
            return None
        others = [part.scores(source).times(weight) for part, weight in self.parts if not part.prunes]
        rest = Vector.total(others, self.targets)
        for depth in (k + extra for extra in DEPTHS):
            tops = [(part.top(source, depth, allowed), weight) for part, weight in pruning.parts]
            tops.append((cut(rest, depth, allowed), 1.0))
            unseen = sum(weight * top.scores[-1] for top, weight in tops if len(top.scores) == depth)
            seen = np.unique(np.concatenate([top.nodes for top, _ in tops]))
            result = cut(Vector(seen, rest.at(seen) + pruning.at(source, seen)), k, None)
            if not unseen or result.scores[-1] * SAFE_MARGIN > unseen:
                return result
        return None
