"""Metrics of one ranking at a depth k, each averaged over all the orders of equal scores.

The closed forms are those of McSherry and Najork, "Computing Information Retrieval Performance Measures Efficiently
in the Presence of Tied Scores", ECIR 2008. A node that scores zero is not returned, and so earns nothing.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hinsearch.engine.arrays import Floats

GAINS: dict[str, Callable[[Floats], Floats]] = {"linear": lambda grades: grades, "exponential": lambda g: 2**g - 1}


class Metrics(NamedTuple):
    ndcg: float
    dcg: float
    precision: float
    recall: float
    map: float
    mrr: float
    # Whether any of the top k is relevant.
    hits: float


def measure(scores: Floats, grades: Floats, judged: Floats, k: int, gain: str = "linear") -> Metrics:
    """`scores` descend, and go on past k for as long as they tie with the k-th. `grades` are of the same results.

    `judged` holds the grades of all the relevant nodes, returned or not. There is at least one.
    """
    gains = GAINS[gain]
    _, firsts, group, sizes = np.unique(-scores, return_index=True, return_inverse=True, return_counts=True)
    mean_gains, relevant = np.bincount(group, gains(grades)) / sizes, np.bincount(group, grades > 0)
    # From here on, each array has one value for each rank up to k.
    group = group[:k]
    ranks = np.arange(1, len(group) + 1)
    size, found, tied_before = sizes[group], relevant[group], ranks - 1 - firsts[group]
    chance = found / size
    # The relevant results above a rank, given that its own is relevant.
    above = (np.cumsum(relevant) - relevant)[group] + tied_before * (found - 1) / np.maximum(size - 1, 1)
    # The chance that a rank is relevant, given that none above it is.
    first_chance = np.minimum(found / (size - tied_before), 1)
    none_above = np.cumprod(np.append(1, 1 - first_chance))[:-1]
    dcg = _discounted(mean_gains[group])
    return Metrics(
        ndcg=dcg / _discounted(gains(-np.sort(-judged)[:k])),
        dcg=dcg,
        precision=float(chance.sum() / k),
        recall=float(chance.sum() / len(judged)),
        map=float((chance * (above + 1) / ranks).sum() / len(judged)),
        mrr=float((none_above * first_chance / ranks).sum()),
        hits=float(none_above @ first_chance),
    )


def _discounted(gains: Floats) -> float:
    return float((gains / np.log2(np.arange(len(gains)) + 2)).sum())


def mean_and_margin(values: Floats) -> tuple[float, float | None]:
    """The mean over queries, and half the width of its 95% confidence interval by Student's t, if there are two."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return float(values.mean()), None
    return float(values.mean()), float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values)))
