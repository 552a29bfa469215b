"""`--why`: a result's reason, in one line."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from hinsearch.defaults import MAX_STEPS
from hinsearch.engine.arrays import Floats
from hinsearch.engine.network import Network
from hinsearch.measures.base import Settings
from hinsearch.model.metapath import Metapath
from hinsearch.model.spelling import spell
from hinsearch.nodes.resolve import Place, node_at
from hinsearch.search import limits
from hinsearch.search.askers import Asker
from hinsearch.search.explain.explain import joining_paths, middle_node
from hinsearch.search.explain.instances import Connection, connect
from hinsearch.search.plans import Plan
from hinsearch.support import plugins
from hinsearch.support.progress import track

# A reason names this many paths, and this many nodes on each.
SHORT = 2
MIN_PART = 0.05

# A path, its measure, and its part of a score, unless that is the whole.
Part = tuple[Metapath, str | None, float | None]


def reasons(network: Network, plan: Plan, asker: Asker, results: Sequence[int]) -> Iterator[str]:
    """For each result, the paths that add most to its score, each with its part of the score and its telling nodes."""
    if len(results) > limits.MAX_EXPLAINED:
        limits.refuse(network, f"why explains up to {limits.MAX_EXPLAINED} results. Lower k,")
    for measure in {route.measure for route in plan.routes} or {plan.measure} - plugins.installed("aligner").keys():
        limits.check_walks(network, [route.path for route in plan.routes], measure, 1 + len(results))
    settings = Settings(compiled=network.compiled)
    added = plan.contributions(asker.source, np.array(results, int))
    for place, result in enumerate(track(results, "Explaining the results")):
        texts = (
            ("" if part is None else f"{part:.0%} ") + _in_short(network, asker, connection)
            for path, measure, part in _main_paths(network, plan, asker, result, added[:, place])
            if (connection := connect(network, path, measure, settings, asker.source, result, SHORT))
        )
        yield " | ".join(islice(texts, SHORT)) or "only by longer walks"


def _main_paths(network: Network, plan: Plan, asker: Asker, result: int, added: Floats) -> list[Part]:
    if not plan.routes:
        # A measure on the whole graph has no paths of its own, so those that join the nodes stand in.
        return [
            (path, None, None) for path in joining_paths(network, asker, Place(plan.target, result), None, MAX_STEPS)[0]
        ]
    if len(plan.routes) == 1:
        return [(plan.routes[0].path, plan.routes[0].measure, None)]
    parts = sorted(zip(np.divide(added, sum(added) or 1), plan.routes, strict=True), key=lambda pair: -pair[0])
    least = min(MIN_PART, parts[0][0])
    return [(route.path, route.measure, part) for part, route in parts if part >= least]


def _in_short(network: Network, asker: Asker, connection: Connection) -> str:
    path, instance = connection.path, connection.instances[0].positions
    if connection.telling:
        names = [middle_node(network, path.steps[connection.middle - 1], each).name for each in connection.telling]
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
