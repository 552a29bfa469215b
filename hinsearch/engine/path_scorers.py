"""Three ways to score along one path, with identical results. The planner chooses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, Mask, children, spans
from hinsearch.engine.factors import Normaliser
from hinsearch.engine.index import Index, Segments
from hinsearch.engine.order import Top
from hinsearch.engine.scorer import Scorer
from hinsearch.engine.sparse import CSR, Vector

LONG_FEATURE = 1000
ALLOW_ALL = np.frombuffer(b"", bool)


@dataclass(frozen=True)
class StepScorer(Scorer):
    """Carries one vector along the path, so it needs no more memory than the steps themselves."""

    to_middle: Sequence[CSR]
    from_middle: Sequence[CSR]
    target_squares: Floats | None
    normaliser: Normaliser

    def scores(self, source: int) -> Vector:
        middle = _carry(Vector.unit(source), self.to_middle)
        dots = _carry(middle, self.from_middle)
        if self.target_squares is None:
            return dots
        term = self.normaliser.source_term(middle.values @ middle.values)
        return Vector(dots.nodes, self.normaliser.scores(dots.values, term, self.target_squares[dots.nodes]))


def _carry(vector: Vector, steps: Sequence[CSR]) -> Vector:
    return reduce(lambda carried, step: step.spread(carried), steps, vector)


@dataclass(frozen=True)
class IndexScorer(Scorer):
    """Reads all the index's entries for the source's features, in numpy."""

    sources: CSR
    source_terms: Floats
    targets: CSR
    target_squares: Floats
    index: Index
    normaliser: Normaliser

    def scores(self, source: int) -> Vector:
        (groups, blocks, segments, entries), query = self.index, self.sources.row(source)
        sums, starts = np.zeros(len(groups.terms)), segments.entry_starts
        for own, read, weights in _runs(segments, query):
            met = np.repeat(blocks.group_starts[segments.blocks[own]], starts[1:][own] - starts[own])
            np.add.at(sums, met + entries.offsets[read], weights * entries.values[read])
        dots = Vector.from_dense(sums)
        members, per_group = children(groups.member_starts, dots.nodes)
        scores = np.repeat(dots.values / (self.source_terms[source] + groups.terms[dots.nodes]), per_group)
        return Vector.summed(groups.members[members], scores, self.targets.height)

    def at(self, source: int, targets: Integers) -> Floats:
        return self.normaliser.scores(
            self._dots(source, targets), self.source_terms[source], self.target_squares[targets]
        )

    def _dots(self, source: int, targets: Integers) -> Floats:
        return self.targets.dots(targets, self.sources.row(source))


def _runs(segments: Segments, query: Vector) -> Iterator[tuple[Any, Any, Any]]:
    """The query's segments, their entries and the entries' weights: as slices where features are long, else at once."""
    firsts, ends = segments.feature_starts[query.nodes], segments.feature_starts[query.nodes + 1]
    starts, lengths = segments.entry_starts[firsts], segments.entry_starts[ends] - segments.entry_starts[firsts]
    if lengths.sum() <= LONG_FEATURE * len(lengths):
        yield spans(firsts, ends - firsts), spans(starts, lengths), np.repeat(query.values, lengths)
        return
    for first, end, start, length, weight in zip(firsts, ends, starts, lengths, query.values, strict=True):
        yield slice(first, end), slice(start, start + length), weight


@cache
def _pruning() -> ModuleType:
    # An import statement would cost each query a microsecond.
    return import_module("hinsearch.engine.pruning")


class PruningScorer(IndexScorer):
    """Finds the top k in a compiled search that skips the blocks which cannot matter."""

    prunes = True

    def top(self, source: int, k: int, allowed: Mask | None = None) -> Top:
        return self.top_of_each(np.array([source]), k, allowed)

    def top_of_each(self, sources: Integers, k: int, allowed: Mask | None = None) -> Top:
        k, allowed, pruning = (
            min(k, len(self.index.groups.members)),
            ALLOW_ALL if allowed is None else allowed,
            _pruning(),
        )
        room = pruning.scratch.room
        return Top._make(pruning.search(self.index, self.sources, self.source_terms, sources, k, allowed, room))

    def add_scores(self, source: int, weight: float, totals: Floats) -> None:
        pruning = _pruning()
        term, room = self.source_terms[source], pruning.scratch.room
        pruning.add_scores(self.index, *self.sources.row(source), term, float(weight), totals, room)

    def _dots(self, source: int, targets: Integers) -> Floats:
        from hinsearch.engine.kernels import dots

        return dots(self.sources, self.targets, np.full(len(targets), source), targets.astype(np.int64, copy=False))
