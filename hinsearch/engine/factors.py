"""What a path measure says about itself: two chains of matrices, and how to normalise their product."""

from dataclasses import dataclass
from enum import Enum
from typing import TypeVar

import numpy as np

from hinsearch.engine.arrays import Floats, inverse
from hinsearch.engine.chains import Chain

Numbers = TypeVar("Numbers", float, Floats)


class Normaliser(Enum):
    """How the dot product of a source's row x and a target's row y becomes a score."""

    NONE = "x·y"
    COSINE = "x·y / (‖x‖·‖y‖)"
    DICE = "2·x·y / (‖x‖² + ‖y‖²)"

    # Each is `x·y · scale(y) / (source_term(x) + target_term(y))`, so one search serves all. These take squared norms.

    def source_term(self, squares: Numbers) -> Numbers:
        if self is Normaliser.NONE:
            return squares**0
        return squares**0.5 if self is Normaliser.COSINE else squares / 2

    def target_term(self, squares: Floats) -> Floats:
        return squares / 2 if self is Normaliser.DICE else np.zeros_like(squares)

    def scale(self, squares: Floats) -> Floats:
        return inverse(np.sqrt(squares)) if self is Normaliser.COSINE else np.ones_like(squares)

    def scores(self, dots: Floats, source_term: float, target_squares: Floats) -> Floats:
        return dots * self.scale(target_squares) * inverse(source_term + self.target_term(target_squares))


@dataclass(frozen=True)
class Factors:
    """`left` leads from the sources to the path's middle, and `right` from the targets to the same middle.

    Without `right`, the score is the plain product of `left`, and the engine chooses the middle. No entry is negative.
    """

    left: Chain
    right: Chain = ()
    normaliser: Normaliser = Normaliser.NONE
    # The number of steps in `left`, for explanations. Give it if a matrix there stands for several.
    middle: int | None = None
