"""Scoring along one path. `index_scorer.py` has the other way, which gives identical results."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hinsearch.engine.arrays import Floats
from hinsearch.engine.factors import Normaliser
from hinsearch.engine.matrix import OutsideRow, refuse_outsider
from hinsearch.engine.query import Query, Source
from hinsearch.engine.scorer import ComputedRow, RowScorer, ScoreRow, SumRow
from hinsearch.engine.sparse import Stepper, Vector, carry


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
        queries = [self._query(self.to_middle[0].row(member)) for member in source.members]
        if len(queries) == 1:
            return self.search(queries[0])
        if self.normaliser is Normaliser.DICE:
            return SumRow([(self.search(query), 1 / len(queries)) for query in queries], self.size)
        return self.search(Query.mean(queries, self.to_middle[-1].width))

    def _query(self, first_step: Vector) -> Query:
        vector = carry(first_step, self.to_middle[1:], self.compiled)
        return Query(vector, self.normaliser.source_term(vector.values.dot(vector.values)))

    def __getstate__(self) -> dict[str, Any]:
        """A worker has no store, and joins only the nodes that are in it."""
        return vars(self) | {"outside_row": refuse_outsider}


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
