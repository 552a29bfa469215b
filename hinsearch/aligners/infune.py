from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from hinsearch.align.problem import Problem, marks, require_anchors, require_at_least
from hinsearch.align.scores import FactorScores, Floats, Nodes, Scores
from hinsearch.aligners.common.histories import HOW_TO_LOAD, both_have
from hinsearch.aligners.common.layers import mlp
from hinsearch.aligners.common.neural import (
    Model,
    Negatives,
    cosines,
    dots,
    fit,
    require_training,
    seeded,
    take,
    tensor,
    torch,
    unit,
)
from hinsearch.aligners.common.pairs import Pairs
from hinsearch.aligners.common.products import DotProduct, ngram_cosine, words
from hinsearch.aligners.common.shortlist import Shortlist, SparseFactorScores, best, best_matches, tfidf
from hinsearch.errors import QueryError

NEGATIVES = 5
BATCH = 1024
MAX_POSITIVES = 25
VECTOR_RATE = 0.02
RATE = 0.002


def align(
    problem: Problem,
    *,
    seed: int = 0,
    dimensions: int = 128,
    steps: int = 600,
    neighbourhood: float = 0.5,
    candidates: int = 50,
) -> Scores:
    """INFUNE: fuses links, profiles and content in one vector for each user, and then looks at matched neighbours.

    Each kind of evidence has a small network of its own, through which the cosines of the users' vectors must give back
    the links, or the similarities across the networks. Two more networks map the vectors so that anchors agree. In a
    second stage, each of a user's `candidates` splits the user's neighbours into those that are matched with one of its
    own, and the rest. The user's vector and the means of both groups give a second cosine, of weight `neighbourhood`.
    It needs anchors, PyTorch, and any of links, profiles, and posts with words or else shared types.

    This rests on notes on the code and a survey's formulas. Departures: similarities are TF-IDF cosines, and a user has
    at most 25 positives. All kinds of evidence are in each of the `steps`, and the anchors follow after them, through
    two networks that start alike. The sizes are smaller.

    Chen, Wang, Du and Hu, "A novel framework with information fusion and neighborhood enhancement for user identity
    linkage", ECAI 2020.
    """
    require_anchors(problem, "INFUNE")
    require_at_least(0, neighbourhood=neighbourhood)
    require_training(problem, dimensions, dimensions=dimensions, steps=steps)
    with seeded(seed) as random:
        vectors = _fused(problem, dimensions, steps, random)
        left, right = _mapped(vectors, problem, steps // 4, random)
        first = FactorScores(left, right)
        shortlist = Shortlist(problem, first, candidates, random)
        model = Neighbourhoods(problem, first)

        def loss(_: int) -> torch.Tensor:
            return _error(model.cosines(*shortlist.examples(BATCH // 8)), np.repeat([1, 0], BATCH // 8))

        fit(model.parameters(), loss, steps // 2, RATE)

    def score(rows: Nodes, columns: Nodes) -> Floats:
        around = model.cosines(rows, columns).relu().detach().numpy()
        return ((left[rows] * right[columns]).sum(axis=1) + neighbourhood * around) / (1 + neighbourhood)

    return shortlist.scored(score)


class Target:
    """A matrix of similarities to be given back: its largest entries, and others drawn by the mass of their column."""

    def __init__(self, entries: SparseFactorScores, positives: sparse.csr_array, random: np.random.Generator) -> None:
        self.entries = DotProduct(entries.left, entries.right)
        self.shape = positives.shape
        self.rows, self.columns = positives.nonzero()
        self.negatives = Negatives(positives.sum(axis=0), random)
        self.random = random

    def loss(self, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        drawn = self.random.integers(len(self.rows), size=min(len(self.rows), max(BATCH, len(left))))
        rows = self.rows[drawn, None]
        columns = np.column_stack([self.columns[drawn], self.negatives.draw(len(drawn), NEGATIVES)])
        wanted = self.entries.dots(Pairs.of(np.column_stack([rows.repeat(1 + NEGATIVES), columns.ravel()]), self.shape))
        return _error(dots(take(unit(left), rows), take(unit(right), columns)).ravel(), wanted)


def _matrix_target(matrix: sparse.csr_array, random: np.random.Generator) -> Target:
    return Target(SparseFactorScores(matrix, sparse.eye_array(matrix.shape[1], format="csr")), matrix, random)


def _error(cosine: torch.Tensor, wanted: Floats) -> torch.Tensor:
    """The squared error of max(0, cosine). A pair that should be alike keeps its gradient below 0."""
    target = tensor(wanted)
    return ((torch.where(target > 0, cosine, cosine.relu()) - target) ** 2).mean()


def _similarities(problem: Problem) -> list[SparseFactorScores]:
    found = []
    if problem.left.profile:
        texts = (map(" ".join, zip(*side.profile.values(), strict=True)) for side in (problem.left, problem.right))
        ngrams = ngram_cosine(*(map(words, each) for each in texts))
        found.append(SparseFactorScores(ngrams.left, ngrams.right))
    if both_have(both := problem.read_events(), "words"):
        found.append(tfidf(*(events.owned @ events.words for events in both)))
    elif problem.left.shared:
        found.append(tfidf(problem.left.attributes(), problem.right.attributes()))
    return found


def _fused(problem: Problem, width: int, steps: int, random: np.random.Generator) -> list[torch.Tensor]:
    vectors = [unit(torch.randn(size, width)).requires_grad_() for size in problem.shape]
    networks = [side.adjacency(directed=True) for side in (problem.left, problem.right)]
    links = [(own, _matrix_target(each, random)) for own, each in zip(vectors, networks, strict=True) if each.nnz]
    k = min(MAX_POSITIVES, 1 + problem.right.size // 100)
    tops = [(each, best(each, k) + best(each.transposed(), k).T) for each in _similarities(problem)]
    across = [(mlp(width, width), Target(each, top, random)) for each, top in tops if top.nnz]
    if not links and not across:
        raise QueryError(f"INFUNE needs links, names or posts, and there are none. {HOW_TO_LOAD['words']}")
    follow = mlp(width, width)

    def loss(_: int) -> torch.Tensor:
        losses = [target.loss(own, follow(own)) for own, target in links]
        return torch.stack(losses + [target.loss(*map(encode, vectors)) for encode, target in across]).sum()

    layers = torch.nn.ModuleList([follow, *(encode for encode, _ in across)])
    fit([*vectors, *layers.parameters()], loss, steps, VECTOR_RATE)
    return [own.detach() for own in vectors]


def _mapped(vectors: Sequence[torch.Tensor], problem: Problem, steps: int, random: np.random.Generator) -> list[Floats]:
    left, right = vectors
    maps = torch.nn.ModuleList([mlp(left.shape[1], left.shape[1]) for _ in vectors])
    maps[1].load_state_dict(maps[0].state_dict())
    anchors = _matrix_target(marks(problem.anchors, problem.shape), random)
    fit(maps.parameters(), lambda _: anchors.loss(maps[0](left), maps[1](right)), steps, RATE)
    return [unit(maps[side](vectors[side])).detach().numpy() for side in (0, 1)]


class Neighbourhoods(Model):
    def __init__(self, problem: Problem, first: FactorScores) -> None:
        self.vectors = first.left, first.right
        self.networks = problem.left.adjacency(), problem.right.adjacency()
        self.matches = best_matches(problem, first)
        self.encode = mlp(3 * first.left.shape[1], first.left.shape[1])

    def cosines(self, rows: Nodes, columns: Nodes) -> torch.Tensor:
        ours, theirs = self.networks[0][rows], self.networks[1][columns]
        matched = (ours @ self.matches) * theirs
        return cosines(
            self._encoded(0, rows, ours, matched @ self.matches.T), self._encoded(1, columns, theirs, matched)
        )

    def _encoded(
        self, side: int, nodes: Nodes, neighbours: sparse.csr_array, matched: sparse.csr_array
    ) -> torch.Tensor:
        means = [normalize(group, "l1") @ self.vectors[side] for group in (matched, neighbours - matched)]
        return self.encode(tensor(np.hstack([self.vectors[side][nodes], *means])))
