"""`similar --why`: a result's reason, in one line."""

from itertools import islice

import numpy as np

from hinsearch.engine.network import Network
from hinsearch.measures.base import Settings
from hinsearch.model.metapath import Metapath
from hinsearch.nodes.resolve import Place
from hinsearch.search.candidates import CANDIDATE_STEPS
from hinsearch.search.explain.explain import joining_paths
from hinsearch.search.explain.explanation import labelled
from hinsearch.search.explain.instances import connect
from hinsearch.search.plans import Plan

# A reason names this many paths, and this many nodes on each.
SHORT = 2
MIN_PART = 0.05


def reason(network: Network, plan: Plan, query: Place, hit: Place, settings: Settings) -> str:
    """The paths that add most to a result's score, each with its part of the score and its main nodes."""
    if plan.routes:
        chosen = _main_routes(plan, query, hit)
    else:
        # A measure on the whole graph has no paths of its own, so those that join the nodes stand in.
        chosen = [("", path, None) for path in joining_paths(network, query, hit, None, CANDIDATE_STEPS)[0]]
    texts = (
        part + labelled(network, connection).in_short()
        for part, path, measure in chosen
        if (connection := connect(network, path, measure, settings, query.position, hit.position, SHORT))
    )
    return " | ".join(islice(texts, SHORT)) or "only by longer walks"


def _main_routes(plan: Plan, query: Place, hit: Place) -> list[tuple[str, Metapath, str | None]]:
    if len(plan.routes) == 1:
        return [("", plan.routes[0].path, plan.routes[0].measure)]
    scores = [route.scorer.at(query.position, np.array([hit.position]))[0] for route in plan.routes]
    added = np.multiply(scores, [use.weight for use in plan.used])
    parts = sorted(zip(added / added.sum(), plan.routes, strict=True), key=lambda pair: -pair[0])
    least = min(MIN_PART, parts[0][0])
    return [(f"{part:.0%} ", route.path, route.measure) for part, route in parts if part >= least]
