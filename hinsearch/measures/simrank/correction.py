"""SimRank's diagonal correction: D[k] is the chance that two walks from k, each step taken with chance c, never meet.

A small graph has it solved for. A large one has it sampled for each query, at the nodes that matter to that query, as
in ExactSim (Wang, Wei, Yuan, Du and Wen, SIGMOD 2020). Unlike there, a pilot sample sets the number of walks.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, reduce_rows
from hinsearch.engine.cache import Arrays, cache_key
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.sparse import CSR, Vector
from hinsearch.errors import TooLargeError
from hinsearch.support.memory import format_size
from hinsearch.support.progress import track
from hinsearch.support.threads import in_threads

DECAY = 0.8
# A sampled score misses its tolerance with a chance under one in a million.
CONFIDENCE = math.log(2 / 1e-6)
PILOT_WALKS, PILOT_ERROR = 50_000, 0.01
MIN_CARE = 0.15
# The walks are shared out in this many parts on any machine, so that all machines draw the same ones.
PARTS = 8
# Costs, in multiplications of the dense solver.
WALK_COST = 100
ALWAYS_SOLVE_COST = 5e8
MAX_COST = 2e12
BYTES_PER_PAIR = 24

# Turns a diagonal into scores, within some error.
CarryBack = Callable[[Vector, float], Vector]


class Correction(Protocol):
    def at(self, source: int, weights: Vector, carry_back: CarryBack) -> Vector:
        """D at the nodes of `weights`, which bound how much each counts."""


def correction_of(walk: Matrix, tolerance: float, budget: int) -> Correction:
    """The cheaper way to keep the error of D from moving any score by more than `tolerance`."""
    size = walk.rows.height
    # An error of ε in every D[k] moves a score by at most ε·c / (1 − c), and each round shrinks it by c.
    rounds = math.ceil(math.log(tolerance * (1 - DECAY) / DECAY, DECAY))
    solving = rounds * size * (2 * len(walk.rows.data) + 10 * size)
    sampling = WALK_COST * _walks_per_weight(0.05, tolerance) / (1 - DECAY)
    solvable = size**2 * BYTES_PER_PAIR <= budget and solving <= MAX_COST
    if solvable and solving <= max(sampling, ALWAYS_SOLVE_COST):
        return Solved(walk.cache.array(cache_key("correction", rounds, walk.key), lambda: _solve(walk, rounds)))
    if sampling > MAX_COST:
        raise TooLargeError(
            f"SimRank to this tolerance needs about {sampling / WALK_COST:.0e} random walks, or "
            f"{format_size(size**2 * BYTES_PER_PAIR)} of memory and {solving:.0e} operations. Raise `tolerance=`."
        )
    return Sampled(
        walk.rows, **walk.cache.arrays(cache_key("walk tables", walk.key), lambda: _tables(walk)), tolerance=tolerance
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
    walk: CSR
    # By entry: the alias table. Empty where all the steps from each node are equally likely.
    keep: Floats
    aliases: Integers
    # By node: the chance that two walks from it take the same first step, and the best chance of any step to it.
    same_step: Floats
    greatest_arrival: Floats
    tolerance: float

    def at(self, source: int, weights: Vector, carry_back: CarryBack) -> Vector:
        from hinsearch.measures.simrank.kernels import count_meetings

        nodes = weights.nodes
        # D[k] enters no score with a greater factor than this.
        importance = weights.values * self.greatest_arrival[nodes]
        # A score draws on many light nodes, whose errors cancel, so these get fewer walks than their importance.
        care = np.maximum(np.sqrt(importance / importance.max(initial=0)), MIN_CARE)

        def later_meetings(walks: Floats, seed: int) -> Floats:
            def count(part: int) -> None:
                own = nodes[part::PARTS].copy(), walks[part::PARTS].copy()
                meetings[part::PARTS] = count_meetings(
                    self.walk, self.keep, self.aliases, *own, DECAY, PARTS * seed + part
                )

            meetings = np.empty(len(nodes))
            in_threads(count, range(PARTS))
            return DECAY * meetings / walks

        # This bounds each score's variance. The pilot's own errors are added.
        pilot = later_meetings(PILOT_WALKS * importance, 2 * source)
        variance = carry_back(Vector(nodes, pilot / care), PILOT_ERROR).values.max(initial=0) + PILOT_ERROR
        unit = CONFIDENCE / (PILOT_WALKS * MIN_CARE)
        variance += 2 * unit + math.sqrt(2 * variance * unit)
        walks = _walks_per_weight(variance, self.tolerance) * importance * care
        return Vector(nodes, 1 - DECAY * self.same_step[nodes] - later_meetings(walks, 2 * source + 1))


def _walks_per_weight(variance: float, tolerance: float) -> float:
    """By Bernstein's inequality."""
    return 2 * CONFIDENCE * DECAY * (variance + tolerance / (3 * MIN_CARE)) / tolerance**2


def _tables(walk: Matrix) -> Arrays:
    from hinsearch.measures.simrank.kernels import alias_table

    rows, arrivals = walk.rows, walk.transposed.rows
    greatest_step = reduce_rows(np.maximum, rows.data, rows.indptr)
    even = np.array_equal(rows.data, np.repeat(greatest_step, np.diff(rows.indptr)))
    keep, aliases = (np.empty(0), np.empty(0, np.int32)) if even else alias_table(rows)
    greatest_arrival = reduce_rows(np.maximum, arrivals.data, arrivals.indptr)
    return {"keep": keep, "aliases": aliases, "same_step": walk.squared_norms(), "greatest_arrival": greatest_arrival}
