"""The character CNN: its layers, its training, and the trained model, which is saved as plain arrays.

Characters are one-hot vectors. Three layers of convolution and max pooling turn a name into features, and three dense
layers and a softmax judge a pair. Our copy of the paper lacks its tables, so the layer sizes and the alphabets'
punctuation are ours. So is the batch normalisation of the features.

The paper joins the two names with a space and reads them as one text. Here each name is read alone, and so only once.
The paper draws all negatives at random, where half of ours are the batch's most similar wrong name. This suits
re-ranking, and makes the score cautious: it is no probability among all pairs.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from hinsearch.align.problem import require_at_least
from hinsearch.align.scores import Floats, Nodes, PairScorer
from hinsearch.aligners.charcnn.names import SMALL_ALPHABET, Variation, character_numbers, require_alphabet
from hinsearch.aligners.common.neural import fit, seeded, torch
from hinsearch.engine.arrays import Mask
from hinsearch.errors import InputError, QueryError
from hinsearch.support.files import drafted
from hinsearch.support.progress import track

MIN_PAIRS = 10
NAMES_AT_ONCE = 512
PAIRS_AT_ONCE = 8192
FILTERS = 64
FEATURES = 256
HIDDEN = 128
DROPOUT = 0.1
BATCH = 64
LEARNING_RATE = 0.003
HARD_SHARE = 0.5


class CharCNN:
    def __init__(self, alphabet: int) -> None:
        nn = torch.nn
        self.alphabet = alphabet
        # Pooling keeps a stride of 1, so that a word gives the same features wherever it stands in a name.
        self._reader = nn.Sequential(
            *(nn.Conv1d(alphabet, FILTERS, 3, padding=1), nn.ReLU(), nn.MaxPool1d(2, stride=1)),
            *(nn.Conv1d(FILTERS, FILTERS, 3, padding=1), nn.ReLU(), nn.MaxPool1d(2, stride=1)),
            *(nn.Conv1d(FILTERS, FEATURES, 1), nn.AdaptiveMaxPool1d(1), nn.Flatten(), nn.BatchNorm1d(FEATURES)),
        )
        self._judge = nn.Sequential(
            *(nn.Linear(2 * FEATURES, HIDDEN), nn.ReLU(), nn.Dropout(DROPOUT)),
            *(nn.Linear(HIDDEN, HIDDEN), nn.ReLU(), nn.Dropout(DROPOUT)),
            nn.Linear(HIDDEN, 2),
        )
        self.layers = nn.ModuleDict({"reader": self._reader, "judge": self._judge})
        # A capital starts as its small letter, and training may part them.
        first, capitals = next(self._reader.parameters()).data, alphabet - len(SMALL_ALPHABET)
        first[:, len(SMALL_ALPHABET) :] = first[:, :capitals]

    def read(self, names: Sequence[str]) -> torch.Tensor:
        """The features of each name, from its one-hot characters."""
        one_hot = torch.eye(self.alphabet + 1, self.alphabet)[torch.from_numpy(character_numbers(names, self.alphabet))]
        return self._reader(one_hot.transpose(1, 2))

    def judge(self, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        """For pairs of features, the logits of "two people" and of "one person"."""
        return self._judge(torch.cat([(left - right).abs(), left * right], dim=1))


class PairModel:
    """Tells how likely two names are to be one person's, among pairs that are half true and a quarter look-alikes."""

    def __init__(self, network: CharCNN) -> None:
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
    ) -> PairModel:
        """Learn from pairs of names of one person. Pairs with an empty name are left out."""
        require_alphabet(alphabet)
        require_at_least(1, steps=steps)
        named = [pair for pair in pairs if all(pair)]
        if len(named) < MIN_PAIRS:
            raise QueryError(
                f"charcnn learns from known pairs with both names. It needs {MIN_PAIRS}, and there are {len(named)}."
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

    def _judge(self, left: torch.Tensor, right: torch.Tensor) -> Floats:
        with torch.no_grad():
            # In single precision, the likeliest pairs would tie at 1.
            return self._network.judge(left, right).double().softmax(dim=1)[:, 1].numpy()

    def _read(self, names: Sequence[str]) -> torch.Tensor:
        starts = track(range(0, len(names), NAMES_AT_ONCE), "Reading names")
        return torch.cat([self._network.read(names[start : start + NAMES_AT_ONCE]) for start in starts])

    def save(self, path: str | Path) -> None:
        """Write the weights as a NumPy archive, which holds no pickle."""
        arrays = {name: tensor.numpy() for name, tensor in self._network.layers.state_dict().items()}
        with drafted(Path(path)) as draft, draft.open("wb") as file:
            np.savez(file, alphabet=self._network.alphabet, **arrays)

    @classmethod
    def load(cls, path: str | Path) -> PairModel:
        try:
            with np.load(path, allow_pickle=False) as archive:
                arrays = dict(archive)
            alphabet = int(arrays.pop("alphabet"))
            require_alphabet(alphabet)
            network = CharCNN(alphabet)
            network.layers.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        except OSError as error:
            raise InputError(f"Cannot read the weights in {path}: {error.strerror}.") from error
        except (BadZipFile, EOFError, KeyError, QueryError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"{path} holds no charcnn weights. Give a file that PairModel.save wrote.") from error
        return cls(network)


def is_named(names: Sequence[str]) -> Mask:
    return np.array([bool(name) for name in names])


def train_network(pairs: Sequence[tuple[str, str]], alphabet: int, steps: int, vary: bool, seed: int) -> CharCNN:
    variation = Variation(pairs, seed)
    with seeded(seed):
        network = CharCNN(alphabet)

        def loss(_: int) -> torch.Tensor:
            batch = [pairs[row] for row in torch.randperm(len(pairs))[:BATCH].tolist()]
            return _loss(network, [variation.vary(pair) for pair in batch] if vary else batch)

        fit(network.layers.parameters(), loss, steps, LEARNING_RATE, optimiser="AdamW", title="Training charcnn")
    return network


def _loss(network: CharCNN, pairs: Sequence[tuple[str, str]]) -> torch.Tensor:
    left, right = network.read([pair[side] for side in (0, 1) for pair in pairs]).chunk(2)
    wrong = right[negative_rows(left.detach(), right.detach())]
    logits = network.judge(torch.cat([left, left]), torch.cat([wrong, right]))
    return torch.nn.functional.cross_entropy(logits, torch.arange(2).repeat_interleave(len(pairs)))


def negative_rows(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """For each left name another pair's right name: any, or the most alike, as a candidate to re-rank would be."""
    most_alike = (left @ right.T).fill_diagonal_(-torch.inf).argmax(dim=1)
    return torch.where(torch.rand(len(left)) < HARD_SHARE, most_alike, torch.arange(len(left)).roll(1))
