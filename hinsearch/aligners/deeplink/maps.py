"""DeepLink's two maps between embeddings, and how they are trained. Importing this imports PyTorch."""

from dataclasses import dataclass

import torch
from sklearn.neighbors import NearestNeighbors
from torch import Tensor, nn
from torch.nn.functional import normalize

from hinsearch.align.scores import Floats, Nodes
from hinsearch.support.progress import track

BATCH = 128
RATE = 1e-3
NEAREST = 5
# Keeps the logarithm finite for opposite vectors.
ONE_AND_A_BIT = 1.001


@dataclass(frozen=True)
class Space:
    """One side's unit vectors, and its map into the other side's space."""

    vectors: Tensor
    anchored: Tensor
    # The vectors nearest to each anchored one: anchors × NEAREST × dimensions.
    nearest: Tensor
    layers: nn.Module

    def across(self, vectors: Tensor) -> Tensor:
        return normalize(self.layers(vectors), dim=-1)


def map_both_ways(
    left: Floats, right: Floats, anchors: Nodes, hidden: int, steps: int, seed: int
) -> tuple[Floats, Floats]:
    """The left vectors in the right space, and the right vectors in the left space."""
    # Forked, so that the caller's own random numbers are not disturbed.
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        one, other = _space(left, anchors[:, 0], hidden), _space(right, anchors[:, 1], hidden)
        _train(one, other, steps)
    with torch.no_grad():
        return one.across(one.vectors).numpy(), other.across(other.vectors).numpy()


def _space(vectors: Floats, anchored: Nodes, hidden: int) -> Space:
    search = NearestNeighbors(n_neighbors=min(NEAREST, len(vectors))).fit(vectors)
    nearest = search.kneighbors(vectors[anchored], return_distance=False)
    width = vectors.shape[1]
    layers = nn.Sequential(
        nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, width)
    )
    return Space(torch.tensor(vectors), torch.tensor(vectors[anchored]), torch.tensor(vectors[nearest]), layers)


def _train(one: Space, other: Space, steps: int) -> None:
    optimiser = torch.optim.Adam([*one.layers.parameters(), *other.layers.parameters()], lr=RATE)
    for step in track(range(2 * steps), "Mapping"):
        reward = _round_trip(one, other) + _round_trip(other, one)
        if step >= steps:
            batch = torch.randperm(len(one.anchored))[:BATCH]
            reward = reward + _dual_reward(one, other, batch) + _dual_reward(other, one, batch)
        optimiser.zero_grad()
        (-reward).backward()
        optimiser.step()


def _round_trip(home: Space, away: Space) -> Tensor:
    """How well some nodes come back from the other space. This needs no anchors."""
    vectors = home.vectors[torch.randint(len(home.vectors), (BATCH,))]
    return _cosines(away.across(home.across(vectors)), vectors).mean()


def _dual_reward(home: Space, away: Space, batch: Tensor) -> Tensor:
    """How near anchored nodes land to their partners, and how near the partners' surroundings land to them."""
    vectors = home.anchored[batch]
    around = away.nearest[batch]
    mapped = home.across(vectors)
    there = torch.log(ONE_AND_A_BIT + _cosines(mapped[:, None], around))
    back = torch.log(ONE_AND_A_BIT + _cosines(vectors[:, None], away.across(around)))
    return _cosines(mapped, away.anchored[batch]).mean() + there.mean() + back.mean()


def _cosines(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(dim=-1)
