"""SimRank and ppr from one source."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import networkx as nx
import numpy as np
from scipy import sparse

import hinsearch
from benchmarks.speed.peers import PlainGraph
from benchmarks.timing import duration, timed, timed_process

COLD_HEADER = [
    "Graph of 3,000 nodes",
    "hinsearch",
    "As a new process",
    "networkx",
    "networkx / hinsearch",
    "Greatest error",
]
LARGE_HEADER = ["Measure", "Graph", "Authors", "hinsearch", "One product over all edges", "Products"]
NODES = 3000
QUERIES = 4


def cold_rows(seed: int) -> Iterator[list[str]]:
    """Open the store with an empty cache, and ask once."""
    shapes = {
        "scale-free, 9,000 edges": nx.barabasi_albert_graph(NODES, 3, seed),
        "bipartite, 4,500 edges": nx.bipartite.gnmk_random_graph(NODES // 2, NODES // 2, 4500, seed),
    }
    for label, graph in shapes.items():
        source = int(np.random.default_rng(seed).choice([node for node, degree in graph.degree if degree]))
        with tempfile.TemporaryDirectory() as folder:
            store = Path(folder, "graph.hin")
            hinsearch.load(store, graph)
            for attempt in ("imports", "timed"):
                with mock.patch.dict(os.environ, HINSEARCH_CACHE=f"{folder}/{attempt}"):
                    ours, found = timed(_simrank, store, source)
            command = ["-m", "hinsearch", "similar", store, f"node:{source}", "--measure", "simrank"]
            process, _ = timed_process(*command, environment={"HINSEARCH_CACHE": f"{folder}/process"})
        theirs, exact = timed(nx.simrank_similarity, graph, source, importance_factor=0.8)
        error = max(abs(found.get(str(node), 0) - score) for node, score in exact.items() if node != source)
        assert error <= 0.001
        yield [label, *map(duration, (ours, process, theirs)), f"{theirs / ours:,.0f}×", f"{error:.5f}"]


def _simrank(store: Path, source: int) -> dict[str, float]:
    with hinsearch.open(store) as graph:
        return {hit.id: hit.score for hit in graph.similar(f"node:{source}", measure="simrank", k=NODES)}


def large_rows(store: Path, seed: int) -> Iterator[list[str]]:
    graph = PlainGraph.read(store)
    papers = sparse.hstack([graph.steps[step] for step in ("PA", "PV", "PT")], format="csr")
    whole = sparse.block_array([[None, papers], [papers.T, None]], format="csr")
    whole.indices, whole.indptr = sparse.safely_cast_index_arrays(whole)
    ones = np.ones(whole.shape[0])
    with hinsearch.open(store) as ours:
        for measure, path in (("simrank", None), ("simrank", "APVPA"), ("ppr", None)):
            for kind in ("typical", "hubs"):
                nodes = [graph.key("A", author) for author in graph.sources("AP", kind, QUERIES + 1, seed)]
                mean = np.mean([timed(ours.similar, node, path, measure=measure)[0] for node in nodes][1:])
                one_product = np.median([timed(whole.dot, ones)[0] for _ in range(5)])
                yield [
                    measure,
                    path or "whole",
                    kind,
                    duration(mean),
                    duration(one_product),
                    f"{mean / one_product:.1f}",
                ]
