"""Scoring along a path whose halves are built, over an index. Importing this imports numba, so do it late."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from operator import matmul
from typing import Any

import numpy as np

from hinsearch.engine import pruning
from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.cache import cache_key
from hinsearch.engine.chains import Chain
from hinsearch.engine.factors import Normaliser
from hinsearch.engine.index import Index, Postings, index_of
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
# Their queries are held in memory together.
SOURCES_AT_ONCE = 200


@dataclass(frozen=True)
class IndexScorer(PairScorer):
    """Finds the top k in a compiled search that skips the blocks which cannot matter."""

    to_middle: Sequence[CSR]
    index: Index

    prunes = True

    @staticmethod
    def over(left: Chain, targets: Matrix, normaliser: Normaliser) -> "IndexScorer":
        sources = left[0]
        parts = vars(PairScorer.of(sources, targets, normaliser, compiled=True))
        parts = parts | {"to_middle": [matrix.rows for matrix in left], "index": index_of(targets, normaliser)}
        if len(left) > 1:
            return IndexScorer(**parts)
        key = cache_key("source terms", normaliser.name, sources.key)
        terms = sources.cache.array(key, lambda: normaliser.source_term(sources.squared_norms()))
        return ReadyScorer(**parts, source_terms=terms)

    @cached_property
    def searcher(self) -> "Searcher":
        return Searcher(self.index, self.targets, self.target_squares)

    def search(self, query: Query) -> ScoreRow:
        return IndexRow(self, query)

    def top_of_each(self, sources: Integers, k: int, allowed: Mask | None = None) -> Top:
        tops = []
        first, *rest = (step.scipy() for step in self.to_middle)
        for part in np.array_split(sources, 1 + len(sources) // SOURCES_AT_ONCE):
            rows = reduce(matmul, rest, first[part])
            queries = CSR(rows.indptr.astype(np.int32), rows.indices.astype(np.int32), rows.data, rows.shape[1])
            terms = self.normaliser.source_term(queries.squared_norms())
            tops.append(self.top_of_rows(queries, terms, np.arange(len(part)), k, allowed))
        return Top(*map(np.concatenate, zip(*tops, strict=True)))

    def top_of_rows(self, queries: CSR, terms: Floats, rows: Integers, k: int, allowed: Mask | None) -> Top:
        k = max(1, min(k, self.size))
        top = _room(len(rows), k)
        allowed = ALLOW_ALL if allowed is None else np.ascontiguousarray(allowed, bool)
        count = self.searcher.search(queries, terms, rows, k, allowed, top)
        return Top(top.counts, top.nodes[:count], top.scores[:count])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "searcher"}


@dataclass(frozen=True)
class ReadyScorer(IndexScorer):
    """The sources' half is built too, so each source's query is a row that lies ready."""

    source_terms: Floats

    def best_of_node(self, node: int, k: int, excluded: int) -> tuple[list[int], list[float]]:
        if k >= FEW_RESULTS:
            return super().best_of_node(node, k, excluded)
        searcher = self.searcher
        row, top = searcher.row, searcher.few
        row[0] = node
        count = searcher.search(self.to_middle[0], self.source_terms, row, k + (excluded >= 0), ALLOW_ALL, top)
        nodes, scores = top.nodes[:count].tolist(), top.scores[:count].tolist()
        if excluded in nodes:
            del scores[nodes.index(excluded)]
            nodes.remove(excluded)
        return nodes[:k], scores[:k]

    def top_of_each(self, sources: Integers, k: int, allowed: Mask | None = None) -> Top:
        return self.top_of_rows(self.to_middle[0], self.source_terms, np.array(sources, np.int64), k, allowed)


class Searcher(threading.local):
    """The compiled search of one index, with memory of its own for each thread."""

    def __init__(self, index: Index, targets: CSR, squares: Floats) -> None:
        self.scratch = pruning.Scratch.of(index)
        self.row = ONLY_ROW.copy()
        self.few = _room(1, FEW_RESULTS)
        self._index = index
        self._targets = targets
        self._squares = squares

    @cached_property
    def search(self) -> Any:
        offsets, values, coarse = self._index.entries
        index = self._index._replace(entries=Postings(offsets, coarse if len(coarse) else values, coarse))
        fixed = index, self._targets, self.scratch
        example = self._targets, self._squares, self.row, 1, ALLOW_ALL, self.few
        return partial(compiled_for(pruning.search, *fixed, *example), *fixed)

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
