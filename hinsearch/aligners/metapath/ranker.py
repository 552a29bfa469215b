"""The model that weighs all signals, learned from the candidates of hidden anchors."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from hinsearch.align.scores import Floats
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.metapath.signals import Comparison, terms
from hinsearch.engine.arrays import Mask

UNITS = 16
LAYER_DECAY = 4.0
LAYER_STEPS = 60
MIN_ANCHORS_FOR_LAYER = 100
EASY_NEGATIVES_KEPT = 0.05
# The ridge penalty falls with the number of anchors, up to this number.
PLENTY_OF_ANCHORS = 400
PRIOR_WEIGHT = 0.5
MAX_LOG_ODDS = 30


@dataclass(frozen=True)
class Examples:
    features: Floats
    same: Mask
    weights: Floats


class Layer(NamedTuple):
    """Rectified linear units."""

    inputs: Floats
    biases: Floats
    outputs: Floats

    def activations(self, features: Floats) -> Floats:
        return np.maximum(features @ self.inputs + self.biases, 0)


class Ranker:
    """`log-odds = bias + Σ weight · (feature − mean)`. A missing feature stands at the mean, so it adds nothing.

    Given a source of `random` numbers, it adds a hidden layer that learns how the features interact.
    """

    def __init__(self, batches: list[Examples], random: np.random.Generator | None = None) -> None:
        features = np.hstack([batch.features for batch in batches])
        same = np.concatenate([batch.same for batch in batches])
        weights = np.concatenate([batch.weights for batch in batches]).astype(np.float32)
        known = ~np.isnan(features)
        present = np.maximum(known @ weights, 1)
        self._means = (np.where(known, features, 0) @ weights / present)[:, np.newaxis]
        centred = self._centred([features])
        spreads = np.sqrt(centred**2 @ weights / present) + 0.01
        standard = (centred / spreads[:, np.newaxis]).T
        model = _fit(standard.astype(np.float64), same, weights)
        self._weights = (model.coef_[0] / spreads).astype(np.float32)
        self._bias = float(model.intercept_[0])
        self._layer = None
        if random and same.sum() >= MIN_ANCHORS_FOR_LAYER:
            layer = _fit_layer(standard, model.decision_function(standard).astype(np.float32), same, weights, random)
            self._layer = layer._replace(inputs=layer.inputs / spreads[:, np.newaxis])

    def log_odds(self, features: list[Floats]) -> Floats:
        centred = self._centred(features)
        log_odds = self._bias + self._weights @ centred
        if self._layer:
            log_odds += self._layer.activations(centred.T) @ self._layer.outputs
        return np.clip(log_odds, -MAX_LOG_ODDS, MAX_LOG_ODDS)

    def explain(self, features: list[Floats]) -> Floats:
        """The log-odds, and under them a row for each signal: what it adds by the linear part."""
        return np.vstack([self.log_odds(features), *terms(self._weights, self._centred(features), features)])

    def _centred(self, features: list[Floats]) -> Floats:
        centred = np.vstack(features)
        centred -= self._means
        np.copyto(centred, 0, where=np.isnan(centred))
        return centred


def examples(comparison: Comparison, hidden: Pairs, ranker: Ranker | None, random: np.random.Generator) -> Examples:
    """The candidates that touch a hidden anchor. Those that `ranker` already rejects are sampled, and weighted up."""
    chosen = np.flatnonzero(comparison.pairs.ends_in(hidden))
    features = comparison.features(chosen)
    same = comparison.pairs[chosen].among(hidden)
    chance = np.ones(len(chosen))
    if ranker:
        chance[~same] = np.clip(30 * expit(ranker.log_odds(features)[~same]), EASY_NEGATIVES_KEPT, 1)
    kept = random.random(len(chosen)) < chance
    return Examples(np.vstack(features)[:, kept], same[kept], 1 / chance[kept])


def _fit(features: Floats, same: Mask, weights: Floats) -> LogisticRegression:
    # Two made-up examples say that more evidence is better, and make sure that both classes occur.
    prior = np.outer([1, -1], np.ones(features.shape[1]))
    # Versions of scikit-learn name the penalty differently. Scaling the weights of the examples does the same.
    model = LogisticRegression(tol=1e-3, solver="newton-cholesky")
    inverse_penalty = np.clip(same.sum() / PLENTY_OF_ANCHORS, 0.1, 1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(
            np.vstack([features, prior]),
            np.r_[same, True, False],
            inverse_penalty * np.r_[weights, PRIOR_WEIGHT, PRIOR_WEIGHT],
        )


def _fit_layer(features: Floats, offsets: Floats, same: Mask, weights: Floats, random: np.random.Generator) -> Layer:
    """The layer whose output, added to the `offsets`, has the least logistic loss with weight decay."""
    decay = np.repeat([LAYER_DECAY, 0], [UNITS * (features.shape[1] + 1), UNITS])

    def unpack(parameters: Floats) -> Layer:
        rows = parameters.astype(np.float32).reshape(-1, UNITS)
        return Layer(rows[:-2], rows[-1], rows[-2])

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        layer = unpack(parameters)
        active = layer.activations(features)
        log_odds = offsets + active @ layer.outputs
        errors = weights * (expit(log_odds) - same)
        inner = (active > 0) * np.outer(errors, layer.outputs)
        gradient = np.vstack([features.T @ inner, errors @ active, inner.sum(axis=0)]).ravel()
        loss = weights @ np.logaddexp(0, np.where(same, -log_odds, log_odds))
        return loss + decay @ parameters**2, gradient + 2 * decay * parameters

    start = random.normal(0, 0.1, len(decay))
    return unpack(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": LAYER_STEPS}).x)
