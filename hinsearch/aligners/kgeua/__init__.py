"""KGEUA aligns users by knowledge graph embedding: it embeds, matches, and embeds again with the new matches."""

import numpy as np
from scipy import sparse

from hinsearch.align.problem import Problem, require_anchors, require_at_least, require_links, require_share
from hinsearch.align.scores import MatrixScores, Nodes, Scores, blocks, top
from hinsearch.aligners.kgeua.embedding import Embedding, Training
from hinsearch.aligners.kgeua.similarity import Anchored, Blend, scaled, structural_similarity
from hinsearch.support.progress import track

# A left node's match is sought among this many of its best candidates, so that no list of n × n pairs is sorted.
CANDIDATES = 10


def align(
    problem: Problem,
    *,
    seed: int = 0,
    dimensions: int = 120,
    rounds: int = 8,
    epochs: int = 5,
    learning_rate: float = 0.03,
    negatives: int = 2,
    negative_weight: float = 0.5,
    negative_limit: float = 2.0,
    near: int = 100,
    alpha: float = 0.6,
    threshold: float = 0.75,
    expansion: bool = True,
    iterate: bool = True,
    adaptive: bool = True,
    anchored_start: bool = True,
    scale_per_node: bool = True,
    exclusive: bool = True,
) -> Scores:
    """KGEUA: embeds both networks in one space by TransE, and trains further on the matches that it finds.

    Each edge is a triple with the score S = ‖head + relation − tail‖². With `expansion`, an edge of a matched node is
    also given to its counterpart. Each round runs `epochs` passes of Adagrad down

        Σ [S(edge) − 0.01]₊ + negative_weight · Σ [negative_limit − S(negative)]₊

    where a negative joins a node to one of the `near` most similar that it has no edge to (0: to any node). A pair
    scores `alpha` times its cosine, plus 1 − `alpha` times a count of the matched neighbours it shares, hubs counting
    less. With `iterate`, pairs are matched greedily down to `threshold`, for the next round only. With `adaptive`, the
    threshold rises to the lowest score of a known pair. It needs anchors and ignores weights and attributes. It holds
    no n × n matrix, but its time grows as n².

    Three departures can be switched off: `anchored_start` starts a node from its anchored neighbours, not from noise;
    `scale_per_node` divides the count by the two nodes' best, not by the best of all; `exclusive` keeps a known node
    from other nodes' matches. Also, vectors are averaged over epochs, and a match is sought among a node's best ten.
    The paper gives no learning rate, weight, batch size or number of negatives, epochs or rounds: those are ours.

    Teng, Li, Li and Hu, "Cross-social network user alignment algorithm based on knowledge graph embedding".
    """
    require_anchors(problem, "KGEUA")
    require_links(problem, "KGEUA")
    require_at_least(1, dimensions=dimensions, rounds=rounds, epochs=epochs, negatives=negatives)
    require_at_least(0, near=near, negative_weight=negative_weight, negative_limit=negative_limit)
    require_share(alpha=alpha, threshold=threshold, learning_rate=learning_rate)
    training = Training(epochs, learning_rate, negatives, negative_weight, negative_limit)
    embedding = Embedding(
        problem, training, seed=seed, dimensions=dimensions, expansion=expansion, anchored_start=anchored_start
    )
    pairs: Nodes = problem.anchors
    for rounds_left in track(range(rounds)[::-1], "Training KGEUA"):
        structure = scaled(structural_similarity(problem, pairs), scale_per_node)
        scores = Blend(embedding.train(pairs, near), structure, alpha)
        if iterate and rounds_left:
            threshold = adaptive_threshold(scores, problem.anchors, threshold) if adaptive else threshold
            pairs = greedy_matches(scores, problem.anchors, threshold)
    return Anchored(scores, problem.anchors) if exclusive else scores


def adaptive_threshold(scores: Scores, anchors: Nodes, threshold: float) -> float:
    """Raise `threshold` to the lowest similarity of a known pair, if that is higher."""
    lowest = min(np.take_along_axis(block, anchors[part, 1:], 1).min() for part, block in blocks(scores, anchors[:, 0]))
    return max(threshold, float(lowest))


def greedy_matches(scores: Scores, anchors: Nodes, threshold: float) -> Nodes:
    """`anchors`, and from the most similar down to `threshold`, each pair whose nodes are both still free."""
    candidates = _candidates(Anchored(scores, anchors), threshold)
    matches = dict(anchors.tolist())
    taken = set(matches.values())
    for left, right in np.column_stack(candidates.coords)[np.argsort(-candidates.data, kind="stable")].tolist():
        if left not in matches and right not in taken:
            matches[left] = right
            taken.add(right)
    return np.array(list(matches.items()))


def _candidates(scores: Scores, threshold: float) -> sparse.coo_array:
    reaching = (
        sparse.csr_array(block * (block >= threshold)) for _, block in blocks(scores, np.arange(scores.shape[0]))
    )
    return sparse.vstack([top(MatrixScores(part), CANDIDATES) for part in reaching], format="coo")
