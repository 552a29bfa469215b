"""What each candidate path says about some examples, as the features of a softmax."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hinsearch.engine import chains
from hinsearch.engine.arrays import Floats, Integers, Mask, inverse, reduce_rows
from hinsearch.engine.cache import digest
from hinsearch.engine.chains import Chain
from hinsearch.engine.network import Network
from hinsearch.engine.order import SAFE_MARGIN, cut
from hinsearch.engine.scorer import Scorer
from hinsearch.engine.sparse import Vector
from hinsearch.measures.base import Settings
from hinsearch.model.metapath import Metapath
from hinsearch.search.routes import Route, route

# The results that a user sees at a glance, and those that are read to rank an example.
PAGE = 10
DEPTH = 50
MIN_RATIO = 1e-3
MIN_COUNT = 1e-9


class Evidence(NamedTuple):
    """A row for each path. In `scores`, `ranks` and `counts`, a column for each example."""

    steps: Integers
    # The scores of the query's best DEPTH results, padded with zeros.
    leading: Floats
    scores: Floats
    # From 1, and DEPTH + 1 for all that are further down.
    ranks: Integers
    # Normalised path counts, where the predictor reads them.
    counts: Floats

    def of(self, examples: Integers | Mask) -> "Evidence":
        scores, ranks, counts = self.scores[:, examples], self.ranks[:, examples], self.counts[:, examples]
        return Evidence(self.steps, self.leading, scores, ranks, counts)


class Survey:
    """One query's best results along each route."""

    def __init__(self, network: Network, routes: Sequence[Route], query: int, settings: Settings) -> None:
        self._network, self._routes, self._query, self._settings = network, routes, query, settings
        self._nodes, self._leading = np.full((len(routes), DEPTH), -1), np.zeros((len(routes), DEPTH))
        self._scorers = [_Scored(each.scorer, query) for each in routes]
        itself = query if routes[0].path.source == routes[0].path.target else -1
        for row, scorer in enumerate(self._scorers):
            kept = np.flatnonzero(scorer.top.nodes != itself)[:DEPTH]
            self._nodes[row, : len(kept)] = scorer.top.nodes[kept]
            self._leading[row, : len(kept)] = scorer.top.scores[kept]

    def pages(self) -> list[Integers]:
        """Each route's first page, with the nodes that tie with its last."""
        on_page = (self._leading >= self._leading[:, [PAGE - 1]]) & (self._leading > 0)
        return [nodes[kept] for nodes, kept in zip(self._nodes, on_page, strict=True)]

    def evidence(self, examples: Integers, predictor: str) -> Evidence:
        scores = np.array([scorer.at(examples) for scorer in self._scorers])
        ranks = self._ranks(examples, scores)
        paths = [each.path for each in self._routes]
        counts = np.zeros_like(scores)
        if predictor == "paper":
            counts = np.array([self._normalised_counts(path, examples) for path in paths])
        return Evidence(np.array([len(path) for path in paths]), self._leading, scores, ranks, counts)

    def _ranks(self, examples: Integers, scores: Floats) -> Integers:
        """The order of ties is arbitrary, so it must not push an example off a page that its score would be on."""
        found = self._nodes[:, :, None] == examples
        listed = np.where(found.any(axis=1), found.argmax(axis=1), DEPTH) + 1
        first_of_tie = (self._leading[:, :, None] * SAFE_MARGIN > scores[:, None, :]).sum(axis=1) + 1
        return np.where(scores > 0, np.minimum(listed, np.maximum(first_of_tie, PAGE)), listed)

    def _normalised_counts(self, path: Metapath, examples: Integers) -> Floats:
        """2·P(q,u) / (P(q,·) + P(·,u)), where P counts the path's instances."""
        chain = self._network.counts(path.steps)
        between = route(self._network, path, "count", self._settings).scorer.at(self._query, examples)
        return 2 * between * inverse(_row_sums(chain)[self._query] + _row_sums(chains.backwards(chain))[examples])


class _Scored:
    """A scorer held to one query. One that cannot prune scores all nodes, but only once."""

    def __init__(self, scorer: Scorer, query: int) -> None:
        self._scorer, self._query = scorer, query
        self._all: Vector | None = None if scorer.prunes else scorer.scores(query)
        self.top = scorer.top(query, DEPTH + 1) if self._all is None else cut(self._all, DEPTH + 1, None)

    def at(self, nodes: Integers) -> Floats:
        return self._scorer.at(self._query, nodes) if self._all is None else self._all.at(nodes)


def _row_sums(chain: Chain) -> Floats:
    def build() -> Floats:
        sums = np.ones(chain[-1].rows.width)
        for rows in (matrix.rows for matrix in reversed(chain)):
            sums = reduce_rows(np.add, rows.data * sums[rows.indices], rows.indptr)
        return sums

    return chain[0].cache.array(digest("row sums", chains.chain_key(chain)), build)


def rank_features(evidence: Evidence) -> Floats:
    """Where the examples stand in each path's own ranking. Ranks, unlike scores, mean the same on every path."""
    ranks, examples = evidence.ranks, evidence.ranks.shape[1]
    reached, worst = evidence.scores > 0, ranks.max(axis=1)
    results = np.maximum((evidence.leading > 0).sum(axis=1), 1)
    page, on_page = np.minimum(results, PAGE), worst <= PAGE
    ratios = np.maximum(evidence.scores * inverse(evidence.leading[:, 0])[:, None], MIN_RATIO)
    each = [reached, np.log(ranks), ranks <= PAGE, ranks <= DEPTH, np.log(ratios) / 2]
    each.append(reached * np.log(results / DEPTH)[:, None] / 2)
    # The fewer ways there are to pick the examples from a page, the more it says that they are all on it.
    ways = np.log([max(math.comb(size, examples), 1) / max(math.comb(PAGE, examples), 1) for size in page.tolist()])
    together = [on_page, on_page * ways, on_page & (page < PAGE), np.log(worst), reached.all(axis=1)]
    return np.vstack([np.sum(each, axis=2) / math.sqrt(examples), *together, evidence.steps / 2, np.ones(len(page))]).T


def count_features(evidence: Evidence) -> Floats:
    """The paper's one feature, the normalised path count. It spans many powers of ten, so its logarithm is taken."""
    logs = np.log(evidence.counts + MIN_COUNT).sum(axis=1) / math.sqrt(evidence.counts.shape[1])
    return np.column_stack([logs, np.ones(len(logs))])


class Features(NamedTuple):
    compute: Callable[[Evidence], Floats]
    width: int


DEFAULT_PREDICTOR = "ranks"
PREDICTORS = {"ranks": Features(rank_features, 13), "paper": Features(count_features, 2)}
