"""From the softmax's chances to the weights of a sum of scores."""

from collections.abc import Sequence

import numpy as np

from hinsearch.engine.arrays import Floats, inverse
from hinsearch.search.guided.features import DEPTH, PAGE, Evidence
from hinsearch.search.guided.model import Model

# The softmax has only seen examples from a first page. Where they lie further down, its logits are scaled down,
# and paths with few good results gain, since those found more hidden links.
DOUBT = 0.6
DOUBTFUL_MASS_POWER = 1.5
# No path weighs more than this part of the likeliest one.
RUNNER_UP = 0.9
# A smaller part of the heaviest weight is not worth a search.
MIN_WEIGHT = 1e-3
UNLIKE_POWER = 2


def weigh(model: Model, spellings: Sequence[str], like: Evidence, unlike: Evidence) -> tuple[Floats, bool]:
    """Weights that add up to 1, and whether the heaviest is the likeliest path. Some path must have results."""
    mass = like.leading.sum(axis=1)
    logits = model.logits(like, spellings) if like.ranks.size else np.zeros(len(spellings))
    # A path is less likely the higher it ranks what the user rejects.
    penalty = UNLIKE_POWER * np.log(unlike.ranks / (DEPTH + 1)).sum(axis=1)
    penalty[mass == 0] = -np.inf
    likeliest = np.argmax(logits + penalty)
    if model.predictor == "paper":
        return _normalised(_chances(logits + penalty)), True
    worst = like.ranks[likeliest].max(initial=1)
    trust, power = (1, 1.0) if worst <= PAGE else (DOUBT, DOUBTFUL_MASS_POWER)
    # One path scores 0.9 where another scores 0.1. Divided by their sums, all lay out one unit over their results.
    weights = _chances(trust * logits + penalty) * inverse(mass) ** power
    sure = bool(worst <= DEPTH or model.labelled or unlike.ranks.size)
    if sure:
        own = weights[likeliest]
        weights = np.minimum(weights, RUNNER_UP * own)
        weights[likeliest] = own
    return _normalised(weights), sure


def _chances(logits: Floats) -> Floats:
    return np.exp(logits - logits.max())


def _normalised(weights: Floats) -> Floats:
    kept = np.where(weights >= MIN_WEIGHT * weights.max(), weights, 0)
    return kept / kept.sum()
