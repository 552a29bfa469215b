"""One logistic regression that weighs all evidence, learned from the candidates of hidden anchors."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from hinsearch.align.scores import Floats
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.metapath.signals import Comparison
from hinsearch.engine.arrays import Mask

MAX_TEACHING_ANCHORS = 700
EASY_NEGATIVES_KEPT = 0.1
INVERSE_PENALTY = 0.3
PRIOR_WEIGHT = 0.5
MAX_LOG_ODDS = 30


@dataclass(frozen=True)
class Examples:
    features: Floats
    same: Mask
    weights: Floats


class Ranker:
    """`log-odds = bias + Σ weight · (feature − mean)`. A missing feature stands at the mean, so it adds nothing."""

    def __init__(self, batches: list[Examples]) -> None:
        features = np.hstack([batch.features for batch in batches]).astype(np.float64)
        same = np.concatenate([batch.same for batch in batches])
        weights = np.concatenate([batch.weights for batch in batches])
        known = ~np.isnan(features)
        present = np.maximum(known @ weights, 1)
        means = np.where(known, features, 0) @ weights / present
        centred = np.where(known.T, features.T - means, 0)
        spreads = np.sqrt(weights @ centred**2 / present) + 0.01
        model = _fit(centred / spreads, same, weights)
        self._means, self._weights = np.array([means, model.coef_[0] / spreads], np.float32)[..., np.newaxis]
        self._bias = float(model.intercept_[0])

    def log_odds(self, features: list[Floats]) -> Floats:
        return np.clip(self._bias + np.sum(self.terms(features), axis=0), -MAX_LOG_ODDS, MAX_LOG_ODDS)

    def terms(self, features: list[Floats]) -> list[Floats]:
        """The log-odds that each piece of evidence adds, against the average candidate."""
        terms = []
        first = 0
        for table in features:
            own = slice(first, first + len(table))
            added = table - self._means[own]
            added *= self._weights[own]
            terms.append(np.where(table[0], added.sum(axis=0), added[0]))
            first = own.stop
        return terms


def examples(comparison: Comparison, hidden: Pairs, ranker: Ranker | None, random: np.random.Generator) -> Examples:
    """The candidates that touch a hidden anchor. Those that `ranker` already rejects are sampled, and weighted up."""
    chosen = np.flatnonzero(comparison.pairs.ends_in(hidden[:MAX_TEACHING_ANCHORS]))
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
    model = LogisticRegression(solver="newton-cholesky")
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(
            np.vstack([features, prior]),
            np.r_[same, True, False],
            INVERSE_PENALTY * np.r_[weights, PRIOR_WEIGHT, PRIOR_WEIGHT],
        )
