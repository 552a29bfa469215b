from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from hinsearch.align.events import Events
from hinsearch.align.problem import Problem, Side, require_anchors, require_at_least
from hinsearch.align.scores import FactorScores, Floats, Nodes, Scores
from hinsearch.aligners.common.histories import (
    both_have,
    mean_images,
    owned_with,
    post_vectors,
    require_events,
    sequences,
)
from hinsearch.aligners.common.layers import Adversary, GraphAttention
from hinsearch.aligners.common.neural import Model, fit, require_training, seeded, take, tensor, torch, unit
from hinsearch.aligners.common.shortlist import closest_friends
from hinsearch.aligners.common.skipgram import Embedder
from hinsearch.aligners.common.walks import walk_embedding

POSTS = 12
FRIENDS = 4
HEADS = 2
SLOTS = 6
PLACES = 64
WALK_WIDTH = 32
BATCH = 64
RATE = 0.002
# Cosines times this are the logits of the ranking loss.
SHARPNESS = 20
NODES_AT_ONCE = 512


def align(problem: Problem, *, seed: int = 0, dimensions: int = 96, steps: int = 300, adversary: float = 0.2) -> Scores:
    """After AHG-Net: fuses a user's texts, images and check-ins by one graph, and their friends' by another.

    A convolution reads the vectors of the posts, a dense layer the mean image, and a GRU a table of periods by places.
    The results are the nodes of a small graph, weighted by their cosines, over which a graph convolution runs. Its mean
    and the user's DeepWalk vector then pass through graph attention over the closest friends. The loss ranks a user's
    match above others (BPR), while a classifier of the network, of weight `adversary`, is ever more strongly made to
    fail. It needs anchors, dated posts with vectors, and PyTorch. Images, places and links are used if they are there.

    This rests on a survey's formulas. Departures: texts are their stored vectors, shortened to `dimensions`. There is
    one layer of each kind, the graph layers add to their input, and both networks share them. The score is a cosine,
    not a dot product. The image branch has been tested only on generated vectors.

    Chen, Song, Peng, Feng and Nie, "Adversarial-enhanced hybrid graph network for user identity linkage", SIGIR 2021.
    """
    require_anchors(problem, "AHG-Net")
    require_at_least(0, adversary=adversary)
    require_training(problem, dimensions, dimensions=dimensions, steps=steps)
    with seeded(seed) as random:
        model, critic = HybridGraphs(problem, dimensions, random), Adversary(dimensions)

        def loss(step: int) -> torch.Tensor:
            rows, columns = random.permutation(problem.anchors)[:BATCH].T
            left, right = model.users(0, rows), model.users(1, columns)
            scores = SHARPNESS * left @ right.T
            ranking = torch.nn.functional.softplus(scores - scores.diagonal()[:, None]).mean()
            return ranking + adversary * critic.loss(left, right, 2 / (1 + math.exp(-10 * step / steps)) - 1)

        fit([*model.parameters(), *critic.parameters()], loss, steps, RATE)
    parts = [np.array_split(np.arange(size), 1 + size // NODES_AT_ONCE) for size in problem.shape]
    return FactorScores(*(np.vstack([model.users(k, part).detach().numpy() for part in parts[k]]) for k in (0, 1)))


class HybridGraphs(Model):
    def __init__(self, problem: Problem, width: int, random: np.random.Generator) -> None:
        both = require_events(problem, "AHG-Net", "vectors")
        sides = problem.left, problem.right
        self.posts = [sequences(owned_with(events, events.vectors), POSTS) for events in both]
        self.texts = post_vectors(both, width)
        self.images = mean_images(both, width) if both_have(both, "images") else []
        self.visits = _visits(both) if both_have(both, "places") else []
        embedder = Embedder(WALK_WIDTH, samples=200, negatives=5, random=random, budget=problem.budget)
        self.walks = [walk_embedding(side.adjacency(), embedder, window=5) for side in sides]
        self.circles = [_circles(side) for side in sides]

        nn = torch.nn
        self.read = nn.Conv1d(width, width, 3, padding=1)
        self.see = nn.Linear(width, width)
        self.follow = nn.GRU(PLACES, width, batch_first=True)
        self.fuse = nn.Linear(width, width)
        self.locate = [nn.Linear(WALK_WIDTH, width, bias=False) for _ in sides]
        self.attention = GraphAttention(width, width, HEADS)
        # Training starts from each post's own vector, and without the walks, whose two spaces are unrelated.
        nn.init.dirac_(self.read.weight)
        for layer in self.locate:
            nn.init.zeros_(layer.weight)

    def users(self, side: int, nodes: Nodes) -> torch.Tensor:
        circles = self.circles[side][nodes]
        people, members = np.unique(circles, return_inverse=True)
        vectors = self._content(side, people) + self.locate[side](tensor(self.walks[side][people]))
        own = members.reshape(circles.shape)[:, 0]
        return unit(take(vectors + self.attention(vectors, own.repeat(1 + FRIENDS), members.ravel()), own))

    def _content(self, side: int, nodes: Nodes) -> torch.Tensor:
        kinds = [self.read(tensor(self.texts[side][self.posts[side][nodes]]).mT).tanh().mean(dim=2)]
        if self.images:
            kinds.append(self.see(tensor(self.images[side][nodes])).tanh())
        if self.visits:
            kinds.append(self.follow(tensor(self.visits[side][nodes]))[1][0])
        stacked = torch.stack(kinds, dim=1)
        weights = unit(stacked) @ unit(stacked).mT
        return (stacked + self.fuse(weights @ stacked).tanh()).mean(dim=1)


def _visits(both: Sequence[Events]) -> list[Floats]:
    """For each side, nodes by periods by places. The places are the commonest ones."""
    common = np.argsort(-sum(events.places.sum(axis=0) for events in both), kind="stable")[:PLACES]
    bounds = np.quantile(np.concatenate([events.times for events in both]), np.arange(1, SLOTS) / SLOTS)
    tables = []
    for events in both:
        slots = np.searchsorted(bounds, events.times)
        table = np.zeros((events.owned.shape[0], SLOTS, PLACES), np.float32)
        for slot in range(SLOTS):
            table[:, slot, : len(common)] = (
                events.owned[:, slots == slot] @ events.places[slots == slot][:, common]
            ).toarray()
        tables.append(np.log1p(table))
    return tables


def _circles(side: Side) -> Nodes:
    """A row for each node: itself, and then its closest friends, or itself again if it has none."""
    own = np.arange(side.size)[:, None]
    friends = sequences(closest_friends(side, FRIENDS), FRIENDS)
    return np.hstack([own, np.where(friends < side.size, friends, own)])
