"""The scores that learned rankings are made of, beyond those of the measures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hinsearch.engine.arrays import Floats, Integers, inverse
from hinsearch.engine.cache import Arrays, cache_key
from hinsearch.engine.factors import Normaliser
from hinsearch.engine.matrix import Matrix, scale_rows
from hinsearch.engine.path_scorer import PairScorer
from hinsearch.engine.query import Source
from hinsearch.engine.scorer import ComputedRow, RowScorer, Scorer, ScoreRow
from hinsearch.engine.sparse import Stepper, Vector, carry
from hinsearch.model.metapath import Metapath
from hinsearch.search.routes import LEARNED, Waypoint
from hinsearch.store.vectors import Vectors
from hinsearch.support.progress import working

POWER_ITERATIONS = 3

# The rows that one source has so far, so that scorers can share their first steps.
Rows = dict[int, ScoreRow]


class Feature(NamedTuple):
    """A feature that is not `searched` only scores the candidates that the others found."""

    scorer: Scorer
    path: Metapath | None
    searched: bool = True
    waypoint: Waypoint | None = None
    measure: str = LEARNED

    @property
    def from_query(self) -> bool:
        """Whether it follows a path from the query, and not from the examples."""
        return self.path is not None and not isinstance(self.scorer, Constant)


def row_of(scorer: Scorer, source: Source, rows: Rows) -> ScoreRow:
    if id(scorer) not in rows:
        own = scorer.after(row_of(scorer.inner, source, rows)) if isinstance(scorer, Derived) else scorer.row(source)
        rows[id(scorer)] = own
    return rows[id(scorer)]


@dataclass(frozen=True)
class Derived(RowScorer):
    """A score that is made from the row of another."""

    inner: Scorer

    def after(self, row: ScoreRow) -> ScoreRow:
        raise NotImplementedError

    def row(self, source: Source) -> ScoreRow:
        return self.after(self.inner.row(source))


@dataclass(frozen=True)
class Onward(Derived):
    """The scores, carried along further steps."""

    steps: Sequence[Stepper]
    compiled: bool

    def after(self, row: ScoreRow) -> ScoreRow:
        return ComputedRow(carry(row.vector(), self.steps, self.compiled))


@dataclass(frozen=True)
class Closest(Derived):
    """Only the best scores, raised to a power, so that a few close nodes outweigh many that are loosely related."""

    count: int
    power: float

    def after(self, row: ScoreRow) -> ScoreRow:
        nodes, scores = row.top(self.count)
        order = np.argsort(nodes)
        return ComputedRow(Vector(nodes[order], scores[order] ** self.power))


@dataclass(frozen=True)
class Alike(Derived):
    """Each node's mean similarity to the best `count` of the nodes that the inner scorer reaches."""

    similarity: Scorer
    count: int

    def after(self, row: ScoreRow) -> ScoreRow:
        members = row.top(self.count).nodes.tolist()
        return self.similarity.row(Source(members)) if members else ComputedRow(Vector.zero())


@dataclass(frozen=True)
class Constant(Scorer):
    """The same scores for every source."""

    constant: ScoreRow

    def scores(self, source: int) -> Vector:
        return self.constant.vector()

    def row(self, source: Source) -> ScoreRow:
        return self.constant


class DenseRow(ScoreRow):
    """The products of one vector with those of the targets. A negative one counts as zero."""

    def __init__(self, query: NDArray[Any], targets: Vectors) -> None:
        self._query = query
        self._targets = targets

    def vector(self) -> Vector:
        return Vector.from_dense(self.at(np.arange(len(self._targets))))

    def at(self, targets: Integers) -> Floats:
        return np.maximum(self._targets[targets, : len(self._query)] @ self._query, 0)


@dataclass(frozen=True)
class LowRankCosine(RowScorer):
    """The cosine of two nodes in the few directions that explain most of their vectors along some paths.

    It finds nodes of one field, even where they have no word or neighbour in common.
    """

    paths: Sequence[PairScorer]
    # A unit vector for each node, and each path's part of the directions.
    points: Vectors
    directions: Sequence[Vectors]

    @staticmethod
    def of(matrices: Sequence[Matrix], rank: int) -> "LowRankCosine":
        def build() -> Arrays:
            from scipy.sparse import hstack

            units = [scale_rows(matrix.scipy(), inverse(np.sqrt(matrix.squared_norms()))) for matrix in matrices]
            joined = hstack(units, format="csr", dtype=np.float32)
            directions = _directions(joined, rank)
            return {"points": _unit(joined @ directions), "directions": directions}

        arrays = matrices[0].cache.arrays(
            cache_key("low-rank cosine", rank, [matrix.key for matrix in matrices]), build
        )
        ends = np.cumsum([matrix.rows.width for matrix in matrices])
        paths = [PairScorer.of(matrix, matrix, Normaliser.COSINE, False) for matrix in matrices]
        return LowRankCosine(paths, arrays["points"], np.split(arrays["directions"], ends[:-1]))

    def row(self, source: Source) -> ScoreRow:
        if not source.outsider:
            return DenseRow(self.points[list(source.members)].mean(axis=0, dtype=np.float64), self.points)
        point = np.zeros(self.points.shape[1])
        for path, directions in zip(self.paths, self.directions, strict=True):
            nodes, values = path.outside_row(source.outsider)
            point += _unit(values) @ directions[nodes]
        return DenseRow(_unit(point), self.points)


@dataclass(frozen=True)
class LowRankLinks(Derived):
    """A source's links, projected on the first `rank` directions of all links and back: the links that it should have.

    This is the ideal low-pass filter of Shen et al., "How Powerful is Graph Convolution for Recommendation?", 2021.
    """

    directions: Vectors
    rank: int

    @staticmethod
    def of(links: Scorer, matrix: Matrix, ranks: Sequence[int]) -> "list[LowRankLinks]":
        key = cache_key("low-rank links", max(ranks), matrix.key)
        directions = matrix.cache.array(key, lambda: _directions(matrix.scipy().astype(np.float32), max(ranks)))
        return [LowRankLinks(links, directions, rank) for rank in ranks]

    def after(self, row: ScoreRow) -> ScoreRow:
        nodes, values = row.vector()
        return DenseRow(values.astype(np.float32) @ self.directions[nodes, : self.rank], self.directions)


@working("Finding the main directions")
def _directions(matrix: Any, rank: int) -> Vectors:
    """The first right singular vectors, as columns."""
    from sklearn.utils.extmath import randomized_svd

    # Empty rows, and columns that no two rows share, cost time and give no direction.
    shared = np.flatnonzero(np.bincount(matrix.indices, minlength=matrix.shape[1]) > 1)
    core = matrix[np.flatnonzero(np.diff(matrix.indptr))][:, shared]
    directions = np.zeros((matrix.shape[1], rank), np.float32)
    if core.nnz:
        found = randomized_svd(core, rank, n_iter=POWER_ITERATIONS, random_state=0)[2]
        directions[shared, : len(found)] = found.T
    return directions


def _unit(vectors: Any) -> Any:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.finfo(np.float32).tiny)
