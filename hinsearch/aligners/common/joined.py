"""Two networks as one, in which the ends of each anchor are a single node."""

import numpy as np
from scipy import sparse

from hinsearch.align.problem import Problem
from hinsearch.align.scores import Nodes


def joined_rows(problem: Problem) -> tuple[Nodes, Nodes]:
    """The row for each left and each right node, of as many rows as both have. The ends of an anchor have the same."""
    right_rows = problem.left.size + np.arange(problem.right.size)
    right_rows[problem.anchors[:, 1]] = problem.anchors[:, 0]
    return np.arange(problem.left.size), right_rows


def placements(problem: Problem) -> list[sparse.csr_array]:
    """For each side, a matrix of the joined rows by its own nodes, with a 1 where they are the same."""
    return [sparse.eye_array(sum(problem.shape), format="csr")[:, rows] for rows in joined_rows(problem)]


def joined_network(problem: Problem) -> sparse.csr_array:
    """The edges of both networks, without directions. One that both have weighs 2."""
    left, right = placements(problem)
    return sparse.csr_array(left @ problem.left.adjacency() @ left.T + right @ problem.right.adjacency() @ right.T)
