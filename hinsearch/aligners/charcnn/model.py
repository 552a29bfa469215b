"""The trained model: it scores pairs of names, and is saved as plain arrays."""

from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from hinsearch.align.checks import require_at_least
from hinsearch.align.scores import Floats, Nodes, PairScorer
from hinsearch.aligners.charcnn.alphabet import require_alphabet
from hinsearch.aligners.charcnn.network import Network, torch
from hinsearch.aligners.charcnn.training import train_network
from hinsearch.engine.arrays import Mask
from hinsearch.errors import InputError, QueryError
from hinsearch.support.files import drafted
from hinsearch.support.progress import track

FEWEST_PAIRS = 10
NAMES_AT_ONCE = 512
PAIRS_AT_ONCE = 8192


class PairModel:
    """Tells how likely two names are to be one person's, among pairs that are half true and a quarter look-alikes."""

    def __init__(self, network: Network) -> None:
        self._network = network
        network.layers.eval()

    @classmethod
    def train(
        cls,
        pairs: Sequence[tuple[str, str]],
        *,
        seed: int = 0,
        alphabet: int = 96,
        steps: int = 1000,
        vary: bool = True,
    ) -> "PairModel":
        """Learn from pairs of names of one person. Pairs with an empty name are left out."""
        require_alphabet(alphabet)
        require_at_least(1, steps=steps)
        named = [pair for pair in pairs if all(pair)]
        if len(named) < FEWEST_PAIRS:
            raise QueryError(
                f"charcnn learns from known pairs with both names. It needs {FEWEST_PAIRS}, and there are {len(named)}."
            )
        return cls(train_network(named, alphabet, steps, vary, seed))

    def score(self, left: Sequence[str], right: Sequence[str], pairs: Nodes) -> Floats:
        """The probability for each row (place in `left`, place in `right`) of `pairs`. An empty name scores 0."""
        return self.scorer(left, right)(pairs[:, 0], pairs[:, 1]) if len(pairs) else np.zeros(0)

    def scorer(self, left: Sequence[str], right: Sequence[str]) -> PairScorer:
        """Like `score`, for many calls: the names are read only once."""
        with torch.no_grad():
            left_features, right_features = self._read(left), self._read(right)
        left_named, right_named = is_named(left), is_named(right)

        def score(rows: Nodes, columns: Nodes) -> Floats:
            probabilities = np.zeros(len(rows))
            for start in track(range(0, len(rows), PAIRS_AT_ONCE), "Comparing names"):
                part = slice(start, start + PAIRS_AT_ONCE)
                probabilities[part] = self._judge(left_features[rows[part]], right_features[columns[part]])
            return np.where(left_named[rows] & right_named[columns], probabilities, 0)

        return score

    def _judge(self, left: "torch.Tensor", right: "torch.Tensor") -> Floats:
        with torch.no_grad():
            # In single precision, the likeliest pairs would tie at 1.
            return self._network.judge(left, right).double().softmax(dim=1)[:, 1].numpy()

    def _read(self, names: Sequence[str]) -> "torch.Tensor":
        starts = track(range(0, len(names), NAMES_AT_ONCE), "Reading names")
        return torch.cat([self._network.read(names[start : start + NAMES_AT_ONCE]) for start in starts])

    def save(self, path: str | Path) -> None:
        """Write the weights as a NumPy archive, which holds no pickle."""
        arrays = {name: tensor.numpy() for name, tensor in self._network.layers.state_dict().items()}
        with drafted(Path(path)) as draft, draft.open("wb") as file:
            np.savez(file, alphabet=self._network.alphabet, **arrays)

    @classmethod
    def load(cls, path: str | Path) -> "PairModel":
        try:
            with np.load(path, allow_pickle=False) as archive:
                arrays = dict(archive)
            alphabet = int(arrays.pop("alphabet"))
            require_alphabet(alphabet)
            network = Network(alphabet)
            network.layers.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        except OSError as error:
            raise InputError(f"Cannot read the weights in {path}: {error.strerror}.") from error
        except (BadZipFile, EOFError, KeyError, QueryError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"{path} holds no charcnn weights. Give a file that PairModel.save wrote.") from error
        return cls(network)


def is_named(names: Sequence[str]) -> Mask:
    return np.array([bool(name) for name in names])
