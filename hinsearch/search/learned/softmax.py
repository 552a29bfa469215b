"""The learner: a softmax over each query's candidates, with weight decay towards a prior.

It is the predictor of Wang, Guo and Lu with results as its classes, as in Lao and Cohen's path ranking.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hinsearch.engine.arrays import Floats

MAX_ITERATIONS = 100

# From the parameters and a row of features for each candidate: the logits, and their way back to a gradient.
Model = Callable[[Floats, Floats], tuple[Floats, Callable[[Floats], Floats]]]


class TrainingQuery(NamedTuple):
    """A row of features for each candidate, and how much each should have been found."""

    features: Floats
    relevance: Floats


def fit(
    model: Model,
    queries: Sequence[TrainingQuery],
    prior: Floats,
    decay: Floats | float,
    lowest: Floats | float = -np.inf,
) -> Floats:
    """The likeliest parameters from `lowest` up. The fewer the queries, the closer they stay to the prior."""
    queries = [query for query in queries if query.relevance.any()]
    if not queries:
        return prior
    from scipy.optimize import Bounds, minimize

    features, relevance = map(np.concatenate, zip(*queries, strict=True))
    sizes = [len(query.relevance) for query in queries]
    starts = np.cumsum([0, *sizes[:-1]])
    totals = np.add.reduceat(relevance, starts)
    # The search converges sooner where the loss is about 1, whatever the number of queries.
    scale = 1 / totals.sum()

    def loss(parameters: Floats) -> tuple[float, Floats]:
        logits, gradient_of = model(parameters, features)
        logits = logits - np.repeat(np.maximum.reduceat(logits, starts), sizes)
        odds = np.exp(logits)
        sums = np.add.reduceat(odds, starts)
        shift = parameters - prior
        value = totals @ np.log(sums) - relevance @ logits + (decay * shift) @ shift / 2
        gradient = gradient_of(odds * np.repeat(totals / sums, sizes) - relevance) + decay * shift
        return scale * value, scale * gradient

    options = {"maxiter": MAX_ITERATIONS, "ftol": 1e-6}
    return minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=Bounds(lowest), options=options).x


def linear(weights: Floats, features: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """A logit is a weighted sum of the features. Weights may be negative."""
    logits = (features @ weights.astype(features.dtype)).astype(np.float64)
    return logits, lambda slopes: slopes.astype(features.dtype) @ features


def mixture(parameters: Floats, features: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """A chance grows as a power of a sum of scores with positive weights.

    The parameters are the logarithms of the weights, and then the power.
    """
    weights, power = np.exp(parameters[:-1]), parameters[-1]
    sums = features @ weights + np.finfo(np.float32).tiny
    logs = np.log(sums)
    return power * logs, lambda slopes: np.append(power * weights * ((slopes / sums) @ features), slopes @ logs)


def slopes(model: Model, query: TrainingQuery, parameters: Floats) -> tuple[Floats, Floats]:
    """The candidates' chances, and how the likelihood of one query's relevant ones grows with each parameter."""
    logits, gradient_of = model(parameters, query.features)
    chances = np.exp(logits - np.logaddexp.reduce(logits, initial=-np.inf))
    return chances, gradient_of(query.relevance - query.relevance.sum() * chances)
