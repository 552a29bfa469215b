"""`recommend`: a model of the links that a node lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hinsearch.engine import chains, planner
from hinsearch.engine.arrays import Floats, Integers, Mask
from hinsearch.engine.cache import Arrays, cache_key
from hinsearch.engine.factors import Factors, Normaliser
from hinsearch.engine.matrix import Matrix, scale_rows, with_values
from hinsearch.engine.network import Network, memoize
from hinsearch.engine.order import Ranked, contenders, cut
from hinsearch.engine.query import Source
from hinsearch.engine.scorer import ComputedRow, RowScorer, Scorer, ScoreRow
from hinsearch.engine.sparse import Vector
from hinsearch.engine.subnetwork import Subnetwork, draw_kept, without_edges, without_nodes
from hinsearch.measures.tfidf import TfIdf
from hinsearch.model.metapath import Metapath, Step
from hinsearch.model.parsing import parse_path
from hinsearch.model.spelling import spell
from hinsearch.search.candidates import AFFORDABLE_BYTES
from hinsearch.search.learned import softmax
from hinsearch.search.learned.features import Alike, Closest, Constant, Feature, LowRankLinks, Onward, Rows, row_of
from hinsearch.search.learned.paths import link_paths, similarity_paths
from hinsearch.support.progress import track, working
from hinsearch.support.threads import in_threads

HIDDEN_SHARE = 0.2
# The queries to learn from. Where one draw of hidden links gives far fewer, there are more draws.
QUERIES = 1000
MIN_QUERIES = 200
# A query may cross most of the graph, so a large one gets fewer: at most this many over its edges.
QUERY_EDGES = 3e9
MAX_DRAWS = 3
# From a handful of hidden links, chance could turn the weights negative.
MIN_USABLE_QUERIES = 30
PAIRS_TRACED = 200
CANDIDATES = 400
# A feature is divided by the mean of the query's best values, so that it means the same for every query.
LEADERS = 20
LOG_FLOOR = 0.05
DECAY = 3.0
# A step is damped by the degrees at its start and at its end, to these powers.
WALK, EVEN = (1.0, 0.0), (0.5, 0.5)
NEIGHBOURS = 100
RANKS = (16, 64, 256)
# Beyond this, a feature that compares all targets with each other takes too long to prepare.
MAX_TARGETS_COMPARED = 200_000
MAX_DENSE = 30_000_000


@dataclass(frozen=True)
class Recommender(RowScorer):
    """A target's score is the chance that it is the source's next link, among the candidates."""

    features: Sequence[Feature]
    known: Scorer
    size: int
    same_type: bool
    weights: Floats

    def row(self, source: Source) -> "LinkRow":
        return LinkRow(self, source)


class LinkRow(ScoreRow):
    def __init__(self, model: Recommender, source: Source) -> None:
        self._model = model
        rows: Rows = {}
        self._rows = [row_of(feature.scorer, source, rows) for feature in model.features]
        self._open = np.ones(model.size, bool)
        self._open[row_of(model.known, source, rows).vector().nodes] = False
        self._open[list(source.members) if model.same_type else []] = False
        self._promise = np.zeros(model.size)
        self._scales = np.zeros(len(self._rows))
        for place, (feature, row) in enumerate(zip(model.features, self._rows, strict=True)):
            if feature.searched:
                nodes, values = row.vector()
                self._scales[place] = _scale(values * self._open.take(nodes))
                np.add.at(self._promise, nodes, np.sqrt(self._scales[place] * values))
        self._promise *= self._open
        self.candidates = self._most_promising(CANDIDATES, None)
        values = self._values(self.candidates)
        for place in (place for place, feature in enumerate(model.features) if not feature.searched):
            self._scales[place] = _scale(values[:, place])
        self.features = _expanded(values * self._scales)
        self._logits = self.features @ model.weights
        self._log_total = np.logaddexp.reduce(self._logits, initial=-np.inf)

    def vector(self) -> Vector:
        return Vector(self.candidates, np.exp(self._logits - self._log_total))

    def at(self, targets: Integers) -> Floats:
        logits = _expanded(self._values(targets) * self._scales) @ self._model.weights
        return np.exp(np.minimum(logits - self._log_total, 0)) * (self._promise[targets] > 0)

    def top(self, k: int, allowed: Mask | None = None) -> Ranked:
        if allowed is None and k <= CANDIDATES:
            return cut(self.vector(), k, None)
        nodes = self._most_promising(max(k, CANDIDATES), allowed)
        return cut(Vector(nodes, self.at(nodes)), k, None)

    def gains(self, targets: Integers) -> Floats:
        """For each feature, what it adds to each target's logit."""
        values = self._values(targets) * self._scales
        return _gains(_expanded(values), self._model.weights).T

    def _most_promising(self, count: int, allowed: Mask | None) -> Integers:
        promise = self._promise if allowed is None else self._promise * allowed
        nodes = contenders(promise, count)
        return np.sort(cut(Vector(nodes, promise[nodes]), count, None).nodes)

    def _values(self, targets: Integers) -> Floats:
        return np.column_stack([row.at(targets) for row in self._rows])


def _scale(values: Floats) -> float:
    leaders = np.partition(values, -LEADERS)[-LEADERS:] if len(values) > LEADERS else values
    return LEADERS / total if (total := leaders.sum()) else 0.0


def _expanded(values: Floats) -> Floats:
    """Each feature twice: its logarithm tells small values apart, and its root large ones. Both are zero at zero."""
    return np.hstack([np.log1p(values / LOG_FLOOR), np.sqrt(values)])


def _gains(expanded: Floats, weights: Floats) -> Floats:
    return np.add(*np.hsplit(expanded * weights, 2))


def _prior(features: int) -> Floats:
    """The fixed mix, for links that are too few to learn from."""
    return np.repeat([1 / features, 0], features)


@memoize
def recommender(network: Network, link: Metapath) -> tuple[Recommender, Floats]:
    """The model, and each feature's share in finding the hidden links. It is trained once, and kept in the cache."""
    versions = [network.edges_key(relation) for relation in network.schema.relations.values()]
    kept = network.cache.arrays(cache_key("recommender", link, versions), lambda: _train(network, link))
    paths = [parse_path(text, network.schema) for text in kept["paths"].tolist()]
    model = _untrained(network, link, paths, _Shape.of(network, link), network.compiled)
    return replace(model, weights=kept["weights"]), kept["shares"]


@working("Learning the link")
def _train(network: Network, link: Metapath) -> Arrays:
    draws = list(_draws(network, link))
    pairs = [(source, int(hidden[source % len(hidden)])) for source, hidden in draws[0][1][:PAIRS_TRACED]]
    paths = link_paths(draws[0][0], link, pairs)
    queries = []
    for visible, cases in draws:
        model = _untrained(visible, link, paths, _Shape.of(network, link), compiled=network.size(link.target) > 500)
        for source, hidden in track(cases, "Scoring hidden links"):
            row = model.row(Source([source]))
            relevance = np.isin(row.candidates, hidden) / np.sqrt(len(hidden))
            queries.append(softmax.TrainingQuery(row.features.astype(np.float32), relevance))
    enough = sum(query.relevance.any() for query in queries) >= MIN_USABLE_QUERIES
    weights = softmax.fit(softmax.linear, queries, model.weights, DECAY) if enough else model.weights
    gains = [np.maximum(_gains(query.features[query.relevance > 0], weights), 0).sum(axis=0) for query in queries]
    shares = np.sum([np.full(len(model.features), 1e-3), *gains], axis=0)
    return {
        "paths": np.array([spell(path, network.schema) for path in paths], str),
        "weights": weights,
        "shares": shares,
    }


def _draws(network: Network, link: Metapath) -> Iterator[tuple[Subnetwork, list[tuple[int, Integers]]]]:
    """Networks with some links hidden, each with some sources and the targets that they have lost."""
    whole = planner.follower(network.counts(link.steps), network.compiled)
    edges = sum(map(network.edge_count, network.schema.relations))
    wanted = int(np.clip(QUERY_EDGES / (1 + edges), MIN_QUERIES, QUERIES))
    found = 0
    first = link.steps[0]
    for draw in range(MAX_DRAWS):
        if len(link) > 1 and first.end.type not in (link.source, link.target):
            # Co-authors are lost with whole papers.
            kept = draw_kept(network.size(first.end.type), HIDDEN_SHARE, [draw, 2])
            visible = without_nodes(network, first.end.type, kept)
        else:
            visible = without_edges(network, [first.relation], HIDDEN_SHARE, [draw, 2])
        rest = planner.follower(visible.counts(link.steps), network.compiled)
        losses = np.diff(network.step(first).rows.indptr) - np.diff(visible.step(first).rows.indptr)
        cases = []
        for source in np.random.default_rng(draw).permutation(np.flatnonzero(losses))[: wanted - found].tolist():
            hidden = np.setdiff1d(whole.scores(source).nodes, rest.scores(source).nodes, assume_unique=True)
            cases += [(source, hidden)] if len(hidden) else []
        yield visible, cases
        if (found := found + len(cases)) >= MIN_QUERIES:
            return


class _Shape(NamedTuple):
    """Which features a model has. It is decided on the whole network, so that it is the same where links are hidden."""

    like_source: Sequence[Metapath]
    like_target: Sequence[Metapath]
    # Whether the link is worth building as one matrix.
    built: bool
    ranks: Sequence[int]

    @staticmethod
    def of(network: Network, link: Metapath) -> "_Shape":
        own = link.then(link.reversed()), link.reversed().then(link)
        like_source = [
            path for path in similarity_paths(network, link.source, 2 * min(len(link), 2)) if path not in own
        ]
        like_target = [path for path in similarity_paths(network, link.target, 2) if path not in own]
        chain = network.counts(link.steps)
        if not chains.worth_building(chain, AFFORDABLE_BYTES):
            return _Shape(like_source, like_target, False, [])
        rows = chains.product(chain).rows
        smaller_side = min(int(np.count_nonzero(np.diff(rows.indptr))), len(np.unique(rows.indices)))
        ranks = [rank for rank in RANKS if 3 * rank <= smaller_side and rank * rows.width < MAX_DENSE]
        return _Shape(like_source, like_target, True, ranks)


def _untrained(
    network: Network, link: Metapath, paths: Sequence[Metapath], shape: _Shape, compiled: bool
) -> Recommender:
    """The model with the fixed mix."""
    steps = network.counts(link.steps)

    @cache
    def walk(path: tuple[Step, ...], damping: tuple[float, float]) -> Scorer:
        matrix = _damped(network.step(path[-1]), *damping, path[-1].relation.name in network.guessed)
        if len(path) == 1:
            return planner.follower([matrix], compiled)
        return Onward(walk(path[:-1], damping), [matrix.rows], compiled)

    def similarity(path: Metapath) -> Scorer:
        return planner.step_by_step(TfIdf().factors(network, path), network.budget, compiled)

    known = planner.follower(steps, compiled)
    arrivals = np.bincount(steps[-1].rows.indices, minlength=steps[-1].rows.width).astype(np.float64)
    features = [Feature(Constant(ComputedRow(Vector.from_dense(arrivals))), None)]
    for path in paths:
        stop = max(1, len(path) // 2)
        waypoint = (stop, walk(path.steps[:stop], EVEN)) if len(path) > 1 else None
        features += [Feature(walk(path.steps, damping), path, True, waypoint) for damping in (WALK, EVEN)]
    onward = [_damped(step, 0.5, 0).rows for step in steps]
    for path in shape.like_source:
        scores = similarity(path)
        for power in (1, 3):
            closest = Closest(scores, NEIGHBOURS, power)
            features.append(Feature(Onward(closest, onward, compiled), path.then(link), True, (len(path), closest)))
    for path in shape.like_target:
        features.append(Feature(Alike(known, similarity(path), NEIGHBOURS), link.then(path), True, (len(link), known)))
    if shape.built:
        features += _collaborative(network, link, shape.ranks, compiled)
    return Recommender(features, known, network.size(link.target), link.source == link.target, _prior(len(features)))


def _collaborative(network: Network, link: Metapath, ranks: Sequence[int], compiled: bool) -> list[Feature]:
    """The links of the nodes that have the same links, in the ways that recommender systems weigh them."""
    matrix = chains.product(network.counts(link.steps))
    even, back = _damped(matrix, *EVEN), _damped(matrix.transposed, *EVEN)
    own, first = planner.follower([_damped(matrix, 0, 0)], compiled), planner.follower([even], compiled)
    peers = Onward(first, [back.rows], compiled)
    scorers: list[Scorer] = [Onward(peers, [even.rows], compiled)]
    sharp = Closest(peers, 3 * NEIGHBOURS, 2)
    scorers += [Onward(sharp, [step.rows], compiled) for step in (even, _damped(matrix, 0, 0))]
    if network.size(link.target) <= MAX_TARGETS_COMPARED:
        columns = _damped(matrix.transposed, 0, 0.25)
        neighbours = _neighbours(columns, network)
        cubed = neighbours.derive("cubed", lambda cosines: cosines.power(3))
        scorers += [Onward(own, [step.rows], compiled) for step in (neighbours, cubed)]
    path, waypoint = link.then(link.reversed()).then(link), (len(link), first)
    low_rank = LowRankLinks.of(first, even, ranks) if ranks else []
    searched = [Feature(scorer, path, True, waypoint) for scorer in scorers]
    return [*searched, *(Feature(scorer, path, False, waypoint) for scorer in low_rank)]


def _damped(matrix: Matrix, start: float, end: float, guessed: bool = False) -> Matrix:
    """Weights by their logarithm, divided by powers of the degrees. A guessed link is never scaled up."""

    @cache
    def totals() -> tuple[float, Any]:
        rows = matrix.rows
        typical = 1.0 if guessed or not len(rows.data) else float(np.median(rows.data))
        return typical, np.bincount(rows.indices, np.log2(1 + rows.data / typical), rows.width)

    def damp(rows: Any) -> Any:
        typical, arriving = totals()
        weights = with_values(rows, np.log2(1 + rows.data / typical))
        leaving = np.maximum(weights.sum(axis=1), 1)
        return scale_rows(
            with_values(rows, weights.data / np.maximum(arriving[rows.indices], 1) ** end), leaving**-start
        )

    return matrix.derive(f"damped {start} {end}", damp, by_row=True)


def _neighbours(matrix: Matrix, network: Network) -> Matrix:
    """The cosines of each row with its closest others."""

    @working("Comparing the targets")
    def build() -> Any:
        from scipy.sparse import csr_array

        size = matrix.rows.height
        scorer = planner.plan(Factors([matrix], [matrix], Normaliser.COSINE), network.budget, compiled=size > 500)
        chunks = np.array_split(np.arange(size), 1 + size // 1000)
        tops = in_threads(lambda nodes: scorer.top_of_each(nodes, NEIGHBOURS), chunks)
        counts, nodes, scores = map(np.concatenate, zip(*tops, strict=True))
        return csr_array((scores, nodes, np.append(0, np.cumsum(counts))), shape=(size, size))

    return Matrix(matrix.cache, cache_key("neighbours", NEIGHBOURS, matrix.key), build)
