"""A weighted sum of features, ranked among the candidates that its paths propose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.order import Ranked, cut
from hinsearch.engine.query import Source
from hinsearch.engine.scorer import RowScorer, Scorer, ScoreRow
from hinsearch.engine.sparse import Vector
from hinsearch.search.learned.features import Feature, Rows, row_of

# Each path proposes this many candidates, which all the features then score.
DEPTH = 100
PAGE = 10
# How much of its score a node loses for being the same as an unwanted example.
AVERSION = 0.5


@dataclass(frozen=True)
class Blend(RowScorer):
    features: Sequence[Feature]
    weights: Floats
    size: int
    # From 0 to 1: how far each target's edges support its scores.
    support: Floats
    # Above zero for targets that are no results.
    known: Scorer | None = None
    # From 0 to 1: how much a target is like what the user does not want.
    unwanted: ScoreRow | None = None

    def row(self, source: Source) -> "BlendRow":
        return BlendRow(self, source)


class BlendRow(ScoreRow):
    def __init__(self, blend: Blend, source: Source) -> None:
        self._blend = blend
        rows: Rows = {}
        self._rows = [row_of(feature.scorer, source, rows) for feature in blend.features]
        self._known = blend.known.row(source).vector() if blend.known else Vector.zero()

    def vector(self) -> Vector:
        nodes = self.candidates(DEPTH)
        return Vector(nodes, self.at(nodes))

    def at(self, targets: Integers) -> Floats:
        scores = self.values(targets) @ self._blend.weights
        return scores * (1 - AVERSION * self._blend.unwanted.at(targets)) if self._blend.unwanted else scores

    def top(self, k: int, allowed: Mask | None = None) -> Ranked:
        nodes = self.candidates(k, allowed)
        return cut(Vector(nodes, self.at(nodes)), k, None)

    def values(self, targets: Integers) -> Floats:
        """A row for each target, and a column for each feature."""
        factors = self._blend.support[targets] * (self._known.at(targets) == 0)
        return np.column_stack([row.at(targets) for row in self._rows]) * factors[:, None]

    def candidates(self, k: int, allowed: Mask | None = None) -> Integers:
        """The best of each searched feature or, if those are too few, of each that follows a path."""
        depth = max(k, DEPTH) + len(self._known.nodes)
        found = np.empty(0, int)
        for searched in (True, False):
            pairs = zip(self._blend.features, self._rows, strict=True)
            tops = [row.top(depth, allowed).nodes for each, row in pairs if each.searched == searched and each.path]
            found = np.setdiff1d(np.concatenate([found, *tops]), self._known.nodes)
            if len(found) > k:
                break
        return found
