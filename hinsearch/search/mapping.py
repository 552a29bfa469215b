"""`map`: places for some nodes on a plane, where near means alike, and the groups that they form."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hinsearch.engine.arrays import Floats, Integers, inverse
from hinsearch.engine.network import Network
from hinsearch.engine.query import Source
from hinsearch.errors import QueryError, TooLargeError
from hinsearch.nodes.neighbours import Surroundings, has_long_names
from hinsearch.nodes.resolve import NodeName, Place, node_at, resolve
from hinsearch.results import Table
from hinsearch.search import limits
from hinsearch.search.planning import plan_for
from hinsearch.search.plans import Scoring
from hinsearch.support.progress import track

MAX_NODES = 200
PERPLEXITY = 10
# t-SNE can end in a tangle, so the best of several starts is taken.
STARTS = 3
MAX_GROUPS = 6
# A group is named after this many neighbours, of its members' main ones.
TRAITS = 2
MAIN_NEIGHBOURS = 10


class Point(NamedTuple):
    """`x` and `y` run from 0 to 1. Groups are numbered from 1, the largest first, and `traits` mark one out."""

    type: str
    id: str
    name: str
    x: float
    y: float
    group: int
    traits: str


def map_of(network: Network, names: Sequence[NodeName], scoring: Scoring) -> Table[Point]:
    if len(names) > MAX_NODES:
        raise TooLargeError(f"A map may have up to {MAX_NODES} nodes, not {len(names):,}. Give fewer.")
    places = list(dict.fromkeys(resolve(network, name, scoring.source(network)) for name in names))
    if len(kinds := {place.type for place in places}) != 1:
        raise QueryError(f"A map needs nodes of one type, and these have {len(kinds)}.")
    (kind,) = kinds
    alike = _similarities(network, kind, np.array([place.position for place in places]), scoring._replace(to=kind))
    points = _embedded(alike).round(4)
    neighbours = [_main_neighbours(network, place) for place in places]
    rows = {}
    for number, members in enumerate(_groups(points), 1):
        traits = ", ".join(node_at(network, trait).name for trait in _traits(neighbours, members))
        for member in members:
            x, y = points[member].tolist()
            rows[member] = Point(*node_at(network, places[member]), x, y, number, traits)
    return Table(Point._fields, [rows[member] for member in range(len(places))])


def _similarities(network: Network, kind: str, nodes: Integers, scoring: Scoring) -> Floats:
    """The scores of all pairs. Each node's are divided by its best, so that prominent nodes do not draw all others."""
    plan = plan_for(network, kind, scoring)
    limits.check_walks(network, [route.path for route in plan.routes], scoring.measure, len(nodes))
    rows = (plan.scorer.row(Source([node])) for node in track(nodes.tolist(), "Comparing the nodes"))
    scores = np.array([row.at(nodes) for row in rows])
    np.fill_diagonal(scores, 0)
    scores = scores.clip(min=0) * inverse(scores.max(axis=1))[:, None]
    return (scores + scores.T) / 2


def _embedded(alike: Floats) -> Floats:
    from sklearn.manifold import TSNE

    if len(alike) < 3:
        return np.array([[0.25, 0.5], [0.75, 0.5]])[: len(alike)]
    distances = 1 - alike
    np.fill_diagonal(distances, 0)
    perplexity = min(PERPLEXITY, (len(alike) - 1) / 2)
    # The defaults are meant for thousands of points, and would scatter a few dozen.
    gentle = {"perplexity": perplexity, "learning_rate": len(alike) / 4, "early_exaggeration": 4}
    runs = [
        TSNE(metric="precomputed", init="random", method="exact", random_state=seed, **gentle).fit(distances)
        for seed in range(STARTS)
    ]
    points = min(runs, key=lambda run: run.kl_divergence_).embedding_.astype(np.float64)
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    # The longer side is laid along x, and both axes keep one scale.
    points = points @ np.linalg.svd(points, full_matrices=False).Vh.T
    points -= points.min(axis=0)
    return points / (points.max() or 1)


def _groups(points: Floats) -> list[list[int]]:
    """Ward's clusters of the points, as many as give the best silhouette."""
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.metrics import silhouette_score

    counts = range(2, min(MAX_GROUPS, len(points) // 2) + 1)
    cuts = [AgglomerativeClustering(count).fit_predict(points) for count in counts]
    labels = max(cuts, key=lambda cut: silhouette_score(points, cut), default=np.zeros(len(points)))
    groups = [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]
    return sorted(groups, key=lambda group: (-len(group), group))


def _traits(neighbours: Sequence[Sequence[Place]], members: Sequence[int]) -> list[Place]:
    """The neighbours that are much commoner among a group's members than among the others."""
    own = Counter(trait for member in members for trait in neighbours[member])
    others = Counter(trait for traits in neighbours for trait in traits) - own
    rest = max(len(neighbours) - len(members), 1)
    lead = {trait: count / len(members) - others[trait] / rest for trait, count in own.items() if count > 1}
    return sorted((trait for trait in lead if lead[trait] > 0), key=lambda trait: -lead[trait])[:TRAITS]


def _main_neighbours(network: Network, place: Place) -> list[Place]:
    around = Surroundings(network, *place)
    return [
        Place(steps[-1].end.type, position)
        for steps in around.kinds()
        if steps[-1].end.type != place.type or len(steps) == 1
        if not has_long_names(network, steps[-1].end.type)
        for position in around.main(steps, around.reached(steps, estimate=True), MAIN_NEIGHBOURS).nodes.tolist()
    ]
