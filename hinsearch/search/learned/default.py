"""The ranking without a path: a sum of scores along several paths, with weights that the graph itself teaches.

Two nodes are alike if one has the links that the other has not shown yet. So some links are hidden, and the weights
are those that best find the nodes which these would have joined. A score stays a plain sum, so that the scores of
different queries can be compared.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, cast

import numpy as np

from hinsearch.engine import chains, planner
from hinsearch.engine.arrays import Floats, Integers, inverse
from hinsearch.engine.cache import Arrays, digest
from hinsearch.engine.network import Network, memoize
from hinsearch.engine.path_scorer import PairScorer
from hinsearch.engine.query import Source
from hinsearch.engine.scorer import ComputedRow, Mix, Scorer
from hinsearch.engine.sparse import Vector
from hinsearch.engine.subnetwork import without_edges, without_nodes
from hinsearch.measures.base import PathMeasure, Settings
from hinsearch.measures.tfidf import TfIdf
from hinsearch.model.metapath import ANY, NEAR, Metapath, Step
from hinsearch.search.candidates import affordable, known_steps
from hinsearch.search.learned import softmax
from hinsearch.search.learned.blend import PAGE, Blend
from hinsearch.search.learned.features import Closest, Constant, Feature, LowRankCosine, Onward
from hinsearch.search.learned.paths import rarity_along, similarity_paths
from hinsearch.search.routes import measure_named, route
from hinsearch.support.progress import track, working

# A type with fewer nodes keeps the prior weights, and one with more than SAMPLE learns on a part of the graph.
MIN_NODES = 100
SAMPLE = 8000
QUERIES = 250
HIDDEN_SHARE = 0.25
# The low-rank score: its rank, its prior weight beside a sum of 1 for the paths, and the types that it suits.
RANK = 16
LOW_RANK_PRIOR = 1.0
MIN_REDUCED_WIDTH = 200
LOW_RANK_NODES = range(200, 300_000)
# The other prior weights. A path's is 1 where what it shares is at least this rare, and less where it is common.
FULL_RARITY = 5
MEANING_PRIOR = 3.0
SECOND_MEASURE_PRIOR = 0.1
ONWARD_PRIOR = 0.02
CLOSENESS_PRIOR = 0.3
# Stands for all that no feature knows.
FLOOR_PRIOR = 0.01
POWER_PRIOR = 2.0
# Hidden links favour near neighbours over nodes of the same field, so the default stays closer to the prior.
DECAY = 10.0
LOW_RANK_DECAY = 100.0
GUIDED_DECAY = 2.0
# A result with n edges keeps n / (n + SHRINKAGE) of its score.
SHRINKAGE = 0.4
MAX_MUTUAL = 4
MAX_WAYS_ONWARD = 2
# From one type to another, the nodes most like the source pass their scores on, raised to a power.
NEIGHBOURS = 800
NEIGHBOUR_POWER = 2.5
MEANING_POWER = 2
# A guided query is taken to have this many examples.
EXAMPLES = 2
# A feature with a smaller share of the first page proposes no candidates, so it needs no index.
MIN_SEARCHED_SHARE = 0.05


class Part(NamedTuple):
    """A feature of a blend: a measure along a path, perhaps carried `onward` from the closest nodes that it finds."""

    path: Metapath
    measure: str
    prior: float
    onward: Metapath | None = None
    # Whether the path starts at the examples of a guided query.
    from_examples: bool = False


class Recipe(NamedTuple):
    """What a blend is made of. It is decided on the whole network, so that it is the same where links are hidden."""

    parts: tuple[Part, ...]
    # The paths whose hidden instances are to be found.
    taught_by: tuple[Metapath, ...]
    # The paths whose vectors make the low-rank score.
    low_rank: tuple[Metapath, ...] = ()
    # Whether the targets that those paths already reach are no results.
    only_new: bool = False

    @property
    def source(self) -> str:
        return self.taught_by[0].source

    @property
    def target(self) -> str:
        return self.taught_by[0].target

    @property
    def guided(self) -> bool:
        return any(part.from_examples for part in self.parts)


class Learned(NamedTuple):
    """The blend has a feature for each of the recipe's parts, and then the low-rank score."""

    recipe: Recipe
    blend: Blend
    # Each feature's share of the scores on a first page.
    shares: Floats
    # The chance that a node is wanted grows as this power of its score.
    power: float


def default_recipe(network: Network, shortest: Sequence[Metapath], max_steps: int) -> Recipe | None:
    """The default between the ends of the `shortest` paths. None if no path can tell the nodes of a type apart."""
    source, target = shortest[0].source, shortest[0].target
    alike = [*similarity_paths(network, source, max_steps), *_near(network, source)]
    if source == target:
        # Friends are alike, whereas the ends of a directed link often are not, such as a person and a birthplace.
        mutual = [Metapath((step,)) for step in known_steps(network, source) if step.relation.symmetric]
        paths = [*alike, *mutual[:MAX_MUTUAL]]
        return recipe_along(network, paths)._replace(low_rank=_worth_reducing(network, alike)) if paths else None
    only_new = len(shortest[0]) == 1
    # Short paths are easier to follow, and they are enough unless there is only one.
    short = [path for path in alike if len(path) <= 2]
    alike = alike if only_new and len(short) < 2 else short
    direct = () if only_new else recipe_along(network, shortest).parts
    onward = [
        part._replace(prior=ONWARD_PRIOR * part.prior, onward=way)
        for way in shortest[:MAX_WAYS_ONWARD]
        for part in _similarities(network, alike)
    ]
    return Recipe((*direct, *onward), tuple(shortest), only_new=only_new) if direct or onward else None


def recipe_along(network: Network, paths: Sequence[Metapath]) -> Recipe:
    """Each path under two measures: one that favours the same tastes, and one that also minds their amount."""
    parts = _similarities(network, paths)
    for part in list(parts):
        if part.measure != "count":
            parts.append(
                Part(part.path, "pathsim" if part.path.symmetric else "pcrw", SECOND_MEASURE_PRIOR * part.prior)
            )
    stored = [path for path in paths if not path.uses([NEAR])] or paths
    shortest = {path.steps[0]: len(path) for path in sorted(stored, key=len, reverse=True)}
    return Recipe(tuple(parts), tuple(path for path in stored if len(path) == shortest[path.steps[0]]))


def with_examples(network: Network, recipe: Recipe, paths: Sequence[Metapath]) -> Recipe:
    """The recipe in which closeness to the examples counts too, along some paths among the targets."""
    parts = [
        part._replace(prior=CLOSENESS_PRIOR * part.prior, from_examples=True) for part in _similarities(network, paths)
    ]
    return recipe._replace(parts=(*recipe.parts, *parts))


def _near(network: Network, kind: str) -> list[Metapath]:
    return [Metapath((Step.built_in(NEAR, kind, kind),))] if network.vectors_version(kind) else []


def _similarities(network: Network, paths: Sequence[Metapath]) -> list[Part]:
    def part(path: Metapath) -> Part:
        if path.uses([NEAR]):
            return Part(path, "count", MEANING_PRIOR)
        if not (path.symmetric and affordable(network, path)):
            return Part(path, "hetesim", 1.0)
        return Part(path, "tfidf", float(np.clip((rarity_along(network, path) / FULL_RARITY) ** 2, FLOOR_PRIOR, 1)))

    # Paths that start alike say much the same, so they share one weight.
    starts = Counter(path.steps[0] for path in paths)
    return [each._replace(prior=each.prior / starts[each.path.steps[0]]) for each in map(part, paths)]


def _worth_reducing(network: Network, paths: Sequence[Metapath]) -> tuple[Metapath, ...]:
    """A path through a few venues has a low rank as it is, and would take all the main directions for itself."""
    symmetric = [path for path in paths if path.symmetric and network.size(path.source) in LOW_RANK_NODES]
    return tuple(path for path in symmetric if network.step(path.half()[-1]).rows.width >= MIN_REDUCED_WIDTH)


@memoize
def learned(network: Network, recipe: Recipe) -> Learned:
    """It is trained once, and kept in the cache."""
    edges = [network.edges_key(relation) for relation in network.schema.relations.values()]
    nodes = [(network.node_version(kind), network.vectors_version(kind)) for kind in network.schema.types]
    kept = network.cache.arrays(digest("blend", recipe, edges, nodes), lambda: _train(network, recipe))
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

    return network.cache.array(digest("support", recipe.target, chains.chain_key(firsts)), build)


def _feature(network: Network, part: Part, searched: bool, indexed: bool) -> Feature:
    measure = cast(PathMeasure, measure_named(part.measure))
    searched = searched or not part.path.symmetric or part.onward is not None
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
    # Rounding hides the last bits, in which the compiled and the plain search may differ.
    *logs, _, power = softmax.fit(softmax.mixture, with_floor, prior, decay).round(4)
    weights = np.exp(logs) / np.exp(logs).sum()
    shares = weights + sum(_first_page(query.features * weights) for query in queries)
    return {"weights": weights, "shares": shares / shares.sum(), "power": np.array(max(power, 1.0))}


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
    loops = network.counts(
        {path.steps[0]: None for part in recipe.parts if (path := part.path).source == recipe.source}
    )
    loops = chains.stored(loops)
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
