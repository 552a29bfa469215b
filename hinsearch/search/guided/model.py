"""A softmax over paths: P(path j) ∝ exp((θ + θⱼ)·xⱼ), with xⱼ the features of path j.

θ is shared, so the model also weighs paths that it was not trained on. For those, θⱼ is zero.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, inverse
from hinsearch.errors import InputError
from hinsearch.search.guided.features import DEPTH, PAGE, PREDICTORS, Standing
from hinsearch.support.files import drafted

# Raise this when features or training change.
VERSION = 3
# A path's own coefficients decay faster than the shared ones, by the inverse square of this.
OWN_SCALE = 0.3


class TrainingExample(NamedTuple):
    """The features of all paths for one query, the row of the path that was meant, and how much the case counts."""

    features: Floats
    meant: int
    weight: float


@dataclass(frozen=True)
class Model:
    predictor: str
    # θ, and θⱼ by the spelling of path j.
    shared: Floats
    own: Mapping[str, Floats]
    # Whether a user's labels went into it.
    labelled: bool = False

    def logits(self, standing: Standing, spellings: Sequence[str]) -> Floats:
        coefficients = np.array([self.shared + self.own.get(spelling, 0) for spelling in spellings])
        return (PREDICTORS[self.predictor].compute(standing) * coefficients).sum(axis=1)

    def write(self, file: Path) -> None:
        own = {spelling: values.tolist() for spelling, values in self.own.items()}
        content = {"version": VERSION, "predictor": self.predictor, "shared": self.shared.tolist(), "paths": own}
        with drafted(file) as draft:
            draft.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")

    @staticmethod
    def read(file: Path) -> "Model":
        try:
            content = json.loads(file.read_bytes())
            table = np.array([content["shared"], *content["paths"].values()], float)
            fitting = table.shape[1:] == (PREDICTORS[content["predictor"]].width,) and np.isfinite(table).all()
            if fitting and content["version"] == VERSION:
                return Model.of(content["predictor"], table, list(content["paths"]), labelled=True)
        except (ValueError, KeyError, TypeError, AttributeError):
            pass
        raise InputError(f"{file} is not a model of this version of hinsearch. Make one with `hinsearch train`.")

    @staticmethod
    def of(predictor: str, table: Floats, spellings: Sequence[str], labelled: bool = False) -> "Model":
        """From θ in the first row, and a row for each path."""
        return Model(predictor, table[0], dict(zip(spellings, table[1:], strict=True)), labelled)


def fit(cases: Sequence[TrainingExample], paths: int, predictor: str) -> Floats:
    """The table for `Model.of`, by regression with weight decay.

    scikit-learn's multinomial model shares no coefficients between classes. But under a softmax, the odds of any two
    classes are logistic in the difference of their features, so the meant path is set against each other one.
    """
    table = np.zeros((1 + paths, PREDICTORS[predictor].width))
    if paths < 2 or not cases:
        return table
    from sklearn.linear_model import LogisticRegression

    blocks = np.column_stack([np.ones(paths), OWN_SCALE * np.eye(paths)])
    differences = []
    for case in cases:
        rows = (blocks[:, :, None] * case.features[:, None, :]).reshape(paths, -1)
        differences.append(rows[case.meant] - np.delete(rows, case.meant, axis=0))
    pairs = np.concatenate(differences)
    # Every other pair is turned round, so that there are two classes.
    signs = np.resize([1, -1], len(pairs))
    regression = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    regression.fit(pairs * signs[:, None], signs, np.repeat([case.weight for case in cases], paths - 1))
    table = regression.coef_.reshape(table.shape)
    table[1:] *= OWN_SCALE
    return table


# The softmax has only seen examples from a first page. Where they lie further down, its logits are scaled down,
# and paths with few good results gain, since those found more hidden links.
DOUBT = 0.6
DOUBTFUL_MASS_POWER = 1.5
# No path weighs more than this part of the likeliest one.
RUNNER_UP = 0.9
# A smaller part of the heaviest weight is not worth a search.
MIN_WEIGHT = 1e-3
UNLIKE_POWER = 2
CROWD_POWER = 2


def weigh(
    model: Model, spellings: Sequence[str], like: Standing, unlike: Standing, crowds: Integers
) -> tuple[Floats, bool]:
    """Weights that add up to 1, and whether the heaviest is the likeliest path. Some path must have results.

    `crowds` says how many nodes tie with each wanted example on each path.
    """
    mass = like.leading.sum(axis=1)
    logits = model.logits(like, spellings) if like.ranks.size else np.zeros(len(spellings))
    # A path is less likely the higher it ranks what the user rejects.
    penalty = UNLIKE_POWER * np.log(unlike.ranks / (DEPTH + 1)).sum(axis=1)
    # Nor would a user pick just this node from hundreds that tie.
    penalty += CROWD_POWER * np.log(np.minimum(1, PAGE / crowds)).sum(axis=1)
    penalty[mass == 0] = -np.inf
    likeliest = np.argmax(logits + penalty)
    # Without a wanted example no path is dropped, as that would shorten the list.
    least = MIN_WEIGHT if like.ranks.size else 0
    if model.predictor == "paper":
        return _normalised(_chances(logits + penalty), least), True
    worst = like.ranks[likeliest].max(initial=1)
    trust, power = (1, 1.0) if worst <= PAGE else (DOUBT, DOUBTFUL_MASS_POWER)
    # One path scores 0.9 where another scores 0.1. Divided by their sums, all lay out one unit over their results.
    weights = _chances(trust * logits + penalty) * inverse(mass) ** power
    sure = bool(worst <= DEPTH or model.labelled or unlike.ranks.size)
    if sure:
        own = weights[likeliest]
        weights = np.minimum(weights, RUNNER_UP * own)
        weights[likeliest] = own
    return _normalised(weights, least), sure


def _chances(logits: Floats) -> Floats:
    return np.exp(logits - logits.max())


def _normalised(weights: Floats, least: float) -> Floats:
    kept = np.where(weights >= least * weights.max(), weights, 0)
    return kept / kept.sum()
