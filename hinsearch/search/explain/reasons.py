"""`--why`: a result's reason, in one line."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from hinsearch.defaults import MAX_STEPS
from hinsearch.engine.arrays import Floats
from hinsearch.engine.network import Network
from hinsearch.engine.order import cut
from hinsearch.engine.sparse import Vector, carry
from hinsearch.measures.base import Settings
from hinsearch.model.metapath import Metapath
from hinsearch.model.spelling import spell
from hinsearch.nodes.resolve import Place, node_at
from hinsearch.search import limits
from hinsearch.search.askers import Asker
from hinsearch.search.explain.explain import joining_paths, middle_node
from hinsearch.search.explain.instances import Connection, connect
from hinsearch.search.plans import Plan
from hinsearch.search.routes import LEARNED, Route, Waypoint
from hinsearch.support import plugins
from hinsearch.support.progress import track

# A reason names this many paths, and this many nodes on each.
SHORT = 2
MIN_PART = 0.05


def reasons(network: Network, plan: Plan, asker: Asker, results: Sequence[int]) -> Iterator[str]:
    """For each result, the paths that add most to its score, each with its part of the score and its telling nodes."""
    if len(results) > limits.MAX_EXPLAINED:
        limits.refuse(network, f"why explains up to {limits.MAX_EXPLAINED} results. Lower k,")
    for measure in ({route.measure for route in plan.routes} or {plan.measure}) & plugins.installed("measure").keys():
        limits.check_walks(network, [route.path for route in plan.routes], measure, 1 + len(results))
    added = plan.contributions(asker.source, np.array(results, int))
    for place, result in enumerate(track(results, "Explaining the results")):
        texts = (
            _parts(network, plan, asker, result, added[:, place])
            if plan.routes
            else _stand_ins(network, plan, asker, result)
        )
        yield " | ".join(islice(filter(None, texts), SHORT)) or (
            "a popular choice" if plan.explainer else "only by longer walks"
        )


def _parts(network: Network, plan: Plan, asker: Asker, result: int, added: Floats) -> Iterator[str | None]:
    shares = added / (added.sum() or 1)
    for place in np.argsort(-shares, kind="stable"):
        if shares[place] < min(MIN_PART, shares.max()) or not shares[place]:
            return
        if place == len(plan.routes):
            text: str | None = "like the examples"
        elif (route := plan.routes[place]).waypoint:
            text = _by_waypoint(network, asker, route, route.waypoint, result)
        else:
            text = _along(network, asker, route.path, "pcrw" if route.measure == LEARNED else route.measure, result)
        yield f"{shares[place]:.0%} {text}" if text and len(plan.routes) > 1 else text


def _stand_ins(network: Network, plan: Plan, asker: Asker, result: int) -> Iterator[str | None]:
    """A measure on the whole graph has no paths of its own, so those that join the nodes stand in."""
    paths, _ = joining_paths(network, asker, Place(plan.target, result), None, MAX_STEPS)
    return (_along(network, asker, path, None, result) for path in paths)


def _by_waypoint(network: Network, asker: Asker, route: Route, waypoint: Waypoint, result: int) -> str | None:
    """Names the nodes at one place on the path that pass most of the score on to the result."""
    stop, scorer = waypoint
    back = [matrix.transposed.rows for matrix in reversed(network.walks(route.path.steps[stop:]))]
    nodes, onward = carry(Vector.unit(result), back, network.compiled)
    kind = route.path.stops[stop].type
    passed = scorer.row(asker.source).at(nodes) * onward
    if kind == asker.type:
        passed[np.isin(nodes, asker.source.members)] = 0
    names = [node_at(network, Place(kind, node)).name for node in cut(Vector(nodes, passed), SHORT, None).nodes]
    return f"{route.spelling} via {'; '.join(names)}" if names else None


def _along(network: Network, asker: Asker, path: Metapath, measure: str | None, result: int) -> str | None:
    connection = connect(network, path, measure, Settings(compiled=network.compiled), asker.source, result, SHORT + 2)
    return _in_short(network, asker, connection) if connection else None


def _in_short(network: Network, asker: Asker, connection: Connection) -> str:
    path, instance = connection.path, connection.instances[0].positions
    if connection.telling:
        step = path.steps[connection.middle - 1]
        # Both ends lie in the middle of APAPA too, and are no news there.
        ends = {Place(asker.type, instance[0]), Place(path.target, instance[-1])}
        others = [each for each in connection.telling if step.end.paired or Place(step.end.type, each) not in ends]
        names = [middle_node(network, step, each).name for each in (others or connection.telling)[:SHORT]]
    else:
        inner = zip(path.steps[:-1], instance[1:-1], strict=True)
        names = [middle_node(network, step, position).name for step, position in inner]
    text = spell(path, network.schema) + (f" via {'; '.join(names)}" if names else " directly")
    if path.uses(network.guessed):
        text += " (through a guessed link)"
    if (members := len(asker.source.members)) > 1:
        closest = node_at(network, Place(asker.type, instance[0])).name
        joined = connection.members_joined
        some = f"all {members}" if joined == members else f"{joined} of the {members}"
        text += f" (with {closest})" if joined == 1 else f" (with {some}, most with {closest})"
    return text
