"""Single queries through `graph.similar`, beside scipy and python-graphblas, on one thread."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

import hinsearch
from benchmarks.speed.peers import MEASURES, GraphBlas, PlainGraph, Scipy, measures_of
from benchmarks.timing import duration, timed

HEADER = ["Graph", "Path", "Sources", "hinsearch", *MEASURES]
# A machine's speed drifts, so the sides take turns.
ROUNDS = 5
QUERIES = {"typical": 100, "hubs": 18}
WARM_UP = 10
K = 10


def rows(label: str, store: Path, paths: Sequence[str], seed: int) -> Iterator[list[str]]:
    """For each measure, the best peer's time over ours."""
    graph = PlainGraph.read(store)
    for path in paths:
        with hinsearch.open(store) as ours:
            times = {measure: dict(_median_rounds(graph, ours, path, measure, seed)) for measure in measures_of(path)}
        for kind in QUERIES:
            own = [each[kind][0] for each in times.values()]
            ratios = [f"{_ratio(times[measure][kind]):.1f}×" if measure in times else "" for measure in MEASURES]
            yield [label, path, kind, f"{duration(min(own))} to {duration(max(own))}", *ratios]


def _median_rounds(
    graph: PlainGraph, ours: hinsearch.Graph, path: str, measure: str, seed: int
) -> Iterator[tuple[str, list[float]]]:
    """The round with the median ratio, on sources that no side has seen. All are first warmed on other sources."""
    factors = graph.factors(path, measure)
    peers = [peer(graph.names[path[-1]], factors, path[0] == path[-1]) for peer in (Scipy, GraphBlas)]
    search = partial(ours.similar, path=path, measure=measure, k=K)
    for kind, count in QUERIES.items():
        drawn = graph.sources(path, kind, WARM_UP + ROUNDS * count, seed)
        shares = [drawn[:WARM_UP], *np.array_split(drawn[WARM_UP:], ROUNDS)]
        keyed = [{graph.key(path[0], node): node for node in share.tolist()} for share in shares]
        rounds = [_mean_times(search, peers, sources) for sources in keyed][1:]
        yield kind, sorted(rounds, key=_ratio)[ROUNDS // 2]


def _mean_times(
    search: Callable[[str], hinsearch.Ranking], peers: Sequence[Scipy], sources: dict[str, int]
) -> list[float]:
    """One round: the mean time of each side, with equal results asserted."""
    our_times, rankings = zip(*(timed(search, key) for key in sources), strict=True)
    means = [fmean(our_times)]
    for peer in peers:
        times, results = zip(*(timed(peer.top, source, K) for source in sources.values()), strict=True)
        means.append(fmean(times))
        for ranking, ranked in zip(rankings, results, strict=True):
            assert_equal(ranking, ranked)
    return means


def _ratio(means: list[float]) -> float:
    return min(means[1:]) / means[0]


def assert_equal(ranking: hinsearch.Ranking, ranked: list[tuple[str, float]]) -> None:
    """Nodes that tie with the last may differ: the peers do not order ties."""
    np.testing.assert_allclose([hit.score for hit in ranking], [score for _, score in ranked], rtol=1e-9)
    clear = [hit.name for hit in ranking if hit.score > ranking[-1].score * (1 + 1e-9)]
    assert set(clear) == {name for name, _ in ranked[: len(clear)]}
