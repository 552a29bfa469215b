"""Single queries through `graph.similar`, beside scipy, python-graphblas and DuckDB, on one thread."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

import hinsearch
from benchmarks.speed.peers import HALVES, Bibliography, DuckDb, GraphBlas, Scipy
from benchmarks.timing import duration, timed

HEADER = ["Graph", "Measure", "Path", "Authors", "hinsearch", "scipy", "GraphBLAS", "DuckDB", "Best peer / hinsearch"]
QUERIES = {"typical": 300, "prolific": 40}
WARM_UP = 10
# DuckDB is so much slower that it gets only a sample of the queries.
DUCKDB_EVERY = 10
K = 10


def rows(label: str, store: Path, seed: int, ratios: dict[tuple[str, ...], float]) -> Iterator[list[str]]:
    """Mean times of queries that none has seen before. Each side is first warmed on other authors."""
    graph = Bibliography.read(store)
    paths = [path for path, relations in HALVES.items() if set(relations) <= set(graph.matrices)]
    with hinsearch.open(store) as ours:
        for measure, path in product(("pathsim", "hetesim", "pcrw"), paths):
            factors = graph.factors(path, measure)
            peers = [peer(graph, *factors) for peer in (Scipy, GraphBlas, DuckDb)]
            for kind, count in QUERIES.items():
                authors = graph.authors(kind, WARM_UP + count, seed).tolist()
                nodes = [f"author:{graph.ids[author]}" for author in authors]
                our_times, rankings = zip(
                    *(timed(ours.similar, n, path, measure=measure, k=K) for n in nodes), strict=True
                )
                means = [np.mean(our_times[WARM_UP:])]
                for peer, every in zip(peers, (1, 1, DUCKDB_EVERY), strict=True):
                    times, results = zip(*(timed(peer.top, author, K) for author in authors[::every]), strict=True)
                    means.append(np.mean(times[WARM_UP // every :]))
                    for ranking, ranked in zip(rankings[::every], results, strict=True):
                        _assert_equal(ranking, ranked)
                ratio = ratios[label, measure, path, kind] = min(means[1:]) / means[0]
                yield [label, measure, path, kind, *map(duration, means), f"{ratio:.1f}×"]


def _assert_equal(ranking: hinsearch.Ranking, ranked: list[tuple[str, float]]) -> None:
    """Nodes that tie with the last may differ: the peers do not order ties."""
    np.testing.assert_allclose([hit.score for hit in ranking], [score for _, score in ranked], rtol=1e-9)
    clear = [hit.name for hit in ranking if hit.score > ranking[-1].score * (1 + 1e-9)]
    assert set(clear) == {name for name, _ in ranked[: len(clear)]}
