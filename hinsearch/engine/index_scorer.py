"""Scoring along a path whose halves are built, over an index. Importing this imports numba, so do it late."""

from dataclasses import dataclass

import numpy as np

from hinsearch.engine import pruning
from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.factors import Normaliser
from hinsearch.engine.index import Index, index_of
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.order import Ranked, Top
from hinsearch.engine.path_scorer import PairRow, PairScorer
from hinsearch.engine.query import Query
from hinsearch.engine.scorer import ScoreRow
from hinsearch.engine.sparse import CSR, Vector

ALLOW_ALL = np.frombuffer(b"", bool)


@dataclass(frozen=True)
class IndexScorer(PairScorer):
    """Finds the top k in a compiled search that skips the blocks which cannot matter."""

    source_squares: Floats
    index: Index

    prunes = True

    @staticmethod
    def over(sources: Matrix, targets: Matrix, normaliser: Normaliser) -> "IndexScorer":
        pairs = PairScorer.of(sources, targets, normaliser, compiled=True)
        return IndexScorer(**vars(pairs), source_squares=sources.squared_norms(), index=index_of(targets, normaliser))

    def search(self, query: Query) -> ScoreRow:
        return IndexRow(self, query)

    def top_of_each(self, sources: Integers, k: int, allowed: Mask | None = None) -> Top:
        terms = self.normaliser.source_term(self.source_squares[sources])
        return Top(*_search(self, self.to_middle[0].take(sources), terms, k, allowed))


class IndexRow(PairRow):
    _scorer: IndexScorer

    prunes = True

    def vector(self) -> Vector:
        totals = np.zeros(self._scorer.size)
        self.add_to(totals, 1.0)
        return Vector.from_dense(totals)

    def add_to(self, totals: Floats, weight: float) -> None:
        index, row, scratch = self._scorer.index, self._row, pruning.per_thread.scratch
        pruning.add_scores(index, row.indices, row.data, self._term, float(weight), totals, scratch)

    def top(self, k: int, allowed: Mask | None = None) -> Ranked:
        _, nodes, scores = _search(self._scorer, self._row, np.array([self._term]), k, allowed)
        return Ranked(nodes, scores)


def _search(
    scorer: IndexScorer, queries: CSR, terms: Floats, k: int, allowed: Mask | None
) -> tuple[Integers, Integers, Floats]:
    allowed = ALLOW_ALL if allowed is None else allowed
    return pruning.search(scorer.index, queries, terms, min(k, scorer.size), allowed, pruning.per_thread.scratch)
