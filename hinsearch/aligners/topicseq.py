from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from hinsearch.align.events import Events
from hinsearch.align.problem import Problem, require_anchors, require_at_least, without_loops
from hinsearch.align.scores import FactorScores, Floats, MatrixScores, Scores
from hinsearch.aligners.common.histories import both_have, require_events, sequences, shortened
from hinsearch.aligners.common.layers import Adversary, product
from hinsearch.aligners.common.neural import Model, dots, fit, require_training, seeded, take, tensor, torch, unit
from hinsearch.aligners.common.products import rarity_weighted
from hinsearch.aligners.common.shortlist import best

HEADS = 2
COMPANIONS = 8
KEPT = 4
SLICES = 2
POSITION = 8
TRUE_MARGIN = 0.9
FALSE_MARGIN = 0.3
FALSE_WEIGHT = 0.5
HARDEST = 5
BATCH = 256
RATE = 0.003


def align(
    problem: Problem,
    *,
    seed: int = 0,
    dimensions: int = 64,
    topics: int = 2000,
    steps: int = 100,
    adversary: float = 0.1,
) -> Scores:
    """After topic sequence embedding: describes a topic by those that occur with it, and a user by their topics.

    A topic's sequence is the topics that share the most events with it, each with a map of its attributes added. A
    neural tensor layer scores them, the best are kept, and self-attention pools them. With the topic's own embedding
    they give its vector. A user is the mean of their topics, and the score is the cosine. Hinges lift anchors above 0.9
    and keep other pairs under 0.3, while a classifier of the network, of weight `adversary`, is made to fail. The two
    networks need no word in common. It needs anchors, dated posts with words, and PyTorch.

    This rests on a survey's outline. Our choices: the `topics` are the commonest words, weighted by TF-IDF. Their
    attributes are the mean vectors of their posts, if there are any. Embeddings start from a latent semantic analysis,
    in which an anchor is one document. The negatives are the hardest of a batch. All sizes are ours too.

    "Topic sequence embedding for user identity linkage from heterogeneous behavior data", ICASSP 2021.
    """
    require_anchors(problem, "Topic sequence embedding")
    require_at_least(0, adversary=adversary)
    require_training(problem, dimensions, dimensions=dimensions, topics=topics, steps=steps)
    both = require_events(problem, "Topic sequence embedding", "words")
    width = dimensions + -dimensions % HEADS
    actions = sparse.vstack([events.words for events in both], format="csr")
    chosen = np.argsort(-actions.sum(axis=0), kind="stable")[:topics]
    users = rarity_weighted(*(events.owned @ events.words[:, chosen] for events in both))
    rows, columns = problem.anchors.T
    documents = sparse.vstack([users.left, users.right, users.left[rows] + users.right[columns]])
    _, strengths, axes = randomized_svd(documents, width, random_state=seed)
    start = np.pad(axes.T, ((0, 0), (0, width - len(strengths)))) * len(chosen) ** 0.5 / width**0.5
    with seeded(seed) as random:
        model = Topics(actions[:, chosen], start, _attributes(both, actions[:, chosen], width))
        critic = Adversary(width)

        def loss(_: int) -> torch.Tensor:
            vectors, drawn = model.vectors(), random.permutation(len(rows))[:BATCH]
            left = unit(product(users.left[rows[drawn]], vectors))
            right = unit(product(users.right[columns[drawn]], vectors))
            false = (left @ right.T - 2 * torch.eye(len(drawn))).topk(min(HARDEST, len(drawn))).values
            too_low = (TRUE_MARGIN - dots(left, right)).relu().mean()
            too_high = (false - FALSE_MARGIN).relu().mean()
            return too_low + FALSE_WEIGHT * too_high + adversary * critic.loss(left, right, 1)

        fit([*model.parameters(), *critic.parameters()], loss, steps, RATE)
    vectors = model.vectors().detach().numpy()
    return FactorScores(normalize(users.left @ vectors), normalize(users.right @ vectors))


def _attributes(both: Sequence[Events], actions: sparse.csr_array, width: int) -> Floats:
    if not both_have(both, "vectors"):
        return np.zeros((actions.shape[1], 0))
    return normalize(actions.T @ np.vstack(shortened([events.vectors for events in both], width)))


class Topics(Model):
    def __init__(self, actions: sparse.csr_array, start: Floats, attributes: Floats) -> None:
        count, width = start.shape
        unit_columns = normalize(actions, axis=0)
        together = best(MatrixScores(sparse.csr_array(without_loops(unit_columns.T @ unit_columns))), COMPANIONS)
        members = sequences(together, COMPANIONS)
        # A topic that occurs with no other is its own companion.
        self.members = np.where(members < count, members, np.arange(count)[:, None])
        self.attributes = tensor(attributes)
        self.embeddings = torch.nn.Parameter(tensor(start))
        self.describe = torch.nn.Linear(attributes.shape[1] + min(POSITION, width), width)
        self.bilinear = torch.nn.Linear(width, SLICES * width, bias=False)
        self.linear = torch.nn.Linear(2 * width, SLICES)
        self.attention = torch.nn.MultiheadAttention(width, HEADS, batch_first=True)
        self.output = torch.nn.Linear(2 * width, width, bias=False)
        # Training starts from the topics' own embeddings.
        torch.nn.init.eye_(self.output.weight)

    def vectors(self) -> torch.Tensor:
        own = self.embeddings
        members = take(own + self.describe(torch.hstack([self.attributes, own[:, :POSITION]])), self.members)
        slices = members @ self.bilinear(own).unflatten(1, (SLICES, -1)).mT
        linear = self.linear(torch.cat([own[:, None].expand_as(members), members], dim=2))
        scores, kept = (slices + linear).tanh().sum(dim=2, keepdim=True).topk(KEPT, dim=1)
        edited = scores.sigmoid() * members.take_along_dim(kept, dim=1)
        pooled = self.attention(edited, edited, edited)[0].mean(dim=1)
        return self.output(torch.hstack([own, pooled]))
