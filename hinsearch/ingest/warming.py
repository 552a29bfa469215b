"""Hand the edges that `load` has in memory to the cache, so that the first query need not read them back."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from hinsearch.engine.cache import Cache
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.network import Network, Options
from hinsearch.errors import StoreError
from hinsearch.model.schema import Relation
from hinsearch.store.contents import Contents
from hinsearch.store.reading import Store
from hinsearch.support.progress import working
from hinsearch.support.threads import in_threads

# Fewer are read back in no time.
MIN_EDGES = 500_000


def write_and_warm(path: Path, contents: Contents, write: Callable[[], dict[str, str | None]]) -> None:
    """`write` writes the store and returns its tables' versions. Meanwhile another core makes the matrices."""
    large = [each for each, edges in contents.edges.items() if len(edges.sources) >= MIN_EDGES and not each.symmetric]
    with ThreadPoolExecutor(1) as pool:
        made = pool.map(lambda relation: _both_ways(contents, relation), large)
        versions = write()
    if not large:
        return
    with suppress(StoreError), closing(Store(path)) as store, working("Preparing for queries"):
        # Another program may already have changed the store.
        if (snapshot := store.snapshot()).versions == versions:
            network = Network(snapshot, Cache(snapshot), Options(one_shot=True))
            jobs = []
            for relation, (forward, backward) in zip(large, made, strict=True):
                matrix = network.adjacency(relation)
                jobs += [(matrix, forward), (matrix.transposed, backward)]
            in_threads(lambda job: Matrix(network.cache, job[0].key, job[1].tocsr).rows, jobs)


def _both_ways(contents: Contents, relation: Relation) -> tuple[Any, Any]:
    from scipy.sparse import csr_array

    sizes = {kind.name: len(nodes) for kind, nodes in contents.nodes.items()}
    sources, targets, weights = contents.edges[relation]
    values = np.ones(len(sources)) if weights is None else weights
    # The edges are sorted, and keys count from 1.
    starts = np.searchsorted(sources, np.arange(1, sizes[relation.source] + 2, dtype=np.int32)).astype(np.int32)
    matrix = csr_array((values, targets - 1, starts), shape=(sizes[relation.source], sizes[relation.target]))
    return matrix, matrix.T.tocsr()
