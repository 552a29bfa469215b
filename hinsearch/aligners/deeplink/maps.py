"""DeepLink's two maps between embeddings, and how they are trained."""

from __future__ import annotations

from dataclasses import dataclass

from sklearn.neighbors import NearestNeighbors

from hinsearch.align.scores import Floats, Nodes
from hinsearch.aligners.common.neural import dots, fit, seeded, torch, unit

BATCH = 128
RATE = 1e-3
NEAREST = 5
# Keeps the logarithm finite for opposite vectors.
LOG_OFFSET = 1.001


@dataclass(frozen=True)
class Space:
    """One side's unit vectors, and its map into the other side's space."""

    vectors: torch.Tensor
    anchored: torch.Tensor
    # The vectors nearest to each anchored one: anchors × NEAREST × dimensions.
    nearest: torch.Tensor
    layers: torch.nn.Module

    def across(self, vectors: torch.Tensor) -> torch.Tensor:
        return unit(self.layers(vectors))


def map_both_ways(
    left: Floats, right: Floats, anchors: Nodes, hidden: int, steps: int, seed: int
) -> tuple[Floats, Floats]:
    """The left vectors in the right space, and the right vectors in the left space."""
    with seeded(seed):
        one, other = _space(left, anchors[:, 0], hidden), _space(right, anchors[:, 1], hidden)
        _train(one, other, steps)
    with torch.no_grad():
        return one.across(one.vectors).numpy(), other.across(other.vectors).numpy()


def _space(vectors: Floats, anchored: Nodes, hidden: int) -> Space:
    search = NearestNeighbors(n_neighbors=min(NEAREST, len(vectors))).fit(vectors)
    nearest = search.kneighbors(vectors[anchored], return_distance=False)
    width = vectors.shape[1]
    nn = torch.nn
    layers = nn.Sequential(
        nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, width)
    )
    return Space(torch.tensor(vectors), torch.tensor(vectors[anchored]), torch.tensor(vectors[nearest]), layers)


def _train(one: Space, other: Space, steps: int) -> None:
    def loss(step: int) -> torch.Tensor:
        reward = _round_trip(one, other) + _round_trip(other, one)
        if step >= steps:
            batch = torch.randperm(len(one.anchored))[:BATCH]
            reward = reward + _dual_reward(one, other, batch) + _dual_reward(other, one, batch)
        return -reward

    fit([*one.layers.parameters(), *other.layers.parameters()], loss, 2 * steps, RATE, falling=False, title="Mapping")


def _round_trip(home: Space, away: Space) -> torch.Tensor:
    """How well some nodes come back from the other space. This needs no anchors."""
    vectors = home.vectors[torch.randint(len(home.vectors), (BATCH,))]
    return dots(away.across(home.across(vectors)), vectors).mean()


def _dual_reward(home: Space, away: Space, batch: torch.Tensor) -> torch.Tensor:
    """How near anchored nodes land to their partners, and how near the partners' surroundings land to them."""
    vectors = home.anchored[batch]
    around = away.nearest[batch]
    mapped = home.across(vectors)
    there = torch.log(LOG_OFFSET + dots(mapped[:, None], around))
    back = torch.log(LOG_OFFSET + dots(vectors[:, None], away.across(around)))
    return dots(mapped, away.anchored[batch]).mean() + there.mean() + back.mean()
