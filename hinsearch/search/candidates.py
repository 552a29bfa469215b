"""The paths to mix where the user gives none."""

from collections.abc import Sequence
from itertools import islice, pairwise, takewhile

import numpy as np

from hinsearch.engine import chains
from hinsearch.engine.cache import cache_key
from hinsearch.engine.matrix import Matrix
from hinsearch.engine.network import Network, memoize
from hinsearch.errors import QueryError
from hinsearch.model.metapath import NEAR, Metapath, Step, enumerate_paths, steps_from
from hinsearch.search.routes import check_types, suits
from hinsearch.support.arguments import whole_number

# Types that four steps do not join may still be joined by this many.
FARTHEST_STEPS = 8
MAX_CANDIDATES = 12
MAX_PATHS_WEIGHED = 100
# A long path joins almost anything, and a symmetric one is easier to read.
STEP_DISCOUNT = 0.6
SYMMETRY_BONUS = 2
# Not the memory budget, or a ranking would change with the machine.
AFFORDABLE_BYTES = 12 * 2**30


@memoize
def candidate_paths(
    network: Network, source: str, target: str, measure: str | None, max_steps: int
) -> tuple[Sequence[Metapath], Sequence[str]]:
    """The affordable paths between two types that suit the measure, shortest first, and notes on those left out."""
    check_types(measure, source, target)
    shortest = shortest_paths(network, source, target)[0]
    every = enumerate_paths(network.schema, source, target, max(whole_number("max_steps", max_steps), len(shortest)))
    suiting = (path for path in every if suits(measure, path) and not path.uses(shunned(network, source, target)))
    paths = list(islice(suiting, MAX_PATHS_WEIGHED))
    paths = [path for path in paths if not _is_barren(network, path)] or paths
    if not paths:
        raise QueryError(f"No path of up to {max_steps} steps suits {measure}. Raise `max_steps=`, or use hetesim.")
    if len(paths) > MAX_CANDIDATES:
        paths.sort(key=lambda path: -appeal(path) * coverage(network, path))
    chosen = sorted(first_affordable(network, paths), key=lambda path: (len(path), not path.symmetric))
    note = f"The mix has {len(chosen)} of the paths: short ones that most nodes have, and that are quick to search."
    return chosen, [f"{note} Name others with `path=`."] if len(chosen) < len(paths) else []


@memoize
def shortest_paths(network: Network, source: str, target: str) -> list[Metapath]:
    every = enumerate_paths(network.schema, source, target, FARTHEST_STEPS)
    if (first := next(every, None)) is None:
        raise QueryError(
            f"No path of up to {FARTHEST_STEPS} steps leads from {source} to {target}. See `hinsearch info`."
        )
    return [first, *islice(takewhile(lambda path: len(path) == len(first), every), MAX_CANDIDATES - 1)]


def one_shortest(network: Network, source: str, target: str) -> list[Metapath]:
    """One of the shortest paths, if there is any."""
    return list(islice(enumerate_paths(network.schema, source, target, FARTHEST_STEPS), 1))


def shunned(network: Network, source: str, target: str) -> frozenset[str]:
    """The guessed relations, unless they lie on a shortest way from one type to the other."""
    across = source != target and any(path.uses(network.guessed) for path in shortest_paths(network, source, target))
    return frozenset() if across else network.guessed


def _is_barren(network: Network, path: Metapath) -> bool:
    """Whether a path takes a step and its reverse where these can only return to the same node, as in VPV."""
    turns = (there for there, back in pairwise(path.steps) if back == there.reversed())
    return any(not shared_part(network.step(there)) for there in turns)


def shared_part(step: Matrix) -> float:
    """The share of a step's edges that end at a node which another of them reaches too."""

    def build() -> float:
        holders = np.bincount(step.rows.indices)
        return holders[holders > 1].sum() / max(holders.sum(), 1)

    return float(step.cache.array(cache_key("shared part", step.key), build))


def appeal(path: Metapath) -> float:
    """How likely a user is to want a path, by its shape alone."""
    return STEP_DISCOUNT ** len(path) * (SYMMETRY_BONUS if path.symmetric else 1)


def first_affordable(network: Network, paths: Sequence[Metapath]) -> list[Metapath]:
    """As many as a mix may have. Where none is affordable, the first."""
    return list(islice((path for path in paths if affordable(network, path)), MAX_CANDIDATES)) or list(paths[:1])


@memoize
def affordable(network: Network, path: Metapath) -> bool:
    """Whether both halves of a path are worth building, so that it is quick to prepare and to search."""
    halves = [chains.stored(network.counts(steps)) for steps in (path.half(), path.reversed().half())]
    return all(chains.worth_building(half, AFFORDABLE_BYTES) for half in halves if half)


def coverage(network: Network, path: Metapath) -> int:
    """The number of nodes from which the path leads anywhere."""
    chain = network.counts(path.steps)
    key = cache_key("coverage", chains.chain_key(chain))
    return int(network.cache.array(key, lambda: np.count_nonzero(chains.row_entries(chain))))


def by_meaning(network: Network, source: str, target: str) -> list[Metapath]:
    """The step `~`, followed by the shortest way to the target's type."""
    near = Metapath((Step.built_in(NEAR, source, source),))
    return [near] if source == target else [near.then(path) for path in one_shortest(network, source, target)]


def known_steps(network: Network, kind: str) -> list[Step]:
    """The steps that leave a type, but for those along guessed links."""
    return [step for step in steps_from(network.schema, kind) if step.relation.name not in network.guessed]
