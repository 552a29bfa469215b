import numpy as np
from scipy import sparse
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils.extmath import randomized_svd

from hinsearch.align.problem import Problem, Side, require_at_least, require_links, without_loops
from hinsearch.align.scores import FactorScores, Floats, Scores
from hinsearch.aligners.common.propagation import panels

# Singular values under this share of the largest are rounding errors, which inverting would blow up.
NEGLIGIBLE = 1e-8


def align(problem: Problem, *, seed: int = 0, sparsity: float = 0.01, rank: int = 256) -> Scores:
    """BigAlign: the soft matching that best turns one side's node features into the other's.

    Each network becomes a bipartite graph F of nodes and features: degree, clustering coefficient, the neighbours'
    means of both, and the attributes. The features already correspond, so ‖P·F₁ − F₂‖² + λ·ΣP has the minimum

        P = (F₂·F₁ᵀ − λ/2) · (F₁·F₁ᵀ)⁺,   where λ is `sparsity`

    which is the paper's Uni-Align. It uses no anchors, and is weak unless the attributes tell the nodes apart.
    P stays in two thin factors, so it needs no n × n memory.

    Departures: each feature is scaled to at most 1, the pseudo-inverse keeps at most `rank` singular values, and P is
    not clipped to [0, 1], which would only make ties.

    Koutra, Tong and Lubensky, "BIG-ALIGN: Fast bipartite graph alignment", ICDM 2013.
    """
    require_at_least(0, sparsity=sparsity)
    require_at_least(1, rank=rank)
    require_links(problem, "BigAlign", or_attributes=True)
    features = MaxAbsScaler().fit_transform(sparse.vstack([_features(problem.left), _features(problem.right)]))
    left, right = features[: problem.left.size], features[problem.left.size :]
    nodes, strengths, directions = randomized_svd(left, min(rank, *left.shape), random_state=seed)
    kept = strengths > NEGLIGIBLE * strengths[0]
    nodes, strengths, directions = nodes[:, kept], strengths[kept], directions[kept]
    penalty = sparsity / 2 * nodes.sum(axis=0) / strengths**2
    return FactorScores(nodes, right @ directions.T / strengths - penalty)


def _features(side: Side) -> sparse.csr_array:
    network = side.adjacency()
    degrees = network.sum(axis=1)
    own = np.column_stack([degrees, _clustering(network)])
    around = network @ own / np.maximum(degrees, 1)[:, None]
    return sparse.hstack([sparse.csr_array(np.hstack([own, around])), side.attributes()], format="csr")


def _clustering(network: sparse.csr_array) -> Floats:
    """The share of each node's pairs of neighbours that are linked. networkx is far slower at this around hubs."""
    network = without_loops(network)
    degrees = network.sum(axis=1)
    closed = [(network[rows] @ network).multiply(network[rows]).sum(axis=1) for rows in panels(len(degrees))]
    return np.concatenate(closed) / np.maximum(degrees * (degrees - 1), 1)
