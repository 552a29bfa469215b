"""A softmax over paths: P(path j) ∝ exp((θ + θⱼ)·xⱼ), with xⱼ the features of path j.

θ is shared, so the model also weighs paths that it was not trained on. For those, θⱼ is zero.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hinsearch.engine.arrays import Floats
from hinsearch.errors import InputError
from hinsearch.search.guided.features import PREDICTORS, Evidence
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

    def logits(self, evidence: Evidence, spellings: Sequence[str]) -> Floats:
        coefficients = np.array([self.shared + self.own.get(spelling, 0) for spelling in spellings])
        return (PREDICTORS[self.predictor].compute(evidence) * coefficients).sum(axis=1)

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


def fit(lessons: Sequence[TrainingExample], paths: int, predictor: str) -> Floats:
    """The table for `Model.of`, by regression with weight decay.

    scikit-learn's multinomial model shares no coefficients between classes. But under a softmax, the odds of any two
    classes are logistic in the difference of their features, so the meant path is set against each other one.
    """
    table = np.zeros((1 + paths, PREDICTORS[predictor].width))
    if paths < 2 or not lessons:
        return table
    from sklearn.linear_model import LogisticRegression

    blocks = np.column_stack([np.ones(paths), OWN_SCALE * np.eye(paths)])
    differences = []
    for lesson in lessons:
        rows = (blocks[:, :, None] * lesson.features[:, None, :]).reshape(paths, -1)
        differences.append(rows[lesson.meant] - np.delete(rows, lesson.meant, axis=0))
    pairs = np.concatenate(differences)
    # Every other pair is turned round, so that there are two classes.
    signs = np.resize([1, -1], len(pairs))
    regression = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    regression.fit(pairs * signs[:, None], signs, np.repeat([lesson.weight for lesson in lessons], paths - 1))
    table = regression.coef_.reshape(table.shape)
    table[1:] *= OWN_SCALE
    return table
