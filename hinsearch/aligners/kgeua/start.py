"""The node vectors that training starts from."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from hinsearch.align.scores import Floats, Nodes

# The length of a node's own noise, next to an anchor's 1. It parts nodes that no anchor tells apart.
OWN_NOISE = 0.01


def random_start(nodes: int, dimensions: int, random: np.random.Generator) -> Floats:
    return normalize(random.standard_normal((nodes, dimensions), dtype=np.float32))


def spread_from_anchors(noise: Floats, neighbours: sparse.csr_array, anchors: Nodes) -> Floats:
    """Give the two ends of an anchor one vector, and each node the sum of its neighbours' vectors, hubs counting less.

    Started from `noise` itself, a node with few edges keeps much of it, and its counterpart does not share that part.
    """
    own = OWN_NOISE * noise
    own[anchors] = noise[anchors[:, :1]]
    weights = 1 / np.log(2 + neighbours.sum(axis=1))
    return normalize(neighbours @ (weights[:, np.newaxis] * own) + OWN_NOISE * own)
