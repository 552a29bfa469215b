"""What an expert would write with each peer: factors and norms precomputed, one row product, and a partial sort."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import matmul
from pathlib import Path
from typing import NamedTuple

import graphblas
import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

MEASURES = ("pathsim", "hetesim", "pcrw", "count", "tfidf")

Ranked = list[tuple[str, float]]


class Factors(NamedTuple):
    """Sources by the middle, the middle by targets, and for PathSim the diagonal of their product."""

    left: sparse.csr_array
    right: sparse.csr_array
    diagonal: np.ndarray | None = None


@dataclass
class PlainGraph:
    """A store, read with plain SQL. Types go by their first letters, and one relation joins any two."""

    types: dict[str, str]
    ids: dict[str, list[str]]
    names: dict[str, list[str]]
    steps: dict[str, sparse.csr_array]

    @staticmethod
    def read(store: Path) -> "PlainGraph":
        graph = PlainGraph({}, {}, {}, {})
        with closing(sqlite3.connect(store)) as sql:
            for (kind,) in sql.execute("SELECT name FROM hin_types").fetchall():
                rows = sql.execute(f"SELECT id, coalesce(name, id) FROM node_{kind} ORDER BY _key")
                graph.types[letter := kind[0].upper()] = kind
                graph.ids[letter], graph.names[letter] = map(list, zip(*rows, strict=True))
            relations = "SELECT name, upper(substr(source, 1, 1) || substr(target, 1, 1)), weighted FROM hin_relations"
            for name, ends, weighted in sql.execute(relations).fetchall():
                query = f'SELECT source - 1, target - 1, {"weight" if weighted else 1} FROM "edge_{name}"'
                edges = np.fromiter(sql.execute(query), "i4, i4, f8")
                shape = tuple(len(graph.ids[end]) for end in ends)
                matrix = sparse.csr_array((edges["f2"], (edges["f0"], edges["f1"])), shape=shape)
                if ends[0] == ends[1]:
                    matrix = matrix.maximum(matrix.T)
                graph.steps |= {ends: matrix, ends[::-1]: matrix.T.tocsr()}
        return graph

    def key(self, letter: str, node: int) -> str:
        return f"{self.types[letter]}:{self.ids[letter][node]}"

    def sources(self, path: str, kind: str, count: int, seed: int) -> np.ndarray:
        """Typical nodes are drawn from all that can start the path, and hubs from the thousandth with most edges."""
        edges = np.diff(self.steps[path[:2]].indptr)
        most = np.argsort(-edges, kind="stable")[: max(100, len(edges) // 1000)]
        pool = np.flatnonzero(edges) if kind == "typical" else most
        return np.random.default_rng(seed).choice(pool, min(count, len(pool)), replace=False)

    def chain(self, path: str) -> list[sparse.csr_array]:
        return [self.steps[start + end] for start, end in pairwise(path)]

    def factors(self, path: str, measure: str) -> Factors:
        chain = self.chain(path)
        if measure == "pathsim":
            half = product(chain[: len(chain) // 2])
            return Factors(half, half.T.tocsr(), half.power(2).sum(axis=1))
        if measure == "tfidf":
            return self._tfidf(path)
        if measure == "hetesim":
            return self._hetesim(path)
        return _cheapest_cut(chain if measure == "count" else walks(chain))

    def _hetesim(self, path: str) -> Factors:
        half = (len(path) - 1) // 2
        left, right = (product(walks(self.chain(way[: half + 1]))) for way in (path, path[::-1]))
        if len(path) % 2:
            return Factors(_unit(left), _unit(right).T.tocsr())
        # The walks meet on the middle step's edges. Those need no columns, as each belongs to one node at either end.
        roots = self.steps[path[half : half + 2]].sqrt()
        onto, back = walks([roots, roots.T.tocsr()])
        left, right = (
            sparse.diags_array(1 / np.maximum(np.sqrt(side.power(2) @ step.power(2).sum(axis=1)), 1e-300)) @ side
            for side, step in ((left, onto), (right, back))
        )
        return _cheapest_cut([left, onto.multiply(back.T).tocsr(), right.T.tocsr()])

    def _tfidf(self, path: str) -> Factors:
        half = (len(path) - 1) // 2
        middle = half if len(path) % 2 or path[half + 1] == path[half - 1] else half + 1
        left, right = product(self.chain(path[: middle + 1])), product(self.chain(path[middle:][::-1]))
        holders = np.bincount(right.indices, minlength=right.shape[1])
        rarity = sparse.diags_array(np.log((1 + np.count_nonzero(np.diff(right.indptr))) / np.maximum(holders, 1)))
        return Factors(_unit(left.log1p() @ rarity), _unit(right.log1p() @ rarity).T.tocsr())


def measures_of(path: str) -> list[str]:
    return [measure for measure in MEASURES if measure != "pathsim" or (path == path[::-1] and len(path) % 2)]


def product(chain: list[sparse.csr_array]) -> sparse.csr_array:
    return sparse.csr_array(reduce(matmul, chain))


def walks(chain: list[sparse.csr_array]) -> list[sparse.csr_array]:
    return [sparse.csr_array(normalize(step, "l1")) for step in chain]


def _unit(rows: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(normalize(rows))


def _cheapest_cut(chain: list[sparse.csr_array]) -> Factors:
    """Of the cuts into halves of one or two steps, the one whose rows take the fewest multiplications."""
    cuts = [cut for cut in range(1, len(chain)) if max(cut, len(chain) - cut) <= 2]
    choices = [Factors(product(chain[:cut]), product(chain[cut:])) for cut in cuts]
    return min(choices, key=lambda each: np.diff(each.right.indptr)[each.left.indices].sum())


class Scipy:
    def __init__(self, names: list[str], factors: Factors, same_type: bool) -> None:
        self.names = names
        self.left, self.right, self.diagonal = factors
        self.same_type = same_type

    def row(self, source: int) -> tuple[np.ndarray, np.ndarray]:
        row = self.left[source : source + 1] @ self.right
        return row.indices, row.data

    def top(self, source: int, k: int) -> Ranked:
        others, scores = self.row(source)
        if self.diagonal is not None:
            scores = 2 * scores / (self.diagonal[source] + self.diagonal[others])
        best = np.argpartition(-scores, k)[: k + 1] if len(scores) > k + 1 else np.arange(len(scores))
        best = best[np.argsort(-scores[best])]
        pairs = zip(others[best].tolist(), scores[best].tolist(), strict=True)
        return [(self.names[other], score) for other, score in pairs if other != source or not self.same_type][:k]


class GraphBlas(Scipy):
    def __init__(self, names: list[str], factors: Factors, same_type: bool) -> None:
        graphblas.ss.config["nthreads"] = 1
        left, right = map(graphblas.io.from_scipy_sparse, factors[:2])
        super().__init__(names, Factors(left, right, factors.diagonal), same_type)

    def row(self, source: int) -> tuple[np.ndarray, np.ndarray]:
        others, scores = self.left[source, :].new().vxm(self.right).new().to_coo(sort=False)
        return others.view(np.int64), scores
