"""The ranking without a path: a sum of scores along several paths, with weights that the graph itself teaches.

Two nodes are alike if one has the links that the other has not shown yet. So some links are hidden, and the weights
are those that best find the nodes which these would have joined. A score stays a plain sum, so that the scores of
different queries can be compared.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, cast

import numpy as np

from hinsearch.engine import chains, planner
from hinsearch.engine.arrays import Floats, Integers, inverse
from hinsearch.engine.cache import Arrays, cache_key
from hinsearch.engine.network import Network, memoize
from hinsearch.engine.path_scorer import PairScorer
from hinsearch.engine.query import Source
from hinsearch.engine.scorer import ComputedRow, Mix, Scorer
from hinsearch.engine.sparse import Vector
from hinsearch.engine.subnetwork import without_edges, without_nodes
from hinsearch.measures.base import PathMeasure, Settings
from hinsearch.measures.tfidf import TfIdf
from hinsearch.model.metapath import ANY, NEAR, Metapath
from hinsearch.search.candidates import known_steps
from hinsearch.search.learned import softmax
from hinsearch.search.learned.blend import PAGE, Blend
from hinsearch.search.learned.features import Closest, Constant, Feature, LowRankCosine, Onward
from hinsearch.search.learned.recipes import Part, Recipe
from hinsearch.search.routes import measure_named, route
from hinsearch.support.progress import track, working

# A type with fewer nodes keeps the prior weights, and one with more than SAMPLE learns on a part of the graph.
MIN_NODES = 100
SAMPLE = 8000
QUERIES = 250
HIDDEN_SHARE = 0.25
# A guided query is taken to have this many examples.
EXAMPLES = 2
# The low-rank score: its rank, and its prior weight beside a sum of 1 for the paths.
RANK = 16
LOW_RANK_PRIOR = 1.0
# The floor stands for all that no feature knows.
FLOOR_PRIOR = 0.01
POWER_PRIOR = 2.0
# Links that nothing predicts pull the power down. Below zero, the most useless path would get the most weight.
MIN_POWER = 1.0
# Hidden links favour near neighbours over nodes of the same field, so the default stays closer to the prior.
DECAY = 10.0
LOW_RANK_DECAY = 100.0
GUIDED_DECAY = 2.0
# A result with n edges keeps n / (n + SHRINKAGE) of its score.
SHRINKAGE = 0.4
# From one type to another, the nodes most like the source pass their scores on, raised to a power.
NEIGHBOURS = 800
NEIGHBOUR_POWER = 2.5
MEANING_POWER = 2
# A feature with a smaller share of the first page proposes no candidates, so it needs no index.
MIN_SEARCHED_SHARE = 0.05


class Learned(NamedTuple):
    """The blend has a feature for each of the recipe's parts, and then the low-rank score."""

    recipe: Recipe
    blend: Blend
    # Each feature's share of the scores on a first page.
    shares: Floats
    # The chance that a node is wanted grows as this power of its score.
    power: float


@memoize
def learned(network: Network, recipe: Recipe) -> Learned:
    """It is trained once, and kept in the cache."""
    edges = [network.edges_key(relation) for relation in network.schema.relations.values()]
    nodes = [(network.node_version(kind), network.vectors_version(kind)) for kind in network.schema.types]
    kept = network.cache.arrays(cache_key("blend", recipe, edges, nodes), lambda: _train(network, recipe))
    searched = (kept["shares"] >= MIN_SEARCHED_SHARE).tolist()
    blend = _blend(network, recipe, kept["weights"], searched, indexed=True)
    return Learned(recipe, blend, kept["shares"], float(kept["power"]))


def given_examples(recipe: Recipe, blend: Blend, examples: Sequence[int]) -> Blend:
    """The blend whose features from the examples start at these."""
    features = list(blend.features)
    for place, part in enumerate(recipe.parts):
        if part.from_examples:
            row = features[place].scorer.row(Source(examples)) if examples else ComputedRow(Vector.zero())
            features[place] = features[place]._replace(scorer=Constant(row))
    return replace(blend, features=features)


def _blend(network: Network, recipe: Recipe, weights: Floats, searched: Sequence[bool], indexed: bool) -> Blend:
    parts = track(list(zip(recipe.parts, searched, strict=False)), "Preparing the paths")
    features = [_feature(network, part, search, indexed) for part, search in parts]
    if recipe.low_rank:
        matrices = [TfIdf().factors(network, path).left[0] for path in recipe.low_rank]
        features.append(Feature(LowRankCosine.of(matrices, RANK), None, searched=False))
    size = network.size(recipe.target)
    known = [(planner.follower(network.counts(path.steps), network.compiled), 1.0) for path in recipe.taught_by]
    return Blend(features, weights, size, _support(network, recipe), Mix(known, size) if recipe.only_new else None)


def _support(network: Network, recipe: Recipe) -> Floats:
    """A node with one edge looks much like its only neighbour, on little evidence. So it counts for less."""
    firsts = chains.stored(network.counts(dict.fromkeys(path.steps[-1].reversed() for path in recipe.taught_by)))

    def build() -> Floats:
        edges = sum((np.diff(matrix.rows.indptr) for matrix in firsts), np.zeros(network.size(recipe.target)))
        return np.maximum(edges, 1) / (np.maximum(edges, 1) + SHRINKAGE)

    return network.cache.array(cache_key("support", recipe.target, chains.chain_key(firsts)), build)


def _feature(network: Network, part: Part, searched: bool, indexed: bool) -> Feature:
    measure = cast(PathMeasure, measure_named(part.measure))
    searched = searched or part.measure not in ("tfidf", "pathsim") or part.onward is not None
    if not searched:
        factors = measure.factors(network, part.path)
        half = chains.product(factors.left)
        scorer: Scorer = PairScorer.of(half, half, factors.normaliser, network.compiled)
    elif indexed:
        scorer = route(network, part.path, part.measure, Settings(compiled=network.compiled)).scorer
    else:
        scorer = planner.step_by_step(measure.factors(network, part.path), network.budget, network.compiled)
    if not part.onward:
        return Feature(scorer, part.path, searched, measure=part.measure)
    closest = Closest(scorer, NEIGHBOURS, MEANING_POWER if part.path.uses([NEAR]) else NEIGHBOUR_POWER)
    plain = len(part.onward) == 1 and not part.onward.steps[0].relation.weighted
    steps = [matrix.rows for matrix in (network.counts if plain else network.walks)(part.onward.steps)]
    return Feature(
        Onward(closest, steps, network.compiled), part.path.then(part.onward), True, (len(part.path), closest)
    )


@working("Learning which paths matter")
def _train(network: Network, recipe: Recipe) -> Arrays:
    weights = np.array([part.prior for part in recipe.parts])
    weights /= weights.sum()
    if recipe.low_rank:
        weights = np.append(weights, LOW_RANK_PRIOR)
    # The last two are for the floor and the power.
    decay = np.full(len(weights) + 2, GUIDED_DECAY if recipe.guided else DECAY)
    if recipe.low_rank and not recipe.guided:
        decay[-3] = LOW_RANK_DECAY
    queries = _training_queries(network, recipe, weights) if network.size(recipe.source) >= MIN_NODES else []
    prior = np.append(np.log([*weights, FLOOR_PRIOR]), POWER_PRIOR)
    with_floor = [
        query._replace(features=np.pad(query.features, ((0, 0), (0, 1)), constant_values=1)) for query in queries
    ]
    lowest = np.append(np.full(len(prior) - 1, -np.inf), MIN_POWER)
    # Rounding hides the last bits, in which the compiled and the plain search may differ.
    *logs, _, power = softmax.fit(softmax.mixture, with_floor, prior, decay, lowest).round(4)
    weights = np.exp(logs) / np.exp(logs).sum()
    shares = weights + sum(_first_page(query.features * weights) for query in queries)
    return {"weights": weights, "shares": shares / shares.sum(), "power": np.array(power)}


def _first_page(added: Floats) -> Floats:
    """Each feature's share of the best scores of one query."""
    page = added[np.argsort(-added.sum(axis=1), kind="stable")[:PAGE]]
    return page.sum(axis=0) / (page.sum() or 1)


def _training_queries(network: Network, recipe: Recipe, weights: Floats) -> list[softmax.TrainingQuery]:
    rng = np.random.default_rng(0)
    firsts = {path.steps[0] for path in recipe.taught_by if not path.uses([NEAR])}
    active = np.flatnonzero(sum((np.diff(network.step(step).rows.indptr) for step in firsts), np.zeros(1)))
    sources = rng.permutation(active)[: 2 * QUERIES]
    whole = _sample(network, recipe, sources) if len(active) > SAMPLE else network
    ends = {step.end.type for step in firsts if step.relation.name == ANY}
    steps = [step for step in known_steps(network, recipe.source) if step.end.type in ends]
    named = {step.relation.name for step in (*firsts, *steps)}
    relations = [relation for relation in network.schema.relations.values() if relation.name in named]
    visible = without_edges(whole, relations, HIDDEN_SHARE, seed=[0, 3])
    searched = [part.measure != "pathsim" for part in recipe.parts]
    blend = _blend(visible, recipe, weights, searched, indexed=False)
    lost = _Losses(whole, visible, recipe.taught_by)
    wanted = 2 if recipe.guided else 1
    every = ((source, *lost.of(source)) for source in sources.tolist())
    cases = (case for case in every if len(case[-1].nodes) >= wanted)
    features, relevance = [], []
    for source, by_path, losses in track(list(islice(cases, QUERIES)), "Scoring hidden links"):
        count = min(EXAMPLES, len(losses.nodes) - 1) if wanted > 1 else 0
        examples = rng.choice(losses.nodes, count, replace=False, p=losses.values / losses.values.sum()).tolist()
        row = given_examples(recipe, blend, examples).row(Source([source]))
        candidates = np.setdiff1d(
            row.candidates(PAGE), [*examples, source] if recipe.source == recipe.target else examples
        )
        features.append(row.values(candidates))
        relevance.append(np.column_stack([each.at(candidates) for each in by_path]))
    # Hidden authors are easier to find than hidden words, and must not be all that is learned.
    totals = sum((each.sum(axis=0) for each in relevance), np.zeros(len(recipe.taught_by)))
    balance = np.sqrt(totals.max(initial=0) * inverse(totals))
    return [softmax.TrainingQuery(values, each @ balance) for values, each in zip(features, relevance, strict=True)]


def _sample(network: Network, recipe: Recipe, sources: Integers) -> Network:
    """The part of the network in which only the sources, and the nodes of their type nearest to them, have edges."""
    size = network.size(recipe.source)
    firsts = dict.fromkeys(part.path.steps[0] for part in recipe.parts if not part.from_examples)
    loops = chains.stored(network.counts(firsts))
    nearness = np.zeros(size)
    nearness[sources] = 1
    for _ in range(2):
        for matrix in (step.scipy() for step in loops):
            # A walk there and back, without the cost of its two matrices.
            middle = matrix.T @ (nearness * inverse(matrix.sum(axis=1)))
            nearness = nearness + matrix @ (middle * inverse(matrix.sum(axis=0))) / len(loops)
    kept = np.zeros(size, bool)
    kept[np.argsort(-nearness, kind="stable")[:SAMPLE]] = kept[sources] = True
    return without_nodes(network, recipe.source, kept)


class _Losses:
    """How much of a walk along some paths no longer arrives at each target, once links are hidden."""

    def __init__(self, whole: Network, visible: Network, paths: Sequence[Metapath]) -> None:
        self._size = whole.size(paths[0].target)
        self._same_type = paths[0].source == paths[0].target
        self._scorers = [
            [
                planner.follower(chain, whole.compiled)
                for chain in (whole.walks(steps), whole.counts(steps), visible.counts(steps))
            ]
            for steps in (path.steps for path in paths)
        ]

    def of(self, source: int) -> tuple[list[Vector], Vector]:
        """For each path, and their sum."""
        parts = []
        for chances, before, after in self._scorers:
            nodes, counts = before.scores(source)
            lost = np.round(1 - after.scores(source).at(nodes) / counts, 9)
            kept = (lost > 0) & ~(self._same_type & (nodes == source))
            parts.append(Vector(nodes, chances.scores(source).at(nodes) * lost).where(kept))
        return parts, Vector.total(parts, self._size)
