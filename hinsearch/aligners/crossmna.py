from __future__ import annotations

from hinsearch.align.problem import Problem, require_anchors, require_links
from hinsearch.align.scores import FactorScores, Scores
from hinsearch.aligners.common.joined import joined_rows
from hinsearch.aligners.common.layers import Edges
from hinsearch.aligners.common.neural import fit, require_training, seeded, take, torch

DEVIATION = 0.3
RATE = 0.025


def align(problem: Problem, *, seed: int = 0, dimensions: int = 200, steps: int = 1000) -> Scores:
    """CrossMNA: gives each person one vector, from which their vector in each network follows.

    The ends of an anchor share a vector u. In network k, a node is v = u·W + rₖ, half as wide, where W serves all
    networks and rₖ holds what is peculiar to one. Training raises σ(vᵢ·vⱼ) for edges and lowers it for one negative
    each, while the rows of u, r and W are kept no longer than 1. The score is the dot product of the u. It needs
    anchors and PyTorch, and ignores directions, weights and attributes.

    This rests on notes on the code. Departures: it aligns two networks, not more. Each of the `steps` takes a fifth
    of the edges, and the rate of RMSProp falls to 0.

    Chu, Fan, Yao, Zhu, Huang and Bi, "Cross-network embedding for multi-network alignment", WWW 2019.
    """
    require_anchors(problem, "CrossMNA")
    require_links(problem, "CrossMNA")
    require_training(problem, dimensions, dimensions=dimensions, steps=steps)
    rows = joined_rows(problem)
    inner = (dimensions + 1) // 2
    with seeded(seed) as random:
        people, shared, networks = _drawn(sum(problem.shape), dimensions), _drawn(dimensions, inner), _drawn(2, inner)
        edges = [Edges(side.adjacency(), random) for side in (problem.left, problem.right)]

        def loss(_: int) -> torch.Tensor:
            common = _shrunk(people) @ _shrunk(shared)
            left, right = (edges[k].loss(take(common, rows[k]) + _shrunk(networks)[k]) for k in (0, 1))
            return left + right

        fit([people, shared, networks], loss, steps, RATE, optimiser="RMSprop")
    vectors = _shrunk(people).detach().numpy()
    return FactorScores(vectors[rows[0]], vectors[rows[1]])


def _drawn(*shape: int) -> torch.Tensor:
    values = torch.nn.init.trunc_normal_(torch.empty(shape), std=DEVIATION, a=-2 * DEVIATION, b=2 * DEVIATION)
    return values.requires_grad_()


def _shrunk(rows: torch.Tensor) -> torch.Tensor:
    return rows / rows.norm(dim=1, keepdim=True).clamp(min=1)
