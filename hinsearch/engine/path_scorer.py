"""Scoring along one path. `index_scorer.py` has the other way, which gives identical results."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, Mask, inverse, reduce_rows
from hinsearch.engine.cache import Memo
from hinsearch.engine.factors import Normaliser
from hinsearch.engine.matrix import Matrix, OutsideRow, refuse_outsider
from hinsearch.engine.order import Top
from hinsearch.engine.query import Query, Source
from hinsearch.engine.scorer import ComputedRow, RowScorer, ScoreRow, SumRow
from hinsearch.engine.sparse import CSR, Stepper, Vector, carry


@dataclass(frozen=True)
class PathScorer(RowScorer):
    """Turns a source into a query in the middle of the path, and compares that with each of `size` targets."""

    to_middle: Sequence[Stepper]
    outside_row: OutsideRow
    normaliser: Normaliser
    size: int
    compiled: bool

    @abstractmethod
    def search(self, query: Query) -> ScoreRow: ...

    def row(self, source: Source) -> ScoreRow:
        if source.outsider:
            return self.search(self._query(self.outside_row(source.outsider)))
        first, *rest = self.to_middle
        if len(source.members) == 1:
            return self.search(self._query(first.row(source.members[0])))
        share = 1 / len(source.members)
        if self.normaliser is Normaliser.DICE:
            return SumRow(
                [(self.search(self._query(first.row(member))), share) for member in source.members], self.size
            )
        # The targets add no term to the normaliser, so the members' queries add up to one.
        rows = first.take(np.array(source.members))
        if rest:
            rows = CSR.of([carry(rows.row(row), rest, self.compiled) for row in range(rows.height)], rest[-1].width)
        terms = self.normaliser.source_term(rows.squared_norms())
        weights = rows.data * np.repeat(share * inverse(terms), np.diff(rows.indptr))
        return self.search(Query(Vector.summed(rows.indices, weights, rows.width), 1.0))

    def _query(self, first_step: Vector) -> Query:
        vector = carry(first_step, self.to_middle[1:], self.compiled)
        return Query(vector, self.normaliser.source_term(vector.values.dot(vector.values)))

    def __getstate__(self) -> dict[str, Any]:
        """A worker has no store, and joins only the nodes that are in it."""
        return vars(self) | {"outside_row": refuse_outsider}


class Upgrading(RowScorer):
    """Answers a few queries with a scorer that needs little preparation, and then builds a quicker one."""

    prunes = True

    def __init__(self, first: PathScorer, build: Callable[[], Any], queries: int) -> None:
        self._first = first
        self._build = build
        self._queries_left: float = queries
        self._built = Memo(1)

    def row(self, source: Source) -> ScoreRow:
        return self._scorer_for(1).row(source)

    def search(self, query: Query) -> ScoreRow:
        return self._scorer_for(1).search(query)

    def best_of_node(self, node: int, k: int, excluded: int) -> tuple[list[int], list[float]]:
        return self._scorer_for(1).best_of_node(node, k, excluded)

    def top_of_each(self, sources: Integers, k: int, allowed: Mask | None = None) -> Top:
        return self._scorer_for(len(sources)).top_of_each(sources, k, allowed)

    def _scorer_for(self, queries: float) -> PathScorer:
        self._queries_left -= queries
        return self._first if self._queries_left >= 0 else self._built.built("scorer", self._build)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker has no store to build from."""
        return copy, (self._scorer_for(np.inf),)


@dataclass(frozen=True)
class StepScorer(PathScorer):
    """Carries one vector along the path, so it needs no more memory than the steps themselves."""

    from_middle: Sequence[Stepper]
    target_squares: Floats | None

    def search(self, query: Query) -> ScoreRow:
        dots = carry(query.vector, self.from_middle, self.compiled)
        if self.target_squares is None:
            return ComputedRow(dots)
        scores = self.normaliser.scores(dots.values, query.term, self.target_squares[dots.nodes])
        return ComputedRow(Vector(dots.nodes, scores))


@dataclass(frozen=True)
class PairScorer(PathScorer):
    """Compares a query with the rows of some chosen targets. It needs no index."""

    targets: CSR
    target_squares: Floats

    @staticmethod
    def of(sources: Matrix, targets: Matrix, normaliser: Normaliser, compiled: bool) -> "PairScorer":
        rows = targets.rows
        return PairScorer(
            [sources.rows], sources.outside_row, normaliser, rows.height, compiled, rows, targets.squared_norms()
        )

    def search(self, query: Query) -> ScoreRow:
        return PairRow(self, query)


class PairRow(ScoreRow):
    def __init__(self, scorer: PairScorer, query: Query) -> None:
        self._scorer = scorer
        self._row = query.vector.as_row(scorer.targets.width)
        self._term = query.term

    def vector(self) -> Vector:
        return Vector.from_dense(self.at(np.arange(self._scorer.size)))

    def at(self, targets: Integers) -> Floats:
        scorer = self._scorer
        if scorer.compiled:
            from hinsearch.engine import kernels

            dots = kernels.dots(self._row, scorer.targets, np.zeros(len(targets), np.int64), targets.astype(np.int64))
        else:
            rows = scorer.targets.take(targets)
            dots = reduce_rows(np.add, rows.data * self._row.row(0).at(rows.indices), rows.indptr)
        return scorer.normaliser.scores(dots, self._term, scorer.target_squares[targets])
