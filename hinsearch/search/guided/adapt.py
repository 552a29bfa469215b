"""The default predictor. Examples may name a path, or they may only show what kind of node is wanted.

The first reading is the path that ranks them high. The second is the learned blend, with its weights moved towards the
examples and with closeness to them counted in. Each reading gets the chance that it would have given these examples.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hinsearch.engine.arrays import Floats, Integers
from hinsearch.engine.network import Network
from hinsearch.engine.query import Source
from hinsearch.engine.scorer import SumRow
from hinsearch.search.guided.features import DEPTH, PAGE
from hinsearch.search.guided.model import RUNNER_UP
from hinsearch.search.learned import softmax
from hinsearch.search.learned.blend import Blend
from hinsearch.search.learned.default import Learned, given_examples
from hinsearch.search.learned.features import Feature
from hinsearch.search.learned.plans import blend_plan
from hinsearch.search.plans import Plan

# The odds that examples only show a kind of node, before they are seen.
BLEND_ODDS = 5.0
# The chance of an example from a path's first page. Further down it falls with the rank.
PAGE_CHANCE = 0.07
FAR_CHANCE = 1e-4
# How far the examples move the logarithms of the blend's weights.
STEP = 0.25
# A reading with less of a chance is not worth a search.
MIN_CHANCE = 0.02


class NamedPath(NamedTuple):
    """The first reading: its plan, the sum of its best scores, and the examples' ranks on its likeliest path."""

    plan: Plan
    mass: float
    ranks: Integers
    sure: bool


def adapted_plan(
    network: Network,
    model: Learned,
    source: Source,
    like: Sequence[int],
    unlike: Sequence[int],
    named: NamedPath | None,
) -> Plan:
    """Without wanted examples there is no `named` path."""
    blend = _avoiding(model, given_examples(model.recipe, model.blend, like), unlike)
    row = blend.row(source)
    own = source.members if model.recipe.source == model.recipe.target else []
    nodes = np.setdiff1d(np.union1d(row.candidates(PAGE), [*like, *unlike]), own).astype(int)
    values = row.values(nodes)
    # An example is close to itself, which says nothing about the weights.
    from_query = np.ones(len(blend.weights), bool)
    from_query[: len(model.recipe.parts)] = [not part.from_examples for part in model.recipe.parts]
    relevance = np.isin(nodes, like).astype(float) - np.isin(nodes, unlike)
    parameters = np.append(np.log(blend.weights[from_query]), model.power)
    query = softmax.TrainingQuery(values[:, from_query], relevance * values[:, from_query].any(axis=1))
    chances, slopes = softmax.slopes(softmax.mixture, query, parameters)
    change = np.ones(len(blend.weights))
    change[from_query] = np.exp(np.clip(STEP * slopes[:-1], -2, 2))
    blend = replace(blend, weights=blend.weights * change)
    shares = model.shares * change / (model.shares @ change)
    if named is None:
        return blend_plan(network, blend, shares)
    by_blend = np.log(np.maximum(chances[relevance > 0], FAR_CHANCE)).sum() + np.log(BLEND_ODDS)
    by_path = np.log(
        np.where(named.ranks > DEPTH, FAR_CHANCE, PAGE_CHANCE * np.minimum(1, PAGE / named.ranks) ** 2)
    ).sum()
    chance = float(np.exp(by_blend - np.logaddexp(by_blend, by_path)))
    mass = np.sort(values[relevance == 0] @ blend.weights)[-PAGE:].sum()
    if chance < MIN_CHANCE or not mass:
        return named.plan
    return _both(network, named, blend, shares, min(chance, 1 - MIN_CHANCE), mass)


def _avoiding(model: Learned, blend: Blend, unlike: Sequence[int]) -> Blend:
    places = [place for place, part in enumerate(model.recipe.parts) if part.from_examples]
    if not (unlike and places):
        return blend
    weights = blend.weights[places] / blend.weights[places].sum()
    rows = [model.blend.features[place].scorer.row(Source(unlike)) for place in places]
    return replace(blend, unwanted=SumRow(zip(rows, weights.tolist(), strict=True), blend.size))


def _both(network: Network, named: NamedPath, blend: Blend, shares: Floats, chance: float, mass: float) -> Plan:
    """The sum of both readings, each laying out its chance over its first page."""
    routes, own = named.plan.routes, np.array([use.weight for use in named.plan.used])
    features = [*(Feature(route.scorer, route.path, measure=route.measure) for route in routes), *blend.features]
    weights = np.append((1 - chance) * own * mass / (named.mass or 1), chance * blend.weights)
    shares = np.append((1 - chance) * own, chance * shares)
    if named.sure:
        # The path that the examples name stays the heaviest.
        paths = [feature.path for feature in features]
        counted = np.array([feature.from_query for feature in features])
        totals = {path: shares[counted & [each == path for each in paths]].sum() for path in set(paths)}
        likeliest = totals.pop(routes[0].path)
        boost = max(1, max(totals.values(), default=0) / RUNNER_UP / likeliest)
        factors = np.where(counted & [path == routes[0].path for path in paths], boost, 1)
        weights, shares = weights * factors, shares * factors
    whole = replace(blend, features=features, weights=weights, known=None if named.sure else blend.known)
    return blend_plan(network, whole, shares, named.plan.notes)
