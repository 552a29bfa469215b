"""What one query may cost on a graph that was opened as `shared`, where others wait for it. No other has limits."""

from collections.abc import Sequence

from hinsearch.engine import chains, norms
from hinsearch.engine.network import Network
from hinsearch.errors import TooLargeError
from hinsearch.model.metapath import Metapath, Step
from hinsearch.model.spelling import spell
from hinsearch.search.candidates import affordable
from hinsearch.search.routes import walks_freely
from hinsearch.support.memory import format_size

MAX_EXPLAINED = 20
MAX_STEPS = 8
# Each condition reads all the nodes of a type.
MAX_CONDITIONS = 6
MAX_EDGES_WALKED = 10_000_000
# For paths that are too dense to index, whose norms must be found without their product.
MAX_OPERATIONS = 5e9

ELSEWHERE = "or run the query with the command line, which has no such limit."


def refuse(network: Network, cause: str) -> None:
    if network.options.shared:
        raise TooLargeError(f"{cause} {ELSEWHERE}")


def check_conditions(network: Network, count: int) -> None:
    if count > MAX_CONDITIONS:
        refuse(network, f"A request may have up to {MAX_CONDITIONS} conditions. Use fewer,")


def check_paths(network: Network, paths: Sequence[Metapath], indexed: bool) -> None:
    """Refuse paths that are too long, or too large to prepare. A path that is only followed is not `indexed`."""
    if not network.options.shared:
        return
    if any(len(path) > MAX_STEPS for path in paths):
        refuse(network, f"A path may have up to {MAX_STEPS} steps here. Use a shorter one,")
    stops, steps = {stop for path in paths for stop in path.stops}, {step for path in paths for step in path.steps}
    check_conditions(network, sum(len(stop.conditions) for stop in stops) + sum(len(step.conditions) for step in steps))
    # A step with conditions is a copy of its relation.
    copied = [step.unrestricted() for path in paths for step in path.steps if step.restricted]
    halves = [
        half for path in paths if indexed and affordable(network, _plain(path)) for half in _halves(network, path)
    ]
    size = (_edges(network.counts(copied)) + sum(map(chains.cost, halves))) * chains.BYTES_PER_ENTRY
    if size > network.budget:
        raise TooLargeError(
            f"Preparing these paths takes about {format_size(size)}, and a request may take "
            f"{format_size(network.budget)}. Use fewer or shorter paths, or start the server with more --memory."
        )


def check_search(network: Network, paths: Sequence[Metapath], measure: str | None) -> None:
    """Refuse paths that are too dense to index, unless their norms are quick to find, and walks that are too long."""
    if not network.options.shared:
        return
    dense = [path for path in paths if not affordable(network, _plain(path))]
    halves = [half for path in dense for half in _halves(network, path)]
    if sum(norms.operations(half, network.budget) for half in halves) > MAX_OPERATIONS:
        name = spell(dense[0], network.schema)
        refuse(network, f"The path {name} reaches too many nodes to search while others wait. Use a shorter path,")
    check_walks(network, paths, measure)


def check_walks(network: Network, paths: Sequence[Metapath], measure: str | None, rankings: int = 1) -> None:
    """Refuse to make `rankings` along each path, or on the whole network, by walking too many edges."""
    if not (network.options.shared and walks_freely(measure)):
        return
    halves = [half for path in paths for half in _halves(network, path)]
    edges = sum(map(chains.entries, halves)) if paths else sum(map(network.edge_count, network.schema.relations))
    if (walked := rankings * edges) > MAX_EDGES_WALKED:
        cause = f"{measure} would walk up to {walked:,.0f} edges, and a request may walk {MAX_EDGES_WALKED:,}."
        refuse(network, f"{cause} Use one short path or another measure,")


def _halves(network: Network, path: Metapath) -> list[chains.Chain]:
    plain = _plain(path)
    halves = [chains.stored(network.counts(half)) for half in {plain.half(), plain.reversed().half()}]
    return [half for half in halves if half]


def _plain(path: Metapath) -> Metapath:
    """Paths are weighed without their conditions, so that a refused request leaves no copy in the cache."""
    return Metapath(tuple(map(Step.unrestricted, path.steps)))


def _edges(chain: chains.Chain) -> float:
    return sum(chains.entries([matrix]) for matrix in chains.stored(chain))
