"""KGEUA aligns users by knowledge graph embedding: it embeds, matches, and embeds again with the new matches.

A round has five steps.

1. Positive expansion. Each edge of a matched node is also given to its counterpart.
2. Near-K negatives. One end of an edge is kept. The other is replaced by one of the K nodes that are most similar to
   the kept end and have no edge with it.
3. Training, by Adagrad.
4. Similarity. A pair scores α · cosine + (1 − α) · structure. Each matched neighbour that the two nodes share adds to
   the structure: its edges with the node over its number of neighbours, averaged over the two networks.
5. Matching. Free pairs are taken greedily down to the threshold. They count as anchors in the next round only.

The defaults of `dimensions`, `near`, `negative_limit`, `alpha` and `threshold` are the paper's. Ours were chosen on a
split of Twitter-Foursquare's training anchors.

The reasons for the departures that `align` lists:

- `anchored_start`. The paper names no start. TransE's own is noise, which nodes with few edges partly keep. So with
  `expansion` off, the anchors still reach the embedding through the start.
- `scale_per_node`. The paper divides the structure by the best of all pairs, which belongs to two hubs and leaves most
  other pairs near 0. We divide by the geometric mean of the two nodes' best values. The minimum is taken as 0.
- The cosines come from vectors averaged over the epochs, with earlier rounds counting for half, which is steadier.

Where we had to choose:

- Our copy of the paper prints the positive in both sums of the loss, takes the K least similar nodes in one formula,
  and once calls the adaptive threshold the highest score of a known pair. We follow its prose in all three.
- Node vectors have length 1. Each kind of link in each network has its own relation vector, and an undirected edge is a
  triple in both directions.
- Negatives come from the kept end's own network, and are found anew once a round. Each end of each edge gets
  `negatives` of them. A batch has about 20,000 edges, and an epoch at least ten batches.
- The structure counts edges in both directions, and uses the previous round's matches with the known anchors.

`python -m benchmarks.alignment --part paper --part ablations` switches off one part at a time. The figures are in
percent, on Twitter-Foursquare's given split with 80% of the pairs known, with seed 0 and one thread.

    Variant                       Option           hits@1  hits@10  hits@30  mrr   f1    CPU time  Memory
    The whole method                               36.3    59.9     69.9     44.7  29.2  21.7 s    503.1 MB
    ione, for comparison                           19.1    45.2     59.8     28.0  20.3  9.44 s    384.3 MB
    Without positive expansion    expansion=false  33.1    57.3     67.2     41.2  26.4  19.2 s    512.9 MB
    Random negatives, not Near-K  near=0           33.2    57.0     63.7     41.4  24.7  22.4 s    488.1 MB
    Cosine only                   alpha=1          30.1    54.8     63.7     38.7  21.2  23 s      497.9 MB
    Structure only                alpha=0          31.8    58.1     69.1     40.9  26.1  26.9 s    488.0 MB
    Without iteration             iterate=false    35.4    57.6     69.6     43.2  25.8  18.1 s    493.6 MB
    Fixed threshold               adaptive=false   36.3    59.9     69.9     44.7  29.2  21.5 s    510.8 MB
    Without our three departures  all three false  28.3    49.7     59.5     36.1  20.1  21.1 s    524.6 MB

The paper reports a hits@30 of 67.7, for a training share that our copy of it does not give. The whole method passes
that only with our departures. With `iterate` off the rounds still run, so that variant trains as long as the whole
method. One known pair with a low score is enough to keep the threshold from rising, so `adaptive` often changes
nothing.
"""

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

    Teng Lei, Li Yuan, Li Zhixing and Hu Feng, "Cross-social network user alignment algorithm based on knowledge graph
    embedding" (in Chinese).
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
