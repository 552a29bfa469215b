"""SimRank's diagonal correction: D[k] is the chance that two walks from k, each step taken with chance c, never meet.

A small graph has it solved for. A large one has it sampled for each query, at the nodes that matter to that query, as
in ExactSim (Wang, Wei, Yuan, Du and Wen, SIGMOD 2020). Unlike there, a pilot sample sets the number of walks.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hinsearch.engine.cache import digest
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.sparse import Floats, Rows, Vector, reduce_rows
from hinsearch.errors import TooLargeError
from hinsearch.memory import format_size
from hinsearch.progress import track

DECAY = 0.8
# A sampled score misses its tolerance with a chance under one in a million.
CONFIDENCE = math.log(2 / 1e-6)
# Costs, in multiplications of the dense solver.
WALK_COST = 100
ALWAYS_SOLVE_COST = 5e8
MOST_COST = 2e12
BYTES_PER_PAIR = 24

CarryBack = Callable[[Vector], Vector]


class Correction(Protocol):
    def at(self, source: int, weights: Vector, carry_back: CarryBack) -> Vector:
        """D at the nodes of `weights`, which bound how much each counts. `carry_back` turns a diagonal into scores."""


def correction_of(walk: Matrix, tolerance: float, budget: int) -> Correction:
    """The cheaper way to keep the error of D from moving any score by more than `tolerance`."""
    size = walk.rows.height
    # An error of ε in every D[k] moves a score by at most ε·c / (1 − c), and each round shrinks it by c.
    rounds = math.ceil(math.log(tolerance * (1 - DECAY) / DECAY, DECAY))
    solving = rounds * size * (2 * len(walk.rows.values) + 10 * size)
    sampling = WALK_COST * _walks_per_weight(0.05, tolerance) / (1 - DECAY)
    solvable = size**2 * BYTES_PER_PAIR <= budget and solving <= MOST_COST
    if solvable and solving <= max(sampling, ALWAYS_SOLVE_COST):
        return Solved(walk.cache.array(digest("correction", rounds, walk.key), lambda: _solve(walk, rounds)))
    if sampling > MOST_COST:
        raise TooLargeError(
            f"SimRank to this tolerance needs about {sampling / WALK_COST:.0e} random walks, or "
            f"{format_size(size**2 * BYTES_PER_PAIR)} of memory and {solving:.0e} operations. Raise --tolerance."
        )
    return Sampled(
        walk.rows, **walk.cache.arrays(digest("sampling", walk.key), lambda: _tables(walk)), tolerance=tolerance
    )


@dataclass(frozen=True)
class Solved:
    diagonal: Floats

    def at(self, source: int, weights: Vector, carry_back: CarryBack) -> Vector:
        return Vector(weights.nodes, self.diagonal[weights.nodes])


def _solve(walk: Matrix, rounds: int) -> Floats:
    step, similarities = walk.scipy(), np.eye(walk.rows.height)
    for _ in track(range(max(rounds, 1)), "Solving for SimRank's correction"):
        similarities = (DECAY * step) @ (step @ similarities).T
        diagonal = 1 - similarities.diagonal()
        np.fill_diagonal(similarities, 1)
    return diagonal


@dataclass(frozen=True)
class Sampled:
    walk: Rows
    # By entry: the running sum of its row's chances. Empty where all of each row's are equal.
    running_chances: Floats
    # By node: the chance that two walks from it take the same first step, and the best chance of any step to it.
    same_step: Floats
    greatest_arrival: Floats
    tolerance: float

    def at(self, source: int, weights: Vector, carry_back: CarryBack) -> Vector:
        from hinsearch.measures.simrank.kernels import count_meetings

        nodes = weights.nodes
        # D[k] enters no score with a greater factor than this.
        importance = weights.values * self.greatest_arrival[nodes]

        def later_meetings(walks_per_weight: float, seed: int) -> Floats:
            walks = walks_per_weight * importance
            return DECAY * count_meetings(self.walk, self.running_chances, nodes, walks, DECAY, seed) / walks

        pilot = CONFIDENCE / self.tolerance
        sampled_part = carry_back(Vector(nodes, later_meetings(pilot, 2 * source))).values.max(initial=0)
        # The sampled part of a score bounds its variance. The pilot's own error, and the dropped entries', are added.
        slack = 2 * self.tolerance + math.sqrt(2 * sampled_part * self.tolerance)
        walks_per_weight = _walks_per_weight(sampled_part + slack, self.tolerance)
        return Vector(nodes, 1 - DECAY * self.same_step[nodes] - later_meetings(walks_per_weight, 2 * source + 1))


def _walks_per_weight(sampled_part: float, tolerance: float) -> float:
    """By Bernstein's inequality."""
    return 2 * CONFIDENCE * DECAY * (sampled_part + tolerance / 3) / tolerance**2


def _tables(walk: Matrix) -> dict[str, Floats]:
    rows, arrivals = walk.rows, walk.transposed.rows
    even = np.array_equal(
        reduce_rows(np.maximum, rows.values, rows.starts), reduce_rows(np.minimum, rows.values, rows.starts)
    )
    totals = np.append(0, np.cumsum(rows.values))
    return {
        "running_chances": np.empty(0)
        if even
        else totals[1:] - np.repeat(totals[rows.starts[:-1]], np.diff(rows.starts)),
        "same_step": walk.squared_norms(),
        "greatest_arrival": reduce_rows(np.maximum, arrivals.values, arrivals.starts),
    }
