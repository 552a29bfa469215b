"""Paths across links that `align` guessed, on which each link counts as much as its confidence.

A normaliser would undo that: two nodes with one doubtful link each would look just alike. So the norms are taken as if
every node that has a match were sure to have one.
"""

from dataclasses import dataclass

import numpy as np

from hinsearch.engine import norms, planner
from hinsearch.engine.arrays import Floats, inverse
from hinsearch.engine.factors import Factors, Normaliser
from hinsearch.engine.matrix import Matrix, scale_rows
from hinsearch.engine.network import Network
from hinsearch.engine.scorer import Scorer
from hinsearch.engine.sparse import Vector
from hinsearch.model.metapath import Step


class SureNetwork(Network):
    """The network in which each node's guessed links add up to at least 1."""

    def __init__(self, network: Network) -> None:
        super().__init__(network.snapshot, network.cache, network.options)
        self._network = network

    def step(self, step: Step) -> Matrix:
        matrix = self._network.step(step)
        if step.relation.name not in self.guessed:
            return matrix
        return matrix.derive("sure", lambda rows: scale_rows(rows, inverse(np.minimum(rows.sum(axis=1), 1))))


@dataclass(frozen=True)
class Discounted(Scorer):
    dots: Scorer
    normaliser: Normaliser
    source_squares: Floats
    target_squares: Floats

    @staticmethod
    def of(guessed: Factors, sure: Factors, network: Network) -> "Discounted":
        dots = planner.step_by_step(Factors(guessed.left, guessed.right), network.budget, network.compiled)
        source_squares, target_squares = (norms.squared_norms(half, network.budget) for half in (sure.left, sure.right))
        return Discounted(dots, guessed.normaliser, source_squares, target_squares)

    def scores(self, source: int) -> Vector:
        nodes, dots = self.dots.scores(source)
        term = self.normaliser.source_term(float(self.source_squares[source]))
        return Vector(nodes, self.normaliser.scores(dots, term, self.target_squares[nodes]))
