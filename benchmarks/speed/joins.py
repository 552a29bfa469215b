"""HeteSim joins through `graph.join`, beside sparse_dot_topn on as many threads."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

import hinsearch
from benchmarks.speed.peers import Bibliography
from benchmarks.timing import duration, timed

HEADER = ["Path", "Authors", "Threads", "hinsearch", "sparse_dot_topn", "Peer / hinsearch"]
SOURCES = {"APVPA": 40_000, "APTPA": 4_000}
K = 10


def rows(store: Path, seed: int) -> Iterator[list[object]]:
    graph, threads = Bibliography.read(store), os.cpu_count()
    with hinsearch.open(store) as ours:
        for path, count in SOURCES.items():
            left, right, _ = graph.factors(path, "hetesim")
            left, right = sparse.csr_matrix(left), sparse.csr_matrix(right)
            authors = graph.authors("typical", count, seed)
            nodes = [f"author:{graph.ids[author]}" for author in authors]
            ours.join(path, measure="hetesim", nodes=nodes[:100])
            our_seconds, pairs = timed(ours.join, path, measure="hetesim", k=K, nodes=nodes, threads=threads)
            seconds, top = timed(sp_matmul_topn, left[authors], right, K + 1, sort=True, n_threads=threads)
            # Each row's best is 1: the author itself, or an equal.
            np.testing.assert_allclose(
                pairs.arrow["score"], np.delete(top.data, top.indptr[:-1][np.diff(top.indptr) > 0])
            )
            ratio = f"{seconds / our_seconds:.1f}×"
            yield [path, f"{len(nodes):,}", threads, duration(our_seconds), duration(seconds), ratio]
