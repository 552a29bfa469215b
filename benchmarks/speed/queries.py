"""Single queries through `graph.similar`, beside scipy, python-graphblas and DuckDB, on one thread."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

import hinsearch
from benchmarks.speed.peers import HALVES, Bibliography, DuckDb, GraphBlas, Scipy
from benchmarks.timing import duration, timed

HEADER = ["Graph", "Measure", "Path", "Authors", "hinsearch", "scipy", "GraphBLAS", "DuckDB", "Best peer / hinsearch"]
QUERIES = {"typical": 200, "prolific": 30}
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
                authors = graph.authors(kind, 2 * count, seed).tolist()
                nodes = [f"author:{graph.ids[author]}" for author in authors]
                runs = [[timed(ours.similar, node, path, measure=measure, k=K) for node in nodes]]
                runs += [[timed(peer.top, author, K) for author in authors] for peer in peers]
                for (_, ranking), *others in zip(*runs, strict=True):
                    for _, ranked in others:
                        np.testing.assert_allclose([hit.score for hit in ranking], [s for _, s in ranked], rtol=1e-9)
                        _assert_same_names(ranking, ranked)
                means = [np.mean([seconds for seconds, _ in run[count:]]) for run in runs]
                ratio = ratios[label, measure, path, kind] = min(means[1:]) / means[0]
                yield [label, measure, path, kind, *map(duration, means), f"{ratio:.1f}×"]


def _assert_same_names(ranking: hinsearch.Ranking, ranked: list[tuple[str, float]]) -> None:
    """Nodes that tie with the last may differ: the peers do not order ties."""
    clear = [hit.name for hit in ranking if hit.score > ranking[-1].score * (1 + 1e-9)]
    assert set(clear) == {name for name, _ in ranked[: len(clear)]}
