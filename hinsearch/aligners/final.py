import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from hinsearch.align.problem import Problem, Side, require_at_least, require_damping, require_links
from hinsearch.align.scores import Floats, MatrixScores, Scores
from hinsearch.aligners.common.propagation import panels, prior_factors, spread, symmetric_normalised
from hinsearch.support import memory
from hinsearch.support.progress import track

# The scores and the weights, in single precision.
BYTES_PER_PAIR = 8


def align(problem: Problem, *, alpha: float = 0.82, iterations: int = 10) -> Scores:
    """FINAL: two nodes match if their attributes agree and their neighbours match.

    With A₁ and A₂ the adjacency matrices and N the cosines between the two sides' attributes, it repeats

        S ← α · Q ∘ (A₁ · (Q ∘ S) · A₂) + (1 − α) · H,   where Q = N / √(N ∘ (A₁ · N · A₂))

    `iterations` times. The prior H marks the known anchors, and is uniform without them. Directions and weights are
    ignored, and nothing is random. With attributes it needs n × n memory, 8 bytes for each pair of nodes.
    Without them N is 1, and rows are worked out on demand.

    Departures: this is the variant FINAL-N, without edge attributes. Nodes that lack attributes agree with each other.

    Zhang and Tong, "FINAL: Fast attributed network alignment", KDD 2016.
    """
    require_damping(alpha)
    require_at_least(1, iterations=iterations)
    require_links(problem, "FINAL", or_attributes=True)
    networks = [side.adjacency().astype(np.float32) for side in (problem.left, problem.right)]
    if not problem.left.attributes().shape[1]:
        return spread(problem, [symmetric_normalised(network) for network in networks], alpha, iterations)

    memory.require(
        BYTES_PER_PAIR * problem.left.size * problem.right.size,
        f"FINAL on {problem.left.size:,} × {problem.right.size:,} nodes with attributes",
        "Use metapath or isorank",
        problem.budget,
    )
    weights = _pair_weights(problem, *networks)
    left_prior, right_prior = prior_factors(problem)
    scores = np.zeros_like(weights)
    for iteration in track(range(iterations + 1), "FINAL"):
        if iteration:
            _step(scores, weights, alpha * networks[0], networks[1])
        for rows in panels(len(scores)):
            scores[rows] += (1 - alpha) * (left_prior[rows] @ right_prior.T).toarray()
    return MatrixScores(scores)


def _unit_attributes(side: Side) -> sparse.csr_array:
    """Attribute rows of length 1, with a last column for the nodes that have none."""
    attributes = side.attributes()
    lacking = sparse.csr_array(abs(attributes).sum(axis=1)[:, None] == 0)
    return normalize(sparse.hstack([attributes, lacking], format="csr", dtype=np.float32))


def _pair_weights(problem: Problem, left_network: sparse.csr_array, right_network: sparse.csr_array) -> Floats:
    """Q, which is 0 for pairs that disagree, or whose neighbours all do."""
    left, right = _unit_attributes(problem.left), _unit_attributes(problem.right)
    around_left, around_right = left_network @ left, right_network @ right
    weights = np.zeros(problem.shape, np.float32)
    for rows in panels(len(weights)):
        agreement = (right @ left[rows].toarray().T).T
        degree = (around_right @ around_left[rows].toarray().T).T
        np.divide(agreement, degree, out=weights[rows], where=(agreement > 0) & (degree > 0))
    return np.sqrt(weights, out=weights)


def _step(scores: Floats, weights: Floats, left_network: sparse.csr_array, right_network: sparse.csr_array) -> None:
    """S ← Q ∘ (A₁ · (Q ∘ S) · A₂), in place: A₂ mixes only within rows, and A₁ only within columns."""
    for rows in panels(scores.shape[0]):
        scores[rows] = (right_network @ (weights[rows] * scores[rows]).T).T
    for columns in panels(scores.shape[1]):
        scores[:, columns] = left_network @ scores[:, columns]
    scores *= weights
