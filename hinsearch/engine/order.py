"""The order of results: by descending score, and equal scores by their nodes' order in the store.

A sum depends on the order of its terms in its last bits, which would split ties at random. So scores are rounded to
12 significant digits before they are compared.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hinsearch.engine.arrays import Floats, Integers, Mask, spans
from hinsearch.engine.sparse import Vector

DIGITS = 12
DECADES = np.array([float(f"1e{exponent}") for exponent in range(-290, 300)])
SCALES = np.array([float(f"1e{DIGITS - exponent}") for exponent in range(-290, 301)])
# Not one half: exact fractions such as 2⁻¹⁸ end in a 5, and would round either way.
ROUNDING_POINT = 0.5137
# A score this far under the k-th cannot round up to it.
SAFE_MARGIN = 1 - 1e-9
LANES_PER_RESULT = 64

# Nodes are positions within their types.
PAIR = np.dtype([("source", np.int32), ("target", np.int32), ("rank", np.int32), ("score", np.float64)])
Pairs = NDArray[np.void]


class Ranked(NamedTuple):
    """One source's best targets, in order."""

    nodes: Integers
    scores: Floats


class Top(NamedTuple):
    """The best targets of some sources, each source's in order. `counts` says how many each has."""

    counts: Integers
    nodes: Integers
    scores: Floats

    @staticmethod
    def of(each: Sequence[Ranked]) -> "Top":
        nodes, scores = map(np.concatenate, zip(*each, strict=True))
        return Top(np.array([len(ranked.nodes) for ranked in each]), nodes, scores)


def rounded(scores: Any) -> Any:
    return rounded_in(scores, np.searchsorted(DECADES, scores))


def rounded_in(scores: Any, decades: Any) -> Any:
    """Works on arrays, and compiled on a single score."""
    return np.floor(scores * SCALES[decades] + ROUNDING_POINT) / SCALES[decades]


def contenders(scores: NDArray[Any], k: int) -> Integers:
    """The places of the k best scores above zero, and of a few more."""
    # The k-th greatest of the lanes' maxima is at most the k-th score, and far quicker to find.
    lanes = LANES_PER_RESULT * k
    maxima = (
        scores[: len(scores) // lanes * lanes].reshape(-1, lanes).max(axis=0) if len(scores) > 4 * lanes else scores
    )
    return np.flatnonzero(scores > (np.partition(maxima, -k)[-k] * SAFE_MARGIN if len(maxima) > k else 0))


def cut(scores: Vector, k: int, allowed: Mask | None) -> Ranked:
    """The k best of the allowed nodes, without scores of zero."""
    if allowed is not None:
        scores = scores.where(allowed[scores.nodes])
    near = contenders(scores.values, k)
    scores = Vector(scores.nodes[near], scores.values[near])
    values = rounded(scores.values)
    best = np.argsort(-values, kind="stable")[:k]
    best = best[values[best] > 0]
    return Ranked(scores.nodes[best], values[best])


def first_pairs(sources: Integers, top: Top, k: int) -> Pairs:
    """Each source with its first k targets, ranked from 1."""
    pairs = np.empty(len(top.nodes), PAIR)
    pairs["source"], pairs["target"], pairs["score"] = np.repeat(sources, top.counts), top.nodes, top.scores
    pairs["rank"] = spans(np.ones_like(top.counts), top.counts)
    return pairs[pairs["rank"] <= k]
