"""What the ranking without a path is made of, with the prior weights that a small graph keeps."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hinsearch.engine.network import Network
from hinsearch.model.metapath import NEAR, Metapath, Step
from hinsearch.search.candidates import affordable, known_steps
from hinsearch.search.learned.paths import rarity_along, similarity_paths

# A path's prior weight is 1 where what it shares is at least this rare, and less where that is common.
FULL_RARITY = 5
MIN_PRIOR = 0.01
# The other priors are relative to that.
SECOND_MEASURE_PRIOR = 0.1
SINGLE_VALUE_PRIOR = 0.3
MEANING_PRIOR = 3.0
ONWARD_PRIOR = 0.02
CLOSENESS_PRIOR = 0.3
# The types that get a low-rank score, and the fewest nodes in the middle of a path that goes into it.
LOW_RANK_NODES = range(200, 300_000)
MIN_REDUCED_WIDTH = 200
MAX_MUTUAL = 4
MAX_WAYS_ONWARD = 2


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
        if part.measure != "count" and affordable(network, part.path):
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
        prior = min((rarity_along(network, path) / FULL_RARITY) ** 2, 1)
        # Where each node has one value, sharing it gives a full score, on the evidence of one edge.
        if np.diff(network.step(path.steps[0]).rows.indptr).max(initial=0) == 1:
            prior *= SINGLE_VALUE_PRIOR
        return Part(path, "tfidf", float(max(prior, MIN_PRIOR)))

    # Paths that start alike say much the same, so they share one weight.
    starts = Counter(path.steps[0] for path in paths)
    return [each._replace(prior=each.prior / starts[each.path.steps[0]]) for each in map(part, paths)]


def _worth_reducing(network: Network, paths: Sequence[Metapath]) -> tuple[Metapath, ...]:
    """A path through a few venues has a low rank as it is, and would take all the main directions for itself."""
    symmetric = [path for path in paths if path.symmetric and network.size(path.source) in LOW_RANK_NODES]
    return tuple(path for path in symmetric if network.step(path.half()[-1]).rows.width >= MIN_REDUCED_WIDTH)
