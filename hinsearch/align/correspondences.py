"""Which relations of two networks say the same, judged by the edges between matched nodes."""

import numpy as np
from scipy import sparse

from hinsearch.align.problem import Problem
from hinsearch.align.scores import Nodes
from hinsearch.store.alignments import Correspondence

# Two relations correspond if they agree on this many edges, which are this share of one's agreements with any relation.
MIN_EDGES, MIN_SHARE = 3, 0.25


def correspondences(problem: Problem, matches: Nodes) -> list[Correspondence]:
    """The corresponding relations, best attested first. Between single relations there is nothing to tell."""
    left, right = problem.left, problem.right
    if max(len(left.links), len(right.links)) < 2:
        return []
    partner = np.full(left.size, -1)
    partner[matches[:, 0]] = matches[:, 1]
    rows, columns = partner[left.edges.rows], partner[left.edges.columns]
    directed = np.array([link.directed for link in left.links], bool)[left.edges.labels // 2]
    # Each left edge counts once, from its source.
    kept = (rows >= 0) & (columns >= 0) & np.where(directed, left.edges.labels % 2 == 0, rows < columns)
    keys = np.r_[
        rows[kept] * right.size + columns[kept], right.edges.rows.astype(np.int64) * right.size + right.edges.columns
    ]
    distinct, places = np.unique(keys, return_inverse=True)
    one, other = (
        sparse.csr_array((np.ones(len(labels)), (labels, where)), shape=(2 * len(side.links), len(distinct)))
        for side, labels, where in zip(
            (left, right), (left.edges.labels[kept], right.edges.labels), np.split(places, [kept.sum()]), strict=True
        )
    )
    agreed = (one @ other.T).tocoo()
    shares = agreed.data / np.minimum(agreed.sum(axis=1)[agreed.row], agreed.sum(axis=0)[agreed.col])
    chosen = np.flatnonzero((agreed.data >= MIN_EDGES) & (shares >= MIN_SHARE))
    found = [
        Correspondence(left.links[here // 2].name, right.links[there // 2].name, bool(there % 2), int(count))
        for here, there, count in zip(agreed.row[chosen], agreed.col[chosen], agreed.data[chosen], strict=True)
    ]
    return sorted(found, key=lambda each: (-each.edges, each))
