"""What the neural aligners share: PyTorch on first use, seeding, the training loop and the sampler of negatives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from hinsearch.align.problem import Problem, require_at_least
from hinsearch.align.scores import Floats, Nodes
from hinsearch.aligners.common.skipgram import NOISE_POWER
from hinsearch.errors import import_extra
from hinsearch.support import memory
from hinsearch.support.progress import track

if TYPE_CHECKING:
    import torch as torch
else:

    class _Torch:
        """Imports PyTorch when it is first used, so that an aligner's help can be read without it."""

        def __getattr__(self, name: str) -> Any:
            # Tools such as doctest probe a module's members for special attributes.
            if name.startswith("__"):
                raise AttributeError(name)
            return getattr(import_extra("torch", "neural", "This aligner"), name)

    torch = _Torch()

# Training holds about this many arrays of a layer's size: values, gradients and the optimiser's moments.
COPIES_HELD = 8


class Model:
    """Layers as attributes. It stands in for `torch.nn.Module`, of which a subclass would need PyTorch at import."""

    def parameters(self) -> Iterator[torch.Tensor]:
        for value in vars(self).values():
            for part in value if isinstance(value, list) else [value]:
                if isinstance(part, Model | torch.nn.Module):
                    yield from part.parameters()
                elif isinstance(part, torch.nn.Parameter):
                    yield part


@contextmanager
def seeded(seed: int) -> Iterator[np.random.Generator]:
    """Seed PyTorch within the block, and give NumPy's generator. The caller's random numbers stay as they were."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield np.random.default_rng(seed)


def fit(
    parameters: Iterable[torch.Tensor],
    loss: Callable[[int], torch.Tensor],
    steps: int,
    rate: float,
    *,
    optimiser: str = "Adam",
    falling: bool = True,
    title: str = "Training",
) -> None:
    """Lower `loss(step)` with an optimiser of `torch.optim`, at a rate that stays or falls evenly to 0."""
    descent = getattr(torch.optim, optimiser)(parameters, lr=rate)
    for step in track(range(steps), title):
        descent.param_groups[0]["lr"] = rate * (1 - falling * step / steps)
        descent.zero_grad()
        loss(step).backward()
        descent.step()


class Negatives:
    """Draws nodes in proportion to their weight, such as their degree, to the power of 0.75."""

    def __init__(self, weights: Floats, random: np.random.Generator) -> None:
        self._bounds = np.cumsum(weights**NOISE_POWER, dtype=np.float64)
        self._random = random

    def draw(self, *shape: int) -> Nodes:
        return np.searchsorted(self._bounds, self._random.random(shape) * self._bounds[-1])

    def rivals(self, lookalikes: sparse.csr_array, rows: Nodes) -> Nodes:
        """For each row one of its stored columns, or any node if it has none."""
        drawn = self.draw(len(rows))
        starts, ends = lookalikes.indptr[rows], lookalikes.indptr[rows + 1]
        some = starts < ends
        drawn[some] = lookalikes.indices[self._random.integers(starts[some], ends[some])]
        return drawn


def require_training(problem: Problem, width: int, **sizes: int) -> None:
    """Refuse sizes below 1, and a model with `width` numbers for each node and edge that would pass the budget."""
    require_at_least(1, **sizes)
    rows = sum(side.size + sum(link.matrix.nnz for link in side.links) for side in (problem.left, problem.right))
    memory.require(4 * COPIES_HELD * width * rows, "Training", "Use fewer dimensions", problem.budget)


def tensor(values: ArrayLike) -> torch.Tensor:
    return torch.from_numpy(np.array(values, np.float32))


def take(table: torch.Tensor, rows: Nodes) -> torch.Tensor:
    """`table[rows]`, whose own gradient would be summed in an order that differs from run to run."""
    return table.index_select(0, torch.tensor(rows.ravel(), dtype=torch.int64)).view(*rows.shape, *table.shape[1:])


def unit(vectors: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.normalize(vectors, dim=-1)


def dots(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    return (first * second).sum(dim=-1)


def cosines(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    return dots(unit(first), unit(second))


def cross_entropy(true: torch.Tensor, false: torch.Tensor) -> torch.Tensor:
    """The loss of the logits of true pairs and of false ones, each kind counting the same."""
    return torch.nn.functional.softplus(-true).mean() + torch.nn.functional.softplus(false).mean()
