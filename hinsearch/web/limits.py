"""What one request may ask for. The command line and Python have none of these limits."""

from collections.abc import Sequence
from dataclasses import replace

from hinsearch.engine import chains, norms
from hinsearch.engine.network import Network
from hinsearch.errors import TooLargeError
from hinsearch.model.metapath import Metapath, Step, Stop
from hinsearch.model.spelling import spell
from hinsearch.search.candidates import MAX_CANDIDATES, affordable
from hinsearch.search.routes import walks_freely
from hinsearch.support.memory import format_size

MAX_RESULTS = 1000
MAX_MATCHES = 100
MAX_EXPLAINED = 20
MAX_EXAMPLES = 20
MAX_PATHS = MAX_CANDIDATES
MAX_STEPS = 8
MAX_STEPS_LISTED = 6
MAX_STEPS_TRACED = 4
MAX_CHARACTERS = 1000
# Each condition reads all the nodes of a type.
MAX_CONDITIONS = 6
# SimRank's work grows with the inverse square of the tolerance.
MIN_TOLERANCE = 0.001
MAX_EDGES_WALKED = 10_000_000
# For paths that are too dense to index, whose norms must be found without their product.
MAX_OPERATIONS = 5e9

ELSEWHERE = "or run the query with the command line, which has no such limit."


def check_conditions(count: int) -> None:
    if count > MAX_CONDITIONS:
        raise TooLargeError(f"A request may have up to {MAX_CONDITIONS} conditions. Use fewer, {ELSEWHERE}")


def check_paths(network: Network, paths: Sequence[Metapath], indexed: bool) -> None:
    """Refuse paths that are too long, or too large to prepare. A path that is only followed is not `indexed`."""
    if any(len(path) > MAX_STEPS for path in paths):
        raise TooLargeError(f"A path may have up to {MAX_STEPS} steps here. Use a shorter one, {ELSEWHERE}")
    check_conditions(sum(len(stop.conditions) for stop in {stop for path in paths for stop in path.stops}))
    # A step with conditions is a copy of its relation.
    copied = [_unrestricted(step) for path in paths for step in path.steps if step != _unrestricted(step)]
    halves = [
        half for path in paths if indexed and affordable(network, _plain(path)) for half in _halves(network, path)
    ]
    size = (_edges(network.counts(copied)) + sum(map(chains.cost, halves))) * chains.BYTES_PER_ENTRY
    if size > network.budget:
        raise TooLargeError(
            f"Preparing these paths takes about {format_size(size)}, and a request may take "
            f"{format_size(network.budget)}. Use fewer or shorter paths, or start the server with more --memory."
        )


def check_density(network: Network, paths: Sequence[Metapath]) -> None:
    """Refuse paths that are too dense to index, unless their norms are quick to find."""
    dense = [path for path in paths if not affordable(network, _plain(path))]
    halves = [half for path in dense for half in _halves(network, path)]
    if sum(norms.operations(half, network.budget) for half in halves) > MAX_OPERATIONS:
        raise TooLargeError(
            f"The path {spell(dense[0], network.schema)} reaches too many nodes to search while others wait. "
            f"Use a shorter path, {ELSEWHERE}"
        )


def check_walks(network: Network, paths: Sequence[Metapath], measure: str | None, rankings: int = 1) -> None:
    """Refuse to make `rankings` along each path, or on the whole network, by walking too many edges."""
    if not walks_freely(measure):
        return
    halves = [half for path in paths for half in _halves(network, path)]
    edges = sum(map(chains.entries, halves)) if paths else sum(map(network.edge_count, network.schema.relations))
    if (walked := rankings * edges) > MAX_EDGES_WALKED:
        raise TooLargeError(
            f"{measure} would walk up to {walked:,.0f} edges, and a request may walk {MAX_EDGES_WALKED:,}. "
            f"Use one short path or another measure, {ELSEWHERE}"
        )


def _halves(network: Network, path: Metapath) -> list[chains.Chain]:
    plain = _plain(path)
    return [network.counts(half) for half in {plain.half(), plain.reversed().half()} if half]


def _plain(path: Metapath) -> Metapath:
    """Paths are weighed without their conditions, so that a refused request leaves no copy in the cache."""
    return Metapath(tuple(map(_unrestricted, path.steps)))


def _unrestricted(step: Step) -> Step:
    return replace(step, start=Stop(step.start.type), end=Stop(step.end.type))


def _edges(chain: chains.Chain) -> float:
    return sum(chains.entries([matrix]) for matrix in chain)
