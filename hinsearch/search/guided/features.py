"""What each candidate path says about some examples, as the features of a softmax."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hinsearch.engine import chains
from hinsearch.engine.arrays import Floats, Integers, Mask, inverse, reduce_rows
from hinsearch.engine.cache import cache_key
from hinsearch.engine.chains import Chain
from hinsearch.engine.network import Network
from hinsearch.engine.order import SAFE_MARGIN
from hinsearch.engine.query import Source
from hinsearch.measures.base import Settings
from hinsearch.model.metapath import Metapath
from hinsearch.search.routes import Route, route

# The results that a user sees at a glance, and those that are read to rank an example.
PAGE = 10
DEPTH = 50
MAX_CROWD = 2000
MIN_RATIO = 1e-3
MIN_COUNT = 1e-9


class Standing(NamedTuple):
    """A row for each path. In `scores`, `ranks` and `counts`, a column for each example."""

    steps: Integers
    # The scores of the query's best DEPTH results, padded with zeros.
    leading: Floats
    scores: Floats
    # From 1, and DEPTH + 1 for all that are further down.
    ranks: Integers
    # Normalised path counts, where the predictor reads them.
    counts: Floats

    def of(self, examples: Integers | Mask) -> "Standing":
        scores, ranks, counts = self.scores[:, examples], self.ranks[:, examples], self.counts[:, examples]
        return Standing(self.steps, self.leading, scores, ranks, counts)


class Survey:
    """One query's best results along each route."""

    def __init__(self, network: Network, routes: Sequence[Route], query: Source, settings: Settings) -> None:
        self._network = network
        self._routes = routes
        self._query = query
        self._settings = settings
        self._nodes = np.full((len(routes), DEPTH), -1)
        self._leading = np.zeros((len(routes), DEPTH))
        self._rows = [each.scorer.row(query) for each in routes]
        itself = query.members if routes[0].path.source == routes[0].path.target else []
        for place, row in enumerate(self._rows):
            top = row.top(DEPTH + len(itself))
            kept = np.flatnonzero(~np.isin(top.nodes, itself, kind="sort"))[:DEPTH]
            self._nodes[place, : len(kept)] = top.nodes[kept]
            self._leading[place, : len(kept)] = top.scores[kept]

    def pages(self) -> list[Integers]:
        """Each route's first page, with the nodes that tie with its last."""
        on_page = (self._leading >= self._leading[:, [PAGE - 1]]) & (self._leading > 0)
        return [nodes[kept] for nodes, kept in zip(self._nodes, on_page, strict=True)]

    def standing(self, examples: Integers, predictor: str) -> Standing:
        scores = np.array([row.at(examples) for row in self._rows])
        ranks = self._ranks(examples, scores)
        paths = [each.path for each in self._routes]
        counts = np.zeros_like(scores)
        if predictor == "paper":
            counts = np.array([self._normalised_counts(path, examples) for path in paths])
        return Standing(np.array([len(path) for path in paths]), self._leading, scores, ranks, counts)

    def crowds(self, examples: Integers, scores: Floats) -> Integers:
        """How many nodes tie with each example, where that tie runs past DEPTH and the example is not on the page."""
        crowds = np.ones(scores.shape, int)
        tied = (scores > 0) & np.isclose(scores, self._leading[:, -1:], rtol=1e-9, atol=0)
        tied &= ~(self._nodes[:, :PAGE, None] == examples).any(axis=1)
        for place in np.flatnonzero(tied.any(axis=1)):
            further = self._rows[place].top(MAX_CROWD).scores
            crowds[place, tied[place]] = np.count_nonzero(further == self._leading[place, -1])
        return crowds

    def _ranks(self, examples: Integers, scores: Floats) -> Integers:
        """The order of ties is arbitrary, so it must not push an example off a page that its score would be on."""
        found = self._nodes[:, :, None] == examples
        listed = np.where(found.any(axis=1), found.argmax(axis=1), DEPTH) + 1
        first_of_tie = (self._leading[:, :, None] * SAFE_MARGIN > scores[:, None, :]).sum(axis=1) + 1
        return np.where(scores > 0, np.minimum(listed, np.maximum(first_of_tie, PAGE)), listed)

    def _normalised_counts(self, path: Metapath, examples: Integers) -> Floats:
        """2·P(q,u) / (P(q,·) + P(·,u)), where P counts the path's instances."""
        chain = self._network.counts(path.steps)
        between = route(self._network, path, "count", self._settings).scorer.row(self._query).at(examples)
        first = chain[0].first_row(self._query)
        leaving = first.values @ _row_sums(chain[1:])[first.nodes] if chain[1:] else first.values.sum()
        return 2 * between * inverse(leaving + _row_sums(chains.backwards(chain))[examples])


def _row_sums(chain: Chain) -> Floats:
    def build() -> Floats:
        sums = np.ones(chain[-1].rows.width)
        for rows in (matrix.rows for matrix in reversed(chain)):
            sums = reduce_rows(np.add, rows.data * sums[rows.indices], rows.indptr)
        return sums

    return chain[0].cache.array(cache_key("row sums", chains.chain_key(chain)), build)


class RankFeatures(NamedTuple):
    """A value for each path. The first six add up over the examples. Model files rely on this order."""

    reached: Floats
    log_rank: Floats
    on_page: Floats
    within_depth: Floats
    log_score_ratio: Floats
    log_results: Floats
    all_on_page: Mask
    log_ways_to_pick: Floats
    all_on_short_page: Mask
    log_worst_rank: Floats
    all_reached: Mask
    length: Floats
    bias: Floats


def rank_features(standing: Standing) -> Floats:
    """Where the examples stand in each path's own ranking. Ranks, unlike scores, mean the same on every path."""
    ranks = standing.ranks
    examples = ranks.shape[1]
    reached = standing.scores > 0
    worst = ranks.max(axis=1)
    results = np.maximum((standing.leading > 0).sum(axis=1), 1)
    page = np.minimum(results, PAGE)
    all_on_page = worst <= PAGE
    ratios = np.maximum(standing.scores * inverse(standing.leading[:, 0])[:, None], MIN_RATIO)
    # The fewer ways there are to pick the examples from a page, the more it says that they are all on it.
    ways = np.log([max(math.comb(size, examples), 1) / max(math.comb(PAGE, examples), 1) for size in page.tolist()])

    def total(each: Any) -> Floats:
        return each.sum(axis=1) / math.sqrt(examples)

    features = RankFeatures(
        reached=total(reached),
        log_rank=total(np.log(ranks)),
        on_page=total(ranks <= PAGE),
        within_depth=total(ranks <= DEPTH),
        log_score_ratio=total(np.log(ratios) / 2),
        log_results=total(reached * np.log(results / DEPTH)[:, None] / 2),
        all_on_page=all_on_page,
        log_ways_to_pick=all_on_page * ways,
        all_on_short_page=all_on_page & (page < PAGE),
        log_worst_rank=np.log(worst),
        all_reached=reached.min(axis=1),
        length=standing.steps / 2,
        bias=np.ones(len(page)),
    )
    return np.column_stack(features)


def count_features(standing: Standing) -> Floats:
    """The paper's one feature, the normalised path count. It spans many powers of ten, so its logarithm is taken."""
    logs = np.log(standing.counts + MIN_COUNT).sum(axis=1) / math.sqrt(standing.counts.shape[1])
    return np.column_stack([logs, np.ones(len(logs))])


class Predictor(NamedTuple):
    compute: Callable[[Standing], Floats]
    width: int


PREDICTORS = {"ranks": Predictor(rank_features, len(RankFeatures._fields)), "paper": Predictor(count_features, 2)}
