"""Learned models as plans, whose features are told to the user by their paths."""

from collections.abc import Callable, Sequence

import numpy as np

from hinsearch.engine.arrays import Floats, Integers
from hinsearch.engine.network import Network, memoize
from hinsearch.engine.query import Source
from hinsearch.engine.scorer import Scorer
from hinsearch.model.metapath import Metapath
from hinsearch.model.spelling import in_words, spell
from hinsearch.search.learned.blend import Blend
from hinsearch.search.learned.features import Feature
from hinsearch.search.learned.links import recommender
from hinsearch.search.plans import Plan
from hinsearch.search.ranking import PathUse
from hinsearch.search.routes import LEARNED, Route

# From a source and some results: a row for each feature, with what it adds to each result.
Explainer = Callable[[Source, Integers], Floats]


def blend_plan(network: Network, blend: Blend, shares: Floats, notes: Sequence[str] = ()) -> Plan:
    def added(source: Source, results: Integers) -> Floats:
        return (blend.row(source).values(results) * blend.weights).T

    return _plan(network, blend, blend.features, shares, added, notes)


@memoize
def link_plan(network: Network, link: Metapath) -> Plan:
    model, shares = recommender(network, link)
    return _plan(network, model, model.features, shares, lambda source, results: model.row(source).gains(results), ())


def _plan(
    network: Network,
    scorer: Scorer,
    features: Sequence[Feature],
    shares: Floats,
    added: Explainer,
    notes: Sequence[str],
) -> Plan:
    """Each path gets the shares of all its features, and is explained by the heaviest of them."""
    places: dict[Metapath, list[int]] = {}
    from_examples = [place for place, each in enumerate(features) if each.path and not each.from_query]
    for place in np.argsort(-shares, kind="stable").tolist():
        if (path := features[place].path) and place not in from_examples:
            places.setdefault(path, []).append(place)
    paths = sorted(places, key=lambda path: -shares[places[path]].sum())
    total = sum(shares[places[path]].sum() for path in paths)
    routes, used = [], []
    for path in paths:
        heaviest = features[places[path][0]]
        spelling, meaning = _described(network, path)
        routes.append(Route(path, spelling, heaviest.measure, heaviest.scorer, heaviest.waypoint))
        used.append(PathUse(spelling, float(shares[places[path]].sum() / total), heaviest.measure, meaning))

    def explainer(source: Source, results: Integers) -> Floats:
        each = added(source, results)
        return np.maximum([each[group].sum(axis=0) for group in (*map(places.get, paths), from_examples)], 0)

    return Plan(paths[0].source, paths[0].target, LEARNED, scorer, routes, used, notes, explainer)


@memoize
def _described(network: Network, path: Metapath) -> tuple[str, str]:
    return spell(path, network.schema), in_words(path)
