"""Single queries through `graph.similar`, beside scipy, python-graphblas and DuckDB, on one thread."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np

import hinsearch
from benchmarks.speed.peers import HALVES, Bibliography, DuckDb, GraphBlas, Scipy
from benchmarks.timing import duration, timed

SIDES = ["hinsearch", "scipy", "GraphBLAS", "DuckDB"]
HEADER = ["Graph", "Measure", "Path", "Authors", *SIDES, "Best peer / hinsearch", "Range"]
# A machine's speed drifts, so the sides take turns.
ROUNDS = 5
QUERIES = {"typical": 100, "prolific": 18}
WARM_UP = 10
# DuckDB is so much slower that it gets only a sample of the queries.
DUCKDB_EVERY = 10
K = 10


def rows(label: str, store: Path, seed: int, ratios: dict[tuple[str, ...], float]) -> Iterator[list[str]]:
    """The round with the median ratio, on authors that no side has seen. All are first warmed on other authors."""
    graph = Bibliography.read(store)
    paths = [path for path, relations in HALVES.items() if set(relations) <= set(graph.matrices)]
    with hinsearch.open(store) as ours:
        for measure, path in product(("pathsim", "hetesim", "pcrw"), paths):
            factors = graph.factors(path, measure)
            peers = [peer(graph, *factors) for peer in (Scipy, GraphBlas, DuckDb)]
            search = partial(ours.similar, path=path, measure=measure, k=K)
            for kind, count in QUERIES.items():
                authors = graph.authors(kind, WARM_UP + ROUNDS * count, seed)
                _mean_times(graph, search, peers, authors[:WARM_UP].tolist())
                shares = np.array_split(authors[WARM_UP:], ROUNDS)
                rounds = sorted((_mean_times(graph, search, peers, share.tolist()) for share in shares), key=_ratio)
                median = rounds[ROUNDS // 2]
                ratio = ratios[label, measure, path, kind] = _ratio(median)
                spread = f"{_ratio(rounds[0]):.1f} to {_ratio(rounds[-1]):.1f}"
                yield [label, measure, path, kind, *map(duration, median), f"{ratio:.1f}×", spread]


def _mean_times(
    graph: Bibliography,
    search: Callable[[str], hinsearch.Ranking],
    peers: Sequence[Scipy | GraphBlas | DuckDb],
    authors: list[int],
) -> list[float]:
    """One round: the mean time of each side, with equal results asserted."""
    our_times, rankings = zip(*(timed(search, f"author:{graph.ids[author]}") for author in authors), strict=True)
    means = [fmean(our_times)]
    for peer, every in zip(peers, (1, 1, DUCKDB_EVERY), strict=True):
        times, results = zip(*(timed(peer.top, author, K) for author in authors[::every]), strict=True)
        means.append(fmean(times))
        for ranking, ranked in zip(rankings[::every], results, strict=True):
            _assert_equal(ranking, ranked)
    return means


def _ratio(means: list[float]) -> float:
    return min(means[1:]) / means[0]


def _assert_equal(ranking: hinsearch.Ranking, ranked: list[tuple[str, float]]) -> None:
    """Nodes that tie with the last may differ: the peers do not order ties."""
    np.testing.assert_allclose([hit.score for hit in ranking], [score for _, score in ranked], rtol=1e-9)
    clear = [hit.name for hit in ranking if hit.score > ranking[-1].score * (1 + 1e-9)]
    assert set(clear) == {name for name, _ in ranked[: len(clear)]}
