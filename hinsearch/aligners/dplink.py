from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import expit

from hinsearch.align.events import Events
from hinsearch.align.problem import Problem, require_anchors, require_at_least, without_loops
from hinsearch.align.scores import Nodes, Scores
from hinsearch.aligners.common.histories import HOUR, owned_with, padded, place_numbers, require_events, sequences
from hinsearch.aligners.common.neural import (
    Model,
    Negatives,
    cross_entropy,
    dots,
    fit,
    require_training,
    seeded,
    take,
    torch,
)
from hinsearch.aligners.common.shortlist import Shortlist, best, tfidf

BATCH = 32
HOUR_WIDTH = 10
HIDDEN = 50
DROPOUT = 0.3
FIRST_RATE = 0.005
SECOND_RATE = 0.001
NODES_AT_ONCE = 1024


def align(
    problem: Problem,
    *,
    seed: int = 0,
    dimensions: int = 64,
    points: int = 24,
    candidates: int = 32,
    first_steps: int = 1500,
    steps: int = 100,
) -> Scores:
    """DPLink: reads two trajectories with one recurrent network, and judges whether they are one person's.

    A point is a learned vector of its place and its hour of the day, and a trajectory is `points` of them. The mean of
    each trajectory's states asks, by attention, for the states of the other that matter. Two layers then judge the
    pair. For `first_steps`, the model learns without anchors whether two trajectories of the denser network are one
    user's. For `steps`, it then learns from the anchors. It needs anchors, check-ins and PyTorch.

    This rests on notes on the paper and its code. Departures: a history is thinned to one trajectory. The first stage
    cuts it in two. The judge reads the product and the difference of the two vectors, not the vectors themselves. The
    `candidates` are those with the most alike places by TF-IDF. There are no points of interest, and no early stopping.

    Feng, Zhang, Wang, Yang, Zhang, Li and Jin, "DPLink: user identity linkage via deep neural network from
    heterogeneous mobility data", WWW 2019.
    """
    require_anchors(problem, "DPLink")
    require_at_least(0, first_steps=first_steps)
    require_training(problem, dimensions, dimensions=dimensions, points=points, steps=steps)
    both = require_events(problem, "DPLink", "places")
    visited = [events.owned @ events.places for events in both]
    histories = [owned_with(events, events.places) for events in both]
    whole = [sequences(history, points) for history in histories]
    with seeded(seed) as random:
        shortlist = Shortlist(problem, tfidf(*visited), candidates, random)
        model = DPLink(both, dimensions)
        denser = int(histories[1].nnz > histories[0].nnz)
        lookalikes = without_loops(best(tfidf(visited[denser], visited[denser]), candidates))
        _learn_within(model, denser, histories[denser], lookalikes, points, first_steps, random)

        def loss(_: int) -> torch.Tensor:
            rows, columns = shortlist.examples(BATCH)
            return model.loss(model.states(0, whole[0][rows[:BATCH]]), model.states(1, whole[1][columns]))

        fit(model.parameters(), loss, steps, SECOND_RATE)
    with torch.no_grad():
        parts = [np.split(each, range(NODES_AT_ONCE, len(each), NODES_AT_ONCE)) for each in whole]
        left, right = (torch.cat([model.states(side, part) for part in parts[side]]) for side in (0, 1))
        return shortlist.scored(lambda rows, columns: expit(model.logits(left[rows], right[columns]).double().numpy()))


def _learn_within(
    model: DPLink,
    side: int,
    histories: sparse.csr_array,
    lookalikes: sparse.csr_array,
    points: int,
    steps: int,
    random: np.random.Generator,
) -> None:
    """The first stage: does the later part of a history go with this earlier part, or with a look-alike's?"""
    counts = np.diff(histories.indptr)
    users = Negatives(np.minimum(counts, points), random)

    def loss(_: int) -> torch.Tensor:
        own = users.draw(BATCH)
        cuts = random.uniform(0.2, 0.8, (BATCH, 1))
        earlier = sequences(histories[own], points, end=cuts)
        later = sequences(histories[np.r_[own, users.rivals(lookalikes, own)]], points, start=np.r_[cuts, cuts])
        return model.loss(*model.states(side, np.r_[earlier, later]).split([BATCH, 2 * BATCH]))

    fit(model.parameters(), loss, steps, FIRST_RATE, title="Learning within one network")


class DPLink(Model):
    def __init__(self, both: Sequence[Events], width: int) -> None:
        self.places = [place_numbers(events) for events in both]
        self.hours = [padded(events.times // HOUR % 24).astype(int) for events in both]
        self.place_vectors = torch.nn.Parameter(torch.randn(both[0].places.shape[1] + 1, width))
        self.hour_vectors = torch.nn.Parameter(0.1 * torch.randn(24, HOUR_WIDTH))
        self.reader = torch.nn.GRU(width + HOUR_WIDTH, width, batch_first=True)
        self.fuse = torch.nn.Linear(2 * width, width)
        self.judge = torch.nn.Sequential(
            torch.nn.Linear(2 * width, HIDDEN), torch.nn.ReLU(), torch.nn.Linear(HIDDEN, 1)
        )

    def states(self, side: int, events: Nodes) -> torch.Tensor:
        place = take(self.place_vectors, self.places[side][events])
        hour = take(self.hour_vectors, self.hours[side][events])
        points = torch.cat([place, hour], dim=-1).tanh()
        return self.reader(torch.nn.functional.dropout(points, DROPOUT, training=torch.is_grad_enabled()))[0]

    def logits(self, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        one, other = self._seen_by(left, right), self._seen_by(right, left)
        return self.judge(torch.hstack([one * other, (one - other).abs()]))[:, 0]

    def loss(self, own: torch.Tensor, others: torch.Tensor) -> torch.Tensor:
        """`others` holds the states of the true partners, and then those of the false ones."""
        return cross_entropy(*self.logits(own.repeat(2, 1, 1), others).chunk(2))

    def _seen_by(self, own: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
        attention = dots(own, other.mean(dim=1, keepdim=True)).softmax(dim=1)
        return self.fuse(torch.selu(torch.hstack([(attention[..., None] * own).sum(dim=1), own.mean(dim=1)])))
