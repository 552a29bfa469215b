import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import normalize

from hinsearch.align.problem import Problem, require_at_least, require_links, require_share
from hinsearch.align.scores import FactorScores, Floats, Scores
from hinsearch.support.progress import track

LANDMARKS_PER_BIT = 10
NODES_PER_SEARCH = 512
# Eigenvalues under this share of the largest come from landmarks that repeat each other.
NEGLIGIBLE = 1e-10


def align(
    problem: Problem,
    *,
    seed: int = 0,
    hops: int = 2,
    discount: float = 0.01,
    structure_weight: float = 0.001,
    attribute_weight: float = 1.0,
    landmarks: int = 0,
) -> Scores:
    """REGAL: nodes match if their surroundings have like degrees and their attributes agree.

    A node's identity d counts the nodes up to `hops` away in logarithmic bins of degree, each further hop weighted by
    `discount`. With f its attributes,

        sim(u, v) = exp(−`structure_weight` · ‖dᵤ − dᵥ‖² − `attribute_weight` · ‖fᵤ − fᵥ‖²)

    is worked out only against `landmarks` random nodes (0 means 10·log₂ n), and factorised by Nyström's method into
    unit vectors. The score is their cosine, which ranks as the paper's distance does. It uses no anchors, ignores
    directions and weights, and needs no n × n memory. It is weak where the two networks differ much in their degrees.

    Departures: attribute rows are scaled to length 1. The paper's structure weight is 1, at which a few lost edges make
    a node unlike its own copy.

    Heimann, Shen, Safavi and Koutra, "REGAL: Representation learning-based graph alignment", CIKM 2018.
    """
    require_at_least(1, hops=hops)
    require_share(discount=discount)
    require_at_least(0, landmarks=landmarks, structure_weight=structure_weight, attribute_weight=attribute_weight)
    require_links(problem, "REGAL", or_attributes=True)
    sides = problem.left, problem.right
    identities = degree_histograms(sparse.block_diag([side.adjacency() for side in sides], "csr"), hops, discount)
    attributes = sparse.vstack([side.attributes() for side in sides], format="csr")
    size = len(identities)
    count = min(landmarks or int(LANDMARKS_PER_BIT * np.log2(size)), size)
    chosen = np.random.default_rng(seed).choice(size, count, replace=False)

    distances = structure_weight * euclidean_distances(identities, identities[chosen], squared=True)
    if attributes.shape[1]:
        attributes = normalize(attributes)
        distances += attribute_weight * euclidean_distances(attributes, attributes[chosen], squared=True)
    # Scaling a row changes no direction, and keeps a node that is far from every landmark from vanishing.
    similarities = np.exp(distances.min(axis=1, keepdims=True) - distances)
    vectors = normalize(similarities @ _inverse_root(similarities[chosen]))
    return FactorScores(vectors[: problem.left.size], vectors[problem.left.size :])


def degree_histograms(network: sparse.csr_array, hops: int, discount: float) -> Floats:
    """For each node, the nodes up to `hops` away, counted by ⌊log₂ degree⌋ and discounted for each further hop."""
    nodes = sparse.eye_array(network.shape[0], dtype=bool, format="csr")
    bins = np.log2(np.maximum(network.sum(axis=1), 1)).astype(int)
    in_bin = np.eye(bins.max() + 1)[bins]
    edges = network.astype(bool)
    histograms = np.zeros_like(in_bin)
    for start in track(range(0, len(bins), NODES_PER_SEARCH), "REGAL"):
        rows = slice(start, start + NODES_PER_SEARCH)
        seen = ring = nodes[rows]
        for hop in range(hops):
            ring = (ring @ edges) > seen
            seen = seen + ring
            histograms[rows] += discount**hop * (ring @ in_bin)
    return histograms


def _inverse_root(similarities: Floats) -> Floats:
    """U·√Σ, where U·Σ·Uᵀ is the pseudo-inverse of the landmarks' similarities."""
    values, vectors = np.linalg.eigh(similarities)
    kept = values > NEGLIGIBLE * values[-1]
    return vectors[:, kept] / np.sqrt(values[kept])
