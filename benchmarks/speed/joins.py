"""Joins through `graph.join`, beside sparse_dot_topn and implicit on as many threads."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn
from threadpoolctl import threadpool_limits

import hinsearch
from benchmarks.speed.peers import PlainGraph
from benchmarks.timing import duration, timed
from hinsearch.support.threads import cores

# The peer multiplies and cuts, so it cannot divide as PathSim does.
MEASURES = ["hetesim", "pcrw", "count", "tfidf"]
HEADER = ["Graph", "Path", "Sources", "hinsearch", *MEASURES]
MIN_PEER_SECONDS = 0.2
# A path that would take the peer more multiplications is joined for a random sample of its sources.
MAX_MULTIPLICATIONS = 1e9
K = 10
RECOMMEND_HEADER = ["Users", "Learning", "Recommending", "ALS, 100 factors", "ALS, 256 factors"]


def rows(label: str, store: Path, paths: Sequence[str], seed: int) -> Iterator[list[object]]:
    """For each measure, the peer's time over ours. Paths that take the peer no time are left out."""
    graph = PlainGraph.read(store)
    for path in paths:
        with hinsearch.open(store) as ours:
            sources = _sources(graph, path, seed)
            times = [_times(graph, ours, path, measure, sources) for measure in MEASURES]
        if max(theirs for _, theirs in times) > MIN_PEER_SECONDS:
            own = [own for own, _ in times]
            count = "all" if sources is None else f"{len(sources):,}"
            ratios = [f"{theirs / own:.1f}×" for own, theirs in times]
            yield [label, path, count, f"{duration(min(own))} to {duration(max(own))}", *ratios]


def _sources(graph: PlainGraph, path: str, seed: int) -> np.ndarray | None:
    left, right, _ = graph.factors(path, "count")
    share = MAX_MULTIPLICATIONS / np.diff(right.indptr)[left.indices].sum()
    return None if share >= 1 else graph.sources(path, "typical", int(share * left.shape[0]), seed)


def _times(
    graph: PlainGraph, ours: hinsearch.Graph, path: str, measure: str, sources: np.ndarray | None
) -> tuple[float, float]:
    left, right = map(sparse.csr_matrix, graph.factors(path, measure)[:2])
    nodes = None if sources is None else [graph.key(path[0], source) for source in sources]
    sources = np.arange(left.shape[0]) if sources is None else sources
    ours.join(path, measure=measure, nodes=[graph.key(path[0], source) for source in sources[:100]])
    own, pairs = timed(ours.join, path, measure=measure, k=K, nodes=nodes)
    same_type = path[0] == path[-1]
    theirs, top = timed(sp_matmul_topn, left[sources], right, K + same_type, sort=True, n_threads=cores())
    owners = np.repeat(np.arange(len(sources)), np.diff(top.indptr))
    kept = (top.indices != sources[owners]) | (not same_type)
    ranks = np.arange(kept.sum()) - np.searchsorted(owners[kept], owners[kept])
    np.testing.assert_allclose(pairs.arrow["score"], top.data[kept][ranks < K])
    return own, theirs


def recommend_rows(store: Path) -> Iterator[list[str]]:
    """The top 20 places of every user of Gowalla, from an empty cache, beside implicit's ALS."""
    visits = sparse.csr_matrix(PlainGraph.read(store).steps["UP"], dtype=np.float32)

    def als(factors: int) -> None:
        with threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(factors)
            model.fit(visits, show_progress=False)
            model.recommend(np.arange(visits.shape[0]), visits, N=20)

    hinsearch.cache(store, clear=True)
    with hinsearch.open(store) as ours:
        learning = timed(ours.recommend, "user:1", link="visits")[0]
        joining = timed(ours.join, link="visits", k=20)[0]
    yield [f"{visits.shape[0]:,}", *map(duration, (learning, joining, timed(als, 100)[0], timed(als, 256)[0]))]
