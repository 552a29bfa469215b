"""What one request may ask for. The command line and Python have none of these limits."""

from collections.abc import Sequence
from dataclasses import replace

from hinsearch import memory
from hinsearch.engine import chains
from hinsearch.engine.network import Network
from hinsearch.errors import TooLargeError
from hinsearch.measures.base import GraphMeasure
from hinsearch.measures.routes import MOST_CANDIDATES, affordable, measure_named
from hinsearch.model.metapath import Metapath, Step, Stop
from hinsearch.model.spelling import spell

MOST_RESULTS = 1000
MOST_MATCHES = 100
MOST_INSTANCES = 20
MOST_EXAMPLES = 20
MOST_PATHS = MOST_CANDIDATES
MOST_STEPS = 8
MOST_STEPS_LISTED = 6
MOST_STEPS_EXPLAINED = 4
MOST_CHARACTERS = 1000
# Each condition reads all the nodes of a type.
MOST_CONDITIONS = 6
# SimRank's work grows with the inverse square of the tolerance.
LEAST_TOLERANCE = 0.001
MOST_EDGES_WALKED = 10_000_000
# For paths that are too dense to index, whose nodes are normalised one by one.
MOST_OPERATIONS = 5e9

ELSEWHERE = "or run the query with the command line, which has no such limit."


def check_conditions(count: int) -> None:
    if count > MOST_CONDITIONS:
        raise TooLargeError(f"A request may have up to {MOST_CONDITIONS} conditions. Use fewer, {ELSEWHERE}")


def check_paths(network: Network, paths: Sequence[Metapath]) -> None:
    """Refuse paths that are slow or large to prepare. They are weighed without their conditions, which builds none."""
    if any(len(path) > MOST_STEPS for path in paths):
        raise TooLargeError(f"A path may have up to {MOST_STEPS} steps here. Use a shorter one, {ELSEWHERE}")
    check_conditions(sum(len(stop.conditions) for stop in {stop for path in paths for stop in path.stops}))
    entries = operations = 0.0
    for path in paths:
        plain = Metapath(tuple(map(_unrestricted, path.steps)))
        halves = [network.counts(half) for half in {plain.half(), plain.reversed().half()} if half]
        if affordable(network, plain):
            entries += sum(map(chains.cost, halves))
        else:
            operations += sum(half[0].rows.height * _edges(half) for half in halves)
        if operations > MOST_OPERATIONS:
            raise TooLargeError(
                f"The path {spell(path, network.schema)} reaches too many nodes to search while others wait. "
                f"Use a shorter path, {ELSEWHERE}"
            )
        # A step with conditions is a copy of its relation.
        entries += _edges(network.counts(_unrestricted(step) for step in path.steps if step != _unrestricted(step)))
    _check_size(network, entries * chains.BYTES_PER_ENTRY)


def walks_freely(measure: str | None) -> bool:
    return measure is not None and isinstance(measure_named(measure), GraphMeasure)


def check_walks(network: Network, paths: Sequence[Metapath], measure: str | None) -> None:
    """Refuse a measure that walks a whole graph for each query, where that graph is large."""
    if not walks_freely(measure):
        return
    halves = [network.counts(map(_unrestricted, path.half())) for path in paths if path.half()]
    edges = sum(map(chains.entries, halves)) if paths else sum(map(network.edge_count, network.schema.relations))
    if edges > MOST_EDGES_WALKED:
        raise TooLargeError(
            f"{measure} would walk up to {edges:,.0f} edges, and a request may walk {MOST_EDGES_WALKED:,}. "
            f"Use a short path or another measure, {ELSEWHERE}"
        )


def _check_size(network: Network, size: float) -> None:
    allowed = min(network.budget, network.cache.limit)
    if size > allowed:
        raise TooLargeError(
            f"Preparing these paths takes about {memory.format_size(size)}, and a request may take "
            f"{memory.format_size(allowed)}. Use fewer or shorter paths, {ELSEWHERE}"
        )


def _unrestricted(step: Step) -> Step:
    return replace(step, start=Stop(step.start.type), end=Stop(step.end.type))


def _edges(chain: chains.Chain) -> float:
    return sum(chains.entries([matrix]) for matrix in chain)
