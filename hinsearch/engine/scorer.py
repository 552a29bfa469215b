"""A scorer gives a source its row of scores, and a row finds its own top k."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.matrix import refuse_outsider
from hinsearch.engine.order import SAFE_MARGIN, Ranked, Top, contenders, cut
from hinsearch.engine.query import Filter, Source
from hinsearch.engine.sparse import Vector

# Up to this many targets, adding up all their scores is quicker than searching each part of a sum.
FEW_TARGETS = 200_000
# How deep a sum reads its parts' rankings, beyond k, before it scores every node instead.
DEPTHS = (50, 500, 3000)


class ScoreRow(ABC):
    """One source's scores with all the targets, which need not all be computed."""

    # Whether `top` and `at` cost much less than `vector`.
    prunes = False

    @abstractmethod
    def vector(self) -> Vector:
        """All the scores."""

    def at(self, targets: Integers) -> Floats:
        return self.vector().at(targets)

    def add_to(self, totals: Floats, weight: float) -> None:
        """Add `weight` times each target's score to its total."""
        nodes, scores = self.vector()
        totals[nodes] += weight * scores

    def top(self, k: int, allowed: Mask | None = None) -> Ranked:
        """The k best allowed targets, best first."""
        return cut(self.vector(), k, allowed)

    def best(self, k: int, wanted: Filter) -> list[tuple[int, float]]:
        """The k best targets that pass the filter, each with its score."""
        nodes, scores = self.top(k + len(wanted.excluded), wanted.allowed)
        ranked = zip(nodes.tolist(), scores.tolist(), strict=True)
        return [pair for pair in ranked if pair[0] not in wanted.excluded][:k]


class ComputedRow(ScoreRow):
    def __init__(self, scores: Vector) -> None:
        self._scores = scores

    def vector(self) -> Vector:
        return self._scores


class SumRow(ScoreRow):
    """A sum of rows with positive weights. Its top k is exact."""

    def __init__(self, parts: Iterable[tuple[ScoreRow, float]], size: int) -> None:
        self._size = size
        self._parts: list[tuple[ScoreRow, float]] = []
        for row, weight in parts:
            inner = row._parts if isinstance(row, SumRow) else [(row, 1.0)]
            self._parts += [(part, weight * own) for part, own in inner]

    def vector(self) -> Vector:
        return Vector.from_dense(self._totals())

    def at(self, targets: Integers) -> Floats:
        return sum((weight * row.at(targets) for row, weight in self._parts), np.zeros(len(targets)))

    def top(self, k: int, allowed: Mask | None = None) -> Ranked:
        if self._size > FEW_TARGETS and (found := self._by_threshold(k, allowed)):
            return found
        totals = self._totals()
        if allowed is not None:
            totals *= allowed
        nodes = contenders(totals, k)
        return cut(Vector(nodes, totals[nodes]), k, None)

    def _totals(self) -> Floats:
        totals = np.zeros(self._size)
        for row, weight in self._parts:
            row.add_to(totals, weight)
        return totals

    def _by_threshold(self, k: int, allowed: Mask | None) -> Ranked | None:
        """Fagin's threshold algorithm: a node in no part's top scores at most the weighted sum of their last scores."""
        parts = [(row, weight) for row, weight in self._parts if row.prunes]
        if not parts:
            return None
        rest = [row.vector().times(weight) for row, weight in self._parts if not row.prunes]
        merged = SumRow([*parts, (ComputedRow(Vector.total(rest, self._size)), 1.0)], self._size)
        for depth in (k + extra for extra in DEPTHS):
            tops = [(row.top(depth, allowed), weight) for row, weight in merged._parts]
            unseen = [weight * top.scores[-1] for top, weight in tops if len(top.scores) == depth]
            seen = np.unique(np.concatenate([top.nodes for top, _ in tops]))
            result = cut(Vector(seen, merged.at(seen)), k, None)
            # With one part left, the nodes that it has not listed keep their places behind those that it has.
            if len(unseen) < 2 or result.scores[-1] * SAFE_MARGIN > sum(unseen):
                return result
        return None


class Scorer(ABC):
    """Scores the nodes of one type against those of another. It holds only arrays, so it can travel to a worker."""

    # Whether a top k costs much less than all the scores.
    prunes = False

    @abstractmethod
    def scores(self, source: int) -> Vector:
        """One node's score with every target."""

    def row(self, source: Source) -> ScoreRow:
        if source.outsider:
            refuse_outsider(source.outsider)
        each = [self.scores(member).times(1 / len(source.members)) for member in source.members]
        size = max(vector.nodes.max(initial=0) for vector in each)
        return ComputedRow(each[0] if len(each) == 1 else Vector.total(each, size))

    def best_of_node(self, node: int, k: int, excluded: int) -> tuple[list[int], list[float]]:
        """One node's k best targets, and their scores. One may be `excluded`, and -1 is none."""
        nodes, scores = self.row(Source([node])).top(k + 1)
        return nodes[nodes != excluded][:k].tolist(), scores[nodes != excluded][:k].tolist()

    def top_of_each(self, sources: Integers, k: int, allowed: Mask | None = None) -> Top:
        return Top.of([self.row(Source([source])).top(k, allowed) for source in sources.tolist()])


class RowScorer(Scorer):
    """A scorer that makes its own rows."""

    @abstractmethod
    def row(self, source: Source) -> ScoreRow: ...

    def scores(self, source: int) -> Vector:
        return self.row(Source([source])).vector()


@dataclass(frozen=True)
class Mix(RowScorer):
    """A sum of scorers with positive weights, for `size` targets."""

    parts: Sequence[tuple[Scorer, float]]
    size: int

    def row(self, source: Source) -> ScoreRow:
        return SumRow([(scorer.row(source), weight) for scorer, weight in self.parts], self.size)
