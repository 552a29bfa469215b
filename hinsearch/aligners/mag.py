"""Manifold alignment on graphs (MAG) and on hypergraphs (MAH), which differ only in their Laplacian."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, aslinearoperator, eigsh
from sklearn.preprocessing import normalize

from hinsearch.align.problem import Problem, require_anchors, require_at_least, require_links, without_loops
from hinsearch.align.scores import FactorScores, Scores
from hinsearch.aligners.common.joined import joined_network, joined_rows, placements
from hinsearch.aligners.common.propagation import symmetric_normalised
from hinsearch.support import memory

# No eigenvalue of the sum of two normalised Laplacians is larger.
LARGEST_EIGENVALUE = 4
BYTES_PER_COORDINATE = 48


def align(problem: Problem, *, seed: int = 0, dimensions: int = 300) -> Scores:
    """After MAG: lays both networks out in one space, where linked nodes lie close and an anchor's ends coincide.

    Each network has the Laplacian L = I − D^-½ A D^-½. The two are added over the joined nodes, and the coordinates
    are the eigenvectors of the smallest eigenvalues but the first. The score is the cosine. It needs anchors, and
    ignores directions, weights and attributes.

    This rests on a description from memory, not on the paper's text. Our choices: at most a tenth as many
    `dimensions` as nodes, and no coordinates for the parts of a network that hold no anchor.

    Tan, Guan, Cai, Qin, Bu and Chen, "Mapping users across networks by manifold alignment on hypergraph", AAAI 2014.
    """
    return _lay_out(problem, "MAG", graph_affinity, dimensions, seed)


def align_hypergraphs(problem: Problem, *, seed: int = 0, dimensions: int = 300) -> Scores:
    """After MAH: as `mag`, but the members of a group lie close, even where they have no link.

    With the incidence matrix H of nodes and groups, the Laplacian is L = I − Dv^-½ H De⁻¹ Hᵀ Dv^-½, which is only
    ever applied factor by factor. It needs anchors, and ignores directions, weights and attributes.

    This rests on a description from memory, not on the paper's text. Our choices: a group is a node with all its
    neighbours, and all groups weigh the same. Usernames are not mixed in.

    Tan, Guan, Cai, Qin, Bu and Chen, "Mapping users across networks by manifold alignment on hypergraph", AAAI 2014.
    """
    return _lay_out(problem, "MAH", hypergraph_affinity, dimensions, seed)


def graph_affinity(adjacency: sparse.csr_array) -> LinearOperator:
    """I − L for a graph."""
    return aslinearoperator(symmetric_normalised(adjacency))


def hypergraph_affinity(adjacency: sparse.csr_array) -> LinearOperator:
    """I − L for the groups of each node and its neighbours. H is then A + I, and Dv equals De."""
    half = graph_affinity(adjacency + sparse.eye_array(adjacency.shape[0]))
    return half @ half


def _lay_out(
    problem: Problem, method: str, affinity: Callable[[sparse.csr_array], LinearOperator], dimensions: int, seed: int
) -> Scores:
    require_anchors(problem, method)
    require_links(problem, method)
    require_at_least(1, dimensions=dimensions)
    size = sum(problem.shape)
    count = 1 + max(1, min(dimensions, size // 10))
    memory.require(BYTES_PER_COORDINATE * size * count, "The layout", "Use fewer dimensions", problem.budget)
    _, parts = connected_components(joined_network(problem))
    tied = np.isin(parts, parts[problem.anchors[:, 0]])
    # Parts without an anchor would only use up dimensions, so their eigenvalues are moved out of the way.
    laplacian = aslinearoperator(sparse.diags_array(float(LARGEST_EIGENVALUE) * ~tied))
    for side, placement in zip((problem.left, problem.right), placements(problem), strict=True):
        own = aslinearoperator(sparse.eye_array(side.size)) - affinity(without_loops(side.adjacency()))
        laplacian += aslinearoperator(placement) @ own @ aslinearoperator(placement.T)
    _, vectors = eigsh(laplacian, count, which="SA", v0=np.random.default_rng(seed).random(size), tol=1e-4)
    coordinates = normalize(vectors[:, 1:] * tied[:, None]).astype(np.float32)
    return FactorScores(*(coordinates[rows] for rows in joined_rows(problem)))
