from hinsearch.align.problem import Problem, require_at_least, require_damping, require_links
from hinsearch.align.scores import Scores
from hinsearch.aligners.common.propagation import inverse_degrees, spread


def align(problem: Problem, *, alpha: float = 0.3, iterations: int = 10) -> Scores:
    """IsoRank: two nodes match if their neighbours match.

    Repeats, `iterations` times,

        S(i, j) ← α · Σ S(u, v) / (degree(u) · degree(v)) + (1 − α) · H(i, j)

    over the neighbours u of i and v of j. Directions, weights and attributes are ignored, and nothing is random.
    Rows are worked out on demand, so it needs no n × n memory.

    Departure: the prior H marks the known anchors, where the paper has the similarity of protein sequences.
    Without anchors H is uniform, and the scores say little more than the degrees.

    Singh, Xu and Berger, "Global alignment of multiple protein interaction networks with application to functional
    orthology detection", PNAS 2008.
    """
    require_damping(alpha)
    require_at_least(1, iterations=iterations)
    require_links(problem, "IsoRank")
    networks = problem.left.adjacency(), problem.right.adjacency()
    return spread(problem, [network @ inverse_degrees(network) for network in networks], alpha, iterations)
