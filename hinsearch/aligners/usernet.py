from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import normalize

from hinsearch.align.events import Events
from hinsearch.align.problem import Problem, require_anchors, require_at_least
from hinsearch.align.scores import FactorScores, Nodes, Scores
from hinsearch.aligners.common.histories import (
    HOUR,
    has,
    owned_with,
    padded,
    post_vectors,
    require_events,
    sequences,
    shortened,
    time_step,
)
from hinsearch.aligners.common.neural import Model, seeded, tensor, torch, unit
from hinsearch.aligners.common.shortlist import Shortlist

RATE = 0.003
# Damped cosines are small, and a logit must span several units.
GAIN = 30


def align(
    problem: Problem,
    *,
    seed: int = 0,
    dimensions: int = 96,
    posts: int = 16,
    time: bool = True,
    candidates: int = 50,
    steps: int = 400,
) -> Scores:
    """After UserNet: compares each post of one user with each of another, and counts those near in time for more.

    A pair of users gives a table of the cosines of their `posts`. With `time`, each entry is divided by
    log(e + gap). Where the posts of either side have images, a further table compares them with the other side's texts,
    and attention mixes the tables. A linear layer turns the means of the columns into the probability of a match. It
    needs anchors, dated posts with vectors, and PyTorch.

    This rests on a survey's formulas and the sizes in the authors' code. Departures: a text is its stored vector,
    shortened to `dimensions` and passed through a linear layer, not GloVe and a BiLSTM. Gaps are counted in hours, or
    in the data's coarser unit. Only the `candidates` with the nearest mean vectors are judged, and give the negatives.
    The image tables have been tested only on generated vectors.

    Chen, Song, Cui, Gan, Cheng and Nie, "User identity linkage across social media via attentive time-aware user
    modeling", IEEE Transactions on Multimedia 23, 2021.
    """
    require_anchors(problem, "UserNet")
    require_at_least(1, dimensions=dimensions, posts=posts, steps=steps)
    both = require_events(problem, "UserNet", "vectors")
    with seeded(seed) as random:
        model = UserNet(both, dimensions, posts, time)
        means = (normalize(events.owned @ texts[:-1]) for events, texts in zip(both, model.texts, strict=True))
        return Shortlist(problem, FactorScores(*means), candidates, random).classified(model, model.logits, steps, RATE)


class UserNet(Model):
    def __init__(self, both: Sequence[Events], width: int, posts: int, time: bool) -> None:
        self.posts = [sequences(owned_with(events, events.vectors), posts) for events in both]
        self.texts = post_vectors(both, width)
        self.images = {k: padded(shortened([both[k].images], width)[0]) for k in (0, 1) if has(both[k], "images")}
        self.times = [padded(events.times * time / time_step(both, HOUR)) for events in both]
        self.read = torch.nn.Linear(width, width, bias=False)
        self.see = torch.nn.Linear(width, width, bias=False)
        self.attend = [torch.nn.Linear(posts, posts) for _ in range(1 + len(self.images))]
        self.importance = torch.nn.Linear(posts, 1, bias=False)
        self.judge = torch.nn.Linear(posts, 1)
        # Training starts from the plain mean of the cosines.
        torch.nn.init.eye_(self.read.weight)
        torch.nn.init.constant_(self.judge.weight, 1 / posts)

    def logits(self, rows: Nodes, columns: Nodes) -> torch.Tensor:
        posts = self.posts[0][rows], self.posts[1][columns]
        left, right = (unit(self.read(tensor(self.texts[k][posts[k]]))) for k in (0, 1))
        tables = [left @ right.mT]
        for side, images in self.images.items():
            seen = unit(self.see(tensor(images[posts[side]])))
            tables.append(left @ seen.mT if side else seen @ right.mT)
        gaps = np.abs(self.times[0][posts[0]][:, :, None] - self.times[1][posts[1]][:, None])
        damped = torch.stack(tables) / (math.e + tensor(gaps)).log()
        hidden = torch.stack([layer(table) for layer, table in zip(self.attend, damped, strict=True)]).tanh()
        mixed = (self.importance(hidden).softmax(dim=0) * damped).sum(dim=0)
        return self.judge(GAIN * mixed.mean(dim=1))[:, 0]
