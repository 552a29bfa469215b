"""DeepWalk: skip-gram on pairs of nodes from random walks."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from hinsearch.align.scores import Floats, Nodes
from hinsearch.aligners.common.skipgram import Embedder, Objective


def walk_embedding(network: sparse.csr_array, embedder: Embedder, window: int) -> Floats:
    """Unit vectors for a symmetric matrix of whole numbers, each of which counts the edges between two nodes.

    A long walk takes each edge equally often, so a pair from it is a random edge and a few more steps.
    """
    size = network.shape[0]
    copies = network.data.astype(int)
    targets = np.repeat(network.indices, copies)
    indptr = np.r_[0, np.cumsum(copies)][network.indptr]
    parallel = sparse.csr_array((np.ones(len(targets)), targets, indptr), shape=network.shape)
    walks = Objective(parallel.tocoo().row, size + targets, partial(walk_on, parallel, window))
    return normalize(embedder.embed([walks], size, roles=2)[0])


def walk_on(network: sparse.csr_array, window: int, contexts: Nodes, random: np.random.Generator) -> Nodes:
    """Move each context on by 0 to `window` − 1 random steps. Fewer are likelier, as in skip-gram's shrunken window."""
    size = network.shape[0]
    nodes = contexts - size
    weights = np.arange(window, 0, -1)
    steps = random.choice(window, len(nodes), p=weights / weights.sum())
    for step in range(1, window):
        moving = np.flatnonzero(steps >= step)
        at = nodes[moving]
        nodes[moving] = network.indices[random.integers(network.indptr[at], network.indptr[at + 1])]
    return size + nodes
