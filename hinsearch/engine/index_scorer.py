"""Scoring along a path whose halves are built, over an index. Importing this imports numba, so do it late."""

import threading
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from hinsearch.engine import pruning
from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.cache import cache_key
from hinsearch.engine.factors import Normaliser
from hinsearch.engine.index import Index, index_of
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.order import Ranked, Top
from hinsearch.engine.path_scorer import PairRow, PairScorer
from hinsearch.engine.query import Query
from hinsearch.engine.scorer import ScoreRow
from hinsearch.engine.sparse import CSR, Vector
from hinsearch.support.jit import compiled_for

ALLOW_ALL = np.empty(0, bool)
ONLY_ROW = np.zeros(1, np.int64)
# A node's results are written to arrays that its thread keeps, unless there are more than this.
FEW_RESULTS = 1000


@dataclass(frozen=True)
class IndexScorer(PairScorer):
    """Finds the top k in a compiled search that skips the blocks which cannot matter."""

    sources: CSR
    source_terms: Floats
    index: Index

    prunes = True

    @staticmethod
    def over(sources: Matrix, targets: Matrix, normaliser: Normaliser) -> "IndexScorer":
        pairs = PairScorer.of(sources, targets, normaliser, compiled=True)
        key = cache_key("source terms", normaliser.name, sources.key)
        terms = sources.cache.array(key, lambda: normaliser.source_term(sources.squared_norms()))
        return IndexScorer(**vars(pairs), sources=sources.rows, source_terms=terms, index=index_of(targets, normaliser))

    @cached_property
    def searcher(self) -> "Searcher":
        return Searcher(self.index, self.sources, self.source_terms)

    def search(self, query: Query) -> ScoreRow:
        return IndexRow(self, query)

    def best_of_node(self, node: int, k: int, excluded: int) -> tuple[list[int], list[float]]:
        if k >= FEW_RESULTS:
            return super().best_of_node(node, k, excluded)
        searcher = self.searcher
        searcher.row[0], top = node, searcher.few
        count = searcher.search(self.sources, self.source_terms, searcher.row, k + (excluded >= 0), ALLOW_ALL, top)
        nodes, scores = top.nodes[:count].tolist(), top.scores[:count].tolist()
        if excluded in nodes:
            del scores[nodes.index(excluded)]
            nodes.remove(excluded)
        return nodes[:k], scores[:k]

    def top_of_each(self, sources: Integers, k: int, allowed: Mask | None = None) -> Top:
        return self.top_of_rows(self.sources, self.source_terms, np.array(sources, np.int64), k, allowed)

    def top_of_rows(self, queries: CSR, terms: Floats, rows: Integers, k: int, allowed: Mask | None) -> Top:
        k = max(1, min(k, self.size))
        top = _room(len(rows), k)
        allowed = ALLOW_ALL if allowed is None else np.ascontiguousarray(allowed, bool)
        count = self.searcher.search(queries, terms, rows, k, allowed, top)
        return Top(top.counts, top.nodes[:count], top.scores[:count])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "searcher"}


class Searcher(threading.local):
    """The compiled search of one index, with memory of its own for each thread."""

    def __init__(self, index: Index, queries: CSR, terms: Floats) -> None:
        self.scratch = pruning.Scratch.of(index)
        self.row = ONLY_ROW.copy()
        self.few = _room(1, FEW_RESULTS)
        self._index = index
        self._example = index, self.scratch, queries, terms, self.row, 1, ALLOW_ALL, self.few

    @cached_property
    def search(self) -> Any:
        return partial(compiled_for(pruning.search, *self._example), self._index, self.scratch)

    @cached_property
    def add_scores(self) -> Any:
        example = self._index, self.scratch, np.empty(0, np.int32), np.empty(0), 1.0, 1.0, np.empty(0)
        return partial(compiled_for(pruning.add_scores, *example), self._index, self.scratch)


class IndexRow(PairRow):
    _scorer: IndexScorer

    prunes = True

    def vector(self) -> Vector:
        totals = np.zeros(self._scorer.size)
        self.add_to(totals, 1.0)
        return Vector.from_dense(totals)

    def add_to(self, totals: Floats, weight: float) -> None:
        self._scorer.searcher.add_scores(self._row.indices, self._row.data, self._term, weight, totals)

    def top(self, k: int, allowed: Mask | None = None) -> Ranked:
        _, nodes, scores = self._scorer.top_of_rows(self._row, np.array([self._term], float), ONLY_ROW, k, allowed)
        return Ranked(nodes, scores)


def _room(sources: int, k: int) -> Top:
    return Top(np.empty(sources, np.int64), np.empty(sources * k, np.int64), np.empty(sources * k))
