import numpy as np
from sklearn.preprocessing import normalize

from hinsearch.align.problem import Problem, require_anchors, require_links
from hinsearch.align.scores import FactorScores, Scores
from hinsearch.aligners.common.joined import joined_rows
from hinsearch.aligners.common.skipgram import Embedder, follow_objectives


def align(problem: Problem, *, seed: int = 0, dimensions: int = 100, samples: int = 2000, negatives: int = 5) -> Scores:
    """IONE: embeds both networks in one space, by whom each node follows and who follows it.

    Each node has a vector u, an input context u′ and an output context u″. An edge from i to j raises

        log σ(uᵢ·u′ⱼ) + log σ(uⱼ·u″ᵢ)

    each term against `negatives` random contexts from the same network. The two ends of an anchor share all three
    vectors, which ties the networks together. Training draws `samples` terms for each node, and the score is the
    cosine of two nodes' vectors. It needs anchors, ignores weights and attributes, and needs no n × n memory.

    Departures: only known anchors tie the networks, where the paper can add soft ties from a classifier. The cosine is
    of the three vectors end to end, as in the comparative study of Trung et al., not of u alone.

    Liu, Cheung, Li and Liao, "Aligning users across social networks using network embedding", IJCAI 2016.
    """
    require_anchors(problem, "IONE")
    require_links(problem, "IONE")
    size = problem.left.size + problem.right.size
    left_rows, right_rows = joined_rows(problem)
    objectives = []
    for side, rows in (problem.left, left_rows), (problem.right, right_rows):
        sources, targets = (rows[ends] for ends in side.adjacency(directed=True).nonzero())
        objectives += follow_objectives(sources, targets, size)
    embedder = Embedder(dimensions, samples, negatives, np.random.default_rng(seed), problem.budget)
    roles = embedder.embed(objectives, size, roles=3)
    vectors = normalize(np.hstack(list(roles)), copy=False)
    return FactorScores(vectors[left_rows], vectors[right_rows])
