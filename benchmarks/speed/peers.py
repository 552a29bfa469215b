"""What an expert would write with each peer: factors and norms precomputed, one row product, and a partial sort."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from functools import reduce
from operator import matmul
from pathlib import Path

import duckdb
import graphblas
import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.preprocessing import normalize

HALVES = {"APVPA": ["writes", "published_in"], "APTPA": ["writes", "mentions"]}

Ranked = list[tuple[str, float]]


@dataclass
class Bibliography:
    """A store's authors and relations, read with plain SQL."""

    ids: list[str]
    names: list[str]
    matrices: dict[str, sparse.csr_array]

    @staticmethod
    def read(store: Path) -> "Bibliography":
        with closing(sqlite3.connect(store)) as sql:
            ids, names = zip(*sql.execute("SELECT id, coalesce(name, id) FROM node_author ORDER BY _key"), strict=True)
            matrices = {}
            for name, *ends in sql.execute("SELECT name, source, target FROM hin_relations").fetchall():
                shape = tuple(sql.execute(f"SELECT count(*) FROM node_{kind}").fetchone()[0] for kind in ends)
                edges = np.fromiter(sql.execute(f"SELECT source - 1, target - 1 FROM edge_{name}"), "i4, i4")
                matrices[name] = sparse.csr_array((np.ones(len(edges)), (edges["f0"], edges["f1"])), shape=shape)
        return Bibliography(list(ids), list(names), matrices)

    def authors(self, kind: str, count: int, seed: int) -> np.ndarray:
        """Typical authors are drawn from all who wrote, and prolific ones from the thousandth that wrote most."""
        papers = np.diff(self.matrices["writes"].indptr)
        most = np.argsort(-papers, kind="stable")[: max(100, len(papers) // 1000)]
        pool = np.flatnonzero(papers) if kind == "typical" else most
        return np.random.default_rng(seed).choice(pool, min(count, len(pool)), replace=False)

    def factors(self, path: str, measure: str) -> tuple[sparse.csr_array, sparse.csr_array, np.ndarray | None]:
        """Authors by the middle, the middle by authors, and for PathSim the diagonal of their product."""
        steps = [self.matrices[name] for name in HALVES[path]]
        if measure == "pathsim":
            half = reduce(matmul, steps)
            return half, half.T.tocsr(), half.power(2).sum(axis=1)
        left = sparse.csr_array(reduce(matmul, [normalize(step, "l1") for step in steps]))
        if measure == "hetesim":
            left = sparse.csr_array(normalize(left))
            return left, left.T.tocsr(), None
        return left, sparse.csr_array(reduce(matmul, [normalize(step.T, "l1") for step in steps[::-1]])), None


class Scipy:
    def __init__(self, graph: Bibliography, left, right, diagonal) -> None:
        self.names, self.left, self.right, self.diagonal = graph.names, left, right, diagonal

    def row(self, author: int) -> tuple[np.ndarray, np.ndarray]:
        row = self.left[author : author + 1] @ self.right
        return row.indices, row.data

    def top(self, author: int, k: int) -> Ranked:
        others, scores = self.row(author)
        if self.diagonal is not None:
            scores = 2 * scores / (self.diagonal[author] + self.diagonal[others])
        best = np.argpartition(-scores, k)[: k + 1] if len(scores) > k + 1 else np.arange(len(scores))
        best = best[np.argsort(-scores[best])]
        pairs = zip(others[best].tolist(), scores[best].tolist(), strict=True)
        return [(self.names[other], score) for other, score in pairs if other != author][:k]


class GraphBlas(Scipy):
    def __init__(self, graph: Bibliography, left, right, diagonal) -> None:
        graphblas.ss.config["nthreads"] = 1
        super().__init__(graph, *map(graphblas.io.from_scipy_sparse, (left, right)), diagonal)

    def row(self, author: int) -> tuple[np.ndarray, np.ndarray]:
        others, scores = self.left[author, :].new().vxm(self.right).new().to_coo(sort=False)
        return others.view(np.int64), scores


class DuckDb:
    def __init__(self, graph: Bibliography, left, right, diagonal) -> None:
        self.names, self.left, self.diagonal = graph.names, left, diagonal
        self.database, entries = duckdb.connect(config={"threads": 1}), right.tocoo()
        own = np.zeros(entries.nnz) if diagonal is None else diagonal[entries.col] / 2
        postings = pa.table({"middle": entries.row, "author": entries.col, "value": entries.data, "own": own})
        self.database.from_arrow(postings).create("postings")

    def top(self, author: int, k: int) -> Ranked:
        entries = slice(*self.left.indptr[author : author + 2])
        middles, weights = self.left.indices[entries].tolist(), self.left.data[entries].tolist()
        own = 1.0 if self.diagonal is None else float(self.diagonal[author] / 2)
        found = self.database.execute(
            "SELECT author, sum(value * weight) / (? + own) AS score FROM postings "
            "JOIN (SELECT unnest(?::INT[]) AS middle, unnest(?::DOUBLE[]) AS weight) USING (middle) "
            "WHERE author != ? GROUP BY author, own ORDER BY score DESC LIMIT ?",
            [own, middles, weights, author, k],
        )
        return [(self.names[other], score) for other, score in found.fetchall()]
